package remediation

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodeState is what a look at a Machine's Node can show.
type nodeState int

const (
	// unready also stands for a Node that does not exist.
	unready nodeState = iota
	ready
	// unreadable: the workload cluster cannot be asked, as for a moment after each start of the manager.
	unreadable
)

// sight is a Node's state, and since when this process has seen it so.
type sight struct {
	state nodeState
	since time.Time
}

func (s *remediationScope) readNode(ctx context.Context) {
	if s.machine == nil {
		return
	}
	workload, err := s.Workloads.GetUncachedClient(ctx, client.ObjectKeyFromObject(s.cluster))
	if err == nil {
		s.node, s.namesake, err = nodeOf(ctx, workload, s.machine)
	}
	if err == nil {
		s.workload = workload
	}

	// A Machine that is known to have no Node needs no look.
	nodeless := !s.machine.Status.NodeRef.IsDefined() || s.nodeDeleted()
	switch {
	case s.node != nil && util.IsNodeReady(s.node):
		s.sight.state = ready
	case err != nil && !nodeless:
		s.sight.state = unreadable
	}
	s.sight.since = time.Now()
	key := client.ObjectKeyFromObject(s.request)
	stored, _ := s.sights.Load(key)
	if last, seen := stored.(sight); seen && last.state == s.sight.state {
		s.sight = last
	}
	s.sights.Store(key, s.sight)
}

// restartSight has the Node's state count as new.
func (s *remediationScope) restartSight() {
	s.sight.since = time.Now()
	s.sights.Store(client.ObjectKeyFromObject(s.request), s.sight)
}

func (s *remediationScope) nodeDeleted() bool {
	return conditions.GetReason(s.machine, clusterv1.MachineHealthCheckSucceededCondition) == clusterv1.MachineHealthCheckNodeDeletedReason
}

// nodeOf returns nil if the Machine has no Node. A Node of that name may be a later machine's.
func nodeOf(ctx context.Context, workload client.Reader, machine *clusterv1.Machine) (own *corev1.Node, namesake bool, err error) {
	if !machine.Status.NodeRef.IsDefined() {
		return nil, false, nil
	}
	node := &corev1.Node{}
	if err := workload.Get(ctx, client.ObjectKey{Name: machine.Status.NodeRef.Name}, node); err != nil || node.Spec.ProviderID != machine.Spec.ProviderID {
		return nil, node.Spec.ProviderID != "", client.IgnoreNotFound(err)
	}
	return node, false, nil
}

// reportedSince asks for a heartbeat, since a Node goes on looking Ready for a while after its power is cut.
func reportedSince(node *corev1.Node, since *metav1.Time) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue && !c.LastHeartbeatTime.Before(since)
	})
}
