package sandbox_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func (u user) proxmoxMachines(options ...client.ListOption) []infrav1.ProxmoxMachine {
	u.Helper()
	var list infrav1.ProxmoxMachineList
	u.must(u.kube.List(u.Context(), &list, append(options, client.InNamespace(u.namespace))...))
	return list.Items
}

// awaitProxmoxMachines waits until the namespace has just so many, all with this reason for Ready.
func (u user) awaitProxmoxMachines(count int, reason string) (machines []infrav1.ProxmoxMachine) {
	u.Helper()
	u.await(fmt.Sprintf("%d ProxmoxMachines to be %s", count, reason), func() bool {
		machines = u.proxmoxMachines()
		return len(machines) == count && !slices.ContainsFunc(machines, func(m infrav1.ProxmoxMachine) bool {
			return conditions.GetReason(&m, infrav1.ReadyCondition) != reason
		})
	})
	return machines
}

// held returns the states of what the simulators hold under a mark, which is also in an ISO's name.
func (u user) held(mark string) (states []string) {
	u.Helper()
	for _, instance := range u.inventory().Instances {
		if instance.Mark == mark || strings.Contains(instance.ID, mark) {
			states = append(states, instance.State)
		}
	}
	return states
}

// configure changes a machine's VM.
func (u user) configure(machine infrav1.ProxmoxMachine, form url.Values) {
	u.Helper()
	u.must(u.proxmox(http.MethodPut, fmt.Sprintf("%s/qemu/%s/config", machine.Status.ProxmoxNode, machine.Spec.Claim.ID), form))
}

// proxmox makes a request to a host as Proxmox's admin, by way of the gateway.
func (u user) proxmox(method, path string, form url.Values) error {
	u.Helper()
	env := strings.Fields(u.sh("echo $NODEYARD_SANDBOX_PROXY ${PROXMOX_URL%%%%,*} $PROXMOX_TOKEN=$PROXMOX_SECRET $PROXMOX_ROOT_CA_BASE64"))
	proxy, err := url.Parse(env[0])
	u.must(err)
	ca, err := base64.StdEncoding.DecodeString(env[3])
	u.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)

	request, err := http.NewRequestWithContext(u.Context(), method, env[1]+"/api2/json/nodes/"+path, strings.NewReader(form.Encode()))
	u.must(err)
	request.Header.Set("Authorization", "PVEAPIToken="+env[2])
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	web := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := web.Do(request)
	u.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return nil
}

// wantAddresses checks that both the guest and the machine's status have just these addresses.
func (u user) wantAddresses(machine infrav1.ProxmoxMachine, want ...string) {
	u.Helper()
	// The simulator's own record, since a guest with static addresses need not have an agent.
	stored, err := os.ReadFile(filepath.Join(string(u.folder), "simulators", "proxmox.json"))
	u.must(err)
	var site simproxmox.Site
	u.must(json.Unmarshal(stored, &site))
	var inGuest []string
	if vm := site.VMs[int(machine.Spec.VirtualMachineID)]; vm != nil {
		for _, address := range vm.Addresses() {
			inGuest = append(inGuest, address.String())
		}
	}
	want = slices.Sorted(slices.Values(want))
	if slices.Sort(inGuest); len(want) == 0 || !slices.Equal(inGuest, want) || !slices.Equal(addressesOf(machine), want) {
		u.Errorf("%s has %v in the guest and %v in its status, want %v", machine.Name, inGuest, addressesOf(machine), want)
	}
}

func addressesOf(machine infrav1.ProxmoxMachine) (addresses []string) {
	for _, address := range machine.Status.Addresses {
		if address.Type == clusterv1.MachineInternalIP {
			addresses = append(addresses, address.Address)
		}
	}
	slices.Sort(addresses)
	return addresses
}

// wantAddressesIn checks that a machine and its guest have one address in each of the subnets, in order.
func (u user) wantAddressesIn(machine infrav1.ProxmoxMachine, subnets ...string) {
	u.Helper()
	u.wantAddresses(machine, addressesOf(machine)...)
	if !slices.EqualFunc(addressesOf(machine), subnets, func(address, subnet string) bool {
		return netip.MustParsePrefix(subnet).Contains(netip.MustParseAddr(address))
	}) {
		u.Errorf("%s has %v, want one in each of %v", machine.Name, addressesOf(machine), subnets)
	}
}

// The parts of the simulated site's network.
const (
	staticIPv4 = "198.18.64.0/21"
	leasedIPv4 = "198.18.72.0/21"
	staticIPv6 = "2001:db8:64::/64"
)

// bareProxmox is a Cluster with no control plane around the ProxmoxCluster of that name, and so many
// machines of each ProxmoxMachineTemplate. They boot into nothing, which makes them cheap.
func bareProxmox(name string, replicas int, templates ...string) string {
	manifest := fmt.Sprintf(`
---
apiVersion: v1
kind: Secret
metadata: {name: %[1]s-bootstrap}
stringData: {value: "#cloud-config"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: %[1]s}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxCluster, name: %[1]s}
`, name)
	documents := []string{manifest}
	for _, template := range templates {
		documents = append(documents, fmt.Sprintf(`apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: %[2]s}
spec:
  clusterName: %[1]s
  replicas: %[3]d
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: %[1]s}}
  template:
    spec:
      clusterName: %[1]s
      bootstrap: {dataSecretName: %[1]s-bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachineTemplate, name: %[2]s}
`, name, template, replicas))
	}
	return strings.Join(documents, "---\n")
}

// smallClusters counts them, since each needs an endpoint of its own.
var smallClusters atomic.Int32

// smallProxmox is a bareProxmox with objects of our own, all called name. The specs are JSON fields.
func smallProxmox(name string, replicas int, clusterSpec, machineSpec string) string {
	endpoint := fmt.Sprintf(`"controlPlaneEndpoint":{"host":"198.18.63.%d","port":6443}`, smallClusters.Add(1))
	return "---\n" + object("v1beta1", "ProxmoxCluster", name, strings.TrimSuffix(endpoint+","+clusterSpec, ",")) +
		"\n---\n" + object("v1beta1", "ProxmoxMachineTemplate", name, machineSpec) + bareProxmox(name, replicas, name)
}

func proxmoxSecret(name, location, caBase64 string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %s}
stringData: {url: %q, token: "${PROXMOX_TOKEN}", secret: "${PROXMOX_SECRET}"}
data: {root_ca: %q}
`, name, location, caBase64)
}
