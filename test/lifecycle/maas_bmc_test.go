package lifecycle_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func killBMC(h *simmaas.Host) { h.Faults.DeadBMC = true }

// killBMCUnnoticed leaves MAAS showing the last power state until its next poll.
func killBMCUnnoticed(h *simmaas.Host) {
	h.Faults.DeadBMC, h.Faults.UnnoticedUntil = true, time.Now().Add(5*time.Minute)
}

func repairBMC(h *simmaas.Host) { h.Faults.DeadBMC = false }

func wantReachable(w *world.World) {
	w.T.Helper()
	want(w, "an event blames the way to MAAS", w.HasEvent(infrav1.BackendUnreachableReason), false)
}

func TestMaasAHostThatCannotWorkIsPassedOver(t *testing.T) {
	for why, spoil := range map[string]func(*simmaas.Host){
		"its BMC does not answer":  killBMC,
		"its power type is Manual": func(h *simmaas.Host) { h.PowerType = simmaas.PowerManual },
		"it has no power type":     func(h *simmaas.Host) { h.PowerType = simmaas.PowerNone },
		"it has no disk":           func(h *simmaas.Host) { h.DiskGB = 0 },
		"it has no network link":   func(h *simmaas.Host) { h.NICs = []simmaas.NIC{{Subnet: simmaas.PXESubnet, Unconfigured: true}} },
	} {
		t.Run(why, func(t *testing.T) {
			onMaas(t, 2, func(m *world.Maas) { spoil(m.Site.Hosts[0]) }, func(w *world.World, _ *world.Maas) {
				cluster := w.ReadyCluster()
				want(w, "the host", cluster.NewMachine("first").AwaitRunning().ID(), "h00002")
				wantText(w, cluster.NewMachine("second").AwaitReason(infrav1.NoCapacityReason), "was skipped", "metal-01 ("+why+")")
				wantText(w, newDraft(w, 1).told(doctor.Fault), "metal-01 ("+why+")")
				want(w, "allocations", w.CallsLike("allocate"), 1)
			})
		})
	}
}

func TestMaasAHostWithoutADiskServesAMachineThatRunsFromMemory(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Hosts[0].DiskGB = 0 }, func(w *world.World, _ *world.Maas) {
		w.ReadyCluster().NewMachine("worker", inMemory).AwaitRunning()
	})
}

// Before 3.5, MAAS does not say that such a host runs from memory.
func TestMaasARunningHostWithoutADiskIsNotRebooted(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Minor = 4 }, func(w *world.World, maas *world.Maas) {
		machine := linkedWorker(w)
		maas.EditHost(machine.ID(), func(h *simmaas.Host) { h.DiskGB, h.InMemory = 0, true })
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "runs from memory")
		want(w, "power calls", w.CallsLike("power_"), 0)
	})
}

func TestMaasABMCThatDiesBeforeItsHostHasTheBootstrapDataCostsOnlyThatHost(t *testing.T) {
	for _, call := range []string{"allocate", "deploy"} {
		for noticed, kill := range map[string]func(*simmaas.Host){"noticed": killBMC, "unnoticed": killBMCUnnoticed} {
			for _, mode := range []infrav1.MaasDiskErase{"", infrav1.MaasDiskEraseQuick} {
				t.Run(fmt.Sprint(call, "/", noticed, "/", mode), func(t *testing.T) {
					onEachMaas(t, 2, func(w *world.World, maas *world.Maas) {
						w.InjectOnce(call, world.Fault{Before: func() { maas.EditHost("h00001", kill) }})
						machine := w.ReadyCluster().NewMachine("cp", erasing(mode))
						want(w, "the host", machine.AwaitRunning().ID(), "h00002")
						wantReachable(w)
						machine.Delete().AwaitGone()
						// MAAS releases a host that it believes to be off.
						if left := held(w, "h00001"); left.ID != "" {
							want(w, "the dead host", left.State, "Quarantined")
							want(w, "an event names it", w.HasEvent("Quarantined: metal-01"), true)
						}
					})
				})
			}
		}
	}
}

func TestMaasAQuarantinedHostStaysInSightUntilItIsReleased(t *testing.T) {
	onEachMaas(t, 3, func(w *world.World, maas *world.Maas) {
		w.InjectOnce("deploy", world.Fault{Before: func() { maas.EditHost("h00001", killBMC) }})
		w.ReadyCluster().NewMachine("worker").AwaitRunning()
		wantText(w, maas.Host("h00001").Annotations["nodeyard-quarantine"], "BMC")
		wantText(w, newDraft(w, 1).told(doctor.Warning), "quarantined", "metal-01", "release them in MAAS")

		want(w, "the orphans", fmt.Sprint(findOrphans(w).of(orphans.Instance)), "[maas/h00001]")
		wantText(w, findOrphans(w).release("maas/h00001"), "left in that state")
		maas.EditHost("h00001", repairBMC)
		want(w, "failures once the BMC works", findOrphans(w).release("maas/h00001"), "")
		wantInstances(w, "h00002")
	})
}

func TestMaasEveryFaultAroundAQuarantineIsSurvived(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker")
				awaitMark(w, machine)
				w.InjectOnce("set_workload_annotations", fault)
				maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults.DeadBMC, h.Faults.Deploy = true, "Installation failed" })
				want(w, "the host", machine.AwaitRunning().ID(), "h00002")
				want(w, "the dead host", held(w, "h00001").State, "Quarantined")
			})
		})
	}
}

// waysOut are those that the condition names for a host that may still run.
var waysOut = map[string]func(*world.Maas){
	"repair its BMC": func(m *world.Maas) { m.EditHost("h00001", repairBMC) },
	"set its power type to Manual": func(m *world.Maas) {
		m.SetPower("h00001", false)
		m.Request(simmaas.AdminKey, http.MethodPut, "machines/h00001/", url.Values{"power_type": {"manual"}})
	},
	"delete it": func(m *world.Maas) {
		m.SetPower("h00001", false)
		m.Request(simmaas.AdminKey, http.MethodDelete, "machines/h00001/", nil)
	},
}

func TestMaasADeletionBehindADeadBMCEndsInEachWayThatItsConditionNames(t *testing.T) {
	for way, take := range waysOut {
		for noticed, kill := range map[string]func(*simmaas.Host){"noticed": killBMC, "unnoticed": killBMCUnnoticed} {
			t.Run(way+"/"+noticed, func(t *testing.T) {
				onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
					machine := w.ReadyCluster().NewMachine("cp", erasing(infrav1.MaasDiskEraseNone)).AwaitRunning()
					maas.EditHost("h00001", kill)
					machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
					w.Pass(10 * time.Minute)
					check := untouched(w)
					w.Pass(time.Hour)
					check()
					wantText(w, machine.Ready().Message, "cannot power off", "switch the host off by hand", way)
					want(w, "BackendAvailable", world.Condition(machine.Infra(), infrav1.BackendAvailableCondition).Status, metav1.ConditionTrue)
					take(maas)
					machine.AwaitGone()
					wantInstances(w)
					wantReachable(w)
				})
			})
		}
	}
}

func TestMaasAnErasureThatADeadBMCStoppedIsMadeOnceItIsRepaired(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker", erasing(infrav1.MaasDiskEraseFull)).AwaitRunning()
		maas.EditHost("h00001", killBMCUnnoticed)
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "repair its BMC")
		want(w, "the host", maas.Host("h00001").Status, simmaas.FailedDiskErasing)
		maas.EditHost("h00001", repairBMC)
		machine.AwaitGone()
		want(w, "erased", maas.Host("h00001").Erased, simmaas.EraseFull)
		wantReachable(w)
	})
}

func TestMaasNoOtherHostIsTriedWhileOneBehindADeadBMCHasTheBootstrapData(t *testing.T) {
	for way, take := range waysOut {
		t.Run(way, func(t *testing.T) {
			onEachMaas(t, 2, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("cp", erasing(infrav1.MaasDiskEraseNone))
				awaitMark(w, machine)
				// Unseen by the manager, the host boots, and then a late time-out fails it.
				w.StopManager()
				w.Await("the boot", func() bool { return maas.Host("h00001").Fetched })
				maas.EditHost("h00001", func(h *simmaas.Host) { h.Status, h.Faults.DeadBMC = simmaas.FailedDeployment, true })
				w.Restart()
				w.Pass(time.Hour)
				wantText(w, machine.Ready().Message, "may still run or join", way)
				want(w, "deployments", w.CallsLike("op=deploy"), 1)
				take(maas)
				want(w, "the host", machine.AwaitRunning().ID(), "h00002")
				wantReachable(w)
			})
		})
	}
}

func TestMaasABrokenHostBehindADeadBMCHoldsUpNoMachineForGood(t *testing.T) {
	for name, failFirst := range map[string]bool{"its deployment had failed": true, "it was still deploying": false} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 2, func(m *world.Maas) { m.Site.Minor, m.Site.Hosts[0].Faults.Deploy = 4, "Installation failed" }, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker")
				awaitMark(w, machine)
				w.StopManager()
				w.Await("the failure", func() bool { return !failFirst || maas.Host("h00001").Status == simmaas.FailedDeployment })
				maas.EditHost("h00001", killBMC)
				maas.Do(simmaas.AdminKey, "h00001", "mark_broken", nil)
				w.Restart()
				if !failFirst {
					w.Await("the remedy", func() bool { return strings.Contains(machine.Ready().Message, "delete it in MAAS") })
					waysOut["delete it"](maas)
				}
				want(w, "the host", machine.AwaitRunning().ID(), "h00002")
			})
		})
	}
}

func TestMaasARebootBehindADeadBMCBlamesTheBMC(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := linkedWorker(w)
		maas.EditHost(machine.ID(), killBMCUnnoticed)
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "cannot read the power state")
		wantReachable(w)
	})
}

func TestMaasAFailureNeverShowsAnEarlierTenantsReason(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		maas.FailNext(1, "the stranger's failure")
		maas.RunAsStranger("h00001")
		w.Await("the stranger's failure", func() bool { return maas.Host("h00001").Status == simmaas.FailedDeployment })
		maas.ReleaseAsAdmin("h00001")
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults = simmaas.HostFaults{Dead: true} })
		machine := w.ReadyCluster().NewMachine("worker")
		wantText(w, machine.AwaitReason(infrav1.ProvisioningFailedReason), " out")
		want(w, "an event has the old reason", slices.ContainsFunc(w.Events(), func(e string) bool { return strings.Contains(e, "stranger") }), false)
	})
}

// Only a finished release clears annotations, and marking a host broken and fixed is none.
func TestMaasWhatWasNotedOfAnEarlierTenancyDoesNotCount(t *testing.T) {
	for _, key := range []string{"nodeyard-quarantine", "nodeyard-outage"} {
		t.Run(key, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				maas.RunUnmarked("h00001")
				maas.Do(maas.Key, "h00001", "set_workload_annotations", url.Values{"nodeyard-mark": {"nodeyard-old"}, "nodeyard-user": {maas.Host("h00001").Owner}, key: {"long ago"}})
				maas.Do(maas.Key, "h00001", "mark_broken", nil)
				maas.Do(maas.Key, "h00001", "mark_fixed", nil)
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				want(w, "failed attempts", len(machine.Infra().Binding().Claim.FailedAttempts), 0)
				want(w, "the old annotation", maas.Host("h00001").Annotations[key], "")
			})
		})
	}
}

// From 3.5 a host is Broken only until its power-off has failed, which can take minutes.
func TestMaasAnErrorThatEndedNoDeploymentProvesNothing(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		maas.Edit(func(site *simmaas.Site) {
			last := site.Events[len(site.Events)-1]
			site.Events = append(site.Events, simmaas.Event{ID: last.ID + 1, SystemID: "h00001", Level: "ERROR", Type: "Node installation failure"})
			h := site.Host("h00001")
			h.Status, h.Due, h.Faults.DeadBMC = simmaas.Broken, time.Time{}, true
		})
		w.Pass(10 * time.Minute)
		want(w, "deployments", w.CallsLike("op=deploy"), 1)
		waysOut["delete it"](maas)
		want(w, "the host", machine.AwaitRunning().ID(), "h00002")
	})
}

// From 3.5 a release waits for the BMC, for up to 15 minutes.
func TestMaasADeadBMCThatOutlastsTheRequestIsStillFound(t *testing.T) {
	for _, mode := range []infrav1.MaasDiskErase{"", infrav1.MaasDiskEraseFull} {
		t.Run(string(mode), func(t *testing.T) {
			onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", erasing(mode)).AwaitRunning()
				maas.EditHost("h00001", killBMCUnnoticed)
				w.InjectOnce("release", world.Fault{LateReply: 15 * time.Minute})
				machine.Delete()
				w.Pass(20 * time.Minute)
				wantText(w, machine.Ready().Message, "cannot power off", "repair its BMC")
				want(w, "releases", w.CallsLike("release"), 1)
				maas.EditHost("h00001", repairBMC)
				machine.AwaitGone()
				want(w, "erased", maas.Host("h00001").Erased != "", mode != "")
			})
		})
	}
}

func TestMaasARetryThatMAASPutOffSaysNothingAgainstTheBMC(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		w.StopManager()
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Status, h.Due = simmaas.ReleasingFailed, time.Time{} })
		w.InjectOnce("release", world.Fault{Status: http.StatusTooManyRequests})
		machine.Delete()
		w.Restart()
		machine.AwaitGone()
		wantInstances(w)
	})
}
