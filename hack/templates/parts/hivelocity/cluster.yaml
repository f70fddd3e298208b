controlPlaneEndpoint:
  host: "${CONTROL_PLANE_ENDPOINT_HOST}"
  port: 6443
controlPlaneRegion: "${HIVELOCITY_REGION}"
sshKey:
  name: |-
    ${HIVELOCITY_SSH_KEY}
