package proxmox

import (
	"cmp"
	"context"
	"slices"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// inspect reads the VM after its task, if it had one. The step waits if nothing can be said yet.
func (d *driver) inspect(ctx context.Context, m machine, t task) (reading, backend.Step, error) {
	// A clone that failed has cleared up after itself, and a destroyed VM is gone: whatever has the
	// ID now and shows no mark is someone else's.
	if (t.Name == callClone && t.state == taskFailed) || t.succeeded(callDestroy) {
		m.Claim.Taken = false
	}
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return r, backend.Step{}, err
	}
	step := backend.Step{Instance: r.instance(), Landed: t.over()}
	lock := r.config.text("lock")
	if !r.undecided(m.Claim) && (!r.bears(m.Claim) || lock == "") {
		step.Landed = step.Landed || (t.Name == callClone && r.bears(m.Claim))
		return r, step, nil
	}

	switch {
	case r.lostItsNotes(m.Claim):
		return r, backend.Step{Landed: step.Landed}, d.undecidedError(r, m.Claim)
	case m.Claim.InFlight.Name != "" || d.isAtWork(ctx, r):
		step.Wait, step.Instance.State = longestWait, cmp.Or(lockStates[lock], "locked")
		return r, step, nil
	case r.bears(m.Claim):
		return r, step, backend.Errorf(backend.Misconfigured,
			"VM %s on %s is locked (%s): wait for that task or, if there is none, run `qm unlock %[1]s` there", r.id, r.host, lock)
	default:
		return r, backend.Step{Landed: step.Landed}, d.undecidedError(r, m.Claim)
	}
}

var lockStates = map[string]string{"": "being cloned", "clone": "being cloned", "migrate": "being migrated", "destroyed": "being destroyed"}

// isAtWork reports whether a task of ours whose name was lost may be behind a lock. A clone cannot
// be found by the new VMID, so any of ours counts.
func (d *driver) isAtWork(ctx context.Context, r reading) bool {
	if lockStates[r.config.text("lock")] == "" {
		return false
	}
	site := d.memory.site()
	for _, host := range site.hostNames() {
		if site.offline(host) || (r.host != "" && r.host != host) {
			continue
		}
		running, _ := d.catalog.runningTasks.Get(ctx, host)
		if slices.ContainsFunc(running, func(t taskReply) bool {
			return t.running() && upid(t.UPID).user() == d.client.tokenID && slices.Contains([]string{"qmclone", "qmigrate", "qmdestroy"}, upid(t.UPID).kind())
		}) {
			return true
		}
	}
	return false
}
