# A cluster with its control plane on Proxmox VE and its workers on MAAS. The workers must reach the
# endpoint, and the two networks each other, without NAT. The MAAS key need not be an admin's.
# TEMPLATE_VMID is a template with cloud-init, kubeadm and a container runtime.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the virtual machines' subnet, which kube-vip holds.
<% part "flavor" "controlPlane" proxmox "workers" maas "kubeVIP" true %>
