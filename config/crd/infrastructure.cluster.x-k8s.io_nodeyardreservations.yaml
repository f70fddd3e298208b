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
          NodeyardReservation locks an IP address or an instance that the back end cannot lock, or records an abandoned
          virtual machine. Nodeyard creates reservations, and names each one after what it reserves, so there cannot be
          two for the same thing. A reservation stays if its holder is abandoned or moved to another management cluster.
          Delete it once the address or instance is no longer in use.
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
            description: spec says what is reserved, and for which object. It is immutable.
            properties:
              abandoned:
                description: |-
                  abandoned is set if this reservation records the instance of an abandoned machine. Nodeyard uses the record to
                  keep that instance from rejoining its cluster.
                properties:
                  clusterName:
                    description: clusterName is the name of the Cluster that the machine
                      belonged to.
                    maxLength: 253
                    type: string
                  host:
                    description: host is the hypervisor in the machine's claim.
                    maxLength: 253
                    type: string
                  providerID:
                    description: providerID is the machine's provider ID, if it had
                      one.
                    maxLength: 512
                    type: string
                  secretKey:
                    description: secretKey is the entry of that Secret that holds
                      the API key.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret in the machine's claim. It is empty if the machine used the manager's default
                      credentials.
                    maxLength: 253
                    type: string
                  user:
                    description: user is the back-end user in the machine's claim.
                    maxLength: 256
                    type: string
                type: object
              holder:
                description: holder is the namespace and name of the object that holds
                  the reservation.
                maxLength: 317
                type: string
              holderKind:
                description: holderKind is the kind of the object that holds the reservation.
                maxLength: 63
                type: string
              id:
                description: id is the IP address or the instance that is reserved.
                maxLength: 512
                type: string
              instance:
                description: instance is the ID in the holder's claim.
                maxLength: 512
                type: string
              mark:
                description: mark is the mark of the holder's claim.
                maxLength: 64
                type: string
              server:
                description: |-
                  server is the back-end server in the holder's claim. If the claim is lost, Nodeyard uses `server` and `instance`
                  to find the instance.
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
