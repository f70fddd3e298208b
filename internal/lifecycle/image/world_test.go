package image_test

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	"github.com/nodeyard/nodeyard/internal/lifecycle/image"
)

// The model is one image on one host with two IDs: a back end, its driver, a user, a stranger, an admin, and a
// controller that carries out actions as ../../controller/image does. The decisions and the executor are the real ones.

const (
	mark       = "ours"
	settleTime = time.Hour
)

var ids = []string{"0", "1"}

// world is comparable, so that the search can tell where it has been.
type world struct {
	stored entry
	// named is what the API server says, and cachedNamed what the cache does. relied is true once something has
	// named the image while its copy was usable.
	paused, deleting, gone, named, cachedNamed, relied bool
	// spec counts the edits. elsewhere is true while the credentials lead to another, empty server.
	spec      int
	elsewhere bool

	file content
	vms  [2]vm
	// late are requests on their way, and task is one at work.
	late   [2]request
	task   request
	faults int
}

// entry is the copy in the stored claim.
type entry struct {
	present, taken, complete, removing bool
	id, spec                           int
	call                               string
	hasTask, settled                   bool
}

// content is what was downloaded under one spec.
type content struct {
	exists bool
	spec   int
}

type vm struct {
	// owner is empty for a free ID.
	owner    string
	template content
}

type request struct {
	name     string
	id, spec int
}

func (e entry) copy() infrav1.ImageCopy {
	c := infrav1.ImageCopy{ID: ids[e.id], Host: "host", Taken: e.taken, Complete: e.complete, Removing: e.removing}
	if e.call != "" {
		c.CallInFlight = &infrav1.CallInFlight{Name: e.call, Since: metav1.Now()}
		if e.settled {
			c.CallInFlight.Since.Time = time.Now().Add(-2 * settleTime)
		}
		if e.hasTask {
			c.CallInFlight.Task = "task"
		}
	}
	return c
}

// event is all that can happen, one thing at a time.
func (t *transition) event() {
	switch {
	case !t.gone && t.happens("a reconcile"):
		t.reconcile()
	case t.task.name != "" && t.happens("the task %s ends", t.task.name):
		done := t.task
		if t.task = (request{}); !t.fault("it has failed") {
			t.apply(done)
		}
	case t.late[0].name != "" && t.task.name == "" && t.happens("the late %s arrives", t.late[0].name):
		t.task, t.late = t.late[0], [2]request{t.late[1]}
	case t.stored.call != "" && !t.stored.hasTask && t.late[0].name == "" && t.happens("the settle time passes"):
		t.stored.settled = true
	case t.cachedNamed != t.named && t.happens("the cache catches up"):
		t.cachedNamed = t.named
	case (t.paused || t.elsewhere) && t.happens("the pause ends, and the credentials are restored"):
		t.paused, t.elsewhere = false, false
	case t.named && t.deleting && t.happens("the last machine goes"):
		t.named, t.relied = false, false
	default:
		t.someoneActs()
	}
}

func (t *transition) someoneActs() {
	switch at := &t.vms[t.stored.id]; {
	case !t.deleting && t.may("the user deletes the image"):
		t.deleting = true
	case !t.stored.complete && t.spec == 0 && t.fault("the user corrects the spec"):
		t.spec++
	case t.fault("the credentials change"):
		t.elsewhere = true
	// No back end makes a call depend on the mark, so this never falls between a read and the end of its call.
	case at.owner == mark && t.stored.complete && t.task.name+t.late[0].name == "" && t.fault("an admin destroys the template"):
		*at, t.relied = vm{}, false
	default:
		t.interfere()
	}
}

// interfere is what can also happen between two steps of a reconcile.
func (t *transition) interfere() {
	switch at := &t.vms[t.stored.id]; {
	case !t.named && !t.gone && t.fault("a machine names the image"):
		t.named = true
		t.noteReliance()
	case !t.paused && t.fault("the image is paused"):
		t.paused = true
	case at.owner == "" && t.vms[1-t.stored.id].owner != "stranger" && t.fault("a stranger takes the ID"):
		at.owner = "stranger"
	}
}

func (t *transition) noteReliance() {
	t.relied = t.relied || (t.named && t.stored.complete && !t.stored.removing)
}

// apply is the back end. Like Proxmox, it refuses a second VM under an ID, and looks at no mark.
func (t *transition) apply(r request) {
	at := &t.vms[r.id]
	switch r.name {
	case "download":
		t.file = content{true, r.spec}
	case "delete-file":
		t.file = content{}
	case "create":
		if at.owner == "" {
			at.owner = mark
		}
	case "import":
		t.require(at.owner != "stranger", "4: a stranger's VM was changed")
		at.template = t.file
	case "destroy":
		t.require(at.owner != "stranger", "4: a stranger's VM was destroyed")
		*at = vm{}
	}
}

// next is the driver.
func (t *transition) next(c infrav1.ImageCopy, goal driver.Goal) (driver.Step, error) {
	id := slices.Index(ids, c.ID)
	at, file, task := t.vms[id], t.file, t.task
	if t.elsewhere {
		at, file, task = vm{}, content{}, request{}
	}
	if t.fault("the read fails") {
		return driver.Step{}, driver.Errorf(driver.Transient, "no answer")
	}
	step, ours := driver.Step{Instance: driver.Instance{ID: c.ID, Mark: driver.Mark(at.owner)}}, at.owner == mark
	if task.name != "" {
		return driver.Step{Result: driver.Wait(time.Second)}, nil
	}
	if call := c.CallInFlight; call != nil {
		step.Landed = call.Task != "" || map[string]bool{"download": file.exists, "create": ours, "import": ours && at.template.exists}[call.Name]
	}
	var name string
	switch {
	case goal == driver.GoalGone && file.exists:
		name = "delete-file"
	case goal == driver.GoalGone && ours:
		name = "destroy"
	case goal == driver.GoalGone, c.Complete, at.owner == "stranger":
	case t.fault("the driver gives the copy up"):
		return step, driver.Errorf(driver.InstanceFailed, "it broke")
	case !file.exists && !at.template.exists:
		name = "download"
	case !ours:
		name = "create"
	case !at.template.exists:
		name = "import"
	case file.exists:
		name = "delete-file"
	}
	if name != "" {
		step.Result = driver.Propose(&driver.Call{Name: name, Takes: name == "create", Auxiliary: name == "download" || name == "delete-file",
			Do: func(context.Context) (driver.Step, error) { return t.send(request{name, id, t.spec}) }})
	}
	return step, nil
}

func (t *transition) send(r request) (driver.Step, error) {
	t.say("it sends %s", r.name)
	t.require(!t.paused, "10: a call was sent while the image was paused")
	t.require(!t.elsewhere, "5: a call was sent to another server")
	t.require(r.name != "destroy" || !t.relied, "8: a template was destroyed although a machine counts on it")
	t.require(r.name != "download" || (t.task.name != r.name && t.late[0].name != r.name), "1: the file is downloaded twice")
	lost := errors.New("no reply")
	switch {
	case t.fault("the request is lost"):
		return driver.Step{}, lost
	case t.fault("the request is refused"):
		return driver.Step{}, driver.Errorf(driver.Transient, "refused")
	case t.late[1].name == "" && t.fault("the request is late"):
		t.late[slices.Index(t.late[:], request{})] = r
		return driver.Step{}, lost
	}
	if t.task = r; t.fault("the reply is lost") {
		return driver.Step{}, lost
	}
	return driver.Step{Result: driver.Wait(time.Second), Task: "task"}, nil
}

var errCrash = errors.New("the manager has crashed")

// controller is one reconcile.
type controller struct {
	*transition
	record image.Record
	seen   image.Observation
	step   driver.Step
}

func (t *transition) reconcile() {
	switch {
	case t.stored.present:
		c := &controller{transition: t, record: image.Record{ImageCopy: t.stored.copy(), Paused: t.paused, Deleting: t.deleting, Named: t.cachedNamed, Outdated: t.stored.spec != t.spec}}
		journal := c.journal()
		journal.DropSettled(time.Now())
		c.record.CallInFlight = journal.Claim.CallInFlight
		c.run()
	case t.paused:
	case t.deleting && image.MayGo(infrav1.ImageClaim{}, t.cachedNamed):
		t.gone = true
	case !t.elsewhere:
		t.stored = entry{present: true, id: t.freeID(), spec: t.spec}
	}
}

func (t *transition) freeID() int {
	return max(0, slices.IndexFunc(t.vms[:], func(at vm) bool { return at.owner == "" }))
}

func (c *controller) journal() executor.Journal {
	return executor.Journal{Claim: image.ClaimOn(c.record.ImageCopy, mark), SettleTime: settleTime, MayTake: c.seen.Goal == driver.GoalRunning}
}

func (c *controller) save() error {
	if c.fault("the manager crashes") {
		return errCrash
	}
	now, call := c.record.ImageCopy, c.record.CallInFlight
	c.stored = entry{present: true, taken: now.Taken, complete: now.Complete, removing: now.Removing, id: slices.Index(ids, now.ID), spec: c.stored.spec}
	if call != nil {
		c.stored.call, c.stored.hasTask, c.stored.settled = call.Name, call.Task != "", time.Since(call.Since.Time) > settleTime
	}
	c.noteReliance()
	return nil
}

func (c *controller) run() {
	const mostActions = 32
	for range mostActions {
		var err error
		switch action := image.Decide(c.record, c.seen); action {
		case image.Read:
			err = c.learn(c.next(c.record.ImageCopy, image.GoalOf(c.record)))
		case image.Call:
			err = c.call()
		case image.ConfirmUnnamed:
			c.record.Named, c.seen.Unnamed = c.named, !c.named
			c.interfere()
		case image.PickID:
			c.record.ID, c.seen = ids[c.freeID()], image.Observation{}
			err = c.save()
		case image.Publish:
			c.require(c.vms[c.stored.id].template == content{true, c.spec} && !c.file.exists, "6: a copy was published that is not the spec's, or still has its file")
			image.Published(&infrav1.ImageClaim{}, &c.record.ImageCopy)
			err = c.save()
		case image.Retire, image.Fail:
			c.record.Removing, c.seen.Unnamed = true, false
			err = c.save()
		case image.Forget:
			c.stored, c.relied = entry{}, false
			return
		default:
			err = errors.New(string(action))
		}
		if err != nil {
			if !errors.Is(err, errCrash) {
				_ = c.save()
			}
			return
		}
	}
	c.require(false, "12: a reconcile goes round in circles")
}

func (c *controller) call() error {
	retract, journal := image.Intend(&c.record.ImageCopy, c.step.Result.Call), c.journal()
	journal.Save = func(context.Context) error {
		c.record.CallInFlight = journal.Claim.CallInFlight
		return c.save()
	}
	journal.Confirm = func(context.Context) error {
		if c.interfere(); c.paused {
			return errors.New("it is paused")
		}
		return nil
	}
	step, err := executor.Execute(context.Background(), journal, c.step)
	if errors.Is(err, errCrash) {
		return err
	}
	if c.record.CallInFlight = journal.Claim.CallInFlight; err != nil {
		retract()
	}
	if err := c.save(); err != nil {
		return err
	}
	return c.learn(step, err)
}

func (c *controller) learn(step driver.Step, err error) error {
	if c.step = step; !c.seen.Learn(&c.record.ImageCopy, mark, image.GoalOf(c.record), step, err, !c.elsewhere) {
		return err
	}
	return nil
}

// checkInvariants requires that the stored claim leads to all that is ours, or may yet be.
func (t *transition) checkInvariants() {
	unfinished := t.stored.present && !t.stored.complete
	t.require(unfinished || !t.file.exists, "8: a file is left that no claim leads to")
	for id, at := range t.vms {
		t.require(at.owner != mark || (t.stored.present && t.stored.id == id), "8: a VM is left that no claim leads to")
		t.require(at.owner != mark || t.stored.taken, "5: a VM is ours, and its claim does not say taken")
	}
}

// atRest is true where a user would be content.
func (w world) atRest() bool {
	if w.deleting {
		return w.gone
	}
	return w.stored.complete && !w.stored.removing && w.vms[w.stored.id].template.exists
}
