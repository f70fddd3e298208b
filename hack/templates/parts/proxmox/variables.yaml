- name: endpointHost
  value: !!str ${CONTROL_PLANE_ENDPOINT_IP:=""}
- name: kubeVIP
  value:
    image: "${KUBE_VIP_IMAGE:=<% kubeVIPImage %>}"
    interface: !!str ${VIP_NETWORK_INTERFACE:=""}
- name: proxmoxCredentials
  value: ${CLUSTER_NAME}-proxmox
- name: proxmoxHosts
  value: ${ALLOWED_NODES:=[]}
- name: proxmoxIPv4
  value:
    addresses: ${NODE_IP_RANGES}
    prefix: ${IP_PREFIX}
    gateway: "${GATEWAY}"
- name: proxmoxDNSServers
  value: ${DNS_SERVERS}
- name: proxmoxMachine
  value:
    templateID: ${TEMPLATE_VMID}
    <% part "if-set" "variable" "PROXMOX_POOL" "lines" "pool: |-\n  " %>
    <% part "if-set" "variable" "NUM_SOCKETS" "lines" "numSockets: " %>
    numCores: ${NUM_CORES:=0}
    memoryMiB: ${MEMORY_MIB:=0}
    bootDisk: !!str ${BOOT_VOLUME_DEVICE:=""}
    bootDiskGiB: ${BOOT_VOLUME_SIZE:=0}
    bridge: !!str ${BRIDGE:=""}
- name: proxmoxSSHKeys
  <% part "list" "field" "value" "variable" "VM_SSH_KEYS" %>
