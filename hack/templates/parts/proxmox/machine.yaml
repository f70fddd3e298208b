sourceNode: !!str ${PROXMOX_SOURCENODE:=""}
templateID: ${TEMPLATE_VMID}
<% if or .ubuntu .talos %>
pool: |-
  ${PROXMOX_POOL:= }
<% else %>
<%/* An empty pool would differ from the templates that these flavors made before they had one, which cannot be changed. */%>
<% part "if-set" "variable" "PROXMOX_POOL" "lines" "pool: |-\n  " %>
<% end %>
numSockets: ${NUM_SOCKETS:=1}
numCores: ${NUM_CORES:=2}
memoryMiB: ${MEMORY_MIB:=4096}
disks:
  bootVolume:
    disk: ${BOOT_VOLUME_DEVICE:=scsi0}
    sizeGb: ${BOOT_VOLUME_SIZE:=40}
network:
  networkDevices:
    - name: net0
      bridge: "${BRIDGE:=vmbr0}"
      <% if .dhcp %>
      dhcp4: true
      <% end %>
startAtBoot: true
