package hivelocity

import (
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// recheckTicks is how many polls may pass before a device is read although the list shows no news:
// the list is not known to be as fresh, or as complete, as the device's own view.
const recheckTicks = 6

// goal tells apart the waits of one claim.
type goal string

// watch lets a machine go on waiting without a request of its own, for as long as the shared list
// shows nothing that could end the wait.
type watch struct {
	goal goal
	mark driver.Mark
	// read and listed are what the two views showed when the wait began.
	read, listed gist
	instance     driver.Instance
	recheck      time.Time
	// deadline is set for a reload. While the list shows that running, nothing need be read before it.
	deadline time.Time
}

// gist is all that can end a wait.
type gist struct {
	mark                                driver.Mark
	off, reloading, failed, quarantined bool
}

func (d device) gist() gist {
	return gist{d.Tags.mark(), d.power() == driver.PowerOff, d.reloading(), d.failed(), d.quarantined()}
}

// await returns a step that waits at most so long, and remembers it.
func (d *Driver) await(l look, wait time.Duration, deadline time.Time) driver.Step {
	step := l.step
	step.Result = driver.Wait(max(min(wait, recheckTicks*d.tick), time.Second))
	d.memory.with(l.id(), func(n *note, listed device) {
		n.watch = &watch{
			goal: l.goal, mark: l.machine.Claim.Mark, read: l.gist(), listed: listed.gist(),
			instance: step.Instance, recheck: time.Now().Add(step.Result.Wait), deadline: deadline,
		}
	})
	return step
}

// stillWaiting makes no request. Its step is zero if the device must be read.
func (d *Driver) stillWaiting(m machine, g goal) driver.Step {
	var step driver.Step
	location := d.memory.hardwareOf(m.Claim.ID).Location
	d.memory.with(m.Claim.ID, func(n *note, listed device) {
		switch w, now := n.watch, listed.gist(); {
		case w == nil || w.goal != g || w.mark != m.Claim.Mark:
		case now.mark == w.mark && now.reloading && !now.quarantined && time.Now().Before(w.deadline):
			w.listed = now
			step = driver.Step{Instance: listed.instance(location), Result: driver.Wait(time.Until(w.deadline))}
		case now == w.listed || now == w.read:
			step = driver.Step{Instance: w.instance, Result: driver.Wait(time.Until(w.recheck))}
		}
		if step.Result.Wait <= 0 {
			step, n.watch = driver.Step{}, nil
		}
	})
	return step
}
