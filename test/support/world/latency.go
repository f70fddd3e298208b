package world

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MaxLatency is the longest that Shuffle holds up a reconcile or a request.
const MaxLatency = 2 * time.Second

// Actor is the object that a controller is working on. It is zero for an account's polls.
type Actor struct {
	Controller Controller
	Key        client.ObjectKey
}

// Controller names one of the manager's.
type Controller string

// The controllers.
const (
	Machines     Controller = "machines"
	Clusters     Controller = "clusters"
	Templates    Controller = "templates"
	Images       Controller = "images"
	Secrets      Controller = "secrets"
	Remediations Controller = "remediations"
	Certificates Controller = "certificates"
	Abandoned    Controller = "abandoned"
	Hosts        Controller = "hosts"
	KeptHosts    Controller = "kept hosts"
)

type actorKey struct{}

func actorOf(ctx context.Context) Actor {
	actor, _ := ctx.Value(actorKey{}).(Actor)
	return actor
}

// Shuffle gives each reconcile and each request a latency of its own. No two of them then begin at one
// instant, so their order follows from the seed. It restarts the manager.
func (w *World) Shuffle(seed uint64) {
	w.mu.Lock()
	w.seed, w.delayed, w.lives = seed, map[delayed]uint64{}, 0
	w.mu.Unlock()
	w.Restart()
}

// delayed is something that takes time, in the manager's nth life. Each has its own row of latencies.
type delayed struct {
	life  int
	actor Actor
	what  string
}

func (m *managerRun) delay(actor Actor, what string) {
	w, key := m.world, delayed{m.life, actor, what}
	w.mu.Lock()
	seed, shuffled := w.seed, w.delayed != nil
	nth := w.delayed[key]
	if shuffled {
		w.delayed[key]++
	}
	w.mu.Unlock()
	if !shuffled {
		return
	}
	name := fnv.New64a()
	name.Write([]byte(strconv.Itoa(m.life) + string(actor.Controller) + actor.Key.String() + what))
	random, longest := rand.New(rand.NewPCG(seed^name.Sum64(), nth)), 30*time.Millisecond
	if random.IntN(30) == 0 {
		longest = MaxLatency
	}
	time.Sleep(time.Duration(random.Int64N(int64(longest))))
}

// AtWork reports whether a controller is in the middle of a reconcile on an object.
func (w *World) AtWork(actor Actor) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.atWork[actor] > 0
}

func (w *World) countReconcile(actor Actor, change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.atWork[actor] += change
}
