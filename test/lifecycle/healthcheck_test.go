package lifecycle_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var twoReboots = infrav1.RemediationStrategy{RetryLimit: new(int32(2))}

// halt is a way in which a health check stops calling for a machine's remediation, or undoes that.
type halt func(w *world.World, m world.Machine, halted bool)

func pauseCheck(_ *world.World, m world.Machine, halted bool) {
	m.EditCheck(func(check *clusterv1.MachineHealthCheck) { check.Annotations = pausedIf(halted) })
}

func pausedIf(paused bool) map[string]string {
	if paused {
		return map[string]string{clusterv1.PausedAnnotation: ""}
	}
	return nil
}

var halts = map[string]halt{
	"the check is paused": pauseCheck,
	"the check is deleted": func(w *world.World, m world.Machine, halted bool) {
		if halted {
			w.Must(w.Kube.Delete(w.T.Context(), m.Check()))
		} else {
			m.EditCheck(func(*clusterv1.MachineHealthCheck) {})
		}
	},
	"too many are unhealthy": func(_ *world.World, m world.Machine, halted bool) {
		m.EditCheck(func(check *clusterv1.MachineHealthCheck) {
			conditions.Set(check, metav1.Condition{Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: conditions.BoolToStatus(!halted)})
		})
	},
	"the check selects others": func(_ *world.World, m world.Machine, halted bool) {
		m.EditCheck(func(check *clusterv1.MachineHealthCheck) {
			check.Spec.Selector.MatchLabels = map[bool]map[string]string{true: {"role": "other"}}[halted]
		})
	},
	"the check names another remediation": func(_ *world.World, m world.Machine, halted bool) {
		m.EditCheck(func(check *clusterv1.MachineHealthCheck) {
			check.Spec.Remediation.TemplateRef.Kind = map[bool]string{true: "Metal3RemediationTemplate", false: "RebootRemediationTemplate"}[halted]
		})
	},
	"the Machine is paused": func(_ *world.World, m world.Machine, halted bool) {
		m.EditOwner(func(owner *clusterv1.Machine) { owner.Annotations = pausedIf(halted) })
	},
}

func onEachHalt(t *testing.T, test func(*world.World, *world.Maas, world.Machine, halt)) {
	t.Helper()
	for name, halt := range halts {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) { test(w, maas, linkedWorker(w), halt) })
		})
	}
}

// fillDisk makes a Node unhealthy in another way than by its Ready.
func fillDisk(w *world.World, m world.Machine) {
	node := m.Node()
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
	w.Must(w.Workload.Status().Update(w.T.Context(), node))
}

func TestAMachineThatRecoversWhileItsCheckIsHaltedIsKept(t *testing.T) {
	onEachHalt(t, func(w *world.World, _ *world.Maas, machine world.Machine, halt halt) {
		machine.Hang(twoReboots)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		halt(w, machine, true)
		machine.SetNodeReady(true)
		w.Pass(time.Hour)
		want(w, "the remediation's Paused", world.Condition(machine.Remediation(), clusterv1.PausedCondition).Status, metav1.ConditionTrue)
		halt(w, machine, false)
		w.Pass(20 * time.Second)
		want(w, "handed back", machine.HandedBack(), false)
		machine.PassHealthCheck()
		wantReboots(w, machine, 1)
	})
}

func TestTheTimeOutStartsAnewWhenAHaltedCheckGoesOn(t *testing.T) {
	onEachHalt(t, func(w *world.World, _ *world.Maas, machine world.Machine, halt halt) {
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		halt(w, machine, true)
		w.Pass(time.Hour)
		want(w, "handed back meanwhile", machine.HandedBack(), false)
		halt(w, machine, false)
		w.Pass(9 * time.Minute)
		want(w, "handed back within the time-out", machine.HandedBack(), false)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "after 1 reboot")
		want(w, "the remediation's Paused", world.Condition(machine.Remediation(), clusterv1.PausedCondition).Status, metav1.ConditionFalse)
	})
}

func TestAPauseThatTheManagerNeverSawRestartsTheTimeOutToo(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		w.StopManager()
		pauseCheck(w, machine, true)
		w.Pass(time.Hour)
		// Cluster API is down too, and has not seen the end of the pause.
		world.Edit(w, machine.Check(), func(check *clusterv1.MachineHealthCheck) { check.Annotations = nil })
		w.Pass(time.Hour)
		pauseCheck(w, machine, false)
		w.Restart()
		w.Pass(9 * time.Minute)
		want(w, "handed back within the time-out", machine.HandedBack(), false)
		machine.AwaitRemediating(infrav1.HandedBackReason)
	})
}

func TestAHaltEndsFencingAndLeavesThePowerOn(t *testing.T) {
	test := func(w *world.World, maas *world.Maas, machine world.Machine, halt halt) {
		addPod(w, machine, "stuck")
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		halt(w, machine, true)
		w.Pass(90 * time.Second)
		want(w, "on", maas.Host(machine.ID()).On, true)
		want(w, "fenced", fenced(machine), false)
	}
	onEachHalt(t, test)
	t.Run("the remediation is paused", func(t *testing.T) {
		onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
			test(w, maas, linkedWorker(w), func(w *world.World, m world.Machine, _ bool) {
				w.Annotate(m.Remediation(), clusterv1.PausedAnnotation, "")
			})
		})
	})
}

func TestAHaltCallsOffARebootThatHasNotCutThePower(t *testing.T) {
	onEachHalt(t, func(w *world.World, _ *world.Maas, machine world.Machine, halt halt) {
		struck := w.InjectOnce("power_off", world.Fault{Drop: true})
		machine.Hang(byDefault)
		w.Await("the call", struck)
		halt(w, machine, true)
		w.Pass(time.Hour)
		wantReboots(w, machine, 0)

		// That used up no attempt.
		halt(w, machine, false)
		wantText(w, machine.AwaitRemediating(infrav1.WaitingForRecoveryReason), "Reboot 1 of 1")
		wantReboots(w, machine, 1)
	})
}

func TestPowerComesBackThoughTheCheckIsPausedWhileItIsCut(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		addPod(w, machine, "stuck")
		struck := w.InjectOnce("", world.Fault{Late: time.Minute})
		machine.Hang(infrav1.RemediationStrategy{RetryLimit: new(int32(2)), Fencing: true})
		w.Await("the call", struck)
		pauseCheck(w, machine, true)
		w.Pass(2 * time.Hour)
		want(w, "handed back", machine.HandedBack(), false)
		want(w, "fenced", fenced(machine), false)
		wantReboots(w, machine, 1)
	}, machinesAreReal)
}

func TestAHaltWithdrawsAHandBackThatTheOwnerHasNotActedOn(t *testing.T) {
	onEachHalt(t, func(w *world.World, _ *world.Maas, machine world.Machine, halt halt) {
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.HandedBackReason)
		halt(w, machine, true)
		w.Pass(time.Minute)
		want(w, "handed back meanwhile", machine.HandedBack(), false)
		halt(w, machine, false)
		w.Await("the hand-back", machine.HandedBack)
	})
}

func TestAHaltLeavesAnotherChecksHandBackAlone(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		pauseCheck(w, machine, true)
		machine.EditOwnerStatus(func(owner *clusterv1.Machine) {
			conditions.Set(owner, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse})
		})
		w.Pass(time.Hour)
		want(w, "handed back", machine.HandedBack(), true)
	})
}

// Nothing on the check tells that Cluster API is down, or has been told to watch other objects.
func TestAVerdictThatTheCheckWouldNoLongerGiveIsNotActedOn(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Hang(twoReboots)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		machine.SetNodeReady(true)
		w.Pass(time.Hour)
		want(w, "handed back", machine.HandedBack(), false)
		wantReboots(w, machine, 1)
		fillDisk(w, machine)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "after 2 reboots")
	})
}
