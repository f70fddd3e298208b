package sandbox_test

import (
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// applyRendered does not fill in variables again, as apply would: Flatcar's are for the guest.
func (u user) applyRendered(manifest string) {
	u.Helper()
	_, err := u.try(manifest, "kubectl apply -n $NS -f -")
	u.must(err)
}

// wantJoined checks that each machine's Node has its name, provider ID and address.
func (u user) wantJoined(cluster, subnet string) {
	u.Helper()
	u.awaitAvailable(cluster, 2)
	nodes := u.sh(`%s get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.spec.providerID} {.status.addresses[0].address};{end}'`, u.workload(cluster))
	for _, machine := range u.awaitProxmoxMachines(2, infrav1.ReadyReason) {
		// An address from DHCP is known only once the guest's agent answers.
		u.await("the address of "+machine.Name, func() bool { return u.get(machine.Name, &machine) && len(addressesOf(machine)) > 0 })
		u.wantAddressesIn(machine, subnet)
		// The manager would supply a provider ID that the bootstrap data had failed to.
		u.wantText(u.sh(`cat "$NODEYARD_SANDBOX/logs/proxmox/vm-%s/console.log"`, machine.Spec.Claim.ID), machine.Spec.ProviderID)
		u.wantText(nodes, machine.Name+" "+machine.Spec.ProviderID+" "+strings.Join(addressesOf(machine), "")+";")
	}
}

func TestLongOurProxmoxTemplates(t *testing.T) {
	long(t)
	t.Parallel()
	for _, c := range []struct{ flavor, setUp, subnet string }{
		{"proxmox", `CONTROL_PLANE_ENDPOINT_IP=198.18.64.2; export VM_SSH_KEYS='ssh-ed25519 AAAA one, ssh-ed25519 BBBB two'`, staticIPv4},
		// It has only the variables that it requires.
		{"proxmox-dhcp", `CONTROL_PLANE_ENDPOINT_IP=198.18.64.3
			unset PROXMOX_SOURCENODE ALLOWED_NODES BOOT_VOLUME_DEVICE BRIDGE NODE_IP_RANGES IP_PREFIX GATEWAY DNS_SERVERS`, leasedIPv4},
		{"proxmox-flatcar", "CONTROL_PLANE_ENDPOINT_IP=198.18.64.4 TEMPLATE_VMID=$FLATCAR_TEMPLATE_VMID", staticIPv4},
	} {
		t.Run(c.flavor, func(t *testing.T) {
			t.Parallel()
			u := userOfShared(t, "our-"+c.flavor)
			manifest := u.applyFlavor(c.flavor, "ours", c.setUp)
			u.wantJoined("ours", c.subnet)
			u.wantFitToLast(manifest)
			u.deleteAll()
		})
	}
}

func ionosTemplate(u user, file string) string {
	u.Helper()
	return sandbox.ShellQuote(reference.Path(u.T, "proxmox/capmox/"+file+".yaml"))
}

func TestIONOSsObjectsGiveRunningMachines(t *testing.T) {
	t.Parallel()
	for file, subnets := range map[string][]string{
		"cluster-template":            {staticIPv4},
		"cluster-template-auto-image": {staticIPv4},
		"cluster-template-dual-stack": {staticIPv4, staticIPv6},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			u := userOfShared(t, "ionos-"+file)
			u.applyRendered(u.sh("CLUSTER_NAME=theirs clusterctl generate yaml --from %s", ionosTemplate(u, file)) +
				bareProxmox("theirs", 1, "theirs-control-plane", "theirs-worker"))
			for _, machine := range u.awaitProxmoxMachines(2, infrav1.ReadyReason) {
				u.wantAddressesIn(machine, subnets...)
				if states := u.held(machine.Spec.Claim.Mark); !slices.Contains(states, "running") {
					t.Errorf("the simulator holds %v for %s", states, machine.Name)
				}
			}
			u.deleteAll()
		})
	}
}

func TestLongIONOSsFlatcarObjectsBootIgnitionAndJoin(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "ionos-flatcar")
	const generate = "CLUSTER_NAME=theirs CONTROL_PLANE_ENDPOINT_IP=198.18.64.5 TEMPLATE_VMID=$FLATCAR_TEMPLATE_VMID clusterctl generate yaml --from %s"
	theirs := u.sh(generate, ionosTemplate(u, "cluster-template-flatcar"))
	// Cluster API's own objects come from our template, where the workers go by another name.
	ours := strings.Split(strings.ReplaceAll(u.sh(generate, "../../templates/cluster-template-proxmox-flatcar.yaml"), "theirs-md-0", "theirs-worker"), "\n---\n")
	ours = slices.DeleteFunc(ours, func(document string) bool {
		return strings.Contains(document, "\nkind: Proxmox") || strings.Contains(document, "\nkind: Secret")
	})
	u.applyRendered(strings.Join(append(ours, theirs), "\n---\n"))
	u.wantJoined("theirs", staticIPv4)
	if formats := u.sh(`kubectl get -n $NS secrets -o go-template='{{range .items}}{{with .data.format}}{{base64decode .}} {{end}}{{end}}'`); formats != "ignition ignition" {
		t.Errorf("the bootstrap data is %q", formats)
	}
	u.deleteAll()
}
