package lifecycle_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func copyOf(w *world.World, secret client.ObjectKey) client.ObjectKey {
	secret.Name += ".kept-for-" + w.Rig.Backend().Name
	return secret
}

func deleteSecret(w *world.World, key client.ObjectKey) {
	w.T.Helper()
	w.Must(w.Kube.Delete(w.T.Context(), w.Secret(key)))
	w.Await("the Secret to go", func() bool { return w.Secret(key) == nil })
}

func TestASecretCanBeDeletedAndMadeAgainUnderRunningMachines(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first").AwaitLinked()
		check := untouched(w)
		deleteSecret(w, cluster.Key)
		w.Restart()
		w.Pass(time.Hour)
		check()
		wantText(w, machineCondition(w, first, infrav1.BackendAvailableCondition, infrav1.AvailableReason), copyOf(w, cluster.Key).Name)
		second := cluster.NewMachine("second")
		wantText(w, second.AwaitReason(infrav1.CredentialsInvalidReason), "was deleted", "create the Secret again")
		w.Pass(time.Hour)
		check()

		// The new Secret counts at once, whatever it holds.
		w.SetSecret(cluster.Key, w.Rig.Credentials("nowhere.test"))
		machineCondition(w, first, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
		want(w, "the copy is gone", w.Secret(copyOf(w, cluster.Key)) == nil, true)
		w.SetSecret(cluster.Key, w.Rig.Credentials(world.Server))
		want(w, "the message", machineCondition(w, first, infrav1.BackendAvailableCondition, infrav1.AvailableReason), "")
		second.AwaitRunning()

		first.Delete().AwaitGone()
		second.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	}, secretsAreUsed)
}

func TestADeletedSecretIsNeverLostWhateverStrikesItsCopy(t *testing.T) {
	t.Parallel()
	for nth := 1; nth <= 3; nth++ {
		for name, fault := range faults {
			if fault.Late > 0 {
				continue
			}
			t.Run(fmt.Sprint(name, "#", nth), func(t *testing.T) {
				onAnyBackend(t, 1, func(w *world.World) {
					cluster := w.ReadyCluster()
					machine := cluster.NewMachine("worker").AwaitRunning()
					w.Pass(time.Minute)
					struck := w.InjectAt(nth, func(write world.Write) bool { return !write.Backend && !write.IsStatus() }, fault)
					deleteSecret(w, cluster.Key)
					w.Await("the fault", struck)
					machine.Delete().AwaitGone()
					cluster.Delete()
					w.Await("the copy to go", func() bool { return w.Secret(copyOf(w, cluster.Key)) == nil })
					want(w, "what is left", len(w.Rig.Held()), 0)
				})
			})
		}
	}
}

func TestASecretIsHeldItselfIfAStrangersHasItsCopysName(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		theirs := copyOf(w, cluster.Key)
		w.SetSecret(theirs, map[string]string{"theirs": "1"})
		machine := cluster.NewMachine("worker").AwaitRunning()
		w.Must(w.Kube.Delete(w.T.Context(), w.Secret(cluster.Key)))
		w.Pass(time.Minute)
		wantText(w, machineCondition(w, machine, infrav1.BackendAvailableCondition, infrav1.AvailableReason), "is being deleted")
		machine.Delete().AwaitGone()
		cluster.Delete()
		w.Await("the Secret to go", func() bool { return w.Secret(cluster.Key) == nil })
		want(w, "the stranger's data", fmt.Sprintf("%s", w.Secret(theirs).Data), "map[theirs:1]")
	})
}

func TestACopyThatAMoveBringsFirstWaitsForItsUsers(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		key := copyOf(w, client.ObjectKey{Namespace: "default", Name: "moved"})
		w.Must(w.Kube.Create(w.T.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{"nodeyard.io/kept-for": w.Rig.Backend().Name},
		}}))
		w.Pass(5 * time.Minute)
		want(w, "the copy is there", w.Secret(key) != nil, true)
		w.Await("the copy to go, since nobody came", func() bool { return w.Secret(key) == nil })
	})
}

func TestASecretMovesWithThoseWhoNameItAndGetsNoOwner(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		moves := func(key client.ObjectKey) bool {
			w.Pass(time.Minute)
			want(w, "owners", len(w.Secret(key).OwnerReferences), 0)
			return metav1.HasLabel(w.Secret(key).ObjectMeta, clusterctlv1.ClusterctlMoveLabel)
		}
		spare := client.ObjectKey{Namespace: "default", Name: "spare"}
		w.SetSecret(spare, w.Rig.Credentials(world.Server))
		cluster := w.ReadyCluster()
		want(w, "the cluster's moves", moves(cluster.Key), true)
		want(w, "one that nobody names moves", moves(spare), false)

		// A group at zero has only its template.
		template := w.Rig.Backend().Template.New()
		template.SetNamespace(spare.Namespace)
		template.SetName("empty")
		w.Must(json.Unmarshal([]byte(`{"spec": {"template": {"spec": {"credentialsRef": {"name": "spare"}}}}}`), template))
		w.Must(w.Kube.Create(w.T.Context(), template))
		want(w, "a template's moves", moves(spare), true)
		w.Must(w.Kube.Delete(w.T.Context(), template))
		want(w, "it moves afterwards", moves(spare), false)

		world.Edit(w, w.Secret(cluster.Key), func(s *corev1.Secret) { s.Labels[clusterctlv1.ClusterctlMoveLabel] = "" })
		cluster.Delete()
		want(w, "one that the user labelled moves afterwards", moves(cluster.Key), true)
	})
}

func TestASecretThatIsNamedAsOurCopiesAreIsRefused(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		key := cluster.Key
		key.Name = "mine.kept-for-" + w.Rig.Backend().Name
		w.SetSecret(key, w.Rig.Credentials(world.Server))
		machine := cluster.NewMachine("worker", func(m infrav1.Machine) { world.SetCredentialsRef(m, key.Name) })
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), key.Name, "own copies")
		want(w, "its finalizers", len(w.Secret(key).Finalizers), 0)
	})
}
