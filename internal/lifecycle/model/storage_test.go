package model

import (
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The model has two times: a call was recorded either now, or a settle time ago.
const settleTime = time.Hour

var (
	now     = metav1.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	longAgo = metav1.NewTime(now.Add(-settleTime))
)

// These errors end a reconcile without its last save.
var (
	errStale = errors.New("the object has changed")
	errCrash = errors.New("the manager has crashed")
)

func (o *object) clone() object {
	copied := *o
	copied.claim = o.claim.DeepCopy()
	return copied
}

// number also turns the executor's real clock into the model's.
func (s *search) number(o *object) id[object] {
	if claim := o.claim; claim != nil {
		if claim.CallInFlight != nil && claim.CallInFlight.Since.After(now.Time) {
			claim.CallInFlight.Since = now
		}
		if claim.Move != nil && claim.Move.Since.After(now.Time) {
			claim.Move.Since = now
		}
		if claim.UnansweredUpload != nil && claim.UnansweredUpload.After(now.Time) {
			claim.UnansweredUpload = new(now)
		}
	}
	return s.objects.add(o)
}

// edit is a write by someone other than the machine's reconcile.
func (t *transition) edit(m machineID, change func(*object)) {
	edited := t.stored(m).clone()
	change(&edited)
	t.machines[m].stored = t.number(&edited)
}

// save is a write with an optimistic lock, as scope.Save makes it.
func (c *reconcile) save() error {
	switch changed := c.number(&c.object); {
	case changed == c.memory.read:
	case c.machines[c.m].stored != c.memory.read:
		c.say("its write conflicts")
		return errStale
	default:
		c.machines[c.m].stored, c.memory.read = changed, changed
	}
	return nil
}

// requireCurrent reads past the cache.
func (c *reconcile) requireCurrent() error {
	if c.machines[c.m].stored != c.memory.read {
		return errStale
	}
	return c.requireUnpaused()
}

func (c *reconcile) requireUnpaused() error {
	if c.world.paused {
		c.say("it sees the pause")
		return errStale
	}
	return nil
}

// storeAnswer is scope.storeAnswer: what became of a call is stored even after a conflict.
func (c *reconcile) storeAnswer() {
	before, after := c.objects.get(c.memory.read).claim, c.objects.get(c.number(&c.object)).claim
	if before == nil || before.CallInFlight == nil || before.CallInFlight.Task != "" || after == nil || !after.UnansweredUpload.Equal(before.UnansweredUpload) {
		return
	}
	if call := after.CallInFlight; call == nil || *call != *before.CallInFlight {
		c.edit(c.m, func(o *object) {
			if o.claim.CallInFlight = nil; call != nil && call.Task != "" {
				o.claim.CallInFlight = call
			}
		})
	}
}

func (c *reconcile) lock() error {
	if !c.reserves {
		return nil
	}
	if err := c.requireCurrent(); err != nil {
		return err
	}
	holder := &c.reservations[instanceNamed(c.claim.ID)]
	if *holder != 0 && *holder != markOf(c.claim) {
		c.say("another claim has the reservation")
		return errTaken
	}
	*holder = markOf(c.claim)
	return nil
}

// unlock comes before the write that ends a claim.
func (c *reconcile) unlock() error {
	if !c.reserves || c.heldClaim() == nil {
		return nil
	}
	if err := c.requireCurrent(); err != nil {
		return err
	}
	if holder := &c.reservations[instanceNamed(c.claim.ID)]; *holder == markOf(c.claim) {
		if *holder = 0; c.may("the manager crashes once the reservation is deleted") {
			return errCrash
		}
	}
	return nil
}
