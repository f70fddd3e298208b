package hivelocity

import (
	"cmp"
	"slices"
	"strings"
)

// judgeTags comes before Nodeyard replaces a device's tags.
func (s *Simulator) judgeTags(d *Device, tags []string) {
	added, removed := missingFrom(d.Tags, tags), missingFrom(tags, d.Tags)
	mayChange := []string{markKey, holderKey, machineNameKey, quarantineKey}
	mayGo := mayChange
	switch newMark := tagValue(added, markKey); {
	case newMark != "":
		s.judgeMarking(d, newMark, len(removed) == 0 && len(withoutKeys(added, markKey, holderKey)) == 0, tags)
	case d.mark() == "" && len(added)+len(removed) > 0:
		s.violate("changed the tags of %d, which has no mark", d.ID)
	case d.mark() != "" && tagValue(tags, markKey) == "":
		s.judgeUnmarking(d, tags)
		if d.Tenancy.Adopted {
			mayGo = slices.Concat(mayChange, []string{clusterNameKey, machineTypeKey})
		}
	}
	if lost := withoutKeys(removed, mayGo...); len(lost) > 0 {
		s.violate("lost the foreign tags %q of %d", lost, d.ID)
	}
	if foreign := withoutKeys(added, mayChange...); len(foreign) > 0 {
		s.violate("added the foreign tags %q to %d", foreign, d.ID)
	}
	if quarantined(removed) {
		s.violate("removed a quarantine tag from %d", d.ID)
	}
	if holder := tagValue(added, holderKey); holder != "" && !quarantined(tags) {
		s.judgeHolder(d, holder)
	}
}

func (s *Simulator) judgeMarking(d *Device, mark string, addsOnlyOurs bool, tags []string) {
	switch taken := tagValue(d.Tags, machineNameKey) != ""; {
	case d.keptAs(tagValue(tags, machineNameKey)):
	case d.mark() != "":
		s.violate("marked %d, which has another mark", d.ID)
	case quarantined(d.Tags):
		s.violate("marked %d, which is quarantined", d.ID)
	case taken && addsOnlyOurs:
		d.Tenancy = Tenancy{Mark: mark, Adopted: true, Disk: Disk{Adopted: true}}
	case taken:
		s.violate("marked %d, which another provider holds", d.ID)
	case !slices.Contains(d.Tags, optInTag):
		s.violate("marked %d, which is not opted in", d.ID)
	}
}

// keptAs is true for a marked device that is off, and that another machine may take over under the name that it has.
func (d *Device) keptAs(name string) bool {
	own, _, _ := strings.Cut(d.Hostname, ".")
	return d.mark() != "" && d.Power == Off && d.Reload == nil && !quarantined(d.Tags) && name == cmp.Or(tagValue(d.Tags, machineNameKey), own)
}

func (s *Simulator) judgeUnmarking(d *Device, tags []string) {
	mark, installs := signature(d.Script)
	if !quarantined(tags) && (d.Tenancy.Disk.Adopted || (installs && mark == d.mark())) {
		s.violate("removed the mark from %d, which still has the machine's script", d.ID)
	}
}

func (s *Simulator) judgeHolder(d *Device, holder string) {
	for _, other := range s.site.Devices {
		if other != d && !quarantined(other.Tags) && tagValue(other.Tags, holderKey) == holder {
			s.violate("holds both %d and %d for %s", other.ID, d.ID, holder)
		}
	}
}

// missingFrom returns the tags that the list lacks.
func missingFrom(list, tags []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(list, tag) })
}
