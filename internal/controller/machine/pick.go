package machine

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// pick chooses an instance and records the claim on it. The outcome is set if it must not pick.
func (p *pass[S]) pick(ctx context.Context) (outcome, error) {
	var failed []infrav1.FailedAttempt
	if claim := p.claim(); claim != nil {
		failed = claim.FailedAttempts
	}
	if err := p.RequireSurvey(); err != nil {
		return outcome{}, err
	}
	driver, err := p.driver()
	if err != nil {
		return outcome{}, err
	}
	if lost, err := p.lostInstance(ctx, driver); lost != "" || err != nil {
		return outcome{phase: infrav1.MachinePending, reason: infrav1.ClaimLostReason, seeking: true, message: fmt.Sprintf(
			"Instance %s bears this machine's name, but the machine has no claim on it, so no second one is taken. "+
				"Restore spec.claim from a backup, or release the instance by hand if no other management cluster uses it", lost)}, err
	}
	// Without this, an instance would be held while the data is missing.
	if _, err := p.readBootstrapData(ctx); err != nil {
		return outcome{}, err
	}
	taken, err := p.claimedByOthers(ctx)
	if err != nil {
		return outcome{}, err
	}
	for _, attempt := range failed {
		taken[attempt.ID] = kinds.Holder(p.machine)
	}

	claim, reserved := p.NewClaim(), &p.reconciler.reservations
	request := p.request()
	request.Claim = p.ForDriver(claim)
	for claim.ID == "" || !reserved.add(claim.ID) {
		if claim.ID, err = driver.Pick(ctx, request, func(id string) bool { return taken[id] != "" || reserved.has(id) }); err != nil {
			return outcome{}, err
		}
	}
	if err := p.Record(ctx, func() { p.machine.Binding().Claim = &infrav1.MachineClaim{Claim: claim, FailedAttempts: failed} }); err != nil {
		reserved.remove(claim.ID)
		return outcome{}, err
	}
	p.Follow(claim.ID)
	p.instance = nil
	p.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s on %s", claim.ID, claim.Server)
	return outcome{}, nil
}

// lostInstance returns an instance that bears this machine's name although the machine holds none.
func (p *pass[S]) lostInstance(ctx context.Context, driver backend.MachineDriver[S]) (string, error) {
	for _, id := range p.Account.HeldBy(kinds.Holder(p.machine)) {
		// The inventory may be behind on an instance that this machine has just given up.
		claim := p.NewClaim()
		claim.ID = id
		instance, err := driver.Read(ctx, p.ForDriver(claim))
		if err != nil {
			return "", err
		}
		p.Account.Note(instance)
		if instance.Holder == claim.Holder && instance.Phase != backend.Quarantined {
			return id, nil
		}
	}
	return "", nil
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
