package sandbox_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

const guestPodNetwork = "10.200.0.0/16"

// guestCNI is the smallest plugin that a manifest can install. In the guest, the pause image is BusyBox.
const guestCNI = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bridge, namespace: kube-system}
spec:
  selector: {matchLabels: {app: bridge}}
  template:
    metadata: {labels: {app: bridge}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
      containers:
        - name: install
          image: registry.k8s.io/pause:3.10.1
          command: [busybox, sh, -c, 'echo "$CONFIG" >/cni/10-bridge.conflist; exec busybox sleep 2147483647']
          env:
            - name: CONFIG
              value: '{"cniVersion":"1.0.0","name":"pods","plugins":[{"type":"bridge","ipam":{"type":"host-local","subnet":"10.244.0.0/16"}}]}'
          volumeMounts: [{name: cni, mountPath: /cni}]
`

// The guest serves the plugin's manifest to itself. Its emulated CPU is too slow to win elections.
const guestClassVariables = `
- {name: files, value: [{path: /srv/cni/bridge.yaml, encoding: base64, content: %s}]}
- {name: postKubeadmCommands, value: ["systemd-run busybox httpd -f -h /srv/cni -p 127.0.0.1:8099"]}
- {name: controllerManagerArgs, value: {leader-elect: "false"}}
- {name: schedulerArgs, value: {leader-elect: "false"}}
- {name: nodeLabels, value: {example.com/rack: "7"}}
`

func TestRealGuestFoundsAClusterOfTheClass(t *testing.T) {
	c := &realCluster{}
	c.start(t).live([]step{
		{"the default flavor brings the Machine to Running", c.createFromClass},
		{"the class installs the CNI plugin, once", c.wantCNI},
		{"the Node and the guest have what the variables say", c.wantClassVariables},
		{"deletion leaves nothing", func(u user) { deleteWithImage(u, "real-ubuntu") }},
	})
}

func (c *realCluster) createFromClass(u user) {
	u.grant(simproxmox.ImageACLs())
	objects, err := capiyaml.ToUnstructured([]byte(u.renderFlavor("on-proxmox", "real", fmt.Sprintf(`WORKER_MACHINE_COUNT=0 CONTROL_PLANE_ENDPOINT_IP=%s
		PROXMOX_TOKEN=$PROXMOX_POOL_TOKEN PROXMOX_SECRET=$PROXMOX_POOL_SECRET PROXMOX_POOL=kubernetes POD_CIDR=%s
		PROXMOX_IMAGE_URL=%s PROXMOX_IMAGE_CHECKSUM=%s PROXMOX_IMAGE_STORAGE=%s
		KUBERNETES_PACKAGES=file:///srv/packages/kubernetes KUBE_VIP_IMAGE=guest.invalid/kube-vip:v0.9.2
		CNI=http://127.0.0.1:8099/bridge.yaml CNI_CHECKSUM=%x
		export VM_SSH_KEYS='%s'`, guestEndpoint, guestPodNetwork, simulated.RealImageURL, realImageChecksum(), simproxmox.SharedStorage,
		sha256.Sum256([]byte(guestCNI)), guestSSHKey))))
	u.must(err)
	for _, object := range objects {
		switch object.GetKind() {
		case "KubeadmControlPlaneTemplate":
			slowKubeadm(u, &object, "spec.template.spec.kubeadmConfigSpec")
		case "Cluster":
			var more []any
			u.must(yaml.Unmarshal(fmt.Appendf(nil, guestClassVariables, base64.StdEncoding.EncodeToString([]byte(guestCNI))), &more))
			variables, _, err := unstructured.NestedSlice(object.Object, "spec", "topology", "variables")
			u.must(err)
			u.must(unstructured.SetNestedSlice(object.Object, append(variables, more...), "spec", "topology", "variables"))
		}
	}
	c.boot(u, objects, func(infrav1.ProxmoxMachine) bool { return true })
}

func (c *realCluster) wantCNI(u user) {
	kubectl := u.workload("real") + " --namespace kube-system"
	// The endpoint is away while kube-vip restarts with the lesser key.
	awaitField := func(what, object, path, want string) {
		u.awaitWithin(guestPatience, what, func() bool {
			got, err := u.try("", fmt.Sprintf("%s get %s -o jsonpath='%s'", kubectl, object, path))
			return err == nil && got == want
		})
	}
	awaitField("kube-vip to have admin.conf", "pod kube-vip-"+c.machine.Name, "{.spec.volumes[0].hostPath.path} {.status.phase}", "/etc/kubernetes/admin.conf Running")
	awaitField("the installation to be recorded", "configmap nodeyard-cni", "{.data.state}", "installed")
	awaitField("the plugin to make the Node Ready", "node "+c.machine.Name, `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	u.awaitNodes("real", map[string]int{"proxmox": 1})
	u.wantText(u.inGuest(c.machine, "cat /etc/cni/net.d/10-bridge.conflist"), guestPodNetwork)

	// A plugin that its owner has removed stays away when a member boots again.
	u.sh("%s delete daemonset bridge --cascade=orphan", kubectl)
	u.wantText(u.inGuest(c.machine, "systemctl start --wait install-cni; systemctl is-enabled install-cni"), "enabled")
	if again := u.sh("%s get daemonset bridge --ignore-not-found -o name", kubectl); again != "" {
		u.Errorf("%s was installed again", again)
	}
}

func (c *realCluster) wantClassVariables(u user) {
	node, address := c.node(u), strings.Split(c.machine.Spec.Claim.Addresses[0].Address, "/")[0]
	u.wantText(fmt.Sprint(node.Status.Addresses, node.Labels), "{InternalIP "+address+"}", "example.com/rack:7")
	u.wantText(u.inGuest(c.machine, `cloud-init status --wait; pgrep -ax kubelet; cat /home/ops/.ssh/authorized_keys
		apt-mark showhold | xargs; ip -brief address`),
		"status: done", "--provider-id="+c.machine.Spec.ProviderID, guestSSHKey, "containerd kubeadm kubectl kubelet", guestEndpoint+"/32")
	if pod := u.inGuest(c.machine, "cat /etc/kubernetes/manifests/kube-vip.yaml"); strings.Contains(pod, `vip_interface, value: ""`) {
		u.Errorf("kube-vip has not been given the interface of its subnet:\n%s", pod)
	}
}
