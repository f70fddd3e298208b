package kubemark

import (
	"context"
	"maps"
	"sync"
	"time"
)

// registerRetry is the wait after the API server has refused a Node.
const registerRetry = 30 * time.Second

// runners are the nodes that run in this process. Nothing of them is stored: after a restart they
// show as powered off, and are started again.
type runners struct {
	lifetime context.Context

	mu   sync.Mutex
	byID map[string]*runner
}

type runner struct {
	cancel context.CancelFunc
	done   chan struct{}
	// refusal, under the runners' lock, is why the Node is not registered.
	refusal error
}

func newRunners(lifetime context.Context) *runners {
	return &runners{lifetime: lifetime, byID: map[string]*runner{}}
}

// start replaces any runner of that ID. run must call registered once the Node is.
func (r *runners) start(id string, run func(ctx context.Context, registered func()) error) {
	r.stop(id, r.get(id))
	ctx, cancel := context.WithCancel(r.lifetime)
	started := &runner{cancel: cancel, done: make(chan struct{})}
	note := func(refusal error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		started.refusal = refusal
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id] = started
	go func() {
		defer close(started.done)
		for ctx.Err() == nil {
			if err := run(ctx, func() { note(nil) }); ctx.Err() == nil {
				note(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(registerRetry):
			}
		}
	}()
}

// stop returns once that runner, which may be nil, makes no more requests.
func (r *runners) stop(id string, stopped *runner) {
	if stopped == nil {
		return
	}
	stopped.cancel()
	<-stopped.done
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID[id] == stopped {
		delete(r.byID, id)
	}
}

func (r *runners) get(id string) *runner {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

func (r *runners) state(id string) (running bool, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.byID[id]; found != nil {
		return true, found.refusal
	}
	return false, nil
}

func (r *runners) all() map[string]*runner {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.byID)
}
