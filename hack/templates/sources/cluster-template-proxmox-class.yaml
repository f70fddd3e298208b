# A cluster of the class nodeyard-proxmox, with static addresses. Without CONTROL_PLANE_ENDPOINT_IP,
# kube-vip holds an address from NODE_IP_RANGES.
# A size of 0 or an empty text leaves the setting to the class.
<% part "proxmox/secret" %>
---
<% part "cluster" %>
  topology:
    classRef:
      name: nodeyard-proxmox
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      <% part "class/drain" %>
    workers:
      machineDeployments:
        - name: md-0
          class: proxmox
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" proxmox "name" "nodeyard-proxmox-worker" %>
    variables:
      <% part "proxmox/variables" %>
