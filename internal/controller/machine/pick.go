package machine

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// pick chooses an instance and records the claim on it.
func (p *pass[S]) pick(ctx context.Context) error {
	var failed []infrav1.FailedAttempt
	if claim := p.claim(); claim != nil {
		failed = claim.FailedAttempts
	}
	if err := p.requireNoStray(ctx); err != nil {
		return err
	}
	driver, err := p.driver()
	if err != nil {
		return err
	}
	// Without this, an instance would be held while the data is missing.
	if _, err := p.readBootstrapData(ctx); err != nil {
		return err
	}
	taken, err := p.claimedByOthers(ctx)
	if err != nil {
		return err
	}
	for _, attempt := range failed {
		taken[attempt.ID] = kinds.Holder(p.machine)
	}

	claim, reserved := p.NewClaim(), &p.reconciler.reservations
	request := p.request()
	request.Claim = p.ForDriver(claim)
	for claim.ID == "" || !reserved.add(claim.ID) {
		if claim.ID, err = driver.Pick(ctx, request, func(id string) bool { return taken[id] != "" || reserved.has(id) }); err != nil {
			return err
		}
	}
	if err := p.Record(ctx, func() { p.machine.Binding().Claim = &infrav1.MachineClaim{Claim: claim, FailedAttempts: failed} }); err != nil {
		reserved.remove(claim.ID)
		return err
	}
	p.Follow(claim.ID)
	p.instance = nil
	p.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s on %s", claim.ID, claim.Server)
	return nil
}

// claimedByOthers maps the IDs that other machines hold, in any namespace, to those machines.
// A provider ID counts too: two Nodes must never share one, whatever became of its instance.
func (p *pass[S]) claimedByOthers(ctx context.Context) (map[string]string, error) {
	machines, err := p.reconciler.Kind.List(ctx, p.Everywhere)
	if err != nil {
		return nil, err
	}
	holders := map[string]string{}
	for _, other := range machines {
		if kinds.Holder(other) == kinds.Holder(p.machine) {
			continue
		}
		if claim := kinds.OwnClaim(other); claim != nil {
			holders[claim.ID] = claim.Holder
		} else if id, ok := p.Backend.InstanceID(other.Binding().ProviderID); ok && !p.adopting() {
			holders[id] = kinds.Holder(other)
		}
	}
	return holders, nil
}

// reservationTime is far longer than a cache lags.
const reservationTime = time.Minute

// reservations are the IDs that this process has picked, and whose claims the cache may not show yet.
type reservations struct {
	mu    sync.Mutex
	since map[string]time.Time
}

func (r *reservations) has(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.since[id]) < reservationTime
}

// add reports false if another machine was quicker.
func (r *reservations) add(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.since == nil {
		r.since = map[string]time.Time{}
	}
	if time.Since(r.since[id]) < reservationTime {
		return false
	}
	r.since[id] = time.Now()
	return true
}

func (r *reservations) remove(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.since, id)
}
