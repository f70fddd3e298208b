package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// The names of the calls that are recorded in claims. Each starts a task.
const (
	callClone     = "clone"
	callMigrate   = "migrate"
	callUpload    = "upload-iso"
	callAddDisk   = "add-" // The slot follows.
	callResize    = "resize"
	callStart     = "start"
	callStop      = "stop"
	callDestroy   = "destroy"
	callDeleteISO = "delete-iso"
)

const (
	defaultTimeout = 10 * time.Minute
	longestWait    = 10 * time.Second
)

// activity is what a call does, in words, and the time-out that bounds it.
type activity struct {
	state, field string
	timeout      time.Duration
}

func (s Settings) activity(call string) activity {
	with := func(state, field string, timeout *metav1.Duration) activity {
		if timeout == nil {
			return activity{state, field, defaultTimeout}
		}
		return activity{state, field, timeout.Duration}
	}
	switch t := s.Timeouts; call {
	case callClone:
		return with("being cloned", "clone", t.Clone)
	case callMigrate:
		return with("being migrated", "migrate", t.Migrate)
	case callStart:
		return with("being started", "start", t.Start)
	case callStop:
		return with("being stopped", "stop", t.Stop)
	case callDestroy:
		return with("being destroyed", "delete", t.Delete)
	case callDeleteISO:
		return with("having its ISO deleted", "delete", t.Delete)
	default:
		return with("being configured", "configure", t.Configure)
	}
}

// upid names a task: UPID:host:pid:pstart:time:type:id:user:
type upid string

var upidForm = regexp.MustCompile(`^UPID:([^:/\s]+):(?:[0-9A-Fa-f]+:){3}([^:\s]+):[^:]*:(.+):$`)

func (u upid) part(i int) string {
	if parts := upidForm.FindStringSubmatch(string(u)); parts != nil {
		return parts[i]
	}
	return ""
}

func (u upid) host() string { return u.part(1) }
func (u upid) kind() string { return u.part(2) }
func (u upid) user() string { return u.part(3) }
func (u upid) path() string { return hostPath(u.host()) + "/tasks/" + url.PathEscape(string(u)) }

// onlyQueues is true for a task that ends as soon as it has handed the work to HA.
func (u upid) onlyQueues() bool { return strings.HasPrefix(u.kind(), "ha") }

type taskState int

const (
	// noTask: no call is in flight, or it went unanswered.
	noTask taskState = iota
	taskRunning
	taskSucceeded
	taskFailed
	// taskLost: it runs no more, and what it did is unknown.
	taskLost
)

// task is what has become of a claim's call in flight.
type task struct {
	backend.InFlight
	activity
	state taskState
	// failure is Proxmox's text for a task that failed or was lost.
	failure string
	// warned is true for a task that succeeded with warnings.
	warned bool
}

func (t task) upid() upid { return upid(t.Task) }

func (t task) over() bool { return t.state > taskRunning }

func (t task) succeeded(call string) bool { return t.Name == call && t.state == taskSucceeded }

func (t task) overdue() bool { return time.Since(t.Since) > t.timeout }

func (t task) overdueText(id string) string {
	return fmt.Sprintf("VM %s is still %s after %s (spec.timeouts.%s): see the task's log on %s", id, t.activity.state, t.timeout, t.field, t.upid().host())
}

// wait is how long to leave the task alone: the longer it has run, the less a second matters.
func (t task) wait() time.Duration {
	const share = 60
	return min(max(time.Since(t.Since)/share, taskListTime), longestWait)
}

// readTask asks about the claim's task. One that has just been started is asked for directly, and
// an older one through a list that all machines share.
func (d *driver) readTask(ctx context.Context, m machine, justStarted bool) (task, error) {
	t := task{InFlight: m.Claim.InFlight, activity: m.Settings.activity(m.Claim.InFlight.Name)}
	if t.Task == "" {
		return t, nil
	}
	site, host := d.memory.site(), t.upid().host()
	if !justStarted && site.has(host) && !site.offline(host) {
		if running, _ := d.catalog.runningTasks.get(ctx, host); slices.ContainsFunc(running, func(r taskReply) bool { return r.UPID == t.Task && r.running() }) {
			t.state = taskRunning
			return t, nil
		}
	}
	reply, err := get[taskReply](ctx, d.client, t.upid().path()+"/status", nil)
	refused, rejected := refusedWith(err, http.StatusBadRequest)
	_, forbidden := refusedWith(err, http.StatusForbidden)
	switch {
	case rejected && refused.fields["upid"] != "", err != nil && !site.has(host), err != nil && t.overdue() && (forbidden || site.offline(host)):
		t.state, t.failure = taskLost, "Proxmox no longer shows the task"
	case err != nil:
		return t, err
	case reply.Status != "stopped":
		t.state = taskRunning
	case reply.ExitStatus == "OK", strings.HasPrefix(reply.ExitStatus, "WARNINGS: "):
		t.state, t.warned = taskSucceeded, reply.ExitStatus != "OK"
	case reply.ExitStatus == "unexpected status":
		t.state, t.failure = taskLost, "the task's process died"
	default:
		t.state, t.failure = taskFailed, d.failureOf(ctx, t.upid(), reply.ExitStatus)
	}
	return t, nil
}

// running is for a row of a list, in which a finished task has its exit status.
func (r taskReply) running() bool { return r.Status == "" || strings.EqualFold(r.Status, "running") }

// failureOf adds the end of the log where the exit status only says that there was a failure.
func (d *driver) failureOf(ctx context.Context, task upid, exitStatus string) string {
	const lines = 3
	if !strings.Contains(exitStatus, "QEMU exited") && !strings.HasPrefix(exitStatus, "migration") {
		return backend.OneLine(exitStatus)
	}
	log, _ := get[[]logLine](ctx, d.client, task.path()+"/log", url.Values{"limit": {"1000"}})
	log = slices.DeleteFunc(log, func(line logLine) bool { return strings.HasPrefix(line.Text, "TASK ") })
	parts := []string{exitStatus}
	for _, line := range log[max(0, len(log)-lines):] {
		parts = append(parts, line.Text)
	}
	return backend.OneLine(strings.Join(parts, "; "))
}

// goal is the second half of Provision, Release or Power: the step that follows from a task's state.
type goal func(context.Context, machine, task) (backend.Step, error)

func (d *driver) toward(ctx context.Context, m machine, justStarted bool, next goal) (backend.Step, error) {
	t, err := d.readTask(ctx, m, justStarted)
	if err != nil {
		return backend.Step{}, err
	}
	if t.Name == callClone || t.Name == callDestroy {
		d.slots.note(m.Claim.Mark, t.state == taskRunning)
	}
	if t.over() {
		m.Claim.InFlight = backend.InFlight{}
	}
	return next(ctx, m, t)
}

// startTask returns a call that sends a request, looks once at the task that it starts, and goes on
// toward the goal.
func (d *driver) startTask(m machine, name string, r request, next goal) *backend.Call[backend.Step] {
	return &backend.Call[backend.Step]{Name: name, Do: func(ctx context.Context) (backend.Step, error) {
		started, err := send[upid](ctx, d.client, r)
		if err != nil {
			return backend.Step{}, err
		}
		if started.host() == "" {
			return backend.Step{}, backend.Errorf(backend.OutcomeUnknown, "Proxmox accepted %s %s and named no task: check any proxy on the way", r.method, r.path)
		}
		m.Claim.InFlight = backend.InFlight{Name: name, Since: time.Now(), Task: string(started)}
		m.Claim.Taken = m.Claim.Taken || name == callClone
		step, err := d.toward(ctx, m, true, next)
		if step.Landed {
			return step, backend.Settled(err)
		}
		// The task's name must not be lost over a failed read, which the next pass will make again.
		if err != nil {
			step = d.awaiting(m, task{InFlight: m.Claim.InFlight, activity: m.Settings.activity(name)})
		}
		step.Task = string(started)
		return step, nil
	}}
}

// awaiting is the step while a task runs. It makes no request.
func (d *driver) awaiting(m machine, t task) backend.Step {
	instance := backend.Instance{ID: m.Claim.ID, Phase: backend.Held, Power: backend.PowerUnknown}
	if seen, _ := d.memory.recall(m.Claim.ID); seen.instance.Mark == m.Claim.Mark {
		instance = seen.instance
	}
	instance.State = t.activity.state
	return backend.Step{Instance: instance, Wait: t.wait()}
}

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
		running, _ := d.catalog.runningTasks.get(ctx, host)
		if slices.ContainsFunc(running, func(t taskReply) bool {
			return t.running() && upid(t.UPID).user() == d.client.tokenID && slices.Contains([]string{"qmclone", "qmigrate", "qmdestroy"}, upid(t.UPID).kind())
		}) {
			return true
		}
	}
	return false
}
