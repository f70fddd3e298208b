# One control-plane machine and two workers on the sandbox's simulated Hivelocity:
#   clusterctl generate yaml --from examples/hivelocity.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: hivelocity-credentials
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
  name: hivelocity-install-kubernetes
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  script: |
    #!/bin/sh
    # Installs containerd and one version of Kubernetes, such as v1.34.3, on Ubuntu 20.04 or later.
    set -eu
    version=$(echo "$1" | tr -d v)
    repository='https://pkgs.k8s.io/core:/stable:'/v$(echo "$version" | cut -d. -f1,2)/deb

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
  name: hivelocity
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: hivelocity-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: HivelocityCluster
    name: hivelocity
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityCluster
metadata:
  name: hivelocity
spec:
  credentialsRef:
    name: hivelocity-credentials
  # There is no host, so the endpoint is the first control-plane machine's device, and that machine
  # cannot be replaced or upgraded. For a cluster that is to last, name a load balancer or a DNS record.
  controlPlaneEndpoint:
    port: 6443
  controlPlaneRegion: LAX2
  sshKey:
    name: |-
      ${HIVELOCITY_SSH_KEY}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: hivelocity-control-plane
spec:
  replicas: 1
  version: ${KUBERNETES_VERSION}
  # The endpoint is this machine's address, so it is never replaced, not even for new certificates:
  # run `kubeadm certs renew all` on it within a year.
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: hivelocity-control-plane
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
            name: hivelocity-install-kubernetes
            key: script
    preKubeadmCommands:
      - /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
      - swapoff --all
      - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: hivelocity-control-plane
spec:
  # Hivelocity does not tell a device's size, which an autoscaler needs.
  capacity: {cpu: 8, memory: 32Gi}
  template:
    spec:
      imageName: Ubuntu 24.04
      # Of the devices with the tag caphv-use=allow, those with caphvlabel:deviceType=general.
      deviceSelector:
        matchLabels:
          deviceType: general
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: hivelocity-md-0
spec:
  clusterName: hivelocity
  replicas: 2
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: hivelocity
  template:
    spec:
      clusterName: hivelocity
      version: ${KUBERNETES_VERSION}
      failureDomain: LAX2
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: hivelocity-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: hivelocity-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: hivelocity-md-0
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
              name: hivelocity-install-kubernetes
              key: script
      preKubeadmCommands:
        - /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: hivelocity-md-0
spec:
  # Hivelocity does not tell a device's size, which an autoscaler needs.
  capacity: {cpu: 8, memory: 32Gi}
  template:
    spec:
      imageName: Ubuntu 24.04
      deviceSelector:
        matchLabels:
          deviceType: general
