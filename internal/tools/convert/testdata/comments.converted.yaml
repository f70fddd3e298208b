# The workers of mine.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1   # old
kind: ProxmoxMachineTemplate
metadata: {name: "${CLUSTER_NAME}-workers"}
spec:
    template:
        spec:
            sourceNode: pve1
            templateID: ${TEMPLATE_VMID}

            # Pinned to the host with the GPU.
            allowedNodes:   # see the rack plan
            - ${HOST:=pve2}
            # allowedNodes: [pve1, pve3]
            tags: [${TAGS}]
            description: |
                # not a comment

                default: nothing
            checks: {}
                # skipCloudInitStatus: no
            network:
                # Storage comes first.
                networkDevices:   # only one

                    # The main NIC.
                    # untagged
                    - name: net0
                      bridge: vmbr0
                      mtu: 9000   # jumbo
                      linkMtu: 9000
                      ipPoolRef:
                      - kind: InClusterIPPool
                        name: nodes
                      defaultIPv4: false
                    -   name: net4
                        bridge: 'vmbr1'
                        ipPoolRef:
                        - {kind: InClusterIPPool, name: four}
                        # IPv6 is new.
                        -  # from the ISP
                          kind: InClusterIPPool
                          name: six
                        routes:
                        - {to: 10.0.0.0/8}
                vrfs:
                - name: storage
                  table: 500
                  interfaces: [net4]
            metadataSettings:
              providerIDInjection: false
# The end of the workers.

--- # The cluster.
kind:   ProxmoxCluster
apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta1'
metadata:
  name: mine
spec:
  allowedNodes: ${ALLOWED_NODES:=[]}
  # cloneSpec:
  #   # Never used.
  #   machineSpec: {}
  ipv4Config: {addresses: ${RANGES}, prefix: ${PREFIX:-${OTHER}}}
${MORE_SETTINGS}
status:
  initialization:
    provisioned: true
  # nodeLocations: {}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:    {name: workers}
spec:
  template:
    spec:
      infrastructureRef: {apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",  kind: ProxmoxMachineTemplate, name: workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OtherMachineTemplate
spec: {network: {default: {}}, target:   x}
---
kind: ConfigMap
data: "odd" ${YAML}
