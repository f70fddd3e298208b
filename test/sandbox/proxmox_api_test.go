package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const (
	fromTemplate = `"templateID":9000`
	ipv4Config   = `"ipv4Config":{"addresses":["192.0.2.10-192.0.2.20"],"prefix":24,"gateway":"192.0.2.1"}`
)

var proxmoxVersions = []string{"v1beta1", "v1alpha2"}

// parse saves starting kubectl for each of a table's many cases.
func (u user) parse(manifest string) *unstructured.Unstructured {
	u.Helper()
	parsed := &unstructured.Unstructured{}
	u.must(parsed.UnmarshalJSON([]byte(manifest)))
	parsed.SetNamespace(u.namespace)
	return parsed
}

// tryReplace is a dry run. As a JSON patch, it replaces the spec whatever a controller has written meanwhile.
func (u user) tryReplace(manifest string) error {
	_, spec, _ := strings.Cut(manifest, `"spec":`)
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec","value":%s]`, spec)
	return u.kube.Patch(u.Context(), u.parse(manifest), client.RawPatch("application/json-patch+json", patch), client.DryRunAll)
}

func withDevices(devices string) string {
	return fromTemplate + `,"network":{"networkDevices":[` + devices + `]}`
}

func TestWhichProxmoxObjectsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "proxmox-create")
	type specs []struct{ spec, refusal string }
	machines := specs{
		{fromTemplate, ""},
		{`"templateName":"t","full":false`, ""},
		{`"templateSelector":{"matchTags":["a"],"matchPolicy":"bestSubset"},"storage":"s","format":"qcow2"`, ""},
		{fromTemplate + `,"templateName":"t"`, "exactly one of"},
		{fromTemplate + `,"templateSelector":{"matchTags":["a"]}`, "exactly one of"},
		{fromTemplate + `,"full":false,"storage":"s"`, "a linked clone"},
		{fromTemplate + `,"full":false,"format":"raw"`, "a linked clone"},
		{fromTemplate + `,"timeouts":{"clone":"1h30m","configure":"90s","migrate":"1h","start":"1m","stop":"1m","delete":"1m"}`, ""},
		{fromTemplate + `,"timeouts":{"clone":"0s"}`, "a duration above zero"},
		{fromTemplate + `,"timeouts":{"stop":"-1m"}`, "a duration above zero"},
		{fromTemplate + `,"timeouts":{"delete":"soon"}`, "a duration above zero"},
		{fromTemplate + `,"vmIDRange":{"start":200,"end":199}`, "end must not be below start"},
		{fromTemplate + `,"virtualMachineID":99`, "VMIDs start at 100"},
		{fromTemplate + `,"disks":{"bootVolume":{"disk":"scsi0,x=1","sizeGb":1}}`, "bootVolume.disk"},
		{fromTemplate + `,"cpuType":"x86-64-v2-AES","numa":true,"balloonMiB":0,"machineType":"q35","firmware":"uefi","secureBoot":true,"tpm":true`, ""},
		{fromTemplate + `,"cpuType":"host,flags=+aes"`, "cpuType"},
		{fromTemplate + `,"secureBoot":true`, "set firmware to uefi"},
		{fromTemplate + `,"pciDevices":[{"mapping":"gpu"},{"mapping":"gpu","pcie":true,"mdev":"i915-GVTg_V5_4"}]`, ""},
		{fromTemplate + `,"pciDevices":[{"mapping":"0000:01:00.0"}]`, "pciDevices[0].mapping"},
		{fromTemplate + `,"disks":{"bootVolume":{"disk":"scsi0","sizeGb":1,"cache":"none","discard":true,"ssd":true,"ioThread":true}}`, ""},
		{fromTemplate + `,"disks":{"bootVolume":{"disk":"virtio0","sizeGb":1,"ssd":true}}`, "cannot appear as an SSD"},
		{fromTemplate + `,"disks":{"additionalVolumes":[{"disk":"sata1","sizeGb":1,"ioThread":true}]}`, "only scsi and virtio disks"},
		{fromTemplate + `,"checks":{"skipCloudInitStatus":false}`, "cannot ask cloud-init"},
		{fromTemplate + `,"cloudConfig":{"files":[{"path":"relative"}]}`, "files[0].path"},
		{fromTemplate + `,"network":{"vrfs":[]}`, ""},
		{fromTemplate + `,"network":{"vrfs":[{"name":"red","table":100,"interfaces":["net1"]}]}`, ""},
		{fromTemplate + `,"network":{"vrfs":[{"name":"red","table":254}]}`, "the kernel's own"},
		{fromTemplate + `,"network":{"vrfs":[{"name":"red","table":100,"routingPolicy":[{"from":"192.0.2.0/24","table":101}]}]}`, "lead to the VRF's table"},
		{fromTemplate + `,"network":{"vrfs":[{"name":"red","table":100,"routes":[{"to":"default","table":101}]}]}`, "are in the VRF's table"},
		{withDevices(`{"routingPolicy":[{"from":"192.0.2.0/24","table":100}]}`), ""},
		{withDevices(`{"routingPolicy":[{"from":"192.0.2.0/24"}]}`), "needs the table"},
		{withDevices(`{"routingPolicy":[{"table":100}]}`), "needs from, to or both"},
		{withDevices(`{"routingPolicy":[{"to":"anywhere","table":100}]}`), "to must be a CIDR"},
		{withDevices(`{"routes":[{"to":"default","via":"192.0.2.1","table":254},{"to":"2001:db8::/64"}]}`), ""},
		{withDevices(`{"routes":[{"to":"default","table":100}]}`), ""},
		{withDevices(`{"routes":[{"to":"there"}]}`), "a route leads to"},
		{withDevices(`{"mtu":100}`), "an MTU is from"},
		{withDevices(`{"dnsServers":["dns.example"]}`), "must be an IP address"},
		{withDevices(`{"bridge":"a"},{"bridge":"b"}`), "Duplicate value"},
		{withDevices(`{"defaultIPv4":true},{"name":"net1","defaultIPv4":true}`), "only one device"},
	}
	clusters := specs{
		{``, ""},
		{ipv4Config + `,"zoneConfig":[{"zone":"a","nodes":["pve1"],` + ipv4Config + `}],"schedulerHints":{"memoryAdjustment":0}`, ""},
		{strings.Replace(ipv4Config, ":24", ":64", 1), "at most 32"},
		{strings.Replace(ipv4Config, `"192.0.2.1"`, `"router"`, 1), "must be an IP address"},
		{`"ipv6Config":{"addresses":[],"prefix":64}`, "ipv6Config.addresses"},
		{`"schedulerHints":{"placement":"Tightest"}`, "Unsupported value"},
	}
	for kind, cases := range map[string]specs{
		"ProxmoxCluster": clusters, "ProxmoxClusterTemplate": clusters,
		"ProxmoxMachine":         slices.Concat(machines, specs{{``, "needs a VM template"}}),
		"ProxmoxMachineTemplate": slices.Concat(machines, specs{{``, ""}, {fromTemplate + "," + claim, "unknown field"}}),
	} {
		for _, c := range cases {
			for _, version := range proxmoxVersions {
				manifest := object(version, kind, "x", c.spec)
				u.wantRefusal(manifest, u.kube.Create(u.Context(), u.parse(manifest), client.DryRunAll, client.FieldValidation("Strict")), c.refusal)
			}
		}
	}
}

func TestWhichChangesToProxmoxObjectsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "proxmox-change")
	const provisioned = fromTemplate + `,"numCores":2,"virtualMachineID":100,"providerID":"proxmox://a",` + claim
	const reconfigured = "never reconfigured"
	for i, c := range []struct{ kind, before, after, refusal string }{
		// Until it is provisioned, a mistake can be corrected.
		{"ProxmoxMachine", fromTemplate, `"templateName":"t","numCores":4`, ""},
		{"ProxmoxMachine", fromTemplate + `,"numCores":2,` + claim, provisioned, ""},
		{"ProxmoxMachine", provisioned, provisioned + `,"timeouts":{"delete":"1h"},"credentialsRef":{"name":"other"}`, ""},
		{"ProxmoxMachine", provisioned, strings.Replace(provisioned, `"numCores":2`, `"numCores":4`, 1), reconfigured},
		{"ProxmoxMachine", provisioned, strings.Replace(provisioned, `"numCores":2,`, "", 1), reconfigured},
		{"ProxmoxMachine", provisioned, strings.Replace(provisioned, ":100", ":101", 1), reconfigured},
		{"ProxmoxMachine", provisioned, provisioned + `,"memoryMiB":8192`, reconfigured},
		{"ProxmoxMachine", provisioned, provisioned + `,"pciDevices":[{"mapping":"gpu"}]`, reconfigured},
		{"ProxmoxMachine", provisioned, provisioned + `,"tpm":false`, reconfigured},
		{"ProxmoxMachine", provisioned, provisioned + `,"disks":{"bootVolume":{"disk":"scsi0","sizeGb":99}}`, reconfigured},
		{"ProxmoxMachine", provisioned, provisioned + `,"network":{"networkDevices":[{"vlan":2}]}`, reconfigured},
		{"ProxmoxMachine", provisioned, strings.Replace(provisioned, "proxmox://a", "proxmox://b", 1), "keeps its providerID"},
		{"ProxmoxMachine", provisioned, strings.TrimSuffix(provisioned, ","+claim), "keeps its providerID"},
		{"ProxmoxCluster", ipv4Config, strings.Replace(ipv4Config, ".20", ".99", 1) + `,"allowedNodes":["pve1"]`, ""},
		{"ProxmoxMachineTemplate", fromTemplate, fromTemplate, ""},
		{"ProxmoxMachineTemplate", fromTemplate, fromTemplate + `,"numCores":4`, "is immutable"},
		{"ProxmoxClusterTemplate", ipv4Config, ipv4Config + `,"allowedNodes":["pve1"]`, "is immutable"},
	} {
		for _, version := range proxmoxVersions {
			name := fmt.Sprint(version, "-", i)
			u.must(u.kube.Create(u.Context(), u.parse(object(version, c.kind, name, c.before))))
			after := object(version, c.kind, name, c.after)
			u.wantRefusal(after, u.tryReplace(after), c.refusal)
		}
	}
}

func TestV1alpha2ObjectsReadBackAsV1beta1(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "v1alpha2")
	u.apply(object("v1alpha2", "ProxmoxCluster", "old", ipv4Config) + "\n---\n" + object("v1alpha2", "ProxmoxMachine", "old", withDevices(`{"bridge":"vmbr1","vlan":7}`)))
	cluster, machine := &infrav1.ProxmoxCluster{}, &infrav1.ProxmoxMachine{}
	if !u.get("old", cluster) || cluster.Spec.IPv4Config == nil || cluster.Spec.IPv4Config.Gateway != "192.0.2.1" {
		t.Errorf("the cluster reads %+v", cluster.Spec)
	}
	if !u.get("old", machine) || machine.Spec.TemplateID != 9000 || machine.Spec.Full == nil || !*machine.Spec.Full {
		t.Fatalf("the machine reads %+v", machine.Spec)
	}
	if got := machine.Spec.Network.NetworkDevices; len(got) != 1 || got[0].Name != "net0" || got[0].Model != "virtio" || got[0].Bridge != "vmbr1" || got[0].VLAN != 7 {
		t.Errorf("its devices read %+v", got)
	}
}
