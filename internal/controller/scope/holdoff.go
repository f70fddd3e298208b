package scope

import (
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

const firstRetry = time.Second

// holdoff remembers a failed pass. A requeue delay is not enough: recording a call changes the
// object, and that event alone would start the next attempt at once.
type holdoff struct {
	err   error
	wait  time.Duration
	until time.Time

	generation int64
	account    string
	inputs     string
}

func (p *Pass) heldOff() error {
	p.mu.Lock()
	last, failed := p.holdoffs[client.ObjectKeyFromObject(p.object)]
	p.mu.Unlock()
	unchanged := p.object.GetGeneration() <= last.generation && p.Account.Fingerprint() == last.account && p.inputs() == last.inputs
	if !failed || !unchanged || !time.Now().Before(last.until) {
		return nil
	}
	p.RequeueWithin(time.Until(last.until))
	return last.err
}

// scheduleRetry decides when the back end is next called for this object. Trouble with the account
// as a whole needs no retry here: the account wakes everyone when it is over.
func (p *Pass) scheduleRetry(err error) {
	// A pass that waited, or worked from a stale object, says nothing of the last failure.
	if !p.entered || errors.Is(err, account.ErrNotYet) || !reportable(err) {
		return
	}
	key, longest := client.ObjectKeyFromObject(p.object), p.Accounts.Options().RestInterval
	// An account wakes subscribers under its own lock, so it must not be called under ours.
	inputs := p.inputs()
	p.mu.Lock()
	defer p.mu.Unlock()
	classified, failed := errors.AsType[*driver.Error](err)
	// Having started a task is no success yet, and must not shorten the wait after its failure.
	if call := p.inFlight(); !failed && call != nil && call.Task != "" {
		last := p.holdoffs[key]
		last.until = time.Time{}
		p.holdoffs[key] = last
		return
	}
	if !failed || classified.Class == driver.NoCapacity {
		delete(p.holdoffs, key)
		return
	}
	wait := min(max(2*p.holdoffs[key].wait, firstRetry), longest)
	if classified.Class == driver.Misconfigured {
		wait = longest
	}
	wait = max(wait, classified.RetryAfter)
	p.holdoffs[key] = holdoff{
		err: err, wait: wait, until: time.Now().Add(wait),
		generation: p.object.GetGeneration(), account: p.Account.Fingerprint(), inputs: inputs,
	}
	p.RequeueWithin(wait)
}
