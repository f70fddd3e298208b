# Clusters with their control plane on MAAS, and workers on MAAS, on Proxmox VE or on both.
<% part "class/definition" "controlPlane" maas %>
