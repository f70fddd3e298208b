apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {name: workers}
spec: {template: {spec: {sourceNode: pve1, templateID: 9000, network: {default: {bridge: vmbr0, model: virtio}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachine
metadata: {name: mixed}
spec:
  templateID: 9000
  metadataSettings: { providerIDInjection: true }
  network:
    default:
      bridge: vmbr0
    additionalDevices: [
      # Storage.
      {name: net1, bridge: vmbr1, ipv4PoolRef: {kind: InClusterIPPool, name: four}}, # fast
    ]
---
{
  "apiVersion": "infrastructure.cluster.x-k8s.io/v1alpha1",
  "kind": "ProxmoxMachine",
  "metadata": {"name": "json"},
  "spec": {
    "providerID": "proxmox://6f3c1e0a-0000-4000-8000-000000000001",
    "virtualMachineID": 104,
    "target": "pve1",
    "templateID": 9000,
    "checks": {"skipCloudInitStatus": false, "skipQemuGuestAgent": true},
    "network": {
      "default": {
        "bridge": "vmbr0"
      }
    }
  }
}
