package sandbox_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool/offline"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// poolUser has one pool, and is also an admin of its OpenShift cluster.
type poolUser struct {
	user
	// name is that of the example and of its pool.
	name    string
	cluster openshift.Description
	remote  client.Client
	kubectl string
}

func (u user) withPool(example string, cluster openshift.Description) poolUser {
	u.Helper()
	path := filepath.Join(u.TempDir(), "kubeconfig")
	u.sh("nodeyard sandbox kubeconfig -n $NS %s > %s", cluster.Name, sandbox.ShellQuote(path))
	config, err := clientcmd.BuildConfigFromFlags("", path)
	u.must(err)
	config.QPS = -1
	remote, err := openshift.NewClient(config)
	u.must(err)
	return poolUser{u, example, cluster, remote, "kubectl -n " + openshift.Namespace + " --kubeconfig " + sandbox.ShellQuote(path)}
}

// applyPool applies an example. Only a cluster of another name needs a variable changed.
func (u user) applyPool(example string, cluster openshift.Description) poolUser {
	u.Helper()
	variable := func(name string) string {
		return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_KUBECONFIG_BASE64"
	}
	u.forceApply(u.sh("%s=$%s clusterctl generate yaml --from ../../examples/%s.yaml", variable(example), variable(cluster.Name), example))
	return u.withPool(example, cluster)
}

func (p poolUser) awaitReason(conditionType, reason string) string {
	p.Helper()
	pool := &poolv1.RemoteMachinePool{}
	p.await(fmt.Sprintf("%s of %s to be %s", conditionType, p.name, reason), func() bool {
		return p.get(p.name, pool) && conditions.GetReason(pool, conditionType) == reason
	})
	return conditions.GetMessage(pool, conditionType)
}

// sets returns the pool's, in the order of their names.
func (p poolUser) sets() []machinev1.MachineSet {
	p.Helper()
	var list machinev1.MachineSetList
	p.must(p.remote.List(p.Context(), &list, client.HasLabels{poolv1.PoolLabel}))
	return list.Items
}

func (p poolUser) machines() (uids []types.UID) {
	p.Helper()
	var list machinev1.MachineList
	p.must(p.remote.List(p.Context(), &list))
	for _, machine := range list.Items {
		uids = append(uids, machine.UID)
	}
	return uids
}

// awaitReady waits until both the cluster and the pool show so many ready machines in each set.
func (p poolUser) awaitReady(spread ...int32) {
	p.Helper()
	p.await(fmt.Sprintf("%s to be Ready with %v machines", p.name, spread), func() bool {
		pool := &poolv1.RemoteMachinePool{}
		return p.get(p.name, pool) && pool.Status.ObservedGeneration == pool.Generation && conditions.IsTrue(pool, poolv1.ReadyCondition) &&
			slices.EqualFunc(pool.Status.MachineSets, spread, func(set poolv1.MachineSetStatus, n int32) bool { return set.ReadyReplicas == n }) &&
			slices.EqualFunc(p.sets(), spread, func(set machinev1.MachineSet, n int32) bool {
				return *set.Spec.Replicas == n && set.Status.ReadyReplicas == n
			})
	})
}

func (p poolUser) scale(replicas int) {
	p.Helper()
	p.sh("kubectl scale -n $NS remotemachinepool %s --replicas %d", p.name, replicas)
}

// loseASet deletes the first, and waits for another of its name.
func (p poolUser) loseASet() {
	p.Helper()
	lost := p.sets()[0]
	p.must(p.remote.Delete(p.Context(), &lost))
	p.await(lost.Name+" to come back", func() bool {
		return slices.ContainsFunc(p.sets(), func(set machinev1.MachineSet) bool { return set.Name == lost.Name && set.UID != lost.UID })
	})
}

// deletePool checks that the cluster has only what its installer made, the moment that the pool is gone.
func (p poolUser) deletePool() {
	p.Helper()
	p.sh("kubectl delete -n $NS remotemachinepool %s --timeout %s", p.name, patience)
	p.wantOnlyTheInstallers()
}

func (p poolUser) wantOnlyTheInstallers() {
	p.Helper()
	left := strings.Fields(p.sh("%s get machinesets,machines,machineautoscalers,leases -o name", p.kubectl))
	// A master, a set and its Machine.
	if len(left) != 3*len(p.cluster.Zones) || len(p.sets()) > 0 {
		p.Errorf("%s is left with %v", p.cluster.Name, left)
	}
	p.inventory()
}

func TestAPoolsLife(t *testing.T) {
	t.Parallel()
	p := userOfShared(t, "pool").applyPool("pool-aws", openshift.AWS)
	p.awaitReady(1, 1, 1)
	bounds := p.kubectl + ` get machineautoscalers -o jsonpath='{range .items[*]}{.spec.minReplicas}-{.spec.maxReplicas} {end}'`
	p.wantText(p.sh("%s", bounds), "1-3 1-3 1-3")
	p.wantText(p.sh("%s get machines -o jsonpath='{.items[*].spec.taints[*].key}'", p.kubectl), "node-role.kubernetes.io/infra")
	p.wantText(p.sh("nodeyard sandbox status"), "pool-aws/kube-apiserver")
	if calls := p.inventory().Calls; calls["aws"] == 0 {
		t.Errorf("the zones came from nowhere: %v", calls)
	}

	p.sh(`kubectl patch -n $NS remotemachinepool pool-aws --type merge -p '{"spec":{"autoscaling":{"minReplicas":4,"maxReplicas":5}}}'`)
	p.awaitReady(2, 1, 1)
	p.wantText(p.sh("%s", bounds), "2-2 1-2 1-1")

	p.loseASet()
	p.awaitReady(2, 1, 1)
	p.wantNothingPlanned()
	p.deletePool()
}

// wantNothingPlanned gives `nodeyard pool plan` what kubectl prints, with the command that the manual names.
func (p poolUser) wantNothingPlanned() {
	p.Helper()
	remote := sandbox.ShellQuote(filepath.Join(p.TempDir(), "remote.yaml"))
	p.sh("%s > %s", strings.Replace(offline.SaveCommand, "kubectl", p.kubectl, 1), remote)
	p.wantText(p.sh("kubectl get -n $NS remotemachinepool %s -o yaml | nodeyard pool plan -f - --remote %s 2>&1", p.name, remote), "kind: List", "Nothing to do")
}

func TestLongPoolExamples(t *testing.T) {
	long(t)
	for _, c := range []struct {
		example string
		cluster openshift.Description
		spread  []int32
		// copied are the workers' image, network and identity.
		copied []string
	}{
		{"pool-aws", openshift.AWS, []int32{1, 1, 1}, []string{"ami-0c5e7a91d3b24f680", "subnet-0d41c7e92b6f3a58a", "acme-openshift-workers"}},
		{"pool-azure", openshift.Azure, []int32{2, 1, 1}, []string{"9.6.20260112", "acme-vnet", "acme-workers", "acme-openshift-workers"}},
		{"pool-gcp", openshift.GCP, []int32{1, 1, 1}, []string{"9-6-20260112", "acme-network", "acme-workers@"}},
		{"pool-gcp", openshift.OldGCP, []int32{1, 1, 1}, []string{"9-6-20260112", "acme-network", "acme-workers@"}},
	} {
		t.Run(c.cluster.Name, func(t *testing.T) {
			p := userOfShared(t, c.cluster.Name).applyPool(c.example, c.cluster)
			p.awaitReady(c.spread...)
			// The other cluster on GCP has the same pool, with another Secret.
			if c.example == c.cluster.Name {
				p.wantApplyingAgainChangesNothing(p.sh("clusterctl generate yaml --from ../../examples/%s.yaml", c.example))
			}
			first := p.sets()[0]
			p.wantText(string(first.Spec.Template.Spec.ProviderSpec.Value.Raw), c.copied...)
			if c.cluster.Name == openshift.OldGCP.Name && len(first.Name) != len(c.cluster.WorkerSetName(c.cluster.Zones[0])) {
				t.Errorf("%s has more than one character for its pool", first.Name)
			}
			p.sh(`kubectl patch -n $NS remotemachinepool %s --type merge -p '{"spec":{"autoscaling":null,"replicas":2}}'`, p.name)
			p.awaitReady(1, 1, 0)
			p.wantNothingPlanned()
			p.deletePool()
		})
	}
}

// TestLongPoolDemos does what each demo's hints say.
func TestLongPoolDemos(t *testing.T) {
	long(t)
	for _, c := range []struct {
		cluster openshift.Description
		scaled  []int32
	}{{openshift.AWS, []int32{2, 2, 2}}, {openshift.Azure, []int32{3, 2, 2}}, {openshift.GCP, []int32{3, 2, 2}}} {
		name := c.cluster.Name
		t.Run(name, func(t *testing.T) {
			u, output := demo(t, shared.folder(t), "--example", name)
			progress, hints, _ := strings.Cut(output, "Pool "+name+" is Ready.")
			u.wantText(progress, c.cluster.InfrastructureName, "Running")
			dir := sandbox.ShellQuote(t.TempDir())
			for line := range strings.Lines(hints) {
				if !strings.HasPrefix(line, "  ") || strings.Contains(line, "sandbox down") {
					continue
				}
				u.sh("cd %s\n%s", dir, line)
				if strings.Contains(line, "eplicas") || strings.Contains(line, "delete machinesets") {
					u.withPool(name, c.cluster).awaitReady(c.scaled...)
				}
			}
			u.withPool(name, c.cluster).wantOnlyTheInstallers()
		})
	}
}

func TestLongPoolFaults(t *testing.T) {
	long(t)
	u := userOfShared(t, "pool-faults")
	// A manager remembers what the clouds told it for earlier tests' pools.
	u.sh("nodeyard sandbox fault stop-manager; nodeyard sandbox fault api-down azure; nodeyard sandbox fault start-manager")
	azure, gcp := u.applyPool("pool-azure", openshift.Azure), u.applyPool("pool-gcp", openshift.GCP)
	azure.awaitReason(poolv1.ReadyCondition, poolv1.CloudUnreachableReason)
	gcp.awaitReady(1, 1, 1)
	u.sh("nodeyard sandbox fault api-up azure")
	azure.awaitReady(2, 1, 1)

	// A pool that has its sets needs its cloud no more.
	u.sh("nodeyard sandbox fault api-down azure")
	calls := u.inventory().Calls["azure"]
	azure.scale(5)
	azure.loseASet()
	azure.awaitReady(2, 2, 1)
	if now := u.inventory().Calls["azure"]; now != calls {
		t.Errorf("the calls to Azure went from %d to %d", calls, now)
	}
	u.sh("nodeyard sandbox fault api-up azure")

	// Nothing asks the pool to act, so only its broken watches can tell it.
	before := gcp.machines()
	u.sh("nodeyard sandbox fault cluster-down pool-gcp")
	u.wantText(gcp.awaitReason(poolv1.ClusterReachableCondition, poolv1.ClusterUnreachableReason), "cluster-up pool-gcp")
	gcp.scale(4)
	azure.scale(3)
	azure.awaitReady(1, 1, 1)
	u.sh("nodeyard sandbox fault cluster-up pool-gcp")
	gcp.awaitReady(2, 1, 1)
	if after := gcp.machines(); len(after) != len(before)+1 || slices.ContainsFunc(before, func(uid types.UID) bool { return !slices.Contains(after, uid) }) {
		t.Errorf("the Machines were %v, and are %v", before, after)
	}
	azure.deletePool()
	gcp.deletePool()
}

func TestLongAPoolOutlivesItsSandboxProcess(t *testing.T) {
	long(t)
	u := userOfShared(t, "pool-reopened")
	p := u.applyPool("pool-gcp", openshift.GCP)
	p.awaitReady(1, 1, 1)
	before := p.machines()
	for _, stop := range []func(){
		func() { u.sh("nodeyard sandbox down") },
		func() { u.must(syscall.Kill(u.status().PID, syscall.SIGKILL)) },
	} {
		stop()
		u.await("all processes to end", func() bool { return u.processes() == 0 })
		u.sh("nodeyard sandbox up")
		p.scale(4)
		p.awaitReady(2, 1, 1)
		p.scale(3)
		p.awaitReady(1, 1, 1)
		u.await("just the first Machines to be left", func() bool { return slices.Equal(before, p.machines()) })
		if status := u.sh("nodeyard sandbox status"); strings.Contains(status, "pool-aws/") {
			t.Errorf("a cluster runs that nobody has asked for:\n%s", status)
		}
	}

	// Another pool asks the cloud anew, with the Secrets from before.
	p.deletePool()
	calls := u.inventory().Calls["gcp"]
	u.sh("sed -n '/^apiVersion: nodeyard.io/,$p' ../../examples/pool-gcp.yaml | kubectl apply -n $NS -f -")
	p.awaitReady(1, 1, 1)
	if u.inventory().Calls["gcp"] == calls {
		t.Error("GCP was not asked")
	}
	p.deletePool()
}
