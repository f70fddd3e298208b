package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// faultsWithNetworks examines a draft whose Cluster has those networks, and further documents.
func faultsWithNetworks(d *draft, pods, services string, more ...string) (faults string) {
	const cluster = "kind: Cluster\nmetadata:\n  name: test\nspec:\n"
	networks := fmt.Sprintf("  clusterNetwork: {pods: {cidrBlocks: [%s]}, services: {cidrBlocks: [%s]}}\n", pods, services)
	report, err := d.examineText(strings.Replace(strings.Join(append(d.documents(), more...), "---\n"), cluster, cluster+networks, 1))
	d.world.Must(err)
	for _, f := range report.Findings {
		if f.Level == doctor.Fault {
			faults += fmt.Sprintf("%v: %s => %s\n", f.Objects, f.Problem, f.Remedy)
		}
	}
	return faults
}

func TestTheDoctorFindsPodsOrServicesOnAMaasHostsSubnet(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, _ *world.Maas) {
		d := newDraft(w, 1)
		want(w, "faults", faultsWithNetworks(d, "10.244.0.0/16", "10.96.0.0/12"), "")
		wantText(w, faultsWithNetworks(d, "198.18.0.0/15", "10.96.0.0/12"), "[Cluster default/test]: the Pod network 198.18.0.0/15 overlaps", "POD_CIDR")
		wantText(w, faultsWithNetworks(d, "10.244.0.0/16", "198.18.0.16/28"), "the Service network 198.18.0.16/28 overlaps", "SERVICE_CIDR")
	})
}

func TestTheDoctorFindsPodsOnAProxmoxRangePoolOrGateway(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		d.cluster.(*infrav1.ProxmoxCluster).Spec.IPv4Config = &infrav1.AddressRange{Addresses: []string{"192.168.1.10-192.168.1.20"}, Prefix: 24, Gateway: "172.16.0.1"}
		d.machine.(*infrav1.ProxmoxMachine).Spec.Network = infrav1.ProxmoxNetwork{NetworkDevices: []infrav1.ProxmoxNetworkDevice{
			{Name: "net0", Bridge: "vmbr0", IPPoolRefs: []infrav1.IPPoolReference{{APIGroup: "ipam.cluster.x-k8s.io", Kind: "InClusterIPPool", Name: "storage"}}},
		}}
		const pool = "apiVersion: ipam.cluster.x-k8s.io/v1alpha2\nkind: InClusterIPPool\nmetadata: {name: storage}\nspec: {addresses: [10.9.0.0/28], prefix: 16}\n"
		want(w, "faults", faultsWithNetworks(d, "10.244.0.0/16", "10.96.0.0/12", pool), "")
		for pods, overlap := range map[string]string{"192.168.0.0/16": "192.168.1.0/24", "192.168.1.128/25": "192.168.1.0/24", "172.16.0.0/12": "172.16.0.1/32", "10.9.8.0/24": "10.9.0.0/16"} {
			wantText(w, faultsWithNetworks(d, pods, "10.96.0.0/12", pool), pods+" overlaps "+overlap)
		}
	})
}
