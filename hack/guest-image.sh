#!/usr/bin/env bash
# Builds the system that `make test-guest` boots: a Debian without Kubernetes, as a cloud image is. What
# a real machine would download is on its disk: a package repository, and containerd's store of images.
# The disk boots by itself, under a BIOS or under UEFI, with or without Secure Boot.
#
# Usage, as root: guest-image.sh OUT PROGRAMS, where PROGRAMS is what `nodeyard sandbox assets` prints.
set -euo pipefail

kubernetes=1.34.3
kube_vip=v0.9.2
out=$(realpath -m "$1")
programs=$2
stamp=$(sha256sum <"$0")

fail() { echo "$*" >&2; exit 1; }
[ "$(cat "$out/stamp" 2>/dev/null)" != "$stamp" ] || exit 0
[ "$(id -u)" -eq 0 ] || fail "Building the guest's image needs root, for debootstrap."
for program in debootstrap mke2fs sfdisk mformat apt-ftparchive gpg micromamba go; do
  command -v "$program" >/dev/null || fail "Building the guest's image needs $program: see docs/develop/testing.md."
done
# Debian 12's containerd is too old for a later kubelet.
grep -q "\"v$kubernetes\"" "$programs/programs.json" ||
  fail "The sandbox must run Kubernetes $kubernetes, as it does if micromamba is on PATH: delete $programs, and run this again."

work=$out/work
root=$work/root
repository=$root/srv/packages
rm -rf "$out"
mkdir -p "$work"

# Mounts and processes end with the command.
in_root() { unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }

install_system() {
  debootstrap --variant=minbase bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
  in_root apt-get install --yes --no-install-recommends systemd-sysv udev dbus linux-image-cloud-amd64 zstd cloud-init netplan.io \
    qemu-guest-agent openssh-server sudo curl iproute2 procps kmod locales busybox-static grub-pc-bin
  # Installing the signed loaders would call for a real disk, so they are only unpacked.
  in_root sh -ec 'cd /tmp; apt-get download shim-signed grub-efi-amd64-signed'
  for loader in "$root"/tmp/*.deb; do dpkg-deb --extract "$loader" "$work/efi"; done
  in_root apt-get clean
  in_root apt-get install --yes --no-install-recommends --download-only containerd containernetworking-plugins iptables
  mkdir -p "$repository/debian"
  mv "$root"/var/cache/apt/archives/*.deb "$repository/debian"
  # As on Ubuntu, it answers for the host's own name. It comes last, because it takes over /etc/resolv.conf.
  in_root apt-get install --yes --no-install-recommends systemd-resolved
  in_root apt-get clean
  (cd "$repository/debian" && apt-ftparchive packages . >Packages)
  echo 'deb [trusted=yes] file:/srv/packages/debian ./' >"$root/etc/apt/sources.list"
  rm -rf "$root/usr/sbin/policy-rc.d" "$root"/var/lib/apt/lists/* "$root"/var/cache/apt/*.bin

  # With only these two sources, cloud-init takes a boot without the ISO for a new instance's, unless told otherwise.
  printf 'datasource_list: [NoCloud, None]\napt: {preserve_sources_list: true}\nlocale: C.UTF-8\n' >"$root/etc/cloud/cloud.cfg.d/90-image.cfg"
  echo LANG=C.UTF-8 >"$root/etc/default/locale"
  in_root systemctl enable systemd-networkd systemd-resolved
  in_root systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_reap.service
  echo image >"$root/etc/hostname"
  printf '127.0.0.1 localhost\n' >"$root/etc/hosts"
  echo 'LABEL=root / ext4 defaults 0 0' >"$root/etc/fstab"
  truncate -s 0 "$root/etc/machine-id"
  ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
}

fetch_programs() {
  micromamba create --yes --quiet --no-deps --always-copy --root-prefix "$work/mamba" --prefix "$work/conda" \
    --override-channels --channel conda-forge "kubernetes-node=$kubernetes"
  mkdir "$work/vip"
  (cd "$work/vip" && go mod init vip && go mod edit -require "github.com/kube-vip/kube-vip@$kube_vip" &&
    CGO_ENABLED=0 go build -mod=mod -ldflags='-s -w' -o kube-vip github.com/kube-vip/kube-vip)
}

# package NAME DEPENDS makes one of the files under $work/deb/NAME, as the Kubernetes project's are laid out.
package() {
  mkdir -p "$work/deb/$1/DEBIAN"
  printf 'Package: %s\nVersion: %s-1.1\nArchitecture: amd64\nMaintainer: Nodeyard\nDepends: %s\nDescription: %s\n' "$1" "$kubernetes" "$2" "$1" >"$work/deb/$1/DEBIAN/control"
  dpkg-deb --build -Znone "$work/deb/$1" "$debs/$1.deb"
}

publish_kubernetes() {
  debs=$repository/kubernetes/v${kubernetes%.*}/deb
  mkdir -p "$debs" "$work/deb/kubelet/opt/cni"
  install -D "$programs/kubectl" "$work/deb/kubectl/usr/bin/kubectl"
  package kubectl libc6

  install -D "$work/conda/bin/kubelet" "$work/deb/kubelet/usr/bin/kubelet"
  ln -s /usr/lib/cni "$work/deb/kubelet/opt/cni/bin"
  install -D -m 644 /dev/stdin "$work/deb/kubelet/lib/systemd/system/kubelet.service" <<'UNIT'
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
StartLimitInterval=0
[Install]
WantedBy=multi-user.target
UNIT
  package kubelet 'iptables, containernetworking-plugins'

  install -D "$work/conda/bin/kubeadm" "$work/deb/kubeadm/usr/bin/kubeadm"
  install -D -m 644 /dev/stdin "$work/deb/kubeadm/lib/systemd/system/kubelet.service.d/10-kubeadm.conf" <<'UNIT'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
UNIT
  package kubeadm libc6

  local gpg=(gpg --batch --quiet --homedir "$work/gpg")
  mkdir -m 700 "$work/gpg"
  "${gpg[@]}" --passphrase '' --quick-generate-key packages@guest.invalid ed25519 sign never
  (cd "$debs" && apt-ftparchive packages . >Packages && apt-ftparchive release . >"$work/Release")
  "${gpg[@]}" --clearsign --output "$debs/InRelease" "$work/Release"
  "${gpg[@]}" --armor --export >"$debs/Release.key"
  gpgconf --homedir "$work/gpg" --kill all
}

# image TAG PROGRAM ENTRYPOINT makes an image of one program.
image() {
  local dir=$work/image name
  name=$(basename "$2")
  rm -rf "$dir"
  install -D "$2" "$dir/layer/usr/local/bin/$name"
  # conda-forge's programs name the loader, although they link nothing.
  install -D "$root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$dir/layer/lib64/ld-linux-x86-64.so.2"
  tar -C "$dir/layer" -cf "$dir/layer.tar" .
  printf '{"architecture":"amd64","os":"linux","config":{"Env":["PATH=/usr/local/bin"],"Entrypoint":[%s]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "${3:-\"$name\"}" "$(sha256sum <"$dir/layer.tar" | cut -d' ' -f1)" >"$dir/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$dir/manifest.json"
  tar -C "$dir" -cf "$root/tmp/images/$(echo "$1" | tr /: __).tar" manifest.json config.json layer.tar
}

# An emulated guest would take minutes to import them.
store_images() {
  mkdir -p "$root/tmp/images"
  for tag in $("$work/conda/bin/kubeadm" config images list --kubernetes-version "v$kubernetes"); do
    name=${tag##*/}
    if [ -e "$programs/${name%:*}" ]; then
      image "$tag" "$programs/${name%:*}"
    else
      image "$tag" "$root/bin/busybox" '"busybox","sleep","2147483647"'
    fi
  done
  image "guest.invalid/kube-vip:$kube_vip" "$work/vip/kube-vip"
  dpkg-deb --extract "$repository"/debian/containerd_*.deb "$root/tmp/containerd"
  in_root sh -ec 'PATH=/tmp/containerd/usr/bin:$PATH
    containerd --log-level error &
    until ctr version >/dev/null 2>&1; do kill -0 $!; sleep 0.2; done
    for archive in /tmp/images/*; do ctr --namespace k8s.io images import "$archive"; done
    kill $!; wait'
  rm -rf "${root:?}"/tmp/* "${root:?}"/run/*
}

# The disk has the BIOS's loader in its first MiB, then 63 MiB for UEFI's, and then the root. No loop device is needed.
make_disk() {
  local disk=$out/disk.raw esp=$out/disk.raw@@1M
  mkdir -p "$root/boot/grub"
  cat >"$root/boot/grub/grub.cfg" <<'GRUB'
search --no-floppy --label --set root root
linux /vmlinuz root=LABEL=root rw console=ttyS0 mitigations=off
initrd /initrd.img
boot
GRUB
  truncate -s 8G "$disk"
  printf 'label: dos\nstart=1MiB, size=63MiB, type=ef\nstart=64MiB, type=83, bootable\n' | sfdisk --quiet "$disk"

  in_root grub-mkimage --format i386-pc --prefix '(,msdos2)/boot/grub' --output /boot/grub/core.img biosdisk part_msdos ext2 normal search linux
  dd if="$root/usr/lib/grub/i386-pc/boot.img" of="$disk" bs=440 count=1 conv=notrunc status=none
  dd if="$root/boot/grub/core.img" of="$disk" bs=512 seek=1 conv=notrunc status=none

  mformat -i "$esp" -T $((63 * 2048)) ::
  mmd -i "$esp" ::/EFI ::/EFI/BOOT ::/EFI/debian
  mcopy -i "$esp" "$work/efi/usr/lib/shim/shimx64.efi.signed" ::/EFI/BOOT/BOOTX64.EFI
  mcopy -i "$esp" "$work/efi/usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed" ::/EFI/BOOT/grubx64.efi
  mcopy -i "$esp" "$root/boot/grub/grub.cfg" ::/EFI/debian/grub.cfg

  mke2fs -q -t ext4 -L root -E offset=$((64 << 20)),nodiscard -d "$root" "$disk" $((8192 - 64))M
}

fetch_programs
install_system
publish_kubernetes
store_images
make_disk
rm -rf "$work"
echo "$stamp" >"$out/stamp"
