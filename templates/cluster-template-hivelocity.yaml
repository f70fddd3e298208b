# A cluster on devices that you already rent from Hivelocity. It uses, and ERASES, those that have
# the tags caphv-use=allow and caphvlabel:deviceType=TYPE, for the two DEVICE_TYPE variables.
#
# Each device gets Hivelocity's own Ubuntu, and installs Kubernetes when it first boots.
#
# CONTROL_PLANE_ENDPOINT_HOST is a load balancer or DNS name of yours, since Hivelocity has none. Lead
# its port 6443 to all devices of the control plane's type; docs/backends/hivelocity/endpoint.md has an example.
#
# Hivelocity does not tell a device's size. For an autoscaler to scale the workers from zero, set
# HIVELOCITY_WORKER_CAPACITY to something like "cpu: 16, memory: 64Gi".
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
    # Installs containerd and one version of Kubernetes, such as v1.34.3, on Ubuntu 20.04 or later.
    set -eu
    version=$(echo "$1" | tr -d v)
    repository='${KUBERNETES_PACKAGES:=https://pkgs.k8s.io/core:/stable:}'/v$(echo "$version" | cut -d. -f1,2)/deb

    printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
    modprobe --all overlay br_netfilter
    printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables >/etc/sysctl.d/90-kubernetes.conf
    sysctl --load /etc/sysctl.d/90-kubernetes.conf

    # During a first boot, the network may be late, and unattended upgrades may hold apt's locks.
    patiently() {
      for try in $(seq 30); do
        "$@" && return
        sleep 10
      done
      return 1
    }
    export DEBIAN_FRONTEND=noninteractive
    patiently apt-get --option APT::Update::Error-Mode=any update
    patiently apt-get --yes install --no-install-recommends ca-certificates curl
    mkdir -p /etc/apt/keyrings
    patiently curl --fail --silent --show-error --location --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
    echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
    patiently apt-get --option APT::Update::Error-Mode=any update
    patiently apt-get --yes install --no-install-recommends containerd "kubelet=$version-*" "kubeadm=$version-*" "kubectl=$version-*"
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
    kind: HivelocityCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-hivelocity
  controlPlaneEndpoint:
    host: "${CONTROL_PLANE_ENDPOINT_HOST}"
    port: 6443
  controlPlaneRegion: "${HIVELOCITY_REGION}"
  sshKey:
    name: |-
      ${HIVELOCITY_SSH_KEY}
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
    # Without a spare host, use 0, which needs three replicas or more.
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
        kind: HivelocityMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs:
          - name: provider-id
            value: "{{ ds.meta_data.provider_id }}"
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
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
kind: HivelocityMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  capacity: {${HIVELOCITY_CONTROL_PLANE_CAPACITY:= }}
  template:
    spec:
      imageName: |-
        ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
      deviceSelector:
        matchLabels:
          deviceType: "${HIVELOCITY_CONTROL_PLANE_DEVICE_TYPE}"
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
  # Each worker goes before its successor comes, so that no spare host is needed.
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${WORKER_MAX_SURGE:=0}
        maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=1}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
      failureDomain: "${HIVELOCITY_REGION}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: ${CLUSTER_NAME}-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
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
kind: HivelocityMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  capacity: {${HIVELOCITY_WORKER_CAPACITY:= }}
  template:
    spec:
      imageName: |-
        ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
      deviceSelector:
        matchLabels:
          deviceType: "${HIVELOCITY_WORKER_DEVICE_TYPE}"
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
    nodeStartupTimeoutSeconds: 7200
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 600}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 14400}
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
        timeout: 15m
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
    nodeStartupTimeoutSeconds: 7200
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 600}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 14400}
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: ${WORKER_MAX_UNHEALTHY:=2}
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
        timeout: 15m
