#!/bin/sh
# Applies the manifest at URL, once in a cluster's life. systemd runs it again until it succeeds.
set -eu
system() { kubectl --request-timeout 1m --namespace kube-system "$@"; }

state=$(system get configmap nodeyard-cni --ignore-not-found --output 'jsonpath={.data.state}')
if [ "$state" = installed ]; then exit; fi
if [ -z "$state" ]; then
  # A Node is Ready only with a CNI plugin. A second one would break the first.
  ready=$(system get nodes --output 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}')
  case "$ready" in *True*) state=foreign ;; esac
fi

if [ "$state" != foreign ]; then
  manifest=$(mktemp)
  trap 'rm -f "$manifest"' EXIT
  curl --fail --silent --show-error --location --max-time 120 --output "$manifest" "$URL"
  if [ -n "$SHA256" ] && ! echo "$SHA256  $manifest" | sha256sum --check --status; then
    echo "The manifest does not have the checksum $SHA256, so it is not applied." >&2
    exit 1
  fi
  sed -i "s|10\.244\.0\.0/16|$POD_NETWORK|g" "$manifest"
  # Left to itself, Flannel may take kube-vip's address for the Node's.
  if grep -q /opt/bin/flanneld "$manifest" && ! grep -qi -e --iface -e FLANNELD_IFACE "$manifest"; then
    sed -i 's|^\( *\)- name: POD_NAME$|\1- {name: FLANNELD_IFACE, valueFrom: {fieldRef: {fieldPath: status.hostIP} } }\n&|' "$manifest"
  fi
  # It must also run on a Node with a NoExecute taint.
  if grep -q /opt/bin/flanneld "$manifest"; then sed -i '/- operator: Exists$/ { n; /effect: NoSchedule$/d; }' "$manifest"; fi
  if [ -z "$state" ]; then system create configmap nodeyard-cni --from-literal state=installing; fi
  kubectl --request-timeout 1m apply --server-side --force-conflicts --filename "$manifest"
  system patch configmap nodeyard-cni --patch '{"data": {"state": "installed"} }'
else
  system create configmap nodeyard-cni --from-literal state=installed
fi
