package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// oldProvider is what one of the earlier providers leaves on a running cluster. Its functions
// return an object's spec and status as YAML, given the one with which Nodeyard made the example.
type oldProvider struct {
	backend, kindPrefix string
	// name is its own in clusterctl, and crds is their folder in the reference data.
	name, namespace, crds string
	version, contract     string
	cluster               func(infrav1.Cluster) string
	machine               func(infrav1.Machine) string
	templateSpec          string
	// editCRD, if set, turns a CRD of the reference data into that of an earlier release.
	editCRD func(*apiextensionsv1.CustomResourceDefinition)
	// unmark makes the simulator's instances what that provider would have made.
	unmark func(u user, machines []infrav1.Machine)
}

const since = `lastTransitionTime: "2026-01-01T00:00:00Z"`

func internalIP(m infrav1.Machine) string {
	addresses := m.SharedStatus().Addresses
	return addresses[slices.IndexFunc(addresses, func(a clusterv1.MachineAddress) bool { return a.Type == clusterv1.MachineInternalIP })].Address
}

func editSite[Site any](u user, backend string, edit func(*Site)) {
	u.Helper()
	path, site := filepath.Join(string(u.folder), "simulators", backend+".json"), new(Site)
	stored, err := os.ReadFile(path)
	u.must(errors.Join(err, json.Unmarshal(stored, site)))
	edit(site)
	stored, err = json.Marshal(site)
	u.must(errors.Join(err, os.WriteFile(path, stored, 0o600)))
}

const ionosVM = `sourceNode: pve1, templateID: 9000, full: true, format: raw, numSockets: 1, numCores: 2, memoryMiB: 4096,
  disks: {bootVolume: {disk: scsi0, sizeGb: 40}}, network: {networkDevices: [{name: net0, bridge: vmbr0, model: virtio, defaultIPv4: true}]}`

var ionos = oldProvider{
	backend: "proxmox", kindPrefix: "Proxmox", name: "proxmox", namespace: "capmox-system", crds: "proxmox/capmox/crds", version: "v1alpha2", contract: "v1beta2",
	templateSpec: ionosVM,
	cluster: func(c infrav1.Cluster) string {
		return fmt.Sprintf(`
spec:
  controlPlaneEndpoint: {host: %s, port: 6443}
  allowedNodes: [pve1, pve2, pve3]
  ipv4Config: {addresses: [198.18.64.11-198.18.64.40], prefix: 20, gateway: 198.18.64.1}
  dnsServers: [198.18.64.1]
  credentialsRef: {name: proxmox-credentials}
status:
  initialization: {provisioned: true}
  inClusterIPPoolRef: [{name: proxmox-v4-icip}]
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", %[2]s}
    - {type: ProxmoxAvailable, status: "True", reason: Provisioned, message: "", %[2]s}
`, c.Endpoint().Host, since)
	},
	machine: func(m infrav1.Machine) string {
		return fmt.Sprintf(`
spec: {%s, providerID: %q, virtualMachineID: %s}
status:
  initialization: {provisioned: true}
  bootstrapDataProvided: true
  vmStatus: ready
  proxmoxNode: %s
  addresses: [{type: Hostname, address: %s}, {type: InternalIP, address: %[6]s}]
  ipAddresses: [{net: net0, ipv4: [%[6]s]}, {net: default, ipv4: [%[6]s]}]
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", %[7]s}
    - {type: VirtualMachineProvisioned, status: "True", reason: Provisioned, message: "", %[7]s}
`, ionosVM, m.Binding().ProviderID, m.GetClaim().ID, m.SharedStatus().Instance.Host, m.GetName(), internalIP(m), since)
	},
	unmark: func(u user, machines []infrav1.Machine) {
		editSite(u, "proxmox", func(site *simproxmox.Site) {
			for _, m := range machines {
				config := site.VMs[int(m.(*infrav1.ProxmoxMachine).Spec.VirtualMachineID)].Config
				config["tags"] = "ip_net0_" + internalIP(m)
				delete(config, "description")
			}
		})
	},
}

// The example, whose bootstrap data these machines have, reads the provider ID from the meta-data.
const ionos07VM = `metadataSettings: {providerIDInjection: true}, sourceNode: pve1, templateID: 9000, full: true, format: raw, numSockets: 1, numCores: 2, memoryMiB: 4096,
  disks: {bootVolume: {disk: scsi0, sizeGb: 40}}, network: {default: {bridge: vmbr0, model: virtio}}`

var ionos07 = oldProvider{
	backend: "proxmox", kindPrefix: "Proxmox", name: "proxmox", namespace: "capmox-system", crds: ionos.crds, version: "v1alpha1", contract: "v1beta1",
	templateSpec: ionos07VM, editCRD: onlyV1alpha1, unmark: ionos.unmark,
	cluster: func(c infrav1.Cluster) string {
		spec, _, _ := strings.Cut(ionos.cluster(c), "\nstatus:")
		return fmt.Sprintf(`%s
status:
  ready: true
  inClusterIpPoolRef: [{name: proxmox-v4-icip}]
  conditions:
    - {type: Ready, status: "True", %[2]s}
    - {type: ClusterReady, status: "True", %[2]s}
`, spec, since)
	},
	machine: func(m infrav1.Machine) string {
		return fmt.Sprintf(`
spec: {%s, providerID: %q, virtualMachineID: %s}
status:
  ready: true
  bootstrapDataProvided: true
  vmStatus: ready
  proxmoxNode: %s
  addresses: [{type: Hostname, address: %s}, {type: InternalIP, address: %[6]s}]
  ipAddresses: {net0: {ipv4: %[6]s}}
  conditions:
    - {type: Ready, status: "True", %[7]s}
    - {type: VMProvisioned, status: "True", %[7]s}
`, ionos07VM, m.Binding().ProviderID, m.GetClaim().ID, m.SharedStatus().Instance.Host, m.GetName(), internalIP(m), since)
	},
}

const spectroHost = `image: custom/kubernetes, minCPU: 2, minMemory: 4096, tags: [kubernetes]`

var spectro = oldProvider{
	backend: "maas", kindPrefix: "Maas", name: "maas", namespace: "capmaas-system", crds: "maas/capmaas/v0.9.0/crds", version: "v1beta1", contract: "v1beta2",
	templateSpec: spectroHost,
	cluster: func(c infrav1.Cluster) string {
		return fmt.Sprintf(`
spec: {dnsDomain: maas, failureDomains: [az1, az2, az3], controlPlaneEndpoint: {host: %[1]s, port: 6443}}
status:
  ready: true
  initialization: {provisioned: true}
  network: {dnsName: %[1]s}
  failureDomains: [{name: az1, controlPlane: true}, {name: az2, controlPlane: true}, {name: az3, controlPlane: true}]
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", %[2]s}
    - {type: LoadBalancerReady, status: "True", reason: Ready, message: "", %[2]s}
`, c.Endpoint().Host, since)
	},
	machine: func(m infrav1.Machine) string {
		return fmt.Sprintf(`
spec: {%s, providerID: %q, systemID: %q, failureDomain: %s}
status:
  ready: true
  initialization: {provisioned: true}
  machineState: Deployed
  machinePowered: true
  hostname: %s
  addresses: [{type: ExternalIP, address: %[6]s}, {type: InternalIP, address: %[6]s}]
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", %[7]s}
    - {type: MachineDeployed, status: "True", reason: Deployed, message: "", %[7]s}
`, spectroHost, m.Binding().ProviderID, m.GetClaim().ID, m.SharedStatus().FailureDomain, m.SharedStatus().Instance.Hostname, internalIP(m), since)
	},
	unmark: func(u user, _ []infrav1.Machine) {
		editSite(u, "maas", func(site *simmaas.Site) {
			for _, host := range site.Hosts {
				host.AgentName, host.Annotations = "", nil
			}
		})
	},
}

const caphvDevice = `imageName: ubuntu-22.04, deviceSelector: {matchLabels: {deviceType: general}}`

var caphv = oldProvider{
	backend: "hivelocity", kindPrefix: "Hivelocity", name: "hivelocity-hivelocity", namespace: "capi-hivelocity-system", crds: "hivelocity/crds", version: "v1alpha1", contract: "v1beta1",
	templateSpec: caphvDevice,
	cluster: func(c infrav1.Cluster) string {
		return fmt.Sprintf(`
spec:
  controlPlaneEndpoint: {host: %s, port: 6443}
  controlPlaneRegion: LAX2
  hivelocitySecretRef: {name: hivelocity-credentials, key: HIVELOCITY_API_KEY}
status:
  ready: true
  failureDomains: {LAX2: {controlPlane: true}}
  conditions:
    - {type: Ready, status: "True", %[2]s}
    - {type: CredentialsAvailable, status: "True", %[2]s}
    - {type: TargetClusterSecretReady, status: "True", %[2]s}
`, c.Endpoint().Host, since)
	},
	machine: func(m infrav1.Machine) string {
		return fmt.Sprintf(`
spec: {%s, providerID: %q, status: {provisioningState: provisioned}}
status:
  ready: true
  region: LAX2
  powerState: "ON"
  addresses: [{type: InternalIP, address: %[3]s}, {type: ExternalIP, address: %[3]s}]
  conditions:
    - {type: Ready, status: "True", %[4]s}
    - {type: DeviceAssociateSucceeded, status: "True", %[4]s}
    - {type: DeviceProvisioningSucceeded, status: "True", %[4]s}
`, caphvDevice, m.Binding().ProviderID, internalIP(m), since)
	},
	unmark: func(u user, machines []infrav1.Machine) {
		editSite(u, "hivelocity", func(site *simhivelocity.Site) {
			for _, m := range machines {
				device := site.Devices[slices.IndexFunc(site.Devices, func(d *simhivelocity.Device) bool { return fmt.Sprint(d.ID) == m.GetClaim().ID })]
				device.Tags = slices.DeleteFunc(device.Tags, func(tag string) bool { return strings.HasPrefix(tag, "nodeyard-") })
				device.Tags = append(device.Tags, "caphv-cluster-name=hivelocity", "caphv-machine-type=worker", "caphv-cluster-hivelocity=owned")
				device.Tenancy, device.Script = simhivelocity.Tenancy{}, strings.Replace(device.Script, "# nodeyard install", "#", 1)
			}
		})
	},
}
