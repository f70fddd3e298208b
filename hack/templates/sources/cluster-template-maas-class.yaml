# A cluster of the class nodeyard-maas. Without CONTROL_PLANE_ENDPOINT_HOST, its endpoint is a DNS
# record that Nodeyard keeps in MAAS, which needs an admin's API key.
# A size of 0 or an empty text leaves the setting to the class.
<% part "maas/secret" %>
---
<% part "cluster" %>
  topology:
    classRef:
      name: nodeyard-maas
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      <% part "class/drain" %>
      variables:
        overrides:
          - name: maasMachine
            value:
              <% part "maas/machine" "class" true "role" "CONTROL_PLANE" %>
    workers:
      machineDeployments:
        - name: md-0
          class: maas
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" maas "name" "nodeyard-maas-worker" %>
    variables:
      - name: endpointHost
        value: !!str ${CONTROL_PLANE_ENDPOINT_HOST:=""}
      - name: controlPlaneMaxSurge
        value: ${CONTROL_PLANE_MAX_SURGE:=1}
      - name: maasCredentials
        value: ${CLUSTER_NAME}-maas
      - name: maasDNSDomain
        value: "${MAAS_DNS_DOMAIN:=maas}"
      - name: maasZones
        <% part "list" "field" "value" "variable" "MAAS_ZONES" %>
      - name: maasMachine
        value:
          <% part "maas/machine" "class" true "role" "WORKER" %>
