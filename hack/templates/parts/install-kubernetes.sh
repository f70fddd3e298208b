#!/bin/sh
# Installs containerd and one version of Kubernetes, such as v1.34.3.
<% if .class %>
# The packages' URL follows, and perhaps the images' registry.
<% end %>
set -eu
version=$(echo "$1" | tr -d v)
<% if .class %>
repository=$2/v$(echo "$version" | cut -d. -f1,2)/deb
if [ "$(kubeadm version --output short 2>/dev/null)" = "$1" ]; then exit; fi
<% else %>
repository='${KUBERNETES_PACKAGES:=<% kubernetesPackages %>}'/v$(echo "$version" | cut -d. -f1,2)/deb
<% end %>

printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
modprobe --all overlay br_netfilter
printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables >/etc/sysctl.d/90-kubernetes.conf
sysctl --load /etc/sysctl.d/90-kubernetes.conf

mkdir -p /etc/apt/keyrings
curl --fail --silent --show-error --location --retry 10 --retry-all-errors --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
# Unattended upgrades may hold apt's locks during a first boot.
patiently() {
  for try in $(seq 30); do
    DEBIAN_FRONTEND=noninteractive apt-get --yes "$@" && return
    sleep 10
  done
  return 1
}
patiently update --error-on=any
patiently install --no-install-recommends<% if .class %> --allow-change-held-packages<% end %> containerd "kubelet=$version-*" "kubeadm=$version-*" "kubectl=$version-*"
# Machines are replaced, never upgraded in place.
apt-mark hold containerd kubelet kubeadm kubectl
<% if .class %>
# Proxmox asks the agent for an address that came by DHCP. The machine works without it.
if [ -e /dev/virtio-ports/org.qemu.guest_agent.0 ]; then
  DEBIAN_FRONTEND=noninteractive apt-get --yes --option DPkg::Lock::Timeout=300 install qemu-guest-agent && systemctl start qemu-guest-agent || true
fi
<% end %>

mkdir -p /etc/containerd
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$(kubeadm config images list --kubernetes-version "$1"<% if .class %> $(if [ $# = 3 ]; then echo "--image-repository $3"; fi)<% end %> | grep /pause:)"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
END
systemctl restart containerd
systemctl enable containerd kubelet
