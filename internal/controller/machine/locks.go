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

// loan returns the cluster's claim on an instance that this machine may borrow, or nil.
func (p *pass[S]) loan() *infrav1.ClusterClaim {
	if !p.inherits || p.infraCluster == nil || p.owner == nil || !util.IsControlPlaneMachine(p.owner) {
		return nil
	}
	return kinds.Loan(p.infraCluster)
}

func (p *pass[S]) instanceLock() reservation.Lock {
	if loan := p.loan(); loan != nil && loan.ID == p.claimedID() {
		return reservation.Loan(p.Pass, loan.ID)
	}
	return reservation.Instance(p.Pass, p.claimedID())
}

// lock must succeed right before the claimed instance is taken. Its error is NotOurs if another
// claim was quicker.
func (p *pass[S]) lock(ctx context.Context) error {
	if p.Backend.ReservesInstances {
		if err := p.RequireCurrent(ctx); err != nil {
			return err
		}
		if err := p.instanceLock().Take(ctx, p.Pass); err != nil {
			if driver.Is(err, driver.NotOurs) {
				p.reconciler.recent.addLost(p.claimedID())
			}
			return err
		}
	}
	return p.reconciler.Addresses.Reserve(ctx, p.Pass)
}

// restoreLocks makes a finished machine's reservations again.
func (p *pass[S]) restoreLocks(ctx context.Context) error {
	if p.Backend.ReservesInstances {
		if err := p.instanceLock().Restore(ctx, p.Pass); driver.Is(err, driver.NotOurs) {
			p.Event(ctx, corev1.EventTypeWarning, "InstanceShared", "This machine holds an instance, but %v: if that object is gone, delete its NodeyardReservation", err)
		} else if err != nil {
			return err
		}
	}
	return p.reconciler.Addresses.Restore(ctx, p.Pass)
}

// unlock gives back all that the claim has reserved.
func (p *pass[S]) unlock(ctx context.Context) error {
	if err := p.unlockInstance(ctx); err != nil {
		return err
	}
	return p.reconciler.Addresses.Release(ctx, p.Pass)
}

func (p *pass[S]) unlockInstance(ctx context.Context) error {
	id := p.claimedID()
	if !p.Backend.ReservesInstances || id == "" {
		return nil
	}
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	// The cluster may have gone since, so it cannot say which of the two was taken.
	return errors.Join(reservation.Instance(p.Pass, id).Release(ctx, p.Pass), reservation.Loan(p.Pass, id).Release(ctx, p.Pass))
}
