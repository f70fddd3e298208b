package faults_test

import (
	"maps"
	"slices"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// proxmoxActions can happen only on Proxmox.
var proxmoxActions = []action{
	{name: "host-dies", weight: 4, on: "proxmox", do: (*run).hostDies},
	{name: "host-loses-quorum", weight: 6, on: "proxmox", do: (*run).hostLosesQuorum},
	{name: "host-trouble", weight: 4, on: "proxmox", do: (*run).hostTrouble},
	{name: "storage-locked", weight: 3, on: "proxmox", do: (*run).lockStorages},
}

// proxmoxURLs are the ways to reach a cluster. Through each, a host without quorum serves stale reads.
var proxmoxURLs = [][]string{nil, {"pve3", "pve2", "pve1"}, {"pve2", "pve1"}, {world.Balancer}}

// chooseURLs goes by the seed, which a replay has too.
func chooseURLs(rig world.Rig, seed uint64) {
	const backends = 4
	if proxmox, is := rig.(*world.Proxmox); is {
		proxmox.Via = proxmoxURLs[seed/backends%uint64(len(proxmoxURLs))]
	}
}

// chooseHardware has every third schedule's machines ask for UEFI, a TPM in place of the template's, and a GPU. There is
// just one for each, and an even spread would promise that of pve2 twice.
func chooseHardware(rig world.Rig, seed uint64) {
	p, is := rig.(*world.Proxmox)
	if !is || seed%3 != 0 {
		return
	}
	p.Site.Mappings["pci/"+simproxmox.GPUMapping] = append([]string{"pve2"}, slices.Repeat([]string{"pve3"}, len(machineNames)-1)...)
	p.Site.AttachVolume(simproxmox.DefaultTemplateID, "tpmstate0", simproxmox.SharedStorage, simproxmox.DefaultTemplateID)
	p.Site.Grant(simproxmox.PoolToken, slices.DeleteFunc(simproxmox.GPUACLs(), func(acl simproxmox.ACL) bool { return acl.Path == "/vms" })...)
	p.Machine.ProxmoxHardware = infrav1.ProxmoxHardware{
		MachineType: infrav1.ProxmoxMachineQ35, Firmware: infrav1.ProxmoxFirmwareUEFI, TPM: new(true),
		PCIDevices: []infrav1.ProxmoxPCIDevice{{Mapping: simproxmox.GPUMapping, PCIe: true}},
	}
}

func (r *run) proxmox() *world.Proxmox { return r.Rig.(*world.Proxmox) }

func pickHost(e event) string { return pick(e, []string{"pve1", "pve2", "pve3"}) }

// hostDies cuts a host's power. When it is back, an admin starts the VMs that ran.
func (r *run) hostDies(e event) bool {
	p, host, since := r.proxmox(), pickHost(e), time.Now()
	var ran []simproxmox.VM
	p.Edit(func(site *simproxmox.Site) {
		for _, vm := range site.VMs {
			if vm.Host == host && vm.Running {
				ran = append(ran, *vm)
			}
		}
	})
	r.note("%s dies", host)
	r.mayFail = true
	p.SetHostDown(host, true)
	return r.until(e, func() {
		p.SetHostDown(host, false)
		for _, was := range ran {
			if vm, _ := p.VM(was.ID); vm.Serial != was.Serial {
				continue
			}
			p.SetPower(simproxmox.HardwareID(was.ID), true)
			for _, m := range r.machinesThat(func(m *machine) bool { return m.hostname != "" && world.VMID(m.bound.Claim.ID) == was.ID }) {
				m.starts++
			}
		}
		r.clearUpAfterTasks(since)
	})
}

// hostLosesQuorum stops corosync on a host, which goes on answering from what it last knew.
func (r *run) hostLosesQuorum(e event) bool {
	p, host, since := r.proxmox(), pickHost(e), time.Now()
	restarts := func(restarted bool) {
		p.Edit(func(site *simproxmox.Site) { site.Host(host).WithoutCorosync = restarted })
	}
	r.note("%s loses quorum", host)
	r.mayFail = true
	p.SetHostIsolated(host, true)
	restarts(e.choice >= 80)
	return r.until(e, func() {
		restarts(false)
		p.SetHostIsolated(host, false)
		r.clearUpAfterTasks(since)
	})
}

func (r *run) hostTrouble(e event) bool {
	type trouble = func(*simproxmox.Site, *simproxmox.Host, bool)
	set := pick(e, []trouble{
		func(_ *simproxmox.Site, h *simproxmox.Host, on bool) { h.SSHDown = on },
		func(_ *simproxmox.Site, h *simproxmox.Host, on bool) {
			h.SSHDelay = map[bool]time.Duration{true: 3 * time.Second}[on]
		},
		func(_ *simproxmox.Site, h *simproxmox.Host, on bool) { h.TempFull = on },
		func(_ *simproxmox.Site, h *simproxmox.Host, on bool) { h.StatsStalled = on },
		func(_ *simproxmox.Site, h *simproxmox.Host, on bool) { h.Maintenance = on },
		func(s *simproxmox.Site, _ *simproxmox.Host, on bool) { s.Storage(simproxmox.SharedStorage).Full = on },
	})
	since := time.Now()
	edit := func(on bool) { r.proxmox().Edit(func(site *simproxmox.Site) { set(site, site.Host(pickHost(e)), on) }) }
	r.mayFail = true
	edit(true)
	return r.until(e, func() { edit(false); r.clearUpAfterTasks(since) })
}

// lockStorages has someone else's work hold the lock of every storage.
func (r *run) lockStorages(e event) bool {
	since := time.Now()
	set := func(busy bool) {
		r.proxmox().Edit(func(site *simproxmox.Site) {
			for _, storage := range site.Storages {
				storage.Busy = busy
			}
		})
	}
	r.mayFail = true
	set(true)
	return r.until(e, func() { set(false); r.clearUpAfterTasks(since) })
}

// clearUpAfterTasks does what only root can for tasks that Proxmox could not clean up after: it lifts
// their locks, and removes what they left half made or half destroyed.
func (r *run) clearUpAfterTasks(since time.Time) {
	var stubs []int
	r.look()
	r.proxmox().Edit(func(site *simproxmox.Site) {
		atWork := func(vmid int) bool {
			return slices.ContainsFunc(site.Tasks, func(t *simproxmox.Task) bool { return t.VMID == vmid })
		}
		for _, vm := range site.VMs {
			switch lock := vm.Config["lock"]; {
			case atWork(vm.ID), vm.Config["template"] == "1":
			// Joining the pool is a clone's last step.
			case lock == "clone", lock == "destroyed", vm.Pool == "":
				stubs = append(stubs, vm.ID)
			default:
				delete(vm.Config, "lock")
			}
		}
		for _, t := range site.History {
			copied := t.Type == simproxmox.TaskClone || t.Type == simproxmox.TaskMigrate
			if !copied || t.Exit == "OK" || t.Ended.Before(since) {
				continue
			}
			// Any other volume without a VM counts as a leak.
			maps.DeleteFunc(site.Volumes, func(_ string, v *simproxmox.Volume) bool {
				return !v.Created.Before(t.Started) && !v.Created.After(t.Ended) && !atWork(v.Owner) && r.seen.held[v.Host+"/"+v.ID].State == "volume"
			})
		}
	})
	for _, vmid := range slices.Sorted(slices.Values(stubs)) {
		r.note("an admin destroys the stub %d", vmid)
		r.proxmox().DestroyVM(vmid)
	}
}
