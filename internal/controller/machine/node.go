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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/machine/cloudcontroller"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// conflictRetry gives the cache time to show a change to a Node.
const conflictRetry = time.Second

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

// reconcileNode does for the machine's Node what a cloud controller manager would, so that the
// workload cluster needs none, and no back-end credential.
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
			"Node %s has the provider ID %s, not %s: delete the Node if it is left over from an earlier machine; otherwise correct the kubelet's --provider-id, or set it if a cloud controller manager made up that ID, and replace the Machine",
			node.Name, node.Spec.ProviderID, providerID))
	default:
		s.completeNode(ctx, node, status.Addresses)
	}
}

// completeNode sets the provider ID even if a cloud controller runs. That would otherwise make up its
// own, and Cluster API could never tie the Node to its Machine.
func (s *machineScope) completeNode(ctx context.Context, node *corev1.Node, addresses []clusterv1.MachineAddress) {
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	var because string
	if s.node.set(infrav1.NodeJoinedReason, ""); err == nil {
		wanted := node.DeepCopy()
		wanted.Spec.ProviderID = s.machine.Binding().ProviderID
		if err := s.labelNode(ctx, workload, wanted); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not work out the labels of a Node", "Node", node.Name)
			s.RequeueWithin(s.Accounts.Options().BusyInterval)
		}
		if Uninitialized(wanted) {
			because = s.initializeNode(ctx, workload, wanted)
		}
		addressNode(wanted, addresses)
		err = patchNode(ctx, workload, node, wanted)
	}
	// The workload cluster's trouble must not keep the machine's status from being written.
	switch {
	case apierrors.IsConflict(err):
		s.node.set("", "")
		s.RequeueWithin(conflictRetry)
	case err != nil:
		s.node.set(infrav1.WorkloadClusterUnreachableReason, fmt.Sprintf("Node %s could not be given its provider ID and labels yet", node.Name))
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
	case because != "":
		s.Event(ctx, corev1.EventTypeNormal, "NodeInitialized", "Removed the taint %s from Node %s, because %s", cloudcontroller.Taint, node.Name, because)
	}
}

// patchNode fails if the Node has changed, since a patch replaces the whole list of taints, and a
// label may have become someone else's. The addresses come first, so that no Pod starts without them.
func patchNode(ctx context.Context, workload client.Client, node, wanted *corev1.Node) error {
	base := node.DeepCopy()
	if !slices.Equal(base.Status.Addresses, wanted.Status.Addresses) {
		addressed := base.DeepCopy()
		addressed.Status.Addresses = slices.Clone(wanted.Status.Addresses)
		if err := workload.Status().Patch(ctx, addressed, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		base.Status.Addresses, base.ResourceVersion, wanted.ResourceVersion = wanted.Status.Addresses, addressed.ResourceVersion, addressed.ResourceVersion
	}
	if equality.Semantic.DeepEqual(base, wanted) {
		return nil
	}
	err := workload.Patch(ctx, wanted.DeepCopy(), client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) && base.Spec.ProviderID == "" {
		// A new Node changes all the time, and its provider ID cannot wait. The API server lets nobody replace one.
		named := base.DeepCopy()
		named.Spec.ProviderID = wanted.Spec.ProviderID
		return cmp.Or(workload.Patch(ctx, named, client.MergeFrom(base)), err)
	}
	return err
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
