# A cluster of the class nodeyard-maas. Without CONTROL_PLANE_ENDPOINT_HOST, its endpoint is a DNS
# record that Nodeyard keeps in MAAS, which needs an admin's API key.
# A size of 0 or an empty text leaves the setting to the class.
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
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  topology:
    classRef:
      name: nodeyard-maas
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      variables:
        overrides:
          - name: maasMachine
            value:
              image: |-
                ${CONTROL_PLANE_MACHINE_IMAGE}
              minCPU: ${CONTROL_PLANE_MACHINE_MINCPU:=0}
              minMemory: ${CONTROL_PLANE_MACHINE_MINMEMORY:=0}
              # MAAS erases every disk of a host that is released, data disks too.
              diskErase: ${CONTROL_PLANE_DISK_ERASE:=Secure}
              resourcePool: |-
                ${CONTROL_PLANE_MACHINE_RESOURCEPOOL:= }
              # Each part of "${CONTROL_PLANE_MACHINE_TAG:= }" between commas becomes one item of plain text.
              tags: ${CONTROL_PLANE_MACHINE_TAG/${CONTROL_PLANE_MACHINE_TAG:=-}/
                - |- #} []
                  ${CONTROL_PLANE_MACHINE_TAG//,/
                - |-
                  }
    workers:
      machineDeployments:
        - name: md-0
          class: maas
          replicas: ${WORKER_MACHINE_COUNT}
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
        # Each part of "${MAAS_ZONES:= }" between commas becomes one item of plain text.
        value: ${MAAS_ZONES/${MAAS_ZONES:=-}/
          - |- #} []
            ${MAAS_ZONES//,/
          - |-
            }
      - name: maasMachine
        value:
          image: |-
            ${WORKER_MACHINE_IMAGE}
          minCPU: ${WORKER_MACHINE_MINCPU:=0}
          minMemory: ${WORKER_MACHINE_MINMEMORY:=0}
          # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
          diskErase: ${WORKER_DISK_ERASE:=Auto}
          resourcePool: |-
            ${WORKER_MACHINE_RESOURCEPOOL:= }
          # Each part of "${WORKER_MACHINE_TAG:= }" between commas becomes one item of plain text.
          tags: ${WORKER_MACHINE_TAG/${WORKER_MACHINE_TAG:=-}/
            - |- #} []
              ${WORKER_MACHINE_TAG//,/
            - |-
              }
