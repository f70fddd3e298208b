// Package address brings the static addresses that drivers ask for: from ranges, and from IPAM
// providers through IPAddressClaims. A NodeyardReservation is the lock on each.
//
// An address is written into the claim before its object is made, and its object is deleted before
// the claim ends. So a crash never leaves one that no claim names.
package address

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"path"
	"sync"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// recentTime is far longer than a cache lags.
const recentTime = time.Minute

// Allocator serves all controllers of a manager. Its zero value is ready for use.
type Allocator struct {
	mu sync.Mutex
	// recent holds addresses whose claims the cache may not show yet. It only spares conflicts.
	recent map[netip.Addr]time.Time
	// accepted holds the endpoints that users gave, from when they pass until their Clusters show that.
	accepted map[party]time.Time
}

// Pick chooses an address for each need that names a range, and an IPAddressClaim's name for each
// other. It then calls record, which must store them in a claim with that mark. avoid has
// addresses in use that the management cluster may not know of.
func (a *Allocator) Pick(ctx context.Context, s *scope.Scope, mark string, needs []driver.AddressNeed, avoid []string, record func([]infrav1.ClaimedAddress) error) error {
	var (
		picked []infrav1.ClaimedAddress
		used   addressSet
		err    error
	)
	for i, need := range needs {
		next := infrav1.ClaimedAddress{Slot: need.Slot}
		if need.Range == nil {
			next.IPAddressClaim = ipAddressClaimName(s.Object().GetName(), driver.Mark(mark), i)
			next.Pool = path.Join(need.Pool.APIGroup, need.Pool.Kind, need.Pool.Name)
			picked = append(picked, next)
			continue
		}
		if used == nil {
			if used, err = inUse(ctx, s.Everywhere, s.Kinds, s.Object()); err != nil {
				return err
			}
			for _, address := range avoid {
				used.add(address)
			}
		}
		if next.Address, err = a.take(need.Range, used); err != nil {
			break
		}
		next.Gateway = need.Range.Gateway
		picked = append(picked, next)
	}
	if err == nil {
		err = record(picked)
	}
	if err != nil {
		a.forget(picked)
	}
	return err
}

func (a *Allocator) take(from *driver.AddressRange, used map[netip.Addr]bool) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.recent == nil {
		a.recent = map[netip.Addr]time.Time{}
	}
	maps.DeleteFunc(a.recent, func(_ netip.Addr, since time.Time) bool { return time.Since(since) >= recentTime })
	prefix, err := firstFree(from, func(address netip.Addr) bool { return used[address] || !a.recent[address].IsZero() })
	if err != nil {
		return "", err
	}
	a.recent[prefix.Addr()] = time.Now()
	return prefix.String(), nil
}

func (a *Allocator) forget(addresses []infrav1.ClaimedAddress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, lock := range locksOf(addresses) {
		delete(a.recent, lock.address)
	}
}

// Release gives the claim's addresses back. Whatever used them must be gone.
func (a *Allocator) Release(ctx context.Context, s *scope.Scope) error {
	if s.Claim() == nil || len(s.Claim().Addresses) == 0 {
		return nil
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	a.forget(s.Claim().Addresses)
	return errors.Join(deleteReservations(ctx, s), deleteIPAddressClaims(ctx, s))
}

// Abandon has the claim's addresses outlive the object.
func (a *Allocator) Abandon(ctx context.Context, s *scope.Scope) error {
	if s.Claim() == nil {
		return nil
	}
	return errors.Join(a.Restore(ctx, s), orphanIPAddressClaims(ctx, s))
}
