package proxmox

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Proxmox gives a VM its PCI devices only at the start, and tells nobody which are free. This file counts them.

var pciSlot = regexp.MustCompile(`^hostpci\d+$`)

// pciUse is what one slot takes: any device of a mapping, or the one at an address. With mdev it takes only a share.
type pciUse struct{ mapping, address, mdev string }

func parsePCIUse(value scalar) pciUse {
	p := parseProperties(string(value))
	return pciUse{p["mapping"], p.main("host"), p["mdev"]}
}

func (c config) pciUses() []pciUse {
	var uses []pciUse
	for _, slot := range c.slots(pciSlot) {
		uses = append(uses, parsePCIUse(c[slot]))
	}
	return uses
}

// claimedForm returns the uses as a claim holds them: "gpu", or "gpu/nvidia-63" for a share.
func claimedForm(uses []pciUse) []string {
	var names []string
	for _, use := range uses {
		names = append(names, strings.TrimSuffix(use.mapping+"/"+use.mdev, "/"))
	}
	slices.Sort(names)
	return names
}

func claimedUses(names []string) []pciUse {
	uses := make([]pciUse, len(names))
	for i, name := range names {
		uses[i].mapping, uses[i].mdev, _ = strings.Cut(name, "/")
	}
	return uses
}

// union has each use as often as the list that has it more often.
func union(a, b []pciUse) []pciUse {
	rest := slices.Clone(b)
	for _, use := range a {
		if i := slices.Index(rest, use); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return slices.Concat(a, rest)
}

// overlap compares lists of addresses such as "01:00.0;01:00.1". One without a function, "0000:01:00", has them all.
func overlap(one, other string) bool {
	for a := range strings.SplitSeq(one, ";") {
		for b := range strings.SplitSeq(other, ";") {
			if a, b := fullAddress(a), fullAddress(b); a != "" && (a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")) {
				return true
			}
		}
	}
	return false
}

func fullAddress(address string) string {
	if strings.Count(address, ":") == 1 {
		address = "0000:" + address
	}
	return strings.ToLower(address)
}

// pciHolder is a VM that has devices, or has been promised some.
type pciHolder struct {
	// id is empty until the VM exists.
	id      string
	running bool
	// released is true in a dry run that has destroyed it.
	released bool
	uses     []pciUse
}

// pciHost is what one host has, and who has it.
type pciHost struct {
	// paths has, by mapping, the addresses of each device.
	paths map[string][]string
	// shares has, by path and then by type, how many more mediated devices Proxmox could make now.
	shares  map[string]map[string]int
	holders []pciHolder
}

func newPCIHost(host string, mappings []mappingReply) pciHost {
	h := pciHost{paths: map[string][]string{}, shares: map[string]map[string]int{}}
	for _, m := range mappings {
		h.paths[m.ID] = m.on(host)
	}
	return h
}

// on returns the path of each of the mapping's entries for a host.
func (m mappingReply) on(host string) (paths []string) {
	for _, entry := range m.Entries {
		if p := parseProperties(entry); p["node"] == host {
			paths = append(paths, p["path"])
		}
	}
	return paths
}

// lacking returns the first of a VM's uses that the host cannot serve.
func (h pciHost) lacking(wanted []pciUse) (pciUse, bool) {
	for i, use := range wanted {
		with := h
		with.holders = append(slices.Clone(h.holders), pciHolder{uses: wanted[:i]})
		if with.free(use) < 1 {
			return use, true
		}
	}
	return pciUse{}, false
}

func (h pciHost) free(wanted pciUse) int {
	paths := h.paths[wanted.mapping]
	switch {
	case wanted.mdev == "":
		return h.freeDevices(paths)
	// Each virtual function of a card carries one share, and Proxmox may offer it although it is in use.
	case shareABus(paths):
		return min(h.freeDevices(paths), h.freeShares(paths, wanted.mdev))
	default:
		return h.freeShares(paths, wanted.mdev)
	}
}

func shareABus(paths []string) bool {
	buses := map[string]bool{}
	for _, path := range paths {
		buses[path[:strings.LastIndex(path, ":")+1]] = true
	}
	return len(buses) < len(paths)
}

// reach counts the devices that a use could take.
func (h pciHost) reach(use pciUse, paths []string) (count int) {
	its := cmp.Or(use.address, strings.Join(h.paths[use.mapping], ";"))
	for _, path := range paths {
		if overlap(path, its) {
			count++
		}
	}
	return count
}

// freeDevices assumes the worst of a mapping that has only some of these devices: that its users have just those.
func (h pciHost) freeDevices(paths []string) int {
	mapped := map[string]int{}
	for _, holder := range h.holders {
		for _, use := range holder.uses {
			switch {
			case holder.released:
			case use.address != "":
				paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return overlap(path, use.address) })
			default:
				mapped[use.mapping]++
			}
		}
	}
	free := len(paths)
	for mapping, uses := range mapped {
		free -= min(uses, h.reach(pciUse{mapping: mapping}, paths))
	}
	return free
}

// freeShares starts from what Proxmox reports, which allows for all running VMs and for no other.
func (h pciHost) freeShares(paths []string, mdev string) (free int) {
	var left []int
	for _, path := range paths {
		left = append(left, h.shares[path][mdev])
	}
	slices.Sort(left)
	for _, holder := range h.holders {
		for _, use := range holder.uses {
			switch {
			case h.reach(use, paths) == 0, holder.running != holder.released:
			case holder.released && use.mdev == mdev:
				free++
			case holder.released:
			case use.mdev == mdev:
				free--
			// A device serves one type at a time, or one whole VM.
			case len(left) > 0:
				left = left[:len(left)-1]
			}
		}
	}
	for _, shares := range left {
		free += shares
	}
	return free
}

// users names the VMs that may have one of a mapping's devices, and counts those that are still to be made.
func (h pciHost) users(mapping string) (ids []string, coming int) {
	for _, holder := range h.holders {
		switch {
		case holder.released, !slices.ContainsFunc(holder.uses, func(use pciUse) bool { return h.reach(use, h.paths[mapping]) > 0 }):
		case holder.id == "":
			coming++
		default:
			ids = append(ids, holder.id)
		}
	}
	return ids, coming
}
