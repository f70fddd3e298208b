apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: hivelocityclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: HivelocityClusterTemplate
    listKind: HivelocityClusterTemplateList
    plural: hivelocityclustertemplates
    shortNames:
    - capihvct
    singular: hivelocityclustertemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: HivelocityClusterTemplate is a template for HivelocityClusters,
          for use in a ClusterClass.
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
            description: HivelocityClusterTemplateSpec holds the template.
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
                    description: HivelocityClusterSettings says how a cluster uses
                      Hivelocity.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is where the API server is reached. Without a host, the cluster claims a
                          device and uses its address, which is not highly available.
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
                      controlPlaneRegion:
                        description: controlPlaneRegion is the location of the control
                          plane, such as LAX2, and a failure domain.
                        maxLength: 63
                        minLength: 1
                        type: string
                      credentialsRef:
                        description: credentialsRef is hivelocitySecretRef with the
                          key HIVELOCITY_API_KEY.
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
                      failureDomains:
                        description: failureDomains are further locations over which
                          control-plane machines are spread.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 99
                        type: array
                        x-kubernetes-list-type: set
                      hivelocitySecretRef:
                        description: |-
                          hivelocitySecretRef names the API key, for the cluster and its HivelocityMachines. Without it
                          and credentialsRef, the manager's credentials are used.
                        properties:
                          key:
                            default: HIVELOCITY_API_KEY
                            description: key under which the Secret holds the API
                              key.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            default: hivelocity
                            description: name of the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        type: object
                      sshKey:
                        description: sshKey is installed on the cluster's devices,
                          unless a machine names its own.
                        properties:
                          name:
                            description: name of the key.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - controlPlaneRegion
                    type: object
                    x-kubernetes-validations:
                    - message: 'hivelocitySecretRef and credentialsRef both name the
                        credentials: remove one'
                      rule: '!has(self.hivelocitySecretRef) || !has(self.credentialsRef)'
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
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HivelocityClusterTemplate is a template for HivelocityClusters,
          for use in a ClusterClass.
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
            description: HivelocityClusterTemplateSpec holds the template.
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
                    description: HivelocityClusterSettings says how a cluster uses
                      Hivelocity.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is where the API server is reached. Without a host, the cluster claims a
                          device and uses its address, which is not highly available.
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
                      controlPlaneRegion:
                        description: controlPlaneRegion is the location of the control
                          plane, such as LAX2, and a failure domain.
                        maxLength: 63
                        minLength: 1
                        type: string
                      credentialsRef:
                        description: credentialsRef is hivelocitySecretRef with the
                          key HIVELOCITY_API_KEY.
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
                      failureDomains:
                        description: failureDomains are further locations over which
                          control-plane machines are spread.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 99
                        type: array
                        x-kubernetes-list-type: set
                      hivelocitySecretRef:
                        description: |-
                          hivelocitySecretRef names the API key, for the cluster and its HivelocityMachines. Without it
                          and credentialsRef, the manager's credentials are used.
                        properties:
                          key:
                            default: HIVELOCITY_API_KEY
                            description: key under which the Secret holds the API
                              key.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            default: hivelocity
                            description: name of the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        type: object
                      sshKey:
                        description: sshKey is installed on the cluster's devices,
                          unless a machine names its own.
                        properties:
                          name:
                            description: name of the key.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - controlPlaneRegion
                    type: object
                    x-kubernetes-validations:
                    - message: 'hivelocitySecretRef and credentialsRef both name the
                        credentials: remove one'
                      rule: '!has(self.hivelocitySecretRef) || !has(self.credentialsRef)'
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
