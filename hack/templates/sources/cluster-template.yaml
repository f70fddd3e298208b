# The default flavor, which is the same as on-proxmox.
<% part "class/flavor" "controlPlane" proxmox "workers" proxmox %>
