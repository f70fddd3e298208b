apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: proxmoxclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    - proxmox
    kind: ProxmoxClusterTemplate
    listKind: ProxmoxClusterTemplateList
    plural: proxmoxclustertemplates
    singular: proxmoxclustertemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: ProxmoxClusterTemplate describes the ProxmoxClusters that a ClusterClass
          creates.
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
            description: spec holds the template.
            properties:
              template:
                description: |-
                  template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
                  template and point the ClusterClass to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each ProxmoxCluster.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: spec has the same fields as the spec of a ProxmoxCluster,
                      except `claim`.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the Proxmox hosts that may run
                          the cluster's VMs. By default every host may.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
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
                            description: port is the TCP port. The default is the
                              Cluster's `clusterNetwork.apiServerPort`, or 6443 if
                              that is not set.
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
                            description: namespace can be left out. If you set it,
                              it must be the namespace of the object that refers to
                              the Secret.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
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
                      externalManagedControlPlane:
                        description: |-
                          externalManagedControlPlane tells Nodeyard that the control-plane provider supplies the endpoint. The default is
                          false.
                        type: boolean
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
                            description: gateway is the IP address of the default
                              gateway. Leave it out if the subnet has none.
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
                            description: gateway is the IP address of the default
                              gateway. Leave it out if the subnet has none.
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
                      region:
                        description: |-
                          region is the value of the region labels on the cluster's Nodes, and of `region` in the VMs' meta-data. For
                          Proxmox's CSI driver, it must equal the `region` in that driver's configuration. The default is the name of the
                          Proxmox cluster, or of the host if it is in no cluster.
                        maxLength: 63
                        pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                        type: string
                      schedulerHints:
                        description: schedulerHints controls how Nodeyard chooses
                          a host for each VM.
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
                          description: ProxmoxZone is a named group of hosts, a network
                            of its own, or both.
                          properties:
                            dnsServers:
                              description: dnsServers are the IP addresses of the
                                DNS servers for every NIC that does not list its own.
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
                              description: ipv4Config gives each machine a static
                                IPv4 address from a range.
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
                                  description: gateway is the IP address of the default
                                    gateway. Leave it out if the subnet has none.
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
                                  description: prefix is the prefix length of the
                                    subnet, such as 24. For IPv4 it is at most 32.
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
                              description: ipv6Config gives each machine a static
                                IPv6 address from a range.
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
                                  description: gateway is the IP address of the default
                                    gateway. Leave it out if the subnet has none.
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
                                  description: prefix is the prefix length of the
                                    subnet, such as 24. For IPv4 it is at most 32.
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
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        description: ProxmoxClusterTemplate describes the ProxmoxClusters that a ClusterClass
          creates.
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
            description: spec holds the template.
            properties:
              template:
                description: |-
                  template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
                  template and point the ClusterClass to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each ProxmoxCluster.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: spec has the same fields as the spec of a ProxmoxCluster,
                      except `claim`.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the Proxmox hosts that may run
                          the cluster's VMs. By default every host may.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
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
                            description: port is the TCP port. The default is the
                              Cluster's `clusterNetwork.apiServerPort`, or 6443 if
                              that is not set.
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
                            description: namespace can be left out. If you set it,
                              it must be the namespace of the object that refers to
                              the Secret.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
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
                      externalManagedControlPlane:
                        description: |-
                          externalManagedControlPlane tells Nodeyard that the control-plane provider supplies the endpoint. The default is
                          false.
                        type: boolean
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
                            description: gateway is the IP address of the default
                              gateway. Leave it out if the subnet has none.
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
                            description: gateway is the IP address of the default
                              gateway. Leave it out if the subnet has none.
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
                      region:
                        description: |-
                          region is the value of the region labels on the cluster's Nodes, and of `region` in the VMs' meta-data. For
                          Proxmox's CSI driver, it must equal the `region` in that driver's configuration. The default is the name of the
                          Proxmox cluster, or of the host if it is in no cluster.
                        maxLength: 63
                        pattern: ^([a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?)?$
                        type: string
                      schedulerHints:
                        description: schedulerHints controls how Nodeyard chooses
                          a host for each VM.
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
                          description: ProxmoxZone is a named group of hosts, a network
                            of its own, or both.
                          properties:
                            dnsServers:
                              description: dnsServers are the IP addresses of the
                                DNS servers for every NIC that does not list its own.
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
                              description: ipv4Config gives each machine a static
                                IPv4 address from a range.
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
                                  description: gateway is the IP address of the default
                                    gateway. Leave it out if the subnet has none.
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
                                  description: prefix is the prefix length of the
                                    subnet, such as 24. For IPv4 it is at most 32.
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
                              description: ipv6Config gives each machine a static
                                IPv6 address from a range.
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
                                  description: gateway is the IP address of the default
                                    gateway. Leave it out if the subnet has none.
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
                                  description: prefix is the prefix length of the
                                    subnet, such as 24. For IPv4 it is at most 32.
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
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
