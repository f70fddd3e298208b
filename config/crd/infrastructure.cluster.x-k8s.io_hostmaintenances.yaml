apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
  name: hostmaintenances.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: HostMaintenance
    listKind: HostMaintenanceList
    plural: hostmaintenances
    singular: hostmaintenance
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.host
      name: Host
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.remaining
      name: Machines
      type: integer
    - jsonPath: .status.conditions[?(@.type=="SafeToPowerOff")].status
      name: Safe to power off
      type: string
    - jsonPath: .status.conditions[?(@.type=="SafeToPowerOff")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.server
      name: Server
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="SafeToPowerOff")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          HostMaintenance takes one host out of service: a Proxmox node, a MAAS host or a Hivelocity device. It applies to the
          machines of all namespaces, so it is cluster-wide, and only a cluster administrator should be able to write it.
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
            description: spec says which host is meant, and what you want of it.
            properties:
              backend:
                description: backend is the back end that has the host.
                enum:
                - proxmox
                - maas
                - hivelocity
                type: string
                x-kubernetes-validations:
                - message: 'backend is immutable: create another HostMaintenance'
                  rule: self == oldSelf
              host:
                description: |-
                  host is the name of a Proxmox node, the host name or system ID of a MAAS host, or the ID of a Hivelocity
                  device. It is immutable.
                maxLength: 253
                minLength: 1
                pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                type: string
                x-kubernetes-validations:
                - message: 'host is immutable: create another HostMaintenance'
                  rule: self == oldSelf
              hostID:
                description: |-
                  hostID is the back end's ID for the host. Nodeyard fills it in, so that a host which is renamed stays the one
                  that is meant.
                maxLength: 253
                type: string
              mode:
                description: |-
                  mode is what you want of the host. With `Cordon`, it gets no new machine and is no failure domain. With
                  `Evacuate`, its machines also leave, one at a time. With `Dead`, they are replaced without waiting for the host.
                  Delete the HostMaintenance to put the host back into service.
                enum:
                - Cordon
                - Evacuate
                - Dead
                type: string
              replace:
                description: |-
                  replace says which machines an evacuation replaces through Cluster API. `IfNeeded` replaces those that can never
                  migrate, `Never` leaves those on the host, and `Always` migrates none. The default is `IfNeeded`.
                enum:
                - IfNeeded
                - Never
                - Always
                type: string
              server:
                description: |-
                  server is the URL of the back end, as `spec.claim.server` of its machines shows it. Several URLs of one site have
                  spaces between them. If you leave it out and only one site has such a host, Nodeyard fills it in. Until it is set,
                  the HostMaintenance has no effect.
                maxLength: 2048
                type: string
            required:
            - backend
            - host
            - mode
            type: object
          status:
            description: status shows what is still on the host, and whether you may
              switch it off.
            properties:
              conditions:
                description: conditions are `Cordoned`, `Evacuated` and `SafeToPowerOff`.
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
              machines:
                description: |-
                  machines lists them in the order in which they leave. While the host is being restored, it lists those that come
                  back.
                items:
                  description: HostMachine is one machine that a maintenance concerns.
                  properties:
                    action:
                      description: |-
                        action is what becomes of the machine. `Leave` means that it is being deleted anyway. `NoRoom` and `Blocked` need
                        your attention.
                      enum:
                      - Stay
                      - Migrate
                      - Replace
                      - Leave
                      - NoRoom
                      - Blocked
                      type: string
                    cluster:
                      description: cluster is the name of its Cluster.
                      type: string
                    message:
                      description: message explains the action, or what it waits for.
                      type: string
                    name:
                      description: name is the name of the infrastructure machine.
                      type: string
                    namespace:
                      description: namespace is the namespace of the infrastructure
                        machine.
                      type: string
                    started:
                      description: started is true while the action is under way.
                      type: boolean
                    target:
                      description: target is the host that the machine or its successor
                        is expected to get.
                      type: string
                    waiting:
                      description: waiting is true if the action cannot start just
                        now.
                      type: boolean
                  required:
                  - action
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              otherGuests:
                description: |-
                  otherGuests names the guests of the host that are no machines of this management cluster. Nodeyard leaves
                  them alone.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              remaining:
                description: remaining is the number of Nodeyard's machines that are
                  on the host.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
