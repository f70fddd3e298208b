package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// needsLoan is true for a cluster that has yet to choose the instance whose address is its endpoint.
func (p *pass[C]) needsLoan() bool {
	_, able := p.Account.Connection().(driver.EndpointInstancePicker[C])
	return able && p.Claim() == nil && p.host() == ""
}

// reconcileLoan sees to an endpoint that is the user's, or else the address of one instance. The
// cluster keeps that instance for life, and lends it to one control-plane machine at a time. Only
// the machine takes it on the back end.
func (p *pass[C]) reconcileLoan(ctx context.Context, picker driver.EndpointInstancePicker[C]) error {
	if loan := kinds.Loan(p.infra); loan != nil && p.host() != "" && p.host() != loan.InstanceAddress {
		if err := p.dropLoan(ctx); err != nil {
			return err
		}
	}
	if p.Claim() == nil {
		if err := p.recoverLoan(ctx); err != nil {
			return err
		}
	}
	if p.Claim() == nil && p.host() != "" {
		return p.useGivenEndpoint(ctx)
	}
	if p.Claim() == nil {
		if err := p.pickLoan(ctx, picker); err != nil {
			return err
		}
	}

	loan := p.infra.Binding().Claim
	switch err := reservation.Instance(p.Pass, loan.ID).Restore(ctx, p.Pass); {
	case driver.Is(err, driver.NotOurs) && p.host() == "":
		// Saving the object starts the pass that picks another.
		return cmp.Or(p.dropLoan(ctx), err)
	case driver.Is(err, driver.NotOurs):
		return driver.Errorf(driver.Misconfigured, "the endpoint is the address of %s, but %w: delete that object, or its NodeyardReservation if it is gone", loan.ID, err)
	case err != nil:
		return err
	}
	if seen, _ := p.Account.Instance(loan.ID); len(seen.Addresses) > 0 && !hasAddress(seen, loan.InstanceAddress) {
		return driver.Errorf(driver.Misconfigured, "the endpoint is %s, but %s now has the address %s: have it given the old one back, or create the cluster anew",
			loan.InstanceAddress, loan.ID, seen.Addresses[0])
	}
	fresh := p.host() == ""
	if err := p.publish(ctx, loan.InstanceAddress); err != nil {
		return err
	}
	if p.synced = (&syncedEndpoint{}); fresh {
		p.Event(ctx, corev1.EventTypeWarning, infrav1.SingleMachineEndpointReason, "%s", loanWarning(loan))
	}
	return nil
}

func loanWarning(loan *infrav1.ClusterClaim) string {
	return fmt.Sprintf("The endpoint %s is the address of %s alone, so it is not highly available: the cluster cannot be reached while that machine is down, "+
		"and would not survive its replacement, so an upgrade cannot finish. For a cluster that is to last, set spec.controlPlaneEndpoint.host to a load balancer or DNS name when you create it",
		loan.InstanceAddress, loan.ID)
}

func (p *pass[C]) pickLoan(ctx context.Context, picker driver.EndpointInstancePicker[C]) error {
	if err := p.Limits.NoClaims; err != nil {
		return err
	}
	if err := p.RequireSurvey(); err != nil {
		return err
	}
	held, err := p.heldInstances(ctx)
	if err != nil {
		return err
	}
	instance, err := picker.PickEndpointInstance(ctx, p.request(), func(id string) bool { return held[id] })
	if driver.Is(err, driver.Misconfigured) || driver.Is(err, driver.NoCapacity) {
		return fmt.Errorf("choosing the endpoint's instance by %sTemplate %s, which can be replaced but not edited: %w", p.machineKind().Name, p.template.GetName(), err)
	} else if err != nil {
		return err
	}
	return p.recordLoan(ctx, instance.ID, instance.Addresses[0].String())
}

func (p *pass[C]) recordLoan(ctx context.Context, id, address string) error {
	claim := p.NewClaim()
	// Giving the instance back needs no credentials, so the claim does not keep them.
	claim.ID, claim.SecretName, claim.SecretKey = id, "", ""
	p.infra.Binding().Claim = &infrav1.ClusterClaim{Claim: claim, InstanceAddress: address}
	return p.Save(ctx)
}

// recoverLoan deletes the reservations of a claim that was lost, as through `kubectl replace`. If
// the endpoint is still that instance's address, the cluster claims it anew.
func (p *pass[C]) recoverLoan(ctx context.Context) error {
	lost, err := reservation.Lost(ctx, p.Pass)
	if len(lost) == 0 || err != nil {
		return err
	}
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	for i := range lost {
		if err := reservation.Delete(ctx, p.Pass, &lost[i]); err != nil {
			return err
		}
	}
	if p.Deleting() {
		return nil
	}
	for _, gone := range lost {
		if seen, _ := p.Account.Instance(gone.Spec.ID); hasAddress(seen, p.host()) {
			return p.recordLoan(ctx, seen.ID, p.host())
		}
	}
	return nil
}

func hasAddress(instance driver.Instance, address string) bool {
	return slices.ContainsFunc(instance.Addresses, func(a netip.Addr) bool { return a.String() == address })
}

func (p *pass[C]) heldInstances(ctx context.Context) (map[string]bool, error) {
	held, err := reservation.HeldInstances(ctx, p.Pass, "")
	if err != nil {
		return nil, err
	}
	machines, err := p.machineKind().List(ctx, p.Everywhere)
	for _, machine := range machines {
		if claim := kinds.OwnClaim(machine); claim != nil {
			held[claim.ID] = true
		} else if id, err := p.Backend.InstanceID(machine.Binding().ProviderID, machine.StatedInstanceID()); err == nil {
			held[id] = true
		}
	}
	return held, err
}

func (p *pass[C]) dropLoan(ctx context.Context) error {
	if err := p.releaseLoan(ctx); err != nil {
		return err
	}
	p.infra.Binding().Claim = nil
	return p.Save(ctx)
}

func (p *pass[C]) releaseLoan(ctx context.Context) error {
	loan := kinds.Loan(p.infra)
	if loan == nil {
		return nil
	}
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	return reservation.Instance(p.Pass, loan.ID).Release(ctx, p.Pass)
}
