# As cluster-template-proxmox.yaml, for a stock Ubuntu cloud image: each machine installs Kubernetes when it first boots.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet.
<% part "flavor" "controlPlane" proxmox "workers" proxmox "kubeVIP" true "ubuntu" true %>
