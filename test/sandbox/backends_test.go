package sandbox_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// anyMachine is what the machine kinds have in common.
type anyMachine struct {
	Kind     string                 `json:"kind"`
	Metadata struct{ Name string }  `json:"metadata"`
	Spec     infrav1.MachineBinding `json:"spec"`
	Status   infrav1.MachineStatus  `json:"status"`
}

func (m anyMachine) backend() string { return strings.ToLower(strings.TrimSuffix(m.Kind, "Machine")) }

// providerIDForm is what the provider ID must be, given the instance that the machine claimed.
func (m anyMachine) providerIDForm() *regexp.Regexp {
	return regexp.MustCompile("^" + m.backend() + "://" + map[string]string{
		"maas": "/az[1-3]/" + m.Spec.Claim.ID, "proxmox": "[-0-9a-f]{36}", "hivelocity": m.Spec.Claim.ID, "kubemark": m.Metadata.Name,
	}[m.backend()] + "$")
}

func (u user) machines() []anyMachine {
	u.Helper()
	var list struct{ Items []anyMachine }
	u.must(json.Unmarshal([]byte(u.sh("kubectl get -n $NS maasmachines,proxmoxmachines,hivelocitymachines,kubemarkmachines -o json")), &list))
	return list.Items
}

// nodes returns a workload cluster's Nodes by name.
func (u user) nodes(kubectl string) map[string]corev1.Node {
	u.Helper()
	var list corev1.NodeList
	u.must(json.Unmarshal([]byte(u.sh("%s get nodes -o json", kubectl)), &list))
	nodes := map[string]corev1.Node{}
	for _, node := range list.Items {
		nodes[node.Name] = node
	}
	return nodes
}

// awaitNodes waits until the Cluster is Available with so many machines on each back end. It then
// checks that each holds an instance, whose Node is Ready and has its provider ID.
func (u user) awaitNodes(cluster string, want map[string]int) {
	u.Helper()
	total := 0
	for _, count := range want {
		total += count
	}
	u.awaitAvailable(cluster, total)

	nodes, got := u.nodes(u.workload(cluster)), map[string]int{}
	for _, machine := range u.machines() {
		got[machine.backend()]++
		node, form := nodes[machine.Status.Instance.Hostname], machine.providerIDForm()
		if !form.MatchString(node.Spec.ProviderID) || node.Spec.ProviderID != machine.Spec.ProviderID || !util.IsNodeReady(&node) {
			u.Errorf("%s has %q and its Node %q has %q: want %s, and the Node Ready", machine.Metadata.Name, machine.Spec.ProviderID, node.Name, node.Spec.ProviderID, form)
		}
		if machine.backend() != "kubemark" && len(u.held(machine.Spec.Claim.Mark)) == 0 {
			u.Errorf("no simulator holds anything for %s", machine.Metadata.Name)
		}
		if machine.backend() == "hivelocity" {
			// The manager would supply a provider ID that the script had failed to.
			u.wantText(u.sh(`cat "$NODEYARD_SANDBOX/logs/hivelocity/%s/console.log"`, machine.Spec.Claim.ID), machine.Spec.ProviderID)
		}
	}
	if !maps.Equal(got, want) || len(nodes) != total {
		u.Errorf("got %d Nodes and the machines %v, want %v", len(nodes), got, want)
	}
}

// guardedSecrets returns, in order, those that a finalizer keeps.
func (u user) guardedSecrets() []string {
	u.Helper()
	return strings.Fields(u.sh(`kubectl get -n $NS secrets -o jsonpath='{.items[?(@.metadata.finalizers)].metadata.name}'`))
}

// identities returns the Secrets of hollow nodes.
func (u user) identities() []string {
	u.Helper()
	return strings.Fields(u.sh("kubectl get -n $NS secrets -l nodeyard.io/mark -o name"))
}

// deleteAndWantNothingLeft deletes only the Cluster, since the namespace would take leftovers along.
func (u user) deleteAndWantNothingLeft(cluster string) {
	u.Helper()
	machines := u.machines()
	u.sh("kubectl delete -n $NS cluster %s --timeout %s", cluster, patience)
	for _, instance := range u.inventory().Instances {
		if slices.ContainsFunc(machines, func(m anyMachine) bool {
			// A quarantined device has lost its mark.
			quarantined := instance.State == "Quarantined" && instance.ID == m.Spec.Claim.ID
			return instance.Backend == m.backend() && (quarantined || instance.Mark == m.Spec.Claim.Mark || strings.Contains(instance.ID, m.Spec.Claim.Mark))
		}) {
			u.Errorf("%+v is left", instance)
		}
	}
	if machines, reserved, identities := u.machines(), u.reserved(), u.identities(); len(machines)+len(reserved)+len(identities) > 0 {
		u.Errorf("left are the machines %v, the reservations %v and the identities %v", machines, reserved, identities)
	}
	u.await("the Secrets to lose their finalizers", func() bool { return len(u.guardedSecrets()) == 0 })
}

// wantCleanLog checks that the manager has logged no secret, no bootstrap data and no lack of a right.
func (u user) wantCleanLog(secrets ...string) {
	u.Helper()
	log, err := os.ReadFile(filepath.Join(u.folder.Logs(), "nodeyard-manager.log"))
	u.must(err)
	for _, unwanted := range append(secrets, "forbidden: User", "panic", "PRIVATE KEY", "## template", "#cloud-config") {
		if strings.Contains(string(log), unwanted) {
			u.Errorf("the manager's log has %q", unwanted)
		}
	}
}
