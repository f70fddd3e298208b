package lifecycle_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// The simulated hosts boot from their first NIC. The old provider chose the address of the second.
const bootNIC, otherNIC = 0, 1

// adoptOnOtherSubnet takes over a control plane of one host, whose record has the address of its second NIC.
func adoptOnOtherSubnet(w *world.World, maas *world.Maas) (world.Cluster, world.Machine) {
	w.T.Helper()
	providerID := maas.RunUnmarked("h00001")
	w.Pass(time.Hour)
	addNode(w, "theirs", providerID)
	createRecord(maas, maas.Host("h00001").NICs[otherNIC].Address.String())
	w.StopManager()
	cluster := w.NewCluster("default", "old", withEndpoint("api.maas"))
	machine := cluster.NewMachine("cp-old", boundTo(providerID, "h00001"))
	left := machine.Infra()
	for _, nic := range []int{otherNIC, bootNIC} {
		address := clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: maas.Host("h00001").NICs[nic].Address.String()}
		left.SharedStatus().Addresses = append(left.SharedStatus().Addresses, address)
	}
	w.Must(w.Kube.Status().Update(w.T.Context(), left))
	w.Restart()
	cluster.AwaitProvisioned()
	machine.AwaitRunning()
	w.Pass(time.Hour)
	return cluster, machine
}

func recordPath(maas *world.Maas) string {
	return fmt.Sprintf("dnsresources/%d/", maas.Site.Records[0].ID)
}

func wantRecordOn(w *world.World, maas *world.Maas, nic int, machines ...world.Machine) {
	w.T.Helper()
	w.Pass(time.Hour)
	var wanted []netip.Addr
	for _, m := range machines {
		wanted = append(wanted, maas.Host(m.ID()).NICs[nic].Address)
	}
	got, _ := maas.Resolve("api.maas")
	slices.SortFunc(got, netip.Addr.Compare)
	slices.SortFunc(wanted, netip.Addr.Compare)
	want(w, "the record", fmt.Sprint(got), fmt.Sprint(wanted))
}

func TestMaasAnAdoptedMemberKeepsTheAddressThatTheRecordHas(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		_, old := adoptOnOtherSubnet(w, maas)
		wantRecordOn(w, maas, otherNIC, old)
		want(w, "writes of the record", w.CallsLike("dnsresources"), 0)
		machineCondition(w, old, infrav1.EndpointAttachedCondition, infrav1.AttachedReason)
	})
}

func TestMaasAMembersAddressInTheRecordDoesNotFlip(t *testing.T) {
	for name, disturb := range map[string]func(*world.World, *world.Maas){
		"the status is wiped and the manager restarts": func(w *world.World, _ *world.Maas) { w.WipeStatus(); w.Restart() },
		"the record is deleted": func(_ *world.World, maas *world.Maas) {
			maas.Request(simmaas.AdminKey, http.MethodDelete, recordPath(maas), nil)
		},
		"the record is edited": func(_ *world.World, maas *world.Maas) {
			maas.Request(simmaas.AdminKey, http.MethodPut, recordPath(maas), url.Values{"ip_addresses": {maas.Host("h00001").NICs[bootNIC].Address.String()}})
		},
		"the host is off for a while": func(w *world.World, maas *world.Maas) {
			maas.SetPower("h00001", false)
			w.Pass(time.Hour)
			maas.SetPower("h00001", true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				_, old := adoptOnOtherSubnet(w, maas)
				disturb(w, maas)
				wantRecordOn(w, maas, otherNIC, old)
			})
		})
	}
}

func TestMaasNewMembersJoinTheRecordsSubnetUnlessTheyNameTheirOwn(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, maas *world.Maas) {
		cluster, old := adoptOnOtherSubnet(w, maas)
		second := cluster.NewMachine("cp-2").AwaitRunning()
		wantRecordOn(w, maas, otherNIC, old, second)

		old.Delete().AwaitGone()
		second.Delete().AwaitGone()
		third := cluster.NewMachine("cp-3").AwaitRunning()
		wantRecordOn(w, maas, otherNIC, third)

		world.Edit(w, maasMachine(third), func(m *infrav1.MaasMachine) {
			m.Spec.Subnets = []string{simmaas.PXESubnet.String(), simmaas.DataSubnet.String()}
		})
		wantRecordOn(w, maas, bootNIC, third)
	})
}

func TestMaasANewMemberHasNoLeaseOnTheRecordsSubnet(t *testing.T) {
	onMaas(t, 2, func(m *world.Maas) { m.Site.Hosts[1].NICs[otherNIC].DHCP = true }, func(w *world.World, maas *world.Maas) {
		cluster, _ := adoptOnOtherSubnet(w, maas)
		second := cluster.NewMachine("cp-2")
		w.Pass(time.Hour)
		wantText(w, second.Ready().Message, "comes from DHCP")
	})
}
