package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func setOneDisk(maas *world.Maas, one bool) {
	maas.EditHost("h00001", func(h *simmaas.Host) { h.OneDisk = one })
}

func TestMaasByDefaultErasesAControlPlaneHostAndAHostWithOneDisk(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		for _, c := range []struct {
			name    string
			oneDisk bool
			stated  infrav1.MaasDiskErase
			erased  simmaas.EraseMode
		}{
			{"cp-with-data-disks", false, "", simmaas.EraseSecure},
			{"worker-with-data-disks", false, "", ""},
			{"worker-with-one-disk", true, "", simmaas.EraseSecure},
			{"cp-that-says-none", true, infrav1.MaasDiskEraseNone, ""},
			{"cp-that-says-quick", true, infrav1.MaasDiskEraseQuick, simmaas.EraseQuick},
		} {
			setOneDisk(maas, c.oneDisk)
			w.Pass(5 * time.Minute)
			machine := cluster.NewMachine(c.name, erasing(c.stated)).AwaitRunning()
			// The pick has settled the mode, whatever becomes of the host and of the Machine.
			setOneDisk(maas, !c.oneDisk)
			machine.DeleteOwner()
			w.WipeStatus()
			w.Restart()
			machine.Delete().AwaitGone()
			want(w, c.name, maas.Host("h00001").Erased, c.erased)
		}
	})
}

func TestMaasALaterEditOfDiskEraseCounts(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		for i, c := range []struct {
			role          string
			before, after infrav1.MaasDiskErase
			erased        simmaas.EraseMode
		}{
			{"cp", "", infrav1.MaasDiskEraseNone, ""},
			{"cp", infrav1.MaasDiskEraseNone, "", simmaas.EraseSecure},
			{"worker", "", infrav1.MaasDiskEraseFull, simmaas.EraseFull},
			{"worker", infrav1.MaasDiskEraseFull, "", ""},
		} {
			machine := cluster.NewMachine(fmt.Sprint(c.role, i), erasing(c.before)).AwaitRunning()
			world.Edit(w, machine.Infra(), erasing(c.after))
			machine.Delete().AwaitGone()
			want(w, fmt.Sprintf("a %s edited from %q to %q", c.role, c.before, c.after), maas.Host("h00001").Erased, c.erased)
		}
	})
}

func TestMaasTheDefaultSparesHostsThatAreAdoptedOrHaveAnEarlierReleasesClaim(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		setOneDisk(maas, true)
		cluster := w.ReadyCluster()
		old := cluster.NewMachine("cp-old").AwaitRunning()
		world.Edit(w, old.Infra(), func(m infrav1.Machine) { m.Binding().Claim.DefaultErase = "" })
		maas.EditHost("h00001", func(h *simmaas.Host) { delete(h.Annotations, "nodeyard-erase") })
		w.Restart()
		old.Delete().AwaitGone()
		want(w, "erased under an old claim", maas.Host("h00001").Erased, "")

		providerID := maas.RunUnmarked("h00001")
		w.Pass(time.Hour)
		addNode(w, "theirs", providerID)
		cluster.NewMachine("cp-adopted", boundTo(providerID, "h00001")).AwaitRunning().Delete().AwaitGone()
		want(w, "erased after an adoption", maas.Host("h00001").Erased, "")
		wantInstances(w)
	})
}

func TestMaasTheDefaultSparesAHostThatRunsFromMemory(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		setOneDisk(maas, true)
		inMemory := settings(func(s *infrav1.MaasMachineSettings) { s.DeployInMemory = true })
		w.ReadyCluster().NewMachine("cp", inMemory).AwaitRunning().Delete().AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, "")
	})
}

func TestMaasTheDefaultSparesAHostThatNeverGotItsBootstrapData(t *testing.T) {
	onEachMaas(t, 2, func(w *world.World, maas *world.Maas) {
		maas.FailNext(1, "no disk")
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		want(w, "the failed host", maas.Host("h00001").Status, simmaas.Ready)
		want(w, "the failed host's erasure", maas.Host("h00001").Erased, "")
		machine.Delete().AwaitGone()
		want(w, "the second host's erasure", maas.Host("h00002").Erased, simmaas.EraseSecure)
	})
}

func TestMaasTheDefaultErasesAHostThatGotItsBootstrapDataUnseen(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp")
		w.Await("the deployment", func() bool { return maas.Host("h00001").Status == simmaas.Deploying })
		w.StopManager()
		w.Pass(time.Hour)
		// As a deploy workflow does that times out after the host has fetched its data.
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Status = simmaas.FailedDeployment })
		machine.Delete()
		w.Restart()
		machine.AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseSecure)
	})
}

func TestMaasASiteThatForcesAQuickEraseOverridesTheDefaultAndIsNamed(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		maas.Edit(func(site *simmaas.Site) { site.ForceErase, site.EraseMode = true, simmaas.EraseQuick })
		setOneDisk(maas, true)
		wantText(w, newDraft(w, 1).told(doctor.Warning), "forces a quick erase")
		w.ReadyCluster().NewMachine("cp").AwaitRunning().Delete().AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseQuick)
		want(w, "a warning", w.HasEvent("forces a quick erase"), true)
	})
}

func TestMaasADeadControlPlaneHostIsNotFreedUnerasedAndCanStillBeReplaced(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		maas.EditHost("h00001", killBMC)
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		waysOut["set its power type to Manual"](maas)
		w.Pass(time.Hour)
		wantText(w, machine.Ready().Message, "start it by hand, or delete it in MAAS")
		maas.Edit(func(site *simmaas.Site) { site.Hosts = nil })
		machine.AwaitGone()
	})
}

// slowErasure deletes a control-plane machine whose host takes hours to erase.
func slowErasure(w *world.World, maas *world.Maas, faults simmaas.HostFaults) (world.Cluster, world.Machine) {
	maas.Edit(func(site *simmaas.Site) { site.Delays.Erase = 5 * time.Hour })
	cluster := w.ReadyCluster()
	machine := cluster.NewMachine("cp").AwaitRunning()
	maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults = faults })
	return cluster, machine.Delete()
}

func TestMaasARolloutDoesNotWaitHoursForAnErasure(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		cluster, machine := slowErasure(w, maas, simmaas.HostFaults{})
		w.Pass(30 * time.Minute)
		want(w, "the machine is gone", machine.Infra() == nil, true)
		want(w, "the host", maas.Host("h00001").Status, simmaas.DiskErasing)
		want(w, "an event", w.HasEvent("ReleaseContinues: "), true)

		next := cluster.NewMachine("cp-next")
		wantText(w, next.AwaitReason(infrav1.NoCapacityReason), "metal-01", "being erased")
		w.Pass(5 * time.Hour)
		next.AwaitRunning()
		want(w, "releases", w.CallsLike("release"), 1)
	})
}

func TestMaasAnErasureThatFailsAfterItsMachineWentKeepsTheHostAndIsReported(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		cluster, machine := slowErasure(w, maas, simmaas.HostFaults{Erase: true})
		machine.AwaitGone()
		w.Pass(6 * time.Hour)
		want(w, "the host", maas.Host("h00001").Status, simmaas.FailedDiskErasing)
		wantText(w, cluster.NewMachine("cp-next").AwaitReason(infrav1.NoCapacityReason), "metal-01", "with disk erasure")
		wantText(w, newDraft(w, 1).told(doctor.Warning), "metal-01", "with disk erasure")
		want(w, "orphans", len(findOrphans(w).Orphans), 1)
	})
}

func TestMaasAMachineWaitsForAnErasureThatItCannotLeave(t *testing.T) {
	t.Run("the host may yet boot to erase itself", func(t *testing.T) {
		onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
			_, machine := slowErasure(w, maas, simmaas.HostFaults{Dead: true})
			w.Pass(28 * time.Minute)
			wantText(w, machine.AwaitReason(infrav1.DeletingReason), "Disk erasing")
			want(w, "power-offs", w.CallsLike("power_off"), 0)
		})
	})
	t.Run("its cluster is being deleted", func(t *testing.T) {
		onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
			cluster, machine := slowErasure(w, maas, simmaas.HostFaults{})
			startDeletingCluster(w, cluster)
			w.Pass(3 * time.Hour)
			want(w, "Ready", machine.Ready().Status, metav1.ConditionFalse)
			want(w, "the reason", machine.Ready().Reason, infrav1.DeletingReason)
			w.Pass(2 * time.Hour)
			machine.AwaitGone()
			wantInstances(w)
		})
	})
}
