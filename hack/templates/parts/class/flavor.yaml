<%/* A Cluster of the class. It takes the back ends controlPlane and workers. */%>
<% $class := print "nodeyard-on-" .controlPlane.Name %>
<% $proxmox := eq .controlPlane.Name "proxmox" %>
<% $maas := eq .workers.Name "maas" %>
# Cluster API must be installed with CLUSTER_TOPOLOGY=true. docs/reference/class-variables.md lists what else the Cluster can set.
<% if $proxmox %>
<% part "proxmox/secret" %>
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxImage
metadata:
  name: ${CLUSTER_NAME}-ubuntu
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-proxmox
  url: "${PROXMOX_IMAGE_URL}"
  checksum: "${PROXMOX_IMAGE_CHECKSUM}"
  storage: "${PROXMOX_IMAGE_STORAGE:=local-lvm}"
  <% part "if-set" "variable" "PROXMOX_POOL" "lines" "pool: |-\n  " %>
---
<% end %>
<% if $maas %>
<% part "maas/secret" %>
---
<% end %>
<% part "cluster" %>
  topology:
    classRef:
      name: <% $class %>
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      <% part "class/drain" %>
      <% if not $proxmox %>
      variables:
        overrides:
          - name: maasDiskErase
            # MAAS erases every disk of a host that is released, data disks too.
            value: ${CONTROL_PLANE_DISK_ERASE:=Secure}
          - name: maasMinCPU
            value: ${CONTROL_PLANE_MACHINE_MINCPU:=2}
          - name: maasMinMemoryMiB
            value: ${CONTROL_PLANE_MACHINE_MINMEMORY:=4096}
          - name: maasTags
            <% part "list" "field" "value" "variable" "CONTROL_PLANE_MACHINE_TAG" %>
          <% part "class/text" "name" "maasPool" "variable" "CONTROL_PLANE_MACHINE_RESOURCEPOOL" %>
          <% part "class/text" "name" "maasImage" "variable" "CONTROL_PLANE_MACHINE_IMAGE" %>
      <% end %>
    workers:
      machineDeployments:
        - name: md-0
          class: <% .workers.Name %>
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" .workers "name" (print $class "-" .workers.Name) %>
    variables:
      <% if $proxmox %>
      - name: proxmoxCredentials
        value: ${CLUSTER_NAME}-proxmox
      - name: proxmoxImage
        value:
          name: ${CLUSTER_NAME}-ubuntu
      - name: proxmoxIPv4
        value:
          addresses: ${NODE_IP_RANGES}
          prefix: ${IP_PREFIX}
          gateway: "${GATEWAY}"
      - name: proxmoxDNSServers
        value: ${DNS_SERVERS}
      <% part "class/text" "name" "proxmoxPool" "variable" "PROXMOX_POOL" %>
      <% part "class/value" "name" "proxmoxHosts" "variable" "ALLOWED_NODES" %>
      <% part "class/value" "name" "proxmoxSockets" "variable" "NUM_SOCKETS" %>
      <% part "class/value" "name" "proxmoxCores" "variable" "NUM_CORES" %>
      <% part "class/value" "name" "proxmoxMemoryMiB" "variable" "MEMORY_MIB" %>
      <% part "class/text" "name" "proxmoxBootDisk" "variable" "BOOT_VOLUME_DEVICE" %>
      <% part "class/value" "name" "proxmoxDiskGiB" "variable" "BOOT_VOLUME_SIZE" %>
      <% part "class/text" "name" "proxmoxBridge" "variable" "BRIDGE" %>
      <% end %>
      <% if $maas %>
      - name: maasCredentials
        value: ${CLUSTER_NAME}-maas
      # Without WORKER_MACHINE_IMAGE, this is "${UBUNTU_IMAGE:=ubuntu/noble}".
      - name: maasImage
        value: |-
          ${WORKER_MACHINE_IMAGE:=${UBUNTU_IMAGE:=ubuntu/noble}}
      - name: maasDiskErase
        # Auto erases a worker with one disk, and spares one with more. Secure erases data disks too.
        value: ${WORKER_DISK_ERASE:=Auto}
      <% part "class/text" "name" "maasPool" "variable" "WORKER_MACHINE_RESOURCEPOOL" %>
      <% part "class/list" "name" "maasTags" "variable" "WORKER_MACHINE_TAG" %>
      <% part "class/value" "name" "maasMinCPU" "variable" "WORKER_MACHINE_MINCPU" %>
      <% part "class/value" "name" "maasMinMemoryMiB" "variable" "WORKER_MACHINE_MINMEMORY" %>
      <% end %>
      <% if not $proxmox %>
      <% part "class/text" "name" "maasDNSDomain" "variable" "MAAS_DNS_DOMAIN" %>
      <% part "class/list" "name" "maasZones" "variable" "MAAS_ZONES" %>
      <% part "class/text" "name" "endpointHost" "variable" "CONTROL_PLANE_ENDPOINT_HOST" %>
      <% end %>
      <% part "class/text" "name" "endpointHost" "variable" "CONTROL_PLANE_ENDPOINT_IP" %>
      <% part "class/text" "name" "kubeVIPImage" "variable" "KUBE_VIP_IMAGE" %>
      <% part "class/text" "name" "kubeVIPInterface" "variable" ($proxmox | ternary "VIP_NETWORK_INTERFACE" "KUBE_VIP_INTERFACE") %>
      <% part "class/text" "name" "cni" "variable" "CNI" %>
      <% part "class/text" "name" "cniChecksum" "variable" "CNI_CHECKSUM" %>
      <% part "class/text" "name" "kubernetesPackages" "variable" "KUBERNETES_PACKAGES" %>
      <% part "class/value" "name" "controlPlaneMaxSurge" "variable" "CONTROL_PLANE_MAX_SURGE" %>
      <% part "class/list" "name" "sshKeys" "variable" "VM_SSH_KEYS" %>
