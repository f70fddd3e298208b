package proxmox

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// lostTheVMID matches the failures of a clone that another guest was quicker than.
var lostTheVMID = regexp.MustCompile(`config file already exists|failed: File exists|can't lock file '/var/lock/qemu-server/`)

// inspect reads the VM after its task, if it had one. The step waits if nothing can be said yet.
func (d *Driver) inspect(ctx context.Context, m machine, t task) (reading, driver.Step, error) {
	// Whatever has the ID now and shows no mark is someone else's. A clone that failed in another way
	// may have been unable to clear up, as when its host lost quorum.
	if (t.Name == callClone && t.state == taskFailed && lostTheVMID.MatchString(t.failure)) || t.succeeded(callDestroy) {
		m.Claim.Taken = false
	}
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return r, driver.Step{}, err
	}
	step := driver.Step{Instance: r.instance(), Landed: t.over()}
	lock := r.config.text("lock")
	if !r.undecided(m.Claim) && (!r.bears(m.Claim) || lock == "") {
		step.Landed = step.Landed || (t.Name == callClone && r.bears(m.Claim))
		return r, step, nil
	}

	if r.lostItsNotes(m.Claim) {
		return r, driver.Step{Landed: step.Landed}, d.undecidedError(r, m.Claim)
	}
	atWork := m.Claim.InFlight.Name != ""
	if !atWork {
		atWork, err = d.isAtWork(ctx, m.Claim, r)
	}
	switch {
	case err != nil:
		return r, driver.Step{Landed: step.Landed}, err
	case atWork:
		step.Result, step.Instance.State = driver.Wait(longestWait), cmp.Or(lockStates[lock], "locked")
		return r, step, nil
	case r.bears(m.Claim) && lock == "clone":
		return r, step, driver.Errorf(driver.Misconfigured,
			"VM %s on %s is left over from a clone that did not finish, and may be missing disks: run `qm unlock %[1]s` and `qm destroy %[1]s` on that host", r.id, r.host)
	case r.bears(m.Claim):
		return r, step, driver.Errorf(driver.Misconfigured,
			"VM %s on %s is locked (%s): wait for that task or, if no task is running, run `qm unlock %[1]s` on that host", r.id, r.host, lock)
	default:
		return r, driver.Step{Landed: step.Landed}, d.undecidedError(r, m.Claim)
	}
}

var lockStates = map[string]string{"": "being cloned", "clone": "being cloned", "migrate": "being migrated", "destroyed": "being destroyed"}

// isAtWork reports whether a task whose name is not in the claim may be behind a lock. Every host is
// asked: a migration runs on the host that the VM has left, and unlocks it last.
func (d *Driver) isAtWork(ctx context.Context, claim driver.Claim, r reading) (bool, error) {
	if lockStates[r.config.text("lock")] == "" {
		return false, nil
	}
	site := d.memory.site()
	for _, host := range slices.DeleteFunc(site.hostNames(), site.offline) {
		tasks, err := d.catalog.runningTasks.Get(ctx, host)
		if err != nil || slices.ContainsFunc(tasks, func(t taskReply) bool { return t.running() && d.mayLock(upid(t.UPID), r) }) {
			return err == nil, err
		}
	}
	// The task may have ended between the read and the lists.
	again, err := d.read(ctx, claim)
	return again.free != r.free || again.config["digest"] != r.config["digest"], err
}

func (d *Driver) mayLock(task upid, r reading) bool {
	switch task.kind() {
	case "qmigrate", "qmdestroy":
		return task.subject() == r.id
	case "qmclone":
		// A clone is filed under its template's VMID, so any of ours on that host counts.
		return task.user() == d.client.tokenID && (r.host == "" || r.host == task.host())
	default:
		return false
	}
}
