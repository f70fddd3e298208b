package sandbox_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// This covers what test/lifecycle stands in for: the watches, and the API server's record of who wrote a label.
func TestLongNodesAreInitializedAndLabelledWithoutACloudController(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "external")
	manifest := u.sh("clusterctl generate yaml --from ../../examples/proxmox.yaml")
	manifest = regexp.MustCompile(`(?m)^( *)- name: provider-id$`).ReplaceAllString(manifest, "$1- {name: cloud-provider, value: external}\n$0")
	u.applyRendered(strings.Replace(manifest, "\n  ipv4Config:", "\n  zoneConfig: [{zone: east, nodes: [pve1, pve2, pve3]}]\n  ipv4Config:", 1))
	u.sh("kubectl annotate -n $NS cluster proxmox %s=external", infrav1.CloudControllerAnnotation)
	u.awaitAvailable("proxmox", 2)
	kubectl := u.workload("proxmox")
	worker := u.proxmoxMachines(client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0]
	awaitNodeJoined := func(text string) {
		u.Helper()
		var message string
		u.await("NodeJoined to say "+text, func() bool {
			message = u.awaitCondition(&worker, worker.Name, infrav1.NodeJoinedCondition, infrav1.NodeUninitializedReason)
			return strings.Contains(message, text)
		})
		u.Log(message)
	}
	awaitNodeJoined("install one")

	u.sh("%s create deployment -n kube-system proxmox-cloud-controller-manager --image sandbox.invalid/controller", kubectl)
	u.sh("kubectl annotate -n $NS cluster proxmox %s-", infrav1.CloudControllerAnnotation)
	awaitNodeJoined("Deployment kube-system/proxmox-cloud-controller-manager")
	u.sh("%s delete deployment -n kube-system proxmox-cloud-controller-manager", kubectl)
	for _, machine := range u.proxmoxMachines() {
		u.awaitCondition(&machine, machine.Name, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
		if taints := u.nodes(kubectl)[machine.Name].Spec.Taints; slices.ContainsFunc(taints, func(t corev1.Taint) bool { return strings.Contains(t.Key, "cloudprovider") }) {
			u.Errorf("Node %s has the taints %v", machine.Name, taints)
		}
	}
	u.Log("\n" + u.sh("kubectl get events -n $NS --field-selector reason=NodeInitialized -o custom-columns=MESSAGE:.message"))

	awaitLabels := func(zone, host string) {
		u.Helper()
		u.await("the zone "+zone+" and the host "+host, func() bool {
			labels := u.nodes(kubectl)[worker.Name].Labels
			return labels[corev1.LabelTopologyZone] == zone && labels["topology.proxmox.sinextra.dev/node"] == host && labels["topology.proxmox.sinextra.dev/region"] == "simulated"
		})
		u.Log("\n" + u.sh("%s get nodes -L topology.proxmox.sinextra.dev/region,topology.proxmox.sinextra.dev/node,topology.kubernetes.io/zone", kubectl))
	}
	host := worker.Status.ProxmoxNode
	awaitLabels("east", host)
	// An earlier release kept no record of its labels.
	u.sh("%s annotate node %s nodeyard.io/labels-", kubectl, worker.Name)
	_, err := u.try("{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi.proxmox.sinextra.dev}}", kubectl+" create -f -")
	u.must(err)
	awaitLabels(host, host)

	target := map[string]string{"pve1": "pve2", "pve2": "pve3", "pve3": "pve1"}[host]
	u.must(u.proxmox(http.MethodPost, host+"/qemu/"+worker.Spec.Claim.ID+"/migrate", url.Values{"target": {target}, "online": {"1"}, "with-local-disks": {"1"}}))
	awaitLabels(target, target)
	u.deleteAll()
}
