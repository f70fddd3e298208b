package sandbox_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
)

const (
	guestImageVariable = "NODEYARD_GUEST_IMAGE"
	// guestEndpoint is below the machines' addresses, so systemd-resolved puts it first.
	guestEndpoint = "198.18.64.9"
	// guestMAAS is the address of a listener in a network namespace within the guest.
	guestMAAS = "192.0.2.1"
	// guestPatience is for an emulated CPU.
	guestPatience = 25 * time.Minute
)

// guestAdditions give the Node its CNI, so it is not Ready without them. The note would break YAML or jinja that was not escaped.
const guestAdditions = `
users: [{name: auditor, groups: [adm]}, {name: operator}]
files:
  - path: /etc/cni/net.d/10-bridge.conflist
    content: '{"cniVersion":"1.0.0","name":"pods","plugins":[{"type":"bridge","isDefaultGateway":true,"ipam":{"type":"host-local","subnet":"10.244.0.0/24"}}]}'
  - {path: /home/auditor/note, owner: "auditor:auditor", permissions: "0640", content: "{{ v1.instance_id }}: #1"}
preCommands: ["test -e /etc/kubernetes/kubelet.conf || echo before >> /var/log/order"]
postCommands: ["test -e /etc/kubernetes/kubelet.conf && echo after >> /var/log/order"]
`

// guestSSHKey has a comment that is neither plain YAML nor plain jinja.
const guestSSHKey = "ssh-ed25519 AAAA ops: old: {{ laptop #1"

// realCluster is the flavor for a stock image, in which one machine is real.
type realCluster struct {
	// role is the end of the name of that machine's templates.
	role    string
	workers int
	// imported is true if it boots from a ProxmoxImage, and uefi if it does so with Secure Boot.
	imported, uefi bool
	machine        infrav1.ProxmoxMachine
}

func TestRealGuestFoundsACluster(t *testing.T) { (&realCluster{role: "control-plane"}).live(t) }

func TestRealGuestJoinsAsAWorker(t *testing.T) { (&realCluster{role: "md-0", workers: 1}).live(t) }

func (c *realCluster) start(t *testing.T) user {
	t.Helper()
	image := os.Getenv(guestImageVariable)
	if image == "" {
		t.Skip("this boots a real guest under QEMU: run `make test-guest`")
	}
	return userOfNewSandbox(t, strings.TrimPrefix(t.Name(), "Test"), "--guest-image", image)
}

func (c *realCluster) live(t *testing.T) {
	t.Helper()
	c.start(t).live([]step{
		{"kubeadm brings the Machine to Running", c.create},
		{"the Node has its name, address and provider ID", c.wantNode},
		{"its kubelet's serving certificate is approved", c.wantCertificate},
		{"cloud-init has done all that it was told", c.wantAdditions},
		{"its address survives a reboot without the ISO", c.reboot},
		{"only /etc/hosts keeps the virtual IP out of its Node", c.forgetName},
		{"since the reboot, too, only Nodeyard's Pod and the host reach MAAS", c.wantGuard},
		{"deletion leaves nothing", func(u user) { u.deleteAndWantNothingLeft("real") }},
	})
}

func (c *realCluster) create(u user) {
	// The token with the least privileges is the one that the guide has users make.
	objects, err := capiyaml.ToUnstructured([]byte(u.renderFlavor("proxmox-ubuntu", "real", fmt.Sprintf(`WORKER_MACHINE_COUNT=%d CONTROL_PLANE_ENDPOINT_IP=%s
		PROXMOX_TOKEN=$PROXMOX_POOL_TOKEN PROXMOX_SECRET=$PROXMOX_POOL_SECRET PROXMOX_POOL=kubernetes
		KUBERNETES_PACKAGES=file:///srv/packages/kubernetes KUBE_VIP_IMAGE=guest.invalid/kube-vip:v0.9.2
		export VM_SSH_KEYS='%s'`, c.workers, guestEndpoint, guestSSHKey))))
	u.must(err)
	for _, object := range objects {
		if object.GetName() == "real-"+c.role {
			c.makeReal(u, &object)
		}
	}
	c.boot(u, objects, func(machine infrav1.ProxmoxMachine) bool { return machine.Spec.CloudConfig != nil })
	u.awaitNodes("real", map[string]int{"proxmox": 1 + c.workers})
}

// boot creates the objects, and waits until the real machine runs.
func (c *realCluster) boot(u user, objects []unstructured.Unstructured, isReal func(infrav1.ProxmoxMachine) bool) {
	manifest, err := capiyaml.FromUnstructured(objects)
	u.must(err)
	patientVIP := strings.NewReplacer(`leaseduration, value: "15"`, `leaseduration, value: "120"`, `renewdeadline, value: "10"`, `renewdeadline, value: "100"`)
	_, err = u.try(patientVIP.Replace(string(manifest)), "kubectl create -f -")
	u.must(err)

	u.awaitWithin(guestPatience, "the real machine's Node", func() bool {
		for _, c.machine = range u.proxmoxMachines() {
			if isReal(c.machine) && c.machine.Spec.ProviderID != "" {
				if console := u.console(c.machine); strings.Contains(console, "Failed to run module") || strings.Contains(console, "FAILED:") {
					u.Fatalf("the guest has failed:\n%s", console[max(0, len(console)-8000):])
				}
				owner := &clusterv1.Machine{}
				return u.get(c.machine.Name, owner) && owner.Status.Phase == string(clusterv1.MachinePhaseRunning)
			}
		}
		return false
	})
}

func setField(u user, object *unstructured.Unstructured, path, value string) {
	var decoded any
	u.must(yaml.Unmarshal([]byte(value), &decoded))
	u.must(unstructured.SetNestedField(object.Object, decoded, strings.Split(path, ".")...))
}

// slowKubeadm fits a KubeadmConfigSpec to the image, which has neither add-on, and to an emulated CPU.
func slowKubeadm(u user, object *unstructured.Unstructured, spec string) {
	setField(u, object, spec+".initConfiguration.skipPhases", "[addon/coredns, addon/kube-proxy]")
	for _, step := range []string{"init", "join"} {
		setField(u, object, spec+"."+step+"Configuration.timeouts", "{controlPlaneComponentHealthCheckSeconds: 900, kubernetesAPICallSeconds: 300}")
	}
}

func (c *realCluster) makeReal(u user, object *unstructured.Unstructured) {
	set := func(path, value string) { setField(u, object, path, value) }
	// The first two are as in IONOS's templates.
	const kubeletArgs = `[{name: provider-id, value: "proxmox://'{{ ds.meta_data.instance_id }}'"},
  {name: node-labels, value: "node.kubernetes.io/proxmox-node={{ ds.meta_data.proxmox_node }}"}, {name: rotate-server-certificates, value: "true"}]`
	switch object.GetKind() {
	case "ProxmoxMachineTemplate":
		set("spec.template.spec.templateID", "9002")
		if c.imported {
			unstructured.RemoveNestedField(object.Object, "spec", "template", "spec", "templateID")
			unstructured.RemoveNestedField(object.Object, "spec", "template", "spec", "sourceNode")
			set("spec.template.spec.imageRef.name", "real")
		}
		if c.uefi {
			set("spec.template.spec.firmware", "uefi")
			set("spec.template.spec.machineType", "q35")
			set("spec.template.spec.secureBoot", "true")
		}
		// No real guest boots on MAAS, so this one tries the guard that a MAAS host gets.
		guard := strconv.Quote(maas.GuardCommand("http://" + guestMAAS + ":5240/MAAS"))
		set("spec.template.spec.cloudConfig", strings.Replace(guestAdditions, "preCommands: [", "preCommands: ["+guard+", ", 1))
	case "KubeadmConfigTemplate":
		set("spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs", kubeletArgs)
	case "KubeadmControlPlane":
		set("spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs", kubeletArgs)
		slowKubeadm(u, object, "spec.kubeadmConfigSpec")
		// An emulated CPU is too slow to win elections.
		for _, component := range []string{"controllerManager", "scheduler"} {
			set("spec.kubeadmConfigSpec.clusterConfiguration."+component+".extraArgs", `[{name: leader-elect, value: "false"}]`)
		}
	}
}

func (c *realCluster) node(u user) corev1.Node { return u.nodes(u.workload("real"))[c.machine.Name] }

func (c *realCluster) wantNode(u user) {
	u.get(c.machine.Name, &c.machine)
	node, address := c.node(u), c.machine.Spec.Claim.Addresses[0].Address
	if node.Spec.ProviderID != c.machine.Spec.ProviderID || "proxmox://"+node.Status.NodeInfo.SystemUUID != node.Spec.ProviderID || !util.IsNodeReady(&node) {
		u.Errorf("the machine has %s, and its Node is %+v", c.machine.Spec.ProviderID, node)
	}
	u.wantText(node.Status.NodeInfo.ContainerRuntimeVersion, "containerd://")
	// A kubelet chooses its address anew at each start, and by now the virtual IP is there to choose.
	u.wantText(c.addressesAfterRestart(u), fmt.Sprintf("{InternalIP %s}", strings.Split(address, "/")[0]))
	// The manager would supply a provider ID that the kubelet lacked.
	u.wantText(u.inGuest(c.machine, "hostname; ip -brief address; ip route; pgrep -ax kubelet"),
		c.machine.Name+"\n", address, "default via 198.18.64.1", "--provider-id="+c.machine.Spec.ProviderID+" ")
	// kubeadm keeps the quotes, so it is systemd that removes them.
	u.wantText(u.inGuest(c.machine, "cat /var/lib/kubelet/kubeadm-flags.env"), "--provider-id=proxmox://'"+node.Status.NodeInfo.SystemUUID+"'")
	u.wantText(node.Labels["node.kubernetes.io/proxmox-node"], c.machine.Status.ProxmoxNode)
}

// addressesAfterRestart waits for the new kubelet to put right an address that the Node is given meanwhile.
func (c *realCluster) addressesAfterRestart(u user) (addresses string) {
	const stale = "198.18.64.254"
	u.inGuest(c.machine, "systemctl stop kubelet")
	u.sh(`%s patch node %s --subresource status --type merge -p '{"status":{"addresses":[{"type":"InternalIP","address":%q}]}}'`, u.workload("real"), c.machine.Name, stale)
	u.inGuest(c.machine, "systemctl start kubelet")
	u.awaitWithin(guestPatience, "the kubelet to report its address", func() bool {
		addresses = fmt.Sprint(c.node(u).Status.Addresses)
		return !strings.Contains(addresses, stale)
	})
	return addresses
}

// forgetName shows that the guest has the fault which Nodeyard's entries prevent.
func (c *realCluster) forgetName(u user) {
	if c.workers > 0 {
		u.Skip("a worker has no virtual IP")
	}
	u.inGuest(c.machine, "sed -i /"+c.machine.Name+"/d /etc/hosts; systemctl restart systemd-resolved")
	u.wantText(c.addressesAfterRestart(u), "{InternalIP "+guestEndpoint+"}")
}

func (c *realCluster) wantCertificate(u user) {
	kubectl := u.workload("real")
	// A kubelet that waits for its certificate completes no handshake.
	u.await("the kubelet to serve", func() bool {
		_, err := u.try("", kubectl+" get --raw /api/v1/nodes/"+c.machine.Name+"/proxy/healthz")
		return err == nil
	})
	u.wantText(u.sh(`%s get csr -o jsonpath='{range .items[*]}{.spec.signerName} {.spec.username} {.status.conditions[0].type};{end}'`, kubectl),
		"kubernetes.io/kubelet-serving system:node:"+c.machine.Name+" Approved")
	u.wantText(u.inGuest(c.machine, "openssl verify -CAfile /etc/kubernetes/pki/ca.crt -verify_ip "+internalIP(&c.machine)+" /var/lib/kubelet/pki/kubelet-server-current.pem"), ": OK")
}

func (c *realCluster) wantAdditions(u user) {
	u.wantText(u.inGuest(c.machine, `cloud-init status --wait; cat /run/cluster-api/bootstrap-success.complete
		cat /var/log/order; id auditor; id ops; id operator; cat /home/ops/.ssh/authorized_keys; stat -c '%U %a' /home/auditor/note; cat /home/auditor/note`),
		"status: done", "success", "before\nafter\n", "(adm)", "(ops)", "(operator)", guestSSHKey, "auditor 640", "{{ v1.instance_id }}: #1")
	if warnings := u.inGuest(c.machine, "grep -E 'WARNING|ERROR' /var/log/cloud-init.log || true"); warnings != "" {
		u.Errorf("cloud-init warns:\n%s", warnings)
	}
}

func (c *realCluster) reboot(u user) {
	u.awaitClaimsAtRest()
	if held := u.held(c.machine.Spec.Claim.Mark); len(held) != 1 {
		u.Fatalf("want the VM without its ISO, got %v", held)
	}
	before := c.node(u).Status.NodeInfo.BootID
	u.inGuest(c.machine, "sync")
	u.sh("nodeyard sandbox fault power-off %[1]s; nodeyard sandbox fault power-on %[1]s", c.machine.Name)
	kubectl := u.workload("real")
	u.awaitWithin(guestPatience, "the Node to report a new boot", func() bool {
		state, err := u.try("", kubectl+" get node "+c.machine.Name+` -o jsonpath='{.status.nodeInfo.bootID} {.status.conditions[?(@.type=="Ready")].status}'`)
		return err == nil && !strings.Contains(state, before) && strings.HasSuffix(state, " True")
	})
	c.wantNode(u)
	c.wantCertificate(u)
	if got := u.inGuest(c.machine, "cloud-init status --wait >/dev/null; blkid -L cidata || echo none; cat /var/log/order"); got != "none\nbefore\nafter\n" {
		u.Errorf("want no ISO, and no command run again, got %q", got)
	}
}

func (c *realCluster) wantGuard(u user) {
	got := u.inGuest(c.machine, strings.ReplaceAll(`ip netns add site
		ip link add uplink type veth peer name eth0 netns site
		ip address add 192.0.2.2/24 dev uplink; ip link set uplink up
		ip -n site address add MAAS/24 dev eth0; ip -n site link set eth0 up; ip -n site route add default via 192.0.2.2
		mkdir -p /run/site /etc/kubernetes/manifests; echo open >/run/site/index.html
		ip netns exec site sh -c 'busybox httpd -h /run/site -p 5240; busybox httpd -h /run/site -p 80' >/dev/null 2>&1
		image=$(sed -n 's/^sandbox_image = //p' /etc/containerd/config.toml)
		for pod in default:7000001 nodeyard-system:7000002; do
			echo "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ${pod%:*}},
				spec: {containers: [{name: c, image: $image, command: [busybox, sleep, '${pod#*:}']}]}}" | tr -d '\t' | sed '1i ---' >/etc/kubernetes/manifests/${pod%:*}.yaml
		done
		until tenant=$(pgrep -xf 'busybox sleep 7000001') && manager=$(pgrep -xf 'busybox sleep 7000002'); do sleep 2; done
		get() { nsenter --net --target $1 curl --silent --noproxy '*' --connect-timeout $3 MAAS:$2 || echo closed; }
		echo host $(get 1 5240 120), manager $(get $manager 5240 120), tenant $(get $tenant 5240 10), other port $(get $tenant 80 120)`, "MAAS", guestMAAS))
	u.wantText(got, "host open, manager open, tenant closed, other port open")
}
