package world

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Workers is the number of objects of a kind that are reconciled at once.
const Workers = 16

// queue runs one controller as a work queue does. In client-go's, how many passes two wake-ups at one
// instant bring is up to Go's scheduler, so no schedule could be played twice.
type queue struct {
	manager    *managerRun
	ctx        context.Context
	name       Controller
	reconciler reconcile.Reconciler
	backOff    workqueue.TypedRateLimiter[ctrl.Request]
	workers    chan struct{}

	mu    sync.Mutex
	items map[ctrl.Request]*item
}

type item struct {
	// wanted is true until the pass begins, and served for as long as a goroutine sees to the item.
	wanted, served bool
	// due is the earliest requeue that is still to come, or zero.
	due time.Time
}

func (m *managerRun) newQueue(ctx context.Context, name Controller, reconciler reconcile.Reconciler, onWake func(func(ctrl.Request))) *queue {
	q := &queue{
		manager: m, ctx: ctx, name: name, reconciler: reconciler, backOff: workqueue.DefaultTypedItemBasedRateLimiter[ctrl.Request](),
		workers: make(chan struct{}, Workers), items: map[ctrl.Request]*item{},
	}
	onWake(q.Add)
	return q
}

// Add never blocks.
func (q *queue) Add(request ctrl.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.items[request] == nil {
		q.items[request] = &item{}
	}
	i := q.items[request]
	if i.wanted = true; !i.served && q.ctx.Err() == nil {
		i.served = true
		q.manager.world.pending.Go(func() { q.serve(request, i) })
	}
}

func (q *queue) serve(request ctrl.Request, i *item) {
	actor := Actor{q.name, request.NamespacedName}
	for again := true; again; {
		q.manager.delay(actor, "")
		q.workers <- struct{}{}
		q.mu.Lock()
		i.wanted = false
		q.mu.Unlock()

		wait := q.pass(actor)
		<-q.workers
		q.mu.Lock()
		if due := time.Now().Add(wait); wait > 0 && (i.due.IsZero() || due.Before(i.due)) {
			i.due = due
			time.AfterFunc(wait, func() { q.requeue(request, i, due) })
		}
		i.served = i.wanted && q.ctx.Err() == nil
		again = i.served
		q.mu.Unlock()
	}
}

// pass returns the time until the next, or zero.
func (q *queue) pass(actor Actor) time.Duration {
	if q.ctx.Err() != nil {
		return 0
	}
	q.manager.world.countPass(actor, 1)
	defer q.manager.world.countPass(actor, -1)
	request := ctrl.Request{NamespacedName: actor.Key}
	result, err := q.reconciler.Reconcile(context.WithValue(q.ctx, actorKey{}, actor), request)
	if err != nil {
		return q.backOff.When(request)
	}
	q.backOff.Forget(request)
	return result.RequeueAfter
}

func (q *queue) requeue(request ctrl.Request, i *item, due time.Time) {
	q.mu.Lock()
	current := i.due.Equal(due)
	if current {
		i.due = time.Time{}
	}
	q.mu.Unlock()
	if current {
		q.Add(request)
	}
}
