variables:
  overrides:
    - name: maasDiskErase
    <% if eq .role "WORKER" %>
      # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
      value: ${WORKER_DISK_ERASE:=Auto}
    <% else %>
      # MAAS erases every disk of a host that is released, data disks too.
      value: ${CONTROL_PLANE_DISK_ERASE:=Secure}
    <% end %>
    <% part "class/text" "name" "maasPool" "variable" (print .role "_MACHINE_RESOURCEPOOL") %>
    <% part "class/list" "name" "maasTags" "variable" (print .role "_MACHINE_TAG") %>
    <% part "class/value" "name" "maasMinCPU" "variable" (print .role "_MACHINE_MINCPU") %>
    <% part "class/value" "name" "maasMinMemoryMiB" "variable" (print .role "_MACHINE_MINMEMORY") %>
