package lifecycle_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// The providers for k3s, RKE2 and Kamaji do not run here. The files in testdata have the shape of their
// bootstrap data, odd indentation and trailing spaces included.

func shapedLike(w *world.World, provider string) []byte {
	data, err := os.ReadFile("testdata/" + provider + ".cloud-config")
	w.Must(err)
	return data
}

func gzipped(w *world.World, data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	w.Must(err)
	w.Must(writer.Close())
	return packed.Bytes()
}

func machineWithData(w *world.World, cluster world.Cluster, name string, data []byte, edit ...func(infrav1.Machine)) world.Machine {
	// No pick may see the world's usual data.
	cluster.SetPaused(true)
	defer cluster.SetPaused(false)
	machine := cluster.NewMachine(name, edit...)
	world.Edit(w, w.Secret(client.ObjectKey{Namespace: machine.Key.Namespace, Name: name + "-bootstrap"}), func(s *corev1.Secret) { s.Data["value"] = data })
	return machine
}

var withAdditions = vmWith(func(s *vmSettings) {
	s.CloudConfig = &infrav1.CloudConfig{
		Users: []infrav1.CloudConfigUser{{Name: "ops"}}, Files: []infrav1.CloudConfigFile{{Path: "/etc/added", Content: "{{ as written }}\n"}},
		PreCommands: []string{"before"}, PostCommands: []string{"after"},
	}
})

// guestConfig is a cloud-config as cloud-init's modules get it.
type guestConfig struct {
	Files    []struct{ Path, Content string } `json:"write_files"`
	Commands []string                         `json:"runcmd"`
	Users    []any                            `json:"users"`
	NTP      struct{ Servers []string }       `json:"ntp"`
}

func (c guestConfig) file(path string) string {
	for _, file := range c.Files {
		if file.Path == path {
			return file.Content
		}
	}
	return ""
}

func needCloudInit(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("cloud-init"); err != nil && os.Getenv("NODEYARD_REQUIRE_TOOLS") == "" {
		t.Skip("cloud-init is not installed: install the package of that name to run this test")
	}
}

// renderLastBoot has the real cloud-init read what the last VM was started with.
func renderLastBoot(w *world.World) (config guestConfig) {
	w.T.Helper()
	input, err := json.Marshal(w.LastBoot())
	w.Must(err)
	var stderr bytes.Buffer
	command := exec.CommandContext(w.T.Context(), "/usr/bin/python3", "testdata/render_user_data.py")
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil || bytes.Contains(output, []byte("CI_MISSING_JINJA_VAR")) {
		w.T.Fatalf("cloud-init: %v\n%s%s", err, output, &stderr)
	}
	w.Must(json.Unmarshal(output, &config))
	return config
}

func wantAdditions(w *world.World, config guestConfig, ownCommands ...string) {
	w.T.Helper()
	want(w, "the commands", fmt.Sprintf("%q", config.Commands), fmt.Sprintf("%q", slices.Concat([]string{"before"}, ownCommands, []string{"after"})))
	want(w, "the added file", config.file("/etc/added"), "{{ as written }}\n")
	wantText(w, fmt.Sprint(config.Users), "name:ops")
}

// registerRancherNode does what the kubelet of k3s or RKE2 does with its config.yaml.
func registerRancherNode(w *world.World, config string) *corev1.Node {
	w.T.Helper()
	var settings struct {
		Name  string   `json:"node-name"`
		Flags []string `json:"kubelet-arg"`
		Token string   `json:"token"`
	}
	w.Must(yaml.Unmarshal([]byte(config), &settings))
	want(w, "the token", settings.Token, world.JoinToken)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: settings.Name}}
	for _, flag := range settings.Flags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "provider-id":
			node.Spec.ProviderID = value
		case "cloud-provider":
			node.Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	w.Must(w.Workload.Create(w.T.Context(), node.DeepCopy()))
	return node
}

// wantUsable waits until the machine has its Node, its ISO is gone, and the cluster is ready.
func wantUsable(w *world.World, cluster world.Cluster, machine world.Machine) {
	w.T.Helper()
	machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
	awaitJoined(w, machine)
	var node corev1.Node
	w.Must(w.Workload.Get(w.T.Context(), client.ObjectKey{Name: machine.Key.Name}, &node))
	want(w, "the Node's provider ID", node.Spec.ProviderID, machine.Infra().Binding().ProviderID)
	want(w, "the Node's taints", len(node.Spec.Taints), 0)
	clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.ReadyReason)
	clusterCondition(w, cluster, infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
}

func TestProxmoxAServerWithK3sDataBecomesUsable(t *testing.T) {
	needCloudInit(t)
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		machine := machineWithData(w, cluster, "cp", shapedLike(w, "k3s"), withAdditions).AwaitRunning()
		config := renderLastBoot(w)
		wantAdditions(w, config, `echo "on `+p.VMOf(machine).Host+`" > /etc/motd`, "cat /opt/installer | VERSION=v1.34.3+k3s1 sh -s - server  && echo done > /run/finished")
		want(w, "the key", config.file("/var/lib/rancher/k3s/server/tls/server-ca.key"), "first line of a key\nlast line of a key\n")
		wantText(w, config.file("/var/lib/rancher/k3s/agent/pod-manifests/kube-vip.yaml"), `value: "`+cluster.Infra().Endpoint().Host+`"}`)

		node := registerRancherNode(w, config.file("/etc/rancher/k3s/config.yaml"))
		want(w, "the kubelet's provider ID", node.Spec.ProviderID, machine.Infra().Binding().ProviderID)
		want(w, "the kubelet's taints", len(node.Spec.Taints), 1)
		wantUsable(w, cluster, machine)
	})
}

func TestProxmoxAServerWithRKE2DataBecomesUsable(t *testing.T) {
	needCloudInit(t)
	t.Parallel()
	for name, c := range map[string]struct{ packed, additions bool }{"plain": {false, true}, "gzipped": {true, false}, "gzipped with additions": {true, true}} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
				cluster, data := w.ReadyCluster(), shapedLike(w, "rke2")
				if c.packed {
					data = gzipped(w, data)
				}
				var edit []func(infrav1.Machine)
				if c.additions {
					edit = append(edit, withAdditions)
				}
				machine := machineWithData(w, cluster, "cp", data, edit...).AwaitRunning()
				config := renderLastBoot(w)
				if c.additions {
					wantAdditions(w, config, "cat /opt/installer | VERSION=v1.34.3+rke2r1 sh -s - server", "systemctl start rke2-server")
				} else {
					want(w, "the data is unchanged", bytes.Equal(w.LastBoot().UserData, data), true)
				}
				wantText(w, fmt.Sprint(config.Users, config.NTP), "name:rancher", "time.test")
				settings := config.file("/etc/rancher/rke2/config.yaml")
				wantText(w, settings, "server: https://"+cluster.Infra().Endpoint().Host+":9345\n")
				want(w, "the kubelet's provider ID", registerRancherNode(w, settings).Spec.ProviderID, machine.Infra().Binding().ProviderID)
				wantUsable(w, cluster, machine)
			})
		})
	}
}

func TestProxmoxAMissingVariableIsFoundInGzippedData(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		data := bytes.Replace(shapedLike(w, "rke2"), []byte("provider_id"), []byte("providerid"), 1)
		wantText(w, machineWithData(w, w.ReadyCluster(), "cp", gzipped(w, data)).AwaitReason(infrav1.MisconfiguredReason), "ds.meta_data.providerid")
		want(w, "what Proxmox holds", len(p.Held()), 0)
	})
}

func TestProxmoxAServerWithRKE2sIgnitionConfigBecomesUsable(t *testing.T) {
	const own = `{"path":"/etc/rancher/rke2/config.yaml","contents":{"source":"data:,token%3A%20abc%0A"}}`
	const config = `{"ignition":{"config":{"replace":{"verification":{}}},"version":"3.3.0"},"storage":{"files":[` + own + `]}}`
	t.Parallel()
	for _, name := range []string{"plain", "gzipped"} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
				cluster, data := w.ReadyCluster(), []byte(config)
				if name == "gzipped" {
					data = fmt.Appendf(nil, `{"ignition":{"config":{"replace":{"compression":"gzip","source":"data:text/plain;base64,%s"}},"version":"3.3.0"}}`,
						base64.StdEncoding.EncodeToString(gzipped(w, data)))
				}
				machine := machineWithData(w, cluster, "cp", data).AwaitRunning()
				boot := w.LastBoot()
				wantText(w, string(boot.UserData), "/etc/rancher/rke2/config.yaml", "data:,token%3A%20abc%0A")
				want(w, "the guest's addresses", fmt.Sprint(boot.Addresses), fmt.Sprint(machine.Infra().SharedStatus().AssignedAddresses))
				// Without jinja, the kubelet knows only its host name.
				addNode(w, boot.Hostname, "")
				wantUsable(w, cluster, machine)
			})
		})
	}
}

func TestProxmoxAWorkerJoinsAtTheEndpointThatKamajiPatchesIn(t *testing.T) {
	needCloudInit(t)
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		hosted := func(name string, port int32) world.Cluster {
			cluster := w.NewCluster("default", name, pveWith(func(s *pveSettings) { s.ExternalManagedControlPlane = true })).AwaitProvisioned()
			// The provider fills in an empty host, and fails on any other than its own.
			want(w, "the endpoint is left empty", cluster.Infra().Endpoint().IsZero(), true)
			endpoint := infrav1.APIEndpoint{Host: "kamaji.test", Port: port}
			world.Edit(w, cluster.Infra(), func(c infrav1.Cluster) { *c.Endpoint() = endpoint })
			cluster.AwaitProvisioned()
			w.Await("the endpoint to show", func() bool {
				return strings.Contains(world.Condition(cluster.Infra(), infrav1.EndpointReadyCondition).Message, endpoint.Host)
			})
			want(w, "the endpoint", *cluster.Infra().Endpoint(), endpoint)
			return cluster
		}
		hosted("neighbour", 6443)
		cluster := hosted("test", 7443)
		want(w, "reserved addresses", len(w.HeldAddresses()), 0)

		machine := machineWithData(w, cluster, "worker", shapedLike(w, "kamaji"), withAdditions).AwaitRunning()
		config := renderLastBoot(w)
		wantAdditions(w, config, "kubeadm join --config /run/kubeadm/kubeadm-join-config.yaml  && echo done > /run/finished")
		var join struct {
			Discovery        struct{ BootstrapToken map[string]string }
			NodeRegistration struct {
				Name             string
				KubeletExtraArgs []struct{ Name, Value string }
			}
		}
		w.Must(yaml.Unmarshal([]byte(config.file("/run/kubeadm/kubeadm-join-config.yaml")), &join))
		want(w, "where it joins", join.Discovery.BootstrapToken["apiServerEndpoint"], "kamaji.test:7443")
		// systemd drops the quotes when it splits the kubelet's flags.
		providerID := strings.ReplaceAll(join.NodeRegistration.KubeletExtraArgs[0].Value, "'", "")
		want(w, "the kubelet's provider ID", providerID, machine.Infra().Binding().ProviderID)
		addNode(w, join.NodeRegistration.Name, providerID)
		wantUsable(w, cluster, machine)
	})
}
