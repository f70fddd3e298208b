package machine

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// endDrainOfDeadNode lets the deletion of a dead Machine go on. Kubernetes deletes a silent Node's
// Pods whatever their PodDisruptionBudgets say, but not those that tolerate it for ever, and one
// of them would hold up the drain for good. Silence alone does not make a Machine dead.
func (s *machineScope) endDrainOfDeadNode(ctx context.Context) error {
	owner := s.owner
	dead := s.seen.NodeSynced && s.seen.Lost() || scope.Unhealthy(owner)
	if !dead || owner.DeletionTimestamp.IsZero() || metav1.HasAnnotation(owner.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation) || !s.nodeIsSilent(ctx) {
		return nil
	}
	changed := owner.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation, "")
	if err := s.reconciler.Client.Patch(ctx, changed, client.MergeFrom(owner)); err != nil {
		return client.IgnoreNotFound(err)
	}
	s.Event(ctx, corev1.EventTypeNormal, "DrainSkipped", "The Machine is dead and its Node is unreachable, so the drain does not wait for its Pods")
	return nil
}

// nodeIsSilent is false if the Node cannot be read. The machine is woken when that changes.
func (s *machineScope) nodeIsSilent(ctx context.Context) bool {
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err != nil {
		return false
	}
	node, _ := nodeByProviderID(ctx, workload, s.machine.Binding().ProviderID)
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}
