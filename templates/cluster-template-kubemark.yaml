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
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${WORKER_MAX_SURGE:=25%}
        maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=0}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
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
---
# An unhealthy machine is rebooted once, and then replaced. docs/guides/health-checks.md explains the times.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-kubemark
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: ${CLUSTER_NAME}-kubemark
  checks:
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: ${WORKER_MAX_UNHEALTHY:=100%}
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: RebootRemediationTemplate
      name: ${CLUSTER_NAME}-kubemark
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: ${CLUSTER_NAME}-kubemark
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
