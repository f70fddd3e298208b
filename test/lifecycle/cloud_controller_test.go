package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var (
	cloudTaint     = corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}
	dedicatedTaint = corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}
)

// joinUninitialized registers a Node as a kubelet with --cloud-provider=external does.
func joinUninitialized(w *world.World, m world.Machine, addresses ...corev1.NodeAddress) world.Machine {
	w.T.Helper()
	name := m.AwaitRunning().Infra().SharedStatus().Instance.Hostname
	w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Taints: []corev1.Taint{cloudTaint, dedicatedTaint}},
		Status: corev1.NodeStatus{Addresses: append(addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: name})},
	}))
	machineCondition(w, m, infrav1.NodeJoinedCondition, infrav1.NodeUninitializedReason)
	return m
}

func editNodeOf(w *world.World, m world.Machine, edit func(*corev1.Node)) {
	w.T.Helper()
	node := m.Node()
	edit(node)
	w.Must(w.Workload.Update(w.T.Context(), node))
}

func wantCloudTaint(w *world.World, m world.Machine, tainted bool) {
	w.T.Helper()
	want(w, "the Node has the taint", slices.Contains(m.Node().Spec.Taints, cloudTaint), tainted)
	want(w, "NodeJoined", world.Condition(m.Infra(), infrav1.NodeJoinedCondition).Status == metav1.ConditionTrue, !tainted)
}

func nodeJoinedMessage(m world.Machine) string {
	return world.Condition(m.Infra(), infrav1.NodeJoinedCondition).Message
}

func nodeIPs(m world.Machine) string {
	var ips []string
	for _, address := range m.Node().Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			ips = append(ips, address.Address)
		}
	}
	return strings.Join(ips, " ")
}

// wantNodeAtRest checks that an hour changes neither the Node nor anything else.
func wantNodeAtRest(w *world.World, m world.Machine) {
	w.T.Helper()
	w.Pass(10 * time.Minute)
	version, writes := m.Node().ResourceVersion, len(w.Writes())
	w.Pass(time.Hour)
	want(w, "the Node's version", m.Node().ResourceVersion, version)
	want(w, "writes at rest", len(w.Writes())-writes, 0)
}

func installCloudController(w *world.World) *appsv1.Deployment {
	w.T.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "proxmox-cloud-controller-manager"}}
	deployment.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: cloudTaint.Key, Operator: corev1.TolerationOpExists}}
	w.Must(w.Workload.Create(w.T.Context(), deployment))
	return deployment
}

func TestWithoutACloudControllerANodeBecomesUsable(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		first := joinUninitialized(w, cluster.NewMachine("first"))
		w.Pass(110 * time.Second)
		wantCloudTaint(w, first, true)
		w.Pass(15 * time.Second)
		wantCloudTaint(w, first, false)
		want(w, "the other taints", fmt.Sprint(first.Node().Spec.Taints), fmt.Sprint([]corev1.Taint{dedicatedTaint}))
		want(w, "the address", nodeIPs(first), first.Infra().SharedStatus().Addresses[1].Address)
		want(w, "the addresses", len(first.Node().Status.Addresses), 2)
		want(w, "an event says why", w.HasEvent("because the cluster has no cloud controller manager"), true)

		// The add-ons have had their time, and this kubelet has a --node-ip.
		second := joinUninitialized(w, cluster.NewMachine("second"), corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "192.0.2.77"})
		w.Pass(35 * time.Second)
		wantCloudTaint(w, second, false)
		want(w, "the kubelet's own address", nodeIPs(second), "192.0.2.77")

		wantNodeAtRest(w, first)
		reads := w.UncachedWorkloadReads()
		w.Restart()
		w.Pass(time.Hour)
		want(w, "reads at rest", w.UncachedWorkloadReads()-reads, 0)
	}, machinesAreReal)
}

func TestANodeIsLeftToACloudControllerThatArrivesAfterIt(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.SetNodesJoin(false)
		machine := joinUninitialized(w, w.ReadyCluster().NewMachine("first"))
		// The controller would otherwise make up an ID that Cluster API does not know.
		want(w, "the provider ID", machine.Node().Spec.ProviderID, machine.Infra().Binding().ProviderID)
		w.Pass(100 * time.Second)
		installCloudController(w)
		wantNodeAtRest(w, machine)
		wantCloudTaint(w, machine, true)
		wantText(w, nodeJoinedMessage(machine), "Deployment kube-system/proxmox-cloud-controller-manager", infrav1.CloudControllerAnnotation)

		editNodeOf(w, machine, func(n *corev1.Node) { n.Spec.Taints = nil })
		w.Pass(time.Second)
		wantCloudTaint(w, machine, false)
		want(w, "the addresses, which are the controller's to set", nodeIPs(machine), "")
	}, machinesAreReal)
}

func TestACloudControllerThatIsGoneStrandsNoNode(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		deployment := installCloudController(w)
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cloud-controller-manager-proxmox"}}
		lease.Spec.RenewTime = new(metav1.NowMicro())
		w.Must(w.Workload.Create(w.T.Context(), lease))
		machine := joinUninitialized(w, w.ReadyCluster().NewMachine("first"))
		w.Pass(time.Hour)
		wantCloudTaint(w, machine, true)
		w.Must(w.Workload.Delete(w.T.Context(), deployment))
		w.Pass(11 * time.Minute)
		wantCloudTaint(w, machine, false)
		want(w, "an event names the Lease", w.HasEvent("Lease kube-system/cloud-controller-manager-proxmox is gone"), true)
	})
}

func TestTheClustersAnnotationSaysWhoInitializesNodes(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		annotate := func(value string) {
			cluster.EditCluster(func(c *clusterv1.Cluster) {
				metav1.SetMetaDataAnnotation(&c.ObjectMeta, infrav1.CloudControllerAnnotation, value)
			})
		}
		annotate("external")
		machine := joinUninitialized(w, cluster.NewMachine("first"))
		w.Pass(time.Hour)
		wantCloudTaint(w, machine, true)
		wantText(w, nodeJoinedMessage(machine), infrav1.CloudControllerAnnotation, "install one")

		annotate("false")
		w.Pass(time.Hour)
		wantCloudTaint(w, machine, true)
		wantText(w, nodeJoinedMessage(machine), `"false"`, "external or none")

		installCloudController(w)
		annotate("none")
		w.Pass(time.Second)
		wantCloudTaint(w, machine, false)
		want(w, "reads", w.UncachedWorkloadReads(), 0)
	})
}

func TestManyNodesShareOneSearchForACloudController(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		installCloudController(w)
		machines := newMachines(w.ReadyCluster(), "worker", 20)
		for _, machine := range machines {
			joinUninitialized(w, machine)
		}
		w.Pass(time.Hour)
		reads := w.UncachedWorkloadReads()
		w.Pass(time.Hour)
		if searches := w.UncachedWorkloadReads() - reads; searches == 0 || searches > 12 {
			w.T.Errorf("%d searches in an hour, want at most one in 5 minutes", searches)
		}
	})
}

func TestTheAddressOfANodeThatNodeyardInitializedIsKeptCurrent(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		machine := joinUninitialized(w, w.ReadyCluster().NewMachine("first"))
		machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
		current := nodeIPs(machine)
		show := func(address, recorded string) {
			w.StopManager()
			editNodeOf(w, machine, func(n *corev1.Node) { n.Annotations["nodeyard.io/addresses"] = recorded })
			node := machine.Node()
			before := node.DeepCopy()
			node.Status.Addresses[0].Address = address
			w.Must(w.Workload.Status().Patch(w.T.Context(), node, client.MergeFrom(before)))
			w.Restart()
			w.Pass(time.Minute)
		}
		show("192.0.2.1", "192.0.2.1")
		want(w, "an outdated address of ours", nodeIPs(machine), current)
		show("192.0.2.2", current)
		want(w, "someone else's address", nodeIPs(machine), "192.0.2.2")
	})
}
