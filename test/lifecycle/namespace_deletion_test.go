package lifecycle_test

import (
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// deleteCredentialsFirst starts a namespace's deletion in the order that is worst for its machines.
func deleteCredentialsFirst(w *world.World, cluster world.Cluster) {
	w.Pass(time.Minute)
	w.Terminate("default")
	w.Must(w.Kube.Delete(w.T.Context(), w.Secret(cluster.Key)))
	w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
	w.Pass(time.Hour)
	w.Restart()
}

func awaitCredentialsGone(w *world.World, cluster world.Cluster) {
	w.Await("the cluster and its Secret to go", func() bool { return w.Secret(cluster.Key) == nil && cluster.Infra() == nil })
}

func TestARefusedAdoptionDoesNotStrandItsNamespace(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster, id := w.ReadyCluster(), w.Rig.IDs()[0]
		machine := cluster.NewMachine("stranger", boundTo(w.Rig.RunUnmarked(id), id))
		machine.AwaitReason(infrav1.AdoptionRefusedReason)
		w.Pass(time.Hour)
		before := held(w, id)

		deleteCredentialsFirst(w, cluster)
		if cluster.Infra() == nil {
			w.T.Fatal("the cluster has gone before the machine that needs its credentials")
		}
		wantText(w, world.Condition(cluster.Infra(), infrav1.ReadyCondition).Message, "stranger")
		machine.Delete().AwaitGone()
		awaitCredentialsGone(w, cluster)
		want(w, "the stranger's state", held(w, id).State, before.State)
	}, hasAClusterKind)
}

func TestALostClaimKeepsItsCredentialsWhileItsNamespaceIsDeleted(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitRunning()
		id := loseClaim(w, machine).Claim.ID
		machine.AwaitReason(infrav1.ClaimLostReason)

		deleteCredentialsFirst(w, cluster)
		machine.Delete()
		wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), id)
		w.Rig.ReleaseAsAdmin(id)
		machine.AwaitGone()
		awaitCredentialsGone(w, cluster)
	}, hasAClusterKind)
}
