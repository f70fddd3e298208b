package lifecycle_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var byDefault infrav1.RemediationStrategy

func linkedWorker(w *world.World) world.Machine {
	return w.ReadyCluster().NewMachine("worker").AwaitLinked()
}

func rebootOf(m world.Machine) infrav1.Reboot {
	if r := m.Infra().Binding().Claim.Reboot; r != nil {
		return *r
	}
	return infrav1.Reboot{}
}

// wantReboots goes by the simulator's count, and gives a late call the time to land.
func wantReboots(w *world.World, m world.Machine, reboots int) {
	w.T.Helper()
	w.Pass(w.SettleTime())
	want(w, "reboots", m.AwaitRunning().Starts()-1, reboots)
}

func TestAFaultAtAnyWriteOfARebootNeverBringsASecond(t *testing.T) {
	t.Parallel()
	for name, rig := range world.Rigs {
		if name != rig(1).Backend().Name && name != "kubemark-in-process" && name != "hivelocity-lagging" {
			continue
		}
		life := func(w *world.World, arm func()) {
			machine := linkedWorker(w)
			arm()
			machine.Hang(infrav1.RemediationStrategy{Timeout: &metav1.Duration{Duration: time.Hour}})
			machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
			wantReboots(w, machine, 1)
			want(w, "attempts", machine.Remediation().Status.RetryCount, 1)
			machine.Recover()
			want(w, "handed back", machine.HandedBack(), false)
		}
		var writes []world.Write
		world.Run(t, rig(1), func(w *world.World) {
			var before int
			life(w, func() { before = len(w.Writes()) })
			writes = w.Writes()[before:]
		})
		seen := map[world.Write]int{}
		for _, target := range writes {
			seen[target]++
			for faultName, fault := range faults {
				// A crash restarts a node that runs in the manager, which is no reboot of ours.
				if target.IsStatus() || (!target.Backend && !fault.Crash) || (fault.Crash && rig(1).Traits().Instant) {
					continue
				}
				nth := seen[target]
				t.Run(fmt.Sprintf("%s/%s/%s#%d", name, faultName, target.What, nth), func(t *testing.T) {
					t.Parallel()
					world.Run(t, rig(1), func(w *world.World) {
						var struck func() bool
						life(w, func() { struck = w.InjectAt(nth, func(write world.Write) bool { return write == target }, fault) })
						want(w, "the fault struck", struck() || !target.Backend, true)
					})
				})
			}
		}
	}
}

func TestAMachineThatIsOffIsOnlyBooted(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := linkedWorker(w)
		maas.Do(simmaas.AdminKey, machine.ID(), "power_off", nil)
		machine.AwaitReason(infrav1.MachinePoweredOffReason)
		w.Pass(time.Hour)
		want(w, "on without a remediation", maas.Host(machine.ID()).On, false)
		machine.Reboot()
		want(w, "calls to power off", w.CallsLike("power_off"), 0)
		want(w, "calls to power on", w.CallsLike("power_on"), 1)
	})
}

func TestAnInstanceThatIsNoLongerOursIsNotRebooted(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		// The inventory has no time to notice.
		w.Rig.ReleaseAsAdmin(machine.ID())
		w.Rig.RunAsStranger(machine.ID())
		check := untouched(w)
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "no longer")
		check()
	}, machinesAreReal, takesAreAtomic)
}

func TestA429UsesUpNoAttemptAndIsHonoured(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		var refused atomic.Int32
		server, resets := w.Handler(world.Server), time.Now().Add(time.Hour)
		w.AddServer(world.Server, http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodGet || !time.Now().Before(resets) {
				server.ServeHTTP(reply, request)
				return
			}
			refused.Add(1)
			left := fmt.Sprint(int(time.Until(resets).Seconds()) + 1)
			for name, value := range map[string]string{"Retry-After": left, "X-RateLimit-Reset": left, "X-RateLimit-Limit": "5000", "X-RateLimit-Remaining": "0"} {
				reply.Header().Set(name, value)
			}
			reply.WriteHeader(http.StatusTooManyRequests)
		}))
		machine.Hang(byDefault)
		w.Pass(59 * time.Minute)
		want(w, "calls while the limit lasts", refused.Load(), 1)
		want(w, "attempts", machine.Remediation().Status.RetryCount, 0)
		want(w, "handed back", machine.HandedBack(), false)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 1)
	}, machinesAreReal)
}

func TestAnOutageOnlyDelaysAReboot(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		restore := w.CutOff(world.Server)
		machine.Hang(byDefault)
		w.Pass(2 * time.Hour)
		wantText(w, machine.AwaitRemediating(infrav1.RebootingReason), "cannot reach")
		// The outage has not used up the time for such a mishap.
		w.InjectOnce("", world.Fault{Drop: true})
		restore()
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		want(w, "handed back", machine.HandedBack(), false)
		wantReboots(w, machine, 1)
	})
}

func TestAMachineThatRecoversDuringAnOutageIsNotRebootedAfterIt(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		restore := w.CutOff(world.Server)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.RebootingReason)
		machine.Recover()
		restore()
		wantReboots(w, machine, 0)

		// That started no cool-down.
		machine.Reboot()
		wantReboots(w, machine, 1)
	})
}

func TestPowerComesBackThoughTheRequestGoesInTheMiddle(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		struck := w.InjectOnce("", world.Fault{Late: time.Minute})
		machine.Hang(byDefault)
		w.Await("the call", struck)
		machine.Recover()
		w.Await("the reboot to end", func() bool { return rebootOf(machine).Stage == infrav1.RebootDone })
		wantReboots(w, machine, 1)
	}, machinesAreReal)
}

func TestARebootInAnOldBackupIsNotCarriedOut(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		check := untouched(w)
		for _, stage := range []infrav1.RebootStage{infrav1.RebootRequested, infrav1.RebootPoweringOff, infrav1.RebootFenced, infrav1.RebootPoweringOn} {
			world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
				m.Binding().Claim.Reboot = &infrav1.Reboot{Stage: stage, Since: metav1.Now(), TimeoutSeconds: 600, Fencing: true}
			})
			machine.Request(byDefault)
			w.Await("the request to be dropped", func() bool { return machine.Remediation() == nil })
			want(w, "the stage after "+string(stage), rebootOf(machine).Stage, infrav1.RebootDone)
		}
		check()
		wantReboots(w, machine, 0)
		want(w, "taints", len(machine.Node().Spec.Taints), 0)
	})
}

func TestDeletionInTheMiddleOfARebootLeavesNothing(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitLinked()
		w.InjectAt(1, func(write world.Write) bool { return write.Backend }, world.Fault{Before: func() { _ = w.Kube.Delete(w.T.Context(), machine.Infra()) }})
		machine.Hang(byDefault)
		machine.AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	}, startsTakeTime)
}

func TestAPauseStopsARebootAndLetsAMoveGoOn(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitLinked()
		struck := w.InjectOnce("", world.Fault{Before: func() { cluster.SetPaused(true) }})
		w.SetCacheLag(0)
		machine.Hang(byDefault)
		w.Await("the call", struck)
		check := untouched(w)
		w.Pass(30 * time.Second)
		want(w, "block-move, once the call is answered", machine.Infra().GetAnnotations()[clusterctlv1.BlockMoveAnnotation], "")
		w.Pass(time.Hour)
		check()
		want(w, "the remediation's Paused", world.Condition(machine.Remediation(), clusterv1.PausedCondition).Status, metav1.ConditionTrue)

		w.WipeStatus()
		w.Restart()
		cluster.SetPaused(false)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 1)
	}, machinesAreReal)
}

func TestMaasHostsWhosePowerCannotBeSwitchedAreHandedBack(t *testing.T) {
	for cause, edit := range map[string]func(*simmaas.Host){
		"is locked":             func(h *simmaas.Host) { h.Locked = true },
		"cannot read the power": func(h *simmaas.Host) { h.Faults.PowerReading = "unknown" },
		"has not responded to":  func(h *simmaas.Host) { h.Faults.PowerReading = "on" },
	} {
		t.Run(cause, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				machine := linkedWorker(w)
				maas.EditHost(machine.ID(), edit)
				machine.Hang(byDefault)
				w.Pass(9 * time.Minute)
				want(w, "handed back before the time-out", machine.HandedBack(), false)
				wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "cannot be rebooted", cause)
				machine.Delete()
				maas.EditHost(machine.ID(), func(h *simmaas.Host) { h.Locked, h.Faults.PowerReading = false, "" })
				machine.AwaitGone()
			})
		})
	}
}

func TestAMaasHostThatRunsFromMemoryIsReplacedAndNotRebooted(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker", settings(func(s *infrav1.MaasMachineSettings) { s.DeployInMemory = true })).AwaitLinked()
		start := time.Now()
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "runs from memory")
		want(w, "at once", time.Since(start) < time.Minute, true)
		want(w, "power calls", w.CallsLike("power_"), 0)
	})
}

func TestAHivelocityRebootIsNoReload(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine := linkedWorker(w)
		machine.Reboot()
		want(w, "power", h.Device(machine.ID()).Power, simhivelocity.On)
		want(w, "reloads", h.Reloads(machine.ID()), 1)
	})
}
