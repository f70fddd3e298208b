package proxmox

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// GPUMapping is the default site's PCI mapping. It has two devices on each of pve2 and pve3.
const GPUMapping = "gpu"

// GPUACLs are what PoolToken lacks to use that mapping, and to see who else does.
func GPUACLs() []ACL {
	return []ACL{
		grant("/pool/"+DefaultPool, configHWType), grant("/mapping/pci/"+GPUMapping, "Mapping.Use"),
		grant("/mapping/pci", "Mapping.Audit"), grant("/vms", "VM.Audit"),
	}
}

func (s *Site) addGPUs() {
	for _, host := range []string{"pve2", "pve2", "pve3", "pve3"} {
		if s.Host(host) != nil {
			s.Mappings = map[string][]string{mappedPCI + "/" + GPUMapping: append(s.Mappings[mappedPCI+"/"+GPUMapping], host)}
		}
	}
}

// pciDevice is a card in a host, with the running VMs that have it or a share of it.
type pciDevice struct {
	mapping, address string
	users            []int
	// mdev is the type of the shares, or empty if one VM has all of it.
	mdev string
}

// cardsOf numbers a host's cards in the order of their mappings' names.
func (s *Site) cardsOf(host string) (cards []*pciDevice) {
	for _, mapping := range slices.Sorted(maps.Keys(s.Mappings)) {
		for range s.deviceCount(mapping, host) * bit(strings.HasPrefix(mapping, mappedPCI+"/")) {
			cards = append(cards, &pciDevice{mapping: mapping, address: fmt.Sprintf("0000:%02x:00.0", len(cards)+1)})
		}
	}
	return cards
}

// room is how many more VMs can have the card, or with a type, such a share of it.
func (s *Site) room(card *pciDevice, mdev string) int {
	switch {
	case len(card.users) > 0 && card.mdev != mdev:
		return 0
	case mdev == "":
		return 1 - len(card.users)
	default:
		return s.MediatedTypes[card.mapping][mdev] - len(card.users)
	}
}

// reserve gives one of a VM's slots the first card that fits.
func (s *Site) reserve(cards []*pciDevice, vm *VM, key string) error {
	p := parseProperties(vm.Config[key], "host")
	fitting := slices.DeleteFunc(slices.Clone(cards), func(card *pciDevice) bool {
		if p.get("host") == "" {
			return card.mapping != mappedPCI+"/"+p.get("mapping")
		}
		return !strings.HasPrefix(strings.TrimPrefix(card.address, "0000:"), strings.TrimPrefix(p.get("host"), "0000:"))
	})
	for _, card := range fitting {
		if s.room(card, p.get("mdev")) > 0 {
			card.users, card.mdev = append(card.users, vm.ID), p.get("mdev")
			return nil
		}
	}
	switch {
	// A card that is in no mapping is not simulated.
	case len(fitting) == 0:
		return nil
	case p.get("mdev") != "":
		return failure("could not create mediated device")
	case len(fitting) > 1:
		return failure("could not find a free device for '%s'", key)
	case fitting[0].users[0] == vm.ID:
		return failure("device '%s' assigned more than once", fitting[0].address)
	}
	return failure("PCI device '%s' already in use by VMID '%d'", fitting[0].address, fitting[0].users[0])
}

// reserveAll returns a host's cards once some of its VMs have theirs, and the first refusal. Addresses go first.
func (s *Site) reserveAll(host string, holds func(*VM) bool) (cards []*pciDevice, refused error) {
	cards = s.cardsOf(host)
	vms := slices.DeleteFunc(s.sortedVMs(), func(vm *VM) bool { return vm.Host != host || !holds(vm) })
	for _, raw := range []bool{true, false} {
		for _, vm := range vms {
			for _, key := range vm.Config.keys(inFamily("hostpci")) {
				if parseDevice(key, vm.Config[key]).raw != raw {
					continue
				}
				if err := s.reserve(cards, vm, key); refused == nil {
					refused = err
				}
			}
		}
	}
	return cards, refused
}

func (s *Site) cardsInUse(host string) []*pciDevice {
	// An administrator's Edit may have given out more than there is.
	cards, _ := s.reserveAll(host, func(vm *VM) bool { return vm.Running })
	return cards
}

// judgeDevices comes after a VM was given PCI devices, and before it starts. Only VMs that Nodeyard has set up
// count, since anyone else may take a device at any time.
func (s *Simulator) judgeDevices(t *Task, vm *VM) {
	if !t.Judged || len(vm.Config.keys(inFamily("hostpci"))) == 0 {
		return
	}
	setUp := func(other *VM) bool {
		return other.claim().mark != "" && strings.Contains(other.Config["description"], "nodeyard-disks:")
	}
	if _, refused := s.site.reserveAll(vm.Host, setUp); refused != nil && setUp(vm) {
		s.violate("promised a PCI device of %s twice, the second time to VM %d", vm.Host, vm.ID)
	}
}

type mappingView struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Digest string `json:"digest"`
	// Map has a property string for each device.
	Map      []string `json:"map"`
	Mediated int      `json:"mdev,omitempty"`
}

// listMappings leaves out those that the token may not see, so they look like missing ones.
func listMappings(kind string) func(*Simulator, call) (reply, error) {
	return func(s *Simulator, c call) (reply, error) {
		rows, digest := []mappingView{}, fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, s.site.Mappings)))
		for _, mapping := range slices.Sorted(maps.Keys(s.site.Mappings)) {
			if name, ofKind := strings.CutPrefix(mapping, kind+"/"); ofKind && c.may("/mapping/"+mapping, mappingPrivileges...) {
				rows = append(rows, mappingView{ID: name, Type: kind, Digest: digest, Map: s.site.entries(kind, name), Mediated: bit(len(s.site.MediatedTypes[mapping]) > 0)})
			}
		}
		return ok(rows), nil
	}
}

// entries gives a PCI mapping whose name starts with "gpu" the vendor NVIDIA.
func (s *Site) entries(kind, name string) []string {
	entries, mapping, id := []string{}, kind+"/"+name, "1234:5678"
	if kind == mappedPCI && strings.HasPrefix(name, GPUMapping) {
		id = "10de:27b8"
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(s.Mappings[mapping]))) {
		switch kind {
		case mappedUSB:
			entries = append(entries, "id="+id+",node="+host)
		case mappedDir:
			entries = append(entries, "node="+host+",path=/srv/"+name)
		}
		for _, card := range s.cardsOf(host) {
			if card.mapping == mapping {
				entries = append(entries, "id="+id+",node="+host+",path="+card.address)
			}
		}
	}
	return entries
}

var pciID = pattern(`(?:[0-9a-fA-F]{4}:)?[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-9a-fA-F]`)

type mdevView struct {
	Type        string `json:"type"`
	Available   int    `json:"available"`
	Description string `json:"description"`
}

// listMediatedTypes is empty for a card that has none, or that one VM has whole.
func (s *Simulator) listMediatedTypes(c call) (reply, error) {
	rows := []mdevView{}
	for _, card := range s.site.cardsInUse(c.host) {
		if strings.TrimPrefix(card.address, "0000:") != strings.TrimPrefix(c.params["pciid"], "0000:") || (len(card.users) > 0 && card.mdev == "") {
			continue
		}
		for _, mdev := range slices.Sorted(maps.Keys(s.site.MediatedTypes[card.mapping])) {
			rows = append(rows, mdevView{mdev, s.site.room(card, mdev), fmt.Sprintf("max_instance=%d\n", s.site.MediatedTypes[card.mapping][mdev])})
		}
	}
	return ok(rows), nil
}
