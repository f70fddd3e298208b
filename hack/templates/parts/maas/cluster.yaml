dnsDomain: "${MAAS_DNS_DOMAIN:=maas}"
<% if .kubeVIP %>
controlPlaneEndpoint:
  host: "${CONTROL_PLANE_ENDPOINT_IP}"
  port: 6443
<% end %>
<% part "list" "field" "failureDomains" "variable" "MAAS_ZONES" %>
