<%/* The variable maasMachine of a class has the same fields. There, 0 leaves a size to the class. */%>
image: |-
  <% if .ubuntu %>
  ${UBUNTU_IMAGE:=ubuntu/noble}
  <% else %>
  ${<% .role %>_MACHINE_IMAGE}
  <% end %>
minCPU: ${<% .role %>_MACHINE_MINCPU:=<% if .class %>0<% else %>2<% end %>}
minMemory: ${<% .role %>_MACHINE_MINMEMORY:=<% if .class %>0<% else %>4096<% end %>}
<% if eq .role "WORKER" %>
# Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
diskErase: ${WORKER_DISK_ERASE:=Auto}
<% else %>
# MAAS erases every disk of a host that is released, data disks too.
diskErase: ${CONTROL_PLANE_DISK_ERASE:=Secure}
<% end %>
resourcePool: |-
  ${<% .role %>_MACHINE_RESOURCEPOOL:= }
<% part "list" "field" "tags" "variable" (print .role "_MACHINE_TAG") %>
