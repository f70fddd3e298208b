package proxmox

import (
	"cmp"
	"maps"
	"slices"
)

func (r rights) managesTags() bool { return r.may("/", "Sys.Modify") }

// allowedTags are those that Proxmox offers to a token. Without a TagAccess it may invent others.
func (r rights) allowedTags() []string {
	site, manager, allowed := r.site, r.managesTags(), map[string]bool{}
	allow := func(tags []string) {
		for _, tag := range tags {
			if manager || !slices.Contains(site.RegisteredTags, tag) {
				allowed[tag] = true
			}
		}
	}
	if manager || site.TagAccess != "none" {
		allow(site.AllowedTags)
	}
	for _, vm := range site.VMs {
		if manager || ((site.TagAccess == "" || site.TagAccess == "existing") && r.may(vmPath(vm.ID), "VM.Audit")) {
			allow(splitList(vm.Config["tags"]))
		}
	}
	allow(site.RegisteredTags)
	return append([]string{}, slices.Sorted(maps.Keys(allowed))...)
}

// needTags guards each tag that comes or goes.
func (r rights) needTags(vm *VM, list string) error {
	if err := r.need(vmPath(vm.ID), configOptions); err != nil || r.managesTags() {
		return err
	}
	before, after := splitList(vm.Config["tags"]), splitList(list)
	for _, tag := range slices.Concat(after, before) {
		if slices.Contains(before, tag) && slices.Contains(after, tag) {
			continue
		}
		if slices.Contains(r.site.RegisteredTags, tag) || (r.site.TagAccess != "" && !slices.Contains(r.allowedTags(), tag)) {
			return forbidden("/, Sys.Modify for modifying tag '%s'", tag)
		}
	}
	return nil
}

type tagAccessView struct {
	Allow string   `json:"user-allow"`
	List  []string `json:"user-allow-list,omitempty"`
}

// clusterOptions has only the options for tags.
func (s *Simulator) clusterOptions(c call) (reply, error) {
	view := struct {
		Allowed    []string       `json:"allowed-tags"`
		Registered []string       `json:"registered-tags,omitempty"`
		Access     *tagAccessView `json:"user-tag-access,omitempty"`
	}{Allowed: c.allowedTags()}
	if site := s.site; c.may("/", "Sys.Audit") {
		view.Registered = site.RegisteredTags
		if site.TagAccess != "" || len(site.AllowedTags) > 0 {
			view.Access = &tagAccessView{Allow: cmp.Or(site.TagAccess, "free"), List: site.AllowedTags}
		}
	}
	return ok(view), nil
}
