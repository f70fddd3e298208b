package driver

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// Quotas holds the allowances of requests that servers count for the whole manager, whatever the
// credentials. Its zero value is ready for use.
type Quotas struct {
	mu sync.Mutex
	// A server may count some requests apart, such as those with a wrong key. Its limit tells which.
	windows map[string]map[int]*window
}

// window is a fixed time in which a server takes so many requests.
type window struct {
	remaining int
	ends      time.Time
}

// Allowance is what a server's reply says of its limit.
type Allowance struct {
	Limit, Remaining int
	ResetIn          time.Duration
}

// Urgency says how much of an allowance a request may use up, in percent.
type Urgency int

// Polls go on after all else has stopped, so that machines are still watched. They too leave
// something, for other clients at the same address.
const (
	Work Urgency = 90
	Poll Urgency = 99
)

// RateLimitError means that a server takes no more requests for now.
type RateLimitError struct {
	Server string
	Limit  int
	Until  time.Time
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("the rate limit of %s (%d requests, shared by all clients at the manager's address) is used up until about %s: Nodeyard then continues automatically",
		e.Server, e.Limit, e.Until.UTC().Round(time.Minute).Format("15:04 MST"))
}

// IsRateLimit reports whether err comes from a used-up allowance, or from a request that was one too many.
func IsRateLimit(err error) bool {
	_, usedUp := errors.AsType[*RateLimitError](err)
	classified, ok := errors.AsType[*Error](err)
	return usedUp || (ok && classified.Throttled)
}

// Spend counts a request that is about to be sent, or refuses it. limit is the one that these
// credentials were last told.
func (q *Quotas) Spend(server string, limit int, urgency Urgency) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := q.windows[server][limit]
	if w == nil || !time.Now().Before(w.ends) {
		return nil
	}
	if w.remaining <= limit-limit*int(urgency)/100 {
		return &Error{Class: Transient, RetryAfter: time.Until(w.ends), Err: &RateLimitError{server, limit, w.ends}}
	}
	w.remaining--
	return nil
}

// Report takes in what a reply said. Replies overtake each other, so within a window the lowest count holds.
func (q *Quotas) Report(server string, a Allowance) {
	// Servers count in whole seconds, and the reply took time.
	const rounding, sameWindow = time.Second, 10 * time.Second
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.windows == nil {
		q.windows = map[string]map[int]*window{}
	}
	if q.windows[server] == nil {
		q.windows[server] = map[int]*window{}
	}
	ends := time.Now().Add(a.ResetIn + rounding)
	switch w := q.windows[server][a.Limit]; {
	case w == nil, !time.Now().Before(w.ends), ends.Sub(w.ends) > sameWindow:
		q.windows[server][a.Limit] = &window{a.Remaining, ends}
	case w.ends.Sub(ends) <= sameWindow:
		w.remaining = min(w.remaining, a.Remaining)
	}
}

// Headroom returns the least share that is left of any allowance, which is 1 if none is being counted.
func (q *Quotas) Headroom() float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	least := 1.0
	for _, windows := range q.windows {
		for limit, w := range windows {
			if time.Now().Before(w.ends) {
				least = min(least, float64(max(w.remaining, 0))/float64(limit))
			}
		}
	}
	return least
}
