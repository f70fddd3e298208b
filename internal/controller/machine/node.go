package machine

import (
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
)

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

func isUninitialized(taint corev1.Taint) bool { return taint.Key == uninitializedTaint }

// nodeReport becomes the NodeJoined condition.
type nodeReport struct{ reason, message string }

// reconcileNode gives the machine's Node its provider ID and topology labels where it has none, so
// that no cloud controller manager, and no back-end credential, is needed in the workload cluster.
func (s *machineScope[S]) reconcileNode(ctx context.Context) {
	status := s.machine.SharedStatus().DeepCopy()
	s.showInstance(status)
	providerID := s.machine.Binding().ProviderID

	var node *corev1.Node
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		node, err = nodeByProviderID(ctx, workload, providerID)
	}
	// Only an instance that is known to be ours may lend its name to a Node. A hollow one brings its provider ID along.
	if err == nil && node == nil && s.instance != nil && !s.Backend.Hollow {
		node, err = nodeByNameOrAddress(ctx, workload, status)
	}
	if s.sight.Known = err == nil; node != nil && node.Spec.ProviderID == providerID {
		s.sight.Registered, s.sight.Ready = node.CreationTimestamp.Time, util.IsNodeReady(node)
	}
	connecting := connectTime - s.reconciler.outages.note(client.ObjectKeyFromObject(s.Cluster), err != nil)
	switch {
	case err != nil && connecting > 0 && conditions.Has(s.machine, infrav1.NodeJoinedCondition):
		// A manager that has just started is not connected yet, which is no news about the Node.
		s.RequeueWithin(connecting)
	case err != nil && s.owner.Status.NodeRef.IsDefined():
		s.node = &nodeReport{infrav1.WorkloadClusterUnreachableReason, "The workload cluster's API server cannot be reached"}
	case node == nil:
		s.node = s.awaitNode(status)
	case node.Spec.ProviderID != "" && node.Spec.ProviderID != providerID:
		s.node = &nodeReport{infrav1.NodeProviderIDMismatchReason, fmt.Sprintf(
			"Node %s has the provider ID %s, not %s: delete the Node if it is left from an earlier machine, or else remove the kubelet's --provider-id and replace the Machine",
			node.Name, node.Spec.ProviderID, providerID)}
	default:
		s.completeNode(ctx, workload, node)
	}
}

func (s *machineScope[S]) completeNode(ctx context.Context, workload client.Client, node *corev1.Node) {
	before := node.DeepCopy()
	node.Spec.ProviderID = s.machine.Binding().ProviderID
	if s.instance != nil {
		instance := s.described()
		for label, value := range map[string]string{corev1.LabelTopologyZone: instance.Zone, corev1.LabelTopologyRegion: instance.Region} {
			if value != "" && !metav1.HasLabel(node.ObjectMeta, label) && len(validation.IsValidLabelValue(value)) == 0 {
				metav1.SetMetaDataLabel(&node.ObjectMeta, label, value)
			}
		}
	}
	s.node = &nodeReport{reason: infrav1.NodeJoinedReason}
	if slices.ContainsFunc(node.Spec.Taints, isUninitialized) {
		s.node = &nodeReport{infrav1.NodeUninitializedReason, fmt.Sprintf(
			"Node %s has the taint %s, so Pods avoid it: remove the kubelet's --cloud-provider=external from the bootstrap configuration, or run a cloud controller manager",
			node.Name, uninitializedTaint)}
	}
	if equality.Semantic.DeepEqual(before, node) {
		return
	}
	// The workload cluster's trouble must not keep the machine's status from being written.
	if err := workload.Patch(ctx, node, client.MergeFrom(before)); err != nil {
		s.node = &nodeReport{infrav1.WorkloadClusterUnreachableReason, fmt.Sprintf("Node %s could not be given its provider ID and labels yet", node.Name)}
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
	}
}

func (s *machineScope[S]) awaitNode(status *infrav1.MachineStatus) *nodeReport {
	left := s.reconciler.JoinTimeout
	if waiting := conditions.Get(s.machine, infrav1.NodeJoinedCondition); waiting != nil && waiting.Status == metav1.ConditionFalse {
		left -= time.Since(waiting.LastTransitionTime.Time)
	}
	if left > 0 {
		s.RequeueWithin(left)
		return &nodeReport{infrav1.WaitingForNodeReason, "Waiting for the Node to register"}
	}
	logs := "on it, read /var/log/cloud-init-output.log and `journalctl -u kubelet`"
	if s.Backend.Hollow {
		logs = "read the log of its Pod or, if it has none, the manager's"
	}
	return &nodeReport{infrav1.NodeNotJoinedReason, fmt.Sprintf("%s has been running for over %s and has no Node: %s, and check that it reaches %s",
		status.Instance.Hostname, s.reconciler.JoinTimeout, logs, s.Cluster.Spec.ControlPlaneEndpoint.String())}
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
