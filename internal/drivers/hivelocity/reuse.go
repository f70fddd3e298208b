package hivelocity

import (
	"context"
	"errors"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// A kept device is shut down, and keeps its tags. So it is reloaded once between two machines, and not twice. Hivelocity
// does not document what a reload does to a device's other disks, and its API has no option about them.

var (
	_ driver.Keeper      = &Driver{}
	_ driver.Preflighter = &Driver{}
)

// towardKept takes the place of the wipe.
func (d *Driver) towardKept(l look) driver.Step {
	if l.power() != driver.PowerOff {
		return d.shutDownOr(l, notWiped)
	}
	l.step.Instance.Phase = driver.Kept
	return l.step
}

// PickKept implements driver.Keeper.
func (d *Driver) PickKept(ctx context.Context, request driver.Machine) (driver.Choice, error) {
	m := typed(request)
	if _, err := installScript(ctx, m, "0", "anywhere"); err != nil {
		return driver.Choice{}, err
	}
	if _, err := parseSelector(m.Settings.DeviceSelector); err != nil {
		return driver.Choice{}, err
	}
	if _, err := d.catalog.keyID(ctx, m.Settings.SSHKey); err != nil {
		return driver.Choice{}, err
	}
	dev, _, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Choice{}, err
	}
	if cause := d.obstacle(m, dev); cause != "" {
		return driver.Choice{}, driver.Errorf(driver.NoCapacity, "%s", cause)
	}
	if passed, refusal := d.passedOver(dev); passed && refusal != nil {
		return driver.Choice{}, refusal
	}
	_, err = d.withImage(ctx, []device{dev}, m.Settings.ImageName)
	return driver.Choice{ID: m.Claim.ID}, err
}

// obstacle says, as "cause: remedy", why a kept device cannot be taken over.
func (d *Driver) obstacle(m machine, dev device) string {
	selector, err := parseSelector(m.Settings.DeviceSelector)
	kept, location := dev.bears(m.Claim.Inherited), d.memory.hardwareOf(dev.id()).Location
	switch {
	case dev.ID == 0, dev.Cancelled, dev.Status == "inactive":
		return "it has been cancelled, or the key may no longer see it: ask Hivelocity's support"
	case dev.quarantined():
		return "it is quarantined: have it repaired, and remove its " + quarantineTag + " tag"
	case dev.failed():
		return "its last reload has failed: ask Hivelocity's support to repair it"
	case dev.reloading(), dev.Stage != stageIdle:
		return "someone else is reloading it, or only Hivelocity's support can: wait for that"
	case !dev.Tags.optedIn():
		return "it has lost the tag " + useTag + "=allow: restore that tag"
	case !kept && !wishOf(m).mayTake(dev):
		return "someone else has taken it: check who uses it, and remove their " + markTag + ", " + machineTag + " and " + clusterTag + " tags"
	case dev.power() != driver.PowerOff:
		return "someone has switched it on, and may be using it: power it off"
	case err != nil || !selector.Matches(dev.Tags.labels()):
		return "it does not match deviceSelector: correct its tags or the template"
	case m.FailureDomain != "" && location != m.FailureDomain:
		return "it is in " + location + ", and the Machine's failure domain is " + m.FailureDomain + ": correct that"
	default:
		return ""
	}
}

// towardInherited is for a kept device that does not have the claim's own mark yet. If it proposes nothing, the next
// pick says why.
func (d *Driver) towardInherited(l look) driver.Step {
	m := l.machine
	if d.obstacle(m, l.device) != "" {
		return l.step
	}
	step := d.retag(l, callMark, l.Tags.marked(m.Claim).with(machineTag, hostname(m)))
	step.Result.Call.Inherits = l.Tags.has(markTag)
	return step
}

// Preflight implements driver.Preflighter.
func (*Driver) Preflight(_ context.Context, planned, running []driver.Machine) driver.Findings {
	if !slices.ContainsFunc(slices.Concat(planned, running), func(m driver.Machine) bool { return m.Keep || typed(m).Settings.HostReuse }) {
		return driver.Findings{}
	}
	return driver.Findings{Problems: []error{errors.New(
		"hostReuse keeps a device and its name, but Hivelocity does not document whether a reload spares the other disks: replace one machine, and check its data, before you rely on that")}}
}
