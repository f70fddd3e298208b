package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The actions in this file are an administrator's. They take effect at once, whatever is locked.
// Those that take a VMID do nothing if there is no such VM.

// VMSpec describes a VM for CreateVM.
type VMSpec struct {
	VMID int
	// Host is the first one unless set.
	Host       string
	Name, Pool string
	// MemoryMiB is 2048 unless set.
	MemoryMiB int
	// Addresses are the guest's static ones. Without any it uses DHCP.
	Addresses []netip.Prefix
	// UserData is what the guest has run, as a Node of another provider's has.
	UserData string
}

// CreateVM makes a running VM without a mark, in place of any with that VMID, and returns its SMBIOS
// UUID. It has an agent, and a disk on the default site's shared storage, or else on the local one.
func (s *Simulator) CreateVM(spec VMSpec) (uuid string) {
	s.DestroyVM(spec.VMID)
	s.Edit(func(site *Site) {
		vm := site.addVM(spec.VMID, cmp.Or(spec.Host, site.Hosts[0].Name), site.baseConfig(spec.Name, cmp.Or(spec.MemoryMiB, 2048)))
		vm.Pool, vm.Config["agent"] = spec.Pool, "1"
		if storage := cmp.Or(site.Storage(SharedStorage), site.Storage(LocalDiskStorage)); storage != nil {
			vm.Config["scsi0"] = site.newDisk(vm, storage, 20*gib, "").drive().String()
		}
		vm.Guest.Boot.Hostname, vm.Guest.KeepsNetwork = spec.Name, true
		vm.Guest.Boot.UserData = []byte(spec.UserData)
		vm.Guest.Network = []Link{{MAC: vm.Config.macs()[0], Addresses: spec.Addresses, DHCP4: len(spec.Addresses) == 0}}
		s.powerOn(vm)
		vm.Guest.AgentAt = time.Now()
		uuid = vm.UUID()
	})
	return uuid
}

// DestroyVM stops a VM, and removes it with the disks that it owns.
func (s *Simulator) DestroyVM(vmid int) {
	s.editVM(vmid, func(vm *VM) {
		s.powerOff(vm)
		for _, volume := range s.site.ownedVolumes(vm, false) {
			s.site.free(volume)
		}
		s.remove(vm)
	})
}

// CloneVM makes a full clone, with the description and so any mark, on the same host and in the same
// pool. It is stopped. CloneVM returns its SMBIOS UUID, or "" if newID is taken.
func (s *Simulator) CloneVM(vmid, newID int) (uuid string) {
	s.editVM(vmid, func(source *VM) {
		if s.site.VMs[newID] != nil {
			return
		}
		vm := s.site.addVM(newID, source.Host, nil)
		vm.Pool = source.Pool
		vm.Config, _ = s.site.copyConfig(source.Config, vm, Params{"full": "1"})
		uuid = vm.UUID()
	})
	return uuid
}

// MigrateVM moves a VM and its local disks. A running one runs on, and a local ISO stays behind.
func (s *Simulator) MigrateVM(vmid int, host string) {
	s.editVM(vmid, func(vm *VM) {
		s.site.move(vm, host, "")
		if !s.site.isUp(host) {
			s.powerOff(vm)
		}
	})
}

// SetHA puts a VM under the HA manager, in its present power state, or takes it out.
func (s *Simulator) SetHA(vmid int, managed bool) {
	s.editVM(vmid, func(vm *VM) {
		vm.HA = ""
		if managed {
			vm.HA = haState(vm.Running)
		}
	})
}

// SetLock sets the lock in a VM's configuration, such as "backup". An empty one unlocks it.
func (s *Simulator) SetLock(vmid int, lock string) {
	s.editVM(vmid, func(vm *VM) { vm.Config.set("lock", lock) })
}

// SetFloatingAddresses has a guest's agent report more addresses on its first interface.
func (s *Simulator) SetFloatingAddresses(vmid int, addresses ...netip.Addr) {
	s.editVM(vmid, func(vm *VM) { vm.Guest.Floating = addresses })
}

// SetPower starts or stops the VM with an ID from Find.
func (s *Simulator) SetPower(id string, on bool) {
	s.editVM(parseID(id), func(vm *VM) {
		if vm.HA != "" {
			vm.HA = haState(on)
		}
		if !on {
			s.powerOff(vm)
		} else if s.site.isUp(vm.Host) && !vm.isTemplate() {
			s.powerOn(vm)
		}
	})
}

// SetDead has the guest of the VM with an ID from Find hang, or come back. No restart cures it.
// Proxmox cannot tell: only the agent falls silent, and a shutdown times out.
func (s *Simulator) SetDead(id string, dead bool) {
	s.editVM(parseID(id), func(vm *VM) {
		wasDead := vm.Guest.Dead
		vm.Guest.Dead = dead
		if dead {
			s.options.Hardware.PowerOff(HardwareID(vm.ID))
		} else if wasDead && vm.Running {
			s.boot(vm)
		}
	})
}

// SetHostDown has a host lose power, with its VMs and tasks, or come back. It then starts the VMs
// that have onboot set.
func (s *Simulator) SetHostDown(host string, down bool) {
	s.Edit(func(site *Site) {
		h := site.Host(host)
		if h == nil || h.Down == down {
			return
		}
		h.Down = down
		for _, t := range slices.Clone(site.Tasks) {
			if down && t.Host == host {
				s.kill(t)
			} else if down && t.Type == TaskMigrate && t.Params["target"] == host && len(t.Made) > 0 {
				s.fail(t, t.abortLive("migration status error: failed - Unable to write to socket: Broken pipe"))
			}
		}
		for _, vm := range site.sortedVMs() {
			if vm.Host == host {
				s.followHost(vm, down)
			}
		}
	})
}

func (s *Simulator) followHost(vm *VM, down bool) {
	switch {
	case down:
		s.powerOff(vm)
		s.askHA(vm, Params{"fence": "1"})
	case vm.HA != "":
		s.askHA(vm, nil)
	case vm.Config["onboot"] == "1" && !vm.isTemplate() && vm.unlocked() == nil && s.site.startable(vm, &Task{}) == nil:
		s.powerOn(vm)
	}
}

// RemoveHost takes a host out of the cluster for good, with its VMs and all on its own storage.
// Those VMs' disks on shared storage go too.
func (s *Simulator) RemoveHost(host string) {
	s.SetHostDown(host, true)
	s.Edit(func(site *Site) {
		for _, vm := range site.sortedVMs() {
			if vm.Host != host {
				continue
			}
			for _, volume := range site.ownedVolumes(vm, false) {
				site.free(volume)
			}
			s.remove(vm)
		}
		maps.DeleteFunc(site.Volumes, func(key string, _ *Volume) bool { return strings.HasPrefix(key, host+"/") })
		site.Hosts = slices.DeleteFunc(site.Hosts, func(h *Host) bool { return h.Name == host })
	})
}

// ResumeTasks lets every task that a Fault holds up go on.
func (s *Simulator) ResumeTasks() {
	s.Edit(func(site *Site) {
		for _, t := range site.Tasks {
			t.Hung = false
		}
	})
}

// VM returns a copy of a VM.
func (s *Simulator) VM(vmid int) (VM, bool) {
	s.lock()
	defer s.mu.Unlock()
	if vm := s.site.VMs[vmid]; vm != nil {
		return *deepCopy(vm), true
	}
	return VM{}, false
}

// Find returns the VMID of the VM with that VMID or name, or held by the machine of that name or
// namespace/name.
func (s *Simulator) Find(name string) (id string, ok bool) {
	s.lock()
	defer s.mu.Unlock()
	found := s.site.VMs[parseID(name)]
	for _, vm := range s.site.sortedVMs() {
		if found != nil || name == "" {
			break
		}
		if strings.HasSuffix("/"+vm.claim().holder, "/"+name) {
			found = vm
		}
	}
	// A copy of a VM may share its name, so the holder comes first.
	if found == nil && name != "" {
		found = first(s.site.sortedVMs(), func(vm *VM) bool { return vm.Config["name"] == name })
	}
	if found == nil {
		return "", false
	}
	return strconv.Itoa(found.ID), true
}

// HardwareID is the name under which sim.Hardware hears of a VM.
func HardwareID(vmid int) string { return fmt.Sprintf("vm-%d", vmid) }

// parseID takes a VMID or a HardwareID, and returns zero for anything else.
func parseID(id string) int { return atoi(strings.TrimPrefix(id, "vm-")) }

func (s *Simulator) editVM(vmid int, edit func(*VM)) {
	s.Edit(func(site *Site) {
		if vm := site.VMs[vmid]; vm != nil {
			edit(vm)
		}
	})
}

func (s *Site) sortedVMs() []*VM {
	return slices.SortedFunc(maps.Values(s.VMs), func(a, b *VM) int { return a.ID - b.ID })
}
