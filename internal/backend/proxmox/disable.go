package proxmox

import (
	"context"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

var _ backend.Disabler[Settings] = &driver{}

// Disable implements backend.Disabler. The stop comes first: a VM that has just been started is on its way into the cluster.
func (d *driver) Disable(ctx context.Context, m machine) (backend.DisableStep, error) {
	if d.isOnOfflineHost(m.Claim.ID) {
		return backend.DisableStep{HostDown: true}, nil
	}
	r, err := d.read(ctx, m.Claim)
	switch {
	case err != nil && d.isOnOfflineHost(m.Claim.ID):
		return backend.DisableStep{HostDown: true}, nil
	case err != nil:
		return backend.DisableStep{}, err
	case r.undecided(m.Claim):
		return backend.DisableStep{}, d.undecidedError(r, m.Claim)
	case !r.bears(m.Claim):
		return backend.DisableStep{Step: backend.Step{Instance: r.instance()}}, nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return backend.DisableStep{}, err
	}
	step := backend.DisableStep{Step: backend.Step{Instance: r.instance()}, Uptime: time.Duration(r.uptime) * time.Second}
	step.Instance.Phase = backend.Running
	switch {
	case r.power == backend.PowerOn:
		step.Next = d.switchPower(m, r, callStop, afterDisabling)
	case r.config["onboot"].bool():
		step.Next = d.update(m, r, "clear-onboot", url.Values{"onboot": {"0"}}, afterDisabling)
	default:
		// So that lists show it, until it is started or goes.
		step.Instance.Disabled = true
		d.memory.remember(sighting{instance: step.Instance})
	}
	return step, nil
}

func (d *driver) isOnOfflineHost(id string) bool {
	site := d.memory.site()
	return site.guests[id].Type == "qemu" && site.offline(site.guests[id].Node)
}

// afterDisabling leaves it to the next read to show what a call has done.
func afterDisabling(_ context.Context, _ machine, t task) (backend.Step, error) {
	if t.state == taskFailed {
		return backend.Step{Landed: true}, backend.Errorf(backend.Transient, "the task %q on %s failed: %s", t.Name, t.upid().host(), t.failure)
	}
	return backend.Step{}, nil
}
