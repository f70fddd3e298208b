package reservation

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// Instance is the lock on an instance. It leaves the server out, which may go by several names.
func Instance(s *scope.Scope, id string) Lock { return Lock{s.Backend.Name + "-" + id, id} }

// EndpointInstance is the lock that a cluster's control-plane machines compete for while the cluster
// holds Instance. Its name is stored, so the suffix must not change.
func EndpointInstance(s *scope.Scope, id string) Lock {
	return Lock{Instance(s, id).Name + "-lent", id}
}

// HeldInstances returns the IDs that reservations and clusters hold, but for those under one mark.
func HeldInstances(ctx context.Context, s *scope.Scope, exceptMark string) (map[string]bool, error) {
	var all infrav1.NodeyardReservationList
	if err := s.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	held := map[string]bool{}
	for i := range all.Items {
		r := &all.Items[i]
		if r.Spec.Mark != exceptMark && (r.Name == Instance(s, r.Spec.ID).Name || r.Name == EndpointInstance(s, r.Spec.ID).Name) {
			held[r.Spec.ID] = true
		}
	}
	// A cluster that has just been moved here has no reservation yet.
	for _, kind := range s.Kinds.Clusters {
		if kind.Backend != s.Backend.Name {
			continue
		}
		clusters, err := kind.List(ctx, s.Everywhere)
		if err != nil {
			return nil, err
		}
		for _, cluster := range clusters {
			if claim := kinds.EndpointInstance(cluster); claim != nil && claim.Mark != exceptMark {
				held[claim.ID] = true
			}
		}
	}
	return held, nil
}
