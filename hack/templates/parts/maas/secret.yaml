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
  <% part "if-set" "variable" "MAAS_INSECURE_SKIP_VERIFY" "lines" "MAAS_INSECURE_SKIP_VERIFY: |-\n  " %>
<%/* An empty key would overwrite a CA that someone has added to the Secret. */%>
<% part "if-set" "variable" "MAAS_CA_CERT_BASE64" "lines" "data:\n  MAAS_CA_CERT: " %>
