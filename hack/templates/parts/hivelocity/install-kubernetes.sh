#!/bin/sh
# Installs containerd and one version of Kubernetes, such as v1.34.3, on Ubuntu 20.04 or later.
set -eu
version=$(echo "$1" | tr -d v)
repository='${KUBERNETES_PACKAGES:=https://pkgs.k8s.io/core:/stable:}'/v$(echo "$version" | cut -d. -f1,2)/deb

printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
modprobe --all overlay br_netfilter
printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables >/etc/sysctl.d/90-kubernetes.conf
sysctl --load /etc/sysctl.d/90-kubernetes.conf

# During a first boot, the network may be late, and unattended upgrades may hold apt's locks.
patiently() {
  for try in $(seq 30); do
    "$@" && return
    sleep 10
  done
  return 1
}
export DEBIAN_FRONTEND=noninteractive
patiently apt-get --option APT::Update::Error-Mode=any update
patiently apt-get --yes install --no-install-recommends ca-certificates curl
mkdir -p /etc/apt/keyrings
patiently curl --fail --silent --show-error --location --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
patiently apt-get --option APT::Update::Error-Mode=any update
patiently apt-get --yes install --no-install-recommends containerd "kubelet=$version-*" "kubeadm=$version-*" "kubectl=$version-*"
# Machines are replaced, never upgraded in place.
apt-mark hold containerd kubelet kubeadm kubectl

mkdir -p /etc/containerd
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$(kubeadm config images list --kubernetes-version "$1" | grep /pause:)"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
END
systemctl restart containerd
systemctl enable containerd kubelet
