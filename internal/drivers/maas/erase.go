package maas

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// eraseFlags are MAAS's way to name a mode. With neither, it overwrites the disks.
type eraseFlags struct{ secure, quick bool }

func flagsOf(mode infrav1.MaasDiskErase) eraseFlags {
	either := mode == infrav1.MaasDiskEraseSecureOrQuick
	return eraseFlags{secure: either || mode == infrav1.MaasDiskEraseSecure, quick: either || mode == infrav1.MaasDiskEraseQuick}
}

// weakerThan reports whether these flags can leave data that the wanted ones would destroy. Only a
// quick erase leaves any.
func (f eraseFlags) weakerThan(wanted eraseFlags) bool {
	return f.quick && (!wanted.quick || (wanted.secure && !f.secure))
}

// forcedErasing is the setting with which a site erases every host that is released.
const forcedErasing = "enable_disk_erasing_on_release"

// erasePolicy is the site's.
type erasePolicy struct {
	forced bool
	eraseFlags
}

func readErasePolicy(ctx context.Context, c *client) (policy erasePolicy, err error) {
	setting := func(name string) (value bool) {
		if err == nil {
			value, err = send[bool](ctx, c, request{method: http.MethodGet, path: "maas/", op: "get_config", params: url.Values{"name": {name}}})
		}
		return value
	}
	if policy.forced = setting(forcedErasing); policy.forced {
		policy.secure, policy.quick = setting("disk_erase_with_secure_erase"), setting("disk_erase_with_quick_erase")
	}
	// A user who may not read the settings can only ask for a mode.
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return erasePolicy{}, nil
	}
	return policy, driver.Settled(err)
}

// overrides is true if the site chooses the mode, whatever a release asks for.
func (p erasePolicy) overrides(v version) bool { return p.forced && !v.before(v35) }

func (p erasePolicy) weakens(v version, mode infrav1.MaasDiskErase) bool {
	return mode != "" && mode != infrav1.MaasDiskEraseNone && p.overrides(v) && p.weakerThan(flagsOf(mode))
}

// erasure is what a release must do about the disks.
type erasure struct {
	// form asks for it.
	form url.Values
	// happens is also true if the site erases unasked. That is only looked up where it matters.
	happens bool
	// abortFirst is true if a deployment must be cancelled: from 3.6, an erasing release leaves its
	// workflow running, which fails the host an hour later, whoever has it then.
	abortFirst bool
	// warning is set if the site erases less thoroughly than the default would.
	warning string
}

func (d *Driver) planErasure(ctx context.Context, m machine, h host) (erasure, error) {
	mode, err := d.modeFor(ctx, m, h)
	if err != nil || (mode == "" && h.Status != statusDeploying && h.Status != statusFailedDiskErasing) {
		return erasure{form: url.Values{}}, err
	}
	version, err := d.catalog.version.Get(ctx)
	if err != nil {
		return erasure{}, driver.Settled(err)
	}
	// It is read afresh, since a release that counts on it would otherwise erase nothing.
	policy, err := readErasePolicy(ctx, d.client)
	if err != nil {
		return erasure{}, err
	}
	plan := erasure{form: url.Values{}, happens: mode != "" || policy.forced}
	plan.abortFirst = plan.happens && h.Status == statusDeploying && !version.before(v36)
	// If the site asks too, MAAS erases in the state Releasing, which ends as soon as the host reads as off.
	if flags := flagsOf(mode); mode != "" && !policy.overrides(version) {
		// Before 3.5 a mode alone erases nothing, and the site fills in a flag that is left out.
		plan.form = url.Values{"erase": {"true"}, "secure_erase": {strconv.FormatBool(flags.secure)}, "quick_erase": {strconv.FormatBool(flags.quick)}}
	}
	switch {
	case !policy.weakens(version, mode):
	case statedErase(m) != "":
		return plan, weakerThanStated(mode)
	default:
		// The site's admin has chosen this, and the user nothing.
		plan.warning = fmt.Sprintf("%s, so the next user of %s could recover the cluster's secrets: %s", forcesQuick, h, forcesQuickRemedy)
	}
	return plan, nil
}

// An erasure ends with a power-off. If MAAS cannot make that, it puts the host back into Disk
// erasing, which has no time-out, and never tries again.

// erasureMayBeStuck is only a hint, which spares most erasures a look at their events.
func (h host) erasureMayBeStuck() bool {
	last, _, _ := strings.Cut(h.StatusMessage, " - ")
	return h.Status == statusDiskErasing && h.OS == "" && (last == eventReleasing || last == eventEraseAborted || aboutPower.MatchString(last))
}

// endStuckErasure aborts an erasure that is over, since MAAS accepts a new release only after that.
func (d *Driver) endStuckErasure(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	events, err := d.events(ctx, r.SystemID, "DEBUG", maxEvents, 0)
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return step, nil
	}
	latest := slices.IndexFunc(events, func(e event) bool { return e.Type == eventEraseRequest || e.Type == eventReleasing })
	if latest < 0 || events[latest].Type != eventReleasing {
		return step, err
	}
	switch cause, err := d.powerObstacle(ctx, m, r.host, erasure{abortFirst: true}); {
	case err != nil:
		return step, err
	case cause != "":
		return d.cannotPower(ctx, m, r, cause)
	}
	step.Result = driver.Propose(d.abort(m, r))
	return step, nil
}
