package host

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// A migration can succeed and still cut the guest off, as when its VLAN does not reach the target. So the next one
// waits for a sign of life, and no member migrates while etcd has none to spare.

// noticeTime is how long Kubernetes takes to notice a silent Node, and a little more.
const noticeTime = time.Minute

// unsettled returns [facts.unsettled].
func (s *survey) unsettled(ctx context.Context, step Step) string {
	c := s.clusters[clusterOf(step.Infra)]
	if own := step.Owner; own != nil && util.IsControlPlaneMachine(own) && !isDown(own) {
		if i := slices.IndexFunc(c.machines, func(m *clusterv1.Machine) bool { return util.IsControlPlaneMachine(m) && isDown(m) }); i >= 0 {
			return "the member " + c.machines[i].Name + " is not available, so etcd could not afford a failed migration"
		}
	}
	if c.unheard == nil {
		c.unheard = new(s.unheard(ctx, clusterOf(step.Infra), c))
	}
	return *c.unheard
}

// isDown is false for a Machine that has never had a Node.
func isDown(m *clusterv1.Machine) bool {
	available := conditions.Get(m, clusterv1.MachineAvailableCondition)
	return m.Status.NodeRef.IsDefined() && available != nil && available.Status != metav1.ConditionTrue
}

// unheard names a machine of a cluster that has given no sign of life since its migration, or returns "".
func (s *survey) unheard(ctx context.Context, key client.ObjectKey, c *cluster) string {
	moved := map[string]time.Time{}
	for _, machine := range s.machines {
		move := machine.Binding().Claim.Move
		if move != nil && move.Stage == infrav1.MoveDone && clusterOf(machine) == key && (!move.Since.Time.Before(s.since()) || time.Since(move.Since.Time) < noticeTime) {
			moved[machine.GetName()] = move.Since.Time
		}
	}
	for _, m := range c.machines {
		at, was := moved[m.Spec.InfrastructureRef.Name]
		switch {
		case !was, !m.Status.NodeRef.IsDefined(), !m.DeletionTimestamp.IsZero():
		case isDown(m) && !conditions.GetLastTransitionTime(m, clusterv1.MachineAvailableCondition).Time.Before(s.since()):
			return "Machine " + m.Name + " is not available after its migration"
		// The time of a move is in whole seconds.
		case time.Since(at) < noticeTime && (s.Heartbeat == nil || !s.Heartbeat(ctx, key, m.Status.NodeRef.Name).After(at.Add(time.Second))):
			return "the Node of " + m.Name + " has yet to report after its migration"
		}
	}
	return ""
}

// heartbeat implements [Planner.Heartbeat].
func (r *Reconciler) heartbeat(ctx context.Context, cluster client.ObjectKey, node string) time.Time {
	const limit = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	lease := &coordinationv1.Lease{}
	workload, err := r.Workloads.GetUncachedClient(ctx, cluster)
	if err != nil || workload.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: node}, lease) != nil || lease.Spec.RenewTime == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Time
}
