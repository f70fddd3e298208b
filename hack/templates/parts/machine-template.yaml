apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: <% .backend.Kind %>MachineTemplate
metadata:
  name: ${CLUSTER_NAME}-<% .group %>
spec:
  <% if eq .backend.Name "hivelocity" %>
  capacity: {${HIVELOCITY_<% .role %>_CAPACITY:= }}
  <% end %>
  template:
    spec:
      <% if and .controlPlane (ne .backend.Name .controlPlane.Name) %>
      credentialsRef:
        name: ${CLUSTER_NAME}-<% .backend.Name %>
      <% end %>
      <% part (print .backend.Name "/machine") %>
