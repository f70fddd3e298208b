package hivelocity

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	releasing goal = "release"
	// releasedName is a wiped device's host name.
	releasedName = "released"
)

// nextGone serves driver.GoalGone: shut down, reload with an empty script, unmark. The
// stored script holds the cluster's keys, and only a reload replaces it.
func (d *Driver) nextGone(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, releasing, d.towardFree)
}

func (d *Driver) towardFree(ctx context.Context, l look) (driver.Step, error) {
	switch {
	case !l.ours():
		return d.unmarked(ctx, l)
	case l.quarantined():
		l.step.Landed = l.step.Landed || l.answered(callInstall) || l.answered(callWipe)
		return d.leaveQuarantined(l)
	}
	r, err := d.lastReload(ctx, &l)
	untouched := r.state == idle && l.machine.Claim.ProviderID == "" && l.Hostname != hostname(l.machine)+domain
	switch {
	case err != nil:
		return l.step, err
	case r.state == running:
		return d.awaitReload(l, r.since), nil
	case r.state == stuck:
		return d.retag(l, callQuarantine, l.Tags.quarantined(stuckReloading, r.since)), nil
	case l.machine.Keep && r.call != callWipe:
		return d.towardKept(l), nil
	case untouched, r.call == callWipe && r.state == done:
		return d.retag(l, callUnmark, l.Tags.unmarked()), nil
	case r.call == callWipe:
		return d.notWiped(l, d.failureOf(ctx, l.device)), nil
	case l.power() != driver.PowerOff:
		return d.shutDownOr(l, notWiped), nil
	default:
		return d.wipe(ctx, l, r.stored)
	}
}

// wipe installs the same system again if it can, so that no licence is added to the bill.
func (d *Driver) wipe(ctx context.Context, l look, stored installation) (driver.Step, error) {
	images, err := d.catalog.images(ctx, stored.ProductID)
	if err != nil {
		return l.step, err
	}
	choices := []string{stored.OSName, l.machine.Settings.ImageName}
	i := slices.IndexFunc(choices, func(name string) bool { return slices.Contains(images, name) })
	if i < 0 {
		return d.notWiped(l, fmt.Sprintf("Hivelocity no longer offers %q for it", stored.OSName)), nil
	}
	body := reloadRequest{Hostname: releasedName + domain, OSName: choices[i], Script: wipeScript}
	return d.startReload(l, callWipe, body, notWiped, func(reason string) (driver.Step, error) { return d.notWiped(l, reason), nil })
}

func (d *Driver) notWiped(l look, reason string) driver.Step {
	step := d.retag(l, callQuarantine, l.Tags.quarantined(notWiped, time.Now()))
	step.Warning = fmt.Sprintf("Device %s could not be wiped: %s", l.id(), reason)
	return step
}

// leaveQuarantined keeps the mark, as the reason why no other device is tried, while the machine
// exists and the device could still boot as its Node. After that, the quarantine tag is the only one
// that a person has to remove. A control-plane machine stays for as long as its device is not wiped.
func (d *Driver) leaveQuarantined(l look) (driver.Step, error) {
	l.step.Instance.Phase = driver.Quarantined
	mayStart := l.step.Instance.MayStart
	switch {
	case mayStart && l.power() == driver.PowerOn && d.mayNudge(l.device):
		return d.nudge(l, d.leaveQuarantined), nil
	case mayStart && l.machine.Deleted.IsZero():
		return l.step, nil
	case mayStart && l.machine.ControlPlane && !l.keptByUser():
		return l.step, driver.Errorf(driver.Misconfigured, "device %s could not be wiped (%s), and still holds the cluster's CA keys, on its disk or in its script: "+
			"ask Hivelocity's support to repair it, reload it without the script, and then remove its %s tag", l.id(), l.step.Instance.Detail, quarantineTag)
	case mayStart:
		l.step.Warning = keysWarning(l.id())
	}
	return d.retag(l, callUnmark, l.Tags.unmarked()), nil
}

// keptByUser is true for a quarantine tag that Nodeyard did not write, which asks it not to wipe the device.
func (d device) keptByUser() bool {
	return d.quarantined() && d.Tags.trouble() != stuckReloading && d.Tags.trouble() != notWiped
}

func keysWarning(id string) string {
	return fmt.Sprintf("Device %s may still hold the cluster's keys, on its disk and in its script: reload it by hand", id)
}

// unmarked is the step for a device that lacks the mark, and must not be touched. Someone may have
// overwritten its tags after it was given the bootstrap data, which it then still runs.
func (d *Driver) unmarked(ctx context.Context, l look) (driver.Step, error) {
	claim := l.machine.Claim
	l.step.Instance.MayStart = false
	anothers := l.Tags.has(markTag) || (l.Tags.has(machineTag) && l.Tags.value(machineTag) != hostname(l.machine))
	if l.ID == 0 || anothers || l.answered(callUnmark) || l.Tags.trouble() == stuckOn || (!claim.Taken && claim.ProviderID == "") {
		return l.step, nil
	}
	stored, err := get[installation](ctx, d.client, installationPath(l.id()))
	if err != nil {
		return driver.Step{}, driver.Settled(err)
	}
	stamp := stampOf(stored.Script)
	// A script may show only when its reload has ended.
	l.step.Instance.MayStart = (stamp.mark == claim.Mark && stamp.call == callInstall) || (l.reloading() && claim.ProviderID == "")
	switch {
	case !l.step.Instance.MayStart || l.machine.Deleted.IsZero():
	case l.machine.ControlPlane && !l.keptByUser():
		return l.step, driver.Errorf(driver.Misconfigured, "device %s has lost its %s tag, so Nodeyard may not wipe it, and it still holds the cluster's CA keys: reload it by hand, without the script", l.id(), markTag)
	default:
		l.step.Warning = keysWarning(l.id())
	}
	return l.step, nil
}
