# A cluster on Proxmox VE with static addresses, whose API endpoint is a virtual IP that kube-vip holds.
# TEMPLATE_VMID is a template with cloud-init, kubeadm and a container runtime.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet.
<% part "flavor" "controlPlane" proxmox "workers" proxmox "kubeVIP" true %>
