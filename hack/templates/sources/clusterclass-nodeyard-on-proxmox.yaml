# Clusters with their control plane on Proxmox VE, and workers on Proxmox VE, on MAAS or on both.
<% part "class/definition" "controlPlane" proxmox %>
