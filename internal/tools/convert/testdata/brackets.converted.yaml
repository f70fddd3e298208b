apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata: {name: workers}
spec: {template: {spec: {sourceNode: pve1, templateID: 9000, network: {networkDevices: [{name: net0, bridge: vmbr0, model: virtio}]}, metadataSettings: {providerIDInjection: false}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachine
metadata: {name: mixed}
spec:
  templateID: 9000
  metadataSettings: { providerIDInjection: true }
  network:
    networkDevices:
    - name: net0
      bridge: vmbr0
    # Storage.
    - {name: net1, bridge: vmbr1, ipPoolRef: [{kind: InClusterIPPool, name: four}]}
    # fast
---
{
  "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
  "kind": "ProxmoxMachine",
  "metadata": {"name": "json"},
  "spec": {
    "providerID": "proxmox://6f3c1e0a-0000-4000-8000-000000000001",
    "virtualMachineID": 104,
    "allowedNodes": ["pve1"],
    "templateID": 9000,
    "checks": {"skipQemuGuestAgent": true},
    "network": {
      "networkDevices": [{
        "name": "net0",
        "bridge": "vmbr0"
      }]
    },
    "metadataSettings": {"providerIDInjection": false}
  }
}
