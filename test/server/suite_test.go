package server_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/server"
	"github.com/nodeyard/nodeyard/test/support/isolated"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// These are flags so that no shell can opt in by what it happens to export.
var (
	backendName     = flag.String("backend", "", "The kind of your server: proxmox or maas.")
	pool            = flag.String("pool", "", "The pool in which the tests may make and destroy machines.")
	credentialsFile = flag.String("credentials", "", "A file that `nodeyard prepare` has written, in place of the variables for credentials.")
)

var targets = map[string]func(server.Environment, string) (world.Target, error){"proxmox": server.Proxmox, "maas": server.Maas}

func TestMain(m *testing.M) {
	if flag.Parse(); *backendName != "" {
		os.Exit(m.Run())
	}
	isolated.Main(m)
}

// pace is how patient the manager is. A request that the test drops never arrives, so it need not wait as long as usual.
type pace struct{ settle, poll time.Duration }

type paced struct {
	world.Target
	pace
}

func (p paced) Backend() manager.Backend {
	b := p.Target.Backend()
	b.SettleTime = p.settle
	return b
}

// life is one machine's, in which a fault strikes the first try of every call that changes something.
type life struct {
	name  string
	fault world.Fault
	// cutShort deletes the machine as soon as the fault has struck.
	cutShort bool
}

var lives = []life{
	{name: "no fault"},
	{name: "lost replies", fault: world.Fault{LoseReply: true}},
	{name: "deletion after a lost reply", fault: world.Fault{LoseReply: true}, cutShort: true},
	{name: "lost requests", fault: world.Fault{Drop: true}},
	{name: "a crash before each call", fault: world.Fault{Drop: true, Crash: true}},
	{name: "a crash after each call", fault: world.Fault{Crash: true}},
}

func TestYourServer(t *testing.T) {
	if *backendName == "" && *pool == "" {
		t.Skip("this makes and destroys real machines, so it runs only through `make test-server`")
	}
	open := targets[*backendName]
	if open == nil || *pool == "" {
		t.Fatal("give proxmox or maas as the back end, and name a pool")
	}
	env := server.Environment(os.Getenv)
	if *credentialsFile != "" {
		var err error
		if env, err = env.WithCredentials(*backendName, *credentialsFile); err != nil {
			t.Fatal(err)
		}
	}
	target, err := open(env, *pool)
	if err != nil {
		t.Fatal(err)
	}
	patient := paced{target, pace{settle: 30 * time.Second, poll: 3 * time.Second}}
	runLives(t, patient, lives)
	if *backendName == "proxmox" {
		runEvacuations(t, patient, evacuations)
		runImageLives(t, patient, env, imageLives)
	}
}

func runLives(t *testing.T, target paced, lives []life) {
	t.Helper()
	for _, l := range lives {
		target.run(t, l.name, func(w *world.World) { l.live(w, target) })
	}
}

// run stops the whole test at a failure, since that may have left a machine.
func (p paced) run(t *testing.T, name string, test func(*world.World)) {
	t.Helper()
	passed := t.Run(name, func(t *testing.T) {
		world.RunInRealTime(t, p, func(w *world.World) {
			w.Options.Accounts.BusyInterval, w.Options.Accounts.RestInterval = p.poll, 2*p.poll
			w.Restart()
			test(w)
		})
	})
	if !passed {
		t.Fatalf("this is left on the server for you to remove: %v", p.Held())
	}
}

// newCluster reports false if the test has failed.
func newCluster(w *world.World) (world.Cluster, bool) {
	cluster := w.NewCluster(metav1.NamespaceDefault, "nodeyard-test")
	if !awaitUnlessStuck(w, func() infrav1.Object { return cluster.Infra() }, func() bool { return cluster.Infra().SharedStatus().Initialization.Provisioned != nil }) {
		return cluster, false
	}
	return cluster.AwaitProvisioned(), true
}

func (l life) live(w *world.World, target paced) {
	tried := map[world.Write]bool{}
	w.Inject(func(write world.Write) (fault world.Fault) {
		if write.Backend && !tried[write] {
			tried[write], fault = true, l.fault
		}
		return fault
	})

	cluster, ready := newCluster(w)
	if !ready {
		return
	}
	machine := cluster.NewMachine("nodeyard-test")
	await := func(holds func() bool) bool {
		return awaitUnlessStuck(w, func() infrav1.Object { return machine.Infra() }, holds)
	}
	if l.cutShort {
		await(func() bool { return w.CallsLike("") > 0 })
	} else if await(func() bool { return machine.Infra().SharedStatus().Phase == infrav1.MachineRunning }) {
		instances := slices.DeleteFunc(target.Held(), func(i sim.Instance) bool { return i.State == "iso" })
		if len(instances) != 1 || instances[0].ID != machine.ID() {
			w.T.Errorf("the machine has %s, and the server holds %v for it", machine.ID(), instances)
		}
		w.T.Logf("%s runs as %s", machine.ID(), machine.Infra().Binding().ProviderID)
		// The guest was given nothing to join, so its Node is made here.
		w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Infra().SharedStatus().Instance.Hostname}}))
		await(func() bool { return machine.Infra().Binding().Claim.BootstrapMedium == "" })
	}

	machine.Delete()
	await(func() bool { return machine.Infra() == nil })
	if left := target.Held(); len(left) > 0 {
		w.T.Errorf("leaked: %v", left)
	}
	w.T.Logf("calls that could change something: %d", w.CallsLike(""))
}

// awaitUnlessStuck fails the test, and reports false, if the object says that it needs a person.
func awaitUnlessStuck(w *world.World, get func() infrav1.Object, holds func() bool) (held bool) {
	w.T.Helper()
	w.Await("the next step", func() bool {
		object := get()
		if held = holds(); held || object == nil {
			return held
		}
		ready := world.Condition(object, infrav1.ReadyCondition)
		stuck := slices.ContainsFunc([]string{
			infrav1.MisconfiguredReason, infrav1.CredentialsInvalidReason, infrav1.NoCapacityReason, infrav1.ProvisioningFailedReason, infrav1.DeletionBlockedReason,
			infrav1.ImportFailedReason,
		}, func(reason string) bool {
			// What it said before its deletion began is of no concern.
			return ready.Reason == object.KnownReason(reason) && (object.GetDeletionTimestamp() == nil || reason == infrav1.DeletionBlockedReason)
		})
		// A lost reply blocks a deletion too, until the next try. An image names it only for the copy that it struck.
		lostReply := world.Condition(object, infrav1.BackendAvailableCondition).Reason == infrav1.BackendUnreachableReason || strings.Contains(ready.Message, "the connection was lost")
		if stuck = stuck && !lostReply; stuck {
			w.T.Errorf("%s: %s", ready.Reason, ready.Message)
		}
		return stuck
	})
	return held
}
