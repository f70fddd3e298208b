apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: maasclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: MaasCluster
    listKind: MaasClusterList
    plural: maasclusters
    singular: maascluster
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
        description: MaasCluster is a cluster's control-plane endpoint and zones in
          MAAS.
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
            description: MaasClusterSpec is what a MaasCluster asks for, and what
              it was given.
            properties:
              claim:
                description: claim is the controller's record of the endpoint that
                  this cluster holds. Do not edit it.
                properties:
                  addresses:
                    description: addresses are the static addresses that go with what
                      is held.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: address has its prefix length, as in 192.0.2.10/24.
                            It is empty until an IPAM provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim names the IPAddressClaim that
                            asks the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: pool is the IPAM provider's pool, as group/kind/name.
                            It is empty for an address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot is the driver's name for what the address
                            is for.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: borrowed is true if the endpoint existed before the
                      cluster. It then outlives the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight is a call that may have been sent and
                      is not known to be over.
                    properties:
                      name:
                        description: name is the driver's name for the call.
                        maxLength: 64
                        type: string
                      since:
                        description: since is when the call was recorded. The settle
                          time counts from here.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's name for the work that the call started. The task's end then counts,
                          and not the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      made the claim.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's name for what is held. It is
                      empty between two attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if id names an instance, and this address of it is the endpoint. The
                      cluster keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is what the token and the holder's name gave. In a copy of the object they give another
                      mark, and the claim then means nothing.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines to which the endpoint may lead. A machine is listed before it is
                      attached, and is not released while it is listed.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind of the machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name of the machine.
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
                    description: secretKey is where that Secret holds the API key,
                      if the reference to it said so.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials were last seen to work for this claim.
                      It is empty for the manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server is the back end on which the claim was made.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is random.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is when the latest upload of bootstrap data was recorded that got no answer and
                      was sent again. It could still arrive, so the data does not count as removed until the settle
                      time has passed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back end's account that made the claim.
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
                  controlPlaneEndpoint is where the API server is reached. Without a host, Nodeyard names a
                  record in dnsDomain. With a name in dnsDomain, it keeps that record. An IP address or any
                  other name is yours, and needs no admin key.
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
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY, for the cluster and its
                  MaasMachines. By default the manager's credentials are used.
                properties:
                  name:
                    description: name of the Secret.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: namespace, if given, must be that of the object that
                      holds the reference.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              dnsDomain:
                description: dnsDomain is the MAAS domain that holds the control plane's
                  DNS record.
                maxLength: 253
                minLength: 1
                type: string
              failureDomains:
                description: failureDomains are the MAAS zones over which control-plane
                  machines are spread.
                items:
                  maxLength: 256
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              lxdConfig:
                description: lxdConfig is not supported, and is refused if enabled.
                properties:
                  enabled:
                    description: enabled must be false.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'Nodeyard does not create LXD virtual machines or hosts:
                    remove this block, compose the VMs in MAAS, and select them by
                    pool or tag'
                  rule: '!has(self.enabled) || !self.enabled'
            required:
            - dnsDomain
            type: object
            x-kubernetes-validations:
            - fieldPath: .dnsDomain
              message: 'dnsDomain is immutable: the cluster''s certificates name it'
              rule: self.dnsDomain == oldSelf.dnsDomain
            - message: 'a cluster whose endpoint is in use keeps its claim: use kubectl
                apply or patch, not replace'
              rule: has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.claim.members)
          status:
            description: MaasClusterStatus is the shared status, and mirrors of it
              under the names that MAAS users know.
            properties:
              attached:
                description: attached lists the machines to which the endpoint leads
                  now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind of the machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name of the machine.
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
                  conditions are Ready, BackendAvailable, EndpointReady, APIServerAvailable and Paused, and
                  the mirrors of these that the kind keeps.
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
                description: failureDomains are the places over which Cluster API
                  may spread machines.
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
                description: initialization tells Cluster API that first provisioning
                  is done.
                properties:
                  provisioned:
                    description: provisioned turns true once, and stays true. Later
                      trouble shows in the Ready condition.
                    type: boolean
                type: object
              network:
                description: network describes what MAAS holds for the cluster's network.
                properties:
                  dnsName:
                    description: dnsName is the control plane's DNS record, if Nodeyard
                      keeps one.
                    type: string
                type: object
              ready:
                default: false
                description: ready mirrors initialization.provisioned.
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
    name: v1alpha4
    schema:
      openAPIV3Schema:
        description: MaasCluster is a cluster's control-plane endpoint and zones in
          MAAS.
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
            description: MaasClusterSpec is what a MaasCluster asks for, and what
              it was given.
            properties:
              claim:
                description: claim is the controller's record of the endpoint that
                  this cluster holds. Do not edit it.
                properties:
                  addresses:
                    description: addresses are the static addresses that go with what
                      is held.
                    items:
                      description: ClaimedAddress is one static address in a claim.
                      properties:
                        address:
                          description: address has its prefix length, as in 192.0.2.10/24.
                            It is empty until an IPAM provider answers.
                          maxLength: 49
                          type: string
                        gateway:
                          description: gateway is the default gateway that came with
                            the address.
                          maxLength: 45
                          type: string
                        ipAddressClaim:
                          description: ipAddressClaim names the IPAddressClaim that
                            asks the pool.
                          maxLength: 253
                          type: string
                        pool:
                          description: pool is the IPAM provider's pool, as group/kind/name.
                            It is empty for an address from a range.
                          maxLength: 571
                          type: string
                        slot:
                          description: slot is the driver's name for what the address
                            is for.
                          maxLength: 640
                          type: string
                      required:
                      - slot
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  borrowed:
                    description: borrowed is true if the endpoint existed before the
                      cluster. It then outlives the cluster.
                    type: boolean
                  callInFlight:
                    description: callInFlight is a call that may have been sent and
                      is not known to be over.
                    properties:
                      name:
                        description: name is the driver's name for the call.
                        maxLength: 64
                        type: string
                      since:
                        description: since is when the call was recorded. The settle
                          time counts from here.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      task:
                        description: |-
                          task is the back end's name for the work that the call started. The task's end then counts,
                          and not the settle time.
                        maxLength: 512
                        type: string
                    required:
                    - name
                    - since
                    type: object
                  holder:
                    description: holder is the namespace and name of the object that
                      made the claim.
                    maxLength: 317
                    type: string
                  id:
                    description: id is the back end's name for what is held. It is
                      empty between two attempts.
                    maxLength: 512
                    type: string
                  instanceAddress:
                    description: |-
                      instanceAddress is set if id names an instance, and this address of it is the endpoint. The
                      cluster keeps that instance for its own control-plane machines.
                    maxLength: 45
                    type: string
                  mark:
                    description: |-
                      mark is what the token and the holder's name gave. In a copy of the object they give another
                      mark, and the claim then means nothing.
                    maxLength: 64
                    type: string
                  members:
                    description: |-
                      members are the machines to which the endpoint may lead. A machine is listed before it is
                      attached, and is not released while it is listed.
                    items:
                      description: EndpointMember names an infrastructure machine
                        in the cluster's namespace.
                      properties:
                        kind:
                          description: kind of the machine.
                          maxLength: 63
                          type: string
                        name:
                          description: name of the machine.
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
                    description: secretKey is where that Secret holds the API key,
                      if the reference to it said so.
                    maxLength: 253
                    type: string
                  secretName:
                    description: |-
                      secretName is the Secret whose credentials were last seen to work for this claim.
                      It is empty for the manager's default credentials.
                    maxLength: 253
                    type: string
                  server:
                    description: server is the back end on which the claim was made.
                    maxLength: 2048
                    type: string
                  token:
                    description: token is random.
                    maxLength: 64
                    minLength: 16
                    type: string
                  unansweredUpload:
                    description: |-
                      unansweredUpload is when the latest upload of bootstrap data was recorded that got no answer and
                      was sent again. It could still arrive, so the data does not count as removed until the settle
                      time has passed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  user:
                    description: user is the back end's account that made the claim.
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
                  controlPlaneEndpoint is where the API server is reached. Without a host, Nodeyard names a
                  record in dnsDomain. With a name in dnsDomain, it keeps that record. An IP address or any
                  other name is yours, and needs no admin key.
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
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY, for the cluster and its
                  MaasMachines. By default the manager's credentials are used.
                properties:
                  name:
                    description: name of the Secret.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: namespace, if given, must be that of the object that
                      holds the reference.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              dnsDomain:
                description: dnsDomain is the MAAS domain that holds the control plane's
                  DNS record.
                maxLength: 253
                minLength: 1
                type: string
              failureDomains:
                description: failureDomains are the MAAS zones over which control-plane
                  machines are spread.
                items:
                  maxLength: 256
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              lxdConfig:
                description: lxdConfig is not supported, and is refused if enabled.
                properties:
                  enabled:
                    description: enabled must be false.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'Nodeyard does not create LXD virtual machines or hosts:
                    remove this block, compose the VMs in MAAS, and select them by
                    pool or tag'
                  rule: '!has(self.enabled) || !self.enabled'
            required:
            - dnsDomain
            type: object
            x-kubernetes-validations:
            - fieldPath: .dnsDomain
              message: 'dnsDomain is immutable: the cluster''s certificates name it'
              rule: self.dnsDomain == oldSelf.dnsDomain
            - message: 'a cluster whose endpoint is in use keeps its claim: use kubectl
                apply or patch, not replace'
              rule: has(self.claim) || !has(oldSelf.claim) || !has(oldSelf.claim.members)
          status:
            description: MaasClusterStatus is the shared status, and mirrors of it
              under the names that MAAS users know.
            properties:
              attached:
                description: attached lists the machines to which the endpoint leads
                  now.
                items:
                  description: EndpointMember names an infrastructure machine in the
                    cluster's namespace.
                  properties:
                    kind:
                      description: kind of the machine.
                      maxLength: 63
                      type: string
                    name:
                      description: name of the machine.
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
                  conditions are Ready, BackendAvailable, EndpointReady, APIServerAvailable and Paused, and
                  the mirrors of these that the kind keeps.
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
                description: failureDomains are the places over which Cluster API
                  may spread machines.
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
                description: initialization tells Cluster API that first provisioning
                  is done.
                properties:
                  provisioned:
                    description: provisioned turns true once, and stays true. Later
                      trouble shows in the Ready condition.
                    type: boolean
                type: object
              network:
                description: network describes what MAAS holds for the cluster's network.
                properties:
                  dnsName:
                    description: dnsName is the control plane's DNS record, if Nodeyard
                      keeps one.
                    type: string
                type: object
              ready:
                default: false
                description: ready mirrors initialization.provisioned.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
