package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Proxmox clones a VM template only through the host that has it. Naming another template in the spec would
// replace every machine, so a copy on another host takes the place of one whose host is down.

// copyTagPrefix and a VMID make the tag by which an admin says that a template is a copy of that one.
const copyTagPrefix = "copy-of-"

func (s Settings) copyTag() string { return copyTagPrefix + strconv.Itoa(int(s.TemplateID)) }

// copyMarking says what makes a template count as a copy.
func (s Settings) copyMarking() string {
	if s.TemplateID != 0 {
		return "the tag " + s.copyTag()
	}
	return "the same name and tags"
}

func (s Settings) isTaggedCopy(row resource) bool {
	return row.Type == "qemu" && row.Template.bool() && slices.Contains(parseTags(string(row.Tags)), s.copyTag())
}

// hasTaggedCopy reports whether there is one on a host other than the given one.
func (s Settings) hasTaggedCopy(site *site, except string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(site.guests)), func(row resource) bool { return row.Node != except && s.isTaggedCopy(row) })
}

// ownTags leaves out those that only say what a template is a copy of.
func ownTags(row resource) []string {
	return slices.DeleteFunc(parseTags(string(row.Tags)), func(tag string) bool { return strings.HasPrefix(tag, copyTagPrefix) })
}

// withinSourceNode narrows the templates that a name or tags select. While that host is down, a copy of what it has
// will do. A VMID is unique in the whole cluster, so sourceNode adds nothing to it.
func (s Settings) withinSourceNode(site *site, matches []resource) []resource {
	// Once the host has been removed, only the lack of any other choice shows what was meant.
	if s.TemplateID != 0 || s.SourceNode == "" || (!site.has(s.SourceNode) && !slices.ContainsFunc(matches, func(row resource) bool { return !alike(row, matches[0]) })) {
		return matches
	}
	return slices.DeleteFunc(matches, func(row resource) bool {
		return row.Node != s.SourceNode && (!site.offline(s.SourceNode) || !slices.ContainsFunc(slices.Collect(maps.Values(site.guests)), func(original resource) bool {
			// The list keeps only the tags.
			original.Name = cmp.Or(original.Name, row.Name)
			return original.Node == s.SourceNode && alike(original, row)
		}))
	})
}

func alike(a, b resource) bool { return a.Name == b.Name && slices.Equal(ownTags(a), ownTags(b)) }

// copiesInUse returns the templates that take the place of spec.templateID, at most one on each host. Tags alone
// prove nothing, since people give templates of different versions the same ones.
func (s Settings) copiesInUse(site *site) ([]resource, error) {
	original, listed := site.guests[strconv.Itoa(int(s.TemplateID))]
	if s.TemplateID == 0 || (listed && !site.offline(original.Node)) {
		return nil, nil
	}
	var tagged, namesakes []resource
	for _, row := range site.guests {
		switch {
		case row.Type != "qemu" || !row.Template.bool() || site.offline(row.Node):
		case s.isTaggedCopy(row):
			tagged = append(tagged, row)
		case original.Name != "" && alike(row, original):
			namesakes = append(namesakes, row)
		}
	}
	if len(tagged) == 0 {
		tagged = namesakes
	}
	slices.SortFunc(tagged, func(a, b resource) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.VMID.int(), b.VMID.int()))
	})
	// A clone inherits the tag, and someone may have made another template of one.
	for i := 1; i < len(tagged); i++ {
		if a, b := tagged[i-1], tagged[i]; a.Node == b.Node || !alike(a, b) {
			return nil, driver.Errorf(driver.Misconfigured, "the template %d is out of reach, and both %s and %s pass for copies of it: give the tag %s only to templates with one name and the same tags, one on each host",
				s.TemplateID, describeTemplate(a), describeTemplate(b), s.copyTag())
		}
	}
	return tagged, nil
}

// recallTemplates completes a new list. Five minutes after a host has gone down, Proxmox no longer shows
// which of its guests are templates, or their names.
func (s *site) recallTemplates(earlier *site) {
	if earlier == nil || !slices.ContainsFunc(s.hostNames(), s.offline) {
		return
	}
	for id, row := range s.guests {
		if was := earlier.guests[id]; s.offline(row.Node) && row.Name == "" && was.Node == row.Node && was.Template.bool() {
			row.Name, row.Template = was.Name, was.Template
			s.guests[id] = row
		}
	}
}

const spareMachines = "Do not edit the machine template, since Cluster API would then replace healthy machines too"

// templateDownError is for a template whose host is offline, and of which there is no copy.
func (s Settings) templateDownError(site *site, row resource) error {
	remedy := "bring that host back, or give a copy on another host " + s.copyMarking()
	up := slices.DeleteFunc(site.hostNames(), func(host string) bool { return !site.online(host) })
	if len(up) > 0 && (s.TemplateID != 0 || s.SourceNode == "") {
		remedy += fmt.Sprintf(". If the template's disks are on shared storage, you can instead hand it to %[3]s, by running this there: `mv /etc/pve/nodes/%[1]s/qemu-server/%[2]s.conf /etc/pve/nodes/%[3]s/qemu-server/`",
			row.Node, row.VMID, up[0])
	}
	return driver.Errorf(driver.NoCapacity, "%w, because the template %s is on %s, which is offline: %s. %s", driver.ErrNoTemplate, row.VMID, row.Node, remedy, spareMachines)
}

// unseenTemplateError is nil unless a host that is offline has a guest that may be the template.
func (s Settings) unseenTemplateError(site *site) error {
	var hosts []string
	for _, row := range site.guests {
		// The list keeps the tags.
		if row.Template = "1"; row.Type == "qemu" && row.Name == "" && site.offline(row.Node) && s.TemplateID == 0 && (s.TemplateSelector == nil || s.selects(row)) {
			hosts = append(hosts, row.Node)
		}
	}
	if slices.Sort(hosts); len(hosts) == 0 {
		return nil
	}
	return driver.Errorf(driver.NoCapacity,
		"%w, because only an offline host (%s) can have a template with %s: bring that host back, correct the spec if it is wrong, or put a copy with the same name and tags on another host. %s",
		driver.ErrNoTemplate, driver.Enumerate(slices.Compact(hosts)), s.describeSource(), spareMachines)
}
