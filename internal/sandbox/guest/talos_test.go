package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/support/talosctl"
)

var (
	// Making them takes seconds.
	talosSecrets     []byte
	talosSecretsOnce sync.Once
)

func talosData(t *testing.T, request talosctl.Request) []byte {
	t.Helper()
	tool := talosctl.Find(t)
	var err error
	talosSecretsOnce.Do(func() { talosSecrets, err = tool.Secrets() })
	if err != nil {
		t.Fatal(err)
	}
	request.Secrets, request.Endpoint, request.KubernetesVersion = talosSecrets, "https://198.18.64.9:6443", "v1.34.3"
	data, err := tool.Generate(request)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func talosBoot(id string, data []byte, addresses ...string) sim.Boot {
	boot := sim.Boot{ID: id, UserData: data, Hostname: "image", MetaData: map[string]string{"local-hostname": "VM.example", "provider-id": "proxmox://a"}}
	for _, address := range addresses {
		boot.Addresses = append(boot.Addresses, netip.MustParseAddr(address))
	}
	return boot
}

const (
	layer2VIP = "{apiVersion: v1alpha1, kind: Layer2VIPConfig, name: 198.18.64.9, link: eth0}"
	linkVIP   = "machine: {network: {interfaces: [{interface: eth0, vip: {ip: 198.18.64.9}}]}}"
)

func TestWhatAGuestMakesOfATalosConfiguration(t *testing.T) {
	const plain, noSchedule = "vm vm 198.18.64.10 id= vips=[] taints=[", controlPlaneRole + ":NoSchedule"
	for name, c := range map[string]struct{ kind, version, patch, want string }{
		"a worker":          {"worker", "", "", plain + "]"},
		"a control plane":   {"controlplane", "", "", plain + noSchedule + "]"},
		"a single document": {"worker", "v1.9", "", plain + "]"},
		"a Layer2VIPConfig": {"controlplane", "", layer2VIP, "vips=[198.18.64.9]"},
		"a link's vip":      {"controlplane", "v1.9", linkVIP, "vips=[198.18.64.9]"},
		"a VLAN's vip":      {"controlplane", "", "machine: {network: {interfaces: [{interface: eth0, vlans: [{vlanId: 5, vip: {ip: 198.18.64.8}}]}]}}", "vips=[198.18.64.8]"},
		"a HostnameConfig":  {"worker", "", "{apiVersion: v1alpha1, kind: HostnameConfig, hostname: own.example, auto: 'off'}", "own own "},
		"an old host name":  {"worker", "v1.9", "machine: {network: {hostname: own}}", "own own "},
		"a full name":       {"controlplane", "", "machine: {kubelet: {registerWithFQDN: true}}", "vm.example vm "},
		"another address":   {"worker", "", "machine: {kubelet: {nodeIP: {validSubnets: [198.18.0.0/15, '!198.18.64.10']}}}", " 198.18.65.10 "},
		"a provider ID":     {"worker", "", "machine: {kubelet: {extraArgs: {provider-id: 'own://a'}}}", "id=own://a "},
		"a cloud provider":  {"worker", "", "cluster: {externalCloudProvider: {enabled: true}}", "[node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule]"},
		"no taint":          {"controlplane", "", "cluster: {allowSchedulingOnControlPlanes: true}", "taints=[]"},
		"a worker's taint":  {"worker", "", "machine: {kubelet: {extraConfig: {registerWithTaints: [{key: a, effect: NoExecute}]}}}", "taints=[a:NoExecute]"},
		"a flag for TLS":    {"worker", "", "machine: {kubelet: {extraArgs: {rotate-server-certificates: true}}}", "tls=true"},
		"a setting for TLS": {"worker", "", "machine: {kubelet: {extraConfig: {serverTLSBootstrap: true}}}", "tls=true"},
		"the cluster":       {"controlplane", "", "", "tls=false 198.18.64.9:6443 v1.34.3 10.244.0.0/16 [{anonymous-auth false}]"},
	} {
		t.Run(name, func(t *testing.T) {
			request := talosctl.Request{Type: c.kind, TalosVersion: c.version}
			if c.patch != "" {
				request.Patches = []string{c.patch}
			}
			data := talosData(t, request)
			if err := talosctl.Find(t).Validate(data); err != nil || !isTalos(data) {
				t.Fatalf("it is not taken for a Talos configuration: %v", err)
			}
			for _, saved := range [][]byte{data, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")), fmt.Appendf(nil, "#!talos\n---\n%s---\n", data)} {
				if got := describeTalos(t, saved); !strings.Contains(got, c.want) {
					t.Errorf("got %q, which lacks %q", got, c.want)
				}
			}
		})
	}
}

func describeTalos(t *testing.T, data []byte) string {
	t.Helper()
	g := &guest{fleet: &Fleet{}, boot: talosBoot("one", data, "198.18.64.10", "198.18.65.10")}
	config, err := readTalosConfig(data)
	if err == nil {
		g.cluster = config.clusterConfiguration()
		g.node, err = config.nodeSettings(g.boot)
	}
	if err != nil {
		t.Fatal(err)
	}
	node, err := g.nodeConfig()
	if err != nil {
		t.Fatal(err)
	}
	var taints []string
	for _, taint := range node.Taints {
		taints = append(taints, taint.ToString())
	}
	return fmt.Sprintf("%s %s %s id=%s vips=%v taints=%v tls=%t %s %s %s %v", node.Name, g.node.etcdName, node.Addresses[0].Address, node.ProviderID, g.node.virtualIPs, taints,
		g.node.serverTLSBootstrap, g.cluster.ControlPlaneEndpoint, node.KubeletVersion, g.cluster.Networking.PodSubnet, g.cluster.APIServer.ExtraArgs)
}

func TestAGuestRefusesAWrongTalosConfiguration(t *testing.T) {
	tool := talosctl.Find(t)
	valid := map[string][]byte{"worker": talosData(t, talosctl.Request{Type: "worker"}), "controlplane": talosData(t, talosctl.Request{Type: "controlplane"})}
	for name, c := range map[string]struct {
		kind, pattern, replacement, says string
		// atBoot is true for what Talos finds only when it uses the value.
		atBoot bool
	}{
		"no YAML":             {"worker", `debug: false`, "debug: [", "yaml:", false},
		"another type":        {"worker", `type: worker`, "type: master", "machine.type", false},
		"no endpoint":         {"worker", `endpoint: .*`, "endpoint: ''", "endpoint", false},
		"a worker with keys":  {"controlplane", `type: controlplane`, "type: worker", "machine.ca.key", false},
		"a plane without":     {"worker", `type: worker`, "type: controlplane", "machine.ca.key", false},
		"no base64":           {"worker", `crt: LS0t`, "crt: ?", "base64", false},
		"a worker's vip":      {"worker", `network: \{\}`, "network: {interfaces: [{interface: eth0, vip: {ip: 198.18.64.9}}]}", "a worker cannot", false},
		"a name for a VIP":    {"controlplane", `\z`, "---\n" + strings.Replace(layer2VIP, "198.18.64.9", "api.example", 1), "api.example", false},
		"a VIP with no link":  {"controlplane", `\z`, "---\n" + strings.Replace(layer2VIP, ", link: eth0", "", 1), "no link", false},
		"two host names":      {"worker", `network: \{\}`, "network: {hostname: own}", "set twice", false},
		"a name and auto":     {"worker", `auto: stable`, "auto: stable\nhostname: own", "auto: off", false},
		"two main documents":  {"worker", `\z`, "---\nversion: v1alpha1\nmachine: {type: worker}", "two documents", false},
		"no token":            {"worker", `(?m)^    token: .*\n(    ca:\n.*\n.*\n    discovery)`, "$1", "cluster.token", true},
		"no key for accounts": {"controlplane", `serviceAccount:\n.*`, "serviceAccount: {}", "cluster.serviceAccount.key", true},
		"no CA for etcd":      {"controlplane", `etcd:\n.*\n.*\n.*`, "etcd: {}", "cluster.etcd.ca", true},
	} {
		t.Run(name, func(t *testing.T) {
			data := regexp.MustCompile(c.pattern).ReplaceAll(valid[c.kind], []byte(c.replacement))
			if _, err := readTalosConfig(data); err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want an error about %q", err, c.says)
			}
			if !c.atBoot && tool.Validate(data) == nil {
				t.Error("talosctl accepts it")
			}
		})
	}
}

func TestCloudInitsDataIsNotTalos(t *testing.T) {
	for _, data := range []string{"", "#cloud-config\nmachine: a\n", "## template: jinja\n#cloud-config\nmachine: a\n", "#!/bin/sh\ncat <<END\nmachine:\nEND\n", `{"ignition": {}}`} {
		if isTalos([]byte(data)) {
			t.Errorf("%q is taken for Talos's", data)
		}
	}
}

// The fleet has no programs, so a machine gets only as far as starting etcd.
func TestOnlyAWaitingControlPlaneCanBeBootstrapped(t *testing.T) {
	plane := talosBoot("plane", talosData(t, talosctl.Request{Type: "controlplane"}), "198.18.64.10")
	worker := talosBoot("worker", talosData(t, talosctl.Request{Type: "worker"}), "198.18.64.11")
	fleet := &Fleet{Programs: programs.Set{Dir: t.TempDir()}, Network: network.New(false), Ports: &process.Ports{}, DiskDir: t.TempDir(), LogDir: t.TempDir()}
	defer fleet.Close()
	await := func(what string, holds func() bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("waited in vain for %s", what)
			}
		}
	}
	awaitTalos := func(boot sim.Boot, want bool) {
		t.Helper()
		await(fmt.Sprintf("whether %s runs to be %t", boot.ID, want), func() bool {
			id, _ := fleet.TalosAt(boot.Addresses[0])
			return (id == boot.ID) == want
		})
	}
	bootstrap := func(id, want string) {
		t.Helper()
		if got := fmt.Sprint(fleet.BootstrapTalos(id)); !strings.Contains(got, want) {
			t.Errorf("bootstrapping %s: got %q, want %q", id, got, want)
		}
	}
	etcdHasStarted := func() bool {
		logs, _ := filepath.Glob(filepath.Join(fleet.LogDir, plane.ID, "etcd*"))
		return len(logs) > 0
	}

	bootstrap(plane.ID, "not running Talos")
	fleet.PowerOn(plane)
	fleet.PowerOn(worker)
	await("a try to join", func() bool {
		console, _ := os.ReadFile(filepath.Join(fleet.LogDir, plane.ID, "console.log"))
		return bytes.Contains(console, []byte("nothing in the sandbox listens at 198.18.64.9:6443"))
	})
	if etcdHasStarted() {
		t.Error("etcd has started unasked")
	}
	awaitTalos(worker, true)
	bootstrap(worker.ID, "is a worker")
	bootstrap(plane.ID, "<nil>")
	await("etcd", etcdHasStarted)
	bootstrap(plane.ID, "already a member")

	fleet.PowerOff(plane.ID)
	awaitTalos(plane, false)
	bootstrap(plane.ID, "not running Talos")
	// The ISO is gone by the next boot.
	fleet.PowerOn(talosBoot(plane.ID, nil, "198.18.64.10"))
	awaitTalos(plane, true)
	bootstrap(plane.ID, "already a member")

	fleet.Wipe(plane.ID)
	awaitTalos(plane, false)
	fleet.PowerOn(plane)
	awaitTalos(plane, true)
	bootstrap(plane.ID, "<nil>")
}

func TestADiskFromBeforeTalosKeepsItsForm(t *testing.T) {
	const stored = `{"UserData":"YQ==","MetaData":{"a":"b"},"Hostname":"one","ClusterCA":"Yg==","ClusterConfiguration":"Yw==","KubeletConfiguration":null,` +
		`"Kubelet":{"Cert":"ZA==","Key":"ZQ=="},"Ports":{"Etcd":1,"EtcdPeer":2,"API":3},"EtcdMembers":"one=a","Done":true}`
	var d disk
	if err := json.Unmarshal([]byte(stored), &d); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(d); err != nil || string(again) != stored {
		t.Errorf("it is saved as %s: %v", again, err)
	}
}
