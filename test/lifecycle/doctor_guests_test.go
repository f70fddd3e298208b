package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const templateRef = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxMachineTemplate, name: test}"

// withControlPlane returns a draft's manifest with a control plane of three.
func withControlPlane(d *draft, kind, spec string) string {
	const cluster = "kind: Cluster\nmetadata:\n  name: test\nspec:\n"
	text := strings.Replace(d.text(), cluster, cluster+"  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: "+kind+", name: test}\n", 1)
	return text + fmt.Sprintf("---\n{apiVersion: controlplane.cluster.x-k8s.io/v1alpha3, kind: %s, metadata: {name: test}, spec: {replicas: 3, version: v1.34.3, %s}}\n", kind, spec)
}

// withBootstrap gives a manifest's MachineDeployment a bootstrap template.
func withBootstrap(text, kind, spec string) string {
	const version = "      version: v1.34.3\n"
	text = strings.Replace(text, version, version+"      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: "+kind+", name: test}}\n", 1)
	return text + fmt.Sprintf("---\n{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: %s, metadata: {name: test}, spec: {template: {spec: {%s}}}}\n", kind, spec)
}

func (d *draft) report(text string) *doctor.Report {
	d.world.T.Helper()
	report, err := d.examineText(text)
	d.world.Must(err)
	return report
}

func TestTheDoctorCountsTheMachinesOfEachControlPlane(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		d.cluster.Endpoint().Host = "198.18.64.9"
		for _, plane := range [][2]string{
			{"TalosControlPlane", "infrastructureTemplate: " + templateRef},
			{"KThreesControlPlane", "infrastructureTemplate: " + templateRef},
			{"KThreesControlPlane", "machineTemplate: {infrastructureRef: " + templateRef + "}"},
			{"RKE2ControlPlane", "infrastructureRef: " + templateRef},
			{"RKE2ControlPlane", "machineTemplate: {spec: {infrastructureRef: " + templateRef + "}}"},
		} {
			report := d.report(withControlPlane(d, plane[0], plane[1]))
			wantText(w, fmt.Sprint(report.Passed), plane[0]+" default/test its settings work, and there is room for 3 new machines")
			want(w, "findings", summary(report), "")
		}
		wantText(w, summary(d.report(withControlPlane(d, "OtherControlPlane", "hosts: "+templateRef))), "Unchecked [OtherControlPlane default/test]")

		d = newDraft(w, 1)
		wantText(w, summary(d.report(withControlPlane(d, "KamajiControlPlane", ""))), "Fault", "set spec.externalManagedControlPlane")
		d.cluster.(*infrav1.ProxmoxCluster).Spec.ExternalManagedControlPlane = true
		report := d.report(withControlPlane(d, "KamajiControlPlane", ""))
		wantText(w, fmt.Sprint(report.Passed), "needs no machines")
		want(w, "findings with Kamaji", summary(report), "")
	})
}

func TestTheDoctorFindsTalosSetUpsThatCannotWork(t *testing.T) {
	const vip = `strategicPatches: ["machine: {network: {interfaces: [{interface: eth0, vip: {ip: 198.18.64.9}}]}}"]`
	type site = infrav1.ProxmoxClusterSpec
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		for _, c := range []struct {
			plane, workers, says string
			edit                 func(*site, *vmSettings)
		}{
			{plane: vip},
			{plane: vip + ", hostname: {source: InfrastructureName}", workers: "hostname: {source: MachineName}"},
			{plane: `strategicPatches: ["machine: {}\n---\n{kind: Layer2VIPConfig, name: 198.18.64.9}"]`},
			{plane: "", says: "Warning no Talos patch has a vip"},
			{plane: vip + ", hostname: {source: MachineName}", says: "Fault hostname.source is MachineName"},
			{plane: vip + ", configPatches: [{op: add, path: /machine/network/hostname, value: a}]", says: "Fault a Talos patch sets the host name a"},
			{plane: vip, workers: `strategicPatches: ["{kind: HostnameConfig, hostname: a}"]`, says: "which all its machines would share"},
			{plane: vip + ", talosVersion: v1.11, configPatches: [{op: remove, path: /a}]"},
			{plane: vip + ", talosVersion: v1.12, configPatches: [{op: remove, path: /a}]", says: "Fault it has configPatches"},
			{plane: vip + ", configPatches: [{op: remove, path: /a}]", says: "Warning it has configPatches"},
			{plane: vip, workers: vip, says: "Fault its Talos configuration has a vip"},
			{plane: vip, workers: "generateType: controlplane", says: "Fault its Talos configuration has the generateType controlplane"},
			{plane: `strategicPatches: ["a: ["]`, says: "Fault item 1 of its strategicPatches"},
			{plane: "configPatches: [{op: add, path: /machine/network/interfaces, value: [{vip: {ip: 198.18.64.8}}]}]", says: "Fault the endpoint is 198.18.64.9, but Talos would hold the vip 198.18.64.8"},
			{plane: vip, says: "Fault the endpoint is left for Nodeyard to choose", edit: func(c *site, _ *vmSettings) { c.ControlPlaneEndpoint.Host = "" }},
			{plane: vip, says: "Fault the vip 198.18.64.9 is an address that", edit: func(c *site, _ *vmSettings) {
				c.ControlPlaneEndpoint.Host, c.IPv4Config.Addresses = "api.test", []string{"198.18.64.9-198.18.64.30"}
			}},
			{plane: vip, says: "Warning its machines use DHCP", edit: func(c *site, _ *vmSettings) { c.IPv4Config = nil }},
			{plane: vip, says: "Fault its machines use DHCP", edit: func(c *site, m *vmSettings) { c.IPv4Config, m.Checks.SkipQemuGuestAgent = nil, true }},
			{plane: vip, edit: func(_ *site, m *vmSettings) {
				m.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Routes: []infrav1.ProxmoxRoute{{To: "10.0.0.0/8"}}}}
			}},
			{plane: vip, says: "a Talos machine config", edit: func(_ *site, m *vmSettings) { m.CloudConfig = &infrav1.CloudConfig{PreCommands: []string{"true"}} }},
		} {
			d := newDraft(w, 2)
			if d.cluster.Endpoint().Host = "198.18.64.9"; c.edit != nil {
				c.edit(&d.cluster.(*infrav1.ProxmoxCluster).Spec, &d.machine.(*infrav1.ProxmoxMachine).Spec.ProxmoxMachineSettings)
			}
			text := withControlPlane(d, "TalosControlPlane", "infrastructureTemplate: "+templateRef+", controlPlaneConfig: {controlplane: {"+c.plane+"}}")
			findings := d.report(withBootstrap(text, "TalosConfigTemplate", c.workers)).Findings
			if wantText(w, fmt.Sprint(findings), c.says); c.says == "" && len(findings) > 0 {
				w.T.Errorf("%s: %v", c.plane, findings)
			}
		}
	})
}

func TestTheDoctorNamesAJinjaVariableThatWouldBeMissing(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		d.machine.(*infrav1.ProxmoxMachine).Spec.CloudConfig = &infrav1.CloudConfig{PreCommands: []string{"true"}}
		for kind, field := range map[string]string{"KubeadmConfigTemplate": "preKubeadmCommands", "KThreesConfigTemplate": "preK3sCommands", "RKE2ConfigTemplate": "preRKE2Commands"} {
			verdict := func(command string) string {
				return summary(d.report(withBootstrap(d.text(), kind, fmt.Sprintf("%s: [%q]", field, command))))
			}
			want(w, kind, verdict("a\n{% if true %}echo {{ ds.meta_data.instance_id }}{% endif %}"), "")
			wantText(w, verdict("a\necho {{ ds.meta_data.rack }}"), "Fault [MachineDeployment default/md-0]", "ds.meta_data.rack")
		}
	})
}

func TestTheDoctorReadsBootstrapDataInSecrets(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		const version = "      version: v1.34.3\n"
		secret := func(variable string) string {
			return `---
{apiVersion: v1, kind: Secret, metadata: {name: more}, stringData: {value: "## template: jinja\n#cloud-config\nruncmd: ['echo {{ ds.meta_data.` + variable + ` }}']"}}`
		}
		const file = "files: [{path: /a, contentFrom: {secret: {name: more, key: value}}}]"
		for _, text := range []string{
			withBootstrap(d.text(), "KubeadmConfigTemplate", file),
			withBootstrap(d.text(), "OtherConfigTemplate", file),
			strings.Replace(d.text(), version, version+"      bootstrap: {dataSecretName: more}\n", 1),
		} {
			wantText(w, summary(d.report(text)), "Unchecked [MachineDeployment default/md-0]", "the key value of Secret more")
			wantText(w, summary(d.report(text+secret("rack"))), "Fault [MachineDeployment default/md-0]", "ds.meta_data.rack")
			want(w, "findings", summary(d.report(text+secret("zone"))), "")
		}
	})
}

const (
	oldTopology = `{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: test}, spec: {topology: {
  class: test, version: v1.34.3, controlPlane: {replicas: 3}, variables: [{name: id, value: 9000}]}}}
`
	oldClass = `---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: test}
spec:
  infrastructure: {ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxClusterTemplate, name: test}}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: test}
    machineInfrastructure: {ref: ` + templateRef + `}
  variables: [{name: id, required: false, schema: {openAPIV3Schema: {type: integer}}}]
  patches:
    - name: id
      enabledIf: "{{ if .id }}true{{ end }}"
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxMachineTemplate, matchResources: {controlPlane: true}}
          jsonPatches: [{op: add, path: /spec/template/spec/templateID, valueFrom: {variable: id}}]
---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, metadata: {name: test}, spec: {template: {spec: {kubeadmConfigSpec: {}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxClusterTemplate
metadata: {name: test}
spec: {template: {spec: {credentialsRef: {name: test}, controlPlaneEndpoint: {host: 198.18.64.9, port: 6443}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata: {name: test}
spec: {template: {spec: {numCores: 2}}}
---
`
)

func TestTheDoctorPassesNothingThatItHasNotChecked(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		documents := d.documents()
		class := oldClass + documents[0]
		report := d.report(oldTopology + class)
		wantText(w, fmt.Sprint(report.Passed), "KubeadmControlPlane default/test its settings work, and there is room for 3 new machines")
		want(w, "findings of a v1beta1 topology", summary(report), "")

		without := func(i int) string { return strings.Replace(d.text(), documents[i], "", 1) }
		for text, says := range map[string]string{
			class: "Unchecked [ClusterClass default/test]: no Cluster uses this class",
			strings.Replace(oldTopology, "9000", "1234", 1) + class:                                               "Fault [KubeadmControlPlane default/test]: Proxmox shows no template with the VMID 1234",
			strings.Replace(oldTopology, "{name: id, value: 9000}", "", 1) + class:                                "ProxmoxMachineTemplate test is still incomplete after its class's patches",
			strings.Replace(oldTopology, "class: test", "class: other", 1) + class:                                "Unchecked [Cluster default/test]: ClusterClass other is not in the files",
			oldTopology + strings.Replace(class, "{variable: id}", "{variable: a}", 1):                            "Fault [ClusterClass default/test]: Cluster API would refuse it",
			strings.Replace(d.text(), "      templateID: 9000\n", "", 1):                                          "Fault [MachineDeployment default/md-0]: ProxmoxMachineTemplate test is incomplete",
			strings.Replace(d.text(), "        kind: ProxmoxMachineTemplate", "        kind: ProxmoxTemplate", 1): "Unchecked [MachineDeployment default/md-0]: ProxmoxTemplate is no kind",
			without(2): "Unchecked [MachineDeployment default/md-0]: Cluster test is not in the files",
			without(3): "Unchecked [MachineDeployment default/md-0]: ProxmoxMachineTemplate test is not in the files",
			d.text() + "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: md-0}, spec: {replicas: 2}}": "it is given twice (draft.yaml, line",
			d.text() + "---\n{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: a}}":          "no Cluster refers to this control plane",
		} {
			wantText(w, summary(d.report(text)), says)
		}
	})
}

func TestTheDoctorChecksIONOSsFirstVersionAsItWouldBeConverted(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 2)
		text := strings.Replace(d.text(), d.documents()[3], `apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {name: test}
spec: {template: {spec: {sourceNode: pve1, templateID: 9000, network: {default: {bridge: vmbr0, model: virtio}}}}}
`, 1)
		report := d.report(text)
		wantText(w, fmt.Sprint(report), "there is room for 2 new machines", "Warning Nodeyard does not serve IONOS's v1alpha1")
		want(w, "faults", summary(report), "")
		wantText(w, summary(d.report(strings.Replace(text, "vmbr0", "vmbr9", 1))), "Fault", `needs the bridge "vmbr9"`)
	})
}
