package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// Uninitialized reports whether a Node still waits for a cloud controller manager.
func Uninitialized(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint })
}

// nodeReport is what a reconcile found of the machine's Node.
type nodeReport struct {
	// reason and message become the NodeJoined condition. Without a reason, that stays as it is.
	reason, message string
	seen            driver.Node
}

func (n *nodeReport) set(reason, message string) { n.reason, n.message = reason, message }

// syncNode looks after the Node and the Machine of a provisioned machine whose instance has been seen.
func (s *machineScope) syncNode(ctx context.Context) error {
	s.seen.NodeSynced = true
	if err := s.guardForeignNode(ctx); err != nil || s.seen.Lost() {
		return err
	}
	s.reconcileNode(ctx)
	s.seen.NodeJoined = s.node.reason == infrav1.NodeJoinedReason || s.node.reason == infrav1.NodeUninitializedReason
	return s.pinEndpoint(ctx)
}

// reconcileNode gives the machine's Node its provider ID and topology labels where it has none, so
// that no cloud controller manager, and no back-end credential, is needed in the workload cluster.
func (s *machineScope) reconcileNode(ctx context.Context) {
	status := s.machine.SharedStatus().DeepCopy()
	s.showInstance(status)
	providerID := s.machine.Binding().ProviderID

	var node *corev1.Node
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		node, err = nodeByProviderID(ctx, workload, providerID)
	}
	// Only an instance that is known to be ours may lend its name to a Node.
	if err == nil && node == nil && s.seen.Ours && !s.Backend.SetsProviderID {
		node, err = nodeByNameOrAddress(ctx, workload, status)
	}
	if s.node.seen.Known = err == nil; node != nil && node.Spec.ProviderID == providerID {
		s.node.seen.Registered, s.node.seen.Ready = node.CreationTimestamp.Time, util.IsNodeReady(node)
	}
	connecting := connectTime - s.reconciler.outages.note(client.ObjectKeyFromObject(s.Cluster), err != nil)
	switch {
	case err != nil && connecting > 0 && conditions.Has(s.machine, infrav1.NodeJoinedCondition):
		// A manager that has just started is not connected yet, which is no news about the Node.
		s.RequeueWithin(connecting)
	case err != nil && s.owner.Status.NodeRef.IsDefined():
		s.node.set(infrav1.WorkloadClusterUnreachableReason, "The workload cluster's API server cannot be reached")
	case node == nil:
		s.node.set(s.awaitNode(status))
	case node.Spec.ProviderID != "" && node.Spec.ProviderID != providerID:
		s.node.set(infrav1.NodeProviderIDMismatchReason, fmt.Sprintf(
			"Node %s has the provider ID %s, not %s: delete the Node if it is left over from an earlier machine; otherwise remove the kubelet's --provider-id and replace the Machine",
			node.Name, node.Spec.ProviderID, providerID))
	default:
		s.completeNode(ctx, node)
	}
}

func (s *machineScope) completeNode(ctx context.Context, node *corev1.Node) {
	before := node.DeepCopy()
	node.Spec.ProviderID = s.machine.Binding().ProviderID
	if s.seen.Ours {
		instance := s.described()
		for label, value := range map[string]string{corev1.LabelTopologyZone: instance.Zone, corev1.LabelTopologyRegion: instance.Region} {
			if value != "" && !metav1.HasLabel(node.ObjectMeta, label) && len(validation.IsValidLabelValue(value)) == 0 {
				metav1.SetMetaDataLabel(&node.ObjectMeta, label, value)
			}
		}
	}
	s.node.set(infrav1.NodeJoinedReason, "")
	if Uninitialized(node) {
		s.node.set(infrav1.NodeUninitializedReason, fmt.Sprintf(
			"Node %s has the taint %s, so Pods avoid it: remove the kubelet's --cloud-provider=external from the bootstrap configuration, or run a cloud controller manager",
			node.Name, uninitializedTaint))
	}
	if equality.Semantic.DeepEqual(before, node) {
		return
	}
	// The workload cluster's trouble must not keep the machine's status from being written.
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err != nil || workload.Patch(ctx, node, client.MergeFrom(before)) != nil {
		s.node.set(infrav1.WorkloadClusterUnreachableReason, fmt.Sprintf("Node %s could not be given its provider ID and labels yet", node.Name))
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
	}
}

func (s *machineScope) awaitNode(status *infrav1.MachineStatus) (reason, message string) {
	left := s.reconciler.JoinTimeout
	if waiting := conditions.Get(s.machine, infrav1.NodeJoinedCondition); waiting != nil && waiting.Status == metav1.ConditionFalse {
		left -= time.Since(waiting.LastTransitionTime.Time)
	}
	if left > 0 {
		s.RequeueWithin(left)
		return infrav1.WaitingForNodeReason, "Waiting for the Node to register"
	}
	logs := cmp.Or(s.Backend.NodeLogs, "read /var/log/cloud-init-output.log and `journalctl -u kubelet` on the instance")
	return infrav1.NodeNotJoinedReason, fmt.Sprintf("%s has been running for over %s and has no Node: %s, and check that it reaches %s",
		status.Instance.Hostname, s.reconciler.JoinTimeout, logs, s.Cluster.Spec.ControlPlaneEndpoint.String())
}

func nodeByProviderID(ctx context.Context, workload client.Reader, providerID string) (*corev1.Node, error) {
	var nodes corev1.NodeList
	if err := workload.List(ctx, &nodes, client.MatchingFields{clustercache.NodeProviderIDIndex.Field: providerID}); err != nil || len(nodes.Items) == 0 {
		return nil, err
	}
	return &nodes.Items[0], nil
}

func nodeByNameOrAddress(ctx context.Context, workload client.Reader, status *infrav1.MachineStatus) (*corev1.Node, error) {
	var nodes corev1.NodeList
	if err := workload.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for _, matches := range []func(*corev1.Node, *infrav1.MachineStatus) bool{sharesName, sharesAddress} {
		for i := range nodes.Items {
			if matches(&nodes.Items[i], status) {
				return nodes.Items[i].DeepCopy(), nil
			}
		}
	}
	return nil, nil
}

func sharesName(node *corev1.Node, status *infrav1.MachineStatus) bool {
	return slices.ContainsFunc(status.Addresses, func(a clusterv1.MachineAddress) bool {
		return (a.Type == clusterv1.MachineHostName || a.Type == clusterv1.MachineInternalDNS) && strings.EqualFold(a.Address, node.Name)
	})
}

// sharesAddress finds a Node that the bootstrap configuration named otherwise. An address is given
// out again, so this is not trusted for a Node that has a provider ID or has stopped reporting.
func sharesAddress(node *corev1.Node, status *infrav1.MachineStatus) bool {
	silent := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
	return node.Spec.ProviderID == "" && !silent && slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool {
		return a.Type == corev1.NodeInternalIP &&
			slices.Contains(status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: a.Address})
	})
}
