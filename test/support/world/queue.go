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

// queue has one controller's objects reconciled. Add never blocks.
type queue interface{ Add(ctrl.Request) }

func (m *managerRun) newQueue(ctx context.Context, name Controller, reconciler reconcile.Reconciler, onWake func(func(ctrl.Request))) queue {
	m.world.mu.Lock()
	shuffled := m.world.delayed != nil
	m.world.mu.Unlock()
	start := m.startWorkQueue
	if shuffled {
		start = m.startSeededQueue
	}
	q := start(ctx, name, reconciler)
	onWake(q.Add)
	return q
}

func (m *managerRun) startWorkQueue(ctx context.Context, name Controller, reconciler reconcile.Reconciler) queue {
	q := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[ctrl.Request]())
	context.AfterFunc(ctx, q.ShutDown)
	for range Workers {
		m.world.pending.Go(func() {
			for request, stopped := q.Get(); !stopped && ctx.Err() == nil; request, stopped = q.Get() {
				result, err := m.reconcile(ctx, Actor{name, request.NamespacedName}, reconciler)
				if err != nil {
					q.AddRateLimited(request)
				} else if q.Forget(request); result.RequeueAfter > 0 {
					q.AddAfter(request, result.RequeueAfter)
				}
				q.Done(request)
			}
		})
	}
	return q
}

func (m *managerRun) reconcile(ctx context.Context, actor Actor, reconciler reconcile.Reconciler) (ctrl.Result, error) {
	m.world.countReconcile(actor, 1)
	defer m.world.countReconcile(actor, -1)
	return reconciler.Reconcile(context.WithValue(ctx, actorKey{}, actor), ctrl.Request{NamespacedName: actor.Key})
}

// seededQueue is for a shuffled world. In client-go's queue, how many reconciles two wake-ups at one
// instant bring is up to Go's scheduler, so no schedule could be played twice.
type seededQueue struct {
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
	// wanted is true until the reconcile begins, and served for as long as a goroutine sees to the item.
	wanted, served bool
	// due is the earliest requeue that is still to come, or zero.
	due time.Time
}

func (m *managerRun) startSeededQueue(ctx context.Context, name Controller, reconciler reconcile.Reconciler) queue {
	return &seededQueue{
		manager: m, ctx: ctx, name: name, reconciler: reconciler, backOff: workqueue.DefaultTypedItemBasedRateLimiter[ctrl.Request](),
		workers: make(chan struct{}, Workers), items: map[ctrl.Request]*item{},
	}
}

func (q *seededQueue) Add(request ctrl.Request) {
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

func (q *seededQueue) serve(request ctrl.Request, i *item) {
	actor := Actor{q.name, request.NamespacedName}
	for again := true; again; {
		q.manager.delay(actor, "")
		q.workers <- struct{}{}
		q.mu.Lock()
		i.wanted = false
		q.mu.Unlock()

		wait := q.reconcile(actor)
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

// reconcile returns the time until the next, or zero.
func (q *seededQueue) reconcile(actor Actor) time.Duration {
	if q.ctx.Err() != nil {
		return 0
	}
	request := ctrl.Request{NamespacedName: actor.Key}
	result, err := q.manager.reconcile(q.ctx, actor, q.reconciler)
	if err != nil {
		return q.backOff.When(request)
	}
	q.backOff.Forget(request)
	return result.RequeueAfter
}

func (q *seededQueue) requeue(request ctrl.Request, i *item, due time.Time) {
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
