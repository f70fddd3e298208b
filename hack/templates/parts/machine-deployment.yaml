apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-<% .group %>
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: ${CLUSTER_NAME}
  <% if .backend.Metal %>
  # Each worker goes before its successor comes, so that no spare host is needed.
  <% end %>
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${WORKER_MAX_SURGE:=<% .backend.MaxSurge %>}
        maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=<% .backend.MaxUnavailable %>}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      <% part "deletion" %>
      <% if eq .backend.Name "hivelocity" %>
      failureDomain: "${HIVELOCITY_REGION}"
      <% end %>
      bootstrap:
        <% if eq .backend.Name "kubemark" %>
        # A hollow node reads no bootstrap data, so it needs no provider for it, and no such Secret.
        dataSecretName: unused
        <% else %>
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: <% if .talos %>Talos<% else %>Kubeadm<% end %>ConfigTemplate
          name: ${CLUSTER_NAME}-<% .group %>
        <% end %>
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: <% .backend.Kind %>MachineTemplate
        name: ${CLUSTER_NAME}-<% .group %>
