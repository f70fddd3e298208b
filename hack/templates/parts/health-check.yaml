<% $name := print "${CLUSTER_NAME}-" .group %>
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: <% $name %>
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
  <% if eq .group "control-plane" %>
    matchExpressions:
      - {key: cluster.x-k8s.io/control-plane, operator: Exists}
  <% part "checks" "name" $name "maxUnhealthy" 2 %>
  <% else %>
    matchLabels:
      cluster.x-k8s.io/deployment-name: <% $name %>
  <% part "checks" "name" $name "maxUnhealthy" (print "${WORKER_MAX_UNHEALTHY:=" .backend.MaxUnhealthy "}") %>
  <% end %>
---
<% part "reboot" "name" $name %>
