package lifecycle_test

import (
	"fmt"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func addCSIVolume(p *world.Proxmox, host, storage string, owner int) (id string) {
	p.Edit(func(site *pve.Site) { id = site.AddCSIVolume(host, storage, owner).ID })
	return id
}

func setDrive(p *world.Proxmox, id, slot, volume string) {
	p.Edit(func(site *pve.Site) { site.VMs[world.VMID(id)].Config[slot] = volume })
}

func withVMIDs(start, end int64) func(infrav1.Machine) {
	return vmWith(func(s *vmSettings) { s.VMIDRange = &infrav1.ProxmoxVMIDRange{Start: start, End: end} })
}

func withVMID(id int64) func(infrav1.Machine) {
	return vmWith(func(s *vmSettings) { s.VirtualMachineID = id })
}

func TestProxmoxTheCSIDriversVMIDIsNeverTaken(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		wantText(w, cluster.NewMachine("pinned", withVMID(9999)).AwaitReason(infrav1.MisconfiguredReason), "9999", "CSI")
		want(w, "the VMID", cluster.NewMachine("first", withVMIDs(9998, 9999)).AwaitRunning().ID(), "9998")
		wantText(w, cluster.NewMachine("second", withVMIDs(9998, 9999)).AwaitReason(infrav1.NoCapacityReason), "vmIDRange")
	})
}

func TestProxmoxAVMIDThatOwnsVolumesIsNotTaken(t *testing.T) {
	for _, storage := range []string{pve.SharedStorage, pve.LocalDiskStorage} {
		t.Run(storage, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				volume := addCSIVolume(p, "pve3", storage, 20000)
				cluster := w.ReadyCluster()
				pinned := cluster.NewMachine("pinned", onHosts("pve1"), withVMID(20000))
				wantText(w, pinned.AwaitReason(infrav1.NoCapacityReason), volume)
				want(w, "the VMID", cluster.NewMachine("first", withVMIDs(20000, 20001)).AwaitRunning().ID(), "20001")
				cluster.NewMachine("second", withVMIDs(20000, 20001)).AwaitReason(infrav1.NoCapacityReason)
				want(w, "clones", w.CallsLike("clone"), 1)
			})
		})
	}
}

func TestProxmoxAStorageThatCannotListItsVolumesHoldsUpNoMachine(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		// The list of resources still shows it as available.
		p.Edit(func(site *pve.Site) { site.Storage(pve.LocalDiskStorage).Offline = []string{"pve3"} })
		machine := cluster.NewMachine("worker")
		w.Await("a claim, or an error", func() bool { return machine.ID() != "" || machine.Ready().Reason == infrav1.MisconfiguredReason })
		want(w, "it has a claim", machine.ID() != "", true)
	})
}

func TestProxmoxAdoptionDoesNotTakeTheSlotOfACSIVolumeForItsOwn(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		providerID := p.RunUnmarked("100")
		setDrive(p, "100", "scsi1", addCSIVolume(p, "pve1", pve.SharedStorage, 9999))
		addNode(w, "old", providerID)
		machine := w.ReadyCluster().NewMachine("old", boundTo(providerID, "100")).AwaitRunning()
		// The Pod has left, and an admin's disk has its slot.
		p.Edit(func(site *pve.Site) { site.AttachVolume(100, "scsi1", pve.SharedStorage, 100) })
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "scsi1")
	})
}

func TestProxmoxDeletingAVMNeverFreesACSIVolume(t *testing.T) {
	for _, owner := range []int{9999, 100} {
		for name, c := range map[string]struct {
			slot            string
			later, snapshot bool
		}{
			"attached at the adoption":    {slot: "scsi1"},
			"unused at the adoption":      {slot: "unused0"},
			"in a slot that was the VM's": {slot: "scsi2", later: true},
			"beside a snapshot":           {slot: "scsi1", snapshot: true},
		} {
			t.Run(fmt.Sprint(name, ", under ", owner), func(t *testing.T) {
				onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
					providerID := p.RunUnmarked("100")
					volume := addCSIVolume(p, "pve1", pve.SharedStorage, owner)
					p.Edit(func(site *pve.Site) {
						site.AttachVolume(100, "scsi2", pve.SharedStorage, 100).Foreign = false
						if c.snapshot {
							site.VMs[100].Snapshots = map[string]pve.Config{"before-upgrade": {}}
						}
					})
					if !c.later {
						setDrive(p, "100", c.slot, volume)
					}
					addNode(w, "old", providerID)
					machine := w.ReadyCluster().NewMachine("old", boundTo(providerID, "100")).AwaitRunning()
					setDrive(p, "100", c.slot, volume)
					if machine.Delete(); owner == 100 {
						wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), volume, "CSI")
						p.Edit(func(site *pve.Site) { delete(site.VMs[100].Config, c.slot) })
					}
					machine.AwaitGone()
					wantText(w, fmt.Sprint(p.Held()), volume)
				})
			})
		}
	}
}
