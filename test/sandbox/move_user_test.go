package sandbox_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// userOfNewSandbox starts a sandbox for a test that changes it for good.
func userOfNewSandbox(t *testing.T, name string, flags ...string) user {
	t.Helper()
	folder := newFolder(name)
	t.Cleanup(func() { stopSandbox(t, folder) })
	_, err := nodeyardOn(folder, append([]string{"sandbox", "up"}, flags...)...)
	check(t, err)
	return newUser(t, folder, "default")
}

// onSecond starts the second management cluster, and returns the same user in a shell that points
// at it. Its folder has only that shell's env file, the kubeconfig, and the second cluster's logs.
func (u user) onSecond() user {
	u.Helper()
	view := sandbox.Folder(u.TempDir())
	kubeconfig := sandbox.ShellQuote(view.Kubeconfig())
	u.sh("nodeyard sandbox second > %s", kubeconfig)
	env := fmt.Sprintf(". %s\nexport KUBECONFIG=%s\n", sandbox.ShellQuote(u.folder.EnvFile()), kubeconfig)
	u.must(errors.Join(os.WriteFile(view.EnvFile(), []byte(env), 0o600), os.Symlink(filepath.Join(u.folder.Logs(), "second"), view.Logs())))
	return newUser(u.T, view, u.namespace)
}

// mixedExample is examples/mixed.yaml, ready to apply.
func (u user) mixedExample() string {
	u.Helper()
	return u.sh("clusterctl generate yaml --from ../../examples/mixed.yaml")
}

// scaleMixed gives the mixed example so many workers on each of the back ends.
func (u user) scaleMixed(workers int, backends ...string) {
	u.Helper()
	u.sh("kubectl scale -n $NS machinedeployment mixed-%s --replicas %d", strings.Join(backends, " mixed-"), workers)
}

// machineObjects is quicker than kubectl, for waits on a moment that passes.
func (u user) machineObjects() (all []infrav1.Machine) {
	u.Helper()
	for _, kind := range manager.Kinds(manager.Backends).Machines {
		machines, err := kind.List(u.Context(), u.kube, client.InNamespace(u.namespace))
		u.must(err)
		all = append(all, machines...)
	}
	return all
}

// halfMade counts the machines that have taken a simulator's instance, and are not finished.
func (u user) halfMade() int {
	u.Helper()
	return len(slices.DeleteFunc(u.machineObjects(), func(m infrav1.Machine) bool {
		_, hollow := m.(*infrav1.KubemarkMachine)
		return hollow || m.Binding().Claim == nil || !m.Binding().Claim.Taken || m.Binding().ProviderID != ""
	}))
}

// awaitAtRest waits for awaitNodes, and until nothing is left to write, such as an ISO's removal.
func (u user) awaitAtRest(want map[string]int) {
	u.Helper()
	u.awaitNodes("mixed", want)
	u.awaitClaimsAtRest()
	u.await("the manager to have seen all machines", func() bool {
		return !slices.ContainsFunc(u.machineObjects(), func(m infrav1.Machine) bool {
			return !conditions.IsTrue(m, infrav1.BackendAvailableCondition) || !conditions.IsFalse(m, clusterv1.PausedCondition)
		})
	})
}

// setPaused pauses or resumes the mixed example.
func (u user) setPaused(paused bool) {
	u.Helper()
	u.setClusterPaused("mixed", paused)
}

// wantNoWritesSince first lets the manager poll every back end some more, since a poll could set a write off.
func (u user) wantNoWritesSince(before map[string]int) {
	u.Helper()
	for range 2 {
		calls := u.inventory().Calls
		u.await("a poll of every back end", func() bool {
			inventory, err := sandbox.Folder(u.sh(`echo "$NODEYARD_SANDBOX"`)).Inventory(u.Context())
			u.must(err)
			return !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(backend string) bool { return inventory.Calls[backend] == calls[backend] })
		})
	}
	if after := u.inventory().Writes; !maps.Equal(before, after) {
		u.Errorf("the writes went from %v to %v", before, after)
	}
}

// wantWritesSince shows that the counts can tell.
func (u user) wantWritesSince(before map[string]int) {
	u.Helper()
	after := u.inventory().Writes
	for _, backend := range []string{"maas", "proxmox", "hivelocity"} {
		if after[backend] <= before[backend] {
			u.Errorf("the writes to %s went from %d to %d", backend, before[backend], after[backend])
		}
	}
}

// instanceLife changes if an instance is released, reinstalled, switched off or rebooted.
type instanceLife struct {
	backend, id, state string
	boots              int
}

func (u user) lifeOf(backend, id, state string) instanceLife {
	u.Helper()
	guest := map[string]string{"proxmox": "vm-"}[backend] + id
	console, err := os.ReadFile(filepath.Join(u.sh(`echo "$NODEYARD_SANDBOX/logs"`), backend, guest, "console.log"))
	u.must(err)
	boots := strings.Count(string(console), " is booting")
	if boots == 0 {
		u.Errorf("the console of %s shows no boot", guest)
	}
	return instanceLife{backend, id, state, boots}
}

// instanceLives returns those of the simulators' marked instances, by mark.
func (u user) instanceLives() map[string]instanceLife {
	u.Helper()
	lives := map[string]instanceLife{}
	for _, instance := range u.inventory().Instances {
		if instance.Mark == "" {
			continue
		}
		if other, twice := lives[instance.Mark]; twice {
			u.Errorf("%+v has the mark of %+v", instance, other)
		}
		lives[instance.Mark] = u.lifeOf(instance.Backend, instance.ID, instance.State)
	}
	return lives
}

// livesByID returns those of all that a simulator has given out, marked or not.
func (u user) livesByID(backend string) map[string]instanceLife {
	u.Helper()
	lives := map[string]instanceLife{}
	for _, instance := range u.inventory().Instances {
		if instance.Backend == backend && instance.State != "DNS record" && instance.State != "ISO" {
			lives[instance.ID] = u.lifeOf(backend, instance.ID, instance.State)
		}
	}
	return lives
}

// wantUndisturbed checks that the instances have only run on.
func (u user) wantUndisturbed(before map[string]instanceLife) {
	u.Helper()
	after := u.instanceLives()
	for mark, life := range before {
		if after[mark] != life {
			u.Errorf("%+v has become %+v", life, after[mark])
		}
	}
}
