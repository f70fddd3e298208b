package faults_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/test/support/world"
)

const (
	// siteSize leaves each machine an instance, even if one of them has failed on two.
	siteSize = len(machineNames) + 2
	// patience is far more than anything takes once the faults have ended.
	patience = 4 * time.Hour
)

// outcome is what came of a schedule.
type outcome struct {
	violations []string
	hits       tally
	// trace has what happened, in order, and the state at the end.
	trace []string
}

// run plays the users, Cluster API and the faults, all in one goroutine.
type run struct {
	*world.World
	cluster  world.Cluster
	machines []*machine
	seen     view
	// later is sorted by time.
	later []deferred
	// tenants are the instances that the other tenant has.
	tenants []string
	// mayFail is true once there was a cause for an instance to fail.
	mayFail                     bool
	ending, calm, secretDeleted bool
	// landing is when the last late call arrives, and limitResets when a used-up rate limit does at the latest.
	landing, limitResets time.Time
	// lasting are the actions whose effect lasts now.
	lasting map[string]bool
	began   time.Time
	caught  chan caught

	// mu guards what the manager's goroutines use too.
	mu sync.Mutex
	outcome
	traced bool
	trap   trigger
	// passed are the kinds of operations since the trap was set, and stepOfActor is as of the last look.
	passed      map[sentOperation]bool
	stepOfActor map[string]step
	outage      world.Fault
	// handsOff is from when no call may be sent, or zero. slow is when the last slow reply comes.
	handsOff, slow time.Time
}

type deferred struct {
	due time.Time
	do  func()
}

// caught is an operation that waits for its fate.
type caught struct {
	world.Operation
	fate chan world.Fault
}

func play(t *testing.T, s schedule, traced bool) outcome {
	t.Helper()
	r := &run{traced: traced, lasting: map[string]bool{}, outcome: outcome{hits: newTally()}}
	rig := world.Rigs[s.rig](siteSize)
	chooseURLs(rig, s.seed)
	// A VM with a GPU never migrates, so a schedule that starts with a migration would miss its aim.
	if len(s.events) < 2 || s.events[1].action != moving.action {
		chooseHardware(rig, s.seed)
	}
	witnessed := world.Try(t, rig, func(w *world.World) {
		r.World, r.began, r.caught = w, time.Now(), make(chan caught, 1)
		w.Shuffle(s.seed)
		w.SetJoinTime(40 * time.Second)
		w.Supervise(r.supervise)
		r.cluster = w.NewCluster(metav1.NamespaceDefault, "test")
		for _, e := range s.events {
			if !r.failed() {
				r.playEvent(e)
			}
		}
		r.requireGoodEnd()
		if traced {
			r.note("the end:\n%s", w.Describe())
		}
	})
	r.violations = append(witnessed, r.violations...)
	return r.outcome
}

func (r *run) playEvent(e event) {
	a := actionNamed[e.action]
	if e.when.class == "" {
		r.await(e.when.after, func() bool { return false })
		r.act(a, e)
		return
	}
	r.setTrap(e.when)
	r.await(time.Hour, func() bool { return len(r.caught) > 0 || r.idle() })
	if r.setTrap(trigger{}); len(r.caught) == 0 {
		r.act(a, e)
		return
	}
	// What is done now falls between two of the manager's operations.
	held := <-r.caught
	if a.fate == nil {
		r.act(a, e)
		held.fate <- world.Fault{}
		return
	}
	r.note("%s strikes %s", a.name, held.What)
	r.countStrike(a, held.Operation)
	held.fate <- a.fate(r, e)
}

func (r *run) act(a action, e event) {
	if a.do == nil || r.failed() || r.lasting[a.name] {
		return
	}
	steps := r.stepsUnderWay()
	if a.do(r, e) {
		r.note("%s at %v", a.name, steps)
		if !a.aimed {
			r.count(a.name, steps...)
		}
	}
}

func (r *run) setTrap(t trigger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trap, r.passed = t, map[sentOperation]bool{}
}

// springs needs the lock.
func (r *run) springs(op world.Operation) bool {
	among := r.trap.among
	if classOf(op) != r.trap.class || (among != "" && among != eachKind && among != r.stepBehind(op)) {
		return false
	}
	// A Secret's one deletion would be lost among its patches.
	if among == eachKind || among == keeping {
		kind := sentOperation{what: op.What}.kind()
		if r.passed[kind] {
			return false
		}
		r.passed[kind] = true
	}
	r.trap.nth--
	return r.trap.nth == 0
}

// supervise runs in the manager's goroutines.
func (r *run) supervise(op world.Operation) world.Fault {
	r.mu.Lock()
	if r.traced {
		r.noteLocked("  %s %s: %s", op.Actor.Controller, op.Actor.Key.Name, op.What)
	}
	class := classOf(op)
	if class != backendRead {
		r.hits.sent[sentOperation{r.Rig.Backend().Name, op.What}]++
	}
	if class == backendCall && !r.handsOff.IsZero() && time.Now().After(r.handsOff) && time.Since(r.slow) > lastCallTime {
		r.violateLocked("%s was sent while the cluster was paused", op.What)
	}
	sprung, outage := r.springs(op), r.outage
	r.mu.Unlock()

	var fault world.Fault
	if sprung {
		held := caught{op, make(chan world.Fault)}
		r.caught <- held
		r.Nudge()
		fault = <-held.fate
	}
	if op.Backend && fault.IsZero() {
		return outage
	}
	return fault
}

// await does Cluster API's part and checks the rules, until done holds or the time is up.
func (r *run) await(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); ; {
		synctest.Wait()
		for len(r.later) > 0 && !r.later[0].due.After(time.Now()) {
			r.doNextDeferred()
		}
		r.look()
		r.checkRules()
		r.noteSteps()
		r.playClusterAPI()
		if r.failed() || done() {
			return true
		}
		wait := min(time.Until(deadline), time.Minute)
		if wait <= 0 {
			return false
		}
		if len(r.later) > 0 {
			wait = min(wait, time.Until(r.later[0].due))
		}
		select {
		case <-r.Activity():
		case <-time.After(wait):
		}
	}
}

func (r *run) after(wait time.Duration, do func()) {
	r.later = append(r.later, deferred{time.Now().Add(wait), do})
	slices.SortStableFunc(r.later, func(a, b deferred) int { return a.due.Compare(b.due) })
}

func (r *run) doNextDeferred() {
	next := r.later[0]
	r.later = r.later[1:]
	next.do()
}

// until has an event's effect undone when its time is up. Meanwhile its action is passed over.
func (r *run) until(e event, undo func()) bool {
	r.lasting[e.action] = true
	r.after(e.lasts, func() {
		r.note("%s ends", e.action)
		delete(r.lasting, e.action)
		undo()
	})
	return true
}

func (r *run) failed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.violations) > 0
}

func (r *run) violate(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.violateLocked(format, args...)
}

func (r *run) violateLocked(format string, args ...any) {
	if violation := fmt.Sprintf(format, args...); !slices.Contains(r.violations, violation) {
		r.violations = append(r.violations, violation)
		r.noteLocked("VIOLATION: %s", violation)
	}
}

func (r *run) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteLocked(format, args...)
}

func (r *run) noteLocked(format string, args ...any) {
	if r.traced {
		r.trace = append(r.trace, fmt.Sprintf("%12s ", time.Since(r.began).Round(time.Millisecond))+fmt.Sprintf(format, args...))
	}
}
