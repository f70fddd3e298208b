package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestATakeThatLandsAfterACrashAndADeletionIsReleased(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		struck := w.InjectOnce("", world.Fault{Late: 3 * time.Minute, Crash: true})
		machine := cluster.NewMachine("worker")
		w.Await("the take", struck)
		machine.Delete().AwaitReason(infrav1.WaitingForCallToSettleReason)
		wantInstances(w)
		calls := w.CallsLike("")
		machine.AwaitGone()
		w.Pass(w.SettleTime())
		wantInstances(w)
		want(w, "the late take was released", w.CallsLike("") > calls, true)
	})
}

func TestAnIDStaysReservedWhileItsReleaseMayStillLand(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first").AwaitRunning()
		w.Pass(time.Minute)
		id := first.ID()
		struck := w.InjectOnce("", world.Fault{Late: 4 * time.Minute})
		first.Delete()
		w.Await("the release", struck)
		// To us this looks just like our own release.
		w.Rig.ReleaseAsAdmin(id)
		// Nothing can call the late request back. It must only miss the next machine.
		w.Excuse("Nodeyard sent shutdown to " + id + ", which has no mark")
		second := cluster.NewMachine("second")
		w.Pass(w.SettleTime() - 30*time.Second)
		want(w, "the second machine's claim", second.ID(), "")
		second.AwaitRunning()
		w.Pass(time.Hour)
		want(w, "Ready", second.Ready().Status, metav1.ConditionTrue)
	}, machinesCompete)
}

func TestMachinesThatPickFromAStaleCacheNeverShareAnInstance(t *testing.T) {
	const instances, machines = 3, 6
	onEachBackend(t, instances, func(w *world.World) {
		// Two sets of credentials for one server make two accounts, each with its own inventory.
		w.AddServer("alias.test", w.Handler(world.Server))
		clusters := []world.Cluster{w.ReadyCluster(), w.NewCluster("other", "other").AwaitProvisioned()}
		w.SetSecret(clusters[1].Key, w.Rig.Credentials("alias.test"))
		w.SetCacheLag(5 * time.Second)
		var all []world.Machine
		for i := range machines {
			all = append(all, clusters[i%2].NewMachine(fmt.Sprint("worker-", i)))
		}
		w.Pass(time.Hour)
		var ids []string
		for _, machine := range all {
			if machine.Ready().Reason != infrav1.NoCapacityReason {
				ids = append(ids, machine.AwaitRunning().ID())
			}
		}
		want(w, "running machines", len(ids), instances)
		wantInstances(w, ids...)
	}, machinesCompete)
}

func TestAMachineThatLosesItsInstanceToAStrangerPicksAgain(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine, first := w.ReadyCluster().NewMachine("worker"), make(chan string, 1)
		w.InjectOnce("", world.Fault{Before: func() {
			w.Rig.RunAsStranger(machine.ID())
			first <- machine.ID()
		}})
		machine.AwaitRunning()
		wantInstances(w, otherID(w, <-first))
		want(w, "attempts used", len(machine.Infra().Binding().Claim.FailedAttempts), 0)
	}, takesAreAtomic, machinesCompete)
}

func TestAnotherServerWhereEveryIDIsFreeProvesNothing(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		elsewhere := world.Rigs[w.Rig.Backend().Name](2)
		handler, stop := elsewhere.Start(sim.NoHardware{})
		defer stop()
		w.AddServer("elsewhere.test", handler)
		cluster := w.ReadyCluster()
		running, leaving := cluster.NewMachine("cp").AwaitRunning(), cluster.NewMachine("worker").AwaitRunning()
		w.Pass(time.Minute)

		check := untouched(w)
		w.SetSecret(cluster.Key, w.Rig.Credentials("elsewhere.test"))
		wantText(w, machineCondition(w, running, infrav1.BackendAvailableCondition, infrav1.MisconfiguredReason), world.Server, "elsewhere.test", "restore")
		wantText(w, leaving.Delete().AwaitReason(infrav1.DeletionBlockedReason), "elsewhere.test")
		w.Pass(time.Hour)
		check()
		want(w, "Ready", running.Ready().Status, metav1.ConditionTrue)

		w.SetSecret(cluster.Key, w.Rig.Credentials(world.Server))
		leaving.AwaitGone()
		wantInstances(w, running.ID())
	}, secretsAreUsed)
}

func TestSeeingTheMarkUnderOtherCredentialsRebindsTheClaim(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		w.AddServer("renamed.test", w.Handler(world.Server))
		w.CutOff(world.Server)
		w.SetSecret(cluster.Key, w.Rig.Credentials("renamed.test"))
		w.Pass(time.Minute)
		wantText(w, machine.Infra().GetClaim().Server, "renamed.test")
		machine.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	}, secretsAreUsed)
}

func TestALostInstanceIsReportedAndNotGivenToAnotherMachine(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		old := w.ReadyCluster().NewMachine("old").AwaitRunning()
		id := old.ID()
		w.Pass(time.Minute)
		w.Rig.ReleaseAsAdmin(id)
		w.Await("the loss to show", func() bool { return old.Infra().SharedStatus().Phase == infrav1.MachineLost })
		want(w, "addresses of a lost machine", len(old.Infra().SharedStatus().Addresses), 0)

		other := w.NewCluster("other", "other").AwaitProvisioned()
		check := untouched(w)
		fresh := other.NewMachine("new")
		w.Restart()
		w.Pass(time.Hour)
		check()
		want(w, "the new machine's reason", fresh.Ready().Reason, infrav1.NoCapacityReason)

		old.Delete().AwaitGone()
		want(w, "the instance, once the old machine is gone", fresh.AwaitRunning().ID(), id)
	}, machinesCompete)
}

func TestDeletionLeavesAnInstanceThatAStrangerHasTakenSince(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.Pass(time.Minute)
		id, check := machine.ID(), untouched(w)
		// The inventory still shows our mark when the deletion begins.
		w.Rig.ReleaseAsAdmin(id)
		w.Rig.RunAsStranger(id)
		machine.Delete().AwaitGone()
		check()
		want(w, "the stranger's instance", held(w, id).ID, id)
	})
}

func TestAdoptionWritesTheMarkAndNothingElse(t *testing.T) {
	for name, fault := range map[string]world.Fault{"no fault": {}, "crash before": faults["crash before"], "crash after": faults["crash after"]} {
		t.Run(name, func(t *testing.T) {
			onEachBackend(t, 1, func(w *world.World) {
				cluster, id := w.ReadyCluster(), w.Rig.IDs()[0]
				providerID := w.Rig.RunUnmarked(id)
				w.Pass(time.Hour)
				state, calls := held(w, id).State, w.CallsLike("")
				w.InjectOnce("", fault)

				w.SetWorkloadDown(true)
				machine := cluster.NewMachine("worker", boundTo(providerID, id))
				machine.AwaitReason(infrav1.WaitingForAdoptionReason)
				addNode(w, "node", providerID)
				w.SetWorkloadDown(false)
				machine.AwaitRunning()
				wantInstances(w, id)
				want(w, "state", held(w, id).State, state)
				if !fault.Drop {
					want(w, "writes", w.CallsLike("")-calls, 1)
				}
				machine.Delete().AwaitGone()
				want(w, "the adopted instance after deletion", held(w, id).ID, "")
			}, machinesAreReal)
		})
	}
}

func TestAMistypedProviderIDIsNotAdopted(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		owner := cluster.NewMachine("owner").AwaitRunning()
		other := otherID(w, owner.ID())
		unmarked := w.Rig.RunUnmarked(other)
		w.Pass(time.Hour)
		check := untouched(w)
		for name, c := range map[string]struct{ providerID, id, why string }{
			"stranger": {unmarked, other, "no Node of this cluster"},
			"sibling":  {owner.Infra().Binding().ProviderID, owner.ID(), "default/owner"},
			"nonsense": {"aws:///i-123", other, "not a valid provider ID for"},
		} {
			machine := cluster.NewMachine(name, boundTo(c.providerID, c.id))
			wantText(w, machine.AwaitReason(infrav1.AdoptionRefusedReason), c.why)
			machine.Delete().AwaitGone()
		}
		check()
	}, machinesAreReal)
}

func TestAnInstanceThatBearsTheMachinesNameBlocksANewPick(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		id := machine.ID()
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().Claim = nil })
		wantText(w, machine.AwaitReason(infrav1.ClaimLostReason), id)
		w.Pass(time.Hour)
		wantInstances(w, id)

		w.Rig.ReleaseAsAdmin(id)
		wantInstances(w, machine.AwaitRunning().ID())
	}, startsTakeTime)
}

func TestAnOutageDoesNotLetADeletionLeakAnInstance(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().Claim = nil })
		machine.AwaitReason(infrav1.ClaimLostReason)
		w.CutOff(world.Server)
		machine.Delete()
		w.Restart()
		w.Pass(time.Hour)
		want(w, "the machine remains", machine.Infra() != nil, true)
	}, startsTakeTime)
}

func TestAClaimFromAnOldBackupNeitherDoublesNorLeaksAMachine(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		w.Rig.FailNext(1, "once")
		machine := w.ReadyCluster().NewMachine("worker")
		awaitSetUp(w, machine)
		backup := *machine.Infra().Binding()
		second := machine.AwaitRunning().ID()
		w.Pass(time.Minute)

		w.Rig.FailNext(0, "")
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { *m.Binding() = backup })
		w.Restart()
		wantText(w, machine.AwaitReason(infrav1.ClaimLostReason), second)
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), second, infrav1.AbandonAnnotation)
		wantInstances(w, second)
		w.Rig.ReleaseAsAdmin(second)
		machine.AwaitGone()
	}, startsTakeTime)
}

func TestDeletingACopiedManifestLeavesTheOriginalAlone(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		original := cluster.NewMachine("cp").AwaitRunning()
		w.Pass(time.Minute)
		check, before := untouched(w), fmt.Sprint(w.Rig.Held())

		for _, forged := range []bool{false, true} {
			machine := cluster.NewMachine(fmt.Sprint("copy-", forged), func(m infrav1.Machine) {
				*m.Binding() = *original.Infra().Binding()
				// Someone who renames with search and replace changes the holder too.
				if forged {
					m.Binding().Claim.Holder = client.ObjectKeyFromObject(m).String()
				}
			})
			w.Pass(time.Minute)
			want(w, "the copy's Ready", machine.Ready().Status, metav1.ConditionFalse)
			machine.Delete().AwaitGone()
			if w.Rig.Traits().OwnEndpoint {
				continue
			}

			copied := w.NewCluster("default", fmt.Sprint("copy-", forged), func(c infrav1.Cluster) {
				*c.Binding(), *c.Endpoint() = *cluster.Infra().Binding(), *cluster.Infra().Endpoint()
				if forged {
					c.Binding().Claim.Holder = client.ObjectKeyFromObject(c).String()
				}
			})
			w.Pass(time.Minute)
			wantText(w, world.Condition(copied.Infra(), infrav1.ReadyCondition).Message, "belongs to", "default/test")
			copied.Delete()
		}
		check()
		want(w, "what the back end holds", fmt.Sprint(w.Rig.Held()), before)
		want(w, "the original's Ready", original.Ready().Status, metav1.ConditionTrue)
	})
}

func TestDeletingAWholeNamespaceReleasesEverything(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		cluster := w.ReadyCluster()
		machines := []world.Machine{cluster.NewMachine("cp").AwaitRunning(), cluster.NewMachine("worker").AwaitRunning(), cluster.NewMachine("late")}
		awaitSetUp(w, machines[2])

		// The worst order: the credentials and the owners go before the machines are even asked to.
		w.StopManager()
		w.Terminate("default")
		doomed := []client.Object{w.Secret(cluster.Key), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "test"}}}
		if hasAClusterKind(w.Rig) {
			doomed = append(doomed, cluster.Infra())
		}
		for _, machine := range machines {
			doomed = append(doomed, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: machine.Key.Name}},
				&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: machine.Key.Name + "-bootstrap"}})
		}
		for _, object := range doomed {
			w.Must(w.Kube.Delete(w.T.Context(), object))
		}
		w.Pass(time.Second)
		w.Restart()
		w.Pass(time.Minute)
		for _, machine := range machines {
			machine.Delete()
		}
		w.Await("everything to go", func() bool { return w.Secret(cluster.Key) == nil && cluster.Infra() == nil })
		want(w, "what is left", fmt.Sprint(w.Rig.Held(), w.HeldAddresses()), "[] []")
	}, startsTakeTime)
}
