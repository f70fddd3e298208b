apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io/move: ""
  name: rebootremediationtemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: RebootRemediationTemplate
    listKind: RebootRemediationTemplateList
    plural: rebootremediationtemplates
    singular: rebootremediationtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.strategy.retryLimit
      name: Retry limit
      type: integer
    - jsonPath: .spec.template.spec.strategy.timeout
      name: Timeout
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          RebootRemediationTemplate tells a MachineHealthCheck to reboot unhealthy machines before they are replaced. Name
          it in the MachineHealthCheck's `remediation.templateRef`. `clusterctl move` moves it, although no Cluster owns
          it.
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
                  template describes the remediations that a MachineHealthCheck creates. You can edit it. A remediation that has
                  already started keeps its own copy.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each remediation.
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
                    description: spec is the spec of each remediation.
                    properties:
                      strategy:
                        description: strategy says what Nodeyard tries before the
                          machine is replaced.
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
                            - message: it must be a duration from 1s to 24h, such
                                as 10m
                              rule: duration(self) >= duration('1s') && duration(self)
                                <= duration('24h')
                          type:
                            default: Reboot
                            description: type is the kind of remediation. `Reboot`
                              is the default and the only choice.
                            enum:
                            - Reboot
                            type: string
                        type: object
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
    subresources: {}
