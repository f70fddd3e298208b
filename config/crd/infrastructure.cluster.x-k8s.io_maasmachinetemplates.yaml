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
        description: MaasMachineTemplate describes the MaasMachines of a control plane
          or a MachineDeployment.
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
            description: spec holds the template, and any overrides for the capacity
              of its Nodes.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: |-
                  template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
                  template and point the control plane or MachineDeployment to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each MaasMachine.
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
                    description: spec has the same fields as the spec of a MaasMachine,
                      except `providerID` and `claim`.
                    properties:
                      architecture:
                        description: |-
                          architecture is the CPU architecture that the host must have. By default a machine gets that of the other
                          machines in its control plane or MachineDeployment, and the first machine gets the architecture with the most
                          hosts that fit. The image must exist for it.
                        enum:
                        - amd64
                        - arm64
                        - s390x
                        - ppc64le
                        type: string
                      cloudConfig:
                        description: cloudConfig adds users, files and commands to
                          the bootstrap provider's cloud-config.
                        properties:
                          files:
                            description: files are written before `preCommands` and
                              the bootstrap provider's commands run.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content is the content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding says how `content` is encoded.
                                    By default `content` is plain text.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is the file's owner, as `USER`
                                    or `USER:GROUP`. The default is `root`.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is the absolute path of the file.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions is the file's mode in octal,
                                    such as `"0640"`. The default is `"0644"`.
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
                            description: postCommands are shell commands that run
                              after the bootstrap provider's commands, even if kubeadm
                              failed.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          preCommands:
                            description: |-
                              preCommands are shell commands that run before the bootstrap provider's commands. All commands share one script,
                              so an `exit` here skips kubeadm.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          users:
                            description: users are created in addition to the users
                              of the bootstrap configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups are the groups that the user
                                    joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword disables logging in with
                                    a password. The default is cloud-init's, which
                                    is true.
                                  type: boolean
                                name:
                                  description: name is the user's login name. It cannot
                                    be `default`, which cloud-init reserves for the
                                    image's own user.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'cloud-init reserves the name default
                                      for the image''s own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are the user's public
                                    SSH keys, one key in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                          credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. By default the machine uses the
                          MaasCluster's Secret, or the manager's default credentials if the cluster names none.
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
                      deployInMemory:
                        default: false
                        description: |-
                          deployInMemory runs the image from memory, and installs nothing on the disks. It needs MAAS 3.5 or later, and
                          either one of MAAS's own Ubuntu images or an image uploaded as `tgz` or `txz`. The default is false.
                        type: boolean
                      diskErase:
                        description: |-
                          diskErase says how MAAS erases the host's disks on release. MAAS erases all disks, including data disks. `None`
                          requests no erasure. `Quick` wipes only the start and end of each disk, and `Full` overwrites each disk.
                          `Secure` and `SecureOrQuick` use the drive's secure erase, and fall back to `Full` and `Quick` respectively.
                          `Auto`, the default, means `None` for an adopted host, a host that runs from memory, and a worker with several
                          disks or `hostReuse`, and `Secure` for any other host. `claim.defaultErase` shows what `Auto` chose. You can change this field
                          until the host is released.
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
                          failureDomain is the MAAS zone to choose the host from. If the Machine sets a failure domain too, the two must
                          be equal. Nodeyard never writes this field. The host's actual zone is in `status.failureDomain`.
                        maxLength: 256
                        type: string
                      hostReuse:
                        description: |-
                          hostReuse keeps the host for the next machine of the same control plane or MachineDeployment, which gets it
                          under the same Node name and with its data disks untouched. MAAS must not list those disks, and rollouts need
                          `maxSurge: 0`. `diskErase` applies only once the group lets the host go. The default is false.
                        type: boolean
                      image:
                        description: |-
                          image is the MAAS image to deploy, as `OS/NAME`, such as `ubuntu/noble` or `custom/k8s-1.34`. A name without
                          `OS/` selects the custom image with that name or, if there is none, the only image with that name. Prefixes and
                          aliases do not match, and the image's upload must have finished. This field is immutable.
                        maxLength: 512
                        minLength: 1
                        type: string
                      kernel:
                        description: |-
                          kernel is the Ubuntu kernel to deploy, by its name in MAAS, such as `hwe-24.04`. MAAS installs it with Ubuntu's
                          own images. For an uploaded image, it is the kernel that the installer runs, or that a host in memory runs. By
                          default MAAS chooses the oldest kernel that the release and the host allow.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: kernel must be one of MAAS's names for a kernel,
                            such as ga-24.04 or hwe-24.04
                          rule: size(self) == 0 || self.matches('^([a-z0-9.]+-)*(ga|hwe)(-[a-z0-9.]+)+$')
                      lxd:
                        description: |-
                          lxd is not supported, and cannot be enabled. Compose LXD virtual machines in MAAS, and select them by pool or
                          tag.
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
                        description: minCPU is the minimum number of CPU cores that
                          the host must have. This field is immutable.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minDiskSize:
                        description: minDiskSize is the minimum size of the host's
                          boot disk, in GB. By default any size fits.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minMemory:
                        description: minMemory is the minimum memory that the host
                          must have, in MiB. This field is immutable.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      notTags:
                        description: notTags are MAAS tags. The host must have none
                          of them. Each tag must exist in MAAS.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      parent:
                        description: parent is not supported, and must be empty.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: 'parent names the host of an LXD virtual machine,
                            and Nodeyard creates none: remove it'
                          rule: size(self) == 0
                      resourcePool:
                        description: resourcePool is the MAAS resource pool to choose
                          the host from. By default any pool fits.
                        maxLength: 256
                        type: string
                      subnets:
                        description: |-
                          subnets lists CIDRs. The host must have a link on each of these subnets. Nodeyard reports only the host's
                          addresses in them, in this order, and puts the first address into the control plane's DNS record. By default
                          Nodeyard reports all addresses, starting with the boot interface.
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
                        description: |-
                          systemID requests one specific host by its MAAS system ID. If you leave it out, Nodeyard fills it in when it
                          sets `providerID`. It cannot be changed on a provisioned machine.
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
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: status tells the cluster autoscaler what a Node from this
              template looks like.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              conditions:
                description: conditions holds one condition, `CapacityKnown`.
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
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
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
        description: MaasMachineTemplate describes the MaasMachines of a control plane
          or a MachineDeployment.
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
            description: spec holds the template, and any overrides for the capacity
              of its Nodes.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: |-
                  template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
                  template and point the control plane or MachineDeployment to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each MaasMachine.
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
                    description: spec has the same fields as the spec of a MaasMachine,
                      except `providerID` and `claim`.
                    properties:
                      architecture:
                        description: |-
                          architecture is the CPU architecture that the host must have. By default a machine gets that of the other
                          machines in its control plane or MachineDeployment, and the first machine gets the architecture with the most
                          hosts that fit. The image must exist for it.
                        enum:
                        - amd64
                        - arm64
                        - s390x
                        - ppc64le
                        type: string
                      cloudConfig:
                        description: cloudConfig adds users, files and commands to
                          the bootstrap provider's cloud-config.
                        properties:
                          files:
                            description: files are written before `preCommands` and
                              the bootstrap provider's commands run.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content is the content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding says how `content` is encoded.
                                    By default `content` is plain text.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is the file's owner, as `USER`
                                    or `USER:GROUP`. The default is `root`.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is the absolute path of the file.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions is the file's mode in octal,
                                    such as `"0640"`. The default is `"0644"`.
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
                            description: postCommands are shell commands that run
                              after the bootstrap provider's commands, even if kubeadm
                              failed.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          preCommands:
                            description: |-
                              preCommands are shell commands that run before the bootstrap provider's commands. All commands share one script,
                              so an `exit` here skips kubeadm.
                            items:
                              maxLength: 10240
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          users:
                            description: users are created in addition to the users
                              of the bootstrap configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups are the groups that the user
                                    joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword disables logging in with
                                    a password. The default is cloud-init's, which
                                    is true.
                                  type: boolean
                                name:
                                  description: name is the user's login name. It cannot
                                    be `default`, which cloud-init reserves for the
                                    image's own user.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'cloud-init reserves the name default
                                      for the image''s own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are the user's public
                                    SSH keys, one key in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                          credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. By default the machine uses the
                          MaasCluster's Secret, or the manager's default credentials if the cluster names none.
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
                      deployInMemory:
                        default: false
                        description: |-
                          deployInMemory runs the image from memory, and installs nothing on the disks. It needs MAAS 3.5 or later, and
                          either one of MAAS's own Ubuntu images or an image uploaded as `tgz` or `txz`. The default is false.
                        type: boolean
                      diskErase:
                        description: |-
                          diskErase says how MAAS erases the host's disks on release. MAAS erases all disks, including data disks. `None`
                          requests no erasure. `Quick` wipes only the start and end of each disk, and `Full` overwrites each disk.
                          `Secure` and `SecureOrQuick` use the drive's secure erase, and fall back to `Full` and `Quick` respectively.
                          `Auto`, the default, means `None` for an adopted host, a host that runs from memory, and a worker with several
                          disks or `hostReuse`, and `Secure` for any other host. `claim.defaultErase` shows what `Auto` chose. You can change this field
                          until the host is released.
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
                          failureDomain is the MAAS zone to choose the host from. If the Machine sets a failure domain too, the two must
                          be equal. Nodeyard never writes this field. The host's actual zone is in `status.failureDomain`.
                        maxLength: 256
                        type: string
                      hostReuse:
                        description: |-
                          hostReuse keeps the host for the next machine of the same control plane or MachineDeployment, which gets it
                          under the same Node name and with its data disks untouched. MAAS must not list those disks, and rollouts need
                          `maxSurge: 0`. `diskErase` applies only once the group lets the host go. The default is false.
                        type: boolean
                      image:
                        description: |-
                          image is the MAAS image to deploy, as `OS/NAME`, such as `ubuntu/noble` or `custom/k8s-1.34`. A name without
                          `OS/` selects the custom image with that name or, if there is none, the only image with that name. Prefixes and
                          aliases do not match, and the image's upload must have finished. This field is immutable.
                        maxLength: 512
                        minLength: 1
                        type: string
                      kernel:
                        description: |-
                          kernel is the Ubuntu kernel to deploy, by its name in MAAS, such as `hwe-24.04`. MAAS installs it with Ubuntu's
                          own images. For an uploaded image, it is the kernel that the installer runs, or that a host in memory runs. By
                          default MAAS chooses the oldest kernel that the release and the host allow.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: kernel must be one of MAAS's names for a kernel,
                            such as ga-24.04 or hwe-24.04
                          rule: size(self) == 0 || self.matches('^([a-z0-9.]+-)*(ga|hwe)(-[a-z0-9.]+)+$')
                      lxd:
                        description: |-
                          lxd is not supported, and cannot be enabled. Compose LXD virtual machines in MAAS, and select them by pool or
                          tag.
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
                        description: minCPU is the minimum number of CPU cores that
                          the host must have. This field is immutable.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minDiskSize:
                        description: minDiskSize is the minimum size of the host's
                          boot disk, in GB. By default any size fits.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minMemory:
                        description: minMemory is the minimum memory that the host
                          must have, in MiB. This field is immutable.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      notTags:
                        description: notTags are MAAS tags. The host must have none
                          of them. Each tag must exist in MAAS.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      parent:
                        description: parent is not supported, and must be empty.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: 'parent names the host of an LXD virtual machine,
                            and Nodeyard creates none: remove it'
                          rule: size(self) == 0
                      resourcePool:
                        description: resourcePool is the MAAS resource pool to choose
                          the host from. By default any pool fits.
                        maxLength: 256
                        type: string
                      subnets:
                        description: |-
                          subnets lists CIDRs. The host must have a link on each of these subnets. Nodeyard reports only the host's
                          addresses in them, in this order, and puts the first address into the control plane's DNS record. By default
                          Nodeyard reports all addresses, starting with the boot interface.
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
                        description: |-
                          systemID requests one specific host by its MAAS system ID. If you leave it out, Nodeyard fills it in when it
                          sets `providerID`. It cannot be changed on a provisioned machine.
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
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: status tells the cluster autoscaler what a Node from this
              template looks like.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              conditions:
                description: conditions holds one condition, `CapacityKnown`.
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
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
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
