package hivelocity

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// Read implements driver.Driver.
func (d *Driver) Read(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	m := typed(request)
	_, instance, err := d.read(ctx, m.Claim)
	return instance, err
}

// read returns the zero device for one that is proven to be absent or another's.
func (d *Driver) read(ctx context.Context, claim driver.Claim) (device, driver.Instance, error) {
	if h, hidden := d.memory.hiding(claim.ID); hidden {
		return h.reading(claim)
	}
	dev, err := get[device](ctx, d.client, devicePath(claim.ID))
	if refused, ok := httpkit.RefusalOf(err); ok && refused.Status >= http.StatusBadRequest && refused.Status <= http.StatusInternalServerError {
		var h hiding
		if h, err = d.proveHidden(ctx, claim.ID, err); err == nil {
			d.memory.noteHiding(claim.ID, h)
			return h.reading(claim)
		}
	}
	if err != nil {
		return device{}, driver.Instance{}, driver.Settled(err)
	}
	if dev.id() != claim.ID {
		return device{}, driver.Instance{}, driver.Errorf(driver.Transient, "%s answered with something other than device %s: check any proxy on the way", d.client.server, claim.ID)
	}
	return dev, d.instance(dev), nil
}

// proveHidden asks two more witnesses, since the spec does not say what this view answers for an
// unknown device. Only the other view tells one that is gone from one that the key may not see.
func (d *Driver) proveHidden(ctx context.Context, id string, refusal error) (hiding, error) {
	devices, err := get[[]device](ctx, d.client, devicesPath)
	if err != nil {
		return hiding{}, err
	}
	if devices == nil || slices.ContainsFunc(devices, func(dev device) bool { return dev.id() == id }) {
		return hiding{}, refusal
	}
	_, err = get[hardware](ctx, d.client, installationPath(id))
	_, forbidden := httpkit.RefusedWith(err, http.StatusUnauthorized, http.StatusForbidden)
	if refused, missing := httpkit.RefusedWith(err, http.StatusNotFound); forbidden || (missing && refused.Says("device not found")) {
		return hiding{forbidden, time.Now()}, nil
	}
	return hiding{}, refusal
}

func (h hiding) reading(claim driver.Claim) (device, driver.Instance, error) {
	instance := driver.Instance{ID: claim.ID, Phase: driver.Absent, Power: driver.PowerUnknown}
	switch {
	case h.forbidden && (claim.Taken || claim.ProviderID != ""):
		return device{}, driver.Instance{}, driver.Errorf(driver.Misconfigured,
			"the API key has no access to device %s, which may still be claimed: give the key's user access to the device, unless it has been cancelled", claim.ID)
	case h.forbidden:
		instance.Phase = driver.Foreign
	}
	return device{}, instance, nil
}

// look is one fresh read of a claimed device, and what it says of the call in flight.
type look struct {
	device
	machine machine
	goal    goal
	// step has the instance, and Landed.
	step driver.Step
	// tries counts the power calls in a row that were answered.
	tries int
}

func (l look) ours() bool { return l.bears(l.machine.Claim.Mark) }

// answered reports whether a call of that name is in flight, and was accepted.
func (l look) answered(call string) bool {
	return l.machine.Claim.InFlight.Name == call && l.machine.Claim.InFlight.Task != ""
}

// toward reads the device, unless it is known to be still at work, and lets next go on once the last
// call's effect shows. A read may lag behind a write, so nothing is concluded before that.
func (d *Driver) toward(ctx context.Context, m machine, g goal, next func(context.Context, look) (driver.Step, error)) (driver.Step, error) {
	if step := d.stillWaiting(m, g); step.Result.Kind == driver.Working {
		return step, nil
	}
	dev, instance, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	l, call := look{device: dev, machine: m, goal: g, step: driver.Step{Instance: instance}}, m.Claim.InFlight
	left := time.Until(call.Since.Add(d.settleTime))
	switch {
	case call.Task == "":
		// Anyone can power a device or remove a tag, so only these prove an unanswered call over.
		l.step.Landed = call.Name == callMark && l.ours()
	case dev.ID == 0, l.shows(call.Name):
		l.step.Landed = true
	case l.ours() && (call.Name == callInstall || call.Name == callWipe):
		// lastReload decides.
	case left > 0 && (call.Name == callShutdown || call.Name == callBoot):
		return d.await(l.during(call.Name), left, time.Time{}), nil
	case left > 0:
		return d.await(l.during(call.Name), min(left, d.tick), time.Time{}), nil
	default:
		l.step.Landed = true
	}
	l.tries, _ = strconv.Atoi(call.Task)
	return next(ctx, l)
}

// shows reports whether the device is as a call other than a reload leaves it.
func (l look) shows(call string) bool {
	switch call {
	case callMark:
		return l.ours()
	case callUnmark:
		return !l.ours()
	case callQuarantine:
		return l.quarantined()
	case callShutdown:
		return l.power() == driver.PowerOff
	case callBoot:
		return l.power() == driver.PowerOn
	default:
		return false
	}
}

// during says what is awaited, which the device's own state does not show.
func (l look) during(call string) look {
	l.step.Instance.State = map[string]string{
		callMark: "being tagged", callUnmark: "being untagged", callQuarantine: "being quarantined",
		callShutdown: "being shut down", callBoot: "being started", callInstall: "about to be reloaded", callWipe: "about to be wiped",
	}[call]
	return l
}

// accepted is the task of a call that has no other name for it.
const accepted = "accepted"

// retag proposes to replace the device's tags. They are read back after a moment, in which a rival's
// write has time to land.
func (d *Driver) retag(l look, call string, wanted tags) driver.Step {
	step := l.step
	step.Result = driver.Propose(&driver.Call{Name: call, Takes: call == callMark, Do: func(ctx context.Context) (driver.Step, error) {
		_, err := put[tagList](ctx, d.client, devicePath(l.id())+"/tags", tagList{wanted}, "")
		if refusal, invalid := httpkit.RefusedWith(err, http.StatusBadRequest, http.StatusUnprocessableEntity); invalid {
			err = driver.Errorf(driver.Misconfigured,
				"device %s does not accept the tags for %s (%s): remove some of the device's other tags or, if a tag is too long, shorten the name in it", l.id(), l.machine.Claim.Holder, refusal.Text)
			d.passOver(l.id(), err)
		}
		if err != nil {
			return driver.Step{}, err
		}
		const share = 5
		return d.begun(l.during(call), accepted, d.tick/share, time.Time{}), nil
	}})
	return step
}

// begun is the step after a call that was accepted.
func (d *Driver) begun(l look, task string, wait time.Duration, deadline time.Time) driver.Step {
	l.step.Landed, l.step.Task, l.step.Warning = false, task, ""
	return d.await(l, wait, deadline)
}
