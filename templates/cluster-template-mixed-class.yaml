# A cluster of the class nodeyard-mixed, with WORKER_MACHINE_COUNT workers on each of the four back
# ends. Remove the workers, Secret and variables of any that you lack.
# It uses, and ERASES, devices at Hivelocity that have the tags caphv-use=allow and
# caphvlabel:deviceType=TYPE.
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
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-maas
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: |-
    ${MAAS_API_KEY}
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-hivelocity
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  HIVELOCITY_API_KEY: |-
    ${HIVELOCITY_API_KEY}
  # Hivelocity's own API needs neither this nor the certificate.
  HIVELOCITY_API_URL: ${HIVELOCITY_API_URL:=""}
data:
  HIVELOCITY_CA_CERT: ${HIVELOCITY_CA_CERT_BASE64:=""}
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
      name: nodeyard-mixed
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - name: proxmox
          class: proxmox
          replicas: ${WORKER_MACHINE_COUNT}
        - name: maas
          class: maas
          replicas: ${WORKER_MACHINE_COUNT}
        - name: hivelocity
          class: hivelocity
          replicas: ${WORKER_MACHINE_COUNT}
          failureDomain: "${HIVELOCITY_REGION}"
        - name: kubemark
          class: kubemark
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
      - name: maasCredentials
        value: ${CLUSTER_NAME}-maas
      - name: maasMachine
        value:
          image: |-
            ${WORKER_MACHINE_IMAGE}
          minCPU: ${WORKER_MACHINE_MINCPU:=0}
          minMemory: ${WORKER_MACHINE_MINMEMORY:=0}
          # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
          diskErase: ${WORKER_DISK_ERASE:=Auto}
          resourcePool: |-
            ${WORKER_MACHINE_RESOURCEPOOL:= }
          # Each part of "${WORKER_MACHINE_TAG:= }" between commas becomes one item of plain text.
          tags: ${WORKER_MACHINE_TAG/${WORKER_MACHINE_TAG:=-}/
            - |- #} []
              ${WORKER_MACHINE_TAG//,/
            - |-
              }
      - name: hivelocityCredentials
        value: ${CLUSTER_NAME}-hivelocity
      - name: hivelocityMachine
        value:
          image: |-
            ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
          deviceType: "${HIVELOCITY_WORKER_DEVICE_TYPE}"
          sshKey: |-
            ${HIVELOCITY_SSH_KEY}
      - name: hivelocityInstallOnUbuntu
        value: true
      - name: kubemarkMachine
        value:
          runtime: !!str ${KUBEMARK_RUNTIME:=""}
          numCores: ${KUBEMARK_CORES:=0}
          memoryCapacity: !!str ${KUBEMARK_MEMORY:=""}
