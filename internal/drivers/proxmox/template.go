package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// source is one copy of a machine's template.
type source struct {
	placedVM
	// config is that of the snapshot, if the machine names one.
	config config
	// coming is true for an image's copy that has yet to be made.
	coming bool
}

type snapshotOf struct {
	placedVM
	name string
}

func listSnapshots(ctx context.Context, c *client, vm placedVM) ([]string, error) {
	listed, err := get[[]snapshotReply](ctx, c, vmPath(vm.host, vm.id)+"/snapshot", nil)
	var names []string
	for _, snapshot := range listed {
		// The list also has a row for the present state.
		if snapshot.Name != "current" {
			names = append(names, snapshot.Name)
		}
	}
	return names, err
}

func readSnapshot(ctx context.Context, c *client, of snapshotOf) (config, error) {
	names, err := listSnapshots(ctx, c, of.placedVM)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, of.name) {
		return nil, driver.Errorf(driver.Misconfigured, "VM %s has no snapshot %q: correct or remove spec.snapName; its snapshots are %s", of.id, of.name, driver.Enumerate(names))
	}
	return readConfig(ctx, c, of.placedVM, url.Values{"snapshot": {of.name}})
}

// findSources returns the copies of the template that are on hosts that are up, at most one on each.
func (d *Driver) findSources(ctx context.Context, s Settings, site *site) ([]source, error) {
	if s.ImageRef != nil {
		return d.imageSources(ctx, s, site)
	}
	rows, err := matchTemplates(s, site)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, row := range rows {
		if site.offline(row.Node) {
			err = cmp.Or(err, s.templateDownError(site, row))
			continue
		}
		vm := placedVM{row.Node, string(row.VMID)}
		config, readErr := d.catalog.templates.Get(ctx, vm)
		switch {
		case readErr != nil:
			err = cmp.Or(err, readErr)
		// The list may be showing the VMID's last user.
		case row.VMID.int() != int64(s.TemplateID) && (!config["template"].bool() || config["name"] != row.Name):
			err = cmp.Or(err, driver.Errorf(driver.Transient, "the template %s has just changed", vm.id))
		case !config["template"].bool() && s.SnapName == "":
			err = driver.Errorf(driver.Misconfigured, "VM %s is not a template: convert it to one, name one of its snapshots in spec.snapName, or correct spec.templateID", vm.id)
		case s.SnapName == "":
			sources = append(sources, source{placedVM: vm, config: config})
		default:
			snapshot, readErr := d.catalog.snapshots.Get(ctx, snapshotOf{vm, s.SnapName})
			if err = cmp.Or(err, readErr); readErr == nil {
				sources = append(sources, source{placedVM: vm, config: snapshot})
			}
		}
	}
	if len(sources) == 0 {
		return nil, err
	}
	return sources, nil
}

func matchTemplates(s Settings, site *site) ([]resource, error) {
	if s.TemplateID == 0 && s.TemplateName == "" && s.TemplateSelector == nil {
		return nil, driver.Errorf(driver.Misconfigured, "the spec names no VM template: unless a ClusterClass patches one in, set templateID, templateName, templateSelector or imageRef")
	}
	if copies, err := s.copiesInUse(site); len(copies) > 0 || err != nil {
		return copies, err
	}
	var matches []resource
	var known []string
	for _, row := range site.guests {
		if row.Type != "qemu" {
			continue
		}
		if row.Template.bool() {
			known = append(known, describeTemplate(row))
		}
		if s.selects(row) {
			matches = append(matches, row)
		}
	}
	if matches = s.withinSourceNode(site, matches); len(matches) == 0 {
		return nil, s.noTemplateError(site, known)
	}
	slices.SortFunc(matches, func(a, b resource) int { return cmp.Compare(a.VMID.int(), b.VMID.int()) })
	if s.TemplateSelector != nil && s.TemplateSelector.MatchPolicy == infrav1.ProxmoxMatchBestSubset {
		fewest := len(ownTags(slices.MinFunc(matches, func(a, b resource) int { return len(ownTags(a)) - len(ownTags(b)) })))
		matches = slices.DeleteFunc(matches, func(row resource) bool { return len(ownTags(row)) > fewest })
	}

	// Several matches are copies of one template only if nothing tells them apart but their hosts.
	for i, row := range matches {
		for _, other := range matches[:i] {
			if other.Node == row.Node || (s.TemplateSelector != nil && !slices.Equal(ownTags(row), ownTags(other))) {
				return nil, driver.Errorf(driver.Misconfigured, "more than one template has %s, such as %s and %s: give them different names or tags, or use spec.templateID",
					s.describeSource(), describeTemplate(other), describeTemplate(row))
			}
		}
	}
	return matches, nil
}

// noTemplateError is given the templates that Proxmox does show.
func (s Settings) noTemplateError(site *site, known []string) error {
	// Only pvestatd tells the list which guests are templates, and their names.
	if s.TemplateID == 0 && slices.ContainsFunc(site.hostNames(), site.stalled) {
		return driver.Errorf(driver.NoCapacity, "Proxmox shows no template with %s, perhaps because %s", s.describeSource(), site.explainUnavailable(site.hostNames()))
	}
	remedy := "create it"
	if s.TemplateID != 0 {
		remedy += ", give a copy of it the tag " + s.copyTag()
	}
	return cmp.Or(s.unseenTemplateError(site), driver.Errorf(driver.Misconfigured,
		"Proxmox shows no template with %s: %s, correct the spec, or give the token VM.Audit on it; Proxmox shows %s", s.describeSource(), remedy, driver.Enumerate(known)))
}

func (s Settings) selects(row resource) bool {
	switch {
	case s.TemplateID != 0:
		return row.VMID.int() == int64(s.TemplateID)
	case !row.Template.bool():
		return false
	case s.TemplateSelector == nil:
		return s.TemplateName != "" && string(row.Name) == s.TemplateName
	}
	has, wanted := parseTags(string(row.Tags)), parseTags(s.TemplateSelector.MatchTags...)
	if cmp.Or(s.TemplateSelector.MatchPolicy, infrav1.ProxmoxMatchExact) == infrav1.ProxmoxMatchExact {
		return slices.Equal(has, wanted) || slices.Equal(ownTags(row), wanted)
	}
	return !slices.ContainsFunc(wanted, func(tag string) bool { return !slices.Contains(has, tag) })
}

func (s Settings) describeSource() string {
	text := fmt.Sprintf("the name %q", s.TemplateName)
	if s.TemplateID != 0 {
		text = "the VMID " + strconv.Itoa(int(s.TemplateID))
	} else if selector := s.TemplateSelector; selector != nil {
		text = fmt.Sprintf("the tags %s (matchPolicy %s)", strings.Join(selector.MatchTags, ";"), cmp.Or(selector.MatchPolicy, infrav1.ProxmoxMatchExact))
	}
	if s.SourceNode != "" && s.TemplateID == 0 {
		text += " on " + s.SourceNode
	}
	return text
}

func describeTemplate(row resource) string {
	text := fmt.Sprintf("%s (%s on %s", row.Name, row.VMID, row.Node)
	if row.Tags != "" {
		text += ", tags " + string(row.Tags)
	}
	return text + ")"
}
