package hivelocity

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	powering goal = "power"
	// maxPowerTries is how often a device is told, one settle time apart, before it counts as stuck.
	maxPowerTries = 3
)

// nextPower serves driver.GoalOff and driver.GoalOn.
func (d *Driver) nextPower(ctx context.Context, m machine, want driver.Power) (driver.Step, error) {
	return d.toward(ctx, m, powering, func(_ context.Context, l look) (driver.Step, error) {
		switch {
		case !l.ours() || l.reloading() || l.power() == want:
			return l.step, nil
		case l.tries >= maxPowerTries:
			return l.step, driver.Errorf(driver.Misconfigured, "device %s does not respond to power commands: ask Hivelocity's support", l.id())
		case want == driver.PowerOn:
			return d.switchPower(l, callBoot), nil
		default:
			return d.switchPower(l, callShutdown), nil
		}
	})
}

// shutDownOr quarantines a device that stays on.
func (d *Driver) shutDownOr(l look, why trouble) driver.Step {
	switch {
	case l.tries < maxPowerTries:
		return d.switchPower(l, callShutdown)
	case why == notWiped:
		return d.notWiped(l, "it does not power off")
	default:
		return d.retag(l, callQuarantine, l.Tags.quarantined(why, time.Now()))
	}
}

// switchPower proposes a power call, whose task is the number of the try.
func (d *Driver) switchPower(l look, action string) driver.Step {
	step := l.step
	step.Result = driver.Propose(&driver.Call{Name: action, Do: func(ctx context.Context) (driver.Step, error) {
		// A refusal counts as a try, so that a device cannot hold up a deletion. A key without the
		// permission must not get one device after another quarantined, though.
		err := d.sendPower(ctx, l.id(), action)
		if refusal, tried := declined(err); err != nil && (!tried || (refusal.Status == http.StatusForbidden && !refusal.Says("powered"))) {
			return driver.Step{}, err
		}
		return d.begun(l.during(action), strconv.Itoa(l.tries+1), d.settleTime, time.Time{}), nil
	}})
	return step
}

func (d *Driver) sendPower(ctx context.Context, id, action string) error {
	_, err := send[powerReply](ctx, d.client, request{method: http.MethodPost, path: devicePath(id) + "/power?action=" + action})
	return err
}

func (d *Driver) mayNudge(dev device) (may bool) {
	d.memory.with(dev.id(), func(n *note, _ device) { may = time.Since(n.nudged) >= d.settleTime })
	return may
}

// nudge proposes to shut a quarantined device down, and goes on without waiting for a device that is
// known not to obey.
func (d *Driver) nudge(l look, then func(look) (driver.Step, error)) driver.Step {
	step := l.step
	step.Result = driver.Propose(&driver.Call{Name: callShutdown, Do: func(ctx context.Context) (driver.Step, error) {
		err := d.sendPower(ctx, l.id(), callShutdown)
		if _, tried := declined(err); err != nil && !tried {
			return driver.Step{}, err
		}
		d.memory.with(l.id(), func(n *note, _ device) { n.nudged = time.Now() })
		return then(l)
	}})
	return step
}
