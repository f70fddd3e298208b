# A cluster of the class nodeyard-hivelocity. It uses, and ERASES, devices at Hivelocity that have the
# tags caphv-use=allow and caphvlabel:deviceType=TYPE.
#
# CONTROL_PLANE_ENDPOINT_HOST is a load balancer or DNS name of yours, since Hivelocity has none. Lead
# its port 6443 to all devices of the control plane's type; docs/backends/hivelocity/endpoint.md has an example.
<% part "hivelocity/secret" %>
---
<% part "cluster" %>
  topology:
    classRef:
      name: nodeyard-hivelocity
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      <% part "class/drain" %>
      variables:
        overrides:
          - name: hivelocityMachine
            value:
              <% part "hivelocity/variable" "role" "CONTROL_PLANE" %>
    workers:
      machineDeployments:
        - name: md-0
          class: hivelocity
          replicas: ${WORKER_MACHINE_COUNT}
          failureDomain: "${HIVELOCITY_REGION}"
          <% part "class/group" "backend" hivelocity "name" "nodeyard-hivelocity-worker" %>
    variables:
      - name: endpointHost
        value: "${CONTROL_PLANE_ENDPOINT_HOST}"
      - name: controlPlaneMaxSurge
        value: ${CONTROL_PLANE_MAX_SURGE:=1}
      - name: hivelocityInstallOnUbuntu
        value: true
      - name: hivelocityCredentials
        value: ${CLUSTER_NAME}-hivelocity
      - name: hivelocityRegion
        value: "${HIVELOCITY_REGION}"
      - name: hivelocityMachine
        value:
          <% part "hivelocity/variable" "role" "WORKER" %>
