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
          RebootRemediationTemplate is what a MachineHealthCheck's remediation.templateRef names. No Cluster
          owns it, so its CRD has the label with which `clusterctl move` takes it along.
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
            description: RemediationTemplateSpec holds the template.
            properties:
              template:
                description: template may be edited. A remediation that has begun
                  keeps its own copy.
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
                    description: RemediationSpec is what a remediation asks for.
                    properties:
                      strategy:
                        description: strategy says what is tried before the machine
                          is replaced.
                        properties:
                          cooldown:
                            description: |-
                              cooldown is the time after a reboot in which a machine that recovered and fails again is replaced
                              instead, 30m by default. 0s turns that off.
                            type: string
                            x-kubernetes-validations:
                            - message: it must be a duration, such as 0s or 30m
                              rule: duration(self) >= duration('0s')
                          fencing:
                            description: |-
                              fencing keeps the machine off, and its Node tainted as out of service, until its Pods and volumes
                              have been let go. StatefulSets can then start elsewhere.
                            type: boolean
                          retryLimit:
                            description: retryLimit is the number of reboots in all,
                              1 by default. With 0 the machine is replaced at once.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          timeout:
                            description: |-
                              timeout is how long the machine has to turn healthy after each reboot, 10m by default. It also
                              bounds fencing, and the tries at a machine whose power cannot be switched.
                            type: string
                            x-kubernetes-validations:
                            - message: it must be a duration from 1s to 24h, such
                                as 10m
                              rule: duration(self) >= duration('1s') && duration(self)
                                <= duration('24h')
                          type:
                            default: Reboot
                            description: type can only be Reboot.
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
