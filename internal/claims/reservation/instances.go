package reservation

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// Instance is the lock on an instance. It leaves the server out, which may go by several names.
func Instance(p *scope.Pass, id string) Lock { return Lock{p.Backend.Name + "-" + id, id} }

// Loan is the lock that a cluster's control-plane machines compete for while the cluster holds Instance.
func Loan(p *scope.Pass, id string) Lock { return Lock{Instance(p, id).Name + "-lent", id} }

// HeldInstances returns the IDs that reservations and clusters hold, but for those under one mark.
func HeldInstances(ctx context.Context, p *scope.Pass, exceptMark string) (map[string]bool, error) {
	var all infrav1.NodeyardReservationList
	if err := p.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	held := map[string]bool{}
	for i := range all.Items {
		r := &all.Items[i]
		if r.Spec.Mark != exceptMark && (r.Name == Instance(p, r.Spec.ID).Name || r.Name == Loan(p, r.Spec.ID).Name) {
			held[r.Spec.ID] = true
		}
	}
	// A cluster that has just been moved here has no reservation yet.
	for _, kind := range p.Kinds.Clusters {
		if kind.Backend != p.Backend.Name {
			continue
		}
		clusters, err := kind.List(ctx, p.Everywhere)
		if err != nil {
			return nil, err
		}
		for _, cluster := range clusters {
			if claim := kinds.Loan(cluster); claim != nil && claim.Mark != exceptMark {
				held[claim.ID] = true
			}
		}
	}
	return held, nil
}
