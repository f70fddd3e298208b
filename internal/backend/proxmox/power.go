package proxmox

import (
	"context"
	"net/http"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// Power implements backend.MachineDriver. Off pulls the plug.
func (d *driver) Power(ctx context.Context, m machine, want backend.Power) (backend.Step, error) {
	call := callStop
	if want == backend.PowerOn {
		call = callStart
	}
	var towardPower goal
	towardPower = func(ctx context.Context, m machine, t task) (backend.Step, error) {
		if t.state == taskRunning {
			return d.awaitOrCancel(m, t)
		}
		r, step, err := d.inspect(ctx, m, t)
		if err != nil || step.Wait > 0 || !r.bears(m.Claim) {
			return step, err
		}
		if err := d.readPower(ctx, &r); err != nil {
			return step, err
		}
		switch step.Instance = d.running(ctx, m, r); {
		case r.power == want:
		case t.state == taskFailed:
			err = backend.Errorf(backend.Transient, "the task %q of VM %s on %s failed: %s", t.Name, r.id, r.host, t.failure)
		case t.state == taskSucceeded && t.upid().onlyQueues():
			return awaitHA(t, step)
		default:
			step.Next = d.switchPower(m, r, call, towardPower)
		}
		return step, err
	}
	return d.toward(ctx, m, false, towardPower)
}

// switchPower takes callStart or callStop, which are also Proxmox's words.
func (d *driver) switchPower(m machine, r reading, call string, next goal) *backend.Call[backend.Step] {
	return d.startTask(m, call, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/status/" + call}, next)
}

// awaitHA keeps a call in flight whose task has only told HA what to do.
func awaitHA(t task, step backend.Step) (backend.Step, error) {
	if t.overdue() {
		return step, backend.Errorf(backend.Misconfigured, "%s, and the state of HA", t.overdueText(step.Instance.ID))
	}
	step.Landed, step.Wait, step.Instance.State = false, longestWait, t.activity.state+" by HA"
	return step, nil
}
