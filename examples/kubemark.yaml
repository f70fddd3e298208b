# One control-plane machine on the sandbox's simulated MAAS, and a hollow node of each runtime:
#   clusterctl generate yaml --from examples/kubemark.yaml | kubectl apply -f -
# The namespace may enforce the Pod Security level restricted.
apiVersion: v1
kind: Secret
metadata:
  name: kubemark-maas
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
  name: kubemark
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["10.244.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: kubemark-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MaasCluster
    name: kubemark
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata:
  name: kubemark
spec:
  credentialsRef:
    name: kubemark-maas
  dnsDomain: "maas"
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: kubemark-control-plane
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
        name: kubemark-control-plane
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
  name: kubemark-control-plane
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
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: kubemark-workers
spec:
  template:
    spec:
      # Cluster API wants bootstrap data for every machine. A hollow node does not read it.
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
---
# Each node is the real kubemark, in a Pod beside its machine. The sandbox compiles it on first use.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: kubemark-pod
spec:
  clusterName: kubemark
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubemark
  template:
    spec:
      clusterName: kubemark
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: kubemark-workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubemarkMachineTemplate
        name: kubemark-pod
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata:
  name: kubemark-pod
spec:
  template:
    spec:
      runtime: Pod
      numCores: 8
      memoryCapacity: 32Gi
      kubemarkOptions:
        extendedResources:
          example.com/gpu: 2
        nodeLabels:
          example.com/runtime: pod
        # Pods only seem to run on a hollow node, so it takes only those that ask for one.
        registerWithTaints:
          - key: example.com/hollow
            value: pod
            effect: NoSchedule
---
# Each node runs inside Nodeyard's manager, and needs no image.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: kubemark-in-process
spec:
  clusterName: kubemark
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: kubemark
  template:
    spec:
      clusterName: kubemark
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: kubemark-workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubemarkMachineTemplate
        name: kubemark-in-process
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata:
  name: kubemark-in-process
spec:
  template:
    spec:
      runtime: InProcess
      numCores: 4
      memoryCapacity: 16Gi
      kubemarkOptions:
        extendedResources:
          example.com/gpu: 1
        nodeLabels:
          example.com/runtime: in-process
        registerWithTaints:
          - key: example.com/hollow
            value: in-process
            effect: NoSchedule
