apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: ${CONTROL_PLANE_MAX_SURGE:=1}
  infrastructureTemplate:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: ProxmoxMachineTemplate
    name: ${CLUSTER_NAME}-control-plane
  controlPlaneConfig:
    controlplane:
      # Set no host name here. The provider removes an etcd member whose name is not the one that Nodeyard reports.
      generateType: controlplane
      talosVersion: "${TALOS_VERSION:=v1.12}"
      strategicPatches:
        - |
          apiVersion: v1alpha1
          kind: Layer2VIPConfig
          name: "${CONTROL_PLANE_ENDPOINT_IP}"
          link: "${VIP_NETWORK_INTERFACE:=eth0}"
