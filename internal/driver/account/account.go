package account

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// ErrNotYet means that the subscriber will be woken when it can go on.
var ErrNotYet = errors.New("waiting for the back end")

// Pace says how soon a subscriber needs to hear of a change.
type Pace int

// The paces.
const (
	// AtRest: nothing is expected to change.
	AtRest Pace = iota
	// Busy: the followed instance is expected to change.
	Busy
	// Seeking: the subscriber waits for any instance to become free.
	Seeking
)

type subscription struct {
	id   string
	pace Pace
	// wantsFullList is true while the subscriber waits for a list of everything.
	wantsFullList bool
	// gotFullList is true once that list is in, however long the subscriber takes to come for it.
	gotFullList bool
}

type observation struct {
	instance driver.Instance
	// sequence orders direct reads and polls, so that a slow poll does not undo a later read.
	sequence uint64
	// confirmed is true if a direct read has shown this phase and power, and no list any other since.
	confirmed bool
}

// Account is the connection and inventory for one set of credentials.
type Account struct {
	fingerprint string
	connection  driver.Driver
	options     Options
	limiter     *rate.Limiter
	// nudge makes the poller work out again when it is next due.
	nudge chan struct{}
	// picking is a lock that a caller can stop waiting for.
	picking chan struct{}

	mu          sync.Mutex
	subscribers map[Subscriber]*subscription
	identity    driver.Identity
	// health is ErrNotYet until the first poll, and then the last poll's error.
	health    error
	inventory map[string]observation
	sequence  uint64
	listedAll time.Time
	callers   int
	queue     []Subscriber
}

func newAccount(fingerprint string, connection driver.Driver, options Options) *Account {
	return &Account{
		fingerprint: fingerprint, connection: connection, options: options, nudge: make(chan struct{}, 1), picking: make(chan struct{}, 1),
		subscribers: map[Subscriber]*subscription{}, inventory: map[string]observation{}, health: ErrNotYet,
	}
}

// Fingerprint tells accounts apart.
func (a *Account) Fingerprint() string { return a.fingerprint }

// Driver returns the connection. Call it only between Acquire and Release.
func (a *Account) Driver() driver.Driver { return a.connection }

// Identity returns who the account is, or why the back end cannot be used now. Every subscriber is
// woken when that changes, so nobody need call a back end that is known to be down.
func (a *Account) Identity() (driver.Identity, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.identity, a.health
}

// Follow has the subscriber woken whenever the instance id changes.
func (a *Account) Follow(subscriber Subscriber, id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.subscribers[subscriber] == nil {
		a.subscribers[subscriber] = &subscription{}
	}
	a.subscribers[subscriber].id = id
}

// SetPace says how soon the subscriber needs to hear of a change.
func (a *Account) SetPace(subscriber Subscriber, pace Pace) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.subscribers[subscriber]; s != nil && s.pace != pace {
		s.pace = pace
		a.nudgePoller()
	}
}

// Instance returns what was last seen of an instance. It may be stale.
func (a *Account) Instance(id string) (driver.Instance, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	seen, ok := a.inventory[id]
	return seen.instance, ok
}

// Confirmed reports whether an instance's phase and power in the inventory are those of a direct read.
func (a *Account) Confirmed(id string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inventory[id].confirmed
}

// Note stores what a direct read showed.
func (a *Account) Note(instance driver.Instance) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sequence++
	a.inventory[instance.ID] = observation{instance, a.sequence, true}
}

// MayBeHeldBy returns the IDs of the instances that bear a holder's name, or whose marks are unread
// and that have the holder's host name.
func (a *Account) MayBeHeldBy(holder, hostname string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var ids []string
	for id, seen := range a.inventory {
		if seen.instance.Holder == holder || (seen.instance.Unread && seen.instance.Hostname == hostname) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// RequireFullList returns nil if everything was listed a moment ago. Otherwise it asks for such a
// list, which then serves all who asked, and returns ErrNotYet.
func (a *Account) RequireFullList(subscriber Subscriber) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.subscribers[subscriber]
	if s.gotFullList || time.Since(a.listedAll) <= a.options.BusyInterval {
		s.gotFullList = false
		return nil
	}
	s.wantsFullList = true
	a.nudgePoller()
	return ErrNotYet
}

// Acquire takes a turn at calling the back end, or returns ErrNotYet if all turns are taken.
func (a *Account) Acquire(subscriber Subscriber) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	queued := slices.Index(a.queue, subscriber)
	if a.callers >= a.options.Concurrency {
		if queued < 0 {
			a.queue = append(a.queue, subscriber)
		}
		return ErrNotYet
	}
	if queued >= 0 {
		a.queue = slices.Delete(a.queue, queued, queued+1)
	}
	a.callers++
	return nil
}

// Release ends a turn and wakes the subscriber that has waited longest.
func (a *Account) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.callers--
	if len(a.queue) > 0 {
		a.queue[0].Wake()
		a.queue = a.queue[1:]
	}
}

// PickAlone runs pick while no other pick on the account runs, so that each counts those before it.
// Only callers that have a turn wait here.
func (a *Account) PickAlone(ctx context.Context, pick func() error) error {
	select {
	case a.picking <- struct{}{}:
		defer func() { <-a.picking }()
		return pick()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *Account) unsubscribe(subscriber Subscriber) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.subscribers, subscriber)
	a.queue = slices.DeleteFunc(a.queue, func(s Subscriber) bool { return s == subscriber })
}

func (a *Account) hasSubscribers() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.subscribers) > 0
}

func (a *Account) nudgePoller() {
	select {
	case a.nudge <- struct{}{}:
	default:
	}
}
