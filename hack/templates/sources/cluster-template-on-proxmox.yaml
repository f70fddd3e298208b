# A cluster on Proxmox VE with static addresses, kube-vip and a CNI plugin. Its VMs boot the Ubuntu cloud image at
# PROXMOX_IMAGE_URL, and install Kubernetes. Without CONTROL_PLANE_ENDPOINT_IP, the endpoint is an address from NODE_IP_RANGES.
<% part "class/flavor" "controlPlane" proxmox "workers" proxmox %>
