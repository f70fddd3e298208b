// Package reservation locks what no back end locks. The lock is a NodeyardReservation, named for
// what it holds. It is made after the claim and deleted before it, so a crash never leaves one that
// no claim names.
package reservation

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Lock names a reservation, and what it holds. Stored ones are found by name, so names must not change.
type Lock struct{ Name, ID string }

// Read returns nil if there is no reservation.
func (l Lock) Read(ctx context.Context, reader client.Reader) (*infrav1.NodeyardReservation, error) {
	reservation := &infrav1.NodeyardReservation{}
	if err := reader.Get(ctx, client.ObjectKey{Name: l.Name}, reservation); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return reservation, nil
}

// Take makes the reservation for the object's claim, which must be known to be current. Its error
// is NotOurs if another claim has it.
func (l Lock) Take(ctx context.Context, s *scope.Scope) error {
	kind, err := s.Client.GroupVersionKindFor(s.Object())
	if err != nil {
		return err
	}
	reservation := &infrav1.NodeyardReservation{
		ObjectMeta: metav1.ObjectMeta{Name: l.Name},
		Spec: infrav1.NodeyardReservationSpec{
			ID: l.ID, HolderKind: kind.Kind, Holder: s.Claim().Holder, Mark: s.Claim().Mark, Server: s.Claim().Server, Instance: s.Claim().ID,
		},
	}
	if err = s.Client.Create(ctx, reservation); apierrors.IsAlreadyExists(err) {
		err = s.Live.Get(ctx, client.ObjectKeyFromObject(reservation), reservation)
	}
	if err != nil {
		return fmt.Errorf("reserving %s: %w", l.ID, err)
	}
	return requireOwn(s, reservation)
}

// Restore is Take for what is in use already, whose reservation a move or a restore leaves behind.
// It costs no request while the reservation is there.
func (l Lock) Restore(ctx context.Context, s *scope.Scope) error {
	switch held, err := l.Read(ctx, s.Client); {
	case err != nil:
		return err
	case held != nil:
		return requireOwn(s, held)
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	return l.Take(ctx, s)
}

// Release deletes the reservation if it is that of the object's claim.
func (l Lock) Release(ctx context.Context, s *scope.Scope) error {
	held, err := l.Read(ctx, s.Live)
	if held == nil || held.Spec.Mark != s.Claim().Mark {
		return err
	}
	return Delete(ctx, s, held)
}

// Lost returns the reservations that the object made under a claim that it no longer has: on this
// server, or on any if the reconcile has not connected.
func Lost(ctx context.Context, s *scope.Scope) ([]infrav1.NodeyardReservation, error) {
	var all infrav1.NodeyardReservationList
	if err := s.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	kind, err := s.Client.GroupVersionKindFor(s.Object())
	holder := kinds.Holder(s.Object())
	return slices.DeleteFunc(all.Items, func(r infrav1.NodeyardReservation) bool {
		current := s.Claim() != nil && s.Claim().ID == r.Spec.Instance
		return current || r.Spec.Holder != holder || r.Spec.HolderKind != kind.Kind || (s.Server() != "" && !driver.SameServer(r.Spec.Server, s.Server()))
	}), err
}

// Delete deletes that very object, and not a later one of its name.
func Delete(ctx context.Context, s *scope.Scope, reservation *infrav1.NodeyardReservation) error {
	err := s.Client.Delete(ctx, reservation, client.Preconditions{UID: &reservation.UID, ResourceVersion: &reservation.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("releasing the reservation of %s: %w", reservation.Spec.ID, err)
	}
	return nil
}

// Taken is the error of meeting another claim's reservation.
func Taken(held *infrav1.NodeyardReservation) error {
	return driver.Errorf(driver.NotOurs, "%s is reserved for %s %s", held.Spec.ID, held.Spec.HolderKind, held.Spec.Holder)
}

func requireOwn(s *scope.Scope, held *infrav1.NodeyardReservation) error {
	if held.Spec.Mark != s.Claim().Mark {
		return Taken(held)
	}
	return nil
}
