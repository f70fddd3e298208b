# A cluster of the class nodeyard-hivelocity. It uses, and ERASES, devices at Hivelocity that have the
# tags caphv-use=allow and caphvlabel:deviceType=TYPE.
#
# CONTROL_PLANE_ENDPOINT_HOST is a load balancer or DNS name of yours, since Hivelocity has none. Lead
# its port 6443 to all devices of the control plane's type; docs/backends/hivelocity/endpoint.md has an example.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-hivelocity
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  HIVELOCITY_API_KEY: |-
    ${HIVELOCITY_API_KEY}
  # Hivelocity's own API needs neither this nor the certificate.
  HIVELOCITY_API_URL: ${HIVELOCITY_API_URL:=""}
data:
  HIVELOCITY_CA_CERT: ${HIVELOCITY_CA_CERT_BASE64:=""}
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
      name: nodeyard-hivelocity
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
      variables:
        overrides:
          - name: hivelocityMachine
            value:
              image: |-
                ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
              deviceType: "${HIVELOCITY_CONTROL_PLANE_DEVICE_TYPE}"
              sshKey: |-
                ${HIVELOCITY_SSH_KEY}
    workers:
      machineDeployments:
        - name: md-0
          class: hivelocity
          replicas: ${WORKER_MACHINE_COUNT}
          failureDomain: "${HIVELOCITY_REGION}"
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
          image: |-
            ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
          deviceType: "${HIVELOCITY_WORKER_DEVICE_TYPE}"
          sshKey: |-
            ${HIVELOCITY_SSH_KEY}
