apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-maas
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: |-
    ${MAAS_API_KEY}
  MAAS_INSECURE_SKIP_VERIFY: "${MAAS_INSECURE_SKIP_VERIFY:=false}"
data:
  # The CA certificate of an https:// endpoint, in base64, unless the certificate is a public one.
  MAAS_CA_CERT: ${MAAS_CA_CERT_BASE64:=""}
