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
func (p *pass[C]) reconcileAddress(ctx context.Context, plan driver.EndpointPlan, members controlPlane) error {
	// Until a machine depends on the claimed address, the user may still choose another.
	if claim := p.Claim(); claim != nil && p.host() != "" && p.host() != claim.ID && p.unused(members) {
		if err := p.dropAddress(ctx); err != nil {
			return err
		}
	}
	switch {
	case p.Claim() == nil && plan.FromControlPlane:
		// Hosted control planes share addresses, and their provider tells them apart.
		if p.synced = (&syncedEndpoint{external: true}); p.host() == "" {
			return nil
		}
		return p.publish(ctx, p.host())
	case p.Claim() == nil && p.host() != "":
		return p.useGivenEndpoint(ctx)
	case p.Claim() == nil:
		if err := p.pickAddress(ctx, plan.Range); err != nil {
			return err
		}
	}

	hold := p.reconciler.Addresses.Restore
	if p.host() == "" {
		hold = p.reconciler.Addresses.Reserve
	}
	if err := hold(ctx, p.Pass); driver.Is(err, driver.NotOurs) {
		// Saving the object starts the pass that picks another.
		return cmp.Or(p.dropAddress(ctx), err)
	} else if err != nil {
		return err
	}
	p.synced = &syncedEndpoint{}
	return p.publish(ctx, cmp.Or(p.host(), p.Claim().ID))
}

func (p *pass[C]) pickAddress(ctx context.Context, from *driver.AddressRange) error {
	if from == nil {
		return driver.ErrNoEndpointRange
	}
	if err := p.Limits.NoClaims; err != nil {
		return err
	}
	claim := p.NewClaim()
	// Giving an address back needs no credentials, so the claim does not keep them.
	claim.SecretName = ""
	needs := []driver.AddressNeed{{Slot: "endpoint", Range: from}}
	return p.reconciler.Addresses.Pick(ctx, p.Pass, claim.Mark, needs, nil, func(addresses []infrav1.ClaimedAddress) error {
		claim.Addresses = addresses
		claim.ID = p.ForDriver(claim).Addresses[0].Prefix.Addr().String()
		p.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim}
		return p.Save(ctx)
	})
}

func (p *pass[C]) dropAddress(ctx context.Context) error {
	if err := p.reconciler.Addresses.Release(ctx, p.Pass); err != nil {
		return err
	}
	p.infra.Binding().Claim = nil
	return p.Save(ctx)
}

// releaseAddress ends a deletion once no machine can answer at the address any more.
func (p *pass[C]) releaseAddress(ctx context.Context) error {
	if err := p.awaitControlPlaneGone(ctx); err != nil || (len(p.waitingFor) > 0 && !p.Abandoned()) {
		return err
	}
	if err := errors.Join(p.releaseLoan(ctx), p.reconciler.Addresses.Release(ctx, p.Pass)); err != nil {
		return err
	}
	return p.Finish(ctx)
}

// awaitControlPlaneGone goes by labels, because the Cluster and its Machines may have gone first.
func (p *pass[C]) awaitControlPlaneGone(ctx context.Context) error {
	inCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: p.infra.GetLabels()[clusterv1.ClusterNameLabel]}
	for _, kind := range p.Kinds.Machines {
		machines, err := kind.List(ctx, p.Live, client.InNamespace(p.infra.GetNamespace()), inCluster)
		if err != nil {
			return err
		}
		for _, machine := range machines {
			if memberOf(kind.Name, machine).standing != absent && !p.reconciler.isWorker(ctx, machine) {
				p.waitingFor = append(p.waitingFor, machine.GetName())
				p.RequeueWithin(p.Accounts.Options().RestInterval)
			}
		}
	}
	return nil
}
