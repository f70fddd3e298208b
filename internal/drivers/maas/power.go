package maas

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// accepted is the task of a power call, for which MAAS has no name.
const accepted = "accepted"

// nextPower serves driver.GoalOff and driver.GoalOn. It asks the BMC first, because MAAS's own reading may be
// minutes old, and power_on reboots a host that is already on.
func (d *Driver) nextPower(ctx context.Context, m machine, want driver.Power) (driver.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	step := r.step(m.Claim)
	// On an Allocated host, power_on would start a deployment.
	if !r.bears(m.Claim.Mark) || r.phase() != driver.Running {
		return step, nil
	}
	// Before 3.5, MAAS does not say that a host without disks runs from memory.
	if r.InMemory || m.Settings.DeployInMemory || r.diskless() {
		return step, driver.Errorf(driver.InstanceFailed, "%s runs from memory, so a reboot would wipe it and run its bootstrap data again", r.host)
	}
	state, err := d.queryPower(ctx, r.host)
	if err != nil {
		return driver.Step{}, err
	}
	step.Instance.Power = power(state)

	switch call := m.Claim.InFlight; {
	case step.Instance.Power == want:
	case call.Task != "" && time.Since(call.Since) < d.settleTime:
		step.Landed, step.Result = false, driver.Wait(d.tick)
	case call.Task != "":
		err = notFollowedError(r.host, call.Name)
	case step.Instance.Power == driver.PowerUnknown:
		err = driver.Errorf(driver.Misconfigured, "MAAS cannot read the power state of %s: fix its power configuration", r.host)
	case r.Locked:
		err = lockedError(r.host)
	case want == driver.PowerOn:
		step.Result = driver.Propose(d.switchPower(r.host, step.Instance, callPowerOn))
	default:
		step.Result = driver.Propose(d.switchPower(r.host, step.Instance, callPowerOff))
	}
	return step, err
}

func notFollowedError(h host, call string) error {
	return driver.Errorf(driver.Misconfigured, "%s has not responded to %s: fix its BMC or its power configuration", h, call)
}

// queryPower asks the BMC. The state is powerError if that fails, which MAAS says in several ways.
func (d *Driver) queryPower(ctx context.Context, h host) (string, error) {
	reply, err := send[powerReply](ctx, d.client, request{method: http.MethodGet, path: hostPath(h.SystemID), op: "query_power_state"})
	if outage := siteOutage(err, "reach the BMC of "+h.String()); outage != nil {
		return "", outage
	}
	// A proxy's page has no text.
	if refused, ok := httpkit.RefusedWith(err, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusGatewayTimeout); ok && (refused.Text != "" || h.bmcFails()) {
		return powerError, nil
	}
	return reply.State, driver.Settled(err)
}

// switchPower takes the name of a call, which is also MAAS's word. MAAS may answer before the BMC has acted.
func (d *Driver) switchPower(h host, instance driver.Instance, op string) *driver.Call {
	return &driver.Call{Name: op, Do: func(ctx context.Context) (driver.Step, error) {
		_, err := post[*host](ctx, d.client, hostPath(instance.ID), op, url.Values{})
		if outage := siteOutage(err, "switch the power of "+h.String()); outage != nil {
			return driver.Step{}, outage
		}
		if refused, ok := httpkit.RefusedWith(err, http.StatusInternalServerError, http.StatusServiceUnavailable); ok && refused.Text != "" {
			return driver.Step{}, driver.Errorf(driver.Misconfigured, "MAAS cannot switch the power of %s (%s): fix its BMC or its power configuration", h, refused.Text)
		}
		if err != nil {
			return driver.Step{}, err
		}
		const share = 5
		return driver.Step{Instance: instance, Task: accepted, Result: driver.Wait(d.tick / share)}, nil
	}}
}
