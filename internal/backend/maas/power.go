package maas

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// accepted is the task of a power call, for which MAAS has no name.
const accepted = "accepted"

// Power implements backend.MachineDriver. It asks the BMC first, because MAAS's own reading may be
// minutes old, and power_on reboots a host that is already on.
func (d *driver) Power(ctx context.Context, m machine, want backend.Power) (backend.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return backend.Step{}, err
	}
	step := backend.Step{Instance: r.instance(), Landed: r.landed(m.Claim)}
	// On an Allocated host, power_on would start a deployment.
	if !r.bears(m.Claim.Mark) || r.Status != statusDeployed {
		return step, nil
	}
	if r.InMemory || m.Settings.DeployInMemory {
		return step, backend.Errorf(backend.InstanceFailed, "%s runs from memory, so a reboot would wipe it and run its bootstrap data again", r.host)
	}
	reply, err := send[powerReply](ctx, d.client, request{method: http.MethodGet, path: hostPath(m.Claim.ID), op: "query_power_state"})
	if err != nil {
		return backend.Step{}, backend.Settled(err)
	}
	step.Instance.Power = power(reply.State)

	switch call := m.Claim.InFlight; {
	case step.Instance.Power == want:
	case call.Task != "" && time.Since(call.Since) < d.settleTime:
		step.Landed, step.Wait = false, d.tick
	case call.Task != "":
		err = backend.Errorf(backend.Misconfigured, "%s has not followed %s: mend its BMC or its power configuration", r.host, call.Name)
	case step.Instance.Power == backend.PowerUnknown:
		err = backend.Errorf(backend.Misconfigured, "MAAS cannot read the power state of %s: mend its power configuration", r.host)
	case r.Locked:
		err = lockedError(r.host)
	case want == backend.PowerOn:
		step.Next = d.switchPower(step.Instance, callPowerOn)
	default:
		step.Next = d.switchPower(step.Instance, callPowerOff)
	}
	return step, err
}

// switchPower takes the name of a call, which is also MAAS's word. MAAS may answer before the BMC has acted.
func (d *driver) switchPower(instance backend.Instance, op string) *backend.Call[backend.Step] {
	return &backend.Call[backend.Step]{Name: op, Do: func(ctx context.Context) (backend.Step, error) {
		if _, err := post[*host](ctx, d.client, hostPath(instance.ID), op, url.Values{}); err != nil {
			return backend.Step{}, err
		}
		const share = 5
		return backend.Step{Instance: instance, Task: accepted, Wait: d.tick / share}, nil
	}}
}
