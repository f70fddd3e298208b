package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// towardDestroyed completes the step for a stopped VM that may be destroyed. Its disks are freed first: a
// destruction that cannot free one, as when others hold the storage's lock, succeeds and leaves it behind.
// Removing a drive fails instead, and can be tried again.
func (d *Driver) towardDestroyed(ctx context.Context, m machine, t task, r reading, step driver.Step) (driver.Step, error) {
	doomed := slices.Concat(r.doomedDisks(), r.config.drives(func(d drive) bool { return d.isCloudInit() && d.ownedBy(r.id) }))
	if !d.slots.acquire(m.Claim.Mark, demand{d.storageKeys(r.host, storagesOf(doomed)), true}) {
		step.Result, step.Instance.State = driver.Wait(slotWait), d.awaitingTurn(m, "destroyed").Instance.State
		return step, nil
	}
	freeFirst, err := d.canFree(ctx, r, doomed)
	if freeFirst && t.Name == callFreeDisks && t.over() {
		// A drive whose volume someone has deleted can stay.
		freeFirst, err = false, d.requireFreed(ctx, t, r, doomed)
	}
	switch {
	case err != nil:
		d.slots.giveBack(m.Claim.Mark)
	case freeFirst:
		change := url.Values{"delete": {strings.Join(slotsOf(doomed), ",")}, "force": {"1"}, "digest": {r.config.text("digest")}}
		step.Result = driver.Propose(d.startTask(m, callFreeDisks, request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/config", params: change}, d.towardGone))
	default:
		// purge also takes the VM out of HA and of backup jobs. Disks that it does not refer to stay.
		step.Result = driver.Propose(d.startTask(m, callDestroy, request{method: http.MethodDelete, path: vmPath(r.host, r.id), params: url.Values{"purge": {"1"}}}, d.towardGone))
	}
	return step, err
}

// canFree is false where only the destruction can free the disks: a snapshot holds them, or the token
// has no right to their storage, as after an admin has moved one.
func (d *Driver) canFree(ctx context.Context, r reading, doomed []drive) (bool, error) {
	if len(doomed) == 0 {
		return false, nil
	}
	if snapshots, err := listSnapshots(ctx, d.client, r.placedVM); len(snapshots) > 0 || err != nil {
		return false, err
	}
	granted, err := d.catalog.permissions.Get(ctx)
	return err == nil && !slices.ContainsFunc(doomed, func(disk drive) bool { return !granted.allow("/storage/"+disk.storage(), "Datastore.AllocateSpace") }), err
}

// requireFreed comes after a task that should have removed the drives, and did not.
func (d *Driver) requireFreed(ctx context.Context, t task, r reading, left []drive) error {
	for _, disk := range left {
		volumes, err := listVolumes(ctx, d.client, placedStorage{r.host, disk.storage()}, url.Values{"vmid": {r.id}})
		if err != nil {
			return err
		}
		// A linked clone's volume is listed with its base in front, or without.
		if slices.ContainsFunc(volumes, func(v volumeReply) bool { return volumeName(v.ID) == volumeName(disk.volume) }) {
			return driver.Errorf(driver.Transient, "the disk %s of VM %s on %s could not be freed: %s", disk.volume, r.id, r.host, t.failure)
		}
	}
	return nil
}

func volumeName(volume string) string { return volume[strings.LastIndexAny(volume, ":/")+1:] }

var diskLeft = regexp.MustCompile(`Could not remove disk '([^']+)'`)

// leftBehind returns a warning if a destruction did not go cleanly. Until 9.2 only its log tells.
func (d *Driver) leftBehind(ctx context.Context, t task, id string) string {
	var volumes []string
	for _, line := range d.readLog(ctx, t.upid()) {
		if volume := submatch(diskLeft, line.Text); volume != "" {
			volumes = append(volumes, driver.OneLine(volume))
		}
	}
	switch {
	case len(volumes) > 0:
		return fmt.Sprintf("Proxmox destroyed VM %s, and could not free %s: remove that with `pvesm free` on %s", id, driver.Enumerate(volumes), t.upid().host())
	case t.warned:
		return fmt.Sprintf("Proxmox destroyed VM %s with warnings, and may have left a disk behind: see the log of the task %s", id, t.Task)
	default:
		return ""
	}
}
