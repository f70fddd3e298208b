# A cluster of the class nodeyard-proxmox, with static addresses. Without CONTROL_PLANE_ENDPOINT_IP,
# kube-vip holds an address from NODE_IP_RANGES.
# A size of 0 or an empty text leaves the setting to the class.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-proxmox
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  url: "${PROXMOX_URL}"
  token: |-
    ${PROXMOX_TOKEN}
  secret: |-
    ${PROXMOX_SECRET}
  insecure: "${PROXMOX_INSECURE:=false}"
data:
  # The output of `base64 -w0 /etc/pve/pve-root-ca.pem`, unless the hosts have public certificates.
  root_ca: ${PROXMOX_ROOT_CA_BASE64:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  topology:
    classRef:
      name: nodeyard-proxmox
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - name: md-0
          class: proxmox
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: endpointHost
        value: !!str ${CONTROL_PLANE_ENDPOINT_IP:=""}
      - name: kubeVIP
        value:
          image: "${KUBE_VIP_IMAGE}"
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
          numCores: ${NUM_CORES:=0}
          memoryMiB: ${MEMORY_MIB:=0}
          bootDisk: !!str ${BOOT_VOLUME_DEVICE:=""}
          bootDiskGiB: ${BOOT_VOLUME_SIZE:=0}
          bridge: !!str ${BRIDGE:=""}
      - name: proxmoxSSHKeys
        # Each part of "${VM_SSH_KEYS:= }" between commas becomes one item of plain text.
        value: ${VM_SSH_KEYS/${VM_SSH_KEYS:=-}/
          - |- #} []
            ${VM_SSH_KEYS//,/
          - |-
            }
