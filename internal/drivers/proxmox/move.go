package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	// moveTimeout lets a terabyte cross a gigabit link.
	moveTimeout = 4 * time.Hour
	// haTime is how long HA may take to start a migration that it was asked for.
	haTime = 10 * time.Minute
	// clockSkew is how far a host's clock may be behind the manager's, for a task to be found by its time.
	clockSkew = 30 * time.Second
)

// nextMoved serves driver.GoalMoved.
func (d *Driver) nextMoved(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, false, d.towardMoved)
}

func (d *Driver) towardMoved(ctx context.Context, m machine, t task) (driver.Step, error) {
	// The tasks come first, so that the VM is read after the end of the one that they show.
	migration, err := d.findMigration(ctx, m, t)
	switch {
	case err != nil:
		return driver.Step{}, err
	// It is never cancelled. Proxmox kills a task 5 s after that, which leaves the target's disks, or a guest that is paused.
	case migration.state == taskRunning && migration.overdue():
		return driver.Step{}, driver.Errorf(driver.Misconfigured, "%s", migration.overdueText(m.Claim.ID))
	case t.state == taskRunning:
		return driver.Step{Result: driver.Wait(d.waitFor(t))}, nil
	case migration.state == taskRunning:
		return driver.Step{Result: driver.Wait(longestWait)}, nil
	}
	queued := t.succeeded(callMove) && t.upid().onlyQueues() && !migration.over()
	r, err := d.read(ctx, m.Claim)
	switch {
	case err != nil:
		return driver.Step{}, err
	case r.undecided(m.Claim):
		return driver.Step{}, d.undecidedError(r, m.Claim)
	case !r.bears(m.Claim):
		return driver.Step{Instance: r.instance(), Landed: t.over()}, nil
	}
	waits := queued && time.Since(t.Since) < haTime && r.host == m.Claim.Move.From
	if !waits && r.config.text("lock") == "migrate" {
		waits, err = d.isAtWork(ctx, m.Claim, r)
	}
	if waits || err != nil {
		return driver.Step{Landed: t.over() && !queued, Result: driver.Wait(longestWait)}, err
	}
	if err := d.readPower(ctx, &r); err != nil {
		return driver.Step{}, err
	}
	step := driver.Step{Instance: d.running(ctx, m, r), Landed: t.over()}
	switch move := m.Claim.Move; {
	case r.host != move.From:
		if trouble := d.afterArrival(ctx, m, r, migration); trouble != "" {
			step.Result = driver.Refuse(trouble)
		}
	case migration.failure != "":
		step.Result = driver.Refuse(migration.failure + staleLock(r) + d.leftovers(ctx, r, move.To))
	case queued:
		step.Result = driver.Refuse(fmt.Sprintf("HA has not started the migration within %s: check the VM's HA state, and HA's groups and rules", haTime))
	case move.Started.IsZero():
		step.Result, err = d.towardMigration(ctx, m, r, step)
	}
	return step, err
}

// findMigration returns the task that migrates the VM. That of HA, and that of a call whose reply was lost, can only be
// looked up. While the call in flight has a task that runs, that one is returned.
func (d *Driver) findMigration(ctx context.Context, m machine, t task) (task, error) {
	move, since := m.Claim.Move, m.Claim.Move.Started.Add(-clockSkew)
	switch site := d.memory.site(); {
	case t.state == taskRunning, t.Name == callMove && t.over() && (t.failure != "" || !t.upid().onlyQueues()):
		return t, nil
	case move.Started.IsZero(), site.offline(move.From), !site.has(move.From):
		return task{}, nil
	case t.Name == callMove && t.over():
		since = t.upid().started()
	}
	listed, err := get[[]taskReply](ctx, d.client, hostPath(move.From)+"/tasks", url.Values{
		"source": {"all"}, "typefilter": {"qmigrate"}, "vmid": {m.Claim.ID}, "since": {strconv.FormatInt(since.Unix(), 10)},
	})
	if len(listed) == 0 {
		return task{}, err
	}
	latest := slices.MaxFunc(listed, func(a, b taskReply) int { return upid(a.UPID).started().Compare(upid(b.UPID).started()) })
	return d.askAbout(ctx, task{InFlight: driver.InFlight{Name: callMove, Since: move.Started, Task: latest.UPID}, activity: m.Settings.activity(callMove)})
}

// towardMigration checks the target once more, since the request may be minutes old.
func (d *Driver) towardMigration(ctx context.Context, m machine, r reading, step driver.Step) (driver.Result, error) {
	to := m.Claim.Move.To
	found, err := d.mobility(ctx, m, r, []string{to})
	switch reason := cmp.Or(found.Obstacle, found.Refusals[to]); {
	case driver.Is(err, driver.Misconfigured):
		return driver.Refuse(err.Error()), nil
	case err != nil:
		return driver.Result{}, err
	case reason != "":
		return driver.Refuse(reason), nil
	case found.Busy != "":
		return driver.Wait(longestWait), nil
	}
	// Proxmox ignores both flags for a VM that is off by then.
	migrate := request{method: http.MethodPost, path: vmPath(r.host, r.id) + "/migrate", params: url.Values{"target": {to}, "online": {"1"}, "with-local-disks": {"1"}}}
	return driver.Propose(&driver.Call{Name: callMove, Moves: true, Do: func(ctx context.Context) (driver.Step, error) {
		started, err := sendForTask(ctx, d.client, migrate)
		if driver.Is(err, driver.Misconfigured) {
			return driver.Step{Instance: step.Instance, Result: driver.Refuse(err.Error())}, nil
		}
		// No migration is over at once, so there is nothing to read yet.
		return driver.Step{Task: string(started), Result: driver.Wait(taskListTime)}, err
	}}), nil
}

// afterArrival says what is wrong if the VM has left its host, and the migration has not ended well.
func (d *Driver) afterArrival(ctx context.Context, m machine, r reading, migration task) string {
	move := m.Claim.Move
	if migration.failure == "" && staleLock(r) == "" {
		return ""
	}
	// Someone else's migration was quicker, or HA has recovered the VM.
	if r.host != move.To {
		return strings.TrimPrefix(staleLock(r)+d.leftovers(ctx, r, move.To), ". ")
	}
	return cmp.Or(migration.failure, "its task is gone") + staleLock(r) + d.leftovers(ctx, r, move.From)
}

func staleLock(r reading) string {
	if r.config.text("lock") != "migrate" {
		return ""
	}
	return fmt.Sprintf(". The VM is still locked: run `qm unlock %s` on %s", r.id, r.host)
}

// leftovers is a sentence about the copies of a VM's disks on a host that the VM is not on, or empty. Proxmox removes
// them unless a host has died, QEMU did not start on the target, or the task was stopped.
// Nodeyard cannot: they bear no mark, a replica has
// the same name, and the privilege would cover everyone's disks.
func (d *Driver) leftovers(ctx context.Context, r reading, host string) string {
	site := d.memory.site()
	var left []string
	for _, storage := range slices.Sorted(maps.Keys(migrant{reading: r, volumes: volumesIn(r.config)}.localBytes(site))) {
		if !site.defines(host, storage, "images") {
			continue
		}
		volumes, err := listVolumes(ctx, d.client, placedStorage{host, storage}, url.Values{"content": {"images"}, "vmid": {r.id}})
		if err != nil {
			return fmt.Sprintf(". %s may still have copies of the disks: look for them there with `pvesm list %s --vmid %s`", host, storage, r.id)
		}
		for _, volume := range volumes {
			if !(drive{volume: volume.ID}).isCSIVolume() {
				left = append(left, driver.OneLine(volume.ID))
			}
		}
	}
	if len(left) == 0 {
		return ""
	}
	return fmt.Sprintf(". %s still has %s: unless that is a replica, remove it there with `pvesm free`", host, driver.Enumerate(left))
}

// afterMove is for a deletion that has waited for a migration, and so is the one to tell what that has left.
func (d *Driver) afterMove(ctx context.Context, m machine, t task, r reading) string {
	move := m.Claim.Move
	if t.Name != callMove || t.failure == "" || move.To == "" || !r.bears(m.Claim) {
		return ""
	}
	other := move.To
	if r.host == other {
		other = move.From
	}
	return fmt.Sprintf("The migration of VM %s to %s failed: %s%s", r.id, move.To, t.failure, d.leftovers(ctx, r, other))
}
