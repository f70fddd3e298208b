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
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// storage is a MachineDeployment with hostReuse. A lower host than any of its own is free.
type storage struct {
	world.Group
	w        *world.World
	rig      world.StorageRig
	machines []world.Machine
	// places has what each of the machines must hand on.
	places []place
	made   int
}

type place struct{ id, node, providerID, data string }

// withStorage runs on MAAS, and on the other back ends given: those whose drivers have a part in the story.
func withStorage(t *testing.T, replicas int32, test func(*storage), also ...string) {
	t.Helper()
	t.Parallel()
	for _, name := range append(also, "maas") {
		rig := world.StorageRigs[name](4)
		t.Run(name, func(t *testing.T) {
			world.Run(t, rig, func(w *world.World) { test(newStorage(w, rig, replicas, true)) })
		})
	}
}

func newStorage(w *world.World, rig world.StorageRig, replicas int32, hostReuse bool) *storage {
	cluster := w.ReadyCluster()
	lowest := cluster.NewMachine("lowest").AwaitRunning()
	s := &storage{Group: cluster.NewGroup("storage", replicas, hostReuse), w: w, rig: rig}
	for range replicas {
		m := s.add().AwaitRunning()
		s.machines, s.places = append(s.machines, m), append(s.places, s.placeOf(m))
	}
	s.Remove(lowest)
	return s
}

// add asks for erasing, which makes a mistake show.
func (s *storage) add() world.Machine {
	s.made++
	return s.Add(fmt.Sprint("storage-", s.made), world.Erasing)
}

func (s *storage) placeOf(m world.Machine) place {
	s.w.T.Helper()
	machineCondition(s.w, m, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
	var nodes corev1.NodeList
	s.w.Must(s.w.Workload.List(s.w.T.Context(), &nodes))
	at := place{id: m.ID(), providerID: m.Infra().Binding().ProviderID, data: s.rig.Data(m.ID())}
	for _, node := range nodes.Items {
		if node.Spec.ProviderID == at.providerID {
			at.node += node.Name
		}
	}
	if at.data == "" || at.node == "" {
		s.w.T.Fatalf("%s has no data or no Node: %+v", m.Key.Name, at)
	}
	return at
}

// succeed waits until a new machine runs in the nth one's place.
func (s *storage) succeed(nth int, m world.Machine) {
	s.w.T.Helper()
	s.machines[nth] = m.AwaitRunning()
	want(s.w, "the place", s.placeOf(m), s.places[nth])
	s.awaitKept(0)
}

func (s *storage) awaitKept(n int) {
	s.w.T.Helper()
	s.w.Await(fmt.Sprint(n, " KeptHosts"), func() bool { return len(s.w.KeptHosts()) == n })
}

func (s *storage) awaitVerdict(reason string) string {
	s.w.T.Helper()
	return awaitCondition(s.w, func() infrav1.Object { return s.w.KeptHosts()[0] }, infrav1.ReadyCondition, reason)
}

// wantKeptForLong checks that nothing at all happens to the back end.
func (s *storage) wantKeptForLong(n int) {
	s.w.T.Helper()
	defer untouched(s.w)()
	s.w.Pass(s.w.SettleTime() + 3*time.Minute)
	want(s.w, "KeptHosts", len(s.w.KeptHosts()), n)
}

func (s *storage) wantLetGo(nth int) {
	s.w.T.Helper()
	s.awaitKept(0)
	want(s.w, "the host's state", held(s.w, s.places[nth].id).State, "")
	want(s.w, "erased", s.rig.Scrubbed(s.places[nth].id), true)
}

func TestAGroupKeepsItsHostsNamesAndDataThroughTwoRollouts(t *testing.T) {
	withStorage(t, 2, func(s *storage) {
		for range 2 {
			for nth, old := range s.machines {
				s.Remove(old)
				s.w.Restart()
				s.succeed(nth, s.add())
			}
		}
		wantInstances(s.w, s.places[0].id, s.places[1].id)
		if rig, is := s.rig.(*world.Hivelocity); is {
			want(s.w, "reloads of a device with three machines", rig.Reloads(s.places[0].id), 3)
		}
	}, "hivelocity")
}

func TestTheRolloutThatTurnsHostReuseOnKeepsTheHosts(t *testing.T) {
	rig := world.NewStorageMaas(3, 7)
	world.Run(t, rig, func(w *world.World) {
		s := newStorage(w, rig, 1, false)
		s.SetHostReuse(true)
		w.Pass(time.Second)
		s.Remove(s.machines[0])
		s.succeed(0, s.add())
	})
}

func TestASurgeWaitsForAnOldMachinesHost(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		extra := s.add()
		wantText(s.w, extra.AwaitReason(infrav1.SurgeBlockedReason), "MachineDeployment storage", "set its maxSurge to 0")
		s.wantKeptForLong(0)
		s.Remove(s.machines[0])
		s.succeed(0, extra)

		s.Scale(2)
		want(s.w, "the host of a new replica", s.add().AwaitRunning().ID(), s.rig.IDs()[0])
	})
}

func TestASuccessorWaitsForTheOldMachineAndDeletesTheNodeThatItLeft(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		old, node := s.machines[0], &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.places[0].node}}
		s.w.Must(s.w.Workload.Get(s.w.T.Context(), client.ObjectKeyFromObject(node), node))
		old.EditOwner(func(m *clusterv1.Machine) { m.Spec.ProviderID = s.places[0].providerID })
		old.Delete().AwaitGone()
		next := s.add()
		next.AwaitReason(infrav1.WaitingForKeptHostReason)
		s.wantKeptForLong(1)

		s.EditCluster(func(c *clusterv1.Cluster) { c.Status.Initialization.ControlPlaneInitialized = new(true) })
		s.w.SetWorkloadDown(true)
		old.DeleteOwner()
		s.wantKeptForLong(1)
		wantText(s.w, next.Ready().Message, "the old Node of "+node.Name)
		s.w.SetWorkloadDown(false)
		s.succeed(0, next)
		left := node.UID
		s.w.Must(s.w.Workload.Get(s.w.T.Context(), client.ObjectKeyFromObject(node), node))
		want(s.w, "the Node is the old one", node.UID == left, false)
	})
}

func TestAKeptHostIsNoOrphanAndGoesToNoOtherGroup(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		want(s.w, "orphans", len(findOrphans(s.w).Orphans), 0)
		// Only the KeptHost protects a host that a person has released.
		s.rig.ReleaseAsAdmin(s.places[0].id)
		other := s.w.NewCluster("other", "other").AwaitProvisioned()
		for _, name := range []string{"a", "b", "c"} {
			other.NewMachine(name).AwaitRunning()
		}
		other.NewMachine("d").AwaitReason(infrav1.NoCapacityReason)
		want(s.w, "the kept host's mark", held(s.w, s.places[0].id).Mark, "")
	})
}

func TestASuccessorWaitsForAPersonIfAStrangerHasItsHost(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		s.rig.ReleaseAsAdmin(s.places[0].id)
		s.rig.RunAsStranger(s.places[0].id)
		wantText(s.w, s.awaitVerdict(infrav1.KeptHostUnavailableReason), "no longer held")
		s.w.Pass(20 * time.Minute)
		next, host := s.add(), s.w.KeptHosts()[0]
		wantText(s.w, next.AwaitReason(infrav1.KeptHostUnavailableReason), s.places[0].node, "has taken it", "MAY ERASE", "kubectl delete -n default kepthost "+host.Name)
		s.wantKeptForLong(1)

		before := held(s.w, s.places[0].id)
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), host))
		want(s.w, "the other host", next.AwaitRunning().ID(), s.rig.IDs()[0])
		s.awaitKept(0)
		want(s.w, "the stranger's host", held(s.w, s.places[0].id), before)
	}, "hivelocity")
}

func TestAFailedInstallationNeitherErasesNorLosesAKeptHost(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		s.rig.FailInstall(s.places[0].id, "the mirror is down")
		next := s.add()
		if _, is := s.rig.(*world.Hivelocity); is {
			wantText(s.w, next.AwaitReason(infrav1.KeptHostUnavailableReason), "the mirror is down", "ask Hivelocity's support")
		} else {
			s.w.Await("the last attempt", func() bool { return next.Infra().SharedStatus().Phase == infrav1.MachineFailed })
			wantText(s.w, next.Ready().Message, "the mirror is down", "No attempts are left")
		}
		s.Remove(next)
		s.wantKeptForLong(1)
		wantInstances(s.w, s.places[0].id)
		want(s.w, "the data", s.rig.Data(s.places[0].id), s.places[0].data)
		if _, is := s.rig.(*world.Maas); is {
			s.rig.FailInstall(s.places[0].id, "")
			s.succeed(0, s.add())
		}
	}, "hivelocity")
}

func TestAHostIsLetGoOnlyOnceAShrinkHasLasted(t *testing.T) {
	withStorage(t, 2, func(s *storage) {
		s.Remove(s.machines[1])
		s.wantKeptForLong(1)
		s.Scale(1)
		wantText(s.w, s.awaitVerdict(infrav1.HostSurplusReason), "has all of its replicas without it")
		s.Scale(2)
		s.wantKeptForLong(1)

		s.SetPaused(true)
		s.Scale(1)
		s.wantKeptForLong(1)
		s.SetPaused(false)
		s.wantLetGo(1)
		want(s.w, "the place that stays", s.placeOf(s.machines[0]), s.places[0])
	})
}

func TestAGroupThatIsScaledToZeroKeepsItsHostsUntilItGoes(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Scale(0)
		s.Remove(s.machines[0])
		s.wantKeptForLong(1)
		wantText(s.w, s.awaitVerdict(infrav1.HostKeptReason), "scaled to zero")
		// This would let a host go that had never been parked.
		s.Scale(1)
		s.SetHostReuse(false)
		s.wantKeptForLong(1)
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), s.Deployment()))
		s.wantKeptForLong(1)
		s.Collect()
		wantText(s.w, s.awaitVerdict(infrav1.HostSurplusReason), "MachineDeployment storage is gone")
		s.wantLetGo(0)
	})
}

func TestTurningHostReuseOffLetsAKeptHostGo(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.SetHostReuse(false)
		s.Remove(s.machines[0])
		wantText(s.w, s.awaitVerdict(infrav1.HostSurplusReason), "no longer has hostReuse")
		s.wantLetGo(0)
	}, "hivelocity")
}

func TestARestoreErasesNoKeptHost(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		// The KeptHost comes back first, and without its owner.
		s.w.StopManager()
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), s.Deployment()))
		world.Edit(s.w, s.w.KeptHosts()[0], func(h *infrav1.KeptHost) { h.OwnerReferences = nil })
		s.w.Restart()
		s.wantKeptForLong(1)
		s.CreateDeployment(1)
		s.succeed(0, s.add())

		// It comes back first with its owner's old UID, so the garbage collector deletes it.
		s.Remove(s.machines[0])
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), s.Deployment()))
		s.Collect()
		s.w.Pass(s.w.SettleTime() / 2)
		s.w.Excuse(fmt.Sprintf("KeptHost %s is gone, was not abandoned, and has left %s/%s under its mark", kinds.Holder(s.w.KeptHosts()[0]), s.rig.Backend().Name, s.places[0].id))
		s.CreateDeployment(1)
		s.wantKeptForLong(1)
		s.succeed(0, s.add())
	})
}

func TestTheAutoscalerLetsNoHostGo(t *testing.T) {
	withStorage(t, 2, func(s *storage) {
		s.w.Annotate(s.Deployment(), clusterv1.AutoscalerMaxSizeAnnotation, "5")
		s.Scale(1)
		s.Remove(s.machines[1])
		s.wantKeptForLong(1)
		wantText(s.w, s.awaitVerdict(infrav1.HostKeptReason), "autoscaler")
	})
}

func TestAnAbandonedKeptHostIsLeftAsItIsAlsoAfterATakeover(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		next := s.add()
		s.w.Await("the takeover", func() bool { return next.ID() != "" && held(s.w, next.ID()).Mark == next.Infra().GetClaim().Mark })
		s.w.Annotate(s.w.KeptHosts()[0], infrav1.AbandonAnnotation, "true")
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), s.w.KeptHosts()[0]))
		s.w.Pass(time.Second)
		s.Remove(next)
		s.wantKeptForLong(0)
		want(s.w, "orphans", len(findOrphans(s.w).Orphans), 1)
		want(s.w, "the data", s.rig.Data(s.places[0].id), s.places[0].data)
	})
}

func TestACopyOfAKeptHostReleasesNothing(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		host := s.w.KeptHosts()[0]
		for _, key := range []client.ObjectKey{{Namespace: host.Namespace, Name: "copy"}, {Namespace: "other", Name: host.Name}} {
			copied := &infrav1.KeptHost{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Finalizers: host.Finalizers}, Spec: host.Spec}
			s.w.Must(s.w.Kube.Create(s.w.T.Context(), copied))
			s.w.Must(s.w.Kube.Delete(s.w.T.Context(), copied))
		}
		s.wantKeptForLong(1)
	})
}

func TestDeletingTheNamespaceReleasesKeptAndRunningHosts(t *testing.T) {
	withStorage(t, 2, func(s *storage) {
		s.Remove(s.machines[0])
		s.w.Terminate(s.Key.Namespace)
		s.machines[1].Delete()
		s.w.Pass(time.Minute)
		cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name}}
		for _, object := range []client.Object{s.w.Secret(s.Key), s.Infra(), s.Deployment(), cluster, s.w.KeptHosts()[0]} {
			s.w.Must(s.w.Kube.Delete(s.w.T.Context(), object))
		}
		s.machines[1].AwaitGone()
		s.wantLetGo(0)
		s.wantLetGo(1)
		s.w.Await("the credentials to go", func() bool { return s.w.Secret(s.Key) == nil })
	})
}

func TestAClustersDeletionWaitsForItsKeptHosts(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		s.EditCluster(func(c *clusterv1.Cluster) { c.Finalizers = []string{clusterv1.ClusterFinalizer} })
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name}}))
		s.w.Pass(time.Second)
		s.Delete()
		want(s.w, "KeptHosts", len(s.w.KeptHosts()), 0)
		s.wantLetGo(0)
	})
}

func TestCredentialsLastAsLongAsAKeptHost(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		s.Remove(s.machines[0])
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), s.w.Secret(s.Key)))
		s.Delete()
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name}}))
		s.wantKeptForLong(1)
		s.Collect()
		s.wantLetGo(0)
	})
}

func TestACordonMakesASuccessorWaitAndAnEvacuationDoesNot(t *testing.T) {
	withStorage(t, 1, func(s *storage) {
		claim := s.machines[0].Infra().GetClaim()
		maintenance := &infrav1.HostMaintenance{
			ObjectMeta: metav1.ObjectMeta{Name: "repair"},
			Spec:       infrav1.HostMaintenanceSpec{Backend: s.rig.Backend().Name, Host: claim.ID, HostID: claim.ID, Server: claim.Server, Mode: infrav1.HostCordon},
		}
		s.w.Must(s.w.Kube.Create(s.w.T.Context(), maintenance))
		s.Remove(s.machines[0])
		next := s.add()
		next.AwaitReason(infrav1.WaitingForKeptHostReason)
		s.wantKeptForLong(1)

		world.Edit(s.w, maintenance, func(m *infrav1.HostMaintenance) { m.Spec.Mode = infrav1.HostEvacuate })
		want(s.w, "the other host", next.AwaitRunning().ID(), s.rig.IDs()[0])
		s.wantKeptForLong(1)
		s.w.Must(s.w.Kube.Delete(s.w.T.Context(), maintenance))
		s.wantLetGo(0)
	})
}
