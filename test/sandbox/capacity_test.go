package sandbox_test

import (
	"encoding/json"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func nodeShapeText(capacity corev1.ResourceList, system, architecture string) string {
	return fmt.Sprintf("%d cores, %d MiB, %s/%s", capacity.Cpu().Value(), capacity.Memory().Value()>>20, system, architecture)
}

// awaitCapacity waits for that reason of CapacityKnown on KIND/NAME, and describes what the status says of the Nodes.
func (u user) awaitCapacity(template, reason string) string {
	u.Helper()
	var object struct{ Status infrav1.MachineTemplateStatus }
	u.await(fmt.Sprintf("CapacityKnown of %s to be %s", template, reason), func() bool {
		object.Status = infrav1.MachineTemplateStatus{}
		u.must(json.Unmarshal([]byte(u.sh("kubectl get -n $NS %s -o json", template)), &object))
		known := meta.FindStatusCondition(object.Status.Conditions, infrav1.CapacityKnownCondition)
		return known != nil && known.Reason == reason
	})
	return nodeShapeText(object.Status.Capacity, object.Status.NodeInfo.OperatingSystem, string(object.Status.NodeInfo.Architecture))
}

func (c *classCluster) templatesMatchNodes(u user) {
	// No patch of a class reaches spec.capacity, so it is stated on the cluster's copy.
	stated := u.groupTemplate("hivelocity")
	u.awaitCapacity(stated, infrav1.CapacityUnknownReason)
	u.sh(`kubectl patch -n $NS %s --type merge -p '{"spec":{"capacity":{"cpu":8,"memory":"32Gi"}}}'`, stated)

	reasons := map[string]string{"maas": infrav1.FromBackendReason, "proxmox": infrav1.FromSpecReason, "hivelocity": infrav1.FromSpecReason, "kubemark": infrav1.FromSpecReason}
	nodes := u.nodes(u.workload(c.name))
	for _, machine := range u.machines() {
		template := u.sh(`kubectl get -n $NS %s %s -o jsonpath='{.kind}Template/{.metadata.annotations.cluster\.x-k8s\.io/cloned-from-name}'`, machine.Kind, machine.Metadata.Name)
		node := nodes[machine.Status.Instance.Hostname].Status
		// A simulated guest's Node reports the architecture of the machine that runs the sandbox.
		if got, want := u.awaitCapacity(template, reasons[machine.backend()]), nodeShapeText(node.Capacity, node.NodeInfo.OperatingSystem, "amd64"); got != want {
			u.Errorf("%s says %s, and its Node has %s", template, got, want)
		}
	}
}

func (c *classCluster) emptyGroupsTellTheirSize(u user) {
	before, stated := u.claimedInstances(), u.groupTemplate("hivelocity")
	groups := []struct{ class, settings, reason, want string }{
		{"maas", `{"image":"custom/kubernetes","tags":["large"]}`, infrav1.FromBackendReason, "32 cores, 131072 MiB, linux/amd64"},
		{"proxmox", `{"templateID":9000,"numCores":12,"memoryMiB":24576}`, infrav1.FromSpecReason, "12 cores, 24576 MiB, linux/amd64"},
		{"kubemark", `{"numCores":64,"memoryCapacity":"1Ti"}`, infrav1.FromSpecReason, "64 cores, 1048576 MiB, linux/amd64"},
	}
	for _, g := range groups {
		// An override must repeat the Cluster's pool and the like.
		shared := u.sh(`kubectl get -n $NS cluster %s -o jsonpath='{.spec.topology.variables[?(@.name=="%sMachine")].value}'`, c.name, g.class)
		settings, err := jsonpatch.MergePatch([]byte(shared), []byte(g.settings))
		u.must(err)
		u.sh(`kubectl patch -n $NS cluster %s --type json -p '[{"op":"add","path":"/spec/topology/workers/machineDeployments/-","value":
			{"name":"empty-%s","class":%[2]q,"replicas":0,"variables":{"overrides":[{"name":"%[2]sMachine","value":%s}]}}}]'`, c.name, g.class, settings)
	}
	for _, g := range groups {
		if got := u.awaitCapacity(u.groupTemplate("empty-"+g.class), g.reason); got != g.want {
			u.Errorf("an empty group on %s says %s, want %s", g.class, got, g.want)
		}
	}
	u.awaitClassRollout(c.name)
	if after := u.claimedInstances(); !maps.Equal(before, after) || u.groupTemplate("hivelocity") != stated {
		u.Errorf("want the same machines and %s kept, got %v for %v", stated, after, before)
	}
}
