package lifecycle_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
	"github.com/nodeyard/nodeyard/test/world"
)

// onAnyBackend is for what the remediation decides alone.
func onAnyBackend(t *testing.T, size int, test func(*world.World)) {
	t.Helper()
	onMaas(t, size, nil, func(w *world.World, _ *world.Maas) { test(w) })
}

func TestAMachineIsKeptTheFirstTimeAndReplacedIfItFailsAgainSoon(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Reboot()
		want(w, "handed back the first time", machine.HandedBack(), false)
		want(w, "ExternallyRemediated", machine.OwnerCondition(clusterv1.MachineExternallyRemediatedCondition).Reason, "")
		want(w, "Rebooting", world.Condition(machine.Infra(), infrav1.RebootingCondition).Reason, "")

		w.WipeStatus()
		w.Pass(2 * time.Minute)
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "failed again within 30m", "MachineSet set")
		want(w, "handed back the second time", machine.HandedBack(), true)
		wantReboots(w, machine, 1)
	})
}

func TestAfterTheCoolDownOrWithoutOneAMachineIsRebootedAgain(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Reboot()
		w.Pass(31 * time.Minute)
		machine.Reboot()
		machine.Hang(infrav1.RemediationStrategy{Cooldown: &metav1.Duration{}})
		wantText(w, machine.AwaitRemediating(infrav1.WaitingForRecoveryReason), "Reboot 1 of 1")
		want(w, "handed back", machine.HandedBack(), false)
		wantReboots(w, machine, 3)
	})
}

func TestAMachineThatStaysDeadGetsEachRebootAndItsWholeTimeOut(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		w.SetNodesJoin(false)
		start := time.Now()
		machine.Hang(infrav1.RemediationStrategy{RetryLimit: new(int32(3)), Timeout: &metav1.Duration{Duration: 20 * time.Minute}})
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "after 3 reboots")
		want(w, "three time-outs have passed", time.Since(start) >= time.Hour, true)
		status := machine.Remediation().Status
		want(w, "the phase", status.Phase, infrav1.RemediationDeleting)
		want(w, "the count", status.RetryCount, 3)
		want(w, "the last is recent", time.Since(status.LastRemediated.Time) < 30*time.Minute, true)

		// The owner rewrites the reason, and we leave it so.
		machine.EditOwnerStatus(func(m *clusterv1.Machine) {
			i := slices.IndexFunc(m.Status.Conditions, func(c metav1.Condition) bool { return c.Type == clusterv1.MachineOwnerRemediatedCondition })
			m.Status.Conditions[i].Reason, m.Status.Conditions[i].Message = "CannotBeRemediated", "etcd would lose its quorum"
		})
		w.Pass(2 * time.Hour)
		want(w, "the owner's reason", machine.OwnerCondition(clusterv1.MachineOwnerRemediatedCondition).Reason, "CannotBeRemediated")
		wantText(w, machine.OwnerCondition(clusterv1.MachineExternallyRemediatedCondition).Message, "etcd would lose its quorum")
		want(w, "the Machine is not ours to delete", machine.Owner().DeletionTimestamp.IsZero(), true)
		wantReboots(w, machine, 3)
	})
}

func TestWhatNoRebootCanMendIsHandedBackAtOnce(t *testing.T) {
	for cause, arrange := range map[string]func(*world.World, world.Machine){
		"The Node was deleted": func(w *world.World, m world.Machine) {
			w.Must(w.Workload.Delete(w.T.Context(), m.Node()))
			m.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, byDefault)
		},
		"Node was deleted": func(w *world.World, m world.Machine) {
			w.SetWorkloadDown(true)
			m.FailHealthCheck(clusterv1.MachineHealthCheckNodeDeletedReason, byDefault)
		},
		"never had a Node": func(_ *world.World, m world.Machine) {
			m.EditOwnerStatus(func(owner *clusterv1.Machine) { owner.Status.NodeRef.Name = "" })
			m.FailHealthCheck(clusterv1.MachineHealthCheckNodeStartupTimeoutReason, byDefault)
		},
		"not Nodeyard's": func(_ *world.World, m world.Machine) {
			m.EditOwner(func(owner *clusterv1.Machine) { owner.Spec.InfrastructureRef.Kind = "DockerMachine" })
			m.Hang(byDefault)
		},
		"retry limit is 0": func(_ *world.World, m world.Machine) { m.Hang(infrav1.RemediationStrategy{RetryLimit: new(int32(0))}) },
	} {
		t.Run(cause, func(t *testing.T) {
			onAnyBackend(t, 1, func(w *world.World) {
				machine := linkedWorker(w)
				check := untouched(w)
				arrange(w, machine)
				w.Pass(5 * time.Second)
				want(w, "handed back", machine.HandedBack(), true)
				wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), cause)
				check()
			})
		})
	}
}

func TestAMachineThatNothingWouldReplaceSaysSo(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.EditOwner(func(m *clusterv1.Machine) { m.OwnerReferences = nil })
		machine.Hang(byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "after 1 reboot", "replace it yourself")

		// Deleting the request is the way to have another try.
		w.Pass(time.Hour)
		w.Must(w.Kube.Delete(w.T.Context(), machine.Remediation()))
		w.Await("the request to go", func() bool { return machine.Remediation() == nil })
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 2)
	})
}

func TestAMachineWhoseClaimIsLostIsNotDoubledByItsReplacement(t *testing.T) {
	onAnyBackend(t, 2, func(w *world.World) {
		machine := linkedWorker(w)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
			m.Bind("", "")
			m.Binding().Claim = nil
		})
		machine.AwaitReason(infrav1.ClaimLostReason)
		machine.EditOwnerStatus(func(owner *clusterv1.Machine) { owner.Status.NodeRef.Name = "" })
		machine.FailHealthCheck(clusterv1.MachineHealthCheckNodeStartupTimeoutReason, byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "would double")
		want(w, "handed back", machine.HandedBack(), false)
	})
}

func TestALostMachineIsNotReplacedWhileItsSuccessorsNodeWouldGoWithIt(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		// A backup from the host's earlier tenancy.
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
			m.GetClaim().Token = "an-earlier-claims-token"
			m.GetClaim().Mark = string(kinds.Mark(m, m.GetClaim().Token))
		})
		wantText(w, machine.AwaitReason(infrav1.MachineLostReason), "would be drained")
		machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyMachineReason, byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "is Ready under its provider ID")
		machine.SetNodeReady(false)
		machine.AwaitRemediating(infrav1.HandedBackReason)
	})
}

func TestAVerdictFromBeforeAPauseDoesNotCostARecoveredMachine(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitLinked()
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		cluster.SetPaused(true)
		machine.SetNodeReady(true)
		w.Pass(time.Hour)
		cluster.SetPaused(false)
		w.Pass(20 * time.Second)
		want(w, "handed back before the health check has looked", machine.HandedBack(), false)

		// It may be unhealthy in other ways than by its Node's Ready.
		machine.AwaitRemediating(infrav1.HandedBackReason)
	})
}

func TestARequestThatIsMadeAgainWhileTheMachineBootsKeepsItsAttempt(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		// As after a move.
		machine.EditOwnerStatus(func(m *clusterv1.Machine) { m.Status.Conditions = nil })
		w.Await("the request to be dropped", func() bool { return machine.Remediation() == nil })
		machine.Hang(byDefault)
		w.Pass(5 * time.Minute)
		want(w, "handed back within the time-out", machine.HandedBack(), false)
		wantText(w, machine.AwaitRemediating(infrav1.HandedBackReason), "after 1 reboot")
		wantReboots(w, machine, 1)
	})
}

func askForReboot(w *world.World, m world.Machine) {
	w.Annotate(m.Owner(), clusterv1.RemediateMachineAnnotation, "")
	m.FailHealthCheck(clusterv1.MachineHealthCheckHasRemediateAnnotationReason, byDefault)
}

func awaitAnnotationGone(w *world.World, m world.Machine) {
	w.Await("the annotation to go", func() bool { return !metav1.HasAnnotation(m.Owner().ObjectMeta, clusterv1.RemediateMachineAnnotation) })
}

func TestTheAnnotationGetsOneRebootAndStartsNoCoolDown(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		for range 2 {
			askForReboot(w, machine)
			awaitAnnotationGone(w, machine)
			machine.PassHealthCheck()
		}
		machine.Reboot()
		want(w, "handed back", machine.HandedBack(), false)
		wantReboots(w, machine, 3)
	})
}

func controlPlaneOfThree(w *world.World) []world.Machine {
	cluster := w.ReadyCluster()
	members := []world.Machine{cluster.NewMachine("cp-a"), cluster.NewMachine("cp-b"), cluster.NewMachine("cp-c")}
	for _, m := range members {
		m.AwaitLinked()
	}
	return members
}

func rebooted(machines []world.Machine) []world.Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m world.Machine) bool { return rebootOf(m).Stage == "" })
}

func TestControlPlaneMachinesAreRebootedOneAtATime(t *testing.T) {
	onAnyBackend(t, 3, func(w *world.World) {
		members := controlPlaneOfThree(w)[:2]
		w.SetCacheLag(5 * time.Second)
		members[0].Hang(byDefault)
		members[1].Hang(byDefault)
		w.Pass(5 * time.Minute)
		if want(w, "machines that were rebooted", len(rebooted(members)), 1); rebootOf(members[0]).Stage == "" {
			slices.Reverse(members)
		}
		wantText(w, members[1].AwaitRemediating(infrav1.WaitingForControlPlaneReason), members[0].Key.Name)
		members[0].Recover()
		w.Pass(time.Minute)
		want(w, "machines that were rebooted once the first is back", len(rebooted(members)), 2)
	})
}

func TestWorkersDoNotWaitForEachOther(t *testing.T) {
	onAnyBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		workers := []world.Machine{cluster.NewMachine("a").AwaitLinked(), cluster.NewMachine("b").AwaitLinked()}
		workers[0].Hang(byDefault)
		workers[1].Hang(byDefault)
		w.Pass(time.Minute)
		want(w, "machines that were rebooted", len(rebooted(workers)), 2)
	})
}

func TestRebootsThatWereAskedForNeverCostTheQuorum(t *testing.T) {
	onAnyBackend(t, 3, func(w *world.World) {
		members := controlPlaneOfThree(w)
		members[2].SetNodeReady(false)
		askForReboot(w, members[0])
		wantText(w, members[0].AwaitRemediating(infrav1.WaitingForControlPlaneReason), "cp-c", "quorum")
		members[2].SetNodeReady(true)
		awaitAnnotationGone(w, members[0])

		// Its Node still looks Ready, so it passes for healthy while it boots.
		members[0].PassHealthCheck()
		askForReboot(w, members[1])
		w.Pass(3 * time.Minute)
		want(w, "machines that were rebooted", len(rebooted(members)), 1)
		members[0].SetNodeReady(true)
		w.Pass(time.Minute)
		want(w, "machines that were rebooted once the first reports", len(rebooted(members)), 2)
	})
}

var fencing = infrav1.RemediationStrategy{Fencing: true}

func fenced(m world.Machine) bool {
	return slices.ContainsFunc(m.Node().Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func addPod(w *world.World, m world.Machine, name string, tolerations ...corev1.Toleration) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PodSpec{NodeName: m.Node().Name, Tolerations: tolerations}}
	w.Must(w.Workload.Create(w.T.Context(), pod))
	return pod
}

func TestFencingTaintsOnlyOnceThePowerIsOffAndWaitsForPodsAndVolumes(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		pod := addPod(w, machine, "db-0")
		addPod(w, machine, "agent", corev1.Toleration{Operator: corev1.TolerationOpExists})
		volume := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "csi-1"}, Spec: storagev1.VolumeAttachmentSpec{NodeName: machine.Node().Name}}
		w.Must(w.Workload.Create(w.T.Context(), volume))

		w.InjectOnce("", world.Fault{Drop: true})
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		want(w, "the power when the taint is set", machine.Infra().SharedStatus().Instance.Power, infrav1.PowerOff)
		wantText(w, machine.AwaitRemediating(infrav1.FencingReason), "Pod default/db-0", "csi-1")
		w.Must(w.Workload.Delete(w.T.Context(), pod))
		w.Pass(3 * time.Minute)
		want(w, "starts while a volume is attached", machine.Starts(), 1)

		w.Must(w.Workload.Delete(w.T.Context(), volume))
		w.Pass(10 * time.Second)
		want(w, "fenced afterwards", fenced(machine), false)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 1)
	})
}

func TestFencingAlwaysEnds(t *testing.T) {
	for name, end := range map[string]func(*world.World, *world.Maas, world.Machine){
		"by the time-out": func(w *world.World, _ *world.Maas, _ world.Machine) { w.Pass(10 * time.Minute) },
		"by hand": func(_ *world.World, maas *world.Maas, m world.Machine) {
			maas.Do(simmaas.AdminKey, m.ID(), "power_on", nil)
		},
		"with its request": func(w *world.World, _ *world.Maas, m world.Machine) {
			w.Must(w.Kube.Delete(w.T.Context(), m.Remediation()))
		},
		"without the workload cluster": func(w *world.World, maas *world.Maas, m world.Machine) {
			w.SetWorkloadDown(true)
			w.Pass(2 * time.Minute)
			want(w, "on", maas.Host(m.ID()).On, true)
			w.Must(w.Kube.Delete(w.T.Context(), m.Remediation()))
			w.Pass(time.Hour)
			w.SetWorkloadDown(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				machine := linkedWorker(w)
				addPod(w, machine, "stuck")
				machine.Hang(fencing)
				w.Await("the taint", func() bool { return fenced(machine) })
				end(w, maas, machine)
				w.Pass(90 * time.Second)
				want(w, "on", maas.Host(machine.ID()).On, true)
				want(w, "fenced", fenced(machine), false)
			})
		})
	}
}

func TestAnAdminsOutOfServiceTaintIsLeftAlone(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		node := machine.Node()
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}}
		w.Must(w.Workload.Update(w.T.Context(), node))
		machine.Hang(fencing)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		machine.Recover()
		want(w, "the taints are the admin's", slices.Equal(machine.Node().Spec.Taints, node.Spec.Taints), true)
	})
}
