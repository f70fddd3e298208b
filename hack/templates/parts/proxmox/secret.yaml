apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-proxmox
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  url: "${PROXMOX_URL}"
  token: |-
    ${PROXMOX_TOKEN}
  secret: |-
    ${PROXMOX_SECRET}
  insecure: "${PROXMOX_INSECURE:=false}"
data:
  # The output of `base64 -w0 /etc/pve/pve-root-ca.pem`, unless the hosts have public certificates.
  root_ca: ${PROXMOX_ROOT_CA_BASE64:=""}
