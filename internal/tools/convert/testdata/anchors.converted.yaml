apiVersion: v1
kind: List
items:
- apiVersion: &version infrastructure.cluster.x-k8s.io/v1beta1
  kind: ProxmoxMachineTemplate
  metadata: {name: first}
  spec: &spec
    template:
      spec:
        templateID: 9000
        network:
          networkDevices:
          - &nic
            name: net0
            bridge: vmbr0
            dnsServers: &dns [192.0.2.1]
            # like the first
          - bridge: vmbr0
            dnsServers:
            - 192.0.2.1
            name: net1
            ipPoolRef:
            - &pool
              kind: InClusterIPPool
              name: four
          - name: net2
            bridge: vmbr2
            dnsServers: *dns
            ipPoolRef:
            - *pool
        metadataSettings:
          providerIDInjection: false
- apiVersion: *version
  kind: ProxmoxMachineTemplate
  metadata: {name: second}
  spec: *spec
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: OtherMachine
