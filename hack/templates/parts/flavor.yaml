<%/* A cluster without a class. It takes the back ends controlPlane and workers, and ubuntu, dhcp, flatcar, talos and kubeVIP. */%>
<% part (print .controlPlane.Name "/secret") %>
---
<% if ne .workers.Name .controlPlane.Name %>
<% part (print .workers.Name "/secret") %>
---
<% end %>
<% if .ubuntu %>
# Cluster API writes this onto each machine. It must hold no jinja, and no variable in braces but clusterctl's.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-install-kubernetes
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  script: |
    <% part (.script | default "install-kubernetes.sh") %>
---
<% end %>
<% part "cluster" %>
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: <% if .talos %>Talos<% else %>Kubeadm<% end %>ControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: <% .controlPlane.Kind %>Cluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: <% .controlPlane.Kind %>Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-<% .controlPlane.Name %>
  <% part (print .controlPlane.Name "/cluster") %>
---
<% part (.talos | not | ternary "kubeadm/control-plane" "talos/control-plane") "backend" .controlPlane %>
---
<% part "machine-template" "backend" .controlPlane "group" "control-plane" "role" "CONTROL_PLANE" %>
---
<% part "machine-deployment" "backend" .workers "group" "md-0" %>
---
<% part (.talos | not | ternary "kubeadm/workers" "talos/workers") "backend" .workers %>
---
<% part "machine-template" "backend" .workers "group" "md-0" "role" "WORKER" %>
---
<% if .talos %>
# An unhealthy machine is rebooted once. docs/guides/health-checks.md explains the times.
# If that does not help, a worker is replaced. TalosControlPlane replaces a Machine only when you delete it.
<% else %>
# An unhealthy machine is rebooted once, and then replaced. docs/guides/health-checks.md explains the times.
# A Node without a CNI is not Ready, so install one within 30 minutes.
<% end %>
<% part "health-check" "backend" .controlPlane "group" "control-plane" %>
---
<% part "health-check" "backend" .workers "group" "md-0" %>
