apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: maasclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: MaasClusterTemplate
    listKind: MaasClusterTemplateList
    plural: maasclustertemplates
    singular: maasclustertemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: MaasClusterTemplate describes the MaasClusters that a ClusterClass
          creates.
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
                    description: metadata holds labels and annotations for each MaasCluster.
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
                    description: spec has the same fields as the spec of a MaasCluster,
                      except `claim`.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is the address of the workload cluster's API server. If you leave `host` empty, Nodeyard
                          creates and manages a DNS record in `dnsDomain`. If `host` is a name in `dnsDomain`, Nodeyard manages that
                          record, unless the record points somewhere else. Managing a record needs the API key of a MAAS admin. If `host`
                          is an IP address or a name in another domain, you provide the endpoint yourself.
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
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. The cluster and its MaasMachines
                          use this Secret. By default they use the manager's default credentials.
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
                      dnsDomain:
                        description: dnsDomain is the MAAS domain that holds the control
                          plane's DNS record. This field is immutable.
                        maxLength: 253
                        minLength: 1
                        type: string
                      failureDomains:
                        description: |-
                          failureDomains are the MAAS zones over which Cluster API spreads the control-plane machines. By default there
                          are none, because Nodeyard does not discover zones.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      lxdConfig:
                        description: lxdConfig is not supported, and cannot be enabled.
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
  - name: v1alpha4
    schema:
      openAPIV3Schema:
        description: MaasClusterTemplate describes the MaasClusters that a ClusterClass
          creates.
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
                    description: metadata holds labels and annotations for each MaasCluster.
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
                    description: spec has the same fields as the spec of a MaasCluster,
                      except `claim`.
                    properties:
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is the address of the workload cluster's API server. If you leave `host` empty, Nodeyard
                          creates and manages a DNS record in `dnsDomain`. If `host` is a name in `dnsDomain`, Nodeyard manages that
                          record, unless the record points somewhere else. Managing a record needs the API key of a MAAS admin. If `host`
                          is an IP address or a name in another domain, you provide the endpoint yourself.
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
                      credentialsRef:
                        description: |-
                          credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. The cluster and its MaasMachines
                          use this Secret. By default they use the manager's default credentials.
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
                      dnsDomain:
                        description: dnsDomain is the MAAS domain that holds the control
                          plane's DNS record. This field is immutable.
                        maxLength: 253
                        minLength: 1
                        type: string
                      failureDomains:
                        description: |-
                          failureDomains are the MAAS zones over which Cluster API spreads the control-plane machines. By default there
                          are none, because Nodeyard does not discover zones.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      lxdConfig:
                        description: lxdConfig is not supported, and cannot be enabled.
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
    storage: false
