# One cluster on all four back ends of the sandbox. Its control plane is on Proxmox VE, and it has one
# worker each on a second Proxmox account, MAAS, Hivelocity and Kubemark:
#   clusterctl generate yaml --from examples/mixed.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: mixed-proxmox
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  url: "${PROXMOX_URL}"
  token: |-
    ${PROXMOX_TOKEN}
  secret: |-
    ${PROXMOX_SECRET}
data:
  # The output of `base64 -w0 /etc/pve/pve-root-ca.pem`, unless the hosts have public certificates.
  root_ca: ${PROXMOX_ROOT_CA_BASE64:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: mixed
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: mixed-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: ProxmoxCluster
    name: mixed
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxCluster
metadata:
  name: mixed
spec:
  credentialsRef:
    name: mixed-proxmox
  # There is no controlPlaneEndpoint, so the cluster takes an address from this range for it.
  ipv4Config:
    addresses: [198.18.64.10-198.18.71.254]
    prefix: 20
    gateway: 198.18.64.1
  dnsServers: [198.18.64.1]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: mixed-control-plane
spec:
  replicas: 1
  version: ${KUBERNETES_VERSION}
  rollout:
    before:
      certificatesExpiryDays: 60
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: mixed-control-plane
  kubeadmConfigSpec:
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
                  - {name: address, value: "{{ ds.meta_data.control_plane_host }}"}
                  - {name: port, value: "6443"}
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
  name: mixed-control-plane
spec:
  template:
    spec:
      templateID: 9000
      numCores: 2
      memoryMiB: 4096
      disks:
        bootVolume: {disk: scsi0, sizeGb: 40}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
      startAtBoot: true
---
# Workers on a second Proxmox account, whose token is confined to one pool.
apiVersion: v1
kind: Secret
metadata:
  name: mixed-proxmox-pool
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  url: "${PROXMOX_URL}"
  token: |-
    ${PROXMOX_POOL_TOKEN}
  secret: |-
    ${PROXMOX_POOL_SECRET}
data:
  root_ca: ${PROXMOX_ROOT_CA_BASE64:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: mixed-proxmox
spec:
  clusterName: mixed
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: mixed
  template:
    spec:
      clusterName: mixed
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: mixed-proxmox
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: mixed-proxmox
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: mixed-proxmox
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ v1.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata:
  name: mixed-proxmox
spec:
  template:
    spec:
      credentialsRef:
        name: mixed-proxmox-pool
      pool: kubernetes
      templateID: 9000
      numCores: 2
      memoryMiB: 4096
      disks:
        bootVolume: {disk: scsi0, sizeGb: 40}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
      startAtBoot: true
---
# Workers on bare metal that MAAS manages.
apiVersion: v1
kind: Secret
metadata:
  name: mixed-maas
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: |-
    ${MAAS_API_KEY}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: mixed-maas
spec:
  clusterName: mixed
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: mixed
  template:
    spec:
      clusterName: mixed
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: mixed-maas
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
        name: mixed-maas
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: mixed-maas
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ v1.local_hostname }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachineTemplate
metadata:
  name: mixed-maas
spec:
  template:
    spec:
      credentialsRef:
        name: mixed-maas
      image: custom/kubernetes
      minCPU: 2
      minMemory: 4096
      # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
      diskErase: Auto
      tags: [kubernetes]
---
# Workers on bare metal that is rented from Hivelocity.
apiVersion: v1
kind: Secret
metadata:
  name: mixed-hivelocity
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
kind: MachineDeployment
metadata:
  name: mixed-hivelocity
spec:
  clusterName: mixed
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: mixed
  template:
    spec:
      clusterName: mixed
      version: ${KUBERNETES_VERSION}
      failureDomain: LAX2
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: mixed-hivelocity
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: mixed-hivelocity
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: mixed-hivelocity
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
        # Hivelocity's images have no Kubernetes: on real devices, install it here.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: mixed-hivelocity
spec:
  # Hivelocity does not tell a device's size, which an autoscaler needs.
  capacity: {cpu: 8, memory: 32Gi}
  template:
    spec:
      credentialsRef:
        name: mixed-hivelocity
      sshKey:
        name: |-
          ${HIVELOCITY_SSH_KEY}
      imageName: Ubuntu 24.04
      deviceSelector:
        matchLabels:
          deviceType: general
---
# Hollow nodes inside Nodeyard's manager, which need no credentials and no image. Pods only seem
# to run on them, so beside real workers give them a taint in kubemarkOptions.registerWithTaints.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: mixed-kubemark
spec:
  clusterName: mixed
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: mixed
  template:
    spec:
      clusterName: mixed
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: mixed-kubemark
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubemarkMachineTemplate
        name: mixed-kubemark
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: mixed-kubemark
spec:
  template:
    spec:
      # Cluster API wants bootstrap data for every machine. A hollow node does not read it.
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata:
  name: mixed-kubemark
spec:
  template:
    spec:
      runtime: InProcess
      numCores: 4
      memoryCapacity: 16Gi
