package sandbox_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// Nothing is made of earlierCluster: it is tried in dry runs, or paused.
const earlierCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: earlier}
spec:
  topology:
    classRef: {name: CLASS}
    version: v1.34.3
    variables:
      - {name: kubeVIP, value: {image: kube-vip}}
      - {name: proxmoxCredentials, value: none}
      - {name: proxmoxMachine, value: {templateID: 9000, pool: kubernetes, bridge: vmbr0}}
      - {name: maasMachine, value: {image: own, resourcePool: "", tags: [nvme]}}
    workers:
      machineDeployments:
        - {name: plain, class: proxmox}
        - {name: large, class: proxmox, variables: {overrides: [OVERRIDE]}}
`

func TestTheAPIServerRefusesAnOverrideThatLosesThePool(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "overrides")
	apply := func(class, override, more, flags string) error {
		_, err := u.try(strings.NewReplacer("CLASS", class, "OVERRIDE", override).Replace(earlierCluster)+more, "kubectl apply -n $NS -f - "+flags)
		return err
	}
	const lossy, dry = "{name: proxmoxMachine, value: {templateID: 9000, memoryMiB: 8192}}", "--dry-run=server"
	u.wantRefusal("more memory", apply("nodeyard-proxmox", lossy, "", dry), "so the group large would lose proxmoxMachine.pool: repeat that field")
	u.must(apply("nodeyard-proxmox", `{name: proxmoxMachine, value: {templateID: 9000, pool: ""}}`, "", dry))
	u.wantRefusal("other addresses", apply("nodeyard-on-proxmox", "{name: proxmoxIPv4, value: {prefix: 24}}", "", dry), "proxmoxIPv4 is about the whole cluster")
	u.must(apply("nodeyard-on-proxmox", "{name: proxmoxMemoryMiB, value: 8192}", "", dry))
	u.must(apply("another", lossy, "", dry))

	// A cluster that already runs so can be moved and edited, but may lose no more.
	const moved = "  paused: true\n  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxCluster, name: earlier}\n"
	u.must(apply("nodeyard-mixed", lossy, moved, ""))
	u.sh("kubectl apply -n $NS -f ../../templates/clusterclass-nodeyard-mixed.yaml")
	u.await("Cluster API to know the class, and an edit to pass", func() bool {
		_, err := u.try("", "kubectl label -n $NS cluster earlier edited=yes")
		if err != nil && strings.Contains(err.Error(), "would lose") {
			u.Fatal(err)
		}
		return err == nil
	})
	_, err := u.try("", `kubectl patch -n $NS cluster earlier --type merge -p '{"spec":{"topology":{"controlPlane":{"variables":{"overrides":[{"name":"maasMachine","value":{"image":"own"}}]}}}}}'`)
	u.wantRefusal("another image", err, "so the control plane would lose maasMachine.tags: repeat")
	// A paused Cluster would never go, and one that is not being deleted would get machines. It may have no finalizer yet.
	u.sh(`kubectl delete -n $NS cluster earlier --wait=false; kubectl patch -n $NS cluster earlier --type merge -p '{"spec":{"paused":false}}' || true`)
	u.sh("kubectl delete namespace $NS --wait=false")
}

func TestLongTheClassesLife(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "class")
	from, to := u.upgradeVersions()
	var downloads atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if downloads.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plugin, namespace: class}\ndata: {network: 10.244.0.0/16}\n")
	}))
	defer mirror.Close()
	machines := map[string]int{"proxmox": 2, "maas": 1}
	edit := func(u user, op, path, value string) {
		u.sh(`kubectl patch -n $NS cluster mine --type json -p '[{"op":%q,"path":"/spec/topology/%s","value":%s}]'`, op, path, value)
	}
	u.live([]step{
		{"it comes up from an image on Proxmox, and stock Ubuntu on MAAS", func(u user) {
			manifest := u.applyFlavor("on-proxmox-and-maas", "mine", "unset CONTROL_PLANE_ENDPOINT_IP KUBE_VIP_IMAGE WORKER_MACHINE_IMAGE; PROXMOX_POOL=kubernetes VM_SSH_KEYS='ssh-ed25519 AAAA me: one' "+
				"POD_CIDR=172.20.0.0/14 KUBERNETES_VERSION="+from+" CNI="+mirror.URL)
			u.awaitNodes("mine", map[string]int{"proxmox": 1, "maas": 1})
			u.wantFitToLast(manifest)
			edit(u, "add", "workers/machineDeployments/-", `{"name":"vms","class":"proxmox","replicas":1}`)
			u.awaitNodes("mine", machines)
			u.doctor("", "-n $NS", true)
		}},
		{"the member's own script installs the CNI at the second try", installCNI},
		{"more memory for one group keeps its pool, and the other machines", func(u user) {
			before, workers := u.claimedInstances(), client.MatchingLabels{clusterv1.ClusterTopologyMachineDeploymentNameLabel: "vms"}
			old := u.proxmoxMachines(workers)[0].Name
			edit(u, "add", "workers/machineDeployments/1/variables", `{"overrides":[{"name":"proxmoxMemoryMiB","value":6144}]}`)
			u.await(old+" to go", func() bool { return !u.get(old, &infrav1.ProxmoxMachine{}) })
			u.awaitNodes("mine", machines)
			after, vm := u.claimedInstances(), u.proxmoxMachines(workers)[0]
			delete(before, old)
			if delete(after, vm.Name); vm.Spec.MemoryMiB != 6144 || vm.Spec.Pool != "kubernetes" || !maps.Equal(before, after) {
				u.Errorf("the worker has %d MiB in the pool %q, and the others went from %v to %v", vm.Spec.MemoryMiB, vm.Spec.Pool, before, after)
			}
		}},
		{"one edit upgrades it", func(u user) {
			edit(u, "replace", "version", `"`+to+`"`)
			u.awaitVersion(to, 3)
			u.wantUpgradedTo(to)
			u.awaitNodes("mine", machines)
		}},
		{"deletion leaves nothing", func(u user) {
			// The image is no part of the Cluster. It stays until no machine uses it.
			u.sh("kubectl delete -n $NS proxmoximage mine-ubuntu --wait=false")
			u.deleteAndWantNothingLeft("mine")
			u.deleteAll()
			u.wantCleanLog()
		}},
	})
}

// wantUpgradedTo looks at what a real machine would install. A simulated kubelet claims its Machine's version anyway.
func (u user) wantUpgradedTo(version string) {
	u.Helper()
	var machines clusterv1.MachineList
	u.must(u.kube.List(u.Context(), &machines, client.InNamespace(u.namespace)))
	for _, machine := range machines.Items {
		commands := u.sh("kubectl get -n $NS kubeadmconfig %s -o jsonpath={.spec.preKubeadmCommands}", machine.Spec.Bootstrap.ConfigRef.Name)
		u.wantText(commands, "install-kubernetes "+version+" ")
	}
}

// installCNI does what systemd would with the files in a member's bootstrap data, since simulated guests run no commands.
// Their Nodes are Ready without a plugin, so the management cluster, which has no Nodes, stands in for a new cluster.
func installCNI(u user) {
	data := u.sh(`kubectl get -n $NS secret "$(kubectl get -n $NS machines -l %s -o jsonpath={.items[0].spec.bootstrap.dataSecretName})" -o jsonpath={.data.value} | base64 -d`,
		clusterv1.MachineControlPlaneLabel)
	var config struct {
		Files    []struct{ Path, Content string } `json:"write_files"`
		Commands []string                         `json:"runcmd"`
	}
	u.must(yaml.Unmarshal([]byte(data), &config))
	dir := u.TempDir()
	for _, file := range config.Files {
		if strings.Contains(file.Path, "install-cni") {
			u.must(os.WriteFile(filepath.Join(dir, strings.ReplaceAll(file.Path, "/", "_")), []byte(file.Content), 0o600))
		}
	}
	if !slices.Contains(config.Commands, "systemctl enable --now --no-block install-cni.service") {
		u.Errorf("nothing starts the service: %q", config.Commands)
	}
	run := "cd " + sandbox.ShellQuote(dir) + "; set -a; . ./_etc_default_install-cni; sh _usr_local_sbin_install-cni"
	if _, err := u.try("", run); err == nil || !strings.Contains(err.Error(), "503") {
		u.Errorf("the first try ended with %v", err)
	}
	const network = "kubectl get -n $NS configmap plugin -o jsonpath={.data.network} --ignore-not-found"
	u.wantText(u.sh("%s; %s", run, network), "172.20.0.0/14")
	if again := u.sh("kubectl delete -n $NS configmap plugin >/dev/null; %s; %s", run, network); again != "" {
		u.Errorf("a later member applied the manifest again: %s", again)
	}
	u.sh("kubectl delete -n kube-system configmap nodeyard-cni")

	// The cluster itself has Ready Nodes, so it is left alone.
	u.sh("nodeyard sandbox kubeconfig -n $NS mine > %s/config; (export KUBECONFIG=%[1]s/config; %s)", sandbox.ShellQuote(dir), run)
	u.wantText(u.sh("%s get -n kube-system configmap nodeyard-cni -o jsonpath={.data.state}", u.workload("mine")), "installed")
}

func TestLongTheClassOnMaas(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "class-on-maas")
	manifest := u.applyFlavor("on-maas", "mine", "CONTROL_PLANE_ENDPOINT_IP=198.18.0.32 MAAS_API_KEY=$MAAS_NON_ADMIN_API_KEY VM_SSH_KEYS='ssh-ed25519 AAAA one' WORKER_MAX_UNHEALTHY=7")
	u.awaitNodes("mine", map[string]int{"maas": 2})
	u.wantFitToLast(manifest)
	u.wantText(u.sh("kubectl get -n $NS machinehealthchecks -o jsonpath={..unhealthyLessThanOrEqualTo}"), "7")
	u.deleteAll()
}
