package account

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// seekingPolls is how many busy intervals lie between full lists while someone waits for capacity.
const seekingPolls = 3

// poller is the state of one account's polling loop.
type poller struct {
	*Account
	lastPoll     time.Time
	lastFullList time.Time
	// retryIn is the wait after the last poll if it failed, and else zero.
	retryIn time.Duration
}

// poll keeps the inventory current until ctx ends or retire says that nobody needs it.
func (a *Account) poll(ctx context.Context, retire func() bool) {
	p := poller{Account: a}
	for ctx.Err() == nil {
		due, scope := p.plan()
		if wait := time.Until(due); wait > 0 {
			select {
			case <-ctx.Done():
			case <-a.nudge:
			case <-time.After(wait):
			}
			continue
		}
		if retire() {
			return
		}
		p.run(ctx, scope)
	}
}

// plan returns when the next poll is due and what it must show.
func (p *poller) plan() (time.Time, driver.Scope) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var followed, busy []string
	fullListDue := p.lastFullList.Add(p.options.RestInterval)
	for _, s := range p.subscribers {
		if s.id != "" {
			followed = append(followed, s.id)
		}
		switch {
		case s.wantsFullList:
			fullListDue = time.Time{}
		case s.pace == Seeking:
			fullListDue = earlier(fullListDue, p.lastFullList.Add(seekingPolls*p.options.BusyInterval))
		case s.pace == Busy && s.id != "":
			busy = append(busy, s.id)
		}
	}
	if p.retryIn > 0 {
		return p.lastPoll.Add(p.retryIn), driver.Scope{IDs: sorted(followed), All: true}
	}
	if busyDue := p.lastPoll.Add(p.options.BusyInterval); len(busy) > 0 && busyDue.Before(fullListDue) {
		return busyDue, driver.Scope{IDs: sorted(busy)}
	}
	return fullListDue, driver.Scope{IDs: sorted(followed), All: true}
}

func (p *poller) run(ctx context.Context, scope driver.Scope) {
	p.mu.Lock()
	identity, err, started := p.identity, p.health, p.sequence
	p.mu.Unlock()

	// After trouble the server behind the URL, or the key's rights, may be different ones.
	if err != nil {
		identity, err = p.connection.Identify(ctx)
	}
	var instances []driver.Instance
	if err == nil {
		instances, err = p.connection.List(ctx, scope)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil && p.options.PollFailed != nil {
		p.options.PollFailed(err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastPoll = time.Now()
	p.setHealth(err)
	if err != nil {
		p.retryIn = max(min(2*p.retryIn, p.options.RestInterval), p.options.BusyInterval, driver.RetryAfter(err))
		return
	}
	p.identity, p.retryIn = identity, 0
	if scope.All {
		p.lastFullList, p.listedAll = p.lastPoll, p.lastPoll
	}
	p.wake(p.merge(instances, scope, started), scope.All)
}

func (p *poller) setHealth(err error) {
	changed := fmt.Sprint(err) != fmt.Sprint(p.health)
	p.health = err
	if changed {
		for subscriber := range p.subscribers {
			subscriber.Wake()
		}
	}
}

// merge stores a poll's result and returns the IDs that changed.
func (p *poller) merge(instances []driver.Instance, scope driver.Scope, started uint64) map[string]bool {
	changed, listed := map[string]bool{}, map[string]bool{}
	for _, instance := range instances {
		listed[instance.ID] = true
		if seen := p.inventory[instance.ID]; seen.sequence <= started && !reflect.DeepEqual(seen.instance, instance) {
			p.inventory[instance.ID] = observation{instance, started, seen.confirmed && seen.instance.Phase == instance.Phase && seen.instance.Power == instance.Power}
			changed[instance.ID] = true
		}
	}
	for id, seen := range p.inventory {
		_, asked := slices.BinarySearch(scope.IDs, id)
		// No list shows these two phases, so missing from one is no news.
		unlistable := seen.instance.Phase == driver.Absent || seen.instance.Phase == driver.Foreign
		if listed[id] || seen.sequence > started || (asked && unlistable) || (!asked && !scope.All) {
			continue
		}
		delete(p.inventory, id)
		changed[id] = true
	}
	return changed
}

func (p *poller) wake(changed map[string]bool, all bool) {
	for subscriber, s := range p.subscribers {
		// Seekers hear of every full list: a claim that ends frees an instance with no change in the list.
		if changed[s.id] || (all && (s.wantsFullList || s.pace == Seeking)) {
			subscriber.Wake()
		}
		if all && s.wantsFullList {
			s.wantsFullList, s.gotFullList = false, true
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func sorted(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}
