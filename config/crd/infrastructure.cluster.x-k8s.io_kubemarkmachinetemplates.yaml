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
        description: KubemarkMachineTemplate is a template for KubemarkMachines.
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
            description: KubemarkMachineTemplateSpec holds the template.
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
                    default:
                      runtime: Pod
                    description: KubemarkMachineSettings describes a hollow node.
                    properties:
                      credentialsRef:
                        description: credentialsRef is another name for kubemarkHollowPodClusterSecretRef.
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
                      deletionTimeout:
                        description: deletionTimeout delays the deletion of the hollow
                          node by this long.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration, such as 40s or 1h
                          rule: duration(self) >= duration('0s')
                      extraMounts:
                        description: |-
                          extraMounts are paths of the backing node. They need the manager's --kubemark-allow-host-mounts,
                          and a namespace that allows them. No hollow node needs containerd's socket.
                        items:
                          description: KubemarkMount is a path of the backing node
                            in the Pod.
                          properties:
                            containerPath:
                              description: containerPath is the path in the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            hostPath:
                              description: hostPath is the path on the backing node.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            name:
                              description: name of the volume.
                              maxLength: 58
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            type:
                              description: type is that of a hostPath volume.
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
                        description: healthyDuration counts from the Node's registration.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                      image:
                        description: |-
                          image of the Pod. By default it is the manager's repository, with the Machine's version as its
                          tag. One from another repository needs the manager's --kubemark-allow-any-image.
                        maxLength: 512
                        pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                        type: string
                      kubemarkHollowPodClusterSecretRef:
                        description: |-
                          kubemarkHollowPodClusterSecretRef names a Secret with the backing cluster's kubeconfig, and
                          optionally a namespace. By default the Pod runs beside the machine, in the management cluster.
                        properties:
                          apiVersion:
                            description: apiVersion can only be v1.
                            enum:
                            - v1
                            type: string
                          kind:
                            description: kind can only be Secret.
                            enum:
                            - Secret
                            type: string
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
                      kubemarkOptions:
                        description: kubemarkOptions describe the Node further.
                        properties:
                          extendedResources:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              extendedResources are added to the Node's capacity. cpu and memory may be given here instead
                              of numCores and memoryCapacity.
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
                            description: nodeLabels are labels that the Node registers
                              with.
                            maxProperties: 128
                            type: object
                          registerWithTaints:
                            description: registerWithTaints are taints that the Node
                              registers with.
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
                        description: memoryCapacity is the Node's capacity of memory,
                          in bytes or with a unit, 4G by default.
                        pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: a quantity is a number above zero with an optional
                            unit, such as 16Gi
                          rule: type(self) != int || self > 0
                      numCores:
                        description: numCores is the Node's capacity of CPU, 1 by
                          default.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      runtime:
                        default: Pod
                        description: runtime is Pod, for the real kubemark binary,
                          or InProcess, for a node inside the manager.
                        enum:
                        - Pod
                        - InProcess
                        type: string
                      turnUnhealthyAfter:
                        description: |-
                          turnUnhealthyAfter has the Node Ready for healthyDuration, and then never again. It beats
                          turnUnhealthyPeriodically.
                        type: boolean
                      turnUnhealthyPeriodically:
                        description: |-
                          turnUnhealthyPeriodically has the Node Ready for healthyDuration and not Ready for
                          unhealthyDuration, by turns.
                        type: boolean
                      unhealthyDuration:
                        description: unhealthyDuration is for turnUnhealthyPeriodically.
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
        description: KubemarkMachineTemplate is a template for KubemarkMachines.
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
            description: KubemarkMachineTemplateSpec holds the template.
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
                    default:
                      runtime: Pod
                    description: KubemarkMachineSettings describes a hollow node.
                    properties:
                      credentialsRef:
                        description: credentialsRef is another name for kubemarkHollowPodClusterSecretRef.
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
                      deletionTimeout:
                        description: deletionTimeout delays the deletion of the hollow
                          node by this long.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration, such as 40s or 1h
                          rule: duration(self) >= duration('0s')
                      extraMounts:
                        description: |-
                          extraMounts are paths of the backing node. They need the manager's --kubemark-allow-host-mounts,
                          and a namespace that allows them. No hollow node needs containerd's socket.
                        items:
                          description: KubemarkMount is a path of the backing node
                            in the Pod.
                          properties:
                            containerPath:
                              description: containerPath is the path in the Pod.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            hostPath:
                              description: hostPath is the path on the backing node.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            name:
                              description: name of the volume.
                              maxLength: 58
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            type:
                              description: type is that of a hostPath volume.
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
                        description: healthyDuration counts from the Node's registration.
                        type: string
                        x-kubernetes-validations:
                        - message: it must be a duration of a second or more, such
                            as 40s or 1h
                          rule: duration(self) >= duration('1s')
                      image:
                        description: |-
                          image of the Pod. By default it is the manager's repository, with the Machine's version as its
                          tag. One from another repository needs the manager's --kubemark-allow-any-image.
                        maxLength: 512
                        pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                        type: string
                      kubemarkHollowPodClusterSecretRef:
                        description: |-
                          kubemarkHollowPodClusterSecretRef names a Secret with the backing cluster's kubeconfig, and
                          optionally a namespace. By default the Pod runs beside the machine, in the management cluster.
                        properties:
                          apiVersion:
                            description: apiVersion can only be v1.
                            enum:
                            - v1
                            type: string
                          kind:
                            description: kind can only be Secret.
                            enum:
                            - Secret
                            type: string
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
                      kubemarkOptions:
                        description: kubemarkOptions describe the Node further.
                        properties:
                          extendedResources:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              extendedResources are added to the Node's capacity. cpu and memory may be given here instead
                              of numCores and memoryCapacity.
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
                            description: nodeLabels are labels that the Node registers
                              with.
                            maxProperties: 128
                            type: object
                          registerWithTaints:
                            description: registerWithTaints are taints that the Node
                              registers with.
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
                        description: memoryCapacity is the Node's capacity of memory,
                          in bytes or with a unit, 4G by default.
                        pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: a quantity is a number above zero with an optional
                            unit, such as 16Gi
                          rule: type(self) != int || self > 0
                      numCores:
                        description: numCores is the Node's capacity of CPU, 1 by
                          default.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      runtime:
                        default: Pod
                        description: runtime is Pod, for the real kubemark binary,
                          or InProcess, for a node inside the manager.
                        enum:
                        - Pod
                        - InProcess
                        type: string
                      turnUnhealthyAfter:
                        description: |-
                          turnUnhealthyAfter has the Node Ready for healthyDuration, and then never again. It beats
                          turnUnhealthyPeriodically.
                        type: boolean
                      turnUnhealthyPeriodically:
                        description: |-
                          turnUnhealthyPeriodically has the Node Ready for healthyDuration and not Ready for
                          unhealthyDuration, by turns.
                        type: boolean
                      unhealthyDuration:
                        description: unhealthyDuration is for turnUnhealthyPeriodically.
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
