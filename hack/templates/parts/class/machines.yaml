apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: <% .backend.Kind %>MachineTemplate
metadata:
  name: <% .name %>
spec:
  template:
    spec:
      <% if eq .backend.Name "proxmox" %>
      numSockets: 1
      numCores: 2
      memoryMiB: 4096
      disks:
        bootVolume: {disk: scsi0, sizeGb: 40}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
      startAtBoot: true
      <% else %>
      image: ubuntu/noble
      minCPU: 2
      minMemory: 4096
      diskErase: Auto
      <% end %>
---
<% part "reboot" %>
