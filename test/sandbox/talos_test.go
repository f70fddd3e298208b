package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/talosctl"
	"github.com/nodeyard/nodeyard/test/support/talosproviders"
)

// talosCluster is the cluster "mine", from the flavor proxmox-talos.
type talosCluster struct {
	providers    *talosproviders.Providers
	mayBootstrap atomic.Bool
	manifest     string
}

// It has a sandbox of its own, since it installs kinds and changes the kubeconfig.
func TestLongATalosClustersLife(t *testing.T) {
	long(t)
	tool := talosctl.Find(t)
	t.Parallel()
	u := newUser(t, userOfNewSandbox(t, "talos").folder, "talos")
	_, err := u.try(talosproviders.CRDs(), "kubectl apply -f -; kubectl wait crds --all --for condition=Established")
	u.must(err)
	proxy, err := url.Parse(u.status().Proxy)
	u.must(err)

	c := &talosCluster{}
	c.providers = &talosproviders.Providers{
		Kube: u.kube, Namespace: u.namespace, Talosctl: tool, Proxy: proxy,
		// The worst that a random pick can do.
		PickDomain: slices.Max[[]string],
		Bootstrap: func(_ context.Context, address string) error {
			if !c.mayBootstrap.Load() {
				return errors.New("the test holds the bootstrap back")
			}
			_, err := nodeyardOn(u.folder, "sandbox", "talos-bootstrap", address)
			return err
		},
	}
	c.providers.Start(t)
	u.live([]step{
		{"nothing starts before the bootstrap", c.create},
		{"it becomes Available", c.becomeAvailable},
		{"the control plane is on three hosts", wantTalosSpread},
		{"every Node gets its provider ID from Nodeyard", wantTalosNodes},
		{"etcd's members have the names that the provider expects", c.wantMembers},
		{"the commands help a user", useTalosCommands},
		{"wrong data gives no Node", c.joinWrongly},
		{"the endpoint outlasts the founder, which comes back without its ISO", powerCycleTalos},
		{"deletion leaves nothing", deleteTalos},
		{"the guide's machine boots without the providers", followTalosGuide},
	})
}

func (u user) awaitConsole(machine infrav1.ProxmoxMachine, text string) {
	u.Helper()
	u.await(fmt.Sprintf("the console of %s to say %q", machine.Name, text), func() bool { return strings.Contains(u.console(machine), text) })
}

func (u user) talosControlPlane() []infrav1.ProxmoxMachine {
	u.Helper()
	return u.proxmoxMachines(client.HasLabels{clusterv1.MachineControlPlaneLabel})
}

func (c *talosCluster) create(u user) {
	c.manifest = u.applyFlavor("proxmox-talos", "mine", `CONTROL_PLANE_MACHINE_COUNT=3 WORKER_MACHINE_COUNT=2
		PROXMOX_TOKEN=$PROXMOX_POOL_TOKEN PROXMOX_SECRET=$PROXMOX_POOL_SECRET PROXMOX_POOL=kubernetes; unset KUBE_VIP_IMAGE`)
	u.await("three control-plane VMs", func() bool {
		return len(slices.DeleteFunc(u.talosControlPlane(), func(m infrav1.ProxmoxMachine) bool { return m.Spec.ProviderID == "" })) == 3
	})
	for _, machine := range u.talosControlPlane() {
		u.awaitConsole(machine, "nothing in the sandbox listens at 198.18.64.9:6443")
	}
	if data, _ := filepath.Glob(filepath.Join(string(u.folder), "guests", "proxmox", "*", "etcd")); len(data) > 0 {
		u.Errorf("etcd has started in %v", data)
	}
}

func (c *talosCluster) becomeAvailable(u user) {
	c.mayBootstrap.Store(true)
	u.awaitAvailable("mine", 5)
	u.wantFitToLast(c.manifest)
}

func wantTalosSpread(u user) {
	if picked := u.sh("kubectl get -n $NS machines -l %s -o jsonpath='{.items[*].spec.failureDomain}'", clusterv1.MachineControlPlaneLabel); picked != "pve3 pve3 pve3" {
		u.Errorf("the provider's picks are %q, and should collide", picked)
	}
	var hosts []string
	for _, machine := range u.talosControlPlane() {
		hosts = append(hosts, machine.Status.ProxmoxNode)
		// Only the VM's own host knows its state.
		u.must(u.proxmox(http.MethodGet, fmt.Sprintf("%s/qemu/%s/status/current", machine.Status.ProxmoxNode, machine.Spec.Claim.ID), nil))
	}
	if slices.Sort(hosts); !slices.Equal(hosts, []string{"pve1", "pve2", "pve3"}) {
		u.Errorf("the control plane is on %v", hosts)
	}
}

func wantTalosNodes(u user) {
	kubectl := u.workload("mine")
	for _, machine := range u.awaitProxmoxMachines(5, infrav1.ReadyReason) {
		u.wantAddressesIn(machine, staticIPv4)
		u.wantText(u.console(machine), `with the provider ID ""`)
		node := u.sh("%s get node %s -o jsonpath='{.spec.providerID} {.status.addresses[0].address} {.status.nodeInfo.kubeletVersion} {.spec.taints[*].key}'", kubectl, machine.Name)
		want := machine.Spec.ProviderID + " " + addressesOf(machine)[0] + " " + u.sh("echo $KUBERNETES_VERSION")
		if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
			want += " node-role.kubernetes.io/control-plane"
		}
		if node != want {
			u.Errorf("the Node %s has %q, want %q", machine.Name, node, want)
		}
	}
}

func (c *talosCluster) wantMembers(u user) {
	var members, evicted, want []string
	u.await("an audit of etcd", func() bool {
		members, evicted = c.providers.Audit()
		return len(members)+len(evicted) > 0
	})
	for _, machine := range u.talosControlPlane() {
		want = append(want, machine.Name)
	}
	if slices.Sort(members); len(evicted) > 0 || !slices.Equal(members, want) {
		u.Errorf("etcd has %v, and lost %v; want %v", members, evicted, want)
	}
}

func useTalosCommands(u user) {
	worker := u.proxmoxMachines(client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0]
	refusals := map[string]string{worker.Name: "is a worker", "198.18.70.1": "no Talos machine answers", "nobody": "no simulated machine"}
	for _, machine := range u.talosControlPlane() {
		refusals[machine.Spec.Claim.ID] = "already a member"
	}
	for machine, want := range refusals {
		_, err := u.try("", "nodeyard sandbox talos-bootstrap "+machine)
		u.wantText(fmt.Sprint(err), want)
	}

	_, err := u.try("", "nodeyard sandbox kubeconfig mine")
	u.wantText(fmt.Sprint(err), "default/mine")
	u.sh("kubectl config set-context --current --namespace $NS")
	u.wantText(u.sh("nodeyard sandbox kubeconfig mine"), "https://198.18.64.9:6443")
	_, err = u.try("", "nodeyard sandbox kubeconfig mine -n other")
	u.wantText(fmt.Sprint(err), "other/mine")
}

func (c *talosCluster) joinWrongly(u user) {
	tool := c.providers.Talosctl
	own, err := c.providers.Secrets(u.Context(), "mine")
	u.must(err)
	foreign, err := tool.Secrets()
	u.must(err)
	const endpoint = "https://198.18.64.9:6443"
	cases := map[string]struct {
		request talosctl.Request
		says    string
	}{
		"token":    {talosctl.Request{Type: "worker", Secrets: own, Endpoint: endpoint, Patches: []string{"cluster: {token: abcdef.0123456789abcdef}"}}, "Unauthorized"},
		"ca":       {talosctl.Request{Type: "worker", Secrets: foreign, Endpoint: endpoint}, "unknown authority"},
		"endpoint": {talosctl.Request{Type: "worker", Secrets: own, Endpoint: "https://198.18.64.8:6443"}, "listens at 198.18.64.8:6443"},
		"member":   {talosctl.Request{Type: "controlplane", Secrets: foreign, Endpoint: endpoint}, "unknown authority"},
	}
	for name, wrong := range cases {
		data, err := tool.Generate(wrong.request)
		u.must(err)
		_, err = u.try(string(data), "kubectl create -n $NS secret generic "+name+" --from-file value=/dev/stdin")
		u.must(err)
		u.apply(strings.ReplaceAll(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: NAME}
spec:
  clusterName: mine
  bootstrap: {dataSecretName: NAME}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachine
metadata: {name: NAME}
spec: {templateID: 9000, pool: kubernetes}
`, "NAME", name))
	}
	for name, wrong := range cases {
		var machine infrav1.ProxmoxMachine
		u.await("the VM of "+name, func() bool { return u.get(name, &machine) && machine.Spec.ProviderID != "" })
		u.awaitConsole(machine, wrong.says)
	}
	if nodes := strings.Fields(u.sh("%s get nodes -o name", u.workload("mine"))); len(nodes) != 5 {
		u.Errorf("the Nodes are %v", nodes)
	}
	u.sh("kubectl delete -n $NS machines token ca endpoint member --timeout %s", patience)
}

func powerCycleTalos(u user) {
	u.await("the ISOs to be deleted", func() bool { return !strings.Contains(strings.Join(u.onProxmox(), "\n"), " ISO ") })
	founders := slices.DeleteFunc(u.talosControlPlane(), func(m infrav1.ProxmoxMachine) bool { return !strings.Contains(u.console(m), "founding etcd") })
	if len(founders) != 1 {
		u.Fatalf("%d machines have founded etcd", len(founders))
	}
	founder := founders[0]
	u.sh("nodeyard sandbox fault power-off %s", founder.Name)
	u.awaitConsole(founder, "halted")
	u.awaitHeartbeats("mine", 4, time.Now().Add(time.Second))
	restarted := time.Now()
	u.sh("nodeyard sandbox fault power-on %s", founder.Name)
	u.awaitHeartbeats("mine", 5, restarted)
	u.awaitAvailable("mine", 5)
	u.wantAddresses(founder, addressesOf(founder)...)
	if boots := strings.Count(u.console(founder), "Talos boots as "+founder.Name+","); boots != 2 {
		u.Errorf("it has booted %d times under its name, want twice", boots)
	}
}

func deleteTalos(u user) {
	u.sh("kubectl delete -n $NS cluster mine --timeout %s", patience)
	if held := u.onProxmox(); len(held) > 0 {
		u.Errorf("Proxmox still holds %v", held)
	}
	if left := u.sh("kubectl get -n $NS machines,proxmoxmachines,taloscontrolplanes,nodeyardreservations -o name"); left != "" {
		u.Errorf("%s is left", left)
	}
	u.deleteAll()
	u.wantCleanLog("secretboxEncryptionSecret")
}

func followTalosGuide(u user) {
	script := []string{"cd " + sandbox.ShellQuote(u.TempDir()), "kubectl config set-context --current --namespace default"}
	for _, text := range []string{"talosctl gen secrets", "kind: ProxmoxMachine", "sandbox talos-bootstrap"} {
		script = append(script, commandsIn(u.T, "guides/talos.md", text))
	}
	output, err := u.try("", strings.Join(script, "\n"))
	u.must(err)
	u.Log(output)
	u.wantText(output, "talos-1 is starting etcd", u.sh("kubectl get proxmoxmachine talos-1 -o jsonpath='{.metadata.name}   {.spec.providerID}'"))
}
