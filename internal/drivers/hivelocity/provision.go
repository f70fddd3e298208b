package hivelocity

import (
	"context"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	provisioning goal = "provision"
	adopting     goal = "adopt"
)

// nextRunning serves driver.GoalRunning: mark, shut down, reload.
func (d *Driver) nextRunning(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, provisioning, d.towardRunning)
}

func (d *Driver) towardRunning(ctx context.Context, l look) (driver.Step, error) {
	m := l.machine
	if !l.ours() {
		switch step, err := d.unmarked(ctx, l); {
		case err != nil, step.Instance.MayStart:
			return step, err
		case m.Claim.Inherited != "":
			return d.towardInherited(l), nil
		case !d.canTake(wishOf(m), m.Claim.ID, l.device):
			return step, nil
		}
		return d.retag(l, callMark, l.Tags.marked(m.Claim).with(machineTag, hostname(m))), nil
	}
	if l.quarantined() {
		// A reload that was answered cannot land again.
		l.step.Landed = l.step.Landed || l.answered(callInstall)
		return l.failure(quarantineReason(l.device)), nil
	}
	switch r, err := d.lastReload(ctx, &l); {
	case err != nil:
		return l.step, err
	case r.state == running:
		return d.awaitReload(l, r.since), nil
	case r.state == stuck:
		return d.retag(l, callQuarantine, l.Tags.quarantined(stuckReloading, r.since)), nil
	case r.state == failed:
		return l.failure(d.failureOf(ctx, l.device)), nil
	case r.state == done && r.call == callWipe:
		return l.failure("it has been wiped since this claim was made"), nil
	case r.state == done:
		return l.step, nil
	default:
		return d.install(ctx, l, r.stored)
	}
}

// canTake judges a fresh read, and passes over a device that fails it.
func (d *Driver) canTake(w wish, id string, dev device) bool {
	selector, err := parseSelector(w.DeviceSelector)
	if err == nil && w.mayTake(dev) && dev.Stage == stageIdle && selector.Matches(dev.Tags.labels()) {
		return true
	}
	d.passOver(id, nil)
	return false
}

func (l look) failure(reason string) driver.Step {
	l.step.Instance.Phase, l.step.Instance.Detail = driver.Failed, reason
	return l.step
}

func quarantineReason(dev device) string {
	cause := map[trouble]string{stuckReloading: "its reload did not end within spec.reloadTimeout, so ", stuckOn: "it does not power off, so "}[dev.Tags.trouble()]
	return cause + "it is quarantined until you remove its " + quarantineTag + " tag, once Hivelocity's support has repaired it and it has been reloaded"
}

func (d *Driver) install(ctx context.Context, l look, stored installation) (driver.Step, error) {
	settings := l.machine.Settings
	images, err := d.catalog.images(ctx, stored.ProductID)
	if err != nil {
		return l.step, err
	}
	if !slices.Contains(images, settings.ImageName) {
		return l.step, unknownImage(settings.ImageName, images)
	}
	body := reloadRequest{Hostname: hostname(l.machine) + domain, OSName: settings.ImageName}
	if body.SSHKeyID, err = d.catalog.keyID(ctx, settings.SSHKey); err != nil {
		return l.step, err
	}
	if body.Script, err = installScript(ctx, l.machine, l.id(), stored.Location); err != nil {
		return l.step, err
	}
	if l.power() != driver.PowerOff {
		return d.shutDownOr(l, stuckOn), nil
	}
	return d.startReload(l, callInstall, body, stuckOn, func(reason string) (driver.Step, error) {
		return driver.Step{}, driver.Errorf(driver.InstanceFailed, "%s", reason)
	})
}

// nextMarked serves driver.GoalMarked.
func (d *Driver) nextMarked(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, adopting, func(_ context.Context, l look) (driver.Step, error) {
		switch {
		case l.ID == 0 || l.Tags.has(markTag) || l.quarantined() || l.reloading() || l.failed():
		case !l.Tags.optedIn():
			// Deleting the machine would wipe it.
			l.step.Result = driver.Refuse("it does not have the tag " + useTag + "=allow; add that tag, or correct spec.providerID")
		default:
			return d.retag(l, callMark, l.Tags.marked(m.Claim)), nil
		}
		return l.step, nil
	})
}
