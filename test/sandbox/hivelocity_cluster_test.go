package sandbox_test

import (
	"slices"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

const generateHivelocityExample = "clusterctl generate yaml --from ../../examples/hivelocity.yaml"

func TestLongTheHivelocityExamplesLife(t *testing.T) {
	long(t)
	t.Parallel()
	newUser(t, userOfNewSandbox(t, "hivelocity example").folder, "hivelocity").live([]step{
		{"it becomes Available", createHivelocityExample},
		{"its endpoint is one device, with a warning", func(u user) { u.wantDeviceAsEndpoint("hivelocity") }},
		{"the manifest cannot replace what holds a device", replaceHivelocityExample},
		{"the faults of a device and of the API show", breakHivelocity},
		{"deletion leaves nothing", deleteHivelocityExample},
	})
}

func (u user) hivelocityMachines(options ...client.ListOption) []infrav1.HivelocityMachine {
	u.Helper()
	var list infrav1.HivelocityMachineList
	u.must(u.kube.List(u.Context(), &list, append(options, client.InNamespace(u.namespace))...))
	return list.Items
}

func createHivelocityExample(u user) {
	u.sh("%s | kubectl apply -n $NS -f -", generateHivelocityExample)
	u.awaitNodes("hivelocity", map[string]int{"hivelocity": 3})

	var claimed, held, devices []string
	for _, machine := range u.hivelocityMachines() {
		claimed = append(claimed, "hivelocity "+machine.Spec.Claim.ID+" ON "+machine.Spec.Claim.Mark)
		devices = append(devices, machine.Spec.Claim.ID)
	}
	for _, instance := range u.inventory().Instances {
		held = append(held, strings.Join([]string{instance.Backend, instance.ID, instance.State, instance.Mark}, " "))
	}
	if slices.Sort(claimed); !slices.Equal(claimed, held) {
		u.Errorf("want exactly one device for each machine: claimed %v, held %v", claimed, held)
	}
	// The cluster holds the endpoint's device too, and lends it to a machine.
	devices = append(devices, u.sh("kubectl get -n $NS hivelocitycluster hivelocity -o jsonpath={.spec.claim.id}"))
	if slices.Sort(devices); !slices.Equal(devices, u.reserved()) {
		u.Errorf("the claims are on %v, and reserved are %v", devices, u.reserved())
	}
	if got := u.guardedSecrets(); !slices.Equal(got, []string{"hivelocity-credentials"}) {
		u.Errorf("the Secrets in use are %v", got)
	}
}

func (u user) wantDeviceAsEndpoint(name string) {
	u.Helper()
	cluster := &infrav1.HivelocityCluster{}
	warning := u.awaitCondition(cluster, name, infrav1.EndpointHighlyAvailableCondition, infrav1.SingleMachineEndpointReason)
	endpoint := cluster.Spec.ControlPlaneEndpoint
	first := u.hivelocityMachines(client.HasLabels{clusterv1.MachineControlPlaneLabel})[0]
	if !slices.Contains(first.Status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: endpoint.Host}) || endpoint.Port != 6443 {
		u.Errorf("the endpoint is %s, and the control plane's machine has %v", endpoint, first.Status.Addresses)
	}
	if !conditions.IsFalse(cluster, infrav1.EndpointHighlyAvailableCondition) || !conditions.IsTrue(cluster, infrav1.ReadyCondition) {
		u.Errorf("want it Ready and not highly available, got %+v", cluster.Status.Conditions)
	}
	u.wantText(warning, endpoint.Host, "not highly available")
	u.wantText(u.sh("kubectl events -n $NS --for hivelocitycluster/%s --types Warning", name), endpoint.Host, "not highly available")
	u.awaitCondition(cluster, name, infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
}

func replaceHivelocityExample(u user) {
	_, err := u.try("", generateHivelocityExample+" | kubectl replace -n $NS --dry-run=server -f -")
	u.wantRefusal("kubectl replace", err, "a cluster whose endpoint is a device keeps its claim")
	// What the refusal advises must be harmless.
	const claim = "kubectl get -n $NS hivelocitycluster hivelocity -o jsonpath='{.spec.claim.id} {.spec.claim.token} {.spec.controlPlaneEndpoint}'"
	before := u.sh(claim)
	u.sh("%s | kubectl apply -n $NS -f -", generateHivelocityExample)
	if after := u.sh(claim); after != before {
		u.Errorf("applying it again changed %s to %s", before, after)
	}
}

func breakHivelocity(u user) {
	worker := u.hivelocityMachines(client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0]
	u.sh("nodeyard sandbox fault power-off %s", worker.Name)
	u.awaitCondition(&infrav1.HivelocityMachine{}, worker.Name, infrav1.ReadyCondition, infrav1.MachinePoweredOffReason)
	u.sh("nodeyard sandbox fault power-on %s", worker.Spec.Claim.ID)
	u.awaitCondition(&infrav1.HivelocityMachine{}, worker.Name, infrav1.ReadyCondition, infrav1.ReadyReason)

	u.sh("nodeyard sandbox fault api-down hivelocity")
	defer u.sh("nodeyard sandbox fault api-up hivelocity")
	u.awaitCondition(&worker, worker.Name, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
	if !conditions.IsTrue(&worker, infrav1.ReadyCondition) {
		u.Errorf("the outage has made %s unready", worker.Name)
	}
}

func deleteHivelocityExample(u user) {
	u.deleteAndWantNothingLeft("hivelocity")
	if got := u.inventory(); len(got.Instances) != 0 || got.Calls["hivelocity"] == 0 {
		u.Errorf("want nothing held and some calls counted, got %+v", got)
	}
	u.wantCleanLog(simhivelocity.APIKey)
}
