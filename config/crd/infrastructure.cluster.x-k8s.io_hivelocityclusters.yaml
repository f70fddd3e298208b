apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: hivelocityclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: HivelocityCluster
    listKind: HivelocityClusterList
    plural: hivelocityclusters
    shortNames:
    - capihvc
    singular: hivelocitycluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=="APIServerAvailable")].status
      name: Answers
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: HivelocityCluster holds the control-plane endpoint and the locations
          of a workload cluster at Hivelocity.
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
            description: spec describes the cluster's infrastructure.
            properties:
              claim:
                description: claim is Nodeyard's record of the control-plane endpoint
                  that this cluster holds. Do not edit or remove it.
                properties:
                  addresses:
                    description: addresses are the static IP addresses that belong
                      to the claim.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: |-
                            address is the IP address with its prefix length, such as `192.0.2.10/24`. For an address from an IPAM provider,
                            it is empty until the provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim is the name of the IPAddressClaim
                            that requests the address from the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: |-
                            pool is the IPAM pool that the address comes from, as `GROUP/KIND/NAME`. It is empty if Nodeyard assigned the
                            address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot says what the address is used for, such
                            as one NIC of a VM.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: |-
                      borrowed is true if the endpoint existed before the cluster did. Nodeyard does not delete such an endpoint with
                      the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight records a call to the back end that
                      may have been sent, and whose outcome is not known yet.
                    properties:
                      name:
                        description: name is the name of the call, such as `clone`
                          or `deploy`.
                        maxLength: 64
                        type: string
                      since:
                        description: since is the time when Nodeyard recorded the
                          call. The settle time starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's ID for the task that the call started. If it is set, Nodeyard waits for the task to end
                          instead of waiting for the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if the endpoint is the address of a single instance, which `id` then names. The cluster
                      keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines that the endpoint may point to. Nodeyard lists a machine here before it adds the
                      machine to the endpoint, and does not release the instance of a listed machine.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind is the kind of the infrastructure machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name is the name of the infrastructure machine.
                          maxLength: 253
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  secretKey:
                    description: |-
                      secretKey is the entry of that Secret that holds the API key. It is set only if the reference to the Secret
                      names an entry.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials last worked for this claim. It is empty if the claim uses the
                      manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server identifies the back-end server that the claim
                      applies to.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is a random value, from which the mark is derived.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is the time of the last upload of bootstrap data that got no answer and was sent again. That
                      upload could still arrive, so Nodeyard waits for the settle time before it considers the data removed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back-end user whose credentials created
                      the claim.
                    maxLength: 256
                    type: string
                required:
                - holder
                - mark
                - server
                - token
                type: object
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
                    description: port is the TCP port. The default is the Cluster's
                      `clusterNetwork.apiServerPort`, or 6443 if that is not set.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              controlPlaneRegion:
                description: controlPlaneRegion is the Hivelocity location of the
                  control plane, such as `LAX2`. It is also a failure domain.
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
                    description: namespace can be left out. If you set it, it must
                      be the namespace of the object that refers to the Secret.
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
                    description: key is the entry of the Secret that holds the API
                      key. The default is `HIVELOCITY_API_KEY`.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    default: hivelocity
                    description: name is the name of the Secret. The default is `hivelocity`.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
              sshKey:
                description: sshKey is the SSH key to install on the cluster's devices.
                  A machine can override it.
                properties:
                  name:
                    description: name is the name of a public SSH key that you have
                      already stored at Hivelocity.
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
            - message: 'a cluster whose endpoint is a device keeps its claim: use
                kubectl apply or patch, not replace'
              rule: has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.controlPlaneEndpoint)
                || !has(oldSelf.controlPlaneEndpoint.host) || size(oldSelf.controlPlaneEndpoint.host)
                == 0 || (has(self.controlPlaneEndpoint) && has(self.controlPlaneEndpoint.host)
                && size(self.controlPlaneEndpoint.host) > 0)
            - message: 'hivelocitySecretRef and credentialsRef both name the credentials:
                remove one'
              rule: '!has(self.hivelocitySecretRef) || !has(self.credentialsRef)'
          status:
            description: status is the state of the cluster's infrastructure, as Nodeyard
              last saw it.
            properties:
              attached:
                description: attached lists the machines that the control-plane endpoint
                  points to now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind is the kind of the infrastructure machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name is the name of the infrastructure machine.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `EndpointReady`, `EndpointHighlyAvailable`, `APIServerAvailable` and
                  `Paused`. Some kinds repeat a condition under a second name.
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
              failureDomains:
                description: failureDomains are the failure domains over which Cluster
                  API may spread machines.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API whether the cluster's
                  infrastructure has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
              ready:
                default: false
                description: ready repeats `initialization.provisioned`.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=="APIServerAvailable")].status
      name: Answers
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HivelocityCluster holds the control-plane endpoint and the locations
          of a workload cluster at Hivelocity.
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
            description: spec describes the cluster's infrastructure.
            properties:
              claim:
                description: claim is Nodeyard's record of the control-plane endpoint
                  that this cluster holds. Do not edit or remove it.
                properties:
                  addresses:
                    description: addresses are the static IP addresses that belong
                      to the claim.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: |-
                            address is the IP address with its prefix length, such as `192.0.2.10/24`. For an address from an IPAM provider,
                            it is empty until the provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim is the name of the IPAddressClaim
                            that requests the address from the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: |-
                            pool is the IPAM pool that the address comes from, as `GROUP/KIND/NAME`. It is empty if Nodeyard assigned the
                            address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot says what the address is used for, such
                            as one NIC of a VM.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: |-
                      borrowed is true if the endpoint existed before the cluster did. Nodeyard does not delete such an endpoint with
                      the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight records a call to the back end that
                      may have been sent, and whose outcome is not known yet.
                    properties:
                      name:
                        description: name is the name of the call, such as `clone`
                          or `deploy`.
                        maxLength: 64
                        type: string
                      since:
                        description: since is the time when Nodeyard recorded the
                          call. The settle time starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's ID for the task that the call started. If it is set, Nodeyard waits for the task to end
                          instead of waiting for the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if the endpoint is the address of a single instance, which `id` then names. The cluster
                      keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines that the endpoint may point to. Nodeyard lists a machine here before it adds the
                      machine to the endpoint, and does not release the instance of a listed machine.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind is the kind of the infrastructure machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name is the name of the infrastructure machine.
                          maxLength: 253
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  secretKey:
                    description: |-
                      secretKey is the entry of that Secret that holds the API key. It is set only if the reference to the Secret
                      names an entry.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials last worked for this claim. It is empty if the claim uses the
                      manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server identifies the back-end server that the claim
                      applies to.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is a random value, from which the mark is derived.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is the time of the last upload of bootstrap data that got no answer and was sent again. That
                      upload could still arrive, so Nodeyard waits for the settle time before it considers the data removed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back-end user whose credentials created
                      the claim.
                    maxLength: 256
                    type: string
                required:
                - holder
                - mark
                - server
                - token
                type: object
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
                    description: port is the TCP port. The default is the Cluster's
                      `clusterNetwork.apiServerPort`, or 6443 if that is not set.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              controlPlaneRegion:
                description: controlPlaneRegion is the Hivelocity location of the
                  control plane, such as `LAX2`. It is also a failure domain.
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
                    description: namespace can be left out. If you set it, it must
                      be the namespace of the object that refers to the Secret.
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
                    description: key is the entry of the Secret that holds the API
                      key. The default is `HIVELOCITY_API_KEY`.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    default: hivelocity
                    description: name is the name of the Secret. The default is `hivelocity`.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
              sshKey:
                description: sshKey is the SSH key to install on the cluster's devices.
                  A machine can override it.
                properties:
                  name:
                    description: name is the name of a public SSH key that you have
                      already stored at Hivelocity.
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
            - message: 'a cluster whose endpoint is a device keeps its claim: use
                kubectl apply or patch, not replace'
              rule: has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.controlPlaneEndpoint)
                || !has(oldSelf.controlPlaneEndpoint.host) || size(oldSelf.controlPlaneEndpoint.host)
                == 0 || (has(self.controlPlaneEndpoint) && has(self.controlPlaneEndpoint.host)
                && size(self.controlPlaneEndpoint.host) > 0)
            - message: 'hivelocitySecretRef and credentialsRef both name the credentials:
                remove one'
              rule: '!has(self.hivelocitySecretRef) || !has(self.credentialsRef)'
          status:
            description: status is the state of the cluster's infrastructure, as Nodeyard
              last saw it.
            properties:
              attached:
                description: attached lists the machines that the control-plane endpoint
                  points to now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind is the kind of the infrastructure machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name is the name of the infrastructure machine.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `EndpointReady`, `EndpointHighlyAvailable`, `APIServerAvailable` and
                  `Paused`. Some kinds repeat a condition under a second name.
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
              failureDomains:
                description: failureDomains are the failure domains over which Cluster
                  API may spread machines.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API whether the cluster's
                  infrastructure has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
              ready:
                default: false
                description: ready repeats `initialization.provisioned`.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
