# A cluster on MAAS whose API endpoint is a virtual IP that kube-vip holds. It needs no admin's key.
# Reserve CONTROL_PLANE_ENDPOINT_IP in MAAS, in a subnet of the control-plane hosts.
<% part "flavor" "controlPlane" maas "workers" maas "kubeVIP" true %>
