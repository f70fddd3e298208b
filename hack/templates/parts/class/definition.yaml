<%/* It takes the back end controlPlane. */%>
<% $class := print "nodeyard-on-" .controlPlane.Name %>
# docs/reference/class-variables.md describes the variables, and docs/guides/health-checks.md the timeouts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: <% $class %>
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: <% .controlPlane.Kind %>ClusterTemplate
      name: <% $class %>
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: <% $class %>-control-plane
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: <% .controlPlane.Kind %>MachineTemplate
        name: <% $class %>-control-plane
    deletion:
      nodeDeletionTimeoutSeconds: 120
    healthCheck:
      <% part "checks" "backend" .controlPlane "name" (print $class "-control-plane") "maxUnhealthy" 2 %>
  workers:
    machineDeployments:
      <% range list proxmox maas %>
      - class: <% .Name %>
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: <% $class %>-<% .Name %>
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: <% .Kind %>MachineTemplate
            name: <% $class %>-<% .Name %>
        <% if .Metal %>
        # Each worker goes before its successor comes, so that no spare host is needed.
        <% end %>
        rollout:
          strategy:
            type: RollingUpdate
            rollingUpdate:
              maxSurge: <% .MaxSurge %>
              maxUnavailable: <% .MaxUnavailable %>
        deletion:
          nodeDeletionTimeoutSeconds: 120
        healthCheck:
          <% part "checks" "backend" . "name" (print $class "-" .Name) "maxUnhealthy" .MaxUnhealthy %>
      <% end %>
  variables:
    <% range sections %>
    <% range .Variables %>
    <% if has .Only (list "" $.controlPlane.Name) %>
    - name: <% .Name %>
      required: <% and (eq .Name "proxmoxImage") (eq $.controlPlane.Name "proxmox") %>
      schema:
        openAPIV3Schema:<% .OpenAPI | nindent 10 %>
    <% end %>
    <% end %>
    <% end %>
  # All that may change is in patches, because the templates of a class that is in use cannot be edited.
  patches:
    <% part "class/bootstrap" %>
    <% part "class/control-plane" %>
    <% part "class/cni" %>
    <% part "class/infrastructure" %>
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: <% .controlPlane.Kind %>ClusterTemplate
metadata:
  name: <% $class %>
spec:
  template:
    spec:
      <% if eq .controlPlane.Name "proxmox" %>
      schedulerHints:
        placement: Spread
      <% else %>
      dnsDomain: maas
      <% end %>
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: <% $class %>-control-plane
spec:
  template:
    spec:
      rollout:
        before:
          certificatesExpiryDays: 60
        strategy:
          type: RollingUpdate
          rollingUpdate:
            maxSurge: 1
      kubeadmConfigSpec:
        initConfiguration:
          <% part "kubeadm/registration" "backend" .controlPlane %>
        joinConfiguration:
          <% part "kubeadm/registration" "backend" .controlPlane %>
---
<% part "class/machines" "backend" .controlPlane "name" (print $class "-control-plane") %>
<% range list proxmox maas %>
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: <% $class %>-<% .Name %>
spec:
  template:
    spec:
      joinConfiguration:
        <% part "kubeadm/registration" "backend" . %>
---
<% part "class/machines" "backend" . "name" (print $class "-" .Name) %>
<% end %>
