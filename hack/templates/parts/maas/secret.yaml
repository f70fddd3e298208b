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
