# As cluster-template-proxmox.yaml, for a stock Ubuntu cloud image: each machine installs Kubernetes when it first boots.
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
# Cluster API writes this onto each machine. It must hold no jinja, and no variable in braces but clusterctl's.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-install-kubernetes
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  script: |
    #!/bin/sh
    # Installs containerd and one version of Kubernetes, such as v1.34.3.
    set -eu
    version=$(echo "$1" | tr -d v)
    repository='${KUBERNETES_PACKAGES:=https://pkgs.k8s.io/core:/stable:}'/v$(echo "$version" | cut -d. -f1,2)/deb

    printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
    modprobe --all overlay br_netfilter
    printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables >/etc/sysctl.d/90-kubernetes.conf
    sysctl --load /etc/sysctl.d/90-kubernetes.conf

    mkdir -p /etc/apt/keyrings
    curl --fail --silent --show-error --location --retry 10 --retry-all-errors --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
    echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
    # Unattended upgrades may hold apt's locks during a first boot.
    patiently() {
      for try in $(seq 30); do
        DEBIAN_FRONTEND=noninteractive apt-get --yes "$@" && return
        sleep 10
      done
      return 1
    }
    patiently update --error-on=any
    patiently install --no-install-recommends containerd "kubelet=$version-*" "kubeadm=$version-*" "kubectl=$version-*"
    # Machines are replaced, never upgraded in place.
    apt-mark hold containerd kubelet kubeadm kubectl

    mkdir -p /etc/containerd
    cat >/etc/containerd/config.toml <<END
    version = 2
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "$(kubeadm config images list --kubernetes-version "$1" | grep /pause:)"
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
    options = { SystemdCgroup = true }
    END
    systemctl restart containerd
    systemctl enable containerd kubelet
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
    kind: KubeadmControlPlane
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
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  rollout:
    before:
      certificatesExpiryDays: 60
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${CONTROL_PLANE_MAX_SURGE:=1}
  machineTemplate:
    spec:
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    users:
      - name: ops
        shell: /bin/bash
        sudo: ALL=(ALL) NOPASSWD:ALL
        # Each part of "${VM_SSH_KEYS:= }" between commas becomes one item of plain text.
        sshAuthorizedKeys: ${VM_SSH_KEYS/${VM_SSH_KEYS:=-}/
          - |- #} []
            ${VM_SSH_KEYS//,/
          - |-
            }
    initConfiguration:
      nodeRegistration:
        name: "{{ v1.local_hostname }}"
        kubeletExtraArgs:
          - name: provider-id
            value: "{{ ds.meta_data.provider_id }}"
    joinConfiguration:
      nodeRegistration:
        name: "{{ v1.local_hostname }}"
        kubeletExtraArgs:
          - name: provider-id
            value: "{{ ds.meta_data.provider_id }}"
    preKubeadmCommands:
      - /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
      - swapoff --all
      - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
      # During `kubeadm init`, admin.conf has no rights until the endpoint answers, which it cannot
      # before kube-vip runs. So the first machine lends kube-vip super-admin.conf for that time.
      - >-
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
        sed -i 's|path: /etc/kubernetes/admin.conf|path: /etc/kubernetes/super-admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml; fi
    postKubeadmCommands:
      - >-
        sed -i 's|path: /etc/kubernetes/super-admin.conf|path: /etc/kubernetes/admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml
    files:
      - path: /usr/local/sbin/install-kubernetes
        owner: root:root
        permissions: "0700"
        contentFrom:
          secret:
            name: ${CLUSTER_NAME}-install-kubernetes
            key: script
      - path: /etc/kubernetes/manifests/kube-vip.yaml
        owner: root:root
        permissions: "0600"
        content: |
          apiVersion: v1
          kind: Pod
          metadata:
            name: kube-vip
            namespace: kube-system
          spec:
            hostNetwork: true
            hostAliases:
              - ip: 127.0.0.1
                hostnames: [kubernetes]
            containers:
              - name: kube-vip
                image: "${KUBE_VIP_IMAGE}"
                args: [manager]
                env:
                  - {name: address, value: "${CONTROL_PLANE_ENDPOINT_IP}"}
                  - {name: port, value: "6443"}
                  - {name: vip_interface, value: !!str ${VIP_NETWORK_INTERFACE:=""}}
                  - {name: vip_arp, value: "true"}
                  - {name: cp_enable, value: "true"}
                  - {name: cp_namespace, value: kube-system}
                  - {name: vip_leaderelection, value: "true"}
                  - {name: vip_leaseduration, value: "15"}
                  - {name: vip_renewdeadline, value: "10"}
                  - {name: vip_retryperiod, value: "2"}
                securityContext:
                  capabilities:
                    add: [NET_ADMIN, NET_RAW]
                volumeMounts:
                  - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf, readOnly: true}
            volumes:
              - name: kubeconfig
                hostPath:
                  path: /etc/kubernetes/admin.conf
                  type: FileOrCreate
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
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: ${CLUSTER_NAME}-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      users:
        - name: ops
          shell: /bin/bash
          sudo: ALL=(ALL) NOPASSWD:ALL
          # Each part of "${VM_SSH_KEYS:= }" between commas becomes one item of plain text.
          sshAuthorizedKeys: ${VM_SSH_KEYS/${VM_SSH_KEYS:=-}/
            - |- #} []
              ${VM_SSH_KEYS//,/
            - |-
              }
      joinConfiguration:
        nodeRegistration:
          name: "{{ v1.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      files:
        - path: /usr/local/sbin/install-kubernetes
          owner: root:root
          permissions: "0700"
          contentFrom:
            secret:
              name: ${CLUSTER_NAME}-install-kubernetes
              key: script
      preKubeadmCommands:
        - /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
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
# An unhealthy machine is rebooted once, and then replaced. docs/guides/health-checks.md explains the times.
# A Node without a CNI is not Ready, so install one within 30 minutes.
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
