# The workers of mine.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1   # old
kind: ProxmoxMachineTemplate
metadata: {name: "${CLUSTER_NAME}-workers"}
spec:
    template:
        spec:
            sourceNode: pve1
            templateID: ${TEMPLATE_VMID}

            # Pinned to the host with the GPU.
            target: ${HOST:=pve2}   # see the rack plan
            allowedNodes: [pve1, pve3]
            tags: [${TAGS}]
            description: |
                # not a comment

                default: nothing
            checks:
                skipCloudInitStatus: no
            network:
                # Storage comes first.
                additionalDevices:   # only one
                    -   name: net4
                        bridge: 'vmbr1'
                        # IPv6 is new.
                        ipv6PoolRef:  # from the ISP
                            kind: InClusterIPPool
                            name: six
                        ipv4PoolRef: {kind: InClusterIPPool, name: four}
                        routes:
                        - {to: 10.0.0.0/8, via: "", table: 0}

                # The main NIC.
                default:  # untagged
                    bridge: vmbr0
                    mtu: 9000   # jumbo
                    ipv4PoolRef:
                        kind: InClusterIPPool
                        name: nodes
                vrfs:
                - name: storage
                  table: 500
                  interfaces: [eth1]
# The end of the workers.

--- # The cluster.
kind:   ProxmoxCluster
apiVersion: 'infrastructure.cluster.x-k8s.io/v1alpha1'
metadata:
  name: mine
spec:
  allowedNodes: ${ALLOWED_NODES:=[]}
  cloneSpec:
    # Never used.
    machineSpec: {}
  ipv4Config: {addresses: ${RANGES}, prefix: ${PREFIX:-${OTHER}}}
${MORE_SETTINGS}
status:
  ready: true
  nodeLocations: {}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:    {name: workers}
spec:
  template:
    spec:
      infrastructureRef: {apiVersion: "infrastructure.cluster.x-k8s.io/v1alpha1",  kind: ProxmoxMachineTemplate, name: workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OtherMachineTemplate
spec: {network: {default: {}}, target:   x}
---
kind: ConfigMap
data: "odd" ${YAML}
