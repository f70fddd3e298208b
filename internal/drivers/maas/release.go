package maas

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// nextGone serves driver.GoalGone.
func (d *Driver) nextGone(ctx context.Context, m machine) (driver.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	return d.towardReleased(ctx, m, r)
}

func (d *Driver) towardReleased(ctx context.Context, m machine, r reading) (driver.Step, error) {
	failure, err := d.erasureFailure(ctx, m, &r)
	step := r.step(m.Claim)
	switch {
	case err != nil, !r.bears(m.Claim.Mark), r.unerased():
	case failure != "":
		return d.afterFailedErasure(ctx, m, r, failure)
	case r.erasureMayBeStuck():
		return d.endStuckErasure(ctx, m, r)
	case r.phase() == driver.Releasing:
		step.Instance.ReleasesAlone, err = d.releasesAlone(ctx, m, r)
	case r.markedBroken():
		// Releasing it would make it Ready, and undo the operator's quarantine.
		step.Instance.CannotStart, err = d.cannotStart(ctx, m, r.host)
		// MAAS does not poll a Broken host, and so would never show it off.
		if m.Claim.ProviderID == "" && !step.Instance.CannotStart && r.bmcFails() {
			step.Instance.Detail = bmcSilent + ". Switch it off by hand, and then delete it in MAAS"
		}
	case r.Locked && !m.Keep:
		err = lockedError(r.host)
	case r.phase() == driver.OutOfService && !r.releaseFailed():
		err = driver.Errorf(driver.Misconfigured, "%s is in state %q, in which MAAS cannot release it: wait for that operation to end, or abort it in MAAS", r.host, r.StatusName)
	case r.unannotated && r.Owner == d.user().Name && !r.Locked:
		step.Result = driver.Propose(d.annotate(m, func(ctx context.Context, r reading) (driver.Step, error) { return d.towardReleased(ctx, m, r) }))
	case m.Keep:
		return d.towardKept(ctx, m, r)
	default:
		return d.proposeRelease(ctx, m, r)
	}
	return step, err
}

// proposeRelease is for a host of ours, in a state in which MAAS accepts a release.
func (d *Driver) proposeRelease(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	plan, err := d.planErasure(ctx, m, r.host)
	// The erasing itself has not failed, so it can be tried again. From 3.5, MAAS logs nothing if it
	// cannot start a host to erase it.
	if err == nil && r.Status == statusFailedDiskErasing && !r.quarantined() && !plan.happens {
		err = driver.Errorf(driver.Misconfigured, "%s is in state %q, and its disks are not erased. %s", r.host, r.StatusName, r.unerasedRemedy())
	}
	if err != nil {
		return step, err
	}
	cause, err := d.powerObstacle(ctx, m, r.host, plan)
	switch {
	case err != nil:
	case cause != "":
		return d.cannotPower(ctx, m, r, cause)
	case plan.abortFirst:
		step.Result = driver.Propose(d.abort(m, r))
	default:
		step.Result, step.Warning = driver.Propose(d.release(m, r, plan)), plan.warning
	}
	return step, err
}

// powerObstacle says why MAAS could not switch a host for its release, or returns "".
func (d *Driver) powerObstacle(ctx context.Context, m machine, h host, plan erasure) (string, error) {
	if !h.hasBMC() || (!h.bmcFails() && !h.releaseFailed() && !plan.abortFirst) {
		return "", nil
	}
	if h.bmcFails() && !h.quarantined() {
		// Asking a dead BMC takes up to a minute. A host that can only wait leaves that to MAAS's own poll.
		if harmless, err := d.cannotStart(ctx, m, h); err != nil || !harmless {
			return bmcSilent, err
		}
	}
	switch state, err := d.queryPower(ctx, h); {
	case err != nil:
		return "", err
	case state == powerError:
		return bmcSilent, nil
	case h.releaseFailed() && d.retriedLately(h.SystemID):
		return "its BMC answers, but does not switch it", nil
	default:
		return "", nil
	}
}

// retryInterval is the least time between two retries of a release that failed in the background.
const retryInterval = 5 * time.Minute

func (d *Driver) retriedLately(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Since(d.retried[id]) < retryInterval
}

func (d *Driver) abort(m machine, r reading) *driver.Call {
	return &driver.Call{Name: callAbort, Do: func(ctx context.Context) (driver.Step, error) {
		_, err := post[host](ctx, d.client, hostPath(r.SystemID), "abort", url.Values{"comment": {comment(m.Claim)}})
		// A conflict means that what was to be aborted has just ended.
		if _, over := httpkit.RefusedWith(err, http.StatusConflict); err != nil && !over {
			return d.afterFailedStop(ctx, m, r, err)
		}
		// The reply shows the host as it was.
		step, err := d.nextGone(ctx, m)
		return step, driver.Settled(err)
	}}
}

func (d *Driver) release(m machine, r reading, plan erasure) *driver.Call {
	plan.form.Set("comment", comment(m.Claim))
	return &driver.Call{Name: callRelease, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(r.SystemID), "release", plan.form)
		if r.releaseFailed() && (err == nil || triedTheBMC(err)) {
			d.mu.Lock()
			d.retried[r.SystemID] = time.Now()
			d.mu.Unlock()
		}
		if err != nil {
			return d.afterFailedStop(ctx, m, r, err)
		}
		return answered(m, h, r)
	}}
}

// answered is the step after a write whose reply shows the host.
func answered(m machine, h host, before reading) (driver.Step, error) {
	if h.SystemID != m.Claim.ID {
		return driver.Step{}, driver.Errorf(driver.OutcomeUnknown, "the answer about host %s does not come from MAAS: check any proxy on the way", m.Claim.ID)
	}
	h.markChecked, h.markCounts = before.markChecked, before.markCounts
	return driver.Step{Instance: h.instance()}, nil
}

var aboutPower = regexp.MustCompile(`(?i)\bpower|\bBMC\b`)

// triedTheBMC is false for a release that was lost, put off, or stopped by a fault of the site.
func triedTheBMC(failure error) bool {
	refused, ok := httpkit.RefusedWith(failure, http.StatusConflict, http.StatusInternalServerError, http.StatusServiceUnavailable)
	return ok && refused.Text != "" && siteOutage(failure, "") == nil
}

// afterFailedStop tells a dead BMC, and a fault of the site, from trouble with the request.
func (d *Driver) afterFailedStop(ctx context.Context, m machine, before reading, failure error) (driver.Step, error) {
	if outage := siteOutage(failure, "release "+before.String()); outage != nil {
		return driver.Step{}, outage
	}
	// From 3.5, this is all that MAAS says if it cannot start a host to erase it. The next step finds out why.
	if refused, ok := httpkit.RefusedWith(failure, http.StatusConflict); ok && strings.HasPrefix(refused.Text, "Invalid transition: Disk erasing") {
		step, err := d.nextGone(ctx, m)
		return step, driver.Settled(err)
	}
	refused, ok := httpkit.RefusedWith(failure, http.StatusInternalServerError, http.StatusServiceUnavailable)
	if !ok || refused.Text == "" {
		return driver.Step{}, failure
	}
	if !aboutPower.MatchString(refused.Text) {
		if state, _ := d.queryPower(ctx, before.host); state != powerError {
			return driver.Step{}, failure
		}
	}
	r, err := d.read(ctx, m.Claim)
	if err != nil || !r.bears(m.Claim.Mark) {
		return driver.Step{}, driver.Settled(cmp.Or(err, failure))
	}
	return d.cannotPower(ctx, m, r, refused.Text)
}

func comment(claim driver.Claim) string { return "Nodeyard: " + claim.Holder }

func lockedError(h host) error {
	return driver.Errorf(driver.Misconfigured, "%s is locked: unlock it in MAAS", h)
}
