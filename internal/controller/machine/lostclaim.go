package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// lostClaimError tells of an instance that bears this machine's name and is not the claimed one. That
// is what an old backup or `kubectl replace` leaves. Without the token, it cannot be proven ours.
type lostClaimError struct {
	id string
	// reservation is set if only that says whose the instance is.
	reservation string
}

func (e *lostClaimError) Error() string {
	if e.reservation != "" {
		return fmt.Sprintf("instance %s may come from a claim that this machine has lost: "+
			"restore spec.claim from a newer backup, release the instance with `nodeyard orphans`, or delete NodeyardReservation %s if the instance belongs to someone else", e.id, e.reservation)
	}
	return fmt.Sprintf("instance %s is marked with this machine's name, but the machine has no claim on it: "+
		"restore spec.claim from a newer backup, or release the instance with `nodeyard orphans` if no other management cluster uses it", e.id)
}

func isLostClaim(err error) bool {
	_, is := errors.AsType[*lostClaimError](err)
	return is
}

func (s *machineScope) searchLostClaims(ctx context.Context) (err error) {
	if s.Deleting() {
		err = s.requireNoLostClaimLeft(ctx)
	} else {
		err = s.requireNoLostClaim(ctx)
	}
	s.seen.NoLostClaim = err == nil
	return err
}

// requireNoLostClaim also makes sure that a pick has a fresh list of everything.
func (s *machineScope) requireNoLostClaim(ctx context.Context) error {
	// What a provisioned machine has lost is old enough for any list to show.
	if !s.provisioned() {
		if err := s.RequireFullList(); err != nil {
			return err
		}
	}
	if err := s.followSighting(ctx); err != nil {
		return err
	}
	if err := s.followLostReservations(ctx); err != nil {
		return err
	}
	suspects, err := s.suspects(ctx)
	if err != nil {
		return err
	}
	for _, id := range suspects {
		// The inventory may be behind on an instance that this machine has just given up.
		if _, err := s.requireNotHeld(ctx, id, false); err != nil {
			return err
		}
	}
	return nil
}

// requireNotHeld reads an instance that the claim does not name. taken says that a lost claim did.
func (s *machineScope) requireNotHeld(ctx context.Context, id string, taken bool) (driver.Instance, error) {
	backend, err := s.driver()
	if err != nil {
		return driver.Instance{}, err
	}
	claim := infrav1.MachineClaim{Claim: s.NewClaim(), Taken: taken}
	claim.ID = id
	request := s.requestFor(claim)
	request.Claim.ProviderID = ""
	instance, err := backend.Read(ctx, request)
	if err != nil {
		return instance, err
	}
	s.Account.Note(instance)
	if instance.Holder == claim.Holder && (instance.Phase != driver.Quarantined || instance.MayStart) {
		if kept, err := s.isKept(ctx, instance); kept || err != nil {
			return instance, err
		}
		s.Annotate(infrav1.LostClaimAnnotation, id+" "+s.Server())
		// Only a change in the inventory can help, as when capacity is lacking.
		return instance, &driver.Error{Class: driver.NoCapacity, Err: &lostClaimError{id: id}}
	}
	return instance, nil
}

// sighting returns the instance of a lost claim that an earlier reconcile saw, or no ID.
func (s *machineScope) sighting() (id, server string) {
	id, server, _ = strings.Cut(s.machine.GetAnnotations()[infrav1.LostClaimAnnotation], " ")
	return id, server
}

// followSighting forgets that instance only on proof that it is gone, which no list gives.
func (s *machineScope) followSighting(ctx context.Context) error {
	id, server := s.sighting()
	if id == "" {
		return nil
	}
	if !driver.SameServer(server, s.Server()) {
		return driver.Errorf(driver.Misconfigured,
			"instance %s on %s is marked with this machine's name, but the credentials now point to %s: restore the earlier credentials, or remove the annotation %s if that instance is gone",
			id, server, s.Server(), infrav1.LostClaimAnnotation)
	}
	if _, err := s.requireNotHeld(ctx, id, true); err != nil {
		return err
	}
	s.Annotate(infrav1.LostClaimAnnotation, "")
	return nil
}

// forgetClaimedSighting is for a machine whose claim has been restored.
func (s *machineScope) forgetClaimedSighting() {
	if id, _ := s.sighting(); id == s.claimedID() {
		s.Annotate(infrav1.LostClaimAnnotation, "")
	}
}

// followLostReservations finds the instances of lost claims through their reservations, also while
// they bear no name yet. It deletes the reservations of those that are gone.
func (s *machineScope) followLostReservations(ctx context.Context) error {
	all, err := s.lostReservations(ctx)
	if err != nil {
		return err
	}
	for _, lost := range all {
		instance, err := s.requireNotHeld(ctx, lost.Spec.Instance, true)
		if driver.Is(err, driver.Misconfigured) {
			err = &driver.Error{Class: driver.NoCapacity, Err: &lostClaimError{id: lost.Spec.Instance, reservation: lost.Name}}
		}
		gone := instance.Phase == driver.Absent || s.Backend.ReservesInstances
		if err == nil && gone && time.Since(lost.CreationTimestamp.Time) > s.SettleTime {
			err = reservation.Delete(ctx, s.Scope, &lost)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *machineScope) lostReservations(ctx context.Context) ([]infrav1.NodeyardReservation, error) {
	if !s.Backend.StaticAddresses() && !s.Backend.ReservesInstances {
		return nil, nil
	}
	return reservation.Lost(ctx, s.Scope)
}

// suspects returns the instances that no claim accounts for, and that may bear this machine's name.
func (s *machineScope) suspects(ctx context.Context) ([]string, error) {
	ids := s.Account.MayBeHeldBy(kinds.Holder(s.machine), driver.Hostname(s.machine.GetName()))
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == s.claimedID() }); len(ids) == 0 {
		return nil, nil
	}
	others, err := s.otherClaims(ctx)
	return slices.DeleteFunc(ids, func(id string) bool { return others[id].Provisioned }), err
}

// requireNoLostClaimLeft keeps a deletion from leaking an instance. A machine that never had working
// credentials must still be deletable, so a back end that cannot be asked holds it up only if
// there has been a sign of a lost claim.
func (s *machineScope) requireNoLostClaimLeft(ctx context.Context) error {
	var err error
	if s.Account == nil {
		err = s.connect(ctx)
	}
	if err == nil {
		err = s.requireNoLostClaim(ctx)
	}
	if _, unaskable := errors.AsType[*driver.Error](err); !unaskable || isLostClaim(err) {
		return err
	}
	lost, listErr := s.lostReservations(ctx)
	sighted, _ := s.sighting()
	// A Machine keeps the provider ID that `kubectl replace` takes from its infrastructure.
	bound := s.owner != nil && s.owner.Spec.ProviderID != ""
	if listErr == nil && s.claimedID() == "" && sighted == "" && len(lost) == 0 && !bound {
		return nil
	}
	return err
}
