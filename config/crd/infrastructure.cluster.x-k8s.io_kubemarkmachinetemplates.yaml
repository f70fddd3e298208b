apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: kubemarkmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: KubemarkMachineTemplate
    listKind: KubemarkMachineTemplateList
    plural: kubemarkmachinetemplates
    singular: kubemarkmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.runtime
      name: Runtime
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
        description: KubemarkMachineTemplate describes the KubemarkMachines of a MachineDeployment.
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
                    description: metadata holds labels and annotations for each KubemarkMachine.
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
                    default:
                      runtime: Pod
                    description: spec has the same fields as the spec of a KubemarkMachine,
                      except `providerID` and `claim`.
                    properties:
                      credentialsRef:
                        description: credentialsRef is another name for `kubemarkHollowPodClusterSecretRef`.
                          Set only one of the two.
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
                      deletionTimeout:
                        description: |-
                          deletionTimeout simulates a slow deletion. After you delete the machine, Nodeyard waits this long before it
                          removes the simulated Node. By default there is no delay.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration, such as 40s or 1h
                          rule: duration(self) >= duration('0s')
                      extraMounts:
                        description: |-
                          extraMounts mounts host paths into the Pod. It needs the manager's `--kubemark-allow-host-mounts` flag, and a
                          namespace that allows hostPath volumes. You do not need to mount containerd's socket.
                        items:
                          description: KubemarkMount is a path of the backing node
                            in the Pod.
                          properties:
                            containerPath:
                              description: containerPath is the path inside the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            hostPath:
                              description: hostPath is the path on the Node that runs
                                the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            name:
                              description: name is the name of the volume.
                              maxLength: 58
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            type:
                              description: type is the type of the hostPath volume.
                              enum:
                              - ""
                              - DirectoryOrCreate
                              - Directory
                              - FileOrCreate
                              - File
                              - Socket
                              - CharDevice
                              - BlockDevice
                              type: string
                          required:
                          - containerPath
                          - hostPath
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      healthyDuration:
                        description: |-
                          healthyDuration is how long the Node stays Ready, counted from its registration. It is required with
                          `turnUnhealthyAfter` or `turnUnhealthyPeriodically`. The minimum is `1s`.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                      image:
                        description: |-
                          image is the container image of the Pod. The default is the repository in the manager's `--kubemark-image` flag,
                          tagged with the Machine's Kubernetes version. An image from another repository needs the manager's
                          `--kubemark-allow-any-image` flag.
                        maxLength: 512
                        pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                        type: string
                      kubemarkHollowPodClusterSecretRef:
                        description: |-
                          kubemarkHollowPodClusterSecretRef runs the Pod in another cluster, called the backing cluster. It names a Secret
                          with that cluster's kubeconfig under the key `kubeconfig` or `value`. The optional key `namespace` sets the
                          Pod's namespace, which is otherwise `default`. Without this field, the Pod runs in the machine's namespace in
                          the management cluster.
                        properties:
                          apiVersion:
                            description: apiVersion can be left out, or be `v1`.
                            enum:
                            - v1
                            type: string
                          kind:
                            description: kind can be left out, or be `Secret`.
                            enum:
                            - Secret
                            type: string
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
                      kubemarkOptions:
                        description: kubemarkOptions gives the Node more resources,
                          labels and taints.
                        properties:
                          extendedResources:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              extendedResources are added to the Node's capacity, such as `example.com/gpu: 2`. You can also set `cpu` and
                              `memory` here instead of in `numCores` and `memoryCapacity`.
                            maxProperties: 16
                            type: object
                            x-kubernetes-validations:
                            - message: a quantity is a number, not below zero, with
                                an optional unit, such as 2 or 16Gi
                              rule: self.all(name, type(self[name]) != int || self[name]
                                >= 0)
                          nodeLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              nodeLabels are the labels that the Node registers with. Nodeyard refuses a label that a kubelet may not set,
                              such as `node-role.kubernetes.io/worker`. Put such a label on the Machine instead.
                            maxProperties: 128
                            type: object
                          registerWithTaints:
                            description: registerWithTaints are the taints that the
                              Node registers with.
                            items:
                              description: |-
                                The node this Taint is attached to has the "effect" on
                                any pod that does not tolerate the Taint.
                              properties:
                                effect:
                                  description: |-
                                    Required. The effect of the taint on pods
                                    that do not tolerate the taint.
                                    Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: Required. The taint key to be applied
                                    to a node.
                                  type: string
                                timeAdded:
                                  description: TimeAdded represents the time at which
                                    the taint was added.
                                  format: date-time
                                  pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                                  type: string
                                value:
                                  description: The taint value corresponding to the
                                    taint key.
                                  type: string
                              required:
                              - effect
                              - key
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      memoryCapacity:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memoryCapacity is the Node's memory capacity,
                          in bytes or with a unit such as `16Gi`. The default is `4G`.
                        pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: a quantity is a number above zero with an optional
                            unit, such as 16Gi
                          rule: type(self) != int || self > 0
                      numCores:
                        description: numCores is the Node's CPU capacity. The default
                          is 1.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      runtime:
                        default: Pod
                        description: |-
                          runtime says what simulates the Node. `Pod`, the default, runs the real kubemark binary in a Pod. `InProcess`
                          simulates the Node inside Nodeyard's manager, and cannot be combined with `image`, `extraMounts`,
                          `kubemarkHollowPodClusterSecretRef` or `credentialsRef`. This field is immutable.
                        enum:
                        - Pod
                        - InProcess
                        type: string
                      turnUnhealthyAfter:
                        description: |-
                          turnUnhealthyAfter keeps the Node Ready for `healthyDuration`, and then makes it unhealthy permanently. It takes
                          precedence over `turnUnhealthyPeriodically`. The default is false.
                        type: boolean
                      turnUnhealthyPeriodically:
                        description: |-
                          turnUnhealthyPeriodically makes the Node alternate between Ready, for `healthyDuration`, and not Ready, for
                          `unhealthyDuration`. The default is false.
                        type: boolean
                      unhealthyDuration:
                        description: |-
                          unhealthyDuration is how long the Node stays not Ready each time. It is required with
                          `turnUnhealthyPeriodically`. The minimum is `1s`.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                    type: object
                    x-kubernetes-validations:
                    - message: 'an InProcess node has no Pod: remove image, extraMounts
                        and the backing cluster''s Secret, or use the runtime Pod'
                      rule: self.runtime == 'Pod' || !(has(self.image) || has(self.extraMounts)
                        || has(self.kubemarkHollowPodClusterSecretRef) || has(self.credentialsRef))
                    - message: 'kubemarkHollowPodClusterSecretRef and credentialsRef
                        both name the backing cluster: remove one'
                      rule: '!has(self.kubemarkHollowPodClusterSecretRef) || !has(self.credentialsRef)'
                    - message: 'a node that turns unhealthy needs healthyDuration:
                        say how long it is Ready first'
                      rule: has(self.healthyDuration) || !(self.?turnUnhealthyAfter.orValue(false)
                        || self.?turnUnhealthyPeriodically.orValue(false))
                    - message: 'turnUnhealthyPeriodically needs unhealthyDuration:
                        say how long the node is not Ready each time'
                      rule: has(self.unhealthyDuration) || self.?turnUnhealthyAfter.orValue(false)
                        || !self.?turnUnhealthyPeriodically.orValue(false)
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
    - jsonPath: .spec.template.spec.runtime
      name: Runtime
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
        description: KubemarkMachineTemplate describes the KubemarkMachines of a MachineDeployment.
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
                    description: metadata holds labels and annotations for each KubemarkMachine.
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
                    default:
                      runtime: Pod
                    description: spec has the same fields as the spec of a KubemarkMachine,
                      except `providerID` and `claim`.
                    properties:
                      credentialsRef:
                        description: credentialsRef is another name for `kubemarkHollowPodClusterSecretRef`.
                          Set only one of the two.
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
                      deletionTimeout:
                        description: |-
                          deletionTimeout simulates a slow deletion. After you delete the machine, Nodeyard waits this long before it
                          removes the simulated Node. By default there is no delay.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration, such as 40s or 1h
                          rule: duration(self) >= duration('0s')
                      extraMounts:
                        description: |-
                          extraMounts mounts host paths into the Pod. It needs the manager's `--kubemark-allow-host-mounts` flag, and a
                          namespace that allows hostPath volumes. You do not need to mount containerd's socket.
                        items:
                          description: KubemarkMount is a path of the backing node
                            in the Pod.
                          properties:
                            containerPath:
                              description: containerPath is the path inside the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            hostPath:
                              description: hostPath is the path on the Node that runs
                                the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            name:
                              description: name is the name of the volume.
                              maxLength: 58
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            type:
                              description: type is the type of the hostPath volume.
                              enum:
                              - ""
                              - DirectoryOrCreate
                              - Directory
                              - FileOrCreate
                              - File
                              - Socket
                              - CharDevice
                              - BlockDevice
                              type: string
                          required:
                          - containerPath
                          - hostPath
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      healthyDuration:
                        description: |-
                          healthyDuration is how long the Node stays Ready, counted from its registration. It is required with
                          `turnUnhealthyAfter` or `turnUnhealthyPeriodically`. The minimum is `1s`.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                      image:
                        description: |-
                          image is the container image of the Pod. The default is the repository in the manager's `--kubemark-image` flag,
                          tagged with the Machine's Kubernetes version. An image from another repository needs the manager's
                          `--kubemark-allow-any-image` flag.
                        maxLength: 512
                        pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                        type: string
                      kubemarkHollowPodClusterSecretRef:
                        description: |-
                          kubemarkHollowPodClusterSecretRef runs the Pod in another cluster, called the backing cluster. It names a Secret
                          with that cluster's kubeconfig under the key `kubeconfig` or `value`. The optional key `namespace` sets the
                          Pod's namespace, which is otherwise `default`. Without this field, the Pod runs in the machine's namespace in
                          the management cluster.
                        properties:
                          apiVersion:
                            description: apiVersion can be left out, or be `v1`.
                            enum:
                            - v1
                            type: string
                          kind:
                            description: kind can be left out, or be `Secret`.
                            enum:
                            - Secret
                            type: string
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
                      kubemarkOptions:
                        description: kubemarkOptions gives the Node more resources,
                          labels and taints.
                        properties:
                          extendedResources:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              extendedResources are added to the Node's capacity, such as `example.com/gpu: 2`. You can also set `cpu` and
                              `memory` here instead of in `numCores` and `memoryCapacity`.
                            maxProperties: 16
                            type: object
                            x-kubernetes-validations:
                            - message: a quantity is a number, not below zero, with
                                an optional unit, such as 2 or 16Gi
                              rule: self.all(name, type(self[name]) != int || self[name]
                                >= 0)
                          nodeLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              nodeLabels are the labels that the Node registers with. Nodeyard refuses a label that a kubelet may not set,
                              such as `node-role.kubernetes.io/worker`. Put such a label on the Machine instead.
                            maxProperties: 128
                            type: object
                          registerWithTaints:
                            description: registerWithTaints are the taints that the
                              Node registers with.
                            items:
                              description: |-
                                The node this Taint is attached to has the "effect" on
                                any pod that does not tolerate the Taint.
                              properties:
                                effect:
                                  description: |-
                                    Required. The effect of the taint on pods
                                    that do not tolerate the taint.
                                    Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: Required. The taint key to be applied
                                    to a node.
                                  type: string
                                timeAdded:
                                  description: TimeAdded represents the time at which
                                    the taint was added.
                                  format: date-time
                                  pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                                  type: string
                                value:
                                  description: The taint value corresponding to the
                                    taint key.
                                  type: string
                              required:
                              - effect
                              - key
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      memoryCapacity:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memoryCapacity is the Node's memory capacity,
                          in bytes or with a unit such as `16Gi`. The default is `4G`.
                        pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: a quantity is a number above zero with an optional
                            unit, such as 16Gi
                          rule: type(self) != int || self > 0
                      numCores:
                        description: numCores is the Node's CPU capacity. The default
                          is 1.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      runtime:
                        default: Pod
                        description: |-
                          runtime says what simulates the Node. `Pod`, the default, runs the real kubemark binary in a Pod. `InProcess`
                          simulates the Node inside Nodeyard's manager, and cannot be combined with `image`, `extraMounts`,
                          `kubemarkHollowPodClusterSecretRef` or `credentialsRef`. This field is immutable.
                        enum:
                        - Pod
                        - InProcess
                        type: string
                      turnUnhealthyAfter:
                        description: |-
                          turnUnhealthyAfter keeps the Node Ready for `healthyDuration`, and then makes it unhealthy permanently. It takes
                          precedence over `turnUnhealthyPeriodically`. The default is false.
                        type: boolean
                      turnUnhealthyPeriodically:
                        description: |-
                          turnUnhealthyPeriodically makes the Node alternate between Ready, for `healthyDuration`, and not Ready, for
                          `unhealthyDuration`. The default is false.
                        type: boolean
                      unhealthyDuration:
                        description: |-
                          unhealthyDuration is how long the Node stays not Ready each time. It is required with
                          `turnUnhealthyPeriodically`. The minimum is `1s`.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                    type: object
                    x-kubernetes-validations:
                    - message: 'an InProcess node has no Pod: remove image, extraMounts
                        and the backing cluster''s Secret, or use the runtime Pod'
                      rule: self.runtime == 'Pod' || !(has(self.image) || has(self.extraMounts)
                        || has(self.kubemarkHollowPodClusterSecretRef) || has(self.credentialsRef))
                    - message: 'kubemarkHollowPodClusterSecretRef and credentialsRef
                        both name the backing cluster: remove one'
                      rule: '!has(self.kubemarkHollowPodClusterSecretRef) || !has(self.credentialsRef)'
                    - message: 'a node that turns unhealthy needs healthyDuration:
                        say how long it is Ready first'
                      rule: has(self.healthyDuration) || !(self.?turnUnhealthyAfter.orValue(false)
                        || self.?turnUnhealthyPeriodically.orValue(false))
                    - message: 'turnUnhealthyPeriodically needs unhealthyDuration:
                        say how long the node is not Ready each time'
                      rule: has(self.unhealthyDuration) || self.?turnUnhealthyAfter.orValue(false)
                        || !self.?turnUnhealthyPeriodically.orValue(false)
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
