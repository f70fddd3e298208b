package address

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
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

// reservation leaves the server out of the name, since two servers can share a network. Two pools
// may serve separate networks with the same addresses.
func (l lock) reservation() reservation.Lock {
	name := "address-" + strings.ReplaceAll(l.address.StringExpanded(), ":", "-")
	if l.pool != "" {
		sum := sha256.Sum256([]byte(l.pool))
		name = fmt.Sprintf("%s-pool-%x", name, sum[:4])
	}
	return reservation.Lock{Name: name, ID: l.address.String()}
}

// Reserve must succeed right before the claim's addresses are first put to use. Its error is
// NotOurs if they must be picked again, and Misconfigured if a pool has given out one that is in use.
func (a *Allocator) Reserve(ctx context.Context, s *scope.Scope) error {
	if len(s.Claim().Addresses) == 0 {
		return nil
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	if err := requireIPAddressClaims(ctx, s); err != nil {
		return err
	}
	for _, l := range locksOf(s.Claim().Addresses) {
		err := requireNotInRange(ctx, s, l)
		if err == nil {
			err = l.reservation().Take(ctx, s)
		}
		if l.pool != "" && driver.Is(err, driver.NotOurs) {
			return driver.Errorf(driver.Misconfigured,
				"the pool %s assigned an address that is already in use, because %w: wait until that object is deleted, or remove the address from the pool", l.pool, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireNotInRange(ctx context.Context, s *scope.Scope, l lock) error {
	if l.pool == "" {
		return nil
	}
	held, err := lock{address: l.address}.reservation().Read(ctx, s.Live)
	if held == nil {
		return err
	}
	return reservation.Taken(held)
}

// Restore makes the reservations of addresses in use again, which a move or a restore leaves behind.
func (a *Allocator) Restore(ctx context.Context, s *scope.Scope) error {
	var shared []string
	for _, l := range locksOf(s.Claim().Addresses) {
		if err := l.reservation().Restore(ctx, s); driver.Is(err, driver.NotOurs) {
			shared = append(shared, err.Error())
		} else if err != nil {
			return err
		}
	}
	if len(shared) > 0 {
		s.Event(ctx, corev1.EventTypeWarning, "AddressShared", "This object shares an address with another, because %s: if both objects are on the same network, replace one of them", strings.Join(shared, ", and "))
	}
	return nil
}

func deleteReservations(ctx context.Context, s *scope.Scope) error {
	for _, l := range locksOf(s.Claim().Addresses) {
		if err := l.reservation().Release(ctx, s); err != nil {
			return err
		}
	}
	return nil
}
