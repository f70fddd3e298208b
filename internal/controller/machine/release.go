package machine

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

func (s *machineScope) removeFinalizer(ctx context.Context) error {
	id := s.claimedID()
	kept, err := s.handOver(ctx)
	if err != nil {
		return err
	}
	if err := s.unlock(ctx); err != nil {
		return err
	}
	if err := s.RemoveFinalizer(ctx); err != nil || id == "" {
		return err
	}
	s.reconciler.recent.remove(id, kinds.Holder(s.machine))
	switch {
	case s.seen.Instance.Phase == driver.Quarantined:
		s.announceQuarantine(ctx)
	case kept:
	case s.seen.Ours:
		s.Event(ctx, corev1.EventTypeNormal, "ReleaseContinues",
			"%s, and the back end frees it when that ends. If that fails, `nodeyard doctor` reports it", lifecycle.Describe(s.seen.Instance))
	default:
		s.Event(ctx, corev1.EventTypeNormal, "Released", "%s is no longer held", id)
	}
	return nil
}

// announceQuarantine tells of an instance that stays held after its claim has ended.
func (s *machineScope) announceQuarantine(ctx context.Context) {
	s.Event(ctx, corev1.EventTypeWarning, "Quarantined", "%s, and was left in that state", lifecycle.Describe(s.seen.Instance))
}

// detached reads past the cache. A cluster lists a member and then checks that it is not leaving; a
// machine starts leaving and then checks the list. So at least one sees the other.
func (s *machineScope) detached(ctx context.Context) (bool, error) {
	for _, kind := range s.Kinds.Clusters {
		clusters, err := kind.List(ctx, s.Live, client.InNamespace(s.machine.GetNamespace()))
		if err != nil || slices.ContainsFunc(clusters, s.memberOf) {
			return false, err
		}
	}
	return true, nil
}

func (s *machineScope) member() infrav1.EndpointMember {
	return infrav1.EndpointMember{Kind: s.reconciler.Kind.Name, Name: s.machine.GetName()}
}

func (s *machineScope) memberOf(cluster infrav1.Cluster) bool {
	return kinds.OwnClaim(cluster) != nil && slices.Contains(cluster.Binding().Claim.Members, s.member())
}
