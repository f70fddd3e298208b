package lifecycle_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// nodeThatGoesWith deletes a Machine, and returns the name of the Node that Cluster API then drains and
// deletes: the one in its status, once no hook holds it back. Cluster API does not wait for Nodeyard otherwise.
func nodeThatGoesWith(w *world.World, m world.Machine) string {
	w.T.Helper()
	m.EditOwner(func(owner *clusterv1.Machine) { owner.Finalizers = []string{clusterv1.MachineFinalizer} })
	owner := m.Owner()
	w.Must(w.Kube.Delete(w.T.Context(), owner))
	if annotations.HasWithPrefix(clusterv1.PreDrainDeleteHookAnnotationPrefix, owner.Annotations) {
		w.Await("the hook to go", func() bool {
			owner = m.Owner()
			return !annotations.HasWithPrefix(clusterv1.PreDrainDeleteHookAnnotationPrefix, owner.Annotations)
		})
	}
	return owner.Status.NodeRef.Name
}

// successions are the ways in which the Node in a lost Machine's status comes to be another's.
var successions = map[string]func(*world.World, world.Machine){
	"a later machine has the host": giveToSuccessor,
	"and its Node is silent": func(w *world.World, m world.Machine) {
		m.SetNodeReady(false)
		giveToSuccessor(w, m)
	},
	"a stranger has the host, and joins later": func(w *world.World, m world.Machine) {
		m.SetNodeReady(false)
		w.Rig.ReleaseAsAdmin(m.ID())
		w.Rig.RunAsStranger(m.ID())
		m.AwaitReason(infrav1.MachineLostReason)
		m.SetNodeReady(true)
		w.Pass(10 * time.Minute)
		m.SetNodeReady(false)
	},
	"another host has the Node's name": func(w *world.World, m world.Machine) {
		w.Rig.ReleaseAsAdmin(m.ID())
		awaitLoss(w, m)
		giveNodesNameAway(w, m)
		w.Pass(10 * time.Minute)
	},
}

func TestDeletingALostMachineSparesAnotherMachinesNode(t *testing.T) {
	for name, succeed := range successions {
		t.Run(name, func(t *testing.T) {
			onAnyBackend(t, 1, func(w *world.World) {
				machine := linkedWorker(w)
				node := machine.Node().Name
				succeed(w, machine)
				awaitLoss(w, machine)

				// What was found must outlast the status, and need no back end.
				restore := w.CutOff(world.Server)
				w.WipeStatus()
				w.Restart()
				want(w, "the Node goes with the Machine", nodeThatGoesWith(w, machine) == node, false)
				restore()
				w.Pass(10 * time.Minute)
				want(w, "the hook afterwards", machine.Owner().Annotations[infrav1.ForeignNodeHook], "")
			})
		})
	}
}

func TestALostMachineIsNotHandedBackWhenItsSuccessorsNodeIsNotReady(t *testing.T) {
	for name, succeed := range successions {
		t.Run(name, func(t *testing.T) {
			onAnyBackend(t, 1, func(w *world.World) {
				machine := linkedWorker(w)
				succeed(w, machine)
				awaitLoss(w, machine)
				if machine.Node() != nil {
					machine.SetNodeReady(false)
				}
				machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, fencing)
				w.Pass(time.Hour)
				want(w, "handed back", machine.HandedBack(), false)
				wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "may belong to another machine")

				var nodes corev1.NodeList
				w.Must(w.Workload.List(w.T.Context(), &nodes))
				want(w, "taints", len(nodes.Items[0].Spec.Taints), 0)
				w.Must(w.Workload.Delete(w.T.Context(), &nodes.Items[0]))
				machine.AwaitRemediating(infrav1.HandedBackReason)
			})
		})
	}
}

func TestALostMachinesOwnNodeGoesWithIt(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		// Its Node looks Ready for a while yet.
		w.Rig.ReleaseAsAdmin(machine.ID())
		awaitLoss(w, machine)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.HandedBackReason)
		want(w, "the Node that goes", nodeThatGoesWith(w, machine), machine.Node().Name)
	})
}

func TestANewerClaimMakesTheNodeTheMachinesAgain(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		newer := machine.Infra().Binding().Claim
		giveToSuccessor(w, machine)
		machine.AwaitReason(infrav1.MachineLostReason)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().Claim = newer })
		machine.AwaitRunning()
		want(w, "the Node that goes", nodeThatGoesWith(w, machine), machine.Node().Name)
	})
}

func TestDeletingOnlyTheLostInfrastructureMachineLeavesNoHookBehind(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		node := machine.Node().Name
		giveToSuccessor(w, machine)
		machine.AwaitReason(infrav1.MachineLostReason)
		// The successor bears this machine's name, as no real one would.
		w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
		machine.Delete().AwaitGone()
		want(w, "the Node goes with the Machine", nodeThatGoesWith(w, machine) == node, false)
	})
}
