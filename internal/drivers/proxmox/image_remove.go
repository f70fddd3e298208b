package proxmox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// towardNoCopy serves driver.GoalGone: delete the file, free the disk, destroy. The disk is freed apart for the
// reason that towardDestroyed gives.
func (d *Driver) towardNoCopy(ctx context.Context, c imageCopy) (driver.Step, error) {
	step := c.step(infrav1.ImageCopyRemoving)
	if c.task.succeeded(callDestroy) {
		step.Warning = d.leftBehind(ctx, c.task, c.ID)
	}
	switch failed := c.task.state == taskFailed; {
	case failed && c.ours() && strings.Contains(c.task.failure, "still in use by linked clone"):
		return step, errLinkedClones(c.vm, "which the token cannot see")
	case failed && (c.task.Name == callDestroy && c.ours() || c.task.Name == callDeleteFile && c.stored):
		return step, driver.Errorf(driver.Transient, "the task %q on %s failed: %s", c.task.Name, c.Host, c.task.failure)
	case c.stored:
		step.Result = driver.Propose(d.deleteFile(c))
		return step, nil
	case !c.ours():
		return step, nil
	}
	if err := d.requireRemovable(ctx, c.vm); err != nil {
		return step, err
	}
	doomed, path := c.vm.doomedDisks(), vmPath(c.vm.host, c.ID)
	if len(doomed) == 0 && !c.Complete && c.vm.notes.disks != nil {
		// An import that was killed has left its disk. destroy-unreferenced-disks would search storages that the token cannot see.
		if volume, err := d.strayVolume(ctx, c); err != nil {
			return step, err
		} else if strings.HasPrefix(volumeName(volume), "vm-"+c.ID+"-disk-") {
			step.Result = driver.Propose(d.updateCopy(c, "attach", url.Values{imageDisk: {volume}}))
			return step, nil
		}
	}
	freeFirst, err := d.canFree(ctx, c.vm, doomed)
	if freeFirst && c.task.Name == callFreeDisks && c.task.over() {
		freeFirst, err = false, d.requireFreed(ctx, c.task, c.vm, doomed)
	}
	switch {
	case err != nil:
	case freeFirst:
		change := url.Values{"delete": {strings.Join(slotsOf(doomed), ",")}, "force": {"1"}, "digest": {c.vm.config.text("digest")}}
		step.Result = driver.Propose(d.startCopyTask(c, callFreeDisks, request{method: http.MethodPost, path: path + "/config", params: change}))
	default:
		step.Result = driver.Propose(d.startCopyTask(c, callDestroy, request{method: http.MethodDelete, path: path, params: url.Values{"purge": {"1"}}}))
	}
	return step, err
}

func (d *Driver) requireRemovable(ctx context.Context, r reading) error {
	if r.config["protection"].bool() {
		return driver.Errorf(driver.Misconfigured, "the template %s on %s is protected: turn Protection off in its options", r.id, r.host)
	}
	if lock := r.config.text("lock"); lock != "" {
		return driver.Errorf(driver.Misconfigured, "the template %s on %s is locked (%s): wait for that task or, if no task is running, run `qm unlock %[1]s` on that host", r.id, r.host, lock)
	}
	for _, disk := range r.doomedDisks() {
		if !slices.Contains(r.notes.disks, disk.slot) {
			return driver.Errorf(driver.Misconfigured,
				"the template %s on %s has a disk that Nodeyard did not create, and Proxmox would destroy the disk with it (%s, %s): reassign the disk to another VM, or remove it", r.id, r.host, disk.slot, disk.volume)
		}
		if !d.catalog.isActive(ctx, d.memory.site(), r.host, disk.storage()) {
			return driver.Errorf(driver.Misconfigured,
				"%s shows no active storage %q, so destroying the template %s would leave its disk behind: bring the storage back, or give the token Datastore.Audit on it", r.host, disk.storage(), r.id)
		}
		if err := d.requireNoLinkedClone(ctx, r, disk); err != nil {
			return err
		}
	}
	return nil
}

// requireNoLinkedClone sees only the clones that the token may. Proxmox itself refuses to free a disk on which any
// rests. One on LVM-thin needs no base, and does not show it.
func (d *Driver) requireNoLinkedClone(ctx context.Context, r reading, disk drive) error {
	volumes, err := listVolumes(ctx, d.client, placedStorage{r.host, disk.storage()}, url.Values{"content": {"images"}})
	var clones []string
	for _, volume := range volumes {
		if strings.HasPrefix(volume.ID, disk.volume+"/") {
			clones = append(clones, cmp.Or(string(volume.Owner), driver.OneLine(volume.ID)))
		}
	}
	if len(clones) == 0 {
		return err
	}
	slices.Sort(clones)
	return errLinkedClones(r, "VM "+driver.Enumerate(slices.Compact(clones)))
}

func errLinkedClones(r reading, which string) error {
	return driver.Errorf(driver.Misconfigured, "linked clones rest on the template %s on %s (%s): destroy them, or move their disks to make them independent", r.id, r.host, which)
}
