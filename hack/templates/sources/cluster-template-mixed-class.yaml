# A cluster of the class nodeyard-mixed, with WORKER_MACHINE_COUNT workers on each of the four back
# ends. Remove the workers, Secret and variables of any that you lack.
# It uses, and ERASES, devices at Hivelocity that have the tags caphv-use=allow and
# caphvlabel:deviceType=TYPE.
# A size of 0 or an empty text leaves the setting to the class.
<% part "proxmox/secret" %>
---
<% part "maas/secret" %>
---
<% part "hivelocity/secret" %>
---
<% part "cluster" %>
  topology:
    classRef:
      name: nodeyard-mixed
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      <% part "class/drain" %>
    workers:
      machineDeployments:
        - name: proxmox
          class: proxmox
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" proxmox "name" "nodeyard-mixed-proxmox" %>
        - name: maas
          class: maas
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" maas "name" "nodeyard-mixed-maas" %>
        - name: hivelocity
          class: hivelocity
          replicas: ${WORKER_MACHINE_COUNT}
          failureDomain: "${HIVELOCITY_REGION}"
          <% part "class/group" "backend" hivelocity "name" "nodeyard-mixed-hivelocity" %>
        - name: kubemark
          class: kubemark
          replicas: ${WORKER_MACHINE_COUNT}
          <% part "class/group" "backend" kubemark "name" "nodeyard-mixed-kubemark" %>
    variables:
      <% part "proxmox/variables" %>
      - name: maasCredentials
        value: ${CLUSTER_NAME}-maas
      - name: maasMachine
        value:
          <% part "maas/machine" "class" true "role" "WORKER" %>
      - name: hivelocityCredentials
        value: ${CLUSTER_NAME}-hivelocity
      - name: hivelocityMachine
        value:
          <% part "hivelocity/variable" "role" "WORKER" %>
      - name: hivelocityInstallOnUbuntu
        value: true
      - name: kubemarkMachine
        value:
          runtime: !!str ${KUBEMARK_RUNTIME:=""}
          numCores: ${KUBEMARK_CORES:=0}
          memoryCapacity: !!str ${KUBEMARK_MEMORY:=""}
