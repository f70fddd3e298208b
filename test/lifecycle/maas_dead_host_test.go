package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// unerasable has the faults that keep a host from erasing itself, by what is said of them.
var unerasable = map[string]simmaas.HostFaults{"did not boot": {Dead: true}, "Failed to erase disks": {Erase: true}}

func breakHost(maas *world.Maas, faults simmaas.HostFaults) {
	maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults = faults })
}

func wantSetAside(w *world.World, maas *world.Maas) {
	w.T.Helper()
	want(w, "the host is on", maas.Host("h00001").On, false)
	want(w, "the host", held(w, "h00001").State, "Quarantined")
}

func TestMaasAHostThatCannotEraseItselfIsSwitchedOffAndItsMachineGoes(t *testing.T) {
	for says, fault := range unerasable {
		for _, mode := range []infrav1.MaasDiskErase{"", infrav1.MaasDiskEraseSecure} {
			t.Run(fmt.Sprint(says, "/", mode), func(t *testing.T) {
				onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
					cluster := w.ReadyCluster()
					machine := cluster.NewMachine("cp", erasing(mode)).AwaitRunning()
					breakHost(maas, fault)
					machine.Delete()
					w.Pass(35 * time.Minute)
					want(w, "the machine is gone", machine.Infra() == nil, true)
					wantSetAside(w, maas)
					want(w, "an event names it", w.HasEvent("Quarantined: metal-01") && w.HasEvent(says), true)
					wantText(w, newDraft(w, 1).told(doctor.Warning), "metal-01", "with disk erasure")
					wantText(w, cluster.NewMachine("cp-next").AwaitReason(infrav1.NoCapacityReason), "metal-01", "with disk erasure")
					want(w, "the orphans", fmt.Sprint(findOrphans(w).of(orphans.Instance)), "[maas/h00001]")
					wantText(w, findOrphans(w).release("maas/h00001"), "not erased")
					w.Pass(6 * time.Hour)
					wantSetAside(w, maas)
					want(w, "releases", w.CallsLike("op=release"), 1)
					want(w, "power-offs", w.CallsLike("power_off"), 1)
				})
			})
		}
	}
}

func TestMaasADeadHostErasesItselfOnceItIsRepairedAndStarted(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		breakHost(maas, simmaas.HostFaults{Dead: true})
		machine.Delete().AwaitGone()
		want(w, "erased while dead", maas.Host("h00001").Erased, "")
		breakHost(maas, simmaas.HostFaults{})
		maas.SetPower("h00001", true)
		w.Pass(time.Hour)
		want(w, "the host", maas.Host("h00001").Status, simmaas.Ready)
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseSecure)
	})
}

func TestMaasAHostThatCannotEraseItselfBlocksItsClustersDeletionAndSaysSo(t *testing.T) {
	for says, fault := range unerasable {
		t.Run(says, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("cp").AwaitRunning()
				breakHost(maas, fault)
				startDeletingCluster(w, cluster)
				machine.Delete()
				w.Pass(35 * time.Minute)
				want(w, "the reason", machine.Ready().Reason, infrav1.DeletionBlockedReason)
				wantText(w, machine.Ready().Message, says, "Repair it", "mark it broken")
				check := untouched(w)
				w.Pass(time.Hour)
				check()
				maas.Request(simmaas.AdminKey, "POST", "machines/h00001/?op=mark_broken", nil)
				machine.AwaitGone()
			})
		})
	}
}

func TestMaasAMachineTriesAnotherHostIfItsFirstBootsNeitherToInstallNorToErase(t *testing.T) {
	onEachMaas(t, 2, func(w *world.World, maas *world.Maas) {
		breakHost(maas, simmaas.HostFaults{Dead: true})
		machine := w.ReadyCluster().NewMachine("cp", erasing(infrav1.MaasDiskEraseSecure))
		w.Pass(2 * time.Hour)
		want(w, "the host", machine.AwaitRunning().ID(), "h00002")
		wantSetAside(w, maas)
	})
}

func TestMaasAMachineStaysWhileItsUnerasedHostIsNotKnownToBeOff(t *testing.T) {
	for says, fault := range map[string]simmaas.HostFaults{
		"repair its BMC":       {Dead: true, DeadBMC: true},
		"has not responded to": {Dead: true, PowerReading: "on"},
	} {
		t.Run(says, func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				_, machine := slowErasure(w, maas, simmaas.HostFaults{Dead: true})
				w.Pass(10 * time.Minute)
				breakHost(maas, fault)
				wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), says)
				breakHost(maas, simmaas.HostFaults{Dead: true})
				machine.AwaitGone()
				wantSetAside(w, maas)
			})
		})
	}
}

func TestMaasAnErasureThatLosesItsPowerHoldsUpNoMachine(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		_, machine := slowErasure(w, maas, simmaas.HostFaults{})
		w.Pass(10 * time.Minute)
		maas.SetPower("h00001", false)
		machine.AwaitGone()
		wantSetAside(w, maas)
	})
}

func TestMaasEveryFaultAroundSettingADeadHostAsideIsSurvived(t *testing.T) {
	for _, call := range []string{"power_off", "set_workload_annotations"} {
		for name, fault := range faults {
			t.Run(call+"/"+name, func(t *testing.T) {
				onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
					_, machine := slowErasure(w, maas, simmaas.HostFaults{Dead: true})
					w.InjectOnce(call, fault)
					w.Pass(time.Hour)
					machine.AwaitGone()
					wantSetAside(w, maas)
				})
			})
		}
	}
}
