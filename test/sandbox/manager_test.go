package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// startManager runs a manager of the user's own, whose default credentials are those in the
// environment. It returns a function that stops it.
func (u user) startManager(flags string) (stop func()) {
	u.Helper()
	command := u.command("NODEYARD_ALLOWED_NAMESPACES=$NS HTTPS_PROXY=$NODEYARD_SANDBOX_PROXY exec nodeyard manager --backend-proxy $NODEYARD_SANDBOX_PROXY " +
		"--health-addr 0 --diagnostics-address 0 --busy-poll-interval 1s --rest-poll-interval 5s " + flags)
	log, err := os.CreateTemp(u.folder.Logs(), "own-manager-*.log")
	u.must(err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	u.must(command.Start())
	return func() {
		u.must(command.Process.Signal(syscall.SIGTERM))
		if err := command.Wait(); err != nil {
			u.Errorf("the manager ended with %v; see %s", err, filepath.Base(log.Name()))
		}
	}
}

func TestTheManagerKeepsToItsNamespaceAndFilter(t *testing.T) {
	watched, other := userOfShared(t, "watched"), userOfShared(t, "unwatched")
	watched.sh("nodeyard sandbox fault stop-manager")
	defer watched.sh("nodeyard sandbox fault start-manager")

	const label, image = "cluster.x-k8s.io/watch-filter: ", "image: kubernetes"
	ignored := map[string]user{"elsewhere": other, "unlabelled": watched, "mislabelled": watched}
	other.apply(bareCluster("elsewhere", label+"ours", "", image))
	watched.apply(bareCluster("unlabelled", "", "", image))
	watched.apply(bareCluster("mislabelled", label+"theirs", "", image))
	for name, u := range ignored {
		u.await(name+" to have its owners, so that only the flags keep the manager from it", func() bool {
			cluster, machine := &infrav1.MaasCluster{}, &infrav1.MaasMachine{}
			return u.get(name, cluster) && u.get(name, machine) && len(cluster.OwnerReferences) > 0 && len(machine.OwnerReferences) > 0
		})
	}

	stop := watched.startManager("--namespace watched --watch-filter ours --backends maas")
	defer stop()
	watched.apply(bareCluster("chosen", label+"ours", "", image))
	watched.awaitCondition(&infrav1.MaasMachine{}, "chosen", infrav1.ReadyCondition, infrav1.ReadyReason)
	for name, u := range ignored {
		for _, object := range []infrav1.Object{&infrav1.MaasCluster{}, &infrav1.MaasMachine{}} {
			if !u.get(name, object) || len(object.GetConditions()) > 0 || slices.Contains(object.GetFinalizers(), object.LifecycleFinalizer()) {
				t.Errorf("%T %s was touched", object, name)
			}
		}
	}
	watched.deleteAll()
	other.deleteAll()
}

func TestAStandbyManagerTakesOverFromTheLeader(t *testing.T) {
	u := userOfShared(t, "election")
	holder := func() string {
		lease := &coordinationv1.Lease{}
		u.get("nodeyard-manager", lease)
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	const flags = "--leader-elect --leader-elect-resource-namespace election --namespace election"
	stopLeader := u.startManager(flags)
	u.await("a leader", func() bool { return holder() != "" })
	leader := holder()
	defer u.startManager(flags)()
	stopLeader()
	u.await("another leader", func() bool { return !slices.Contains([]string{"", leader}, holder()) })
}
