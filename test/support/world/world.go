// Package world runs the real controllers and drivers against a simulator and an in-memory API
// server, in simulated time, with faults at any write.
package world

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Target is a back end for a world to run against.
type Target interface {
	Backend() manager.Backend
	// Start returns the back end's handler, and a function that stops it.
	Start(sim.Hardware) (http.Handler, func())
	// Credentials are a Secret's data for the server with that host name.
	Credentials(host string) map[string]string
	NewMachine() infrav1.Machine
	// NewCluster returns nil for a back end without a cluster kind.
	NewCluster(secretName string) infrav1.Cluster
	// Traits says where the back end differs from what the shared tests expect.
	Traits() Traits

	// Held is all that is not free. Violations are what was seen that must never happen.
	Held() []sim.Instance
	Violations() []string

	// Describe names a write the same way in every run of a test.
	Describe(*http.Request) string
}

// Rig is one back end's simulator, and what the tests that all back ends share need to know of it.
type Rig interface {
	Target
	Calls() int

	// FailNext has the next so many instances fail to come up for a reason, and all others succeed.
	FailNext(instances int, reason string)
	// ReleaseAsAdmin and RunAsStranger act behind Nodeyard's back.
	ReleaseAsAdmin(id string)
	RunAsStranger(id string)
	// RunUnmarked starts an instance as another provider would with our credentials, and returns its provider ID.
	RunUnmarked(id string) string
	// IDs are those that machines can get.
	IDs() []string
}

// Traits are the reasons why a shared test cannot happen on a back end, or happens otherwise.
type Traits struct {
	// Text is true if bootstrap data must be UTF-8.
	Text bool
	// LastWriterWins is true if the back end lets a take overwrite a stranger's.
	LastWriterWins bool
	// OwnEndpoint is true if the rig's clusters bring their endpoint, and so claim nothing.
	OwnEndpoint bool
	// Unlimited is true if each claim makes up an ID of its own, so that machines never compete.
	Unlimited bool
	// Instant is true if an instance runs in the reconcile that takes it, and cannot fail.
	Instant bool
	// NoProgress is true if an instance looks the same from the start of its set-up to the end.
	NoProgress bool
	// Builtin is true if machines use the manager's own rights, and no Secret.
	Builtin bool
}

// joiner is a Rig that needs more of a world than a place for its handler.
type joiner interface{ join(*World) }

// Rigs makes a rig for each back end, under its name, and for variants of it, with room for so many machines.
var Rigs = func() map[string]func(size int) Rig {
	rigs := map[string]func(size int) Rig{
		"example":             func(size int) Rig { return NewExample(size) },
		"maas":                func(size int) Rig { return NewMaas(size) },
		"hivelocity":          func(size int) Rig { return NewHivelocity(size) },
		"kubemark":            func(int) Rig { return NewKubemark(infrav1.KubemarkPod) },
		"kubemark-in-process": func(int) Rig { return NewKubemark(infrav1.KubemarkInProcess) },
		"proxmox":             func(size int) Rig { return NewProxmox(size) },
	}
	for name, vary := range proxmoxVariants {
		rigs[name] = func(size int) Rig {
			rig := NewProxmox(size)
			vary(rig)
			return rig
		}
	}
	for name, quirks := range hivelocityVariants {
		rigs[name] = func(size int) Rig {
			rig := NewHivelocity(size)
			rig.Site.Quirks = quirks
			return rig
		}
	}
	return rigs
}()

func backendNamed(name string) manager.Backend {
	return manager.Backends[slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return b.Name == name })]
}

// Server is the host name under which the rig's simulator is reached.
const Server = "backend.test"

// patience is how much simulated time Await allows.
const patience = 6 * time.Hour

// World is one test's surroundings.
type World struct {
	T *testing.T
	// Rig is nil in real time.
	Rig Rig
	// Kube is the management cluster, and Workload the one workload cluster.
	Kube     client.Client
	Workload client.Client
	// Options are the manager's. A change takes effect with Restart.
	Options manager.Options

	target Target
	// quiesce lets all goroutines come to rest, where that can be known.
	quiesce      func()
	restartDelay time.Duration

	api     *apiServer
	random  rand.Source
	pending sync.WaitGroup
	ctx     context.Context
	ca      tls.Certificate
	excused string
	// requested is true once a certificate has been asked for. Until then nothing need wake the approver.
	requested atomic.Bool
	uncached  atomic.Int64
	activity  chan struct{}
	custody   sim.Custody

	mu        sync.Mutex
	servers   map[string]http.Handler
	manager   *managerRun
	inject    func(Write) Fault
	supervise func(Operation) Fault
	writes    []Write
	requests  []Request
	events    []string
	// series has the first event under each key by which Kubernetes folds them. A later one only repeats it.
	series   map[string]string
	leaks    []string
	lastBoot sim.Boot
	// starts counts by host name how often a machine or a hollow node has started.
	starts       map[string]int
	nodesJoin    bool
	joinTime     time.Duration
	workloadDown bool
	inProcess    []string
	// atWork counts the reconciles under way. delayed counts the latencies, and is nil until Shuffle.
	atWork  map[Actor]int
	delayed map[delayed]uint64
	seed    uint64
	lives   int
}

var prepareProcess = sync.OnceFunc(func() {
	ctrllog.SetLogger(logr.Discard())
	// Almost nothing outlives a world, so the heap stays small.
	debug.SetGCPercent(800)
})

// Run runs a test in a new world, and fails it if the simulator saw a violation.
func Run(t *testing.T, rig Rig, test func(*World)) {
	t.Helper()
	for _, violation := range Try(t, rig, test) {
		t.Error(violation)
	}
}

// Try is Run for a caller who judges the violations.
func Try(t *testing.T, rig Rig, test func(*World)) (violations []string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		w := &World{T: t, Rig: rig, target: rig, quiesce: synctest.Wait, restartDelay: 5 * time.Second, random: &lockedSource{source: rand.NewPCG(1, 2)}}
		violations = w.run(test)
	})
	return violations
}

// RunInRealTime is Run for a real server. Its marks are new each time, and no Node joins by itself.
func RunInRealTime(t *testing.T, target Target, test func(*World)) {
	t.Helper()
	w := &World{T: t, target: target, quiesce: func() {}, restartDelay: 200 * time.Millisecond, random: &lockedSource{source: rand.NewPCG(rand.Uint64(), rand.Uint64())}}
	for _, violation := range w.run(test) {
		t.Error(violation)
	}
}

func (w *World) run(test func(*World)) (violations []string) {
	w.T.Helper()
	prepareProcess()
	ctx, cancel := context.WithCancel(w.T.Context())
	w.ctx, w.nodesJoin, w.activity = ctx, true, make(chan struct{}, 1)
	w.starts, w.servers, w.atWork = map[string]int{}, map[string]http.Handler{}, map[Actor]int{}
	w.series = map[string]string{}
	w.setOptions()
	w.startAPIServers()
	if rig, ok := w.target.(joiner); ok {
		rig.join(w)
	}
	handler, stop := w.target.Start(hardware{w})
	w.AddServer(Server, handler)
	w.Restart()
	defer func() {
		w.StopManager()
		stop()
		cancel()
		w.pending.Wait()
		violations = slices.DeleteFunc(append(w.target.Violations(), w.leaks...), func(violation string) bool { return violation == w.excused })
		// A failed test ends its goroutine, and so returns nothing.
		if w.T.Failed() && len(violations) > 0 {
			w.T.Error(strings.Join(violations, "\n"))
		}
	}()
	test(w)
	return nil
}

// Excuse names the one violation that the test itself brings about.
func (w *World) Excuse(violation string) { w.excused = violation }

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Await lets simulated time pass until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.T.Helper()
	for start := time.Now(); ; time.Sleep(max(time.Second, time.Since(start)/50)) {
		if w.quiesce(); holds() {
			return
		}
		if time.Since(start) > patience {
			w.T.Fatalf("waited in vain for %s\n%s", what, w.Describe())
		}
	}
}

// RestPollsIn is how many polls at rest fit into a time. The longest wait before a retry is as long as theirs.
func (w *World) RestPollsIn(d time.Duration) int { return int(d / w.Options.Accounts.RestInterval) }

// Pass lets simulated time pass.
func (w *World) Pass(d time.Duration) {
	time.Sleep(d)
	w.quiesce()
}

// SettleTime is the manager's for this back end.
func (w *World) SettleTime() time.Duration { return w.target.Backend().SettleTime }

// AddServer makes a handler reachable under a host name.
func (w *World) AddServer(host string, handler http.Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers[host] = handler
}

// Handler returns what answers under a host name.
func (w *World) Handler(host string) http.Handler {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.servers[host]
}

// CutOff has connections to a host refused until restore is called.
func (w *World) CutOff(host string) (restore func()) {
	handler := w.Handler(host)
	w.AddServer(host, nil)
	return func() { w.AddServer(host, handler) }
}

// Events returns the events so far, each as "reason: note".
func (w *World) Events() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.events)
}

// HasEvent reports whether an event contains the text.
func (w *World) HasEvent(text string) bool {
	return slices.ContainsFunc(w.Events(), func(event string) bool { return strings.Contains(event, text) })
}

// Instances returns the instances that bear a mark.
func (w *World) Instances() []sim.Instance {
	return slices.DeleteFunc(w.target.Held(), func(i sim.Instance) bool { return i.Mark == "" })
}

// Describe tells of the instances, the claims, the conditions and the events.
func (w *World) Describe() string {
	var text strings.Builder
	fmt.Fprintf(&text, "held: %v\n", w.target.Held())
	for _, object := range w.infraObjects() {
		fmt.Fprintf(&text, "%s: claim %+v\n", object.GetName(), object.GetClaim())
		for _, c := range object.GetConditions() {
			fmt.Fprintf(&text, "  %s=%s %s: %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
	}
	remediations, _ := manager.RebootRemediation.List(w.ctx, w.Kube)
	for _, r := range remediations {
		fmt.Fprintf(&text, "remediation %s: %+v\n", r.GetName(), r.GetConditions())
	}
	maintenances, _ := kinds.All{}.Maintenances(w.ctx, w.Kube)
	for _, m := range maintenances {
		fmt.Fprintf(&text, "maintenance %s: %+v\n", m.Name, m.Status)
	}
	return text.String() + strings.Join(w.Events(), "\n")
}

type recorder struct{ world *World }

func (r recorder) Eventf(about, _ runtime.Object, eventType, reason, action, note string, args ...any) {
	object, _ := about.(client.Object)
	key := fmt.Sprintf("%T %s %s %s %s %s", about, client.ObjectKeyFromObject(object), object.GetResourceVersion(), eventType, reason, action)
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	r.world.series[key] = cmp.Or(r.world.series[key], reason+": "+fmt.Sprintf(note, args...))
	r.world.events = append(r.world.events, r.world.series[key])
}

type lockedSource struct {
	mu     sync.Mutex
	source rand.Source
}

func (s *lockedSource) Uint64() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.source.Uint64()
}
