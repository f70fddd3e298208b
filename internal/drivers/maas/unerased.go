package maas

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// A host that cannot erase itself must not hold up its successor, run on as a Node, or go to another
// user. So it is powered off and quarantined. MAAS leaves its state, its owner and its mark as they are.

const (
	// bootPatience is how long a host may take to boot for its erasure. MAAS gives a deployment as long.
	bootPatience = 30 * time.Minute
	// notErased begins the quarantine annotation of such a host.
	notErased = "its disks are not erased: "
)

func (h host) unerased() bool { return strings.HasPrefix(h.marks().Quarantine, notErased) }

func (h host) unerasedRemedy() string {
	if h.Status == statusDiskErasing {
		return "Repair it and start it, so that it erases itself, or mark it broken in MAAS"
	}
	return "Repair it and release it in MAAS with disk erasure, or mark it broken. A release without erasure leaves its data to the next user"
}

// erasureWatch is what this process knows of a host in Disk erasing.
type erasureWatch struct {
	since  time.Time
	booted bool
}

// watchErasure sets erasureOverdue.
func (d *Driver) watchErasure(h *host) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if h.Status != statusDiskErasing {
		delete(d.erasing, h.SystemID)
		return
	}
	watch, known := d.erasing[h.SystemID]
	if !known {
		watch.since = time.Now()
		d.erasing[h.SystemID] = watch
	}
	h.erasureOverdue = h.hasBMC() && !h.unerased() && time.Since(watch.since) >= bootPatience && (!watch.booted || h.PowerState != "on")
}

// erasureFailure says why a marked host's erasure will not end without a person, or returns "".
func (d *Driver) erasureFailure(ctx context.Context, m machine, r *reading) (string, error) {
	switch {
	case !r.bears(m.Claim.Mark):
		return "", nil
	case r.releaseFailed() && !r.quarantined():
		past, err := d.history(ctx, r.SystemID)
		return strings.TrimSuffix(past.eraseFailure(), "."), err
	case !r.erasureOverdue:
		return "", nil
	}
	events, err := d.events(ctx, r.SystemID, "DEBUG", maxEvents, 0)
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); err != nil && !denied {
		return "", err
	}
	latest := slices.IndexFunc(events, func(e event) bool {
		return slices.Contains([]string{eventPXERequest, eventPXEBoot, eventEraseRequest, eventReleasing}, e.Type)
	})
	// Without events, the host is given the benefit of the doubt.
	switch {
	case latest >= 0 && events[latest].Type == eventEraseRequest:
		return "it did not boot to erase itself", nil
	case latest >= 0 && events[latest].Type == eventReleasing:
		return "", nil
	}
	if r.PowerState != "on" {
		if r.PowerState, err = d.requirePowerState(ctx, r.host); err != nil {
			return "", err
		}
		if r.PowerState == "off" {
			return "it lost its power while erasing", nil
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erasing[r.SystemID], r.erasureOverdue = erasureWatch{booted: true}, false
	return "", nil
}

// requirePowerState asks the BMC, and returns "on" or "off".
func (d *Driver) requirePowerState(ctx context.Context, h host) (string, error) {
	state, err := d.queryPower(ctx, h)
	if err == nil && power(state) == driver.PowerUnknown {
		err = deadBMCError(h, bmcSilent)
	}
	return state, err
}

// afterFailedErasure is a release's step. A cluster's deletion waits for a person instead: it takes the
// credentials along, with which alone the host would be noticed.
func (d *Driver) afterFailedErasure(ctx context.Context, m machine, r reading, reason string) (driver.Step, error) {
	step := r.unerasedStep(m.Claim, reason)
	switch awaited := m.ClusterLives || (m.Deleted.IsZero() && m.ClusterName != ""); {
	case !awaited || !r.hasBMC() || r.Owner != d.user().Name:
		return step, driver.Errorf(driver.Misconfigured, "%s is in state %q, and %s", r.host, r.StatusName, step.Instance.Detail)
	case r.Locked:
		return step, lockedError(r.host)
	default:
		return d.towardQuarantined(ctx, m, r, reason)
	}
}

func (r reading) unerasedStep(claim driver.Claim, reason string) driver.Step {
	step := r.step(claim)
	step.Instance.Detail = driver.OneLine(notErased + reason + ". " + r.unerasedRemedy())
	return step
}

func (d *Driver) towardQuarantined(ctx context.Context, m machine, r reading, reason string) (driver.Step, error) {
	step := r.unerasedStep(m.Claim, reason)
	state, err := d.requirePowerState(ctx, r.host)
	switch call := m.Claim.InFlight; {
	case err != nil:
	case state == "off":
		step.Result = driver.Propose(d.writeAnnotation(m, r, callQuarantine, quarantineAnnotation, notErased+reason))
	case call.Task == "":
		step.Result = driver.Propose(d.switchPower(r.host, step.Instance, callPowerOff))
	case time.Since(call.Since) < d.settleTime:
		step.Landed, step.Result = false, driver.Wait(d.tick)
	default:
		err = notFollowedError(r.host, call.Name)
	}
	return step, err
}
