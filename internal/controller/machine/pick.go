package machine

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// pick chooses an instance and its addresses, and records the claim on them.
func (p *pass[S]) pick(ctx context.Context) error {
	if err := p.Limits.NoClaims; err != nil {
		return err
	}
	claim := infrav1.MachineClaim{Claim: p.NewClaim()}
	if earlier := p.claim(); earlier != nil {
		claim.FailedAttempts = earlier.FailedAttempts
	}
	if err := p.requireNoStray(ctx); err != nil {
		return err
	}
	connection, err := p.driver()
	if err != nil {
		return err
	}
	// Without this, an instance would be held while the data is missing.
	if p.Backend.Hollow {
		_, err = p.nodeIdentity(ctx)
	} else {
		_, err = p.readBootstrapData(ctx)
	}
	if err != nil {
		return err
	}
	if err := p.Account.PickAlone(ctx, func() error { return p.choose(ctx, connection, &claim) }); err != nil {
		return err
	}
	if err := p.record(ctx, claim); err != nil {
		p.reconciler.recent.remove(claim.ID, claim.Holder)
		return err
	}
	p.Follow(claim.ID)
	p.instance = nil
	p.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s on %s", claim.ID, claim.Server)
	return nil
}

// choose completes a new claim with the driver's choice.
func (p *pass[S]) choose(ctx context.Context, connection driver.MachineDriver[S], claim *infrav1.MachineClaim) error {
	// A machine of another account on the same server may have been quicker.
	for claim.ID == "" || !p.reconciler.recent.add(holdingOf(p.machine, claim), p.competesWith) {
		claim.ID = ""
		others, err := p.others(ctx, claim.FailedAttempts)
		if err != nil {
			return err
		}
		untried := others
		untried.Hold = func(id string) bool {
			return others.Hold(id) || slices.ContainsFunc(claim.FailedAttempts, func(a infrav1.FailedAttempt) bool { return a.ID == id })
		}
		choice, err := connection.Pick(ctx, p.requestFor(*claim), untried)
		// What has failed is tried again if nothing else fits, as when the spec names it.
		if driver.Is(err, driver.NoCapacity) && len(claim.FailedAttempts) > 0 {
			choice, err = connection.Pick(ctx, p.requestFor(*claim), others)
		}
		if err != nil {
			return err
		}
		claim.ID, claim.Host, claim.MemoryMiB, claim.DefaultErase = choice.ID, choice.Host, choice.MemoryMiB, choice.DefaultErase
	}
	return nil
}

func (p *pass[S]) others(ctx context.Context, failed []infrav1.FailedAttempt) (driver.Others, error) {
	holdings, err := p.otherClaims(ctx)
	if err != nil {
		return driver.Others{}, err
	}
	for _, picked := range p.reconciler.recent.list() {
		if _, stored := holdings[picked.ID]; !stored && p.competesWith(picked) {
			holdings[picked.ID] = picked
		}
	}
	reserved, err := p.reservedInstances(ctx)
	if err != nil {
		return driver.Others{}, err
	}
	others := driver.Others{Hold: func(id string) bool { return holdings[id].holder != "" || reserved[id] }}
	if loan := p.loan(); loan != nil && (holdings[loan.ID].holder == "" || holdings[loan.ID].leaving) {
		others.Endpoint = loan.ID
	}
	for _, h := range holdings {
		h.Sibling = !h.leaving && h.group == groupOf(p.machine)
		others.Peers = append(others.Peers, h.Peer)
	}
	for _, attempt := range failed {
		others.FailedHosts = append(others.FailedHosts, attempt.Host)
	}
	return others, nil
}

// reservedInstances leaves out the cluster's own hold on what this machine may borrow.
func (p *pass[S]) reservedInstances(ctx context.Context) (map[string]bool, error) {
	if !p.Backend.ReservesInstances {
		return nil, nil
	}
	var lender string
	if loan := p.loan(); loan != nil {
		lender = loan.Mark
	}
	return reservation.HeldInstances(ctx, p.Pass, lender)
}

func (p *pass[S]) record(ctx context.Context, claim infrav1.MachineClaim) error {
	needs, err := p.addressNeeds(claim.Host)
	if err != nil {
		return err
	}
	reported, err := p.nodeAddresses(ctx, needs)
	if err != nil {
		return err
	}
	return p.reconciler.Addresses.Pick(ctx, p.Pass, claim.Mark, needs, reported, func(addresses []infrav1.ClaimedAddress) error {
		claim.Addresses = addresses
		return p.Record(ctx, func() { p.machine.Binding().Claim = &claim })
	})
}
