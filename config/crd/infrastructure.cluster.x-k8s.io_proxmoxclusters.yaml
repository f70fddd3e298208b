apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: proxmoxclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    - proxmox
    kind: ProxmoxCluster
    listKind: ProxmoxClusterList
    plural: proxmoxclusters
    singular: proxmoxcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=="APIServerAvailable")].status
      name: Answers
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ProxmoxCluster holds the hosts, IP addresses and control-plane
          endpoint of a workload cluster on Proxmox VE.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec describes the cluster's infrastructure.
            properties:
              allowedNodes:
                description: allowedNodes are the Proxmox hosts that may run the cluster's
                  VMs. By default every host may.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              claim:
                description: claim is Nodeyard's record of the control-plane endpoint
                  that this cluster holds. Do not edit or remove it.
                properties:
                  addresses:
                    description: addresses are the static IP addresses that belong
                      to the claim.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: |-
                            address is the IP address with its prefix length, such as `192.0.2.10/24`. For an address from an IPAM provider,
                            it is empty until the provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim is the name of the IPAddressClaim
                            that requests the address from the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: |-
                            pool is the IPAM pool that the address comes from, as `GROUP/KIND/NAME`. It is empty if Nodeyard assigned the
                            address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot says what the address is used for, such
                            as one NIC of a VM.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: |-
                      borrowed is true if the endpoint existed before the cluster did. Nodeyard does not delete such an endpoint with
                      the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight records a call to the back end that
                      may have been sent, and whose outcome is not known yet.
                    properties:
                      name:
                        description: name is the name of the call, such as `clone`
                          or `deploy`.
                        maxLength: 64
                        type: string
                      since:
                        description: since is the time when Nodeyard recorded the
                          call. The settle time starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's ID for the task that the call started. If it is set, Nodeyard waits for the task to end
                          instead of waiting for the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if the endpoint is the address of a single instance, which `id` then names. The cluster
                      keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines that the endpoint may point to. Nodeyard lists a machine here before it adds the
                      machine to the endpoint, and does not release the instance of a listed machine.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind is the kind of the infrastructure machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name is the name of the infrastructure machine.
                          maxLength: 253
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  secretKey:
                    description: |-
                      secretKey is the entry of that Secret that holds the API key. It is set only if the reference to the Secret
                      names an entry.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials last worked for this claim. It is empty if the claim uses the
                      manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server identifies the back-end server that the claim
                      applies to.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is a random value, from which the mark is derived.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is the time of the last upload of bootstrap data that got no answer and was sent again. That
                      upload could still arrive, so Nodeyard waits for the settle time before it considers the data removed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back-end user whose credentials created
                      the claim.
                    maxLength: 256
                    type: string
                required:
                - holder
                - mark
                - server
                - token
                type: object
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is the address of the workload cluster's API server. Nodeyard does not serve this address,
                  so run something like kube-vip on it. If you leave `host` empty, Nodeyard assigns an address from `ipv4Config`,
                  or from `ipv6Config` if there is no `ipv4Config`.
                properties:
                  host:
                    description: host is a DNS name or an IP address.
                    maxLength: 512
                    type: string
                  port:
                    description: port is the TCP port. The default is the Cluster's
                      `clusterNetwork.apiServerPort`, or 6443 if that is not set.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with the keys `url`, `token` and `secret`. The cluster and its ProxmoxMachines use
                  this Secret. By default they use the manager's default credentials.
                properties:
                  name:
                    description: name is the name of the Secret.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: namespace can be left out. If you set it, it must
                      be the namespace of the object that refers to the Secret.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              dnsServers:
                description: dnsServers are the IP addresses of the DNS servers for
                  every NIC that does not list its own.
                items:
                  maxLength: 45
                  type: string
                  x-kubernetes-validations:
                  - message: a DNS server must be an IP address
                    rule: isIP(self)
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              externalManagedControlPlane:
                description: |-
                  externalManagedControlPlane tells Nodeyard that the control-plane provider supplies the endpoint. The default is
                  false.
                type: boolean
              ipv4Config:
                description: ipv4Config gives each machine a static IPv4 address from
                  a range.
                properties:
                  addresses:
                    description: |-
                      addresses lists the addresses to assign. Each entry is a single address, a range such as
                      `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                      and the endpoint of every cluster.
                    items:
                      maxLength: 100
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  gateway:
                    description: gateway is the IP address of the default gateway.
                      Leave it out if the subnet has none.
                    maxLength: 45
                    type: string
                    x-kubernetes-validations:
                    - message: the gateway must be an IP address
                      rule: isIP(self)
                  metric:
                    description: |-
                      metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                      choose the metric.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  prefix:
                    description: prefix is the prefix length of the subnet, such as
                      24. For IPv4 it is at most 32.
                    format: int32
                    maximum: 128
                    minimum: 1
                    type: integer
                required:
                - addresses
                - prefix
                type: object
                x-kubernetes-validations:
                - message: an IPv4 prefix is at most 32
                  rule: self.prefix <= 32
              ipv6Config:
                description: ipv6Config gives each machine a static IPv6 address from
                  a range.
                properties:
                  addresses:
                    description: |-
                      addresses lists the addresses to assign. Each entry is a single address, a range such as
                      `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                      and the endpoint of every cluster.
                    items:
                      maxLength: 100
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  gateway:
                    description: gateway is the IP address of the default gateway.
                      Leave it out if the subnet has none.
                    maxLength: 45
                    type: string
                    x-kubernetes-validations:
                    - message: the gateway must be an IP address
                      rule: isIP(self)
                  metric:
                    description: |-
                      metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                      choose the metric.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  prefix:
                    description: prefix is the prefix length of the subnet, such as
                      24. For IPv4 it is at most 32.
                    format: int32
                    maximum: 128
                    minimum: 1
                    type: integer
                required:
                - addresses
                - prefix
                type: object
              region:
                description: |-
                  region is the value of the region labels on the cluster's Nodes, and of `region` in the VMs' meta-data. For
                  Proxmox's CSI driver, it must equal the `region` in that driver's configuration. The default is the name of the
                  Proxmox cluster, or of the host if it is in no cluster.
                maxLength: 63
                pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                type: string
              schedulerHints:
                description: schedulerHints controls how Nodeyard chooses a host for
                  each VM.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be allocated to VMs and containers, including
                      stopped ones. The default is 100. A higher value overcommits memory, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: |-
                      placement chooses among the hosts that have room for the VM. `Spread`, the default, chooses the host with the
                      fewest machines of the same control plane or MachineDeployment, and breaks a tie by how full the hosts' memory,
                      cores and storage are. `MostFreeMemory` chooses the host with the most unallocated memory. `Random` chooses any
                      host.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              zoneConfig:
                description: |-
                  zoneConfig defines zones. A zone is a named group of hosts, a separate network, or both. A zone that sets
                  `ipv4Config` or `ipv6Config` uses neither of the cluster's two ranges.
                items:
                  description: ProxmoxZone is a named group of hosts, a network of
                    its own, or both.
                  properties:
                    dnsServers:
                      description: dnsServers are the IP addresses of the DNS servers
                        for every NIC that does not list its own.
                      items:
                        maxLength: 45
                        type: string
                        x-kubernetes-validations:
                        - message: a DNS server must be an IP address
                          rule: isIP(self)
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    ipv4Config:
                      description: ipv4Config gives each machine a static IPv4 address
                        from a range.
                      properties:
                        addresses:
                          description: |-
                            addresses lists the addresses to assign. Each entry is a single address, a range such as
                            `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                            and the endpoint of every cluster.
                          items:
                            maxLength: 100
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        gateway:
                          description: gateway is the IP address of the default gateway.
                            Leave it out if the subnet has none.
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: the gateway must be an IP address
                            rule: isIP(self)
                        metric:
                          description: |-
                            metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                            choose the metric.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        prefix:
                          description: prefix is the prefix length of the subnet,
                            such as 24. For IPv4 it is at most 32.
                          format: int32
                          maximum: 128
                          minimum: 1
                          type: integer
                      required:
                      - addresses
                      - prefix
                      type: object
                      x-kubernetes-validations:
                      - message: an IPv4 prefix is at most 32
                        rule: self.prefix <= 32
                    ipv6Config:
                      description: ipv6Config gives each machine a static IPv6 address
                        from a range.
                      properties:
                        addresses:
                          description: |-
                            addresses lists the addresses to assign. Each entry is a single address, a range such as
                            `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                            and the endpoint of every cluster.
                          items:
                            maxLength: 100
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        gateway:
                          description: gateway is the IP address of the default gateway.
                            Leave it out if the subnet has none.
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: the gateway must be an IP address
                            rule: isIP(self)
                        metric:
                          description: |-
                            metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                            choose the metric.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        prefix:
                          description: prefix is the prefix length of the subnet,
                            such as 24. For IPv4 it is at most 32.
                          format: int32
                          maximum: 128
                          minimum: 1
                          type: integer
                      required:
                      - addresses
                      - prefix
                      type: object
                    nodes:
                      description: |-
                        nodes are the Proxmox hosts in the zone. The zones that list hosts become the cluster's failure domains. If no
                        zone lists hosts, each allowed host is a failure domain.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: set
                    zone:
                      description: |-
                        zone is the name of the zone. A machine uses the zone that its `network.zone` names, or by default the zone of
                        its host.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                      type: string
                  required:
                  - zone
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - zone
                x-kubernetes-list-type: map
            type: object
          status:
            description: status is the state of the cluster's infrastructure, as Nodeyard
              last saw it.
            properties:
              attached:
                description: attached lists the machines that the control-plane endpoint
                  points to now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind is the kind of the infrastructure machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name is the name of the infrastructure machine.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `EndpointReady`, `EndpointHighlyAvailable`, `APIServerAvailable` and
                  `Paused`. Some kinds repeat a condition under a second name.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failureDomains:
                description: failureDomains are the failure domains over which Cluster
                  API may spread machines.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API whether the cluster's
                  infrastructure has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=="APIServerAvailable")].status
      name: Answers
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: ProxmoxCluster holds the hosts, IP addresses and control-plane
          endpoint of a workload cluster on Proxmox VE.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec describes the cluster's infrastructure.
            properties:
              allowedNodes:
                description: allowedNodes are the Proxmox hosts that may run the cluster's
                  VMs. By default every host may.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              claim:
                description: claim is Nodeyard's record of the control-plane endpoint
                  that this cluster holds. Do not edit or remove it.
                properties:
                  addresses:
                    description: addresses are the static IP addresses that belong
                      to the claim.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: |-
                            address is the IP address with its prefix length, such as `192.0.2.10/24`. For an address from an IPAM provider,
                            it is empty until the provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim is the name of the IPAddressClaim
                            that requests the address from the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: |-
                            pool is the IPAM pool that the address comes from, as `GROUP/KIND/NAME`. It is empty if Nodeyard assigned the
                            address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot says what the address is used for, such
                            as one NIC of a VM.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: |-
                      borrowed is true if the endpoint existed before the cluster did. Nodeyard does not delete such an endpoint with
                      the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight records a call to the back end that
                      may have been sent, and whose outcome is not known yet.
                    properties:
                      name:
                        description: name is the name of the call, such as `clone`
                          or `deploy`.
                        maxLength: 64
                        type: string
                      since:
                        description: since is the time when Nodeyard recorded the
                          call. The settle time starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's ID for the task that the call started. If it is set, Nodeyard waits for the task to end
                          instead of waiting for the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if the endpoint is the address of a single instance, which `id` then names. The cluster
                      keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines that the endpoint may point to. Nodeyard lists a machine here before it adds the
                      machine to the endpoint, and does not release the instance of a listed machine.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind is the kind of the infrastructure machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name is the name of the infrastructure machine.
                          maxLength: 253
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  secretKey:
                    description: |-
                      secretKey is the entry of that Secret that holds the API key. It is set only if the reference to the Secret
                      names an entry.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials last worked for this claim. It is empty if the claim uses the
                      manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server identifies the back-end server that the claim
                      applies to.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is a random value, from which the mark is derived.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is the time of the last upload of bootstrap data that got no answer and was sent again. That
                      upload could still arrive, so Nodeyard waits for the settle time before it considers the data removed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back-end user whose credentials created
                      the claim.
                    maxLength: 256
                    type: string
                required:
                - holder
                - mark
                - server
                - token
                type: object
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is the address of the workload cluster's API server. Nodeyard does not serve this address,
                  so run something like kube-vip on it. If you leave `host` empty, Nodeyard assigns an address from `ipv4Config`,
                  or from `ipv6Config` if there is no `ipv4Config`.
                properties:
                  host:
                    description: host is a DNS name or an IP address.
                    maxLength: 512
                    type: string
                  port:
                    description: port is the TCP port. The default is the Cluster's
                      `clusterNetwork.apiServerPort`, or 6443 if that is not set.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with the keys `url`, `token` and `secret`. The cluster and its ProxmoxMachines use
                  this Secret. By default they use the manager's default credentials.
                properties:
                  name:
                    description: name is the name of the Secret.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: namespace can be left out. If you set it, it must
                      be the namespace of the object that refers to the Secret.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              dnsServers:
                description: dnsServers are the IP addresses of the DNS servers for
                  every NIC that does not list its own.
                items:
                  maxLength: 45
                  type: string
                  x-kubernetes-validations:
                  - message: a DNS server must be an IP address
                    rule: isIP(self)
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              externalManagedControlPlane:
                description: |-
                  externalManagedControlPlane tells Nodeyard that the control-plane provider supplies the endpoint. The default is
                  false.
                type: boolean
              ipv4Config:
                description: ipv4Config gives each machine a static IPv4 address from
                  a range.
                properties:
                  addresses:
                    description: |-
                      addresses lists the addresses to assign. Each entry is a single address, a range such as
                      `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                      and the endpoint of every cluster.
                    items:
                      maxLength: 100
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  gateway:
                    description: gateway is the IP address of the default gateway.
                      Leave it out if the subnet has none.
                    maxLength: 45
                    type: string
                    x-kubernetes-validations:
                    - message: the gateway must be an IP address
                      rule: isIP(self)
                  metric:
                    description: |-
                      metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                      choose the metric.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  prefix:
                    description: prefix is the prefix length of the subnet, such as
                      24. For IPv4 it is at most 32.
                    format: int32
                    maximum: 128
                    minimum: 1
                    type: integer
                required:
                - addresses
                - prefix
                type: object
                x-kubernetes-validations:
                - message: an IPv4 prefix is at most 32
                  rule: self.prefix <= 32
              ipv6Config:
                description: ipv6Config gives each machine a static IPv6 address from
                  a range.
                properties:
                  addresses:
                    description: |-
                      addresses lists the addresses to assign. Each entry is a single address, a range such as
                      `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                      and the endpoint of every cluster.
                    items:
                      maxLength: 100
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  gateway:
                    description: gateway is the IP address of the default gateway.
                      Leave it out if the subnet has none.
                    maxLength: 45
                    type: string
                    x-kubernetes-validations:
                    - message: the gateway must be an IP address
                      rule: isIP(self)
                  metric:
                    description: |-
                      metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                      choose the metric.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  prefix:
                    description: prefix is the prefix length of the subnet, such as
                      24. For IPv4 it is at most 32.
                    format: int32
                    maximum: 128
                    minimum: 1
                    type: integer
                required:
                - addresses
                - prefix
                type: object
              region:
                description: |-
                  region is the value of the region labels on the cluster's Nodes, and of `region` in the VMs' meta-data. For
                  Proxmox's CSI driver, it must equal the `region` in that driver's configuration. The default is the name of the
                  Proxmox cluster, or of the host if it is in no cluster.
                maxLength: 63
                pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                type: string
              schedulerHints:
                description: schedulerHints controls how Nodeyard chooses a host for
                  each VM.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be allocated to VMs and containers, including
                      stopped ones. The default is 100. A higher value overcommits memory, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: |-
                      placement chooses among the hosts that have room for the VM. `Spread`, the default, chooses the host with the
                      fewest machines of the same control plane or MachineDeployment, and breaks a tie by how full the hosts' memory,
                      cores and storage are. `MostFreeMemory` chooses the host with the most unallocated memory. `Random` chooses any
                      host.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              zoneConfig:
                description: |-
                  zoneConfig defines zones. A zone is a named group of hosts, a separate network, or both. A zone that sets
                  `ipv4Config` or `ipv6Config` uses neither of the cluster's two ranges.
                items:
                  description: ProxmoxZone is a named group of hosts, a network of
                    its own, or both.
                  properties:
                    dnsServers:
                      description: dnsServers are the IP addresses of the DNS servers
                        for every NIC that does not list its own.
                      items:
                        maxLength: 45
                        type: string
                        x-kubernetes-validations:
                        - message: a DNS server must be an IP address
                          rule: isIP(self)
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    ipv4Config:
                      description: ipv4Config gives each machine a static IPv4 address
                        from a range.
                      properties:
                        addresses:
                          description: |-
                            addresses lists the addresses to assign. Each entry is a single address, a range such as
                            `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                            and the endpoint of every cluster.
                          items:
                            maxLength: 100
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        gateway:
                          description: gateway is the IP address of the default gateway.
                            Leave it out if the subnet has none.
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: the gateway must be an IP address
                            rule: isIP(self)
                        metric:
                          description: |-
                            metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                            choose the metric.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        prefix:
                          description: prefix is the prefix length of the subnet,
                            such as 24. For IPv4 it is at most 32.
                          format: int32
                          maximum: 128
                          minimum: 1
                          type: integer
                      required:
                      - addresses
                      - prefix
                      type: object
                      x-kubernetes-validations:
                      - message: an IPv4 prefix is at most 32
                        rule: self.prefix <= 32
                    ipv6Config:
                      description: ipv6Config gives each machine a static IPv6 address
                        from a range.
                      properties:
                        addresses:
                          description: |-
                            addresses lists the addresses to assign. Each entry is a single address, a range such as
                            `192.0.2.10-192.0.2.50`, or a CIDR. Nodeyard skips the gateway, the subnet's network and broadcast addresses,
                            and the endpoint of every cluster.
                          items:
                            maxLength: 100
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        gateway:
                          description: gateway is the IP address of the default gateway.
                            Leave it out if the subnet has none.
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: the gateway must be an IP address
                            rule: isIP(self)
                        metric:
                          description: |-
                            metric is the metric of the default route. The default is 100. For IPv6, the value 100 lets the operating system
                            choose the metric.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        prefix:
                          description: prefix is the prefix length of the subnet,
                            such as 24. For IPv4 it is at most 32.
                          format: int32
                          maximum: 128
                          minimum: 1
                          type: integer
                      required:
                      - addresses
                      - prefix
                      type: object
                    nodes:
                      description: |-
                        nodes are the Proxmox hosts in the zone. The zones that list hosts become the cluster's failure domains. If no
                        zone lists hosts, each allowed host is a failure domain.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 100
                      type: array
                      x-kubernetes-list-type: set
                    zone:
                      description: |-
                        zone is the name of the zone. A machine uses the zone that its `network.zone` names, or by default the zone of
                        its host.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$
                      type: string
                  required:
                  - zone
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - zone
                x-kubernetes-list-type: map
            type: object
          status:
            description: status is the state of the cluster's infrastructure, as Nodeyard
              last saw it.
            properties:
              attached:
                description: attached lists the machines that the control-plane endpoint
                  points to now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind is the kind of the infrastructure machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name is the name of the infrastructure machine.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `EndpointReady`, `EndpointHighlyAvailable`, `APIServerAvailable` and
                  `Paused`. Some kinds repeat a condition under a second name.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failureDomains:
                description: failureDomains are the failure domains over which Cluster
                  API may spread machines.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API whether the cluster's
                  infrastructure has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
