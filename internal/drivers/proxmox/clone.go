package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// replan works out again how the VM gets onto the claimed host. It reports false if it no longer
// can, and leaves it to the next pick to find another host or to say why there is none.
func (d *Driver) replan(ctx context.Context, m machine) (plan, bool, error) {
	pl, err := d.newPlanner(ctx, m.Settings)
	if driver.Is(err, driver.Transient) {
		return plan{}, false, err
	}
	if err != nil || !pl.site.takesVMs(m.Claim.Host) {
		return plan{}, false, nil //nolint:nilerr // See above.
	}
	p, err := pl.plan(ctx, m.Claim.Host)
	return p, err == nil && slices.Equal(p.devices(m.Settings), m.Claim.Devices), nil
}

func (d *Driver) clone(m machine, p plan) *driver.Call {
	s := m.Settings
	form := url.Values{
		"newid": {m.Claim.ID}, "name": {m.Hostname}, "full": {flag(s.full())},
		"description": {notes{mark: m.Claim.Mark, holder: m.Claim.Holder}.describe(s.Description, m.Claim.ID)},
	}
	for key, value := range map[string]string{"pool": s.Pool, "storage": s.Storage, "format": string(s.Format), "snapname": s.SnapName} {
		if value != "" {
			form.Set(key, value)
		}
	}
	if !p.migrate && p.source.host != p.host {
		form.Set("target", p.host)
	}
	call := d.startTask(m, callClone, request{method: http.MethodPost, path: vmPath(p.source.host, p.source.id) + "/clone", params: form}, d.towardRunning)
	send := call.Do
	call.Takes = true
	call.Do = func(ctx context.Context) (driver.Step, error) {
		step, err := send(ctx)
		if err == nil || step.Landed {
			return step, err
		}
		d.slots.note(m.Claim.Mark, false)
		if _, forbidden := httpkit.RefusedWith(err, http.StatusForbidden); forbidden && s.Pool != "" {
			return step, driver.Errorf(driver.Misconfigured, "%w, and check that the pool %q exists", err, s.Pool)
		}
		if _, refused := httpkit.RefusedWith(err, http.StatusInternalServerError); refused {
			// Someone may have taken the ID since it was read, and the text that says so may be missing.
			m.Claim.Taken = false
			if r, readErr := d.read(ctx, m.Claim); readErr == nil && !r.free && !r.bears(m.Claim) {
				return driver.Step{Instance: r.instance()}, nil
			}
		}
		return step, err
	}
	return call
}

func flag(value bool) string {
	if value {
		return "1"
	}
	return "0"
}
