package lifecycle_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestProxmoxAHostInHAMaintenanceGetsNoNewVM(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		setMaintenance := func(on bool) { p.Edit(func(site *pve.Site) { site.Host("pve1").Maintenance = on }) }
		setMaintenance(true)
		cluster := w.ReadyCluster()
		awaitFailureDomains(w, cluster, "pve2 pve3")
		want(w, "hosts", hostsOf(p, newMachines(cluster, "worker", 4)), "pve2 pve2 pve3 pve3")
		pinned := cluster.NewMachine("pinned", onHosts("pve1"))
		wantText(w, pinned.AwaitReason(infrav1.NoCapacityReason), "pve1 is in HA maintenance", "node-maintenance disable")
		setMaintenance(false)
		pinned.AwaitRunning()
		awaitFailureDomains(w, cluster, "pve1 pve2 pve3")
	})
}

func TestProxmoxAStalledPvestatdIsNamedAndHoldsUpOnlyNewVMsOnItsHost(t *testing.T) {
	onProxmox(t, withLocalStorageOnly, func(w *world.World, p *world.Proxmox) {
		byID := vmWith(func(s *vmSettings) { s.TemplateID, s.TemplateName = pve.DefaultTemplateID, "" })
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		old := cluster.NewMachine("old", onHosts("pve1")).AwaitRunning()
		p.Edit(func(site *pve.Site) { site.Host("pve1").StatsStalled = true })
		w.Pass(6 * time.Minute)

		old.Delete().AwaitGone()
		want(w, "what is left", fmt.Sprint(p.Held()), "[]")
		cluster.NewMachine("elsewhere", byID).AwaitRunning()
		pinned, named := cluster.NewMachine("pinned", byID, onHosts("pve1")), cluster.NewMachine("named")
		for _, told := range []string{pinned.AwaitReason(infrav1.NoCapacityReason), named.AwaitReason(infrav1.NoCapacityReason), newDraft(w, 1).told(doctor.Warning)} {
			wantText(w, told, "pve1 reports no status", "systemctl restart pvestatd")
		}
		p.Edit(func(site *pve.Site) { site.Host("pve1").StatsStalled = false })
		awaitAllRunning([]world.Machine{pinned, named})
	})
}

func TestProxmoxTheEndOfAMigrationWhoseTaskIDWasLostIsNoStuckLock(t *testing.T) {
	onProxmox(t, withLocalStorageOnly, func(w *world.World, p *world.Proxmox) {
		p.Edit(func(site *pve.Site) { site.Delays.Migrate, site.Delays.Unlock = 2*w.SettleTime(), time.Minute })
		w.InjectOnce("migrate", world.Fault{LoseReply: true})
		machine := w.ReadyCluster().NewMachine("worker", onHosts("pve2"))
		wantFirstVM(w, machine)
		want(w, "it asked for a person", w.HasEvent("qm unlock"), false)
	})
}

func setBusy(p *world.Proxmox, busy bool) {
	p.Edit(func(site *pve.Site) { site.Storage(pve.SharedStorage).Busy = busy })
}

func TestProxmoxAVolumeThatCannotBeFreedAtOnceIsNotLeftBehind(t *testing.T) {
	for _, version := range []int{8, 9} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Token, p.Site.Version = pve.PoolToken, version }, func(w *world.World, p *world.Proxmox) {
				// The template's cloud-init volume is the first to go.
				w.InjectOnce("PUT qemu/config", world.Fault{Before: func() { setBusy(p, true) }})
				machine := w.ReadyCluster().NewMachine("worker")
				w.Pass(5 * time.Minute)
				setBusy(p, false)
				wantFirstVM(w, machine)
				want(w, fmt.Sprint("what is held among ", p.Held()), len(p.Held()), 1)

				setBusy(p, true)
				wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "could not be freed", "lock")
				setBusy(p, false)
				machine.AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), "[]")
			})
		})
	}
}

func TestProxmoxADiskThatOnlyTheDestructionCouldFreeIsNamedIfItStays(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Version = 8 }, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		id := machine.ID()
		p.Edit(func(site *pve.Site) { site.VMs[world.VMID(id)].Snapshots = map[string]pve.Config{"before-upgrade": {}} })
		setBusy(p, true)
		machine.Delete().AwaitGone()
		want(w, "an event", w.HasEvent("could not free shared:"+id+"/vm-"+id+"-disk-0"), true)
	})
}

func TestProxmoxADiskThatSomeoneHasDeletedDoesNotBlockTheDeletion(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		p.Edit(func(site *pve.Site) {
			maps.DeleteFunc(site.Volumes, func(_ string, v *pve.Volume) bool { return v.Owner == world.VMID(machine.ID()) })
		})
		p.AddFault(pve.Fault{Task: pve.TaskConfig, Times: -1, Exit: "no such logical volume"})
		machine.Delete().AwaitGone()
		want(w, "what is left", fmt.Sprint(p.Held()), "[]")
	})
}

// A guest that powers itself off leaves its changes pending.
func TestProxmoxAPendingDiskBlocksTheDeletionOfAStoppedVMBeforeAnythingIsFreed(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		id, check := world.VMID(machine.ID()), untouched(w)
		p.SetPower(machine.ID(), false)
		p.Edit(func(site *pve.Site) {
			site.VMs[id].Pending = pve.Config{"sata1": site.AttachVolume(id, "sata1", pve.SharedStorage, id).ID}
			delete(site.VMs[id].Config, "sata1")
		})
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "sata1")
		check()
	})
}
