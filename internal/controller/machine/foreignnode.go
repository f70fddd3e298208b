package machine

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// noNode goes into a Machine's nodeRef. Cluster API would fill an empty one in again, from the provider ID.
const noNode = "no-node.nodeyard.invalid"

// guardForeignNode hooks the deletion of a lost machine's Machine, if the Node that Cluster API would
// drain and delete may be another's. On bare metal a provider ID names the host, and not its tenant.
// The hook is also the record of that finding, and so stays until the instance is the machine's again.
func (s *machineScope) guardForeignNode(ctx context.Context) error {
	switch hooked := metav1.HasAnnotation(s.owner.ObjectMeta, infrav1.ForeignNodeHook); {
	case s.seen.Ours:
		return s.setHook(ctx, false)
	case hooked, s.owner.Status.NodeRef.Name == noNode:
		return nil
	case s.nodeMayBeForeign(ctx):
		return s.setHook(ctx, true)
	default:
		// No watch tells a lost machine of a Node.
		s.RequeueWithin(s.Accounts.Options().RestInterval)
		return nil
	}
}

func (s *machineScope) nodeMayBeForeign(ctx context.Context) bool {
	providerID := s.machine.Binding().ProviderID
	// Nodeyard's machines are there to join a cluster, so this needs no look at a Node that may be down just now.
	if s.seen.Instance.Mark != "" && s.seen.Instance.ProviderID == providerID {
		return true
	}
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	node := &corev1.Node{}
	if err != nil || !s.owner.Status.NodeRef.IsDefined() || workload.Get(ctx, client.ObjectKey{Name: s.owner.Status.NodeRef.Name}, node) != nil {
		return false
	}
	if node.Spec.ProviderID != providerID {
		return node.Spec.ProviderID != ""
	}
	// The machine's own kubelet is gone, so one that reports is that of the host's next tenant.
	reports := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
	})
	vacant := slices.Contains([]driver.Phase{driver.Absent, driver.Free, driver.Releasing}, s.seen.Instance.Phase)
	return reports && !vacant && (s.seen.Instance.ProviderID == providerID || s.seen.Instance.ProviderID == "")
}

// spareForeignNode lets a hooked deletion go on, with no Node to drain or delete. It needs no back end.
func (s *machineScope) spareForeignNode(ctx context.Context) error {
	if s.owner == nil || !metav1.HasAnnotation(s.owner.ObjectMeta, infrav1.ForeignNodeHook) || (s.owner.DeletionTimestamp.IsZero() && !s.Deleting()) {
		return nil
	}
	if before := s.owner.DeepCopy(); before.Status.NodeRef.Name != noNode {
		s.owner.Status.NodeRef.Name = noNode
		if err := s.Client.Status().Patch(ctx, s.owner, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("detaching Machine %s from its Node: %w", before.Name, err)
		}
		if before.Status.NodeRef.IsDefined() {
			s.Event(ctx, corev1.EventTypeWarning, "NodeSpared", "Node %s may belong to another machine, so it is neither drained nor deleted: delete the Node if it is left over from this machine", before.Status.NodeRef.Name)
		}
	}
	return s.setHook(ctx, false)
}

func (s *machineScope) setHook(ctx context.Context, set bool) error {
	if metav1.HasAnnotation(s.owner.ObjectMeta, infrav1.ForeignNodeHook) == set {
		return nil
	}
	return s.editOwner(ctx, func(owner *clusterv1.Machine) {
		if set {
			metav1.SetMetaDataAnnotation(&owner.ObjectMeta, infrav1.ForeignNodeHook, "nodeyard")
		} else {
			delete(owner.Annotations, infrav1.ForeignNodeHook)
		}
	})
}
