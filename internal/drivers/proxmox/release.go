package proxmox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// cancelTime is how long a cancelled task may take to clear up.
const cancelTime = 2 * time.Minute

// nextGone serves driver.GoalGone: power off, free the disks, destroy, delete the ISO. Proxmox's
// shutdown, stop and destroy hit whatever has the VMID, so each follows its own read of the mark.
func (d *Driver) nextGone(ctx context.Context, m machine) (driver.Step, error) {
	// A machine that waits for its turn need not ask Proxmox anything.
	if m.Claim.InFlight.Name == "" && d.slots.keepsWaiting(m.Claim.Mark) {
		return d.awaitingTurn(m, "destroyed"), nil
	}
	return d.inTurn(ctx, m, d.towardGone)
}

func (d *Driver) towardGone(ctx context.Context, m machine, t task) (driver.Step, error) {
	if t.state == taskRunning {
		return d.awaitOrCancel(m, t)
	}
	r, step, err := d.inspect(ctx, m, t)
	step.Warning = d.afterMove(ctx, m, t, r)
	if r.bears(m.Claim) {
		// A list that went on showing it as running would count as news each time.
		d.memory.remember(sighting{instance: r.instance()})
	}
	switch {
	case err != nil || step.Result.Kind == driver.Working:
		return step, err
	case !r.bears(m.Claim):
		return d.clearUp(ctx, m, t, r, step)
	case t.state == taskFailed && (t.Name == callStop || t.Name == callDestroy):
		return step, driver.Errorf(driver.Transient, "the task %q of VM %s on %s failed: %s", t.Name, r.id, r.host, t.failure)
	}
	// With its digest, that call cannot land a second time.
	if step.Landed = step.Landed || (t.Name == callFreeDisks && len(r.doomedDisks()) == 0); step.Landed {
		m.Claim.InFlight = driver.InFlight{}
	}
	if r.config["protection"].bool() && r.notes.disks == nil {
		// It was inherited from the template.
		step.Result = driver.Propose(d.update(m, r, "unprotect", url.Values{"protection": {"0"}}, d.towardGone))
		return step, nil
	}
	// A stop or a change applies what is pending, and a destruction frees it. Someone's disk may be among that.
	pending := r
	if pending.config, err = readConfig(ctx, d.client, r.placedVM, pendingValues); err != nil {
		return step, err
	}
	if err := cmp.Or(d.requireDestroyable(ctx, r), d.requireDestroyable(ctx, pending)); err != nil {
		return step, err
	}
	if err := d.readPower(ctx, &r); err != nil {
		return step, err
	}
	step.Instance.Power, step.Instance.State = r.power, "about to be destroyed"
	switch {
	case r.power == driver.PowerOff:
		return d.towardDestroyed(ctx, m, t, r, step)
	case (t.succeeded(callShutdown) || t.succeeded(callStop)) && t.upid().onlyQueues():
		return awaitHA(t, step)
	default:
		step.Result = driver.Propose(d.powerOff(m, t, r, d.towardGone))
		return step, nil
	}
}

// awaitOrCancel lets a task finish. One that sets the VM up or shuts it down, and has overrun its time, is cancelled.
func (d *Driver) awaitOrCancel(m machine, t task) (driver.Step, error) {
	step := d.awaiting(m, t)
	switch {
	case !t.overdue():
	case slices.Contains([]string{callMove, callStop, callFreeDisks, callDestroy, callDeleteISO}, t.Name), time.Since(t.Since) > t.timeout+cancelTime:
		return step, driver.Errorf(driver.Misconfigured, "%s", t.overdueText(m.Claim.ID))
	default:
		cancelled := step
		cancelled.Result = driver.Wait(longestWait)
		step.Result = driver.Propose(&driver.Call{Name: "cancel-task", Auxiliary: true, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
			_, err := send[scalar](ctx, d.client, request{method: http.MethodDelete, path: t.upid().path()})
			return cancelled, err
		}})
	}
	return step, nil
}

// requireDestroyable comes before the stop, so that a VM that must stay also keeps running.
func (d *Driver) requireDestroyable(ctx context.Context, r reading) error {
	if r.config["template"].bool() {
		return driver.Errorf(driver.Misconfigured, "someone has made VM %s a template: destroy it by hand", r.id)
	}
	if r.config["protection"].bool() {
		return driver.Errorf(driver.Misconfigured, "VM %s on %s is protected: turn Protection off in its options", r.id, r.host)
	}
	for _, disk := range r.doomedDisks() {
		if disk.isCSIVolume() {
			return driver.Errorf(driver.Misconfigured,
				"VM %s on %s has a CSI volume that is stored under the VM's own VMID, so Proxmox would destroy the volume with the VM (%s, "+
					"%s): have the CSI driver detach the volume or, if it is unused, delete only that line from /etc/pve/qemu-server/%[1]s.conf", r.id, r.host, disk.slot, disk.volume)
		}
		if r.notes.disks != nil && !slices.Contains(r.notes.disks, disk.slot) {
			return driver.Errorf(driver.Misconfigured,
				"VM %s on %s has a disk that Nodeyard did not create, and Proxmox would destroy the disk with the VM (%s, %s): reassign the disk to another VM, or remove it",
				r.id, r.host, disk.slot, disk.volume)
		}
		if !d.catalog.isActive(ctx, d.memory.site(), r.host, disk.storage()) {
			return driver.Errorf(driver.Misconfigured,
				"%s shows no active storage %q, so destroying VM %s would leave its disk behind: bring the storage back, or give the token Datastore.Audit on it",
				r.host, disk.storage(), r.id)
		}
	}
	return nil
}

// doomedDisks are those that go with the VM: Proxmox leaves any that are filed under another VMID,
// such as CSI volumes.
func (r reading) doomedDisks() []drive {
	return slices.DeleteFunc(r.config.disks(), func(d drive) bool { return !d.ownedBy(r.id) })
}

// ownSlots are those that the notes of a VM which we did not make are to list. A CSI volume's slot
// may hold anyone's disk tomorrow.
func (r reading) ownSlots() []string {
	return slotsOf(slices.DeleteFunc(r.doomedDisks(), drive.isCSIVolume))
}

func storagesOf(drives []drive) []string {
	storages := make([]string, len(drives))
	for i, d := range drives {
		storages[i] = d.storage()
	}
	return storages
}

// clearUp deletes the ISO of a VM that is gone.
func (d *Driver) clearUp(ctx context.Context, m machine, t task, r reading, step driver.Step) (driver.Step, error) {
	d.slots.note(m.Claim.Mark, false)
	m.Claim.Taken = m.Claim.Taken && m.Claim.InFlight.Name != ""
	if t.succeeded(callDestroy) {
		step.Warning = d.leftBehind(ctx, t, r.id)
	}
	if m.Claim.BootstrapMedium == "" {
		return step, nil
	}
	image, err := parseISO(m.Claim)
	if err != nil {
		return step, err
	}
	if attachedISO(r.config, m.Claim.Mark).slot != "" {
		return step, driver.Errorf(driver.Misconfigured,
			"VM %s on %s no longer belongs to this machine, but still has the machine's ISO with the bootstrap data, and could not start if Nodeyard deleted the ISO: eject %s", r.id, r.host, image.volume())
	}
	return d.towardNoISO(ctx, m, t, step, d.towardGone)
}
