imageName: |-
  ${HIVELOCITY_IMAGE:=Ubuntu 24.04}
deviceSelector:
  matchLabels:
    deviceType: "${HIVELOCITY_<% .role %>_DEVICE_TYPE}"
