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
        description: ProxmoxClusterTemplate is a template for ProxmoxClusters, for
          use in a ClusterClass.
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
            description: ProxmoxClusterTemplateSpec holds the template.
            properties:
              template:
                description: template.spec is immutable. To change clusters, make
                  a new template and refer to it.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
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
                    description: ProxmoxClusterSettings says how a cluster uses Proxmox
                      VE.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the hosts that may run the cluster's
                          VMs. By default all may.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is where the API server is reached; something like kube-vip must answer
                          there. Without a host, an address is taken from ipv4Config, else from ipv6Config.
                        properties:
                          host:
                            description: host is a DNS name or an IP address.
                            maxLength: 512
                            type: string
                          port:
                            description: port is a TCP port.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with url, token and secret, for the cluster and its
                          ProxmoxMachines. By default the manager's credentials are used.
                        properties:
                          name:
                            description: name of the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: namespace, if given, must be that of the
                              object that holds the reference.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
                      dnsServers:
                        description: dnsServers are IP addresses.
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
                        description: externalManagedControlPlane says that the control-plane
                          provider supplies the endpoint.
                        type: boolean
                      ipv4Config:
                        description: ipv4Config gives each machine an IPv4 address.
                        properties:
                          addresses:
                            description: |-
                              addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                              a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                            items:
                              maxLength: 100
                              type: string
                            maxItems: 256
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          gateway:
                            description: gateway is the default gateway, if there
                              is one.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: the gateway must be an IP address
                              rule: isIP(self)
                          metric:
                            description: metric is that of the default route, 100
                              by default. For IPv6, 100 leaves it to the guest.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          prefix:
                            description: prefix is the length of the subnet's prefix.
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
                        description: ipv6Config gives each machine an IPv6 address.
                        properties:
                          addresses:
                            description: |-
                              addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                              a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                            items:
                              maxLength: 100
                              type: string
                            maxItems: 256
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          gateway:
                            description: gateway is the default gateway, if there
                              is one.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: the gateway must be an IP address
                              rule: isIP(self)
                          metric:
                            description: metric is that of the default route, 100
                              by default. For IPv6, 100 leaves it to the guest.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          prefix:
                            description: prefix is the length of the subnet's prefix.
                            format: int32
                            maximum: 128
                            minimum: 1
                            type: integer
                        required:
                        - addresses
                        - prefix
                        type: object
                      schedulerHints:
                        description: schedulerHints steer the choice of a host.
                        properties:
                          memoryAdjustment:
                            description: |-
                              memoryAdjustment is the percentage of a host's memory that may be handed to guests, 100 by
                              default. More than 100 overcommits, and 0 turns the check off.
                            format: int64
                            maximum: 100000
                            minimum: 0
                            type: integer
                          placement:
                            description: placement chooses among the hosts that can
                              take a VM. By default it is Spread.
                            enum:
                            - Spread
                            - MostFreeMemory
                            - Random
                            type: string
                        type: object
                      zoneConfig:
                        description: zoneConfig lists named groups of hosts, and networks
                          other than the cluster's.
                        items:
                          description: ProxmoxZone is a named group of hosts, a network
                            of its own, or both.
                          properties:
                            dnsServers:
                              description: dnsServers are IP addresses.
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
                              description: ipv4Config gives each machine an IPv4 address.
                              properties:
                                addresses:
                                  description: |-
                                    addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                                    a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                                  items:
                                    maxLength: 100
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                gateway:
                                  description: gateway is the default gateway, if
                                    there is one.
                                  maxLength: 45
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the gateway must be an IP address
                                    rule: isIP(self)
                                metric:
                                  description: metric is that of the default route,
                                    100 by default. For IPv6, 100 leaves it to the
                                    guest.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: prefix is the length of the subnet's
                                    prefix.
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
                              description: ipv6Config gives each machine an IPv6 address.
                              properties:
                                addresses:
                                  description: |-
                                    addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                                    a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                                  items:
                                    maxLength: 100
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                gateway:
                                  description: gateway is the default gateway, if
                                    there is one.
                                  maxLength: 45
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the gateway must be an IP address
                                    rule: isIP(self)
                                metric:
                                  description: metric is that of the default route,
                                    100 by default. For IPv6, 100 leaves it to the
                                    guest.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: prefix is the length of the subnet's
                                    prefix.
                                  format: int32
                                  maximum: 128
                                  minimum: 1
                                  type: integer
                              required:
                              - addresses
                              - prefix
                              type: object
                            nodes:
                              description: nodes are the zone's hosts. If any zone
                                has some, those zones are the failure domains.
                              items:
                                maxLength: 63
                                minLength: 1
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: set
                            zone:
                              description: zone is the name. A machine uses the zone
                                that its network.zone names, else that of its host.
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
        description: ProxmoxClusterTemplate is a template for ProxmoxClusters, for
          use in a ClusterClass.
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
            description: ProxmoxClusterTemplateSpec holds the template.
            properties:
              template:
                description: template.spec is immutable. To change clusters, make
                  a new template and refer to it.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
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
                    description: ProxmoxClusterSettings says how a cluster uses Proxmox
                      VE.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the hosts that may run the cluster's
                          VMs. By default all may.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is where the API server is reached; something like kube-vip must answer
                          there. Without a host, an address is taken from ipv4Config, else from ipv6Config.
                        properties:
                          host:
                            description: host is a DNS name or an IP address.
                            maxLength: 512
                            type: string
                          port:
                            description: port is a TCP port.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with url, token and secret, for the cluster and its
                          ProxmoxMachines. By default the manager's credentials are used.
                        properties:
                          name:
                            description: name of the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: namespace, if given, must be that of the
                              object that holds the reference.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
                      dnsServers:
                        description: dnsServers are IP addresses.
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
                        description: externalManagedControlPlane says that the control-plane
                          provider supplies the endpoint.
                        type: boolean
                      ipv4Config:
                        description: ipv4Config gives each machine an IPv4 address.
                        properties:
                          addresses:
                            description: |-
                              addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                              a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                            items:
                              maxLength: 100
                              type: string
                            maxItems: 256
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          gateway:
                            description: gateway is the default gateway, if there
                              is one.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: the gateway must be an IP address
                              rule: isIP(self)
                          metric:
                            description: metric is that of the default route, 100
                              by default. For IPv6, 100 leaves it to the guest.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          prefix:
                            description: prefix is the length of the subnet's prefix.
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
                        description: ipv6Config gives each machine an IPv6 address.
                        properties:
                          addresses:
                            description: |-
                              addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                              a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                            items:
                              maxLength: 100
                              type: string
                            maxItems: 256
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          gateway:
                            description: gateway is the default gateway, if there
                              is one.
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: the gateway must be an IP address
                              rule: isIP(self)
                          metric:
                            description: metric is that of the default route, 100
                              by default. For IPv6, 100 leaves it to the guest.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          prefix:
                            description: prefix is the length of the subnet's prefix.
                            format: int32
                            maximum: 128
                            minimum: 1
                            type: integer
                        required:
                        - addresses
                        - prefix
                        type: object
                      schedulerHints:
                        description: schedulerHints steer the choice of a host.
                        properties:
                          memoryAdjustment:
                            description: |-
                              memoryAdjustment is the percentage of a host's memory that may be handed to guests, 100 by
                              default. More than 100 overcommits, and 0 turns the check off.
                            format: int64
                            maximum: 100000
                            minimum: 0
                            type: integer
                          placement:
                            description: placement chooses among the hosts that can
                              take a VM. By default it is Spread.
                            enum:
                            - Spread
                            - MostFreeMemory
                            - Random
                            type: string
                        type: object
                      zoneConfig:
                        description: zoneConfig lists named groups of hosts, and networks
                          other than the cluster's.
                        items:
                          description: ProxmoxZone is a named group of hosts, a network
                            of its own, or both.
                          properties:
                            dnsServers:
                              description: dnsServers are IP addresses.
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
                              description: ipv4Config gives each machine an IPv4 address.
                              properties:
                                addresses:
                                  description: |-
                                    addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                                    a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                                  items:
                                    maxLength: 100
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                gateway:
                                  description: gateway is the default gateway, if
                                    there is one.
                                  maxLength: 45
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the gateway must be an IP address
                                    rule: isIP(self)
                                metric:
                                  description: metric is that of the default route,
                                    100 by default. For IPv6, 100 leaves it to the
                                    guest.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: prefix is the length of the subnet's
                                    prefix.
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
                              description: ipv6Config gives each machine an IPv6 address.
                              properties:
                                addresses:
                                  description: |-
                                    addresses are single addresses, ranges such as 192.0.2.10-192.0.2.50, or CIDRs. The gateway,
                                    a subnet's own and broadcast addresses, and every cluster's endpoint are left out.
                                  items:
                                    maxLength: 100
                                    type: string
                                  maxItems: 256
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                gateway:
                                  description: gateway is the default gateway, if
                                    there is one.
                                  maxLength: 45
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the gateway must be an IP address
                                    rule: isIP(self)
                                metric:
                                  description: metric is that of the default route,
                                    100 by default. For IPv6, 100 leaves it to the
                                    guest.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: prefix is the length of the subnet's
                                    prefix.
                                  format: int32
                                  maximum: 128
                                  minimum: 1
                                  type: integer
                              required:
                              - addresses
                              - prefix
                              type: object
                            nodes:
                              description: nodes are the zone's hosts. If any zone
                                has some, those zones are the failure domains.
                              items:
                                maxLength: 63
                                minLength: 1
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: set
                            zone:
                              description: zone is the name. A machine uses the zone
                                that its network.zone names, else that of its host.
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
