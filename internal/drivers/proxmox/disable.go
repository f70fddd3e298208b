package proxmox

import (
	"context"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// nextDisabled serves driver.GoalDisabled. The stop comes first: a VM that has just been started is on its way into the cluster.
func (d *Driver) nextDisabled(ctx context.Context, m machine) (driver.Step, error) {
	if d.isOnOfflineHost(m.Claim.ID) {
		return driver.Step{Instance: driver.Instance{HostDown: true}}, nil
	}
	r, err := d.read(ctx, m.Claim)
	switch {
	case err != nil && d.isOnOfflineHost(m.Claim.ID):
		return driver.Step{Instance: driver.Instance{HostDown: true}}, nil
	case err != nil:
		return driver.Step{}, err
	case r.undecided(m.Claim):
		return driver.Step{}, d.undecidedError(r, m.Claim)
	case !r.bears(m.Claim):
		return driver.Step{Instance: r.instance()}, nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return driver.Step{}, err
	}
	step := driver.Step{Instance: r.instance()}
	step.Instance.Phase, step.Instance.Uptime = driver.Running, time.Duration(r.uptime)*time.Second
	switch {
	case r.power == driver.PowerOn:
		step.Result = driver.Propose(d.switchPower(m, r, callStop, afterDisabling))
	case r.config["onboot"].bool():
		step.Result = driver.Propose(d.update(m, r, "clear-onboot", url.Values{"onboot": {"0"}}, afterDisabling))
	default:
		// So that lists show it, until it is started or goes.
		step.Instance.Disabled = true
		d.memory.remember(sighting{instance: step.Instance})
	}
	return step, nil
}

func (d *Driver) isOnOfflineHost(id string) bool {
	site := d.memory.site()
	return site.guests[id].Type == "qemu" && site.offline(site.guests[id].Node)
}

// afterDisabling leaves it to the next read to show what a call has done.
func afterDisabling(_ context.Context, _ machine, t task) (driver.Step, error) {
	if t.state == taskFailed {
		return driver.Step{Landed: true}, driver.Errorf(driver.Transient, "the task %q on %s failed: %s", t.Name, t.upid().host(), t.failure)
	}
	return driver.Step{}, nil
}
