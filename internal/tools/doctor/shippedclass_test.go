package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	planeadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/install"
)

// These tests are about the classes in templates/. They are here because doctor expands a class with Cluster API's own code.

// topology is a Cluster with three members and the groups a and b on Proxmox, and c on MAAS.
type topology struct {
	class string
	// variables and overrides are YAML maps. The keys of overrides are groups.
	variables, overrides string
	version, pods        string
	groups               []string
	// edit changes the class's objects.
	edit func([]unstructured.Unstructured) []unstructured.Unstructured
}

// expansion has the specs that a topology leads to, as JSON: cluster, members and members-machines, and for each group
// GROUP and GROUP-machines.
type expansion map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func variableList(values map[string]any) (list []any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, map[string]any{"name": name, "value": values[name]})
	}
	return list
}

func (c topology) cluster(t *testing.T) *unstructured.Unstructured {
	t.Helper()
	var variables map[string]any
	var overrides map[string]map[string]any
	check(t, yaml.Unmarshal([]byte(c.variables), &variables))
	check(t, yaml.Unmarshal([]byte(c.overrides), &overrides))
	with := func(name string, fields map[string]any) map[string]any {
		if overrides[name] != nil {
			fields["variables"] = map[string]any{"overrides": variableList(overrides[name])}
		}
		return fields
	}
	if c.groups == nil {
		c.groups = []string{"a", "b", "c"}
	}
	var groups []any
	for _, name := range c.groups {
		groups = append(groups, with(name, map[string]any{"name": name, "class": map[bool]string{false: "proxmox", true: "maas"}[name == "c"], "replicas": 1}))
	}
	spec := map[string]any{"topology": map[string]any{
		"classRef": map[string]any{"name": c.class}, "version": cmp.Or(c.version, "v1.34.3"), "variables": variableList(variables),
		"controlPlane": with("members", map[string]any{"replicas": 3}), "workers": map[string]any{"machineDeployments": groups},
	}}
	if c.pods != "none" {
		spec["clusterNetwork"] = map[string]any{"pods": map[string]any{"cidrBlocks": strings.Fields(cmp.Or(c.pods, "10.244.0.0/16"))}}
	}
	text, err := json.Marshal(map[string]any{"apiVersion": clusterv1.GroupVersion.String(), "kind": "Cluster", "metadata": map[string]any{"name": "mine", "namespace": "default"}, "spec": spec})
	check(t, err)
	cluster := &unstructured.Unstructured{}
	check(t, cluster.UnmarshalJSON(text))
	return cluster
}

// try returns the findings too. Our CRDs and Cluster API's webhooks have seen the class and what it made.
func (c topology) try(t *testing.T) (expansion, string) {
	t.Helper()
	a, err := newAdmission(nil, nil)
	check(t, err)
	objects, err := install.Class(c.class, "default")
	check(t, err)
	if c.edit != nil {
		objects = c.edit(objects)
	}
	for i := range objects {
		check(t, a.admit(t.Context(), &objects[i], nil, objects[i].GetName()))
	}
	a.noteClasses(t.Context())
	cluster := c.cluster(t)
	checkOverrides(cluster, nil, func(problem, remedy string) { a.Findings.Add(Fault, "", problem, remedy) })
	made := a.expand(t.Context(), cluster, nil)
	check(t, a.addTopology(t.Context(), cluster, made, nil))
	if len(a.Findings) > 0 {
		return nil, fmt.Sprint(a.Findings)
	}
	return specsOf(t, made), ""
}

func specsOf(t *testing.T, made *scope.ClusterState) expansion {
	t.Helper()
	var plane controlplanev1.KubeadmControlPlane
	check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(made.ControlPlane.Object.Object, &plane, true))
	_, err := new(planeadmission.KubeadmControlPlane).ValidateCreate(t.Context(), &plane)
	check(t, err)
	// Its name is random.
	plane.Spec.MachineTemplate.Spec.InfrastructureRef.Name = ""
	specs := map[string]any{"cluster": made.InfrastructureCluster.Object["spec"], "members": plane.Spec, "members-machines": made.ControlPlane.InfrastructureMachineTemplate.Object["spec"]}
	for name, group := range made.MachineDeployments {
		var config bootstrapv1.KubeadmConfigTemplate
		check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(group.BootstrapTemplate.Object, &config, true))
		specs[name], specs[name+"-machines"] = config.Spec, group.InfrastructureMachineTemplate.Object["spec"]
	}
	result := expansion{}
	for name, spec := range specs {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		check(t, encoder.Encode(spec))
		result[name] = text.String()
	}
	return result
}

func (c topology) expand(t *testing.T) expansion {
	t.Helper()
	result, findings := c.try(t)
	if findings != "" {
		t.Fatalf("with %s and %s: %s", c.variables, c.overrides, findings)
	}
	return result
}

// want checks that a spec has each text, or lacks it if it starts with !.
func (e expansion) want(t *testing.T, spec string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); e[spec] == "" || strings.Contains(e[spec], text) == lacks {
			t.Errorf("whether %s has %s: got %t\n%s", spec, text, lacks, e[spec])
		}
	}
}

func (e expansion) differences(other expansion) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(name string) bool { return e[name] == other[name] }), " ")
}

const anImage = "proxmoxImage: {name: ubuntu}\n"

func TestTheClassNeedsNothingOfABackEndThatIsNotUsed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		topology
		unused string
	}{
		{topology{class: install.ClassOnProxmox, variables: anImage, groups: []string{"a"}}, install.WorkersOnMAAS},
		{topology{class: install.ClassOnMAAS, groups: []string{"c"}}, install.WorkersOnProxmox},
	} {
		whole := c.expand(t)
		whole.want(t, "members", `"certificatesExpiryDays":60`, "install-kubernetes v1.34.3", "install-cni.service")
		c.edit = func(objects []unstructured.Unstructured) []unstructured.Unstructured {
			objects, err := install.WithoutWorkers(objects, c.unused)
			check(t, err)
			for _, object := range objects {
				if strings.HasPrefix(strings.ToLower(object.GetKind()), c.unused) {
					t.Errorf("%s still has a %s", c.class, object.GetKind())
				}
			}
			return objects
		}
		if changed := whole.differences(c.expand(t)); changed != "" {
			t.Errorf("without the workers on %s, %s has other specs for %s", c.unused, c.class, changed)
		}
	}
}

// everyVariable has a value for each variable that both variants have, and what it must lead to.
var everyVariable = []struct{ value, spec, want string }{
	{"endpointHost: 192.0.2.10", "cluster", `"host":"192.0.2.10"`},
	{"kubeVIP: true", "members", "super-admin.conf"},
	{"kubeVIPImage: mirror.test/kube-vip:v1", "members", `image: \"mirror.test/kube-vip:v1\"`},
	{"kubeVIPInterface: bond0", "members", `value: \"bond0\"`},
	{"cni: https://mirror.test/cni.yaml?a=b&c", "members", `URL='https://mirror.test/cni.yaml?a=b&c'`},
	{"cniChecksum: sha256:" + strings.Repeat("ab", 32), "members", "SHA256='abab"},
	{"kubeProxy: false", "members", `"skipPhases":["addon/kube-proxy"]`},
	{"controlPlaneRunsWorkloads: true", "members", `"taints":[]`},
	{"controlPlaneMaxSurge: 0", "members", `"maxSurge":0`},
	{"imageRepository: mirror.test/k8s", "members", `"imageRepository":"mirror.test/k8s"`},
	{"apiServerCertSANs: [api.test]", "members", `"certSANs":["api.test"]`},
	{`apiServerArgs: {oidc-username-prefix: "a: b", v: "2"}`, "members", `{"name":"oidc-username-prefix","value":"a: b"},{"name":"v","value":"2"}`},
	{"apiServerVolumes: [{name: audit, hostPath: /a, mountPath: /b}]", "members", `"mountPath":"/b"`},
	{"controllerManagerArgs: {x: '1'}", "members", `"controllerManager":{"extraArgs":[{"name":"x"`},
	{"schedulerArgs: {z: '1'}", "members", `"scheduler":{"extraArgs":[{"name":"z"`},
	{"etcdArgs: {w: '1'}", "members", `"local":{"extraArgs":[{"name":"w"`},
	{`sshKeys: ['ssh-ed25519 A me: "laptop" #1']`, "a c-machines", `"sshAuthorizedKeys":["ssh-ed25519 A me: \"laptop\" #1"]`},
	{"installKubernetes: true", "members a c", "install-kubernetes v1.34.3"},
	{"kubernetesPackages: file:///srv", "members a c", "v1.34.3 'file:///srv' mirror.test/k8s"},
	{"kubeletArgs: {max-pods: '200'}", "members a c", `{"name":"max-pods","value":"200"}`},
	{"nodeLabels: {a: b, node.kubernetes.io/c: d}", "members a c", `{"name":"node-labels","value":"a=b,node.kubernetes.io/c=d"}`},
	{"taints: [{key: gpu, effect: NoSchedule}]", "a c", `"taints":[{"key":"gpu"`},
	{"ntpServers: [ntp.test]", "members a c", `"servers":["ntp.test"]`},
	{`files: [{path: /etc/motd, content: "a: b\n"}]`, "members a c", `{"path":"/etc/motd","content":"a: b\n"}`},
	{`preInstallCommands: ["echo 'a: b' >&2"]`, "members a c", `["echo 'a: b' >&2","/usr/local/sbin/install-kubernetes`},
	{"preKubeadmCommands: [before]", "members a c", `/etc/fstab","before"`},
	{"postKubeadmCommands: [after]", "members a c", `"after"`},
	{"proxmoxImage: {name: ubuntu}", "a-machines", `"imageRef":{"name":"ubuntu"}`},
	{"proxmoxPool: kubernetes", "a-machines", `"pool":"kubernetes"`},
	{"proxmoxGroupHosts: [pve1]", "a-machines", `"allowedNodes":["pve1"]`},
	{"proxmoxCores: 3", "a-machines", `"numCores":3`},
	{"proxmoxSockets: 2", "a-machines", `"numSockets":2`},
	{"proxmoxMemoryMiB: 2097152", "a-machines", `"memoryMiB":2097152`},
	{"proxmoxDiskGiB: 50", "a-machines", `"sizeGb":50`},
	{"proxmoxBootDisk: virtio0", "a-machines", `"disk":"virtio0"`},
	{"proxmoxStorage: ceph", "a-machines", `"storage":"ceph"`},
	{"proxmoxFullClone: true", "a-machines", `"full":true`},
	{"proxmoxISOStorage: isos", "a-machines", `"isoStorage":"isos"`},
	{"proxmoxDataDisks: [{disk: scsi1, sizeGb: 100}]", "a-machines", `"additionalVolumes":[{"disk":"scsi1","sizeGb":100}]`},
	{"proxmoxExtraNICs: [{name: net1, bridge: vmbr9}]", "a-machines", `,{"bridge":"vmbr9","name":"net1"}]`},
	{"proxmoxBridge: vmbr1", "a-machines", `[{"bridge":"vmbr1"`},
	{"proxmoxVLAN: 20", "a-machines", `"name":"net0","vlan":20`},
	{"proxmoxMTU: 9000", "a-machines", `"mtu":9000`},
	{"proxmoxFirewall: false", "a-machines", `"firewall":false`},
	{"proxmoxIPPools: [{kind: InClusterIPPool, name: p}]", "a-machines", `"defaultIPv4":false`},
	{"proxmoxDHCP: false", "a-machines", `"dhcp4":false`},
	{"proxmoxPCIDevices: [{mapping: gpu}]", "a-machines", `"pciDevices":[{"mapping":"gpu"}]`},
	{"proxmoxCPUType: host", "a-machines", `"cpuType":"host"`},
	{"proxmoxMachineType: q35", "a-machines", `"machineType":"q35"`},
	{"proxmoxFirmware: uefi", "a-machines", `"firmware":"uefi"`},
	{"proxmoxTags: [k8s]", "a-machines", `"tags":["k8s"]`},
	{"proxmoxVMIDRange: {start: 2000000, end: 3000000}", "a-machines", `"start":2000000`},
	{"maasImage: custom/own", "c-machines", `"image":"custom/own"`},
	{"maasKernel: hwe-24.04", "c-machines", `"kernel":"hwe-24.04"`},
	{"maasPool: metal", "c-machines", `"resourcePool":"metal"`},
	{"maasTags: [nvme]", "c-machines", `"tags":["nvme"]`},
	{"maasNotTags: [gpu]", "c-machines", `"notTags":["gpu"]`},
	{"maasArchitecture: arm64", "c-machines", `"architecture":"arm64"`},
	{"maasMinCPU: 8", "c-machines", `"minCPU":8`},
	{"maasMinMemoryMiB: 8192", "c-machines", `"minMemory":8192`},
	{"maasMinDiskGB: 100", "c-machines", `"minDiskSize":100`},
	{"maasSubnets: [192.0.2.0/24]", "c-machines", `"subnets":["192.0.2.0/24"]`},
	{"maasDiskErase: None", "c-machines", `"diskErase":"None"`},
	{"maasHostReuse: true", "c-machines", `"hostReuse":true`},
}

func TestEveryVariableOfTheClassArrives(t *testing.T) {
	t.Parallel()
	for class, own := range map[string][]struct{ value, spec, want string }{
		install.ClassOnProxmox: {
			{"proxmoxCredentials: '1'", "cluster", `"credentialsRef":{"name":"1"}`},
			{"proxmoxDNSServers: [192.0.2.1]", "cluster", `"dnsServers":["192.0.2.1"]`},
			{"proxmoxHosts: [pve1, pve2]", "cluster", `"allowedNodes":["pve1","pve2"]`},
			{"maasCredentials: maas", "c-machines", `"credentialsRef":{"name":"maas"}`},
			{"proxmoxIPv4: {addresses: [192.0.2.11], prefix: 24}", "cluster", `"ipv4Config":{"addresses":["192.0.2.11"]`},
			{"proxmoxIPv6: {addresses: ['2001:db8::2'], prefix: 64}", "cluster", `"ipv6Config":{"addresses":["2001:db8::2"]`},
			{"proxmoxZones: [{zone: rack, nodes: [pve1]}]", "cluster", `"zone":"rack"`},
			{"proxmoxZone: rack", "members-machines a-machines", `"zone":"rack"`},
		},
		install.ClassOnMAAS: {
			{"proxmoxCredentials: '1'", "a-machines", `"credentialsRef":{"name":"1"}`},
			{"proxmoxDNSServers: [192.0.2.1]", "a-machines", `"dnsServers":["192.0.2.1"]`},
			{"proxmoxHosts: [pve1, pve2]", "b-machines", `"allowedNodes":["pve1","pve2"]`},
			{"maasCredentials: maas", "cluster", `"credentialsRef":{"name":"maas"}`},
			{"maasDNSDomain: k8s", "cluster", `"dnsDomain":"k8s"`},
			{"maasZones: [az1]", "cluster", `"failureDomains":["az1"]`},
		},
	} {
		all, c := slices.Concat(everyVariable, own), topology{class: class, overrides: "b: {proxmoxGroupHosts: []}"}
		for _, v := range all {
			c.variables += v.value + "\n"
		}
		c.edit = func(objects []unstructured.Unstructured) []unstructured.Unstructured {
			if variables, _ := valueAt(objects[len(objects)-1].Object, "spec", "variables").([]any); len(variables) != len(all) {
				t.Errorf("%s has %d variables, and %d are tried", class, len(variables), len(all))
			}
			return objects
		}
		result := c.expand(t)
		for _, v := range all {
			for spec := range strings.FieldsSeq(v.spec) {
				result.want(t, spec, v.want)
			}
		}
		result.want(t, "a", `{"name":"provider-id","value":"{{ ds.meta_data.provider_id }}"}`)
		// MAAS has no such meta-data.
		result.want(t, "c", "!ds.meta_data")
		if like := map[string]string{install.ClassOnProxmox: "a-machines", install.ClassOnMAAS: "c-machines"}[class]; result["members-machines"] != result[like] {
			t.Errorf("the members of %s get other machines than the workers:\n%s%s", class, result["members-machines"], result[like])
		}
	}
}

func TestAnOverrideChangesOneValueOfOneGroup(t *testing.T) {
	t.Parallel()
	c := topology{class: install.ClassOnProxmox, variables: anImage + "proxmoxPool: kubernetes\nproxmoxVLAN: 20\nmaasPool: metal"}
	before := c.expand(t)
	for _, o := range []struct{ overrides, changed, old, updated string }{
		{"b: {proxmoxMemoryMiB: 8192}", "b-machines", `"memoryMiB":4096`, `"memoryMiB":8192`},
		{"members: {proxmoxVLAN: 0}", "members-machines", `,"vlan":20`, ""},
		{"c: {maasDiskErase: None}", "c-machines", `"Auto"`, `"None"`},
	} {
		c.overrides = o.overrides
		after := c.expand(t)
		if got := before.differences(after); got != o.changed || after[got] != strings.Replace(before[got], o.old, o.updated, 1) {
			t.Errorf("%s changes %s:\n%s%s", o.overrides, got, before[o.changed], after[o.changed])
		}
	}
	site := topology{class: c.class, variables: c.variables + "\nproxmoxHosts: [pve4]\nproxmoxDNSServers: [192.0.2.1]\nproxmoxCredentials: renamed"}
	if got := before.differences(site.expand(t)); got != "cluster" {
		t.Errorf("another host, name server and Secret change %s", got)
	}
	c.overrides = "{a: {proxmoxImage: {templateID: 9000}, installKubernetes: false}, b: {proxmoxImage: {templateName: own}}}"
	own := c.expand(t)
	own.want(t, "a-machines", `"templateID":9000`, "!imageRef", `"pool":"kubernetes"`)
	own.want(t, "a", "!install-kubernetes v1")
	own.want(t, "b-machines", `"templateName":"own"`, "!imageRef")
}

func TestEveryMachineInstallsTheClustersVersionOrStops(t *testing.T) {
	t.Parallel()
	for _, class := range []string{install.ClassOnProxmox, install.ClassOnMAAS} {
		result := topology{class: class, variables: anImage, version: "v1.35.1"}.expand(t)
		for _, spec := range []string{"members", "a", "c"} {
			result.want(t, spec, `"/usr/local/sbin/install-kubernetes v1.35.1 'https://`, `' || exit 1"`)
		}
	}
}

func TestKubeVIPAndTheCNIAreOnUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	const vip, pinned = "kube-vip.yaml", `kube-vip:v0.9.2\"`
	for _, c := range []struct {
		topology
		want []string
	}{
		{topology{class: install.ClassOnProxmox, variables: anImage, pods: "172.20.0.0/14"}, []string{pinned, "ds.meta_data.control_plane_host", "kube-flannel.yml", "POD_NETWORK='172.20.0.0/14'"}},
		{topology{class: install.ClassOnProxmox, variables: anImage + "kubeVIP: false\ncni: none", pods: "none"}, []string{"!" + vip, "!install-cni", "!postKubeadmCommands"}},
		{topology{class: install.ClassOnMAAS, variables: anImage + "endpointHost: 192.0.2.10"}, []string{pinned, `value: \"192.0.2.10\"`, "!ds.meta_data"}},
		{topology{class: install.ClassOnProxmox, variables: anImage + "endpointHost: api.test"}, []string{"!" + vip}},
		{topology{class: install.ClassOnProxmox, variables: anImage + "endpointHost: api.test\nkubeVIP: true"}, []string{vip}},
		{topology{class: install.ClassOnMAAS, variables: anImage + "kubeVIP: true"}, []string{"!" + vip, "install-cni"}},
	} {
		c.expand(t).want(t, "members", c.want...)
	}
}

func TestTheClassRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		topology
		want string
	}{
		{topology{class: install.ClassOnMAAS}, "workers of the class proxmox need the variable proxmoxImage"},
		{topology{class: install.ClassOnProxmox, variables: "proxmoxImage: {name: a, templateID: 9000}"}, "at most 1"},
		{topology{class: install.ClassOnProxmox, variables: anImage, pods: "none"}, "needs the Cluster's spec.clusterNetwork.pods"},
		{topology{class: install.ClassOnProxmox, variables: anImage, pods: "10.244.0.0/16 2001:db8::/56"}, "IPv4 alone"},
		{topology{class: install.ClassOnProxmox, variables: anImage, overrides: "b: {proxmoxIPv4: {addresses: [192.0.2.9], prefix: 24}}"}, "proxmoxIPv4 is about the whole cluster"},
		{topology{class: install.ClassOnProxmox, variables: anImage + "kubeProxy: false"}, "needs kube-proxy"},
		{topology{class: install.ClassOnProxmox, variables: anImage + "cni: calico"}, "flannel|none"},
		{topology{class: install.ClassOnProxmox, variables: anImage + `cni: "https://a.test/'b"`}, "flannel|none"},
		{topology{class: install.ClassOnProxmox, variables: anImage + "kubeletArgs: {node-labels: a=b}"}, "nodeLabels"},
		{topology{class: install.ClassOnProxmox, variables: anImage + "nodeLabels: {node-role.kubernetes.io/worker: ''}"}, "metadata.labels"},
		{topology{class: install.ClassOnProxmox, variables: anImage + "proxmoxDataDisks: [{disk: scsi1, sizeGb: 1, size: 2}]"}, "size"},
	} {
		if _, findings := c.try(t); !strings.Contains(findings, c.want) {
			t.Errorf("%+v: got %q, want %q", c.topology, findings, c.want)
		}
	}
}

const earlierVariables = `
kubeVIP: {image: kube-vip}
proxmoxCredentials: a
proxmoxMachine: {templateID: 9000, pool: kubernetes, bridge: vmbr1}
`

func TestAnEarlierClassKeepsTheRestOfANICThatGetsABridge(t *testing.T) {
	t.Parallel()
	for _, class := range []string{"nodeyard-proxmox", "nodeyard-mixed"} {
		c := topology{class: class, variables: earlierVariables, groups: []string{"a"}}
		c.expand(t).want(t, "a-machines", `"networkDevices":[{"bridge":"vmbr1","model":"virtio","name":"net0"}]`)
		c.edit = func(objects []unstructured.Unstructured) []unstructured.Unstructured {
			for _, object := range objects {
				if object.GetKind() == "ProxmoxMachineTemplate" {
					nics := []any{map[string]any{"name": "net0", "firewall": true}, map[string]any{"name": "net1", "bridge": "vmbr2"}}
					check(t, unstructured.SetNestedSlice(object.Object, nics, "spec", "template", "spec", "network", "networkDevices"))
				}
			}
			return objects
		}
		c.expand(t).want(t, "a-machines", `"networkDevices":[{"bridge":"vmbr1","firewall":true,"model":"virtio","name":"net0"},{"bridge":"vmbr2","model":"virtio","name":"net1"}]`)
	}
}

func TestAnEarlierClassRefusesAnOverrideThatLosesThePool(t *testing.T) {
	t.Parallel()
	c := topology{class: "nodeyard-proxmox", variables: earlierVariables, groups: []string{"a"}, overrides: "a: {proxmoxMachine: {templateID: 9000, memoryMiB: 8192}}"}
	if _, findings := c.try(t); !strings.Contains(findings, "proxmoxMachine.pool") || !strings.Contains(findings, "proxmoxMachine.bridge") {
		t.Errorf("got %q", findings)
	}
	lossy := c.cluster(t)
	checkOverrides(lossy, lossy, func(problem, _ string) { t.Errorf("a cluster that already runs so is refused: %s", problem) })
	c.overrides = "a: {proxmoxMachine: {templateID: 9000, pool: '', bridge: vmbr1}}"
	c.expand(t).want(t, "a-machines", "!pool")
}
