package lifecycle_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// onAnyBackend is for what the remediation decides alone, so one shipped back end and the example are enough.
func onAnyBackend(t *testing.T, size int, test func(*world.World), premises ...premise) {
	t.Helper()
	chosen := func(r world.Rig) bool { return r.Backend().Name == "maas" || r.Backend().Name == "example" }
	onEachBackend(t, size, test, append(premises, chosen)...)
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
		"not managed by Nodeyard": func(_ *world.World, m world.Machine) {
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
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "would duplicate")
		restore := w.CutOff(world.Server)
		w.Pass(5 * time.Minute)
		restartBeforeTheConnection(w)
		restore()
		w.Pass(5 * time.Minute)
		want(w, "handed back", machine.HandedBack(), false)
	})
}

// giveToSuccessor makes the machine one from a backup of its host's earlier tenancy.
func giveToSuccessor(w *world.World, machine world.Machine) {
	world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
		m.GetClaim().Token = "an-earlier-claims-token"
		m.GetClaim().Mark = string(kinds.Mark(m, m.GetClaim().Token))
	})
}

// giveNodesNameAway has another host register under the name of the machine's Node.
func giveNodesNameAway(w *world.World, machine world.Machine) {
	node := machine.Node()
	w.Must(w.Workload.Delete(w.T.Context(), node))
	addNode(w, node.Name, "other://host")
}

func TestAMachineIsNotHandedBackWhileAnothersNodeHasItsNodesName(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		giveNodesNameAway(w, machine)
		machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, byDefault)
		w.Pass(time.Hour)
		want(w, "handed back", machine.HandedBack(), false)
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "belongs to another machine")
	})
}

// restartBeforeTheConnection is how every manager starts.
func restartBeforeTheConnection(w *world.World) {
	w.SetWorkloadDown(true)
	w.Restart()
	w.Pass(20 * time.Second)
	w.SetWorkloadDown(false)
}

func TestALostMachineIsNotReplacedWhileItsSuccessorsNodeWouldGoWithIt(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		giveToSuccessor(w, machine)
		wantText(w, machine.AwaitReason(infrav1.MachineLostReason), "leaves the Node alone")
		machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyMachineReason, byDefault)
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "may belong to another machine")
		restartBeforeTheConnection(w)
		want(w, "handed back after a restart", machine.HandedBack(), false)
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
		fillDisk(w, machine)
		w.Pass(time.Hour)
		cluster.SetPaused(false)
		w.Pass(20 * time.Second)
		want(w, "handed back before the health check has looked", machine.HandedBack(), false)

		// It may be unhealthy in other ways than by its Node's Ready.
		machine.AwaitRemediating(infrav1.HandedBackReason)
	})
}

func TestAMachineThatRecoveredWhileNobodyCouldSeeIsNotHandedBack(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		w.SetWorkloadDown(true)
		machine.SetNodeReady(true)
		w.Pass(time.Hour)
		wantText(w, machine.AwaitRemediating(infrav1.WaitingForHealthCheckReason), "cannot be reached")
		w.SetWorkloadDown(false)
		w.Pass(30 * time.Second)
		want(w, "handed back before the health check has looked", machine.HandedBack(), false)
	})
}

func TestAMachineThatTookItsClustersAPIServerDownIsRebooted(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitLinked()
		w.SetWorkloadDown(true)
		machine.Hang(byDefault)
		w.Pass(30 * time.Second)
		want(w, "the stage while the connection may yet come", rebootOf(machine).Stage, "")
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 1)
	})
}

func TestSkipRemediationEndsOneThatIsUnderWay(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		addPod(w, machine, "stuck")
		machine.Hang(infrav1.RemediationStrategy{RetryLimit: new(int32(2)), Fencing: true})
		w.Await("the taint", func() bool { return fenced(machine) })
		// The health check looks no more, so its verdict stays.
		w.Annotate(machine.Owner(), clusterv1.MachineSkipRemediationAnnotation, "")
		w.Pass(2 * time.Minute)
		want(w, "fenced", fenced(machine), false)
		w.Pass(time.Hour)
		want(w, "the request is gone", machine.Remediation() == nil, true)
		want(w, "handed back", machine.HandedBack(), false)
		wantReboots(w, machine, 1)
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

func TestTheAnnotationGetsItsRebootAlsoAfterTheLastAttempt(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		machine.EditOwner(func(m *clusterv1.Machine) { m.OwnerReferences = nil })
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.NotReplaceableReason)
		w.Annotate(machine.Owner(), clusterv1.RemediateMachineAnnotation, "")
		awaitAnnotationGone(w, machine)
		w.Pass(time.Hour)
		wantReboots(w, machine, 2)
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

func TestTheStuckRebootOfAHealthyMemberHoldsUpNoOther(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, maas *world.Maas) {
		members := controlPlaneOfThree(w)
		struck := w.InjectOnce("power_off", world.Fault{Drop: true})
		members[0].Hang(byDefault)
		w.Await("the call", struck)
		maas.EditHost(members[0].ID(), func(h *simmaas.Host) { h.Faults.PowerReading = "unknown" })
		members[0].Recover()
		members[1].Hang(byDefault)
		members[1].AwaitRemediating(infrav1.WaitingForRecoveryReason)
		want(w, "the first is still stuck", new(rebootOf(members[0])).UnderWay(), true)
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
		restartBeforeTheConnection(w)
		want(w, "machines that a new manager rebooted", len(rebooted(members)), 0)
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
