# Hollow workers to add to the existing Cluster CLUSTER_NAME, on any provider, in its namespace. The
# Secret CLUSTER_NAME-ca must hold the key of the cluster's CA, as it does under kubeadm.
# KUBEMARK_RUNTIME is Pod, for the real kubemark, or InProcess, which needs no image.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-kubemark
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
        # A hollow node reads no bootstrap data, so it needs no provider for it, and no such Secret.
        dataSecretName: unused
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubemarkMachineTemplate
        name: ${CLUSTER_NAME}-kubemark
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-kubemark
spec:
  template:
    spec:
      runtime: ${KUBEMARK_RUNTIME:=Pod}
      numCores: ${KUBEMARK_CORES:=2}
      memoryCapacity: ${KUBEMARK_MEMORY:=8Gi}
      kubemarkOptions:
        # Pods only seem to run on a hollow node, so it takes only those that tolerate this.
        registerWithTaints:
          - key: nodeyard.io/hollow
            effect: NoSchedule
