// Package lifecycle_test checks the controllers and drivers together, in simulated time. Tests that
// use onEachBackend are the suite that every driver must pass.
package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// onEachBackend runs a test wherever its story can happen.
func onEachBackend(t *testing.T, size int, test func(*world.World), premises ...premise) {
	t.Helper()
	t.Parallel()
	for name, newRig := range world.Rigs {
		if rig := newRig(size); !slices.ContainsFunc(premises, func(holds premise) bool { return !holds(rig) }) {
			t.Run(name, func(t *testing.T) { world.Run(t, rig, test) })
		}
	}
}

// premise is something that a test's story needs of a back end.
type premise func(world.Rig) bool

func machinesCompete(r world.Rig) bool { return !r.Traits().Unlimited }
func takesAreAtomic(r world.Rig) bool  { return !r.Traits().LastWriterWins }
func startsTakeTime(r world.Rig) bool  { return !r.Traits().Instant }
func secretsAreUsed(r world.Rig) bool  { return !r.Traits().Builtin }
func machinesAreReal(r world.Rig) bool { return r.Backend().Name != "kubemark" }
func hasAClusterKind(r world.Rig) bool { return r.Backend().Cluster != nil }

// crdsAreShipped is for `nodeyard doctor -f`, which knows only the CRDs that are built into it.
func crdsAreShipped(r world.Rig) bool {
	return slices.ContainsFunc(manager.Backends, func(b manager.Backend) bool { return b.Name == r.Backend().Name })
}

func wantText(w *world.World, text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.T.Errorf("%q lacks %q", text, part)
		}
	}
}

func want[T comparable](w *world.World, what string, got, wanted T) {
	w.T.Helper()
	if got != wanted {
		w.T.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

// wantInstances checks which instances bear a mark.
func wantInstances(w *world.World, ids ...string) {
	w.T.Helper()
	var got []string
	for _, instance := range w.Instances() {
		got = append(got, instance.ID)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(ids))) {
		w.T.Errorf("the marked instances are %v, want %v", got, ids)
	}
}

func held(w *world.World, id string) sim.Instance {
	for _, instance := range w.Rig.Held() {
		if instance.ID == id {
			return instance
		}
	}
	return sim.Instance{}
}

// untouched returns a check that the manager has sent no write to the back end since.
func untouched(w *world.World) (check func()) {
	before := w.CallsLike("")
	return func() {
		w.T.Helper()
		want(w, "writes to the back end", w.CallsLike("")-before, 0)
	}
}

func awaitCondition(w *world.World, object func() infrav1.Object, conditionType, reason string) string {
	w.T.Helper()
	w.Await(conditionType+" to be "+reason, func() bool { return world.Condition(object(), conditionType).Reason == reason })
	return world.Condition(object(), conditionType).Message
}

func machineCondition(w *world.World, m world.Machine, conditionType, reason string) string {
	w.T.Helper()
	return awaitCondition(w, func() infrav1.Object { return m.Infra() }, conditionType, reason)
}

func clusterCondition(w *world.World, c world.Cluster, conditionType, reason string) string {
	w.T.Helper()
	return awaitCondition(w, func() infrav1.Object { return c.Infra() }, conditionType, reason)
}

func addNode(w *world.World, name, providerID string) {
	w.T.Helper()
	w.Must(w.Workload.Create(w.T.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: providerID}}))
}

func boundTo(providerID, id string) func(infrav1.Machine) {
	return func(m infrav1.Machine) { m.Bind(providerID, id) }
}

// awaitSetUp waits until the machine's instance is being set up.
func awaitSetUp(w *world.World, m world.Machine) {
	w.T.Helper()
	// A set-up counts as just started until the back end has news of it.
	if w.Rig.Traits().NoProgress {
		m.AwaitReason(infrav1.ProvisioningStartedReason)
	} else {
		m.AwaitReason(infrav1.ProvisioningReason)
	}
}

// awaitLoss waits until the machine reports that its instance is gone or another's.
func awaitLoss(w *world.World, m world.Machine) {
	w.T.Helper()
	w.Await("the loss to show", func() bool { return m.Infra().SharedStatus().Phase == infrav1.MachineLost })
}

// awaitMark waits until the machine has seen its mark on an instance that does not run yet.
func awaitMark(w *world.World, m world.Machine) {
	w.T.Helper()
	awaitSetUp(w, m)
	w.Await("the mark", func() bool { return m.Infra().SharedStatus().Instance.Hostname != "" })
	want(w, "the provider ID", m.Infra().Binding().ProviderID, "")
}

// otherID returns one that machines can get, and that is not the given one.
func otherID(w *world.World, id string) string {
	return slices.DeleteFunc(w.Rig.IDs(), func(other string) bool { return other == id })[0]
}
