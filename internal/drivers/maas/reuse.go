package maas

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// MAAS deploys a host anew only after a release, and anyone may allocate a released host. So a kept host stays
// allocated, and its next machine releases it right before it allocates it. A host that is off is Ready at once.

var _ driver.Keeper = &Driver{}

// towardKept takes the place of a release.
func (d *Driver) towardKept(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	harmless, err := d.cannotStart(ctx, m, r.host)
	if err != nil {
		return step, err
	}
	// Only a person can switch a host that has no BMC, and setting that power type says that they have.
	state := "off"
	if r.hasBMC() && r.Status != statusAllocated {
		if state, err = d.queryPower(ctx, r.host); err != nil {
			return step, err
		}
		step.Instance.Power = power(state)
	}
	switch call := m.Claim.InFlight; {
	case power(state) == driver.PowerUnknown && !harmless:
		err = deadBMCError(r.host, bmcSilent)
	case r.Status != statusDeploying && state != "on":
		step.Instance.Phase, step.Instance.CannotStart = driver.Kept, harmless
	case r.Locked:
		err = lockedError(r.host)
	case r.Status == statusDeploying:
		step.Result = driver.Propose(d.abort(m, r))
	case call.Task == "":
		step.Result = driver.Propose(d.switchPower(r.host, step.Instance, callPowerOff))
	case time.Since(call.Since) < d.settleTime:
		step.Landed, step.Result = false, driver.Wait(d.tick)
	default:
		err = notFollowedError(r.host, call.Name)
	}
	return step, err
}

// PickKept implements driver.Keeper.
func (d *Driver) PickKept(ctx context.Context, request driver.Machine) (driver.Choice, error) {
	m := typed(request)
	image, err := d.checkSettings(ctx, m)
	if err != nil {
		return driver.Choice{}, err
	}
	if err := d.checkBeyondPick(ctx, m); err != nil {
		return driver.Choice{}, err
	}
	r, err := d.read(ctx, driver.Claim{ID: m.Claim.ID, Mark: m.Claim.Inherited})
	if err != nil {
		return driver.Choice{}, err
	}
	if err := d.requireTakeover(ctx, m, r); err != nil {
		return driver.Choice{}, err
	}
	for _, need := range needs(m, image) {
		if !need.metBy(r.host) {
			return driver.Choice{}, driver.Errorf(driver.NoCapacity, "it does not have %s, which the machine asks for: correct the host or the template", need.text)
		}
	}
	d.noteFamilies(r.host)
	return driver.Choice{ID: r.SystemID, DefaultErase: string(defaultErase(m, r.host)), Subnets: r.subnets()}, nil
}

// releaseByHand ends the remedies for a host that is not as it was left.
const releaseByHand = "release it in MAAS without erasing"

// requireTakeover is NoCapacity unless a kept host can be deployed with its data disks untouched.
func (d *Driver) requireTakeover(ctx context.Context, m machine, r reading) error {
	// This comes first, because other remedies ask for a release by hand.
	if r.Status != statusReady && r.hidden != driver.Absent {
		if err := d.requirePlainRelease(ctx, driver.NoCapacity); err != nil {
			return err
		}
	}
	if cause := r.obstacle(m); cause != "" {
		return driver.Errorf(driver.NoCapacity, "%s", cause)
	}
	if r.Status != statusDeployed {
		return nil
	}
	switch state, err := d.queryPower(ctx, r.host); {
	case err != nil, state == "off":
		return err
	case state == "on":
		return driver.Errorf(driver.NoCapacity, "someone has switched it on, and may be using it: power it off in MAAS")
	default:
		return driver.Errorf(driver.NoCapacity, "%s: repair that", bmcSilent)
	}
}

// obstacle says, as "cause: remedy", what the host's own record has against a takeover.
func (r reading) obstacle(m machine) string {
	releasable := []status{statusDeployed, statusAllocated, statusFailedDeployment, statusFailedReleasing}
	switch free := r.Status == statusReady; {
	case r.hidden == driver.Absent:
		return "it has been deleted from MAAS"
	case r.hidden == driver.Foreign:
		return "another MAAS user has taken it: have them " + releaseByHand
	case r.markedBroken():
		return "it is marked broken: repair it, and mark it fixed"
	case r.markedFixed() && !r.bears(m.Claim.Inherited):
		return "it was marked broken and then fixed, which took its mark away: " + releaseByHand
	case !free && r.Owner != "" && !r.bears(m.Claim.Inherited):
		return fmt.Sprintf("MAAS user %s has taken it, and it is %s: check who uses it, and %s", r.Owner, r.StatusName, releaseByHand)
	case !free && (!r.bears(m.Claim.Inherited) || !slices.Contains(releasable, r.Status) || r.quarantined()):
		return fmt.Sprintf("it is in state %q: wait for that to end, or %s", r.StatusName, releaseByHand)
	case r.Locked:
		return "it is locked: unlock it in MAAS"
	case r.bmcFails():
		return bmcSilent + ": repair that"
	case r.wouldWipe(m.Settings) != "":
		return r.wouldWipe(m.Settings) + ": " + r.hideRemedy()
	case r.defect(m.Settings) != "":
		return r.defect(m.Settings) + ": correct that in MAAS"
	default:
		return ""
	}
}

// requirePlainRelease reads the site's setting afresh, and does not count on one that it cannot read.
func (d *Driver) requirePlainRelease(ctx context.Context, class driver.Class) error {
	forced, err := send[bool](ctx, d.client, request{method: http.MethodGet, path: "maas/", op: "get_config", params: url.Values{"name": {forcedErasing}}})
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return driver.Errorf(class, "MAAS does not tell user %s whether it erases every host on release, which hostReuse must know: use a key that may read MAAS's settings", d.user().Name)
	} else if forced {
		return driver.Errorf(class, "MAAS erases all disks on every release, and hostReuse needs a release for each new machine: turn off the MAAS setting %s", forcedErasing)
	}
	return driver.Settled(err)
}

// towardInherited is for a kept host that does not have the claim's own mark yet. If it proposes nothing, the next
// pick says why.
func (d *Driver) towardInherited(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	if r.Status == statusReleasing && r.bears(m.Claim.Inherited) {
		step.Result = driver.Wait(d.tick)
		return step, nil
	}
	switch err := d.requireTakeover(ctx, m, r); {
	case driver.Is(err, driver.NoCapacity):
	case err != nil:
		return step, err
	case r.Status == statusReady:
		step.Result = driver.Propose(d.allocate(m))
	default:
		step.Result = driver.Propose(d.releaseInherited(m, r))
	}
	return step, nil
}

func (d *Driver) releaseInherited(m machine, r reading) *driver.Call {
	form := url.Values{"comment": {fmt.Sprintf("%s takes over from %s", comment(m.Claim), m.Claim.Inherited)}}
	return &driver.Call{Name: callRelease, Takes: true, Inherits: true, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(r.SystemID), "release", form)
		if outage := siteOutage(err, "release "+r.String()); outage != nil {
			return driver.Step{}, outage
		} else if err != nil {
			return driver.Step{}, err
		}
		if _, err := answered(m, h, r); err != nil {
			return driver.Step{}, err
		}
		h.markChecked, h.markCounts = r.markChecked, r.markCounts
		step, err := d.towardInherited(ctx, m, reading{host: h})
		return step, driver.Settled(err)
	}}
}

// reuseRisks tells, by their holders, of the running machines whose successors would have to wait for a person.
func (d *Driver) reuseRisks(ctx context.Context, running []driver.Machine) map[string]string {
	risks := map[string]string{}
	running = slices.DeleteFunc(slices.Clone(running), func(m driver.Machine) bool { return !m.Keep })
	if len(running) == 0 {
		return nil
	}
	site := d.requirePlainRelease(ctx, driver.Misconfigured)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, m := range running {
		if h := d.own[m.Claim.ID]; driver.Is(site, driver.Misconfigured) {
			risks[m.Claim.Holder] = "the next machine on its host will wait for a person, because " + site.Error()
		} else if h.wouldWipe(typed(m).Settings) != "" {
			risks[m.Claim.Holder] = fmt.Sprintf("the next machine on %s will wait for a person, because %s: wait until this machine is deleted, %s", h, h.wouldWipe(typed(m).Settings), h.hideRemedy())
		}
	}
	return risks
}
