package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// startCopyTask returns a call that starts a task, and waits for it.
func (d *Driver) startCopyTask(c imageCopy, name string, r request) *driver.Call {
	return &driver.Call{Name: name, Do: func(ctx context.Context) (driver.Step, error) {
		started, err := sendForTask(ctx, d.client, r)
		if err != nil {
			return driver.Step{}, c.refusal(err)
		}
		c.task = task{InFlight: driver.InFlight{Name: name, Since: time.Now(), Task: string(started)}}
		step := c.awaiting()
		step.Task = c.task.Task
		return step, nil
	}}
}

// refusal gives an unfinished copy up if Proxmox will not go on with it, so that machines go elsewhere.
func (c imageCopy) refusal(err error) error {
	if driver.Is(err, driver.Misconfigured) && cannotList(err) && !c.Removing && !c.Complete {
		return &driver.Error{Class: driver.InstanceFailed, Err: err}
	}
	return err
}

// awaiting is the step while a task runs. The longer that has run, the less a second matters.
func (c imageCopy) awaiting() driver.Step {
	const share = 4
	phase := infrav1.ImageCopyImporting
	if c.task.Name == callDownload {
		phase = infrav1.ImageCopyDownloading
	}
	return driver.Step{
		Instance: driver.Instance{ID: c.ID, Phase: driver.Held, State: string(phase)},
		Result:   driver.Wait(min(max(time.Since(c.task.Since)/share, time.Second), longestWait)),
	}
}

// readCopyTask asks about the recorded task. Without one, it looks for a task whose reply was lost.
func (d *Driver) readCopyTask(ctx context.Context, c *imageCopy, noSearch bool) (err error) {
	c.task = task{InFlight: c.claim().InFlight, activity: activity{timeout: c.image.downloadTimeout()}}
	if c.task.Task != "" {
		c.task, err = d.askAbout(ctx, c.task)
		return err
	}
	if noSearch {
		return nil
	}
	listed, err := get[[]taskReply](ctx, d.client, hostPath(c.Host)+"/tasks", url.Values{"source": {"active"}, "limit": {"1000"}})
	for _, row := range listed {
		switch found := upid(row.UPID); {
		case !row.running():
		// Only ours can have that name. A task on the VMID may be anyone's, and so proves nothing of our call.
		case c.isOwnDownload(found):
			c.task.state, c.task.Name, c.task.Task = taskRunning, callDownload, row.UPID
		case slices.Contains([]string{"qmcreate", "qmtemplate", "qmconfig", "qmdestroy"}, found.kind()) && found.subject() == c.ID && c.Taken:
			c.task.state = taskRunning
		}
	}
	if c.task.Since.IsZero() {
		c.task.Since = time.Now()
	}
	return err
}

func (c imageCopy) isOwnDownload(task upid) bool {
	return task.kind() == "download" && c.File != "" && task.subject() == volumeName(c.File)
}

// awaitCopyTask lets a task finish, unless it is a download that nobody wants any more.
func (d *Driver) awaitCopyTask(ctx context.Context, c imageCopy, goal driver.Goal) (driver.Step, error) {
	step := c.awaiting()
	switch {
	case c.isOwnDownload(c.task.upid()):
	case goal == driver.GoalRunning && c.task.overdue():
		return step, driver.Errorf(driver.InstanceFailed, "the task %q on %s took more than %s: see its log in Proxmox, or raise spec.downloadTimeout", c.task.Name, c.Host, c.task.timeout)
	default:
		return step, nil
	}
	switch step.Task = c.task.Task; {
	case goal == driver.GoalGone:
		cancelled := step
		cancelled.Result = driver.Wait(time.Second)
		step.Result = driver.Propose(&driver.Call{Name: "cancel-task", Auxiliary: true, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
			_, err := send[scalar](ctx, d.client, request{method: http.MethodDelete, path: c.task.upid().path()})
			return cancelled, err
		}})
	case c.task.overdue():
		return step, driver.Errorf(driver.InstanceFailed, "the download took more than %s: serve the image from nearer by, or raise spec.downloadTimeout", c.task.timeout)
	default:
		step.Instance.Detail = progressOf(d.readLog(ctx, c.task.upid()))
	}
	return step, nil
}

// progressLine is one of wget's: the KiB before it, a dot for each MiB, and the share if the size is known.
var progressLine = regexp.MustCompile(`^\s*(\d+)K ([. ]+)(\d+%)?`)

func progressOf(log []logLine) string {
	const kibibytes = 1024
	for _, line := range slices.Backward(log) {
		switch parts := progressLine.FindStringSubmatch(line.Text); {
		case parts == nil:
		case parts[3] != "":
			return parts[3]
		default:
			return fmt.Sprintf("%d MiB", scalar(parts[1]).int()/kibibytes+int64(strings.Count(parts[2], ".")))
		}
	}
	return ""
}

var (
	wrongChecksum = regexp.MustCompile(`checksum mismatch: got '([0-9a-fA-F]+)'`)
	outOfSpace    = regexp.MustCompile(`(?i)No space left|not enough space|insufficient free space|out of space|quota exceeded`)
	// unopened is the part of a complaint about a file that only gives its path.
	unopened = regexp.MustCompile(`^.*(Could not open '[^']*'|failed to verify file): `)
	// causeLine finds the line of a log that says more than an exit code does.
	causeLine = regexp.MustCompile(`ERROR|failed: |unable to |Cannot write|Giving up|qemu-img: |` + outOfSpace.String())
)

// copyTaskError says why a task failed, and what to do about it.
func (d *Driver) copyTaskError(ctx context.Context, c imageCopy) error {
	t := c.task
	if sum := submatch(wrongChecksum, t.failure); sum != "" {
		algorithm, _ := c.image.checksum()
		return driver.Everywhere(driver.Errorf(driver.InstanceFailed,
			"the file at spec.url has the checksum %s:%s, which is not spec.checksum: check both against the publisher's list, and use a URL whose content never changes", algorithm, sum))
	}
	if collision.MatchString(t.failure) && t.Name != callDownload {
		return driver.Errorf(driver.Transient, "the task %q on %s failed: %s", t.Name, c.Host, t.failure)
	}
	cause := t.failure
	for _, line := range slices.Backward(d.readLog(ctx, t.upid())) {
		if !strings.HasPrefix(line.Text, "TASK ") && causeLine.MatchString(line.Text) && !strings.Contains(cause, line.Text) {
			cause = driver.OneLine(cause + " (" + line.Text + ")")
			break
		}
	}
	storage := c.image.Storage
	if t.Name == callDownload {
		storage = c.fileStorage().name
	}
	switch {
	case outOfSpace.MatchString(cause):
		err := driver.Errorf(driver.InstanceFailed, "the storage %s on %s has no room for the image (%s): free some space, or name another storage", storage, c.Host, cause)
		free, _ := d.memory.site().freeBytes(c.Host, storage)
		d.tooSmall.Store(d.roomKey(c.image, c.Host, storage), lackOfRoom{free, time.Now()})
		if d.memory.site().shared(storage) {
			return driver.Everywhere(err)
		}
		return err
	case strings.Contains(t.failure, "failed to verify file"):
		return driver.Everywhere(driver.Errorf(driver.InstanceFailed,
			"Proxmox does not accept the file as a %s disk (%s): set spec.format or, if the file is compressed or an archive, unpack it and serve it yourself",
			c.image.format(), unopened.ReplaceAllString(t.failure, "")))
	case t.Name == callDownload:
		return driver.Errorf(driver.InstanceFailed, "%s could not download the image (%s): check spec.url, and that the host can reach it", c.Host, cause)
	default:
		return driver.Errorf(driver.InstanceFailed, "the task %q on %s failed (%s): see its log in Proxmox", t.Name, c.Host, cause)
	}
}
