package address

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/lifecycle"
)

// reservationName leaves the server out: two servers can share a network. Stored reservations are
// found by this name, so it must not change.
func reservationName(address netip.Addr) string {
	return "address-" + strings.ReplaceAll(address.StringExpanded(), ":", "-")
}

// readReservation returns nil if the address has none.
func readReservation(ctx context.Context, reader client.Reader, address netip.Addr) (*infrav1.NodeyardReservation, error) {
	reservation := &infrav1.NodeyardReservation{}
	if err := reader.Get(ctx, client.ObjectKey{Name: reservationName(address)}, reservation); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return reservation, nil
}

// Reserve must succeed right before the claim's addresses are first put to use. Its error is
// NotOurs if someone else has one of them.
func (a *Allocator) Reserve(ctx context.Context, p *lifecycle.Pass) error {
	addresses := fromRanges(p.Claim().Addresses)
	if len(addresses) == 0 {
		return nil
	}
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	for _, address := range addresses {
		if err := reserve(ctx, p, address); err != nil {
			return err
		}
	}
	return nil
}

// Restore makes the reservations of addresses in use again, which a move or a restore leaves behind.
func (a *Allocator) Restore(ctx context.Context, p *lifecycle.Pass) error {
	for _, address := range fromRanges(p.Claim().Addresses) {
		held, err := readReservation(ctx, p.Client, address)
		switch {
		case err != nil:
		case held == nil:
			if err = p.RequireCurrent(ctx); err == nil {
				err = reserve(ctx, p, address)
			}
		default:
			err = requireOwn(p, held)
		}
		if backend.Is(err, backend.NotOurs) {
			p.Event(ctx, corev1.EventTypeWarning, "AddressShared", "This object uses an address, but %v: if both are on one network, replace one of them", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// RequireUnreserved fails if a host that the user gave is an address that another object holds.
func (a *Allocator) RequireUnreserved(ctx context.Context, p *lifecycle.Pass, host string) error {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return nil //nolint:nilerr // A name is nobody's to reserve.
	}
	held, err := readReservation(ctx, p.Client, address)
	if held == nil || held.Spec.Holder == kinds.Holder(p.Object()) {
		return err
	}
	return backend.Errorf(backend.Misconfigured,
		"the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint, or delete NodeyardReservation %s if its holder is gone for good",
		host, held.Spec.HolderKind, held.Spec.Holder, held.Name)
}

func reserve(ctx context.Context, p *lifecycle.Pass, address netip.Addr) error {
	kind, err := p.Client.GroupVersionKindFor(p.Object())
	if err != nil {
		return err
	}
	reservation := &infrav1.NodeyardReservation{
		ObjectMeta: metav1.ObjectMeta{Name: reservationName(address)},
		Spec:       infrav1.NodeyardReservationSpec{ID: address.String(), HolderKind: kind.Kind, Holder: p.Claim().Holder, Mark: p.Claim().Mark},
	}
	if err = p.Client.Create(ctx, reservation); apierrors.IsAlreadyExists(err) {
		err = p.Live.Get(ctx, client.ObjectKeyFromObject(reservation), reservation)
	}
	if err != nil {
		return fmt.Errorf("reserving %s: %w", address, err)
	}
	return requireOwn(p, reservation)
}

func requireOwn(p *lifecycle.Pass, held *infrav1.NodeyardReservation) error {
	if held.Spec.Mark != p.Claim().Mark {
		return backend.Errorf(backend.NotOurs, "%s is reserved for %s %s", held.Spec.ID, held.Spec.HolderKind, held.Spec.Holder)
	}
	return nil
}

func deleteReservations(ctx context.Context, p *lifecycle.Pass) error {
	for _, address := range fromRanges(p.Claim().Addresses) {
		held, err := readReservation(ctx, p.Live, address)
		if held != nil && held.Spec.Mark == p.Claim().Mark {
			err = client.IgnoreNotFound(p.Client.Delete(ctx, held, client.Preconditions{UID: &held.UID}))
		}
		if err != nil {
			return fmt.Errorf("giving %s back: %w", address, err)
		}
	}
	return nil
}
