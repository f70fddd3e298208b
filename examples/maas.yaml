# One control-plane machine and two workers on the sandbox's simulated MAAS:
#   clusterctl generate yaml --from examples/maas.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: maas-credentials
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: |-
    ${MAAS_API_KEY}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: maas
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: maas-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MaasCluster
    name: maas
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata:
  name: maas
spec:
  credentialsRef:
    name: maas-credentials
  dnsDomain: "maas"
  failureDomains: [az1, az2, az3]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: maas-control-plane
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
        kind: MaasMachineTemplate
        name: maas-control-plane
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration:
        name: "{{ v1.local_hostname }}"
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
  name: maas-control-plane
spec:
  template:
    spec:
      image: custom/kubernetes
      minCPU: 2
      minMemory: 4096
      # MAAS erases every disk of a host that is released, data disks too.
      diskErase: Secure
      tags: [kubernetes]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: maas-md-0
spec:
  clusterName: maas
  replicas: 2
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: maas
  template:
    spec:
      clusterName: maas
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: maas-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
        name: maas-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: maas-md-0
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
  name: maas-md-0
spec:
  template:
    spec:
      image: custom/kubernetes
      minCPU: 2
      minMemory: 4096
      # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
      diskErase: Auto
      tags: [kubernetes]
