apiVersion: v1
kind: List
items:
- apiVersion: &version infrastructure.cluster.x-k8s.io/v1alpha1
  kind: ProxmoxMachineTemplate
  metadata: {name: first}
  spec: &spec
    template:
      spec:
        templateID: 9000
        network:
          default: &nic
            bridge: vmbr0
            dnsServers: &dns [192.0.2.1]
          additionalDevices:
          - <<: *nic # like the first
            name: net1
            ipv4PoolRef: &pool
              kind: InClusterIPPool
              name: four
          - name: net2
            bridge: vmbr2
            dnsServers: *dns
            ipv4PoolRef: *pool
- apiVersion: *version
  kind: ProxmoxMachineTemplate
  metadata: {name: second}
  spec: *spec
- apiVersion: *version
  kind: OtherMachine
