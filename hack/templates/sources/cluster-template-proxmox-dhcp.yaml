# A cluster on Proxmox VE with addresses from DHCP, whose API endpoint is a virtual IP that kube-vip holds.
# TEMPLATE_VMID is a template with cloud-init, the QEMU guest agent, kubeadm and a container runtime.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet, outside the DHCP range.
# etcd does not survive a change of address, so the leases of control-plane machines must not change.
<% part "flavor" "controlPlane" proxmox "workers" proxmox "kubeVIP" true "dhcp" true %>
