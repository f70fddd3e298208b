# A Talos cluster on Proxmox VE with static addresses, whose API endpoint is a virtual IP that Talos holds.
# It needs Talos's bootstrap and control-plane providers, and no cloud controller. See docs/guides/talos.md.
# TEMPLATE_VMID is a template made from the nocloud disk image of Talos 1.12 or later.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet.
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
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: TalosControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: ProxmoxCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-proxmox
  controlPlaneEndpoint:
    host: "${CONTROL_PLANE_ENDPOINT_IP}"
    port: 6443
  allowedNodes: ${ALLOWED_NODES:=[]}
  ipv4Config:
    addresses: ${NODE_IP_RANGES}
    prefix: ${IP_PREFIX}
    gateway: "${GATEWAY}"
  dnsServers: ${DNS_SERVERS}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: ${CONTROL_PLANE_MAX_SURGE:=1}
  infrastructureTemplate:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: ProxmoxMachineTemplate
    name: ${CLUSTER_NAME}-control-plane
  controlPlaneConfig:
    controlplane:
      # Set no host name here. The provider removes an etcd member whose name is not the one that Nodeyard reports.
      generateType: controlplane
      talosVersion: "${TALOS_VERSION:=v1.12}"
      strategicPatches:
        - |
          apiVersion: v1alpha1
          kind: Layer2VIPConfig
          name: "${CONTROL_PLANE_ENDPOINT_IP}"
          link: "${VIP_NETWORK_INTERFACE:=eth0}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      sourceNode: !!str ${PROXMOX_SOURCENODE:=""}
      templateID: ${TEMPLATE_VMID}
      pool: |-
        ${PROXMOX_POOL:= }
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
      startAtBoot: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: ${CLUSTER_NAME}
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${WORKER_MAX_SURGE:=1}
        maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=0}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: TalosConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
kind: TalosConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      generateType: worker
      talosVersion: "${TALOS_VERSION:=v1.12}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      sourceNode: !!str ${PROXMOX_SOURCENODE:=""}
      templateID: ${TEMPLATE_VMID}
      pool: |-
        ${PROXMOX_POOL:= }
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
      startAtBoot: true
---
# An unhealthy machine is rebooted once. docs/guides/health-checks.md explains the times.
# If that does not help, a worker is replaced. TalosControlPlane replaces a Machine only when you delete it.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchExpressions:
      - {key: cluster.x-k8s.io/control-plane, operator: Exists}
  checks:
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 2
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: RebootRemediationTemplate
      name: ${CLUSTER_NAME}-control-plane
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: ${CLUSTER_NAME}-md-0
  checks:
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: ${WORKER_MAX_UNHEALTHY:=5}
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: RebootRemediationTemplate
      name: ${CLUSTER_NAME}-md-0
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
