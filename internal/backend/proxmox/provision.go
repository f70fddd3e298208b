package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// Provision implements backend.MachineDriver: clone, migrate, upload the ISO, configure, resize, start.
func (d *driver) Provision(ctx context.Context, m machine) (backend.Step, error) {
	// A machine that waits for its turn need not ask Proxmox anything.
	if !m.Claim.Taken {
		if p, possible, _ := d.replan(ctx, m); possible {
			if waiting := d.awaitSlot(m, p); waiting.Wait > 0 {
				return waiting, nil
			}
		}
	}
	return d.toward(ctx, m, false, d.towardRunning)
}

func (d *driver) towardRunning(ctx context.Context, m machine, t task) (backend.Step, error) {
	switch {
	case t.state == taskRunning && t.overdue():
		return backend.Step{}, backend.Errorf(backend.InstanceFailed, "%s", t.overdueText(m.Claim.ID))
	case t.state == taskRunning:
		return d.awaiting(m, t), nil
	}
	r, step, err := d.inspect(ctx, m, t)
	if err != nil || step.Wait > 0 {
		return step, err
	}
	if !r.bears(m.Claim) && !r.free {
		d.slots.note(m.Claim.Mark, false)
		return step, nil
	}
	if t.state == taskFailed {
		class := backend.InstanceFailed
		if passing.MatchString(t.failure) && !strings.Contains(t.failure, "QEMU exited") {
			class = backend.Transient
		}
		return step, backend.Errorf(class, "the task %q on %s failed: %s", t.Name, t.upid().host(), t.failure)
	}
	if r.free {
		return d.towardClone(ctx, m, step)
	}
	err = d.setUp(ctx, m, t, r, &step)
	return step, err
}

func (d *driver) towardClone(ctx context.Context, m machine, step backend.Step) (backend.Step, error) {
	p, possible, err := d.replan(ctx, m)
	if !possible {
		return step, err
	}
	if waiting := d.awaitSlot(m, p); waiting.Wait > 0 {
		waiting.Landed = step.Landed
		return waiting, nil
	}
	step.Next = d.clone(m, p)
	return step, nil
}

// setUp completes the step for a VM that is ours and not locked.
func (d *driver) setUp(ctx context.Context, m machine, t task, r reading, step *backend.Step) error {
	image, err := parseISO(m.Claim)
	if err != nil {
		return err
	}
	change, err := wantedChange(m, r, image)
	if err != nil {
		return err
	}
	grow := wantedSize(m.Settings, r.config)
	done := len(change) == 0 && grow == nil
	// A VM that runs is never reconfigured, whatever the claim of an old backup says.
	mayRun := done || (r.notes.disks != nil && len(change) > 0) || d.memory.site().guests[r.id].Status == "running"
	if t.succeeded(callStart) && !t.upid().onlyQueues() {
		r.power = backend.PowerOn
	} else if mayRun {
		if err := d.readPower(ctx, &r); err != nil {
			return err
		}
	}
	shown := map[string]bool{callConfigure: len(change) == 0, callResize: grow == nil, callMigrate: r.host == m.Claim.Host, callStart: r.power == backend.PowerOn}
	if step.Landed = step.Landed || shown[t.Name]; step.Landed {
		m.Claim.InFlight = backend.InFlight{}
	}

	attached := image.attachedTo(r.config)
	switch obstacles := obstacles(m, r); {
	case r.power == backend.PowerOn && r.notes.disks == nil:
		return backend.Errorf(backend.InstanceFailed, "someone started VM %s before it had its bootstrap data", r.id)
	case r.power == backend.PowerOn:
		step.Instance = d.running(ctx, m, r)
	case t.state == taskSucceeded && t.upid().onlyQueues():
		*step, err = awaitHA(t, *step)
	case len(obstacles) > 0:
		step.Next = d.update(m, r, "prepare", obstacles, d.towardRunning)
	case attached == "" && r.host != m.Claim.Host:
		step.Next = d.migrate(m, r)
	case attached == "" && !t.succeeded(callUpload):
		step.Next, err = d.upload(ctx, m, r, image)
	case len(change) > 0:
		step.Next = d.configure(m, r, change)
	case grow != nil:
		grow.Set("digest", r.config.text("digest"))
		step.Next = d.startTask(m, callResize, request{method: http.MethodPut, path: vmPath(r.host, r.id) + "/resize", params: grow}, d.towardRunning)
	default:
		step.Next = d.switchPower(m, r, callStart, d.onFrom(r))
	}
	return err
}

// onFrom is the goal of a task that leaves the configuration alone. If that ends at once, the reading
// from before it still serves: all that can follow is conditional on its digest.
func (d *driver) onFrom(r reading) goal {
	return func(ctx context.Context, m machine, t task) (backend.Step, error) {
		if t.state != taskSucceeded {
			return d.towardRunning(ctx, m, t)
		}
		step := backend.Step{Instance: r.instance(), Landed: true}
		err := d.setUp(ctx, m, t, r, &step)
		return step, err
	}
}

// migrate moves a stopped VM, with its local disks.
func (d *driver) migrate(m machine, r reading) *backend.Call[backend.Step] {
	return d.startTask(m, callMigrate, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/migrate", params: url.Values{"target": {m.Claim.Host}}}, d.towardRunning)
}

// Adopt implements backend.MachineDriver. The disks that the VM has now count as its own.
func (d *driver) Adopt(ctx context.Context, m machine) (backend.Step, error) {
	r, err := d.read(ctx, m.Claim)
	step := backend.Step{Instance: r.instance()}
	if err != nil || r.config == nil {
		return step, err
	}
	if !strings.EqualFold(step.Instance.ProviderID, m.Claim.ProviderID) || r.config["template"].bool() || (r.notes.mark != "" && !r.bears(m.Claim)) {
		return step, nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return step, err
	}
	if r.bears(m.Claim) {
		step.Instance = d.running(ctx, m, r)
		return step, nil
	}
	n := notes{mark: m.Claim.Mark, holder: m.Claim.Holder, disks: slotsOf(r.config.drives(drive.isDisk))}
	step.Next = d.update(m, r, "mark", url.Values{"description": {n.describe(r.config.text("description"), r.id)}},
		func(ctx context.Context, m machine, _ task) (backend.Step, error) { return d.Adopt(ctx, m) })
	step.Next.Takes = true
	return step, nil
}
