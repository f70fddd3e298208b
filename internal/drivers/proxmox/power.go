package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// shutdownTime is how long a guest has to flush and unmount its volumes before Proxmox pulls the plug.
const shutdownTime = 30 * time.Second

// nextPower serves driver.GoalOff and driver.GoalOn.
func (d *Driver) nextPower(ctx context.Context, m machine, want driver.Power) (driver.Step, error) {
	var towardPower goal
	towardPower = func(ctx context.Context, m machine, t task) (driver.Step, error) {
		if t.state == taskRunning {
			return d.awaitOrCancel(m, t)
		}
		r, step, err := d.inspect(ctx, m, t)
		if err != nil || step.Result.Kind == driver.Working || !r.bears(m.Claim) {
			return step, err
		}
		if err := d.readPower(ctx, &r); err != nil {
			return step, err
		}
		switch step.Instance = d.running(ctx, m, r); {
		case r.power == want:
		case t.state == taskFailed && t.Name != callShutdown:
			err = driver.Errorf(driver.Transient, "the task %q of VM %s on %s failed: %s", t.Name, r.id, r.host, t.failure)
		case t.state == taskSucceeded && t.upid().onlyQueues():
			return awaitHA(t, step)
		case want == driver.PowerOn:
			step.Result = driver.Propose(d.switchPower(m, r, callStart, towardPower))
		default:
			step.Result = driver.Propose(d.powerOff(m, t, r, towardPower))
		}
		return step, err
	}
	return d.toward(ctx, m, false, towardPower)
}

// powerOff asks the guest first, since its Node may not have been drained. It pulls the plug of a VM
// that was never provisioned, that is being fenced, or that has outlasted a shutdown.
func (d *Driver) powerOff(m machine, t task, r reading, next goal) *driver.Call {
	if m.Claim.ProviderID == "" || m.Fencing || (t.Name == callShutdown && t.over()) {
		return d.switchPower(m, r, callStop, next)
	}
	grace := min(shutdownTime, m.Settings.activity(callShutdown).timeout/2)
	params := url.Values{"timeout": {strconv.Itoa(int(grace.Seconds()))}, "forceStop": {"1"}}
	return d.startTask(m, callShutdown, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/status/shutdown", params: params}, next)
}

// switchPower takes callStart or callStop, which are also Proxmox's words.
func (d *Driver) switchPower(m machine, r reading, call string, next goal) *driver.Call {
	return d.startTask(m, call, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/status/" + call}, next)
}

// awaitHA keeps a call in flight whose task has only told HA what to do.
func awaitHA(t task, step driver.Step) (driver.Step, error) {
	if t.overdue() {
		return step, driver.Errorf(driver.Misconfigured, "%s, and check the VM's HA state", t.overdueText(step.Instance.ID))
	}
	step.Landed, step.Result, step.Instance.State = false, driver.Wait(longestWait), t.activity.state+" by HA"
	return step, nil
}
