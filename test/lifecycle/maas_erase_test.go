package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func erasing(mode infrav1.MaasDiskErase) func(infrav1.Machine) {
	return settings(func(s *infrav1.MaasMachineSettings) { s.DiskErase = mode })
}

func TestMaasErasesAsAskedWhateverTheSitesOwnMode(t *testing.T) {
	modes := map[infrav1.MaasDiskErase]simmaas.EraseMode{
		"": "", infrav1.MaasDiskEraseFull: simmaas.EraseFull, infrav1.MaasDiskEraseSecure: simmaas.EraseSecure,
		infrav1.MaasDiskEraseSecureOrQuick: simmaas.EraseSecureOrQuick, infrav1.MaasDiskEraseQuick: simmaas.EraseQuick,
	}
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		maas.Edit(func(site *simmaas.Site) {
			site.EraseMode, site.Delays = simmaas.EraseSecureOrQuick, simmaas.Delays{Deploy: time.Minute, Erase: time.Minute, PowerOff: time.Second}
		})
		cluster := w.ReadyCluster()
		for asked, erased := range modes {
			cluster.NewMachine("worker-"+strings.ToLower(string(asked))+"0", erasing(asked)).AwaitRunning().Delete().AwaitGone()
			want(w, fmt.Sprintf("erased for %q", asked), maas.Host("h00001").Erased, erased)
		}
	})
}

func TestMaasOnASiteThatForcesErasingAHostThatReadsAsOffIsStillErased(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		maas.Edit(func(site *simmaas.Site) { site.ForceErase = true })
		machine := w.ReadyCluster().NewMachine("worker", erasing(infrav1.MaasDiskEraseSecure)).AwaitRunning().Delete()
		w.Pass(time.Minute)
		want(w, "the message", machine.Ready().Message, "metal-01 (h00001) is Disk erasing")
		// As in the middle of a power cycle.
		maas.SetPower("h00001", false)
		maas.SetPower("h00001", true)
		machine.AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseSecure)
	})
}

func TestMaasASiteThatWouldForceAWeakerEraseIsRefused(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		force := func(forced bool) {
			maas.Edit(func(site *simmaas.Site) { site.ForceErase, site.EraseMode = forced, simmaas.EraseQuick })
		}
		cluster, full := w.ReadyCluster(), erasing(infrav1.MaasDiskEraseFull)
		old := cluster.NewMachine("old", full).AwaitRunning()
		force(true)
		wantText(w, cluster.NewMachine("new", full).AwaitReason(infrav1.MisconfiguredReason), "forces a quick erase", "disk_erase_with_quick_erase")
		draft := newDraft(w, 1)
		full(draft.machine)
		wantText(w, draft.told(doctor.Fault), "forces a quick erase")
		wantText(w, old.Delete().AwaitReason(infrav1.DeletionBlockedReason), "forces a quick erase")
		wantInstances(w, "h00001")
		force(false)
		old.AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseFull)
	})
}

func TestMaasErasingADeployingHostLeavesNoWorkflowBehind(t *testing.T) {
	for name, forced := range map[string]bool{"asked": false, "forced": true} {
		t.Run(name, func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				maas.Edit(func(site *simmaas.Site) { site.ForceErase = forced })
				machine := w.ReadyCluster().NewMachine("worker", erasing(map[bool]infrav1.MaasDiskErase{false: infrav1.MaasDiskEraseSecure}[forced]))
				awaitMark(w, machine)
				// What is to be erased must be known after a crash too.
				w.InjectOnce("abort", world.Fault{Crash: true})
				machine.Delete().AwaitGone()
				want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseSecure)
				w.Pass(2 * time.Hour)
				want(w, "the host, later", maas.Host("h00001").Status, simmaas.Ready)
			})
		})
	}
}

func TestMaasAFailedEraseIsNeitherRepeatedNorSkipped(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker", erasing(infrav1.MaasDiskEraseQuick)).AwaitRunning()
		startDeletingCluster(w, cluster)
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults.Erase = true })
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "Failed to erase disks", "with disk erasure", "leaves its data")
		w.Pass(time.Hour)
		want(w, "releases", w.CallsLike("release"), 1)
	})
}

func TestMaasAnErasureWhoseLastPowerOffFailsStillEnds(t *testing.T) {
	for says, set := range map[string]func(*simmaas.Site, bool){
		"repair its BMC":  func(site *simmaas.Site, on bool) { site.Hosts[0].Faults.DeadBMC = on },
		"rack controller": func(site *simmaas.Site, on bool) { site.Faults.NoRack = on },
	} {
		t.Run(says, func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", erasing(infrav1.MaasDiskEraseFull)).AwaitRunning().Delete()
				w.Await("the erasing", func() bool { return maas.Host("h00001").Status == simmaas.DiskErasing })
				maas.Edit(func(site *simmaas.Site) { set(site, true) })
				wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), says)
				maas.Edit(func(site *simmaas.Site) { set(site, false) })
				machine.AwaitGone()
				wantInstances(w)
				want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseFull)
			})
		})
	}
}

// A release that failed earlier leaves the host looking as if its erasure were over.
func TestMaasAnErasureThatIsUnderWayIsNotAborted(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		setRack(maas, false)
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		maas.Edit(func(site *simmaas.Site) { site.Faults.NoRack, site.ForceErase = false, true })
		machine.AwaitGone()
		want(w, "aborts", w.CallsLike("abort"), 0)
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseSecure)
	})
}
