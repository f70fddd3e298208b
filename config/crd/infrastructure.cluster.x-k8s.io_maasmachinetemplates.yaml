apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: maasmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: MaasMachineTemplate
    listKind: MaasMachineTemplateList
    plural: maasmachinetemplates
    singular: maasmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.image
      name: Image
      type: string
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: MaasMachineTemplate is a template for MaasMachines.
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
            description: MaasMachineTemplateSpec holds the template.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity has cpu, memory and any other resources of a Node. In a spec, each entry overrides
                  what Nodeyard finds out.
                type: object
              nodeInfo:
                description: nodeInfo has a Node's platform. In a spec, each field
                  overrides what Nodeyard finds out.
                properties:
                  architecture:
                    description: architecture is that of the CPU.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is linux or windows.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: template.spec is immutable. To change machines, make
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
                    description: MaasMachineSettings says which host a machine needs
                      and what to install on it.
                    properties:
                      cloudConfig:
                        description: cloudConfig is added to the bootstrap provider's
                          cloud-config.
                        properties:
                          files:
                            description: files are written before any command runs.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding of content.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is user or user:group, root by
                                    default.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is absolute.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions are in octal, such as "0640".
                                    By default they are 0644.
                                  pattern: ^[0-7]{3,4}$
                                  type: string
                              required:
                              - path
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - path
                            x-kubernetes-list-type: map
                          postCommands:
                            description: postCommands are shell lines that run after
                              the bootstrap provider's commands.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          preCommands:
                            description: preCommands are shell lines that run before
                              the bootstrap provider's commands.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          users:
                            description: users are created beside those of the bootstrap
                              configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups that the account joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword forbids logging in with
                                    a password. cloud-init's default is true.
                                  type: boolean
                                name:
                                  description: name of the account.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'to cloud-init, default means the image''s
                                      own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are public keys,
                                    one in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as "ALL=(ALL) NOPASSWD:ALL".
                                  maxLength: 1024
                                  pattern: ^[^\r\n]*$
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY. By default the MaasCluster's
                          credentials are used, else the manager's.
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
                      deployInMemory:
                        default: false
                        description: deployInMemory runs the image from memory and
                          leaves the disks alone. It needs MAAS 3.5.
                        type: boolean
                      diskErase:
                        description: |-
                          diskErase says how all of the host's disks are erased when it is released. Auto, the default, is
                          Secure for a control-plane host and for a host with one disk. It is None for any other host, for one
                          that runs from memory, and for one that was adopted. claim.defaultErase shows which applies.
                        enum:
                        - Auto
                        - None
                        - Quick
                        - Secure
                        - SecureOrQuick
                        - Full
                        type: string
                      failureDomain:
                        description: |-
                          failureDomain is the MAAS zone for a Machine that names none. The controller never writes it:
                          status.failureDomain says where the host is.
                        maxLength: 256
                        type: string
                      image:
                        description: |-
                          image is a MAAS boot resource: OS/NAME, such as ubuntu/noble or custom/k8s-1.34. A bare name
                          means the custom image of that name, else the only image of that name. A prefix never matches.
                        maxLength: 512
                        minLength: 1
                        type: string
                      lxd:
                        description: lxd is not supported, and is refused if enabled.
                        properties:
                          enabled:
                            description: enabled must be false.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'Nodeyard does not create LXD virtual machines
                            or hosts: remove this block, compose the VMs in MAAS,
                            and select them by pool or tag'
                          rule: '!has(self.enabled) || !self.enabled'
                      minCPU:
                        description: minCPU is the least number of CPU cores.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minDiskSize:
                        description: minDiskSize is the least size of the boot disk,
                          in GB.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minMemory:
                        description: minMemory is the least memory, in MiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      parent:
                        description: parent is not supported, and is refused if set.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: 'parent names the host of an LXD virtual machine,
                            and Nodeyard creates none: remove it'
                          rule: size(self) == 0
                      resourcePool:
                        description: resourcePool is the MAAS resource pool to take
                          the host from.
                        maxLength: 256
                        type: string
                      subnets:
                        description: |-
                          subnets are CIDRs. The host must have a link on each, and only its addresses in them are
                          reported, in this order. The control plane's DNS record gets the first.
                          By default all addresses are reported, those of the boot interface first.
                        items:
                          maxLength: 43
                          type: string
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: each subnet must be a CIDR, such as 192.0.2.0/24
                          rule: self.all(s, isCIDR(s))
                      systemID:
                        description: systemID asks for one particular host. The controller
                          fills it in together with providerID.
                        maxLength: 64
                        type: string
                      tags:
                        description: tags are MAAS tags. The host must have all of
                          them.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - image
                    - minCPU
                    - minMemory
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: MachineTemplateStatus is the status of every machine template.
              All of it is derived.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity has cpu, memory and any other resources of a Node. In a spec, each entry overrides
                  what Nodeyard finds out.
                type: object
              conditions:
                description: conditions holds CapacityKnown.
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
              nodeInfo:
                description: nodeInfo has a Node's platform. In a spec, each field
                  overrides what Nodeyard finds out.
                properties:
                  architecture:
                    description: architecture is that of the CPU.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is linux or windows.
                    enum:
                    - linux
                    - windows
                    type: string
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
    - jsonPath: .spec.template.spec.image
      name: Image
      type: string
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha4
    schema:
      openAPIV3Schema:
        description: MaasMachineTemplate is a template for MaasMachines.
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
            description: MaasMachineTemplateSpec holds the template.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity has cpu, memory and any other resources of a Node. In a spec, each entry overrides
                  what Nodeyard finds out.
                type: object
              nodeInfo:
                description: nodeInfo has a Node's platform. In a spec, each field
                  overrides what Nodeyard finds out.
                properties:
                  architecture:
                    description: architecture is that of the CPU.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is linux or windows.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: template.spec is immutable. To change machines, make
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
                    description: MaasMachineSettings says which host a machine needs
                      and what to install on it.
                    properties:
                      cloudConfig:
                        description: cloudConfig is added to the bootstrap provider's
                          cloud-config.
                        properties:
                          files:
                            description: files are written before any command runs.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding of content.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is user or user:group, root by
                                    default.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is absolute.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions are in octal, such as "0640".
                                    By default they are 0644.
                                  pattern: ^[0-7]{3,4}$
                                  type: string
                              required:
                              - path
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - path
                            x-kubernetes-list-type: map
                          postCommands:
                            description: postCommands are shell lines that run after
                              the bootstrap provider's commands.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          preCommands:
                            description: preCommands are shell lines that run before
                              the bootstrap provider's commands.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          users:
                            description: users are created beside those of the bootstrap
                              configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups that the account joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword forbids logging in with
                                    a password. cloud-init's default is true.
                                  type: boolean
                                name:
                                  description: name of the account.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'to cloud-init, default means the image''s
                                      own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are public keys,
                                    one in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as "ALL=(ALL) NOPASSWD:ALL".
                                  maxLength: 1024
                                  pattern: ^[^\r\n]*$
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY. By default the MaasCluster's
                          credentials are used, else the manager's.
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
                      deployInMemory:
                        default: false
                        description: deployInMemory runs the image from memory and
                          leaves the disks alone. It needs MAAS 3.5.
                        type: boolean
                      diskErase:
                        description: |-
                          diskErase says how all of the host's disks are erased when it is released. Auto, the default, is
                          Secure for a control-plane host and for a host with one disk. It is None for any other host, for one
                          that runs from memory, and for one that was adopted. claim.defaultErase shows which applies.
                        enum:
                        - Auto
                        - None
                        - Quick
                        - Secure
                        - SecureOrQuick
                        - Full
                        type: string
                      failureDomain:
                        description: |-
                          failureDomain is the MAAS zone for a Machine that names none. The controller never writes it:
                          status.failureDomain says where the host is.
                        maxLength: 256
                        type: string
                      image:
                        description: |-
                          image is a MAAS boot resource: OS/NAME, such as ubuntu/noble or custom/k8s-1.34. A bare name
                          means the custom image of that name, else the only image of that name. A prefix never matches.
                        maxLength: 512
                        minLength: 1
                        type: string
                      lxd:
                        description: lxd is not supported, and is refused if enabled.
                        properties:
                          enabled:
                            description: enabled must be false.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'Nodeyard does not create LXD virtual machines
                            or hosts: remove this block, compose the VMs in MAAS,
                            and select them by pool or tag'
                          rule: '!has(self.enabled) || !self.enabled'
                      minCPU:
                        description: minCPU is the least number of CPU cores.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minDiskSize:
                        description: minDiskSize is the least size of the boot disk,
                          in GB.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minMemory:
                        description: minMemory is the least memory, in MiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      parent:
                        description: parent is not supported, and is refused if set.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: 'parent names the host of an LXD virtual machine,
                            and Nodeyard creates none: remove it'
                          rule: size(self) == 0
                      resourcePool:
                        description: resourcePool is the MAAS resource pool to take
                          the host from.
                        maxLength: 256
                        type: string
                      subnets:
                        description: |-
                          subnets are CIDRs. The host must have a link on each, and only its addresses in them are
                          reported, in this order. The control plane's DNS record gets the first.
                          By default all addresses are reported, those of the boot interface first.
                        items:
                          maxLength: 43
                          type: string
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: each subnet must be a CIDR, such as 192.0.2.0/24
                          rule: self.all(s, isCIDR(s))
                      systemID:
                        description: systemID asks for one particular host. The controller
                          fills it in together with providerID.
                        maxLength: 64
                        type: string
                      tags:
                        description: tags are MAAS tags. The host must have all of
                          them.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - image
                    - minCPU
                    - minMemory
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: MachineTemplateStatus is the status of every machine template.
              All of it is derived.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity has cpu, memory and any other resources of a Node. In a spec, each entry overrides
                  what Nodeyard finds out.
                type: object
              conditions:
                description: conditions holds CapacityKnown.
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
              nodeInfo:
                description: nodeInfo has a Node's platform. In a spec, each field
                  overrides what Nodeyard finds out.
                properties:
                  architecture:
                    description: architecture is that of the CPU.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is linux or windows.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
