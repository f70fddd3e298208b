# One control-plane machine and one worker on the sandbox's simulated Proxmox VE:
#   clusterctl generate yaml --from examples/proxmox.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: proxmox-credentials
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
  name: proxmox
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: proxmox-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: ProxmoxCluster
    name: proxmox
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxCluster
metadata:
  name: proxmox
spec:
  credentialsRef:
    name: proxmox-credentials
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
  name: proxmox-control-plane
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
        name: proxmox-control-plane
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
  name: proxmox-control-plane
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
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: proxmox-md-0
spec:
  clusterName: proxmox
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: proxmox
  template:
    spec:
      clusterName: proxmox
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: proxmox-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ProxmoxMachineTemplate
        name: proxmox-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: proxmox-md-0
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
  name: proxmox-md-0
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
      cloudConfig:
        users:
          - name: ops
            sudo: ALL=(ALL) NOPASSWD:ALL
            # Each part of "${VM_SSH_KEYS:= }" between commas becomes one item of plain text.
            sshAuthorizedKeys: ${VM_SSH_KEYS/${VM_SSH_KEYS:=-}/
              - |- #} []
                ${VM_SSH_KEYS//,/
              - |-
                }
        files:
          - path: /etc/sysctl.d/90-inotify.conf
            content: |
              fs.inotify.max_user_instances = 1024
        preCommands:
          - sysctl --system
