package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// These hosts are of one size, so a pick of a free host prefers the lower ones.
const (
	lowerHosts  = "metal-01 metal-02 metal-03"
	higherHosts = "metal-05 metal-06 metal-07 metal-09 metal-10"
)

// storedMaas is the simulator's own record, which it writes a moment after each change.
func (u user) storedMaas() *simmaas.Site {
	u.Helper()
	site := &simmaas.Site{}
	stored, err := os.ReadFile(filepath.Join(u.sh(`echo "$NODEYARD_SANDBOX"`), "simulators", "maas.json"))
	u.must(errors.Join(err, json.Unmarshal(stored, site)))
	return site
}

// places has, by Node, the provider ID and the data of each selected Machine.
func (u user) places(selector client.ListOption) map[string]string {
	u.Helper()
	var machines clusterv1.MachineList
	u.must(u.kube.List(u.Context(), &machines, client.InNamespace(u.namespace), selector))
	places, nodes := map[string]string{}, u.nodes(u.workload("mine"))
	for _, machine := range machines.Items {
		node := nodes[machine.Status.NodeRef.Name]
		var host *simmaas.Host
		u.await("the simulator to store "+node.Name, func() bool {
			host = u.storedMaas().Host(node.Name)
			return host != nil && host.Status == simmaas.Deployed
		})
		if host.Data == "" || node.Spec.Unschedulable || node.CreationTimestamp.Before(&machine.CreationTimestamp) {
			u.Errorf("Node %s has no data, is cordoned, or is older than its Machine", node.Name)
		}
		places[node.Name] = node.Spec.ProviderID + " " + host.Data
	}
	return places
}

func (u user) editTopology(op, path, value string) {
	u.Helper()
	u.sh(`kubectl patch -n $NS cluster mine --type json -p '[{"op":%q,"path":"/spec/topology/%s","value":%s}]'`, op, path, value)
}

func (u user) wantPlaces(selector client.ListOption, want map[string]string) {
	u.Helper()
	if got := u.places(selector); !maps.Equal(got, want) {
		u.Errorf("the places were %v, and are %v", want, got)
	}
	u.await("the KeptHosts to go", func() bool { return u.sh("kubectl get -n $NS kepthosts -o name") == "" })
}

func TestLongFiveStorageHostsKeepTheirPlacesThroughTwoUpgrades(t *testing.T) {
	long(t)
	t.Parallel()
	first := userOfNewSandbox(t, "reuse")
	last := version.MustParseSemantic(first.sh("echo $KUBERNETES_VERSION"))
	versions := []string{fmt.Sprintf("v1.%d.0", last.Minor()-2), fmt.Sprintf("v1.%d.0", last.Minor()-1), "v" + last.String()}
	workers := client.HasLabels{clusterv1.MachineDeploymentNameLabel}
	var places map[string]string
	upgrade := func(u user, to string) {
		u.editTopology("replace", "version", `"`+to+`"`)
		u.awaitVersion(to, 6)
		u.awaitNodes("mine", map[string]int{"maas": 6})
		u.wantPlaces(workers, places)
	}
	first.live([]step{
		{"five workers come up, and lower hosts become free", func(u user) {
			u.sh("nodeyard sandbox maas edit-host %s --tag ceph --unlist-data-disks", higherHosts)
			u.applyFlavor("on-maas", "mine", "CONTROL_PLANE_ENDPOINT_IP=198.18.0.32 WORKER_MACHINE_COUNT=0 WORKER_MACHINE_TAG=ceph WORKER_DISK_ERASE=Quick CONTROL_PLANE_MACHINE_TAG=large KUBERNETES_VERSION="+versions[0])
			u.editTopology("add", "workers/machineDeployments/0/variables", `{"overrides":[{"name":"maasHostReuse","value":true}]}`)
			u.editTopology("replace", "workers/machineDeployments/0/replicas", "5")
			u.awaitNodes("mine", map[string]int{"maas": 6})
			u.sh("nodeyard sandbox maas edit-host %s --tag ceph --unlist-data-disks", lowerHosts)
			if places = u.places(workers); strings.Join(slices.Sorted(maps.Keys(places)), " ") != higherHosts {
				u.Fatalf("the workers are on %v", places)
			}
			u.wantText(u.doctor("", "-n $NS", true), "with hostReuse each new machine takes over an old one's host")
		}},
		{"the first upgrade", func(u user) { upgrade(u, versions[1]) }},
		{"scaled to zero, it keeps all five", func(u user) {
			u.editTopology("replace", "workers/machineDeployments/0/replicas", "0")
			u.awaitNodes("mine", map[string]int{"maas": 1})
			u.await("five hosts to be kept", func() bool { return strings.Count(u.sh("kubectl get -n $NS kepthosts -o wide"), "scaled to zero") == 5 })
			u.Log(u.sh("kubectl get -n $NS kepthosts -o wide"))
			u.wantText(u.sh("nodeyard orphans 2>&1"), "no orphans")
		}},
	})
	second := first.onSecond()
	second.live([]step{
		{"the kept hosts move", func(u user) {
			source := user{u.T, first.folder, first.namespace, first.kube}
			source.sh("clusterctl move --to-kubeconfig %s", sandbox.ShellQuote(u.folder.Kubeconfig()))
			source.await("no KeptHost to be left behind", func() bool { return source.sh("kubectl get kepthosts -o name") == "" })
			u.editTopology("replace", "workers/machineDeployments/0/replicas", "5")
			u.awaitNodes("mine", map[string]int{"maas": 6})
			u.wantPlaces(workers, places)
		}},
		{"the second upgrade", func(u user) { upgrade(u, versions[2]) }},
		{"a shrink erases one host, and the deletion the rest", func(u user) {
			erased := func() int {
				return len(slices.DeleteFunc(strings.Fields(higherHosts), func(name string) bool {
					host := u.storedMaas().Host(name)
					return host.Status != simmaas.Ready || host.Data != ""
				}))
			}
			u.editTopology("replace", "workers/machineDeployments/0/replicas", "4")
			u.await("one host to be erased", func() bool { return erased() == 1 })
			u.awaitNodes("mine", map[string]int{"maas": 5})
			u.editTopology("replace", "workers/machineDeployments/0/replicas", "0")
			u.awaitNodes("mine", map[string]int{"maas": 1})
			u.deleteAll()
			u.await("all to be erased", func() bool { return erased() == 5 && u.sh("kubectl get kepthosts -o name") == "" })
			if left := u.inventory().Instances; len(left) > 0 {
				u.Errorf("%v are left", left)
			}
		}},
	})
}

// The members come back under their names, so each must have left etcd before its successor joins.
func TestLongAControlPlaneKeepsItsHostsThroughAnUpgrade(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "reuse members")
	from, to := u.upgradeVersions()
	members := client.HasLabels{clusterv1.MachineControlPlaneLabel}
	u.sh("nodeyard sandbox maas edit-host %s --tag ceph --unlist-data-disks", higherHosts)
	manifest := u.renderFlavor("on-maas", "mine", "CONTROL_PLANE_ENDPOINT_IP=198.18.0.32 WORKER_MACHINE_COUNT=0 CONTROL_PLANE_MACHINE_COUNT=3 CONTROL_PLANE_MAX_SURGE=0 CONTROL_PLANE_MACHINE_TAG=ceph KUBERNETES_VERSION="+from)
	u.forceApply(strings.Replace(manifest, "    - name: maasCredentials\n", "    - {name: maasHostReuse, value: true}\n    - name: maasCredentials\n", 1))
	u.awaitNodes("mine", map[string]int{"maas": 3})
	u.sh("nodeyard sandbox maas edit-host %s --tag ceph --unlist-data-disks", lowerHosts)
	places := u.places(members)

	u.editTopology("replace", "version", `"`+to+`"`)
	u.awaitVersion(to, 3)
	u.awaitNodes("mine", map[string]int{"maas": 3})
	u.wantPlaces(members, places)
	u.sh("kubectl wait -n $NS kubeadmcontrolplanes --all --for condition=EtcdClusterHealthy --timeout %s", patience)
	if slices.ContainsFunc(u.maasMachines(), func(m infrav1.MaasMachine) bool { return m.Spec.Claim.Inherited == nil }) {
		u.Error("a member has not taken its host over")
	}
	u.deleteAll()
}
