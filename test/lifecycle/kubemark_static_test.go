package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func standingFor(node string) func(infrav1.Machine) {
	return func(m infrav1.Machine) { m.SetAnnotations(map[string]string{infrav1.StaticMachineAnnotation: node}) }
}

func TestKubemarkAStaticMachineTakesItsNodesProviderIDAndAddressAndOwnsNothing(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		cluster := w.ReadyCluster()
		own := cluster.NewMachine("own", standingFor("real"))
		wantText(w, own.AwaitReason(infrav1.MisconfiguredReason), "Node real", "does not exist")
		w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "real"}, Spec: corev1.NodeSpec{ProviderID: "aws:///a/i-1"},
			Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "198.18.0.7"}}},
		}))
		want(w, "the provider ID", own.AwaitRunning().Infra().Binding().ProviderID, "aws:///a/i-1")

		addNode(w, "bare", "")
		byOwner := cluster.NewMachine("by-owner")
		byOwner.EditOwner(func(m *clusterv1.Machine) { m.Annotations = map[string]string{infrav1.StaticMachineAnnotation: "bare"} })
		want(w, "a provider ID that the Node lacked", byOwner.AwaitRunning().Infra().Binding().ProviderID+" "+nodeNamed(w, "bare").Spec.ProviderID, "kubemark://bare kubemark://bare")

		w.WipeStatus()
		w.Restart()
		want(w, "addresses", fmt.Sprint(own.AwaitRunning().Infra().SharedStatus().Addresses), "[{InternalIP 198.18.0.7}]")
		machineCondition(w, own, infrav1.MachineCreationCondition, infrav1.MachineCreationSucceededReason)
		w.SetWorkloadDown(true)
		w.Pass(time.Hour)
		want(w, "Ready while the cluster cannot be reached", own.Ready().Status, metav1.ConditionTrue)
		w.SetWorkloadDown(false)

		w.Must(w.Workload.Delete(w.T.Context(), nodeNamed(w, "bare")))
		byOwner.AwaitReason(infrav1.MachineNotFoundReason)
		byOwner.Delete().AwaitGone()
		own.Delete().AwaitGone()
		want(w, "the Node afterwards", nodeNamed(w, "real").Spec.ProviderID, "aws:///a/i-1")
		want(w, "calls to the backing cluster", k.Calls(), 0)
	})
}

func TestKubemarkAStaticMachineLeavesANodeThatIsAnothers(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		cluster := w.ReadyCluster()
		joined(w, cluster.NewMachine("owner")).EditOwner(func(m *clusterv1.Machine) { m.Spec.ProviderID = "kubemark://owner" })
		wantText(w, cluster.NewMachine("second", standingFor("owner")).AwaitReason(infrav1.MisconfiguredReason), "belongs to Machine owner")

		w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "new"}, Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}},
		}))
		wantText(w, cluster.NewMachine("early", standingFor("new")).AwaitReason(infrav1.MisconfiguredReason), "cloud controller manager")
		want(w, "its provider ID", nodeNamed(w, "new").Spec.ProviderID, "")
	})
}

func TestKubemarkALateStaticAnnotationDoesNotLeakTheHollowNode(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		cluster := w.ReadyCluster()
		machine := joined(w, cluster.NewMachine("worker"))
		w.Annotate(machine.Infra(), infrav1.StaticMachineAnnotation, "real")
		machine.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestKubemarkTwoStaticMachinesDoNotShareANode(t *testing.T) {
	t.Parallel()
	world.Run(t, world.NewKubemark(infrav1.KubemarkInProcess), func(w *world.World) {
		cluster := w.ReadyCluster()
		addNode(w, "real", "aws:///a/i-1")
		a, b := cluster.NewMachine("a", standingFor("real")), cluster.NewMachine("b", standingFor("real"))
		w.Pass(time.Second)
		want(w, "both have the provider ID", a.Infra().Binding().ProviderID == b.Infra().Binding().ProviderID, false)
	})
}

func TestKubemarkAHollowNodeDoesNotTakeAStaticMachinesNode(t *testing.T) {
	t.Parallel()
	world.Run(t, world.NewKubemark(infrav1.KubemarkInProcess), func(w *world.World) {
		cluster := w.ReadyCluster()
		w.Must(w.Workload.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "real"}}))
		cluster.NewMachine("static", standingFor("real")).AwaitRunning()
		cluster.NewMachine("real")
		w.Pass(time.Minute)
		want(w, "hollow nodes", fmt.Sprint(w.NodesInProcess()), "[]")
	})
}
