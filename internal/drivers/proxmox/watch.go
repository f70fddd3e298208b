package proxmox

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// A task is left alone for crowdWait for each machine that is waiting, up to crowdedWait. So a
	// lone machine loses little time, and a crowd, which must queue anyway, makes few requests.
	crowdWait   = 500 * time.Millisecond
	crowdedWait = 5 * time.Second
	// slowTime is how long a call whose task did not end at once is expected not to.
	slowTime = 5 * time.Minute
)

// taskWatch says when a task is worth a request. Nothing in it is ever taken for a task's end.
type taskWatch struct {
	mu    sync.Mutex
	tasks map[upid]watched
	// slow has the time when a call's task was last found running right after its start.
	slow map[string]time.Time
	// lasted has how long a call's last task was known to run.
	lasted map[string]time.Duration
}

type watched struct {
	// since is its start, and due the time of the next look.
	since, due time.Time
	// ran is its age when it was last seen running.
	ran time.Duration
	// before is the VM as it was read before a task that leaves its configuration alone.
	before *reading
}

// wait is how long the task is still to be left alone.
func (w *taskWatch) wait(id upid) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(time.Until(w.tasks[id].due), 0)
}

// running puts off the next look at a task, and at those others that were seen running with it.
// queued is the number of machines that wait for their turn to start one.
func (w *taskWatch) running(t task, queued int, others []taskReply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tasks == nil {
		w.tasks, w.lasted = map[upid]watched{}, map[string]time.Duration{}
	}
	maps.DeleteFunc(w.tasks, func(_ upid, left watched) bool { return time.Since(left.due) > slotTime })
	own := w.tasks[t.upid()]
	own.since = t.Since
	w.tasks[t.upid()] = own
	for id, seen := range w.tasks {
		if id == t.upid() || (id.kind() == t.upid().kind() && listsRunning(others, id)) {
			seen.ran = time.Since(seen.since)
			seen.due = time.Now().Add(w.pause(t.Name, seen.ran, queued))
			w.tasks[id] = seen
		}
	}
}

func (w *taskWatch) pause(call string, age time.Duration, queued int) time.Duration {
	crowd := min(time.Duration(len(w.tasks)+queued)*crowdWait, crowdedWait)
	if needsSlot(call) && queued > 0 {
		// The queue stands still until the end is seen, which is expected after as long as the last one took.
		crowd = max(min(crowd, age), w.lasted[call]-age)
	}
	// The longer it has run, the less a second matters.
	const share = 60
	return min(max(age/share, crowd, taskListTime), longestWait)
}

func listsRunning(list []taskReply, id upid) bool {
	return slices.ContainsFunc(list, func(r taskReply) bool { return upid(r.UPID) == id && r.running() })
}

// keep stores the reading from before a task that runs.
func (w *taskWatch) keep(id upid, before reading) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if seen, known := w.tasks[id]; known {
		seen.before = &before
		w.tasks[id] = seen
	}
}

// over forgets a task. It returns the reading that was kept, unless the task took long.
func (w *taskWatch) over(t task) *reading {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen, known := w.tasks[t.upid()]
	if known {
		w.lasted[t.Name] = seen.ran
	}
	if delete(w.tasks, t.upid()); time.Since(t.Since) > longestWait {
		return nil
	}
	return seen.before
}

func (w *taskWatch) noteSlow(call string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.slow == nil {
		w.slow = map[string]time.Time{}
	}
	w.slow[call] = time.Now()
}

func (w *taskWatch) isSlow(call string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.slow[call]) < slowTime
}
