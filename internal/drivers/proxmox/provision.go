package proxmox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// nextRunning serves driver.GoalRunning: clone, migrate, upload the ISO, configure, resize, start, set onboot.
func (d *Driver) nextRunning(ctx context.Context, m machine) (driver.Step, error) {
	if m.Claim.InFlight.Name == "" {
		if step, waits := d.mustWait(ctx, m); waits {
			return step, nil
		}
	}
	return d.inTurn(ctx, m, d.towardRunning)
}

// mustWait is true for a machine that lacks its template or its turn, and so need not ask Proxmox anything.
// It asks for a slot before the VMID is read, since that read would be stale after the wait.
func (d *Driver) mustWait(ctx context.Context, m machine) (driver.Step, bool) {
	queued := d.slots.keepsWaiting(m.Claim.Mark)
	if !queued && !m.Claim.Taken {
		p, possible, _ := d.replan(ctx, m)
		if possible && p.source.coming {
			return d.awaitingImage(m), true
		}
		queued = possible && !d.slots.acquire(m.Claim.Mark, d.demandOf(p))
	}
	return d.awaitingTurn(m, "cloned"), queued
}

func (d *Driver) demandOf(p plan) demand {
	return demand{storages: d.storageKeys(p.source.host, p.storages)}
}

func (d *Driver) towardRunning(ctx context.Context, m machine, t task) (driver.Step, error) {
	switch {
	case t.state == taskRunning && t.overdue():
		return driver.Step{}, driver.Errorf(driver.InstanceFailed, "%s", t.overdueText(m.Claim.ID))
	case t.state == taskRunning:
		return d.awaiting(m, t), nil
	case t.state == taskSucceeded && t.before != nil:
		return d.onFrom(*t.before)(ctx, m, t)
	}
	if step, err := d.cloneIfFree(ctx, m, t); step.Result.Kind != driver.Steady || err != nil {
		return step, err
	}
	r, step, err := d.inspect(ctx, m, t)
	if err != nil || step.Result.Kind == driver.Working {
		return step, err
	}
	if !r.bears(m.Claim) && !r.free {
		d.slots.note(m.Claim.Mark, false)
		return step, nil
	}
	if t.state == taskFailed {
		return step, d.blame(m, t)
	}
	// A VM that vanished after its ISO was uploaded is not made again: the ISO names its UUID.
	if r.free && m.Claim.BootstrapMedium != "" {
		return step, nil
	}
	if r.free {
		return d.towardClone(ctx, m, step)
	}
	err = d.setUp(ctx, m, t, r, &step)
	return step, err
}

// cloneIfFree takes any host's word that the VMID of a new claim is free: if it is not, the clone fails.
func (d *Driver) cloneIfFree(ctx context.Context, m machine, t task) (driver.Step, error) {
	if m.Claim.Taken || t.Name != "" || m.Claim.BootstrapMedium != "" || d.likelyHost(m.Claim) != "" {
		return driver.Step{}, nil
	}
	if !d.memory.justFree(m.Claim.Mark) {
		if free, err := isFree(ctx, d.client, m.Claim.ID); !free {
			return driver.Step{}, err
		}
		d.memory.noteFree(m.Claim.Mark)
	}
	return d.towardClone(ctx, m, driver.Step{Instance: reading{placedVM: placedVM{id: m.Claim.ID}, free: true}.instance()})
}

var unwritable = regexp.MustCompile(`No space left|Read-only file system|Permission denied|quota exceeded`)

// setUpError blames the VM for a task that failed, unless the same VM can have better luck.
func (t task) setUpError() error {
	class, remedy := driver.InstanceFailed, ""
	switch {
	case t.Name == callUpload && unwritable.MatchString(t.failure):
		class, remedy = driver.Misconfigured, "; make the storage for ISOs writable, with some space free"
	case t.Name == callUpload, collision.MatchString(t.failure):
		class = driver.Transient
	}
	return driver.Errorf(class, "the task %q on %s failed: %s%s", t.Name, t.upid().host(), t.failure, remedy)
}

func (d *Driver) towardClone(ctx context.Context, m machine, step driver.Step) (driver.Step, error) {
	p, possible, err := d.replan(ctx, m)
	if !possible {
		return step, err
	}
	if p.source.coming {
		waiting := d.awaitingImage(m)
		waiting.Landed = step.Landed
		return waiting, nil
	}
	if !d.slots.acquire(m.Claim.Mark, d.demandOf(p)) {
		waiting := d.awaitingTurn(m, "cloned")
		waiting.Landed = step.Landed
		return waiting, nil
	}
	step.Result = driver.Propose(d.clone(m, p))
	return step, nil
}

// setUp completes the step for a VM that is ours and not locked.
func (d *Driver) setUp(ctx context.Context, m machine, t task, r reading, step *driver.Step) error {
	attached, change := attachedISO(r.config, m.Claim.Mark), wantedChange(m, r)
	if attached.slot != "" && m.Claim.BootstrapMedium == "" {
		m.Claim.BootstrapMedium = newISO(r.host, attached.storage(), m.Claim.Mark).String()
		step.BootstrapMedium = m.Claim.BootstrapMedium
	}
	// A VM that runs keeps its hardware, whatever the claim of an old backup says. One that we
	// have just configured, and that still lacks a disk or has just had it grown, need not be asked.
	justGrown := t.succeeded(callResize) && time.Since(t.Since) <= longestWait
	midway := attached.slot != "" && len(change) == 0 && (justGrown || d.nextTask(m, r) != nil)
	if t.succeeded(callStart) && !t.upid().onlyQueues() {
		r.power = driver.PowerOn
	} else if (r.notes.disks != nil && !midway) || d.memory.site().guests[r.id].Status == "running" {
		if err := d.readPower(ctx, &r); err != nil {
			return err
		}
	}
	if step.Landed = step.Landed || shows(m, r, t.Name); step.Landed {
		m.Claim.InFlight = driver.InFlight{}
	}

	var err error
	switch obstacles, lack := obstacles(m, r), d.requireClaimedDevices(m, r.config); {
	case r.power == driver.PowerOn && r.notes.disks == nil:
		err = driver.Errorf(driver.InstanceFailed, "someone started VM %s before it had its bootstrap data", r.id)
	case r.power == driver.PowerOn:
		// Without its ISO it was provisioned long ago, and the claim is from a backup.
		if step.Instance = d.running(ctx, m, r); attached.slot != "" && r.lacksOnBoot(m.Settings) {
			step.Result = driver.Propose(d.setOnBoot(m, r, *step))
		}
	case t.state == taskSucceeded && t.upid().onlyQueues():
		*step, err = awaitHA(t, *step)
	case lack != nil:
		err = lack
	case len(obstacles) > 0:
		step.Result = driver.Propose(d.update(m, r, "prepare", obstacles, d.towardRunning))
	case attached.slot == "" && r.host != m.Claim.Host:
		step.Result = driver.Propose(d.migrate(m, r))
	case attached.slot == "":
		err = d.attach(ctx, m, t, r, change, step)
	case len(change) > 0:
		step.Result = driver.Propose(d.update(m, r, "configure", change, d.towardRunning))
	default:
		step.Result = driver.Propose(cmp.Or(d.nextTask(m, r), d.switchPower(m, r, callStart, d.onFrom(r))))
	}
	return err
}

// shows reports whether a reading shows the effect of a call. Nothing shows that an upload is whole.
func shows(m machine, r reading, call string) bool {
	switch call {
	case callMigrate:
		return r.host == m.Claim.Host
	case callResize:
		return wantedSize(m.Settings, r.config) == nil
	case callStart:
		return r.power == driver.PowerOn
	default:
		slot, addsDisk := strings.CutPrefix(call, callAddDisk)
		return addsDisk && r.config[slot] != ""
	}
}

// attach uploads the ISO, and right after that attaches it together with the other changes.
func (d *Driver) attach(ctx context.Context, m machine, t task, r reading, change url.Values, step *driver.Step) error {
	image, err := d.isoFor(ctx, m, r)
	slot := isoSlot(m.Settings, r.config)
	switch {
	case err != nil:
	case slot == "":
		err = driver.Errorf(driver.InstanceFailed, "VM %s has no free slot for the ISO", r.id)
	case t.succeeded(callUpload):
		change.Set(slot, image.volume()+",media=cdrom")
		step.Result = driver.Propose(d.update(m, r, "configure", change, d.towardRunning))
	default:
		step.BootstrapMedium = image.String()
		var call *driver.Call
		call, err = d.upload(ctx, m, r, image, *step)
		step.Result = driver.Propose(call)
	}
	return err
}

// onFrom is the goal of a task that leaves the configuration alone. If that ends at once, the reading
// from before it still serves. It serves for some seconds where the call that follows is conditional on
// its digest: the attachment after an upload, and onboot after a start.
func (d *Driver) onFrom(r reading) goal {
	return func(ctx context.Context, m machine, t task) (driver.Step, error) {
		if t.state != taskSucceeded {
			if t.Name == callUpload || (t.Name == callStart && r.lacksOnBoot(m.Settings) && !t.upid().onlyQueues()) {
				d.watch.keep(t.upid(), r)
			}
			return d.towardRunning(ctx, m, t)
		}
		step := driver.Step{Instance: r.instance(), Landed: true}
		err := d.setUp(ctx, m, t, r, &step)
		return step, err
	}
}

// migrate moves a stopped VM, with its local disks.
func (d *Driver) migrate(m machine, r reading) *driver.Call {
	return d.startTask(m, callMigrate, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/migrate", params: url.Values{"target": {m.Claim.Host}}}, d.towardRunning)
}
