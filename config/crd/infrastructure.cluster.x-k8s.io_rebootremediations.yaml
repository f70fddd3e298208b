apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: rebootremediations.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: RebootRemediation
    listKind: RebootRemediationList
    plural: rebootremediations
    singular: rebootremediation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Remediating")].reason
      name: Reason
      type: string
    - jsonPath: .status.retryCount
      name: Reboots
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Remediating")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          RebootRemediation reboots an unhealthy machine, on any back end, before Cluster API replaces it. A
          MachineHealthCheck creates it from a RebootRemediationTemplate, and gives it the name of the Machine.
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
            description: spec says how to remediate the machine.
            properties:
              strategy:
                description: strategy says what Nodeyard tries before the machine
                  is replaced.
                properties:
                  cooldown:
                    description: |-
                      cooldown is the time after a reboot during which a machine that recovers and then fails again is replaced
                      instead of rebooted. The default is `30m`. Set `0s` to turn the cooldown off.
                    type: string
                    x-kubernetes-validations:
                    - message: it must be a duration, such as 0s or 30m
                      rule: duration(self) >= duration('0s')
                  fencing:
                    description: |-
                      fencing keeps the machine powered off, and taints its Node as out of service, until the Node's Pods and volume
                      attachments are gone. Kubernetes can then start the Pods of StatefulSets on other Nodes. The default is false.
                    type: boolean
                  retryLimit:
                    description: |-
                      retryLimit is the total number of reboots to try. The default is 1. With 0, the machine is replaced without a
                      reboot.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  timeout:
                    description: |-
                      timeout is how long the machine has to become healthy after each reboot. It also limits how long fencing lasts,
                      and how long Nodeyard keeps trying when it cannot switch the power. The default is `10m`, and the range is `1s`
                      to `24h`.
                    type: string
                    x-kubernetes-validations:
                    - message: it must be a duration from 1s to 24h, such as 10m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('24h')
                  type:
                    default: Reboot
                    description: type is the kind of remediation. `Reboot` is the
                      default and the only choice.
                    enum:
                    - Reboot
                    type: string
                type: object
            type: object
          status:
            description: status shows the progress of the remediation.
            properties:
              conditions:
                description: conditions are `Remediating` and `Paused`.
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
              lastRemediated:
                description: lastRemediated is the time when the last reboot cut the
                  power.
                format: date-time
                pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              phase:
                description: phase is `Pending`, `Running`, `Waiting`, `Succeeded`,
                  `Deleting machine` or `Failed`.
                type: string
              retryCount:
                description: retryCount is the number of reboots since the machine
                  was last healthy.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
