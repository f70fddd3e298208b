package hivelocity

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

type reloadState int

const (
	// idle: no reload runs, and the last was not sent under this claim.
	idle reloadState = iota
	running
	// stuck: it has run for longer than the time-out.
	stuck
	failed
	done
)

// reload is a marked device's last reload.
type reload struct {
	// call is empty for a reload that is not known to be this claim's.
	call  string
	state reloadState
	since time.Time
	// stored is zero while it runs.
	stored installation
}

// lastReload judges a marked device's reload, and notes in the look whether one in flight is over.
// No reload is sent without it, so none is ever repeated blindly.
func (d *Driver) lastReload(ctx context.Context, l *look) (reload, error) {
	claim := l.machine.Claim
	var r reload
	if l.answered(callInstall) || l.answered(callWipe) {
		r = reload{call: claim.InFlight.Name, since: claim.InFlight.Since}
		if r.state = d.judge(*l, r); r.state == running {
			return r, nil
		}
	}
	var err error
	if r.stored, err = get[installation](ctx, d.client, installationPath(l.id())); err != nil {
		return r, driver.Settled(err)
	}
	stamp := stampOf(r.stored.Script)
	own := stamp.mark == claim.Mark
	if r.call != "" {
		l.step.Landed = true
		if r.state == done && (!own || stamp.call != r.call) {
			r.state = failed
		}
		return r, nil
	}

	r.since = d.reloadingSince(l.device)
	// A provisioned machine's installation is long over, and a reload that runs now is someone else's.
	if own && (stamp.call == callWipe || claim.ProviderID == "") {
		// While the installation's script still shows, this may be the wipe.
		if r.call = stamp.call; r.call == callWipe || l.goal != releasing || !l.reloading() {
			r.since = stamp.at
		}
		l.step.Landed = l.step.Landed || (claim.InFlight.Name == stamp.call && !stamp.at.Before(claim.InFlight.Since))
	}
	r.state = d.judge(*l, r)
	return r, nil
}

func (d *Driver) judge(l look, r reload) reloadState {
	age := time.Since(r.since)
	// The device reads the same before a reload shows as after it, so its word counts only after the
	// settle time. It comes up by itself at the end, unless a release has shut it down since.
	unproven := r.call != "" && age < d.settleTime
	dark := r.call != "" && !l.failed() && l.power() != driver.PowerOn && (r.call == callWipe || l.goal == provisioning)
	switch busy := l.reloading() || dark; {
	case unproven, busy && age < l.machine.Settings.reloadTimeout():
		return running
	case busy:
		return stuck
	case l.failed():
		return failed
	case r.call == "":
		return idle
	default:
		return done
	}
}

func (d *Driver) reloadingSince(dev device) (since time.Time) {
	d.memory.with(dev.id(), func(n *note, _ device) {
		if !dev.reloading() || n.reloadingSince.IsZero() {
			n.reloadingSince = time.Now()
		}
		if since = n.reloadingSince; !dev.reloading() {
			n.reloadingSince = time.Time{}
		}
	})
	return since
}

// awaitReload looks again when the reload can first count as over, and else when it is overdue.
func (d *Driver) awaitReload(l look, since time.Time) driver.Step {
	deadline := since.Add(l.machine.Settings.reloadTimeout())
	wait := time.Until(deadline)
	if unproven := time.Until(since.Add(d.settleTime)); unproven > 0 {
		wait = unproven
	}
	return d.await(l, wait, deadline)
}

// maxServerErrors is how often a reload is answered so, one settle time apart, before that counts as a refusal.
const maxServerErrors = 3

// startReload proposes the one call that destroys what is on a device. staysOn and refused say what
// becomes of a device that cannot be reloaded.
func (d *Driver) startReload(l look, call string, body reloadRequest, staysOn trouble, refused func(reason string) (driver.Step, error)) (driver.Step, error) {
	serverErrors := 0
	d.memory.with(l.id(), func(n *note, _ device) {
		// Only now is it known that the last of them started nothing.
		if serverErrors = n.serverErrors; serverErrors >= maxServerErrors && l.machine.Claim.InFlight.Name == "" {
			n.serverErrors = 0
		}
	})
	if serverErrors >= maxServerErrors && l.machine.Claim.InFlight.Name == "" {
		return refused("Hivelocity answers each reload of it with a server error")
	}
	step := l.step
	step.Result = driver.Propose(&driver.Call{Name: call, Do: func(ctx context.Context) (driver.Step, error) {
		now := time.Now()
		body.Script, body.Tags, body.ForceReload = stamp{call, l.machine.Claim.Mark, now}.on(body.Script), l.Tags, true
		_, err := put[hardware](ctx, d.client, installationPath(l.id()), body, body.Script)
		refusal, answered := declined(err)
		unsure := answered && refusal.Status >= http.StatusInternalServerError
		d.memory.with(l.id(), func(n *note, _ device) {
			if n.serverErrors++; !unsure {
				n.serverErrors = 0
			}
		})
		switch {
		case answered && refusal.Says("power off device"):
			// The reading of its power was wrong.
			return d.shutDownOr(l, staysOn), nil
		case answered && !unsure:
			return refused("Hivelocity refused to reload it: " + refusal.Text)
		case err != nil:
			return driver.Step{}, err
		}
		return d.begun(l.during(call), accepted, d.settleTime, now.Add(l.machine.Settings.reloadTimeout())), nil
	}})
	return step, nil
}

// failureOf adds the device's newest event, whose wording is the vendor's.
func (d *Driver) failureOf(ctx context.Context, dev device) string {
	if !dev.failed() {
		return "its reload ended with a script other than the one that was sent"
	}
	reason := "its reload ended in " + string(dev.Stage)
	if events, _ := get[[]event](ctx, d.client, devicePath(dev.id())+"/events"); len(events) > 0 {
		// Of several at one time, the last in a list that is oldest first.
		if events[0].Time <= events[len(events)-1].Time {
			slices.Reverse(events)
		}
		reason += ", and its last event is: " + slices.MaxFunc(events, func(a, b event) int { return cmp.Compare(a.Time, b.Time) }).Action
	}
	return driver.OneLine(reason)
}
