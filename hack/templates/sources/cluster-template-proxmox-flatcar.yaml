# A cluster of Flatcar machines on Proxmox VE with static addresses, whose API endpoint is a virtual IP
# that kube-vip holds. Cluster API must be installed with EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION=true.
# TEMPLATE_VMID is a template of Flatcar's proxmoxve image with kubeadm, which has never been booted.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet.
<% part "flavor" "controlPlane" proxmox "workers" proxmox "kubeVIP" true "flatcar" true %>
