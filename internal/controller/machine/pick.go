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
func (s *machineScope[S]) pick(ctx context.Context) error {
	if err := s.Limits.NoClaims; err != nil {
		return err
	}
	claim := infrav1.MachineClaim{Claim: s.NewClaim()}
	if earlier := s.claim(); earlier != nil {
		claim.FailedAttempts = earlier.FailedAttempts
	}
	if err := s.requireNoStray(ctx); err != nil {
		return err
	}
	connection, err := s.driver()
	if err != nil {
		return err
	}
	// Without this, an instance would be held while the data is missing.
	if s.Backend.Hollow {
		_, err = s.nodeIdentity(ctx)
	} else {
		_, err = s.readBootstrapData(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.Account.PickAlone(ctx, func() error { return s.choose(ctx, connection, &claim) }); err != nil {
		return err
	}
	if err := s.record(ctx, claim); err != nil {
		s.reconciler.recent.remove(claim.ID, claim.Holder)
		return err
	}
	s.Follow(claim.ID)
	s.instance = nil
	s.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s on %s", claim.ID, claim.Server)
	return nil
}

// choose completes a new claim with the driver's choice.
func (s *machineScope[S]) choose(ctx context.Context, connection driver.MachineDriver[S], claim *infrav1.MachineClaim) error {
	// A machine of another account on the same server may have been quicker.
	for claim.ID == "" || !s.reconciler.recent.add(holdingOf(s.machine, claim), s.competesWith) {
		claim.ID = ""
		others, err := s.others(ctx, claim.FailedAttempts)
		if err != nil {
			return err
		}
		untried := others
		untried.Hold = func(id string) bool {
			return others.Hold(id) || slices.ContainsFunc(claim.FailedAttempts, func(a infrav1.FailedAttempt) bool { return a.ID == id })
		}
		choice, err := connection.Pick(ctx, s.requestFor(*claim), untried)
		// What has failed is tried again if nothing else fits, as when the spec names it.
		if driver.Is(err, driver.NoCapacity) && len(claim.FailedAttempts) > 0 {
			choice, err = connection.Pick(ctx, s.requestFor(*claim), others)
		}
		if err != nil {
			return err
		}
		claim.ID, claim.Host, claim.MemoryMiB, claim.DefaultErase = choice.ID, choice.Host, choice.MemoryMiB, choice.DefaultErase
	}
	return nil
}

func (s *machineScope[S]) others(ctx context.Context, failed []infrav1.FailedAttempt) (driver.Others, error) {
	holdings, err := s.otherClaims(ctx)
	if err != nil {
		return driver.Others{}, err
	}
	for _, picked := range s.reconciler.recent.list() {
		if _, stored := holdings[picked.ID]; !stored && s.competesWith(picked) {
			holdings[picked.ID] = picked
		}
	}
	reserved, err := s.reservedInstances(ctx)
	if err != nil {
		return driver.Others{}, err
	}
	others := driver.Others{Hold: func(id string) bool { return holdings[id].holder != "" || reserved[id] }}
	if loan := s.loan(); loan != nil && (holdings[loan.ID].holder == "" || holdings[loan.ID].leaving) {
		others.Endpoint = loan.ID
	}
	for _, h := range holdings {
		h.Sibling = !h.leaving && h.group == groupOf(s.machine)
		others.Peers = append(others.Peers, h.Peer)
	}
	for _, attempt := range failed {
		others.FailedHosts = append(others.FailedHosts, attempt.Host)
	}
	return others, nil
}

// reservedInstances leaves out the cluster's own hold on what this machine may borrow.
func (s *machineScope[S]) reservedInstances(ctx context.Context) (map[string]bool, error) {
	if !s.Backend.ReservesInstances {
		return nil, nil
	}
	var lender string
	if loan := s.loan(); loan != nil {
		lender = loan.Mark
	}
	return reservation.HeldInstances(ctx, s.Scope, lender)
}

func (s *machineScope[S]) record(ctx context.Context, claim infrav1.MachineClaim) error {
	needs, err := s.addressNeeds(claim.Host)
	if err != nil {
		return err
	}
	reported, err := s.nodeAddresses(ctx, needs)
	if err != nil {
		return err
	}
	return s.reconciler.Addresses.Pick(ctx, s.Scope, claim.Mark, needs, reported, func(addresses []infrav1.ClaimedAddress) error {
		claim.Addresses = addresses
		return s.Record(ctx, func() { s.machine.Binding().Claim = &claim })
	})
}
