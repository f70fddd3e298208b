package maas

import (
	"context"
	"net/http"
	"net/url"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// Power implements backend.MachineDriver. It asks the BMC first, because MAAS's own reading may be
// minutes old, and power_on reboots a host that is already on.
func (d *driver) Power(ctx context.Context, m machine, want backend.Power) (backend.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return backend.Step{}, err
	}
	step := backend.Step{Instance: r.instance()}
	// On an Allocated host, power_on would start a deployment.
	if !r.bears(m.Claim.Mark) || r.Status != statusDeployed {
		return step, nil
	}
	reply, err := send[powerReply](ctx, d.client, request{method: http.MethodGet, path: hostPath(m.Claim.ID), op: "query_power_state"})
	if err != nil {
		return step, err
	}
	step.Instance.Power = power(reply.State)
	switch {
	case step.Instance.Power == want:
		return step, nil
	case step.Instance.Power == backend.PowerUnknown:
		return step, backend.Errorf(backend.Misconfigured, "MAAS cannot read the power state of %s: mend its power configuration", r.host)
	case r.Locked:
		return step, lockedError(r.host)
	}

	op, form := "power_off", url.Values{}
	if want == backend.PowerOn {
		op = "power_on"
	}
	// power_on replaces the stored user data, and a host that runs from memory needs it at every boot.
	if want == backend.PowerOn && r.InMemory {
		userData, err := encodedBootstrapData(ctx, m)
		if err != nil {
			return step, err
		}
		form.Set("user_data", userData)
	}
	step.Next = &backend.Call[backend.Step]{Name: callPower, Do: func(ctx context.Context) (backend.Step, error) {
		h, err := post[*host](ctx, d.client, hostPath(m.Claim.ID), op, form)
		if err != nil || h == nil {
			return backend.Step{Instance: step.Instance}, err
		}
		return backend.Step{Instance: h.instance()}, nil
	}}
	return step, nil
}
