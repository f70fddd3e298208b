package proxmox

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The types of task.
const (
	TaskClone        = "qmclone"
	TaskConfig       = "qmconfig"
	TaskResize       = "resize"
	TaskStart        = "qmstart"
	TaskStop         = "qmstop"
	TaskShutdown     = "qmshutdown"
	TaskReset        = "qmreset"
	TaskMigrate      = "qmigrate"
	TaskDestroy      = "qmdestroy"
	TaskUpload       = "imgcopy"
	TaskDeleteVolume = "imgdel"
	TaskDownload     = "download"
	TaskCreate       = "qmcreate"
	TaskTemplate     = "qmtemplate"
	TaskHAStart      = "hastart"
	TaskHAStop       = "hastop"
	TaskHAMigrate    = "hamigrate"
	// taskSlowUpload is the request of an upload while it waits for SSH, before it starts its worker.
	taskSlowUpload = "slow-upload"
	// taskHAManager is a round of the HA manager, which no host lists.
	taskHAManager = "ha-manager"
)

const (
	maxHistory = 5000
	// maxFileName limits a UPID, which is the name of its task's log.
	maxFileName = 255
	// exitKilled is the status of a task whose log has no last line.
	exitKilled = "unexpected status"
)

// Task is a worker on one host.
type Task struct {
	UPID, Type, Host, User string
	// ID is the VMID for most types. That of a clone is its source's.
	ID      string
	PID     int
	Started time.Time
	Ended   time.Time `json:",omitzero"`
	// Exit is empty while the task runs.
	Exit string
	Log  []string
	// Hidden is true for work that is done within a request, or by a service.
	Hidden bool `json:",omitempty"`
	// Judged is true if Nodeyard started the task.
	Judged   bool `json:",omitempty"`
	Progress `json:"Progress,omitzero"`
}

// Progress is what a task remembers while it runs.
type Progress struct {
	// VMID is the VM to change, and VMSerial tells whether it is still the one that the task found.
	VMID, VMSerial int
	Params         Params
	// Stage is the next step, which comes when it is Due, unless the task is Hung.
	Stage int
	Due   time.Time
	Hung  bool
	Fault Fault `json:",omitzero"`

	// Holds are its locks. It Awaits another until the Deadline.
	Holds    []string
	Awaits   string
	Deadline time.Time `json:",omitzero"`
	// Storages are those whose lock it has yet to take in turn. Obstacles says why it failed to, by storage.
	Storages  []string
	Obstacles map[string]string `json:",omitempty"`

	// Config is a clone's: that of its source, and later its own. Made are the volumes that the task has made.
	Config Config
	Made   []string
	// Data is the file of an upload. It is nil once the temporary file is gone.
	Data []byte
	// NoFolder is true if the folder that an upload has made for its file was removed again.
	NoFolder bool `json:",omitempty"`
	// Image is the file that a download is fetching, and Received how much of it is there.
	Image    *Image `json:",omitempty"`
	Received int64  `json:",omitempty"`
	// Warnings counts those that go into the exit status.
	Warnings int `json:",omitempty"`
}

// A step is one stage of a task. It may set Due to delay the next one.
type step func(*Task) error

var (
	// errLater has a step repeated when the task is next due.
	errLater = errors.New("not yet")
	// errDone ends a task well that has nothing more to do.
	errDone = errors.New("done")
)

func (s *Simulator) steps(t *Task) []step {
	var steps []step
	switch t.Type {
	case TaskClone:
		steps = s.cloneSteps()
	case TaskConfig:
		steps = s.configSteps()
	case TaskResize:
		steps = s.resizeSteps()
	case TaskStart, TaskStop, TaskShutdown, TaskReset:
		steps = s.powerSteps(t.Type)
	case TaskMigrate:
		steps = s.migrateSteps()
	case TaskDestroy:
		steps = s.destroySteps()
	case TaskUpload:
		steps = s.uploadSteps()
	case TaskDeleteVolume:
		steps = s.deleteVolumeSteps()
	case TaskDownload:
		steps = s.downloadSteps()
	case TaskCreate:
		steps = s.createSteps()
	case TaskTemplate:
		steps = s.templateSteps()
	case taskSlowUpload:
		steps = s.slowUploadSteps()
	default:
		steps = s.haSteps(t.Type)
	}
	return append(steps, s.lateFault)
}

// task describes a worker for the VM in a request's path.
func (c call) task(kind string) *Task {
	return &Task{
		Type: kind, Host: c.host, User: c.tokenID, ID: strconv.Itoa(c.vmid), Judged: c.fromNodeyard,
		Progress: Progress{VMID: c.vmid, Params: c.params},
	}
}

// fork starts a task and returns its UPID. The task first runs when the request has been handled.
func (s *Simulator) fork(t *Task) (reply, error) {
	if t.Fault = s.site.takeFault(t); t.Fault.NoWorker {
		return reply{}, failure("got no worker upid - start worker failed")
	}
	t.PID, t.Started, t.Due = 0x1000+s.site.nextSerial(), time.Now(), time.Now()
	t.UPID = fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%s:%s:", t.Host, t.PID, t.pstart(), t.Started.Unix(), t.Type, t.ID, t.User)
	if len(t.UPID) > maxFileName {
		return reply{}, failure("starting worker failed: unable to create file '/var/log/pve/tasks/%X/%s' - File name too long", t.Started.Unix()%16, t.UPID)
	}
	s.site.Tasks = append(s.site.Tasks, t)
	return ok(t.UPID), nil
}

// await has a request wait for its task's outcome, and send the fallback if that takes too long.
func (s *Simulator) await(t *Task, limit time.Duration, fallback reply) reply {
	outcome := make(chan reply, 1)
	s.waiting[t] = outcome
	fallback.delay, fallback.sooner = max(s.scaled(limit), 1), outcome
	return fallback
}

func (s *Simulator) answer(t *Task, answer reply) {
	if outcome := s.waiting[t]; outcome != nil {
		outcome <- answer
		delete(s.waiting, t)
	}
}

func (t *Task) pstart() int { return 0x100000 + 7*t.PID }

func (t *Task) logf(format string, args ...any) { t.Log = append(t.Log, fmt.Sprintf(format, args...)) }

func (t *Task) warnf(format string, args ...any) {
	t.logf("WARN: "+format, args...)
	t.Warnings++
}

// advance runs every task that is due, and returns when the next one will be, or zero.
func (s *Simulator) advance() time.Time {
	for {
		var due []*Task
		var next time.Time
		now := time.Now()
		for _, t := range s.site.Tasks {
			switch {
			case t.Hung:
			case !t.Due.After(now):
				due = append(due, t)
			case next.IsZero() || t.Due.Before(next):
				next = t.Due
			}
		}
		if len(due) == 0 {
			return next
		}
		// Those that wait for a lock come last, so that one whose time is up still finds it free.
		slices.SortStableFunc(due, func(a, b *Task) int { return bit(a.Awaits != "") - bit(b.Awaits != "") })
		for _, t := range due {
			s.run(t)
		}
	}
}

func (s *Simulator) run(t *Task) {
	steps := s.steps(t)
	for t.Exit == "" && !t.Hung && !t.Due.After(time.Now()) {
		err := errDone
		if t.Stage < len(steps) {
			err = steps[t.Stage](t)
		}
		switch {
		case t.Exit != "", errors.Is(err, errLater):
			return
		case err == nil:
			t.Stage++
		case errors.Is(err, errDone):
			s.succeed(t)
		default:
			s.fail(t, err)
		}
	}
}

func (s *Simulator) succeed(t *Task) {
	exit := "OK"
	if isWarning(t.Fault.Exit) {
		exit = t.Fault.Exit
	} else if t.Warnings > 0 {
		exit = fmt.Sprintf("WARNINGS: %d", t.Warnings)
	}
	t.logf("TASK %s", exit)
	s.answer(t, null())
	s.end(t, exit)
}

// fail ends a task that can still clean up.
func (s *Simulator) fail(t *Task, err error) {
	exit := err.Error()
	if vm, lost := s.subject(t); lost == nil {
		switch t.Type {
		case TaskClone:
			exit = s.undoClone(t, vm, exit)
		case TaskCreate:
			exit = s.undoCreate(t, vm, exit)
		case TaskConfig:
			s.site.undoImports(t, vm)
		case TaskMigrate:
			s.site.undoMigration(t, vm)
		}
	}
	t.logf("TASK ERROR: %s", exit)
	s.answer(t, s.errorReply(err))
	s.end(t, exit)
}

func (s *Simulator) kill(t *Task) {
	if t.Data != nil {
		s.site.strand(t.Host, t.Params["filename"], t.Data)
	}
	if t.Image != nil {
		s.site.StrayDownloads = append(s.site.StrayDownloads, t.Host+":"+t.partFile())
	}
	s.answer(t, s.errorReply(refusal(statusTimedOut, "Broken pipe")))
	s.end(t, exitKilled)
}

func (s *Simulator) end(t *Task, exit string) {
	for _, lock := range slices.Clone(t.Holds) {
		s.release(t, lock)
	}
	t.Exit, t.Ended, t.Progress = exit, time.Now(), Progress{}
	s.site.Tasks = slices.DeleteFunc(s.site.Tasks, func(other *Task) bool { return other == t })
	if !t.Hidden {
		history := append(s.site.History, t)
		s.site.History = history[max(0, len(history)-maxHistory):]
	}
}

func isWarning(exit string) bool { return strings.HasPrefix(exit, "WARNINGS: ") }

func (s *Simulator) pause(delay time.Duration) step {
	return func(t *Task) error {
		t.Due = s.after(delay)
		return nil
	}
}

// findVM is the step in which a task settles on whatever has its VMID by then, and checks it.
func (s *Simulator) findVM(check func(*Task, *VM) error) step {
	return func(t *Task) error {
		vm, err := s.site.load(t.Host, t.VMID)
		if err != nil {
			return err
		}
		if err := check(t, vm); err != nil {
			return err
		}
		t.VMSerial = vm.Serial
		return nil
	}
}

// withVM is a later step, which fails if an administrator has destroyed the VM meanwhile.
func (s *Simulator) withVM(do func(*Task, *VM) error) step {
	return func(t *Task) error {
		vm, err := s.subject(t)
		if err != nil {
			return err
		}
		return do(t, vm)
	}
}

func (s *Simulator) subject(t *Task) (*VM, error) {
	if vm := s.site.VMs[t.VMID]; vm != nil && t.VMSerial != 0 && vm.Serial == t.VMSerial {
		return vm, nil
	}
	return nil, failure("Configuration file 'nodes/%s/qemu-server/%d.conf' does not exist", t.Host, t.VMID)
}
