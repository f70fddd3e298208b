# A Talos cluster on Proxmox VE with static addresses, whose API endpoint is a virtual IP that Talos holds.
# It needs Talos's bootstrap and control-plane providers, and no cloud controller. See docs/guides/talos.md.
# TEMPLATE_VMID is a template made from the nocloud disk image of Talos 1.12 or later.
# CONTROL_PLANE_ENDPOINT_IP is a free address in the machines' subnet.
<% part "flavor" "controlPlane" proxmox "workers" proxmox "talos" true %>
