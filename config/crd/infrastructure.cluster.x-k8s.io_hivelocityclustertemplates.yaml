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
        description: HivelocityClusterTemplate describes the HivelocityClusters that
          a ClusterClass creates.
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
                  template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
                  template and point the ClusterClass to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each HivelocityCluster.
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
                    description: spec has the same fields as the spec of a HivelocityCluster,
                      except `claim`.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is the address of the workload cluster's API server. Set `host` to a load balancer or a DNS
                          name that you manage. If you leave `host` empty, the cluster claims one device and uses its address. Such an
                          endpoint is not highly available, and its control plane cannot be upgraded.
                        properties:
                          host:
                            description: host is a DNS name or an IP address.
                            maxLength: 512
                            type: string
                          port:
                            description: port is the TCP port. The default is the
                              Cluster's `clusterNetwork.apiServerPort`, or 6443 if
                              that is not set.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      controlPlaneRegion:
                        description: controlPlaneRegion is the Hivelocity location
                          of the control plane, such as `LAX2`. It is also a failure
                          domain.
                        maxLength: 63
                        minLength: 1
                        type: string
                      credentialsRef:
                        description: credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`.
                          It is an alternative to `hivelocitySecretRef`.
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
                      failureDomains:
                        description: |-
                          failureDomains are more locations, in addition to `controlPlaneRegion`, over which Cluster API spreads the
                          control-plane machines.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 99
                        type: array
                        x-kubernetes-list-type: set
                      hivelocitySecretRef:
                        description: |-
                          hivelocitySecretRef names the Secret that holds the API key for the cluster and its HivelocityMachines. Set this
                          field or `credentialsRef`, but not both. By default the cluster uses the manager's default credentials.
                        properties:
                          key:
                            default: HIVELOCITY_API_KEY
                            description: key is the entry of the Secret that holds
                              the API key. The default is `HIVELOCITY_API_KEY`.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            default: hivelocity
                            description: name is the name of the Secret. The default
                              is `hivelocity`.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        type: object
                      sshKey:
                        description: sshKey is the SSH key to install on the cluster's
                          devices. A machine can override it.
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
        description: HivelocityClusterTemplate describes the HivelocityClusters that
          a ClusterClass creates.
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
                  template describes the clusters to create. Its `spec` is immutable. To change the clusters, create a new
                  template and point the ClusterClass to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each HivelocityCluster.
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
                    description: spec has the same fields as the spec of a HivelocityCluster,
                      except `claim`.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is the address of the workload cluster's API server. Set `host` to a load balancer or a DNS
                          name that you manage. If you leave `host` empty, the cluster claims one device and uses its address. Such an
                          endpoint is not highly available, and its control plane cannot be upgraded.
                        properties:
                          host:
                            description: host is a DNS name or an IP address.
                            maxLength: 512
                            type: string
                          port:
                            description: port is the TCP port. The default is the
                              Cluster's `clusterNetwork.apiServerPort`, or 6443 if
                              that is not set.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      controlPlaneRegion:
                        description: controlPlaneRegion is the Hivelocity location
                          of the control plane, such as `LAX2`. It is also a failure
                          domain.
                        maxLength: 63
                        minLength: 1
                        type: string
                      credentialsRef:
                        description: credentialsRef names a Secret with the key `HIVELOCITY_API_KEY`.
                          It is an alternative to `hivelocitySecretRef`.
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
                      failureDomains:
                        description: |-
                          failureDomains are more locations, in addition to `controlPlaneRegion`, over which Cluster API spreads the
                          control-plane machines.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 99
                        type: array
                        x-kubernetes-list-type: set
                      hivelocitySecretRef:
                        description: |-
                          hivelocitySecretRef names the Secret that holds the API key for the cluster and its HivelocityMachines. Set this
                          field or `credentialsRef`, but not both. By default the cluster uses the manager's default credentials.
                        properties:
                          key:
                            default: HIVELOCITY_API_KEY
                            description: key is the entry of the Secret that holds
                              the API key. The default is `HIVELOCITY_API_KEY`.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            default: hivelocity
                            description: name is the name of the Secret. The default
                              is `hivelocity`.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        type: object
                      sshKey:
                        description: sshKey is the SSH key to install on the cluster's
                          devices. A machine can override it.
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
