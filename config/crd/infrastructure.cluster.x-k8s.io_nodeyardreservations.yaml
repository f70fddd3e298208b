apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nodeyardreservations.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: NodeyardReservation
    listKind: NodeyardReservationList
    plural: nodeyardreservations
    singular: nodeyardreservation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.id
      name: ID
      type: string
    - jsonPath: .spec.holderKind
      name: Kind
      type: string
    - jsonPath: .spec.holder
      name: Holder
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          NodeyardReservation is the lock on something that no back end locks. It is named for what it
          holds, so only one can exist. It outlives a holder that was abandoned or moved away; delete it
          once nothing uses what it holds. It is also the record of an abandoned virtual machine.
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
            description: NodeyardReservationSpec says who holds what.
            properties:
              abandoned:
                description: abandoned is set if this is the record of an abandoned
                  machine's instance.
                properties:
                  clusterName:
                    description: clusterName is that of the machine's Cluster.
                    maxLength: 253
                    type: string
                  host:
                    description: host is that of the claim.
                    maxLength: 253
                    type: string
                  providerID:
                    description: providerID is the machine's, if it had one.
                    maxLength: 512
                    type: string
                  secretKey:
                    description: secretKey is that of the claim.
                    maxLength: 253
                    type: string
                  secretName:
                    description: secretName is that of the claim. It is empty for
                      the manager's default credentials.
                    maxLength: 253
                    type: string
                  user:
                    description: user is that of the claim.
                    maxLength: 256
                    type: string
                type: object
              holder:
                description: holder is that object's namespace and name.
                maxLength: 317
                type: string
              holderKind:
                description: holderKind is the kind of the object whose claim names
                  it.
                maxLength: 63
                type: string
              id:
                description: id is what is held, an address or an instance.
                maxLength: 512
                type: string
              instance:
                description: instance is the claim's ID.
                maxLength: 512
                type: string
              mark:
                description: mark is that of the claim.
                maxLength: 64
                type: string
              server:
                description: server and instance are those of the claim. They lead
                  to the instance if the claim is lost.
                maxLength: 2048
                type: string
            required:
            - holder
            - holderKind
            - id
            - mark
            type: object
            x-kubernetes-validations:
            - message: a reservation is immutable
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
