package machine

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/reservation"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// endpointInstance returns the cluster's claim on an instance that this machine may use, or nil.
func (s *machineScope) endpointInstance() *infrav1.ClusterClaim {
	if !s.inherits || s.infraCluster == nil || s.owner == nil || !util.IsControlPlaneMachine(s.owner) {
		return nil
	}
	return kinds.EndpointInstance(s.infraCluster)
}

func (s *machineScope) instanceLock() reservation.Lock {
	if endpoint := s.endpointInstance(); endpoint != nil && endpoint.ID == s.claimedID() {
		return reservation.EndpointInstance(s.Scope, endpoint.ID)
	}
	return reservation.Instance(s.Scope, s.claimedID())
}

// lock must succeed right before the claimed instance is taken. Its error is NotOurs if another
// claim was quicker.
func (s *machineScope) lock(ctx context.Context) error {
	// Anyone who may write a machine can write a claim, so that is no licence to take.
	if err := s.Limits.NoClaims; err != nil && !s.adopting() {
		return err
	}
	if err := s.requireOpenHost(ctx); err != nil {
		return err
	}
	if s.Backend.ReservesInstances {
		if err := s.RequireCurrent(ctx); err != nil {
			return err
		}
		if err := s.instanceLock().Take(ctx, s.Scope); err != nil {
			if driver.Is(err, driver.NotOurs) {
				s.reconciler.recent.addLost(s.claimedID())
			}
			return err
		}
	}
	if err := s.lockKept(ctx); err != nil {
		return err
	}
	return s.reconciler.Addresses.Reserve(ctx, s.Scope)
}

// restoreLocks makes a provisioned machine's reservations again.
func (s *machineScope) restoreLocks(ctx context.Context) error {
	if s.Backend.ReservesInstances {
		if err := s.instanceLock().Restore(ctx, s.Scope); driver.Is(err, driver.NotOurs) {
			s.Event(ctx, corev1.EventTypeWarning, "InstanceShared", "This machine holds an instance, but %v: if that object is gone, delete its NodeyardReservation", err)
		} else if err != nil {
			return err
		}
	}
	return s.reconciler.Addresses.Restore(ctx, s.Scope)
}

// unlock gives back all that the claim has reserved.
func (s *machineScope) unlock(ctx context.Context) error {
	if err := s.unlockInstance(ctx); err != nil {
		return err
	}
	return s.reconciler.Addresses.Release(ctx, s.Scope)
}

func (s *machineScope) unlockInstance(ctx context.Context) error {
	id := s.claimedID()
	if !s.Backend.ReservesInstances || id == "" {
		return nil
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	// The cluster may have gone since, so it cannot say which of the two was taken.
	return errors.Join(reservation.Instance(s.Scope, id).Release(ctx, s.Scope), reservation.EndpointInstance(s.Scope, id).Release(ctx, s.Scope))
}
