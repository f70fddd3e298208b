package machine

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// maxPicks ends a reconcile in which every take is rejected.
const maxPicks = 8

// pick chooses an instance and its addresses, and records the claim on them.
func (s *machineScope) pick(ctx context.Context) error {
	if s.picks++; s.picks > maxPicks {
		return errNoProgress
	}
	if err := s.Limits.NoClaims; err != nil {
		return err
	}
	claim := infrav1.MachineClaim{Claim: s.NewClaim()}
	if earlier := s.claim(); earlier != nil {
		claim.FailedAttempts = earlier.FailedAttempts
	}
	backend, err := s.driver()
	if err != nil {
		return err
	}
	// Without this, an instance would be held while the data is missing.
	if _, err := s.readBootstrapData(ctx); err != nil {
		return err
	}
	if err := s.Account.PickAlone(ctx, func() error { return s.chooseForGroup(ctx, backend, &claim) }); err != nil {
		return err
	}
	if err := s.recordClaim(ctx, claim); err != nil {
		// A write that got no answer may have been stored, and nothing else would keep its devices from others.
		if attempted := s.claimedID() == claim.ID; len(claim.Devices) == 0 || !attempted || apierrors.IsConflict(err) {
			s.reconciler.recent.withdraw(claim.ID, claim.Holder)
		}
		return err
	}
	s.forgetInstance()
	s.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s on %s", claim.ID, claim.Server)
	return nil
}

// choose completes a new claim with the driver's choice.
func (s *machineScope) choose(ctx context.Context, backend driver.Driver, claim *infrav1.MachineClaim) error {
	for {
		claim.ID = ""
		fleet, err := s.fleet(ctx, claim.FailedAttempts)
		if err != nil {
			return err
		}
		untried := fleet
		untried.Held = func(id string) bool {
			return fleet.Held(id) || slices.ContainsFunc(claim.FailedAttempts, func(a infrav1.FailedAttempt) bool { return a.ID == id })
		}
		choice, err := backend.Pick(ctx, s.requestFor(*claim), untried)
		// What has failed is tried again if nothing else fits, as when the spec names it.
		if driver.Is(err, driver.NoCapacity) && len(claim.FailedAttempts) > 0 {
			choice, err = backend.Pick(ctx, s.requestFor(*claim), fleet)
		}
		if err != nil {
			return fleet.Explain(err)
		}
		choice.Record(claim)
		// A machine of another account on the same server may have been quicker.
		quicker := func(h holding) bool {
			return s.competesWith(h) && (overtakes(h.Peer, choice, fleet) || (s.inGroupWith(h) && !fleet.Held(h.ID)))
		}
		if s.reconciler.recent.add(holdingOf(s.machine, claim), quicker) {
			return nil
		}
	}
}

// overtakes reports whether another pick has the chosen ID, or has devices of the chosen host that were not counted.
func overtakes(other driver.Peer, choice driver.Choice, counted driver.Fleet) bool {
	sharesDevices := other.Host == choice.Host && len(other.Devices) > 0 && len(choice.Devices) > 0
	return other.ID == choice.ID || (sharesDevices && !counted.Held(other.ID))
}

func (s *machineScope) fleet(ctx context.Context, failed []infrav1.FailedAttempt) (driver.Fleet, error) {
	holdings, err := s.otherClaims(ctx)
	if err != nil {
		return driver.Fleet{}, err
	}
	for _, picked := range s.reconciler.recent.list() {
		// The cache may still show the ID's last holder, and the mere news that it is taken says nothing of devices.
		if stored, held := holdings[picked.ID]; s.competesWith(picked) && (!held || (len(picked.Devices) > 0 && !stored.Provisioned)) {
			holdings[picked.ID] = picked
		}
	}
	reserved, err := s.reservedInstances(ctx)
	if err != nil {
		return driver.Fleet{}, err
	}
	kept, err := s.keptIDs(ctx)
	if err != nil {
		return driver.Fleet{}, err
	}
	closed, err := s.ClosedHosts(ctx)
	if err != nil {
		return driver.Fleet{}, err
	}
	fleet := driver.Fleet{ClosedHosts: closed, Held: func(id string) bool {
		return holdings[id].holder != "" || reserved[id] || kept[id] || closed.Closed(id)
	}}
	if endpoint := s.endpointInstance(); endpoint != nil && (holdings[endpoint.ID].holder == "" || holdings[endpoint.ID].leaving) {
		fleet.Endpoint = endpoint.ID
	}
	for _, h := range holdings {
		h.Sibling = !h.leaving && h.group == groupOf(s.machine)
		if fleet.Peers = append(fleet.Peers, h.Peer); s.inGroupWith(h) {
			fleet.Group = append(fleet.Group, h.Peer)
		}
	}
	for _, attempt := range failed {
		fleet.FailedHosts = append(fleet.FailedHosts, attempt.Host)
	}
	fleet.FailureDomains, fleet.Grouped = s.failureDomains(), groupOf(s.machine).isManaged()
	fleet.Balanced = s.owner != nil && isBalanced(s.owner)
	fleet.Members, err = s.members(ctx, holdings)
	return fleet, err
}

// reservedInstances leaves out the cluster's own hold on what this machine may use.
func (s *machineScope) reservedInstances(ctx context.Context) (map[string]bool, error) {
	if !s.Backend.ReservesInstances {
		return nil, nil
	}
	var reservedBy string
	if endpoint := s.endpointInstance(); endpoint != nil {
		reservedBy = endpoint.Mark
	}
	return reservation.HeldInstances(ctx, s.Scope, reservedBy)
}

func (s *machineScope) recordClaim(ctx context.Context, claim infrav1.MachineClaim) error {
	needs, err := s.addressNeeds(claim)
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
