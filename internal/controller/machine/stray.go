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

// strayError tells of an instance that bears this machine's name and is not the claimed one. That
// is what an old backup or `kubectl replace` leaves. Without the token, it cannot be proven ours.
type strayError struct {
	id string
	// reservation is set if only that says whose the instance is.
	reservation string
}

func (e *strayError) Error() string {
	if e.reservation != "" {
		return fmt.Sprintf("instance %s may come from a claim that this machine has lost: "+
			"restore spec.claim from a newer backup, release the instance with `nodeyard orphans`, or delete NodeyardReservation %s if it is someone else's", e.id, e.reservation)
	}
	return fmt.Sprintf("instance %s bears this machine's name, but the machine has no claim on it: "+
		"restore spec.claim from a newer backup, or release the instance with `nodeyard orphans` if no other management cluster uses it", e.id)
}

func isStray(err error) bool {
	_, is := errors.AsType[*strayError](err)
	return is
}

// requireNoStray must pass before an instance is taken, or the machine would be doubled. It also
// makes sure of a fresh survey.
func (p *pass[S]) requireNoStray(ctx context.Context) error {
	if p.surveyed {
		return nil
	}
	// A stray of a finished machine is old enough for any list to show.
	if !p.finished() {
		if err := p.RequireSurvey(); err != nil {
			return err
		}
	}
	if err := p.followSighting(ctx); err != nil {
		return err
	}
	if err := p.followLostReservations(ctx); err != nil {
		return err
	}
	suspects, err := p.suspects(ctx)
	if err != nil {
		return err
	}
	for _, id := range suspects {
		// The inventory may be behind on an instance that this machine has just given up.
		if _, err := p.requireNotHeld(ctx, id, false); err != nil {
			return err
		}
	}
	p.surveyed = true
	return nil
}

// requireNotHeld reads an instance that the claim does not name. taken says that a lost claim did.
func (p *pass[S]) requireNotHeld(ctx context.Context, id string, taken bool) (driver.Instance, error) {
	connection, err := p.driver()
	if err != nil {
		return driver.Instance{}, err
	}
	claim := infrav1.MachineClaim{Claim: p.NewClaim(), Taken: taken}
	claim.ID = id
	request := p.requestFor(claim)
	request.Claim.ProviderID = ""
	instance, err := connection.Read(ctx, request)
	if err != nil {
		return instance, err
	}
	p.Account.Note(instance)
	if instance.Holder == claim.Holder && (instance.Phase != driver.Quarantined || instance.MayStart) {
		p.Annotate(infrav1.LostClaimAnnotation, id+" "+p.Server())
		// Only a change in the inventory can help, as when capacity is lacking.
		return instance, &driver.Error{Class: driver.NoCapacity, Err: &strayError{id: id}}
	}
	return instance, nil
}

// sighting returns the stray that an earlier pass saw, or no ID.
func (p *pass[S]) sighting() (id, server string) {
	id, server, _ = strings.Cut(p.machine.GetAnnotations()[infrav1.LostClaimAnnotation], " ")
	return id, server
}

// followSighting forgets a stray only on proof that it is one no more, which no list gives.
func (p *pass[S]) followSighting(ctx context.Context) error {
	id, server := p.sighting()
	if id == "" {
		return nil
	}
	if !driver.SameServer(server, p.Server()) {
		return driver.Errorf(driver.Misconfigured,
			"instance %s on %s bears this machine's name, but the credentials now lead to %s: restore the earlier credentials, or remove the annotation %s if that instance is gone",
			id, server, p.Server(), infrav1.LostClaimAnnotation)
	}
	if _, err := p.requireNotHeld(ctx, id, true); err != nil {
		return err
	}
	p.Annotate(infrav1.LostClaimAnnotation, "")
	return nil
}

// forgetClaimedSighting is for a machine whose claim has been restored.
func (p *pass[S]) forgetClaimedSighting() {
	if id, _ := p.sighting(); id == p.claimedID() {
		p.Annotate(infrav1.LostClaimAnnotation, "")
	}
}

// followLostReservations finds the instances of lost claims through their reservations, also while
// they bear no name yet. It deletes the reservations of those that are gone.
func (p *pass[S]) followLostReservations(ctx context.Context) error {
	all, err := p.lostReservations(ctx)
	if err != nil {
		return err
	}
	for _, lost := range all {
		instance, err := p.requireNotHeld(ctx, lost.Spec.Instance, true)
		if driver.Is(err, driver.Misconfigured) {
			err = &driver.Error{Class: driver.NoCapacity, Err: &strayError{id: lost.Spec.Instance, reservation: lost.Name}}
		}
		gone := instance.Phase == driver.Absent || p.Backend.ReservesInstances
		if err == nil && gone && time.Since(lost.CreationTimestamp.Time) > p.SettleTime {
			err = reservation.Delete(ctx, p.Pass, &lost)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass[S]) lostReservations(ctx context.Context) ([]infrav1.NodeyardReservation, error) {
	if !p.Backend.StaticAddresses && !p.Backend.ReservesInstances {
		return nil, nil
	}
	return reservation.Lost(ctx, p.Pass)
}

// suspects returns the instances that no claim accounts for, and that may bear this machine's name.
func (p *pass[S]) suspects(ctx context.Context) ([]string, error) {
	ids := p.Account.MayBeHeldBy(kinds.Holder(p.machine), driver.Hostname(p.machine.GetName()))
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == p.claimedID() }); len(ids) == 0 {
		return nil, nil
	}
	others, err := p.otherClaims(ctx)
	return slices.DeleteFunc(ids, func(id string) bool { return others[id].Finished }), err
}

// requireNoStrayLeft keeps a deletion from leaking a stray. A machine that never had working
// credentials must still be deletable, so a back end that cannot be asked holds it up only if
// there has been a sign of a stray.
func (p *pass[S]) requireNoStrayLeft(ctx context.Context) error {
	var err error
	if p.Account == nil {
		err = p.connect(ctx)
	}
	if err == nil {
		err = p.requireNoStray(ctx)
	}
	if _, unaskable := errors.AsType[*driver.Error](err); !unaskable || isStray(err) {
		return err
	}
	lost, listErr := p.lostReservations(ctx)
	sighted, _ := p.sighting()
	// A Machine keeps the provider ID that `kubectl replace` takes from its infrastructure.
	bound := p.owner != nil && p.owner.Spec.ProviderID != ""
	if listErr == nil && p.claimedID() == "" && sighted == "" && len(lost) == 0 && !bound {
		return nil
	}
	return err
}
