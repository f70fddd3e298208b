<% $config := "kubeadmConfigSpec/" %>
- name: commands
  definitions:
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" (print $config "files") "template" (text "class/files") %>
        <% part "class/set" "field" (print $config "preKubeadmCommands") "template" (text "class/commands" "group" "controlPlane") %>
    <% part "class/selector" "of" "workers" %>
        <% part "class/set" "field" "files" "template" (text "class/files") %>
        <% part "class/set" "field" "preKubeadmCommands" "template" (text "class/commands" "group" "machineDeployment") %>
- name: postKubeadmCommands
  enabledIf: "{{ if .postKubeadmCommands }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "workers" %>
        <% part "class/set" "field" "postKubeadmCommands" "variable" "postKubeadmCommands" %>
- name: kubelet
  enabledIf: "{{ if or .kubeletArgs .nodeLabels }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "members" %>
        <% range list "init" "join" %>
        <% part "class/set" "field" (print $config . "Configuration/nodeRegistration/kubeletExtraArgs") "template" (text "class/kubelet" "backend" $.controlPlane) %>
        <% end %>
    <% range list proxmox maas %>
    <% part "class/selector" "of" "workers" "backend" . %>
        <% part "class/set" "field" "joinConfiguration/nodeRegistration/kubeletExtraArgs" "template" (text "class/kubelet" "backend" .) %>
    <% end %>
- name: taints
  enabledIf: "{{ if .taints }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "workers" %>
        <% part "class/set" "field" "joinConfiguration/nodeRegistration/taints" "variable" "taints" %>
- name: ntpServers
  <% $ntp := "{enabled: true, servers: {{ toJson .ntpServers }} }" %>
  enabledIf: "{{ if .ntpServers }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" (print $config "ntp") "template" $ntp %>
    <% part "class/selector" "of" "workers" %>
        <% part "class/set" "field" "ntp" "template" $ntp %>
# On MAAS, kubeadm's list of users would take the place of the user ubuntu, who has the keys that MAAS installs.
- name: sshKeys
  <% $ops := `name: ops, sudo: "ALL=(ALL) NOPASSWD:ALL", sshAuthorizedKeys: {{ toJson .sshKeys }}` %>
  enabledIf: "{{ if .sshKeys }}true{{ end }}"
  definitions:
    <% if eq .controlPlane.Name "proxmox" %>
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" (print $config "users") "template" (print "[{" $ops ", shell: /bin/bash}]") %>
    <% end %>
    <% part "class/selector" "of" "workers" "backend" proxmox %>
        <% part "class/set" "field" "users" "template" (print "[{" $ops ", shell: /bin/bash}]") %>
    <% part "class/selector" "of" "machines" "backend" maas %>
        <% part "class/set" "field" "cloudConfig" "template" (print "users: [{" $ops " }]") %>
