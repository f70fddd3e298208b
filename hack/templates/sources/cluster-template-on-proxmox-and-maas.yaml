# As on-proxmox, but with workers on MAAS. They must reach the endpoint, and the two networks each other, without NAT.
<% part "class/flavor" "controlPlane" proxmox "workers" maas %>
