package sandbox_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func TestLongTheProxmoxExamplesLife(t *testing.T) {
	long(t)
	t.Parallel()
	newUser(t, userOfNewSandbox(t, "proxmox example").folder, "proxmox").live([]step{
		{"it becomes Available, and its ISOs go", createProxmoxExample},
		{"a guest keeps its address through a power cycle", powerCycleVM},
		{"a crashed sandbox reopens whole", func(u user) { u.crashAndReopen("proxmox", 2) }},
		{"a scale-up survives the manager's death", scaleProxmoxUp},
		{"the faults of hosts and of the API show", breakProxmox},
		{"it scales down", scaleProxmoxDown},
		{"deletion leaves nothing", deleteProxmoxExample},
	})
}

func createProxmoxExample(u user) {
	u.sh("clusterctl generate yaml --from ../../examples/proxmox.yaml | kubectl apply -n $NS -f -")
	u.awaitAvailable("proxmox", 2)
	wantOnlyTheMachinesVMs(u, 2)

	kubectl := u.workload("proxmox")
	for _, machine := range u.proxmoxMachines() {
		u.wantAddressesIn(machine, staticIPv4)
		node := u.sh("%s get node %s -o jsonpath='{.spec.providerID} {.status.addresses[*].address} {.metadata.labels}'", kubectl, machine.Name)
		u.wantText(node, machine.Spec.ProviderID+" "+addressesOf(machine)[0]+" ", `"topology.kubernetes.io/zone":"`+machine.Status.ProxmoxNode+`"`)
	}
	// The worker's disk holds what its ISO did.
	worker := u.proxmoxMachines(client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0]
	u.wantText(u.sh(`sed 's/.*"UserData":"\([^"]*\)".*/\1/' "$NODEYARD_SANDBOX/guests/proxmox/vm-%s/disk.json" | base64 -d | grep -o -e 90-inotify -e 'kubeadm join'`,
		worker.Spec.Claim.ID), "90-inotify", "kubeadm join")
}

// wantOnlyTheMachinesVMs waits for the ISOs to go, and then checks what is held and reserved.
func wantOnlyTheMachinesVMs(u user, count int) {
	u.Helper()
	var held []string
	u.await("the ISOs to be deleted", func() bool {
		held = u.onProxmox()
		return !slices.ContainsFunc(held, func(line string) bool { return strings.Contains(line, " ISO ") })
	})
	cluster := &infrav1.ProxmoxCluster{}
	u.get("proxmox", cluster)
	claimed, used := []string{}, []string{cluster.Spec.ControlPlaneEndpoint.Host}
	for _, machine := range u.awaitProxmoxMachines(count, infrav1.ReadyReason) {
		claimed = append(claimed, machine.Spec.Claim.ID+" running "+machine.Spec.Claim.Mark)
		used = append(used, addressesOf(machine)...)
	}
	if slices.Sort(claimed); !slices.Equal(claimed, held) {
		u.Errorf("want exactly one VM for each machine: claimed %v, held %v", claimed, held)
	}
	if slices.Sort(used); len(used) != count+1 || !slices.Equal(used, u.reserved()) {
		u.Errorf("want one address for each machine and for the endpoint: used %v, reserved %v", used, u.reserved())
	}
	if endpoint, err := netip.ParseAddr(cluster.Spec.ControlPlaneEndpoint.Host); err != nil || !netip.MustParsePrefix(staticIPv4).Contains(endpoint) {
		u.Errorf("the endpoint %v is not from the range", cluster.Spec.ControlPlaneEndpoint)
	}
}

func (u user) onProxmox() (held []string) {
	u.Helper()
	for _, instance := range u.inventory().Instances {
		if instance.Backend == "proxmox" {
			held = append(held, instance.ID+" "+instance.State+" "+instance.Mark)
		}
	}
	slices.Sort(held)
	return held
}

// It is the control plane's VM, whose kube-vip had its address from meta-data on the deleted ISO.
func powerCycleVM(u user) {
	machine := u.proxmoxMachines(client.HasLabels{clusterv1.MachineControlPlaneLabel})[0]
	u.awaitCondition(&infrav1.ProxmoxCluster{}, "proxmox", infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
	u.sh("nodeyard sandbox fault hang %s", machine.Name)
	u.awaitCondition(&infrav1.ProxmoxCluster{}, "proxmox", infrav1.APIServerAvailableCondition, infrav1.APIServerNotReadyReason)
	u.awaitCondition(&infrav1.ProxmoxMachine{}, machine.Name, infrav1.ReadyCondition, infrav1.ReadyReason)

	u.sh("nodeyard sandbox fault power-off %s", machine.Spec.Claim.ID)
	u.awaitCondition(&infrav1.ProxmoxMachine{}, machine.Name, infrav1.ReadyCondition, infrav1.MachinePoweredOffReason)
	restarted := time.Now()
	u.sh("nodeyard sandbox fault power-on %s", machine.Name)
	u.awaitHeartbeats("proxmox", 2, restarted)
	before := addressesOf(machine)
	u.awaitCondition(&machine, machine.Name, infrav1.ReadyCondition, infrav1.ReadyReason)
	u.wantAddresses(machine, before...)
}

func scaleProxmoxUp(u user) {
	u.sh("kubectl scale -n $NS machinedeployment proxmox-md-0 --replicas 4")
	u.await("a VM to be under way", func() bool {
		return slices.ContainsFunc(u.proxmoxMachines(), func(m infrav1.ProxmoxMachine) bool {
			return m.Spec.Claim != nil && m.Spec.Claim.Taken && m.Spec.ProviderID == ""
		})
	})
	u.killManager()
	u.awaitAvailable("proxmox", 5)
	wantOnlyTheMachinesVMs(u, 5)
	hosts := map[string]bool{}
	for _, machine := range u.proxmoxMachines(client.HasLabels{clusterv1.MachineDeploymentNameLabel}) {
		hosts[machine.Status.ProxmoxNode] = true
	}
	if len(hosts) != 3 {
		u.Errorf("the workers are on %v, want three hosts", hosts)
	}
}

// pve1 is the first of the Secret's URLs, so the manager must turn to another to learn of its death.
func breakProxmox(u user) {
	awaitFailureDomains := func(want string) {
		u.await("the failure domains "+want, func() bool {
			return u.sh("kubectl get -n $NS proxmoxcluster proxmox -o jsonpath='{.status.failureDomains[*].name}'") == want
		})
	}
	u.sh("nodeyard sandbox fault host-down pve1")
	awaitFailureDomains("pve2 pve3")
	if held := strings.Join(u.onProxmox(), " "); !strings.Contains(held, "stopped") {
		u.Errorf("no VM stopped with its host: %s", held)
	}
	u.sh("nodeyard sandbox fault host-up pve1")
	awaitFailureDomains("pve1 pve2 pve3")
	// The example's VMs start with their host.
	wantOnlyTheMachinesVMs(u, 5)

	machine := u.proxmoxMachines()[0].Name
	u.sh("nodeyard sandbox fault api-down proxmox")
	u.awaitCondition(&infrav1.ProxmoxMachine{}, machine, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
	u.awaitCondition(&infrav1.ProxmoxMachine{}, machine, infrav1.ReadyCondition, infrav1.ReadyReason)
	u.sh("nodeyard sandbox fault api-up proxmox")
}

func scaleProxmoxDown(u user) {
	u.sh("kubectl scale -n $NS machinedeployment proxmox-md-0 --replicas 1")
	u.awaitAvailable("proxmox", 2)
	wantOnlyTheMachinesVMs(u, 2)
}

func deleteProxmoxExample(u user) {
	u.sh("kubectl delete -n $NS cluster proxmox --timeout %s", patience)
	if held := u.onProxmox(); len(held) != 0 || u.inventory().Calls["proxmox"] == 0 {
		u.Errorf("want nothing held and some calls counted, got %v", held)
	}
	if left := u.sh("kubectl get nodeyardreservations,ipaddressclaims -A -o name"); left != "" {
		u.Errorf("%s is left", left)
	}
	u.deleteAll()
	u.wantCleanLog(simproxmox.AdminToken.Secret)
}
