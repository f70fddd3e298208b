image: |-
  ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
deviceType: "${HIVELOCITY_<% .role %>_DEVICE_TYPE}"
sshKey: |-
  ${HIVELOCITY_SSH_KEY}
