# A cluster on MAAS with a CNI plugin. Its hosts boot MAAS's own Ubuntu, and install Kubernetes. kube-vip holds
# CONTROL_PLANE_ENDPOINT_IP. Without that, the endpoint is a DNS record in MAAS, which needs an admin's API key.
<% part "class/flavor" "controlPlane" maas "workers" maas %>
