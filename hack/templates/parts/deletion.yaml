deletion:
  nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
  nodeDeletionTimeoutSeconds: 120
