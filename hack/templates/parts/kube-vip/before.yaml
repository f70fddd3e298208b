# During `kubeadm init`, admin.conf has no rights until the endpoint answers, which it cannot
# before kube-vip runs. So the first machine lends kube-vip super-admin.conf for that time.
- >-
  if <% if .flatcar %>grep -q '^kind: InitConfiguration' /etc/kubeadm.yml<% else %>[ -f /run/kubeadm/kubeadm.yaml ]<% end %>; then
  sed -i 's|path: /etc/kubernetes/admin.conf|path: /etc/kubernetes/super-admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml; fi
