package cluster

import (
	"cmp"
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// reconcileAddress sees to an endpoint that is only an address, at which the machines themselves answer.
func (s *clusterScope) reconcileAddress(ctx context.Context, plan driver.EndpointPlan, members controlPlane) error {
	// Until a machine depends on the claimed address, the user may still choose another.
	if claim := s.Claim(); claim != nil && s.host() != "" && s.host() != claim.ID && s.unused(members) {
		if err := s.dropAddress(ctx); err != nil {
			return err
		}
	}
	switch {
	case s.Claim() == nil && plan.FromControlPlane:
		// Hosted control planes share addresses, and their provider tells them apart.
		if s.synced = (&syncedEndpoint{external: true}); s.host() == "" {
			return nil
		}
		return s.publish(ctx, s.host())
	case s.Claim() == nil && s.host() != "":
		return s.useGivenEndpoint(ctx)
	case s.Claim() == nil:
		if err := s.pickAddress(ctx, plan.Range); err != nil {
			return err
		}
	}

	hold := s.reconciler.Addresses.Restore
	if s.host() == "" {
		hold = s.reconciler.Addresses.Reserve
	}
	if err := hold(ctx, s.Scope); driver.Is(err, driver.NotOurs) {
		// Saving the object starts the reconcile that picks another.
		return cmp.Or(s.dropAddress(ctx), err)
	} else if err != nil {
		return err
	}
	s.synced = &syncedEndpoint{}
	return s.publish(ctx, cmp.Or(s.host(), s.Claim().ID))
}

func (s *clusterScope) pickAddress(ctx context.Context, from *driver.AddressRange) error {
	if from == nil {
		return driver.ErrNoEndpointRange
	}
	if err := s.Limits.NoClaims; err != nil {
		return err
	}
	claim := s.NewClaim()
	// Giving an address back needs no credentials, so the claim does not keep them.
	claim.SecretName = ""
	needs := []driver.AddressNeed{{Slot: "endpoint", Range: from}}
	return s.reconciler.Addresses.Pick(ctx, s.Scope, claim.Mark, needs, nil, func(addresses []infrav1.ClaimedAddress) error {
		claim.Addresses = addresses
		claim.ID = driver.ClaimOf(claim).Addresses[0].Prefix.Addr().String()
		s.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim}
		return s.Save(ctx)
	})
}

func (s *clusterScope) dropAddress(ctx context.Context) error {
	if err := s.reconciler.Addresses.Release(ctx, s.Scope); err != nil {
		return err
	}
	s.infra.Binding().Claim = nil
	return s.Save(ctx)
}

// releaseAddress ends a deletion once no machine can answer at the address any more.
func (s *clusterScope) releaseAddress(ctx context.Context) error {
	if err := s.awaitControlPlaneGone(ctx); err != nil || (len(s.waitingFor) > 0 && !s.Abandoned()) {
		return err
	}
	if err := errors.Join(s.releaseEndpointInstance(ctx), s.reconciler.Addresses.Release(ctx, s.Scope)); err != nil {
		return err
	}
	return s.endDeletion(ctx)
}

// awaitControlPlaneGone goes by labels, because the Cluster and its Machines may have gone first.
func (s *clusterScope) awaitControlPlaneGone(ctx context.Context) error {
	inCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: s.infra.GetLabels()[clusterv1.ClusterNameLabel]}
	for _, kind := range s.Kinds.Machines {
		machines, err := kind.List(ctx, s.Live, client.InNamespace(s.infra.GetNamespace()), inCluster)
		if err != nil {
			return err
		}
		for _, machine := range machines {
			if memberOf(kind.Name, machine).standing != absent && !s.reconciler.isWorker(ctx, machine) {
				s.waitingFor = append(s.waitingFor, machine.GetName())
				s.RequeueWithin(s.Accounts.Options().RestInterval)
			}
		}
	}
	return nil
}
