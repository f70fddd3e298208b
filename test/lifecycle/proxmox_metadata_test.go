package lifecycle_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func setBootstrapText(w *world.World, machine, text string) {
	w.T.Helper()
	world.Edit(w, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: machine + "-bootstrap"}}, func(secret *corev1.Secret) {
		secret.Data["value"] = []byte(text)
	})
}

func TestProxmoxAMissingVariableIsNamedBeforeTheClone(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		const header = "## template: jinja\n#cloud-config\n"
		cluster := w.ReadyCluster(pveWith(func(s *pveSettings) { s.Region = "lab" }))
		machine := cluster.NewMachine("worker", onHosts("pve2"))
		setBootstrapText(w, "worker", header+"runcmd: ['echo {{ ds.meta_data.proxmox_host }}']\n")
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "ds.meta_data.proxmox_host,", "proxmox_node, region, zone")
		want(w, "what Proxmox holds", len(p.Held()), 0)

		setBootstrapText(w, "worker", header+"runcmd: ['echo {{ ds.meta_data.proxmox_node }} {{ ds.meta_data.region }}']\n")
		machine.AwaitRunning()
		for key, value := range map[string]string{"proxmox_node": "pve2", "region": "lab", "instance-type": "2VCPU-4GB"} {
			want(w, key, w.LastBoot().MetaData[key], value)
		}
	})
}

func TestProxmoxTheRegionInMetaDataIsByDefaultTheClustersName(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		setBootstrapText(w, "worker", "## template: jinja\n#cloud-config\nruncmd: ['echo {{ ds.meta_data.region }}']\n")
		machine.AwaitRunning()
		want(w, "the region", w.LastBoot().MetaData["region"], "simulated")
	})
}

func TestProxmoxAVRFThatCannotWorkIsNamedBeforeTheClone(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		inVRF := func(nic string) func(infrav1.Machine) {
			return vmWith(func(s *vmSettings) {
				s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Name: "net0"}, {Name: "net1", Bridge: "vmbr1"}}
				s.Network.VRFs = []infrav1.ProxmoxVRF{{Name: "red", Table: 500, Interfaces: []string{nic}}}
			})
		}
		wantText(w, cluster.NewMachine("typo", inVRF("net2")).AwaitReason(infrav1.MisconfiguredReason), `VRF "red" lists "net2"`)
		talos := cluster.NewMachine("talos", inVRF("net1"))
		setBootstrapText(w, "talos", "version: v1alpha1\nmachine:\n  type: worker\n")
		wantText(w, talos.AwaitReason(infrav1.MisconfiguredReason), "a Talos guest gets no VRFs")
		want(w, "what Proxmox holds", len(p.Held()), 0)
		cluster.NewMachine("worker", inVRF("net1")).AwaitRunning()
	})
}

func TestProxmoxAMissingVariableIsNamedAlsoWhileTheHostsAreFull(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("huge", vmWith(func(s *vmSettings) { s.MemoryMiB = 1 << 22 }))
		setBootstrapText(w, "huge", "## template: jinja\n#cloud-config\nruncmd: ['echo {{ rack }}']\n")
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "variable rack,")
	})
}

// An earlier release did not check, so it may have cloned a VM for such data.
func TestProxmoxAMissingVariableDoesNotStopAVMThatIsCloned(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		w.Await("the clone", func() bool { return len(p.Held()) > 0 })
		setBootstrapText(w, "worker", "## template: jinja\n#cloud-config\nruncmd: ['echo {{ rack }}']\n")
		machine.AwaitRunning()
		wantText(w, string(w.LastBoot().UserData), "{{ rack }}")
	})
}
