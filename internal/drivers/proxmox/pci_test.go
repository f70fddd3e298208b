package proxmox

import (
	"slices"
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

func TestFreeDevices(t *testing.T) {
	paths := map[string][]string{
		"all": {"0000:01:00", "0000:02:00.0;0000:02:00.1", "0000:0a:00.0"}, "first": {"0000:01:00.0"},
		"functions": {"0000:41:00.4", "0000:41:00.5"}, "cards": {"0000:51:00.0", "0000:52:00.0"},
	}
	shares := map[string]map[string]int{"0000:41:00.4": {"a": 1}, "0000:41:00.5": {"a": 1}, "0000:51:00.0": {"a": 1}, "0000:52:00.0": {"a": 4}}
	for name, c := range map[string]struct {
		wanted string
		others []scalar
		holder pciHolder
		free   int
	}{
		"nobody":                         {"all", nil, pciHolder{}, 3},
		"one function of a device":       {"all", []scalar{"01:00.1"}, pciHolder{}, 2},
		"two functions of one device":    {"all", []scalar{"02:00.0", "host=0000:02:00.1"}, pciHolder{}, 2},
		"a list, in capitals":            {"all", []scalar{"0A:00;01:00.0"}, pciHolder{}, 1},
		"another domain or function":     {"all", []scalar{"0001:01:00", "0a:00.1"}, pciHolder{}, 3},
		"a mapping within it":            {"all", []scalar{"mapping=first", "mapping=first"}, pciHolder{}, 2},
		"a mapping around it":            {"first", []scalar{"mapping=all"}, pciHolder{}, 0},
		"a mapping beside it, or hidden": {"first", []scalar{"mapping=cards", "mapping=hidden"}, pciHolder{}, 1},
		"a VM that a dry run destroys":   {"first", []scalar{"mapping=first"}, pciHolder{released: true}, 1},

		"a running share":                  {"cards/a", []scalar{"mapping=cards,mdev=a"}, pciHolder{running: true}, 5},
		"a promised share":                 {"cards/a", []scalar{"mapping=cards,mdev=a"}, pciHolder{}, 4},
		"a promised share of another type": {"cards/a", []scalar{"mapping=cards,mdev=b"}, pciHolder{}, 1},
		"a share that a dry run frees":     {"cards/a", []scalar{"mapping=cards,mdev=a"}, pciHolder{running: true, released: true}, 6},
		"a share of a whole device":        {"cards", []scalar{"mapping=cards,mdev=a"}, pciHolder{running: true}, 1},
		"a virtual function in use":        {"functions/a", []scalar{"mapping=functions,mdev=a"}, pciHolder{running: true}, 1},
	} {
		for _, value := range c.others {
			c.holder.uses = append(c.holder.uses, parsePCIUse(value))
		}
		if free := (pciHost{paths, shares, []pciHolder{c.holder}}).free(claimedUses([]string{c.wanted})[0]); free != c.free {
			t.Errorf("%s: %d are free, want %d", name, free, c.free)
		}
	}
}

func TestACardsAudioFunctionIsNoGPU(t *testing.T) {
	mapped := func(name, path string) mappingReply {
		return mappingReply{ID: name, Entries: []string{"node=pve2,id=10de:0001,path=" + path}}
	}
	card, audio, virtual := mapped("gpu", "0000:01:00.0"), mapped("audio", "0000:01:00.1"), mapped("vgpu", "0000:41:00.4")
	if got := gpusIn([]mappingReply{card, audio, virtual, virtual})["nvidia.com/gpu"]; got != 3 {
		t.Errorf("%d GPUs, want 3", got)
	}
}

func TestOnlyStateDisksInTheNotesAreFreed(t *testing.T) {
	var s Settings
	s.TPM, s.SecureBoot = new(false), new(true)
	c := config{efiSlot: "local:vm-100-disk-1", tpmSlot: "local:vm-100-disk-2"}
	if inherited, listed := s.unfitStateDisks(c, notes{}), s.unfitStateDisks(c, notes{disks: []string{efiSlot}}); len(inherited) != 2 || !slices.Equal(listed, []string{efiSlot}) {
		t.Errorf("of a new clone %v are freed, and later %v", inherited, listed)
	}
}

func TestClaimsThatFillAHostsVirtualFunctionsCostNoRequest(t *testing.T) {
	h := pciHost{paths: map[string][]string{"vgpu": {"0000:41:00.4", "0000:41:00.5"}}, shares: map[string]map[string]int{}}
	peers, wanted := []driver.Peer{{ID: "100", Host: "pve2", Devices: []string{"vgpu/a", "vgpu/a"}}}, claimedUses([]string{"vgpu/a"})
	// Without a client or a cache, a request would panic.
	err := new(pciUsers).survey(t.Context(), &h, planner{site: newSite(nil)}, "pve2", peers, wanted)
	if _, lacks := h.lacking(wanted); err != nil || !lacks || h.explain(wanted[0]) != "has 2, promised to 1 new machine" {
		t.Errorf("the host %s: %v", h.explain(wanted[0]), err)
	}
}

func TestAVMIsReadWhereItIsIfItsOldClaimNamesNoDevices(t *testing.T) {
	pl := planner{site: newSite([]resource{{Type: "qemu", VMID: "100", Node: "pve1"}, {Type: "qemu", VMID: "101", Node: "pve1"}})}
	if s := newPCISurvey(&pciHost{}, pl, "pve2", []driver.Peer{{ID: "100", Host: "pve2"}, {ID: "101", Host: "pve2", CPUs: 2}}); !slices.Equal(s.arriving, []string{"100"}) || s.skipped["100"] {
		t.Errorf("%v are read", s.arriving)
	}
}
