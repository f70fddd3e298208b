package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// The names of the calls that are recorded in claims. Each starts a task.
const (
	callClone     = "clone"
	callMigrate   = "migrate"
	callMove      = "move" // That of a provisioned VM.
	callUpload    = "upload-iso"
	callAddDisk   = "add-" // The slot follows.
	callResize    = "resize"
	callStart     = "start"
	callShutdown  = "shutdown"
	callStop      = "stop"
	callFreeDisks = "free-disks"
	callDestroy   = "destroy"
	callDeleteISO = "delete-iso"
)

// longestWait is the most time between two looks at a task.
const longestWait = 10 * time.Second

// upid names a task: UPID:host:pid:pstart:time:type:id:user:
type upid string

var upidForm = regexp.MustCompile(`^UPID:([^:/\s]+):(?:[0-9A-Fa-f]+:){3}([^:\s]+):([^:]*):(.+):$`)

func (u upid) part(i int) string {
	if parts := upidForm.FindStringSubmatch(string(u)); parts != nil {
		return parts[i]
	}
	return ""
}

func (u upid) host() string    { return u.part(1) }
func (u upid) kind() string    { return u.part(2) }
func (u upid) subject() string { return u.part(3) }
func (u upid) user() string    { return u.part(4) }
func (u upid) path() string    { return hostPath(u.host()) + "/tasks/" + url.PathEscape(string(u)) }

// started is by the host's clock.
func (u upid) started() time.Time {
	const field = 4
	if u.host() == "" {
		return time.Time{}
	}
	seconds, _ := strconv.ParseInt(strings.Split(string(u), ":")[field], 16, 64)
	return time.Unix(seconds, 0)
}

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
	driver.InFlight
	activity
	state taskState
	// failure is Proxmox's text for a task that failed or was lost.
	failure string
	// warned is true for a task that succeeded with warnings.
	warned bool
	// before, if set, is a recent reading that the task, which is over, has not outdated.
	before *reading
}

func (t task) upid() upid { return upid(t.Task) }

func (t task) over() bool { return t.state > taskRunning }

func (t task) succeeded(call string) bool { return t.Name == call && t.state == taskSucceeded }

func (t task) overdue() bool { return time.Since(t.Since) > t.timeout }

// mayBeLost does not wait out the hours that a move may take. If its host comes back and finishes it, the VM's lock
// keeps every other call away.
func (t task) mayBeLost() bool {
	return t.overdue() || (t.Name == callMove && time.Since(t.Since) > defaultTimeout)
}

func (t task) overdueText(id string) string {
	return fmt.Sprintf("VM %s is still %s after %s (spec.timeouts.%s): see the task's log on %s", id, t.activity.state, t.timeout, t.field, t.upid().host())
}

// readTask says what has become of the claim's task. It asks Proxmox only when a look is due.
func (d *Driver) readTask(ctx context.Context, m machine, justStarted bool) (task, error) {
	t := task{InFlight: m.Claim.InFlight, activity: m.Settings.activity(m.Claim.InFlight.Name)}
	if t.Task == "" {
		return t, nil
	}
	// Nothing but Proxmox's word may have a task taken for overdue.
	if d.watch.wait(t.upid()) > 0 && !t.overdue() {
		t.state = taskRunning
		return t, nil
	}
	var listed []taskReply
	// Only the long tasks run side by side often enough to share a list.
	site, host := d.memory.site(), t.upid().host()
	if !justStarted && (t.Name == callClone || t.Name == callMigrate) && site.has(host) && !site.offline(host) {
		listed, _ = d.catalog.runningTasks.Get(ctx, host)
	}
	var err error
	if listsRunning(listed, t.upid()) || (justStarted && d.watch.isSlow(t.Name)) {
		t.state = taskRunning
	} else if t, err = d.askAbout(ctx, t); justStarted && t.state == taskRunning {
		d.watch.noteSlow(t.Name)
	}
	if t.state == taskRunning {
		d.watch.running(t, d.slots.queued(), listed)
	} else if t.over() {
		t.before = d.watch.over(t)
	}
	return t, err
}

// waitFor is how long a machine has nothing to do about its task.
func (d *Driver) waitFor(t task) time.Duration { return cmp.Or(d.watch.wait(t.upid()), taskListTime) }

func (d *Driver) askAbout(ctx context.Context, t task) (task, error) {
	site, host := d.memory.site(), t.upid().host()
	reply, err := get[taskReply](ctx, d.client, t.upid().path()+"/status", nil)
	refused, rejected := httpkit.RefusedWith(err, http.StatusBadRequest)
	_, forbidden := httpkit.RefusedWith(err, http.StatusForbidden)
	switch {
	case rejected && refused.Fields["upid"] != "", err != nil && d.hasLeft(ctx, host), err != nil && t.mayBeLost() && (forbidden || site.offline(host)):
		t.state, t.failure = taskLost, "Proxmox no longer shows the task"
	case err != nil:
		return t, err
	case reply.Status != "stopped":
		t.state = taskRunning
	case reply.ExitStatus == "OK", strings.HasPrefix(reply.ExitStatus, "WARNINGS: "):
		t.state, t.warned = taskSucceeded, reply.ExitStatus != "OK"
	case reply.ExitStatus == "unexpected status" && t.Name == callMove:
		t.state, t.failure = taskLost, d.failureOf(ctx, t.upid(), "migration was stopped, or its process died")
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
func (d *Driver) failureOf(ctx context.Context, task upid, exitStatus string) string {
	const lines = 3
	if !strings.Contains(exitStatus, "QEMU exited") && !strings.HasPrefix(exitStatus, "migration") {
		return driver.OneLine(exitStatus)
	}
	log := slices.DeleteFunc(d.readLog(ctx, task), func(line logLine) bool { return strings.HasPrefix(line.Text, "TASK ") })
	// A migration goes on to clear up, and says so at length.
	if causes := slices.DeleteFunc(slices.Clone(log), func(line logLine) bool { return !migrationCause.MatchString(line.Text) }); len(causes) > 0 {
		log = causes[:min(len(causes), lines)]
	}
	parts := []string{exitStatus}
	for _, line := range log[max(0, len(log)-lines):] {
		parts = append(parts, logTime.ReplaceAllString(line.Text, ""))
	}
	return driver.OneLine(strings.Join(parts, "; "))
}

var (
	logTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d `)
	// migrationCause matches errors, and what the target has to say of them.
	migrationCause = regexp.MustCompile(`ERROR: |can't migrate|migration status error|\[\S+\] .*(?i:fail|error|does not|doesn't|cannot|unable|no space)`)
)

// readLog returns nothing if the log cannot be read: it only adds to a message.
func (d *Driver) readLog(ctx context.Context, task upid) []logLine {
	log, _ := get[[]logLine](ctx, d.client, task.path()+"/log", url.Values{"limit": {"50000"}})
	return log
}

// goal is the second half of setting up, releasing or switching the power: the step that follows from a task's state.
type goal func(context.Context, machine, task) (driver.Step, error)

func (d *Driver) toward(ctx context.Context, m machine, justStarted bool, next goal) (driver.Step, error) {
	t, err := d.readTask(ctx, m, justStarted)
	if err != nil {
		return driver.Step{}, err
	}
	if needsSlot(t.Name) {
		d.slots.note(m.Claim.Mark, t.state == taskRunning)
	}
	if t.over() {
		m.Claim.InFlight = driver.InFlight{}
	}
	return next(ctx, m, t)
}

// startTask returns a call that sends a request, and goes on toward the goal as far as the task that it
// starts allows.
func (d *Driver) startTask(m machine, name string, r request, next goal) *driver.Call {
	return &driver.Call{Name: name, Do: func(ctx context.Context) (driver.Step, error) {
		started, err := sendForTask(ctx, d.client, r)
		if err != nil {
			return driver.Step{}, err
		}
		return d.followTask(ctx, m, name, started, next)
	}}
}

func sendForTask(ctx context.Context, c *client, r request) (upid, error) {
	started, err := send[upid](ctx, c, r)
	if err == nil && started.host() == "" {
		err = driver.Errorf(driver.OutcomeUnknown, "Proxmox accepted %s %s and named no task: check any proxy on the way", r.method, r.path)
	}
	return started, err
}

// followTask is the second half of a call that has just started a task.
func (d *Driver) followTask(ctx context.Context, m machine, name string, started upid, next goal) (driver.Step, error) {
	m.Claim.InFlight = driver.InFlight{Name: name, Since: time.Now(), Task: string(started)}
	m.Claim.Taken = m.Claim.Taken || name == callClone
	step, err := d.toward(ctx, m, true, next)
	if step.Landed {
		return step, driver.Settled(err)
	}
	// The task's name must not be lost over a failed read, which the next reconcile will make again.
	if err != nil {
		step = d.awaiting(m, task{InFlight: m.Claim.InFlight, activity: m.Settings.activity(name)})
	}
	step.Task = string(started)
	return step, nil
}

// awaiting is the step while a task runs. It makes no request.
func (d *Driver) awaiting(m machine, t task) driver.Step {
	instance := driver.Instance{ID: m.Claim.ID, Phase: driver.Held, Power: driver.PowerUnknown}
	if seen, _ := d.memory.recall(m.Claim.ID); seen.instance.Mark == m.Claim.Mark {
		instance = seen.instance
	}
	instance.State = t.activity.state
	return driver.Step{Instance: instance, Result: driver.Wait(d.waitFor(t))}
}
