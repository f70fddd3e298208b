apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: hivelocitymachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: HivelocityMachineTemplate
    listKind: HivelocityMachineTemplateList
    plural: hivelocitymachinetemplates
    shortNames:
    - capihvcmt
    singular: hivelocitymachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.imageName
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
        description: |-
          HivelocityMachineTemplate describes the HivelocityMachines of a control plane or a MachineDeployment.
          Hivelocity's API does not report a device's size, so set `spec.capacity` if you autoscale from zero.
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
                    description: metadata holds labels and annotations for each HivelocityMachine.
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
                    description: spec has the same fields as the spec of a HivelocityMachine,
                      except `providerID` and `claim`.
                    properties:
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
                          credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`. By default the machine uses the
                          HivelocityCluster's Secret, or the manager's default credentials if the cluster names none.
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
                      deviceSelector:
                        description: |-
                          deviceSelector selects devices by their labels. To give a device a label, add the tag `caphvlabel:KEY=VALUE` at
                          Hivelocity. Nodeyard uses only devices that have the tag `caphv-use=allow`, and by default any of those fits.
                        properties:
                          matchExpressions:
                            description: matchExpressions are requirements on the
                              device's labels. The device must meet all of them.
                            items:
                              description: HivelocityDeviceRequirement is a condition
                                on one label.
                              properties:
                                key:
                                  description: key is the key of the label.
                                  maxLength: 317
                                  type: string
                                operator:
                                  description: |-
                                    operator is `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`, in upper or lower case. You can also write
                                    `=`, `==`, `!=` or `!`.
                                  maxLength: 16
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the operator must be In, NotIn, Exists,
                                      DoesNotExist, Gt, Lt, =, ==, != or !
                                    rule: self.lowerAscii() in ['in', 'notin', 'exists',
                                      'doesnotexist', 'gt', 'lt', '=', '==', '!=',
                                      '!']
                                values:
                                  description: values are the values to compare the
                                    label with.
                                  items:
                                    maxLength: 63
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: matchLabels are labels that the device must
                              have.
                            maxProperties: 32
                            type: object
                        type: object
                      hostReuse:
                        description: |-
                          hostReuse keeps the device for the next machine of the same control plane or MachineDeployment, which gets it
                          under the same Node name after a single reload. Hivelocity does not document whether a reload spares the other
                          disks. Rollouts need `maxSurge: 0`. The default is false.
                        type: boolean
                      imageName:
                        description: |-
                          imageName is the exact name of the operating system to install, such as `Ubuntu 24.04`. The operating system
                          must support cloud-init. Nodeyard skips devices whose product does not offer it. This field is immutable once
                          the machine has claimed a device.
                        maxLength: 256
                        minLength: 1
                        type: string
                      reloadTimeout:
                        description: |-
                          reloadTimeout is how long a reload (Hivelocity's reinstallation of a device) may take. After that, the machine
                          fails, and Nodeyard tags the device `caphv-permanent-error` so that no machine uses it. The default is `1h`.
                          Nodeyard always waits for at least the settle time.
                        type: string
                        x-kubernetes-validations:
                        - message: a timeout must be a duration above zero, such as
                            90s or 1h
                          rule: duration(self) > duration('0s')
                      sshKey:
                        description: |-
                          sshKey is the SSH key to install on the device. The default is the HivelocityCluster's `sshKey`. If neither
                          object sets a key, Hivelocity may install the key from the device's previous reload.
                        properties:
                          name:
                            description: name is the name of a public SSH key that
                              you have already stored at Hivelocity.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      status:
                        description: status is ignored. Nodeyard accepts it because
                          Hivelocity's own provider stores its state here.
                        properties:
                          lastUpdated:
                            description: lastUpdated is ignored.
                            format: date-time
                            pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          provisioningState:
                            description: provisioningState is ignored.
                            maxLength: 64
                            type: string
                        type: object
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
    - jsonPath: .spec.template.spec.imageName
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
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HivelocityMachineTemplate describes the HivelocityMachines of a control plane or a MachineDeployment.
          Hivelocity's API does not report a device's size, so set `spec.capacity` if you autoscale from zero.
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
                    description: metadata holds labels and annotations for each HivelocityMachine.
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
                    description: spec has the same fields as the spec of a HivelocityMachine,
                      except `providerID` and `claim`.
                    properties:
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
                          credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`. By default the machine uses the
                          HivelocityCluster's Secret, or the manager's default credentials if the cluster names none.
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
                      deviceSelector:
                        description: |-
                          deviceSelector selects devices by their labels. To give a device a label, add the tag `caphvlabel:KEY=VALUE` at
                          Hivelocity. Nodeyard uses only devices that have the tag `caphv-use=allow`, and by default any of those fits.
                        properties:
                          matchExpressions:
                            description: matchExpressions are requirements on the
                              device's labels. The device must meet all of them.
                            items:
                              description: HivelocityDeviceRequirement is a condition
                                on one label.
                              properties:
                                key:
                                  description: key is the key of the label.
                                  maxLength: 317
                                  type: string
                                operator:
                                  description: |-
                                    operator is `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`, in upper or lower case. You can also write
                                    `=`, `==`, `!=` or `!`.
                                  maxLength: 16
                                  type: string
                                  x-kubernetes-validations:
                                  - message: the operator must be In, NotIn, Exists,
                                      DoesNotExist, Gt, Lt, =, ==, != or !
                                    rule: self.lowerAscii() in ['in', 'notin', 'exists',
                                      'doesnotexist', 'gt', 'lt', '=', '==', '!=',
                                      '!']
                                values:
                                  description: values are the values to compare the
                                    label with.
                                  items:
                                    maxLength: 63
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: matchLabels are labels that the device must
                              have.
                            maxProperties: 32
                            type: object
                        type: object
                      hostReuse:
                        description: |-
                          hostReuse keeps the device for the next machine of the same control plane or MachineDeployment, which gets it
                          under the same Node name after a single reload. Hivelocity does not document whether a reload spares the other
                          disks. Rollouts need `maxSurge: 0`. The default is false.
                        type: boolean
                      imageName:
                        description: |-
                          imageName is the exact name of the operating system to install, such as `Ubuntu 24.04`. The operating system
                          must support cloud-init. Nodeyard skips devices whose product does not offer it. This field is immutable once
                          the machine has claimed a device.
                        maxLength: 256
                        minLength: 1
                        type: string
                      reloadTimeout:
                        description: |-
                          reloadTimeout is how long a reload (Hivelocity's reinstallation of a device) may take. After that, the machine
                          fails, and Nodeyard tags the device `caphv-permanent-error` so that no machine uses it. The default is `1h`.
                          Nodeyard always waits for at least the settle time.
                        type: string
                        x-kubernetes-validations:
                        - message: a timeout must be a duration above zero, such as
                            90s or 1h
                          rule: duration(self) > duration('0s')
                      sshKey:
                        description: |-
                          sshKey is the SSH key to install on the device. The default is the HivelocityCluster's `sshKey`. If neither
                          object sets a key, Hivelocity may install the key from the device's previous reload.
                        properties:
                          name:
                            description: name is the name of a public SSH key that
                              you have already stored at Hivelocity.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      status:
                        description: status is ignored. Nodeyard accepts it because
                          Hivelocity's own provider stores its state here.
                        properties:
                          lastUpdated:
                            description: lastUpdated is ignored.
                            format: date-time
                            pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          provisioningState:
                            description: provisioningState is ignored.
                            maxLength: 64
                            type: string
                        type: object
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
