runtime: ${KUBEMARK_RUNTIME:=Pod}
numCores: ${KUBEMARK_CORES:=2}
memoryCapacity: ${KUBEMARK_MEMORY:=8Gi}
kubemarkOptions:
  # Pods only seem to run on a hollow node, so it takes only those that tolerate this.
  registerWithTaints:
    - key: nodeyard.io/hollow
      effect: NoSchedule
