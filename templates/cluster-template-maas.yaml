# A cluster on MAAS whose API endpoint is a DNS record that Nodeyard keeps in MAAS.
# It needs an admin's API key, and a management cluster that resolves the domain.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-maas
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: "${MAAS_API_KEY}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MaasCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-maas
  dnsDomain: "${MAAS_DNS_DOMAIN:=maas}"
  failureDomains: [${MAAS_ZONES:= }]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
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
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      image: "${CONTROL_PLANE_MACHINE_IMAGE}"
      minCPU: ${CONTROL_PLANE_MACHINE_MINCPU:=2}
      minMemory: ${CONTROL_PLANE_MACHINE_MINMEMORY:=4096}
      resourcePool: !!str ${CONTROL_PLANE_MACHINE_RESOURCEPOOL:=""}
      tags: [${CONTROL_PLANE_MACHINE_TAG:= }]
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
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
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
          name: "{{ v1.local_hostname }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      image: "${WORKER_MACHINE_IMAGE}"
      minCPU: ${WORKER_MACHINE_MINCPU:=2}
      minMemory: ${WORKER_MACHINE_MINMEMORY:=4096}
      resourcePool: !!str ${WORKER_MACHINE_RESOURCEPOOL:=""}
      tags: [${WORKER_MACHINE_TAG:= }]
