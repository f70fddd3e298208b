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
    <% if .backend.Metal %>
    # Without a spare host, use 0, which needs three replicas or more.
    <% end %>
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${CONTROL_PLANE_MAX_SURGE:=1}
  machineTemplate:
    spec:
      <% part "deletion" %>
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: <% .backend.Kind %>MachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    <% part "kubeadm/config" "init" true %>
