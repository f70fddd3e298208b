<% if .flatcar %>
<% part "kubeadm/ignition" %>
<% end %>
<% if eq .backend.Name "proxmox" %>
users:
  <% if .flatcar %>
  - name: core
  <% else %>
  - name: ops
    shell: /bin/bash
    sudo: ALL=(ALL) NOPASSWD:ALL
  <% end %>
    <% part "list" "field" "sshAuthorizedKeys" "variable" "VM_SSH_KEYS" %>
<% end %>
<% if .init %>
initConfiguration:
  <% part "kubeadm/registration" %>
<% end %>
joinConfiguration:
  <% part "kubeadm/registration" %>
preKubeadmCommands:
  <% if and .ubuntu (eq .backend.Name "maas") %>
  - /usr/local/sbin/install-kubernetes ${KUBERNETES_VERSION}
  <% else if .ubuntu %>
  - /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
  <% end %>
  <% if .flatcar %>
  # Ignition has no templates, so the machine's name and provider ID come from the unit's environment.
  - cp -p /etc/kubeadm.yml /etc/kubeadm.yml.in
  - envsubst < /etc/kubeadm.yml.in > /etc/kubeadm.yml
  - rm /etc/kubeadm.yml.in
  <% else %>
  <% part "kubeadm/swap" %>
  <% end %>
<% if .kubeVIP %>
  <% part "kube-vip/before" %>
postKubeadmCommands:
  <% part "kube-vip/after" %>
<% end %>
<% if or .ubuntu .kubeVIP %>
files:
  <% if .ubuntu %>
  - path: /usr/local/sbin/install-kubernetes
    owner: root:root
    permissions: "0700"
    contentFrom:
      secret:
        name: ${CLUSTER_NAME}-install-kubernetes
        key: script
  <% end %>
  <% if .kubeVIP %>
  <%/* The Pod is text to Cluster API, so even a change of quotes replaces the control plane. */%>
  <% $interface := print "!!str ${" (eq .backend.Name "maas" | ternary "KUBE_VIP_INTERFACE" "VIP_NETWORK_INTERFACE") `:=""}` %>
  <% part "kube-vip/pod" "image" (print `"${KUBE_VIP_IMAGE:=` kubeVIPImage `}"`) "address" `"${CONTROL_PLANE_ENDPOINT_IP}"` "interface" $interface %>
  <% end %>
<% end %>
