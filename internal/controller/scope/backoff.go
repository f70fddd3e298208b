package scope

import (
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

const firstRetry = time.Second

// backoff remembers a failed reconcile. A requeue delay is not enough: recording a call changes the
// object, and that event alone would start the next attempt at once.
type backoff struct {
	err   error
	wait  time.Duration
	until time.Time

	generation int64
	account    string
	inputs     string
}

func (s *Scope) backingOff() error {
	s.mu.Lock()
	last, failed := s.backoffs[client.ObjectKeyFromObject(s.object)]
	s.mu.Unlock()
	unchanged := s.object.GetGeneration() <= last.generation && s.Account.Fingerprint() == last.account && s.inputs() == last.inputs
	if !failed || !unchanged || !time.Now().Before(last.until) {
		return nil
	}
	s.RequeueWithin(time.Until(last.until))
	return last.err
}

// scheduleRetry decides when the back end is next called for this object. Trouble with the account
// as a whole needs no retry here: the account wakes everyone when it is over.
func (s *Scope) scheduleRetry(err error) {
	// A reconcile that waited, or worked from a stale object, says nothing of the last failure.
	if !s.acquired || errors.Is(err, account.ErrNotYet) || !reportable(err) {
		return
	}
	key, longest := client.ObjectKeyFromObject(s.object), s.Accounts.Options().RestInterval
	// An account wakes subscribers under its own lock, so it must not be called under ours.
	inputs := s.inputs()
	s.mu.Lock()
	defer s.mu.Unlock()
	classified, failed := errors.AsType[*driver.Error](err)
	// Having started a task is no success yet, and must not shorten the wait after its failure.
	if call := s.inFlight(); !failed && call != nil && call.Task != "" {
		last := s.backoffs[key]
		last.until = time.Time{}
		s.backoffs[key] = last
		return
	}
	if !failed || classified.Class == driver.NoCapacity {
		delete(s.backoffs, key)
		return
	}
	wait := min(max(2*s.backoffs[key].wait, firstRetry), longest)
	if classified.Class == driver.Misconfigured {
		wait = longest
	}
	wait = max(wait, classified.RetryAfter)
	s.backoffs[key] = backoff{
		err: err, wait: wait, until: time.Now().Add(wait),
		generation: s.object.GetGeneration(), account: s.Account.Fingerprint(), inputs: inputs,
	}
	s.RequeueWithin(wait)
}
