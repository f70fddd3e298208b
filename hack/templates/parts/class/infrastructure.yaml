# An empty host would erase the one that Nodeyard fills in.
- name: endpointHost
  enabledIf: "{{ if .endpointHost }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "cluster" %>
        <% part "class/set" "field" "controlPlaneEndpoint" "template" "host: {{ toJson .endpointHost }}" %>
<% if ne .controlPlane.Name "proxmox" %>
- name: proxmoxImage
  enabledIf: "{{ if not .proxmoxImage }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "machines" "backend" proxmox %>
        <% part "class/set" "field" "imageRef" "template" `{{ fail "workers of the class proxmox need the variable proxmoxImage" }}` %>
<% end %>
- name: proxmoxImage.name
  enabledIf: "{{ if .proxmoxImage.name }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "machines" "backend" proxmox %>
        <% part "class/set" "field" "imageRef" "variable" "proxmoxImage" %>
<% range list "templateID" "templateName" %>
- name: proxmoxImage.<% . %>
  enabledIf: "{{ if .proxmoxImage.<% . %> }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "machines" "backend" proxmox %>
        <% part "class/set" "field" . "variable" (print "proxmoxImage." .) %>
<% end %>
<% range sections %>
<% $backend := eq .Backend "proxmox" | ternary proxmox maas %>
<% range .Variables %>
<% if and (or .Machine .Cluster) (has .Only (list "" $.controlPlane.Name)) %>
- name: <% .Name %>
  enabledIf: '{{ if <% if eq .Type "boolean" %>hasKey . "<% .Name %>"<% else %>.<% .Name %><% end %> }}true{{ end }}'
  definitions:
    <% if and .Cluster (eq $backend.Name $.controlPlane.Name) %>
    <% part "class/selector" "of" "cluster" %>
        <% part "class/set" "field" .Cluster "variable" .Name "template" .Template %>
    <% else %>
    <% part "class/selector" "of" "machines" "backend" $backend %>
        <% part "class/set" "field" .Machine "variable" .Name "template" .Template %>
        <% if eq .Name "proxmoxIPPools" %>
        <% part "class/set" "field" "network/networkDevices/0/defaultIPv4" "value" "false" %>
        <% end %>
    <% end %>
<% end %>
<% end %>
<% end %>
