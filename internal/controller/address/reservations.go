package address

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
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

// lock is an address, and the pool that gave it out, if any. A pool's addresses are locked too,
// because IPAM providers free one as soon as its IPAddressClaim is asked to go, whatever finalizers it has.
type lock struct {
	address netip.Addr
	pool    string
}

func locksOf(claimed []infrav1.ClaimedAddress) []lock {
	var locks []lock
	for _, address := range claimed {
		if prefix, err := netip.ParsePrefix(address.Address); err == nil {
			locks = append(locks, lock{prefix.Addr(), address.Pool})
		}
	}
	return locks
}

// name leaves the server out, since two servers can share a network. Two pools may serve separate
// networks with the same addresses. Stored reservations are found by this name, so it must not change.
func (l lock) name() string {
	name := "address-" + strings.ReplaceAll(l.address.StringExpanded(), ":", "-")
	if l.pool == "" {
		return name
	}
	sum := sha256.Sum256([]byte(l.pool))
	return fmt.Sprintf("%s-pool-%x", name, sum[:4])
}

// read returns nil if there is no reservation.
func (l lock) read(ctx context.Context, reader client.Reader) (*infrav1.NodeyardReservation, error) {
	reservation := &infrav1.NodeyardReservation{}
	if err := reader.Get(ctx, client.ObjectKey{Name: l.name()}, reservation); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return reservation, nil
}

// Reserve must succeed right before the claim's addresses are first put to use. Its error is
// NotOurs if they must be picked again, and Misconfigured if a pool has given out one that is in use.
func (a *Allocator) Reserve(ctx context.Context, p *lifecycle.Pass) error {
	if len(p.Claim().Addresses) == 0 {
		return nil
	}
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	if err := requireIPAddressClaims(ctx, p); err != nil {
		return err
	}
	for _, l := range locksOf(p.Claim().Addresses) {
		err := requireNotInRange(ctx, p, l)
		if err == nil {
			err = reserve(ctx, p, l)
		}
		if l.pool != "" && backend.Is(err, backend.NotOurs) {
			return backend.Errorf(backend.Misconfigured,
				"the pool %s gave out an address that is in use, since %w: wait for that object to go, or take the address out of the pool", l.pool, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireNotInRange(ctx context.Context, p *lifecycle.Pass, l lock) error {
	if l.pool == "" {
		return nil
	}
	held, err := lock{address: l.address}.read(ctx, p.Live)
	if held == nil {
		return err
	}
	return taken(held)
}

// Restore makes the reservations of addresses in use again, which a move or a restore leaves behind.
func (a *Allocator) Restore(ctx context.Context, p *lifecycle.Pass) error {
	for _, l := range locksOf(p.Claim().Addresses) {
		held, err := l.read(ctx, p.Client)
		switch {
		case err != nil:
		case held == nil:
			if err = p.RequireCurrent(ctx); err == nil {
				err = reserve(ctx, p, l)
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

// LostReservations returns those that the object made on this server under a claim that it no longer has.
func LostReservations(ctx context.Context, p *lifecycle.Pass) ([]infrav1.NodeyardReservation, error) {
	var all infrav1.NodeyardReservationList
	if err := p.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	kind, err := p.Client.GroupVersionKindFor(p.Object())
	holder := kinds.Holder(p.Object())
	return slices.DeleteFunc(all.Items, func(r infrav1.NodeyardReservation) bool {
		current := p.Claim() != nil && p.Claim().ID == r.Spec.Instance
		return current || r.Spec.Holder != holder || r.Spec.HolderKind != kind.Kind || !backend.SameServer(r.Spec.Server, p.Server())
	}), err
}

// DeleteReservation deletes that very object, and not a later one of its name.
func DeleteReservation(ctx context.Context, p *lifecycle.Pass, reservation *infrav1.NodeyardReservation) error {
	err := p.Client.Delete(ctx, reservation, client.Preconditions{UID: &reservation.UID, ResourceVersion: &reservation.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("giving %s back: %w", reservation.Spec.ID, err)
	}
	return nil
}

// RequireUnreserved fails if a host that the user gave is an address that another object holds.
func (a *Allocator) RequireUnreserved(ctx context.Context, p *lifecycle.Pass, host string) error {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return nil //nolint:nilerr // A name is nobody's to reserve.
	}
	held, err := lock{address: address}.read(ctx, p.Client)
	if held == nil || held.Spec.Holder == kinds.Holder(p.Object()) {
		return err
	}
	return backend.Errorf(backend.Misconfigured,
		"the endpoint %s belongs to %s %s: remove or change controlPlaneEndpoint, or delete NodeyardReservation %s if its holder is gone for good",
		host, held.Spec.HolderKind, held.Spec.Holder, held.Name)
}

func reserve(ctx context.Context, p *lifecycle.Pass, l lock) error {
	kind, err := p.Client.GroupVersionKindFor(p.Object())
	if err != nil {
		return err
	}
	reservation := &infrav1.NodeyardReservation{
		ObjectMeta: metav1.ObjectMeta{Name: l.name()},
		Spec: infrav1.NodeyardReservationSpec{
			ID: l.address.String(), HolderKind: kind.Kind, Holder: p.Claim().Holder, Mark: p.Claim().Mark, Server: p.Claim().Server, Instance: p.Claim().ID,
		},
	}
	if err = p.Client.Create(ctx, reservation); apierrors.IsAlreadyExists(err) {
		err = p.Live.Get(ctx, client.ObjectKeyFromObject(reservation), reservation)
	}
	if err != nil {
		return fmt.Errorf("reserving %s: %w", l.address, err)
	}
	return requireOwn(p, reservation)
}

func requireOwn(p *lifecycle.Pass, held *infrav1.NodeyardReservation) error {
	if held.Spec.Mark != p.Claim().Mark {
		return taken(held)
	}
	return nil
}

func taken(held *infrav1.NodeyardReservation) error {
	return backend.Errorf(backend.NotOurs, "%s is reserved for %s %s", held.Spec.ID, held.Spec.HolderKind, held.Spec.Holder)
}

func deleteReservations(ctx context.Context, p *lifecycle.Pass) error {
	for _, l := range locksOf(p.Claim().Addresses) {
		held, err := l.read(ctx, p.Live)
		if held != nil && held.Spec.Mark == p.Claim().Mark {
			err = DeleteReservation(ctx, p, held)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
