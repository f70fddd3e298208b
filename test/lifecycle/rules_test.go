package lifecycle_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestAMachineWaitsForItsClusterAndThenForItsBootstrapData(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.StopManager()
		cluster := w.NewCluster("default", "test")
		machine := cluster.NewMachine("worker")
		machine.EditOwner(func(m *clusterv1.Machine) { m.Spec.Bootstrap.DataSecretName = nil })
		w.Pass(time.Second)
		w.Restart()
		machine.AwaitReason(infrav1.WaitingForClusterInfrastructureReason)
		cluster.AwaitProvisioned()
		machine.AwaitReason(infrav1.WaitingForBootstrapDataReason)

		if machinesAreReal(w.Rig) {
			machine.EditOwner(func(m *clusterv1.Machine) { m.Spec.Bootstrap.DataSecretName = new("missing") })
			wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "default/missing does not exist")
		}
		wantInstances(w)
		machine.EditOwner(func(m *clusterv1.Machine) { m.Spec.Bootstrap.DataSecretName = new("worker-bootstrap") })
		machine.AwaitRunning()
	})
}

func TestAnUnansweredCallIsNotRepeatedBeforeTheSettleTime(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		struck := w.InjectOnce("", world.Fault{Drop: true})
		machine := cluster.NewMachine("worker")
		w.Await("the lost take", struck)
		check := untouched(w)
		machine.AwaitReason(infrav1.WaitingForCallToSettleReason)
		w.Pass(w.SettleTime() - time.Minute)
		check()
		machine.AwaitRunning()
	})
}

func TestAnAnsweredCallIsClearedAlthoughSomeoneEditedTheObjectMeanwhile(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.InjectOnce("", world.Fault{Before: func() { w.Annotate(machine.Infra(), "edited", "yes") }})
		machine.Delete()
		w.Await("the machine to go", func() bool {
			if machine.Infra() != nil && machine.Ready().Reason == infrav1.WaitingForCallToSettleReason {
				w.T.Fatal("the deletion waits for the settle time")
			}
			return machine.Infra() == nil
		})
	})
}

func TestAtRestNothingIsWrittenAndOnePollServesAll(t *testing.T) {
	const machines = 12
	onEachBackend(t, machines, func(w *world.World) {
		cluster := w.ReadyCluster()
		all := []world.Machine{cluster.NewMachine("cp")}
		for i := 1; i < machines; i++ {
			all = append(all, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		for _, machine := range all {
			machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
		}
		w.Pass(time.Minute)
		writes, calls := len(w.Writes()), w.Rig.Calls()
		w.Pass(time.Hour)
		want(w, "writes in an hour at rest", len(w.Writes())-writes, 0)
		if perPoll := (w.Rig.Calls() - calls) / w.RestPollsIn(time.Hour); perPoll > 3 {
			w.T.Errorf("%d calls for each poll at rest, want at most 3", perPoll)
		}
	})
}

func TestWipingStatusAndRestartingChangeNothingOnTheBackEnd(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		cluster := w.ReadyCluster()
		machines := []world.Machine{cluster.NewMachine("cp-1"), cluster.NewMachine("cp-2"), cluster.NewMachine("worker")}
		for _, machine := range machines {
			machine.AwaitRunning()
		}
		w.Pass(time.Minute)
		check, addresses := untouched(w), fmt.Sprint(machines[0].Infra().SharedStatus().Addresses)

		// One machine's status stays empty for a long time, and its address must stay in the endpoint.
		w.Annotate(machines[1].Infra(), clusterv1.PausedAnnotation, "")
		w.StopManager()
		w.WipeStatus()
		cluster.EditCluster(func(c *clusterv1.Cluster) { c.Status = clusterv1.ClusterStatus{} })
		w.Pass(time.Second)
		w.Restart()
		w.Pass(time.Hour)

		check()
		want(w, "addresses", fmt.Sprint(machines[0].Infra().SharedStatus().Addresses), addresses)
		want(w, "Ready", machines[2].Ready().Status, metav1.ConditionTrue)
		want(w, "provisioned", ptr.Deref(machines[2].Infra().SharedStatus().Initialization.Provisioned, false), true)
		if hasAClusterKind(w.Rig) {
			want(w, "the cluster is provisioned", ptr.Deref(cluster.Infra().SharedStatus().Initialization.Provisioned, false), true)
		}
	})
}

func TestPausedMeansHandsOffDeletionIncluded(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		old := cluster.NewMachine("old").AwaitRunning()
		w.Pass(time.Minute)
		cluster.SetPaused(true)
		check := untouched(w)
		fresh := cluster.NewMachine("new")
		old.Delete()
		if hasAClusterKind(w.Rig) {
			w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
		}
		w.Pass(time.Hour)
		check()
		want(w, "Paused", world.Condition(old.Infra(), clusterv1.PausedCondition).Status, metav1.ConditionTrue)
		want(w, "a claim made while paused", fresh.ID(), "")

		fresh.Delete()
		cluster.SetPaused(false)
		old.AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestAPauseThatTheCacheDoesNotShowYetStopsACall(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitRunning()
		w.Pass(time.Minute)
		check := untouched(w)
		w.SetCacheLag(5 * time.Second)
		machine.Delete()
		w.Pass(3 * time.Second)
		cluster.SetPaused(true)
		w.Pass(time.Minute)
		check()
		want(w, "annotations that would block the move", len(machine.Infra().GetAnnotations()), 0)
	})
}

func TestAPausedObjectStopsBlockingAMoveOnceItsCallHasSettled(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		struck := w.InjectOnce("", world.Fault{Drop: true})
		machine := cluster.NewMachine("worker")
		w.Await("the lost take", struck)
		cluster.SetPaused(true)
		w.Pass(w.SettleTime() / 2)
		want(w, "annotations before the settle time", len(machine.Infra().GetAnnotations()), 1)
		w.Pass(w.SettleTime())
		want(w, "annotations after it", len(machine.Infra().GetAnnotations()), 0)
	})
}

func TestADeletionForAMoveDestroysNothing(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitRunning()
		w.Pass(time.Minute)
		check := untouched(w)
		moved := []client.Object{machine.Infra()}
		if hasAClusterKind(w.Rig) {
			moved = append(moved, cluster.Infra())
		}
		for _, object := range moved {
			w.Annotate(object, clusterctlv1.DeleteForMoveAnnotation, "")
			w.Must(w.Kube.Delete(w.T.Context(), object))
		}
		w.Pass(time.Hour)
		check()
	})
}

func TestAnOutageIsNotAMachinesIllness(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		running, leaving := cluster.NewMachine("cp").AwaitRunning(), cluster.NewMachine("worker").AwaitRunning()
		restore := w.CutOff(world.Server)
		wantText(w, machineCondition(w, running, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason), "connection refused")
		wantText(w, leaving.Delete().AwaitReason(infrav1.DeletionBlockedReason), "connection refused", infrav1.AbandonAnnotation)
		for _, also := range []func(){func() {}, w.WipeStatus, w.Restart} {
			also()
			w.Pass(time.Hour)
			want(w, "Ready during the outage", running.Ready().Status, metav1.ConditionTrue)
			if hasAClusterKind(w.Rig) {
				want(w, "the cluster's Ready", world.Condition(cluster.Infra(), infrav1.ReadyCondition).Status, metav1.ConditionTrue)
			}
		}

		restore()
		leaving.AwaitGone()
		machineCondition(w, running, infrav1.BackendAvailableCondition, infrav1.AvailableReason)
		wantInstances(w, running.ID())
	})
}

func TestOneSlowAccountDoesNotHoldUpAnother(t *testing.T) {
	const stuck = 2 * world.Workers
	onEachBackend(t, stuck+1, func(w *world.World) {
		// This server lists at once, and takes a minute and a half over each write.
		inner := w.Handler(world.Server)
		w.AddServer("slow.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				time.Sleep(90 * time.Second)
			}
			inner.ServeHTTP(rw, r)
		}))
		slow, quick := w.NewCluster("slow", "test").AwaitProvisioned(), w.ReadyCluster()
		w.SetSecret(slow.Key, w.Rig.Credentials("slow.test"))
		for i := range stuck {
			slow.NewMachine(fmt.Sprint("worker-", i))
		}
		w.Pass(10 * time.Second)
		machine := quick.NewMachine("worker")
		w.Pass(20 * time.Second)
		want(w, "the other account's machine", machine.Infra().SharedStatus().Instance.ID != "", true)
	}, secretsAreUsed)
}

func TestAttemptsAreBoundedAndFailedInstancesAreReleased(t *testing.T) {
	onEachBackend(t, 5, func(w *world.World) {
		w.Rig.FailNext(5, "no disk in it")
		machine := w.ReadyCluster().NewMachine("worker")
		w.Await("the machine to fail", func() bool { return machine.Infra().SharedStatus().Phase == infrav1.MachineFailed })
		check := untouched(w)
		w.WipeStatus()
		w.Restart()
		w.Pass(time.Hour)
		check()
		message := machine.AwaitReason(infrav1.ProvisioningFailedReason)
		want(w, "reasons shown", strings.Count(message, "no disk in "), w.Options.Machines.MaxAttempts)
		wantInstances(w)
		machine.Delete().AwaitGone()
	}, startsTakeTime)
}

func TestAMachineWithoutCapacityGoesOnWhenAnInstanceIsFreed(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first").AwaitRunning()
		second := cluster.NewMachine("second")
		second.AwaitReason(infrav1.NoCapacityReason)
		writes := len(w.Writes())
		w.Pass(time.Hour)
		want(w, "writes while waiting", len(w.Writes())-writes, 0)
		first.Delete().AwaitGone()
		w.Pass(time.Minute)
		wantInstances(w, second.ID())
	}, machinesCompete)
}

func TestAbandonEndsADeletionWithoutACallAndSaysWhatIsLeft(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.Pass(time.Minute)
		id, check := machine.ID(), untouched(w)
		w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
		w.Pass(time.Minute)
		want(w, "Ready, with the annotation alone", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitGone()
		check()
		wantInstances(w, id)
		want(w, "an event that names the instance", w.HasEvent("Abandoned: "+id), true)
	})
}

func TestCredentialsComeFromTheMachineElseTheClusterElseTheManager(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		w.SetSecret(client.ObjectKey{Namespace: "default", Name: "own"}, w.Rig.Credentials(world.Server))
		cluster := w.ReadyCluster()
		want(w, "inherited", cluster.NewMachine("a").AwaitRunning().Infra().GetClaim().SecretName, cluster.Key.Name)
		own := cluster.NewMachine("b", func(m infrav1.Machine) { world.SetCredentialsRef(m, "own") })
		want(w, "own", own.AwaitRunning().Infra().GetClaim().SecretName, "own")

		// In a cluster whose infrastructure is another provider's, there is nothing to inherit.
		foreign := w.NewCluster("other", "foreign").AwaitProvisioned()
		foreign.EditCluster(func(c *clusterv1.Cluster) { c.Spec.InfrastructureRef.Kind = "DockerCluster" })
		guest := foreign.NewMachine("c")
		defaults := client.ObjectKey{Namespace: world.ManagerNamespace, Name: w.Rig.Backend().Name + "-credentials"}
		wantText(w, guest.AwaitReason(infrav1.CredentialsInvalidReason), "credentialsRef", defaults.String())
		w.SetDefaultCredentials(map[string]string{infrav1.AllowedNamespacesAnnotation: "other"})
		want(w, "default", guest.AwaitRunning().Infra().GetClaim().SecretName, "")
		want(w, "finalizers on the default Secret", len(w.Secret(defaults).Finalizers), 0)
	}, hasAClusterKind)
}

func TestTheNodeGetsItsProviderIDAndZoneButKeepsItsOwnLabels(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		for name, ownZone := range map[string]string{"plain": "", "labelled": "mine"} {
			machine := cluster.NewMachine(name).AwaitRunning()
			status := machine.Infra().SharedStatus()
			// The Node is found by its address, since its name is the user's choice.
			node := &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: status.Addresses[1].Address}}},
			}
			zone := status.FailureDomain
			if ownZone != "" {
				zone, node.Labels = ownZone, map[string]string{corev1.LabelTopologyZone: ownZone}
			}
			w.Must(w.Workload.Create(w.T.Context(), node))
			machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
			w.Must(w.Workload.Get(w.T.Context(), client.ObjectKeyFromObject(node), node))
			want(w, "provider ID", node.Spec.ProviderID, machine.Infra().Binding().ProviderID)
			want(w, "zone", node.Labels[corev1.LabelTopologyZone], zone)
		}
	}, machinesAreReal)
}

func TestAMachineWithoutAProperNodeSaysWhereToLook(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.SetNodesJoin(false)
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.WaitingForNodeReason)
		wantText(w, machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeNotJoinedReason), "cloud-init-output.log")

		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Infra().SharedStatus().Instance.Hostname}}
		addNode(w, node.Name, "other://id")
		wantText(w, machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeProviderIDMismatchReason), "other://id")

		w.Must(w.Workload.Delete(w.T.Context(), node))
		node.Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}
		w.Must(w.Workload.Create(w.T.Context(), node))
		wantText(w, machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeUninitializedReason), "--cloud-provider=external")
	}, machinesAreReal)
}

func TestAnExternallyManagedClusterIsLeftAlone(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.NewCluster("default", "test", func(c infrav1.Cluster) { c.SetAnnotations(map[string]string{clusterv1.ManagedByAnnotation: "someone"}) })
		w.Pass(time.Hour)
		// Its machines still use its credentials, which must therefore move. A stale cache can bring a second try, which conflicts.
		want(w, "writes", fmt.Sprint(slices.Compact(w.Writes())), "[{false patch Secret test}]")
	}, hasAClusterKind)
}

func TestAMachineThatNeverHadWorkingCredentialsCanBeDeleted(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.SetSecret(client.ObjectKey{Namespace: "default", Name: "unreachable"}, w.Rig.Credentials("nowhere.test"))
		cluster := w.ReadyCluster()
		for secret, reason := range map[string]string{"missing": infrav1.CredentialsInvalidReason, "unreachable": infrav1.BackendUnreachableReason} {
			machine := cluster.NewMachine(secret, func(m infrav1.Machine) { world.SetCredentialsRef(m, secret) })
			machine.AwaitReason(reason)
			machine.Delete().AwaitGone()
		}
	}, secretsAreUsed)
}

func TestAHostThatAManifestBlanksIsNotFoughtOver(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		cluster := w.ReadyCluster()
		cluster.NewMachine("cp").AwaitLinked()
		w.Pass(w.SettleTime())
		world.Edit(w, cluster.Infra(), func(c infrav1.Cluster) { c.Endpoint().Host = "" })
		check, generation := untouched(w), cluster.Infra().GetGeneration()
		w.Pass(time.Hour)
		check()
		want(w, "the generation", cluster.Infra().GetGeneration(), generation)
		want(w, "Ready", world.Condition(cluster.Infra(), infrav1.ReadyCondition).Status, metav1.ConditionTrue)
	}, hasAClusterKind)
}

func TestNoClientRepeatsAWriteByItself(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		struck := w.InjectOnce("", world.Fault{LoseReply: true, Status: http.StatusGatewayTimeout, Before: func() { cluster.SetPaused(true) }})
		cluster.NewMachine("worker")
		w.Await("the call", struck)
		check := untouched(w)
		w.Pass(time.Hour)
		check()
	})
}
