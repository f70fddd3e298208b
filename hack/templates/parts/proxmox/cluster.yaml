controlPlaneEndpoint:
  host: "${CONTROL_PLANE_ENDPOINT_IP}"
  port: 6443
allowedNodes: ${ALLOWED_NODES:=[]}
<% if not .dhcp %>
ipv4Config:
  addresses: ${NODE_IP_RANGES}
  prefix: ${IP_PREFIX}
  gateway: "${GATEWAY}"
dnsServers: ${DNS_SERVERS}
<% end %>
