<%/* It selects `of`: cluster, members, workers or machines. Workers and machines are those of backend. */%>
- selector:
    <% if eq .of "cluster" %>
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: <% .controlPlane.Kind %>ClusterTemplate
    matchResources: {infrastructureCluster: true}
    <% else if eq .of "members" %>
    apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlaneTemplate
    matchResources: {controlPlane: true}
    <% else if eq .of "workers" %>
    apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    matchResources: {machineDeploymentClass: {names: [<% if .backend %><% .backend.Name %><% else %>proxmox, maas<% end %>]}}
    <% else %>
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: <% .backend.Kind %>MachineTemplate
    matchResources: {<% if eq .backend.Name .controlPlane.Name %>controlPlane: true, <% end %>machineDeploymentClass: {names: [<% .backend.Name %>]}}
    <% end %>
  jsonPatches:
