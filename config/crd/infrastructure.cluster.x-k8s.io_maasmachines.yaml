apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: maasmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: MaasMachine
    listKind: MaasMachineList
    plural: maasmachines
    singular: maasmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.instance.id
      name: Instance
      type: string
    - jsonPath: .status.addresses[?(@.type=="InternalIP")].address
      name: Address
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.providerID
      name: ProviderID
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: MaasMachine is one host in MAAS.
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
            description: MaasMachineSpec is what a MaasMachine asks for, and what
              it was given.
            properties:
              claim:
                description: claim is the controller's record of the instance that
                  this machine holds. Do not edit it.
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
                  adopting:
                    description: adopting is true until the mark is seen on an instance
                      that the machine did not create.
                    type: boolean
                  bootstrapMedium:
                    description: bootstrapMedium says where the back end keeps the
                      bootstrap data, until that is removed.
                    maxLength: 512
                    type: string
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
                  defaultErase:
                    description: |-
                      defaultErase is how the instance's disks are erased at its release, unless the spec names a mode.
                      It is chosen together with the instance. If it is empty, no erasing is asked for.
                    maxLength: 32
                    type: string
                  failedAttempts:
                    description: failedAttempts lists the instances that failed and
                      were released. One is picked again only if nothing else fits.
                    items:
                      description: FailedAttempt is one instance on which a machine
                        could not be provisioned.
                      properties:
                        host:
                          description: host is the hypervisor on which it failed.
                            Others are preferred from then on.
                          maxLength: 253
                          type: string
                        id:
                          description: id of the instance.
                          maxLength: 512
                          type: string
                        reason:
                          description: reason is the back end's own.
                          maxLength: 1024
                          type: string
                      required:
                      - id
                      - reason
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  failure:
                    description: |-
                      failure is the back end's reason why the claimed instance failed. While it is set, the
                      instance is being released so that another can be tried.
                    maxLength: 1024
                    type: string
                  final:
                    description: |-
                      final is true once the failed instance was seen out of reach with the bootstrap data. It may
                      have joined the cluster since, so no other is tried.
                    type: boolean
                  holder:
                    description: holder is the namespace and name of the object that
                      made the claim.
                    maxLength: 317
                    type: string
                  host:
                    description: host is the hypervisor that was chosen for a virtual
                      machine. It may have moved since.
                    maxLength: 253
                    type: string
                  id:
                    description: id is the back end's name for what is held. It is
                      empty between two attempts.
                    maxLength: 512
                    type: string
                  mark:
                    description: |-
                      mark is what the token and the holder's name gave. In a copy of the object they give another
                      mark, and the claim then means nothing.
                    maxLength: 64
                    type: string
                  memoryMiB:
                    description: memoryMiB is what the instance takes of that host's
                      memory.
                    format: int64
                    type: integer
                  reboot:
                    description: reboot is the latest that a remediation asked for.
                    properties:
                      asked:
                        description: asked is true if the Machine's remediate-machine
                          annotation asked for it. It then starts no cool-down.
                        type: boolean
                      attempts:
                        description: attempts counts the reboots since the machine
                          was last healthy.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      failingSince:
                        description: failingSince is when the instance first failed
                          to follow in that stage. An outage of the back end does
                          not count.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      failure:
                        description: failure is why switching the power was given
                          up.
                        maxLength: 1024
                        type: string
                      fencing:
                        description: fencing is true if the reboot goes through the
                          stage Fenced.
                        type: boolean
                      poweredOff:
                        description: poweredOff is when a reboot last had the power
                          confirmed off. The cool-down counts from here.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      since:
                        description: since is when that stage began.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: stage is how far it has come.
                        enum:
                        - Requested
                        - PoweringOff
                        - Fenced
                        - PoweringOn
                        - Done
                        type: string
                      timeoutSeconds:
                        description: timeoutSeconds is the remediation's time-out.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - since
                    - stage
                    type: object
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
                  taken:
                    description: |-
                      taken is true from the first try to take the instance until a read proves that it is not
                      this machine's. Meanwhile an instance that cannot be seen may still be its own.
                    type: boolean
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
              cloudConfig:
                description: cloudConfig is added to the bootstrap provider's cloud-config.
                properties:
                  files:
                    description: files are written before any command runs.
                    items:
                      description: CloudConfigFile is a file on the machine.
                      properties:
                        content:
                          description: content of the file.
                          maxLength: 262144
                          type: string
                        encoding:
                          description: encoding of content.
                          enum:
                          - base64
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is user or user:group, root by default.
                          maxLength: 65
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                          type: string
                        path:
                          description: path is absolute.
                          maxLength: 512
                          pattern: ^/.*[^/]$
                          type: string
                        permissions:
                          description: permissions are in octal, such as "0640". By
                            default they are 0644.
                          pattern: ^[0-7]{3,4}$
                          type: string
                      required:
                      - path
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
                  postCommands:
                    description: postCommands are shell lines that run after the bootstrap
                      provider's commands.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  preCommands:
                    description: preCommands are shell lines that run before the bootstrap
                      provider's commands.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: users are created beside those of the bootstrap configuration.
                    items:
                      description: CloudConfigUser is an account on the machine.
                      properties:
                        groups:
                          description: groups that the account joins.
                          items:
                            maxLength: 32
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        lockPassword:
                          description: lockPassword forbids logging in with a password.
                            cloud-init's default is true.
                          type: boolean
                        name:
                          description: name of the account.
                          maxLength: 32
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                          type: string
                          x-kubernetes-validations:
                          - message: 'to cloud-init, default means the image''s own
                              user: choose another name'
                            rule: self != 'default'
                        sshAuthorizedKeys:
                          description: sshAuthorizedKeys are public keys, one in each
                            entry.
                          items:
                            maxLength: 8192
                            pattern: ^[^\r\n]+\r?\n?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        sudo:
                          description: sudo is one sudoers rule without the user's
                            name, such as "ALL=(ALL) NOPASSWD:ALL".
                          maxLength: 1024
                          pattern: ^[^\r\n]*$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY. By default the MaasCluster's
                  credentials are used, else the manager's.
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
              deployInMemory:
                default: false
                description: deployInMemory runs the image from memory and leaves
                  the disks alone. It needs MAAS 3.5.
                type: boolean
              diskErase:
                description: |-
                  diskErase says how all of the host's disks are erased when it is released. Auto, the default, is
                  Secure for a control-plane host and for a host with one disk. It is None for any other host, for one
                  that runs from memory, and for one that was adopted. claim.defaultErase shows which applies.
                enum:
                - Auto
                - None
                - Quick
                - Secure
                - SecureOrQuick
                - Full
                type: string
              failureDomain:
                description: |-
                  failureDomain is the MAAS zone for a Machine that names none. The controller never writes it:
                  status.failureDomain says where the host is.
                maxLength: 256
                type: string
              image:
                description: |-
                  image is a MAAS boot resource: OS/NAME, such as ubuntu/noble or custom/k8s-1.34. A bare name
                  means the custom image of that name, else the only image of that name. A prefix never matches.
                maxLength: 512
                minLength: 1
                type: string
              lxd:
                description: lxd is not supported, and is refused if enabled.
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
              minCPU:
                description: minCPU is the least number of CPU cores.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minDiskSize:
                description: minDiskSize is the least size of the boot disk, in GB.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minMemory:
                description: minMemory is the least memory, in MiB.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              parent:
                description: parent is not supported, and is refused if set.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'parent names the host of an LXD virtual machine, and Nodeyard
                    creates none: remove it'
                  rule: size(self) == 0
              providerID:
                description: |-
                  providerID is set once the instance runs, and equals the Node's. From then on the machine is
                  never provisioned again. Set it yourself only to have a running instance adopted.
                maxLength: 512
                type: string
              resourcePool:
                description: resourcePool is the MAAS resource pool to take the host
                  from.
                maxLength: 256
                type: string
              subnets:
                description: |-
                  subnets are CIDRs. The host must have a link on each, and only its addresses in them are
                  reported, in this order. The control plane's DNS record gets the first.
                  By default all addresses are reported, those of the boot interface first.
                items:
                  maxLength: 43
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each subnet must be a CIDR, such as 192.0.2.0/24
                  rule: self.all(s, isCIDR(s))
              systemID:
                description: systemID asks for one particular host. The controller
                  fills it in together with providerID.
                maxLength: 64
                type: string
              tags:
                description: tags are MAAS tags. The host must have all of them.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            required:
            - image
            - minCPU
            - minMemory
            type: object
            x-kubernetes-validations:
            - fieldPath: .image
              message: 'image is immutable: replace the machine'
              rule: self.image == oldSelf.image
            - fieldPath: .minCPU
              message: 'minCPU is immutable: replace the machine'
              rule: self.minCPU == oldSelf.minCPU
            - fieldPath: .minMemory
              message: 'minMemory is immutable: replace the machine'
              rule: self.minMemory == oldSelf.minMemory
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - fieldPath: .systemID
              message: 'a provisioned machine stays on its host: replace the machine'
              rule: '!has(oldSelf.providerID) || !has(oldSelf.claim) || !has(self.systemID)
                || !has(self.claim) || !has(self.claim.id) || self.systemID == self.claim.id
                || (has(oldSelf.systemID) && self.systemID == oldSelf.systemID)'
          status:
            description: MaasMachineStatus is the shared status, and mirrors of it
              under the names that MAAS users know.
            properties:
              addresses:
                description: addresses of the instance. The first InternalIP is the
                  one that an endpoint leads to.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              assignedAddresses:
                description: |-
                  assignedAddresses are those of the IP addresses that Nodeyard or the back end gave out. Any other
                  is only the guest's own word.
                items:
                  maxLength: 45
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are Ready, BackendAvailable, NodeJoined, EndpointAttached, Rebooting and Paused,
                  and the mirrors of these that the kind keeps.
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
              dnsAttached:
                description: dnsAttached mirrors the DNSAttached condition.
                type: boolean
              failureDomain:
                description: failureDomain is where the instance really is.
                maxLength: 256
                type: string
              failureMessage:
                description: failureMessage is the Ready condition's message while
                  failureReason is set.
                type: string
              failureReason:
                description: failureReason is CreateError in the phase Failed, and
                  UpdateError in the phase Lost.
                type: string
              hostname:
                description: hostname mirrors instance.hostname.
                type: string
              initialization:
                description: initialization tells Cluster API that first provisioning
                  is done.
                properties:
                  provisioned:
                    description: provisioned turns true once, and stays true. Later
                      trouble shows in the Ready condition.
                    type: boolean
                type: object
              instance:
                description: instance is what the back end shows.
                properties:
                  host:
                    description: host is the hypervisor that runs the instance, if
                      it is a virtual machine.
                    type: string
                  hostname:
                    description: hostname is the name that the instance boots with.
                    type: string
                  id:
                    description: id is the back end's identifier.
                    type: string
                  power:
                    description: power is the back end's last reading.
                    enum:
                    - "On"
                    - "Off"
                    - Unknown
                    type: string
                  state:
                    description: state is the back end's own word for it.
                    type: string
                type: object
              machinePowered:
                description: machinePowered is true while instance.power is On.
                type: boolean
              machineState:
                description: machineState mirrors instance.state.
                type: string
              phase:
                description: phase is the machine's step in the lifecycle.
                enum:
                - Pending
                - Provisioning
                - Running
                - Stopped
                - Releasing
                - Failed
                - Lost
                type: string
              ready:
                default: false
                description: ready mirrors the Ready condition.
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
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.instance.id
      name: Instance
      type: string
    - jsonPath: .status.addresses[?(@.type=="InternalIP")].address
      name: Address
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.providerID
      name: ProviderID
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha4
    schema:
      openAPIV3Schema:
        description: MaasMachine is one host in MAAS.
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
            description: MaasMachineSpec is what a MaasMachine asks for, and what
              it was given.
            properties:
              claim:
                description: claim is the controller's record of the instance that
                  this machine holds. Do not edit it.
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
                  adopting:
                    description: adopting is true until the mark is seen on an instance
                      that the machine did not create.
                    type: boolean
                  bootstrapMedium:
                    description: bootstrapMedium says where the back end keeps the
                      bootstrap data, until that is removed.
                    maxLength: 512
                    type: string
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
                  defaultErase:
                    description: |-
                      defaultErase is how the instance's disks are erased at its release, unless the spec names a mode.
                      It is chosen together with the instance. If it is empty, no erasing is asked for.
                    maxLength: 32
                    type: string
                  failedAttempts:
                    description: failedAttempts lists the instances that failed and
                      were released. One is picked again only if nothing else fits.
                    items:
                      description: FailedAttempt is one instance on which a machine
                        could not be provisioned.
                      properties:
                        host:
                          description: host is the hypervisor on which it failed.
                            Others are preferred from then on.
                          maxLength: 253
                          type: string
                        id:
                          description: id of the instance.
                          maxLength: 512
                          type: string
                        reason:
                          description: reason is the back end's own.
                          maxLength: 1024
                          type: string
                      required:
                      - id
                      - reason
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  failure:
                    description: |-
                      failure is the back end's reason why the claimed instance failed. While it is set, the
                      instance is being released so that another can be tried.
                    maxLength: 1024
                    type: string
                  final:
                    description: |-
                      final is true once the failed instance was seen out of reach with the bootstrap data. It may
                      have joined the cluster since, so no other is tried.
                    type: boolean
                  holder:
                    description: holder is the namespace and name of the object that
                      made the claim.
                    maxLength: 317
                    type: string
                  host:
                    description: host is the hypervisor that was chosen for a virtual
                      machine. It may have moved since.
                    maxLength: 253
                    type: string
                  id:
                    description: id is the back end's name for what is held. It is
                      empty between two attempts.
                    maxLength: 512
                    type: string
                  mark:
                    description: |-
                      mark is what the token and the holder's name gave. In a copy of the object they give another
                      mark, and the claim then means nothing.
                    maxLength: 64
                    type: string
                  memoryMiB:
                    description: memoryMiB is what the instance takes of that host's
                      memory.
                    format: int64
                    type: integer
                  reboot:
                    description: reboot is the latest that a remediation asked for.
                    properties:
                      asked:
                        description: asked is true if the Machine's remediate-machine
                          annotation asked for it. It then starts no cool-down.
                        type: boolean
                      attempts:
                        description: attempts counts the reboots since the machine
                          was last healthy.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      failingSince:
                        description: failingSince is when the instance first failed
                          to follow in that stage. An outage of the back end does
                          not count.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      failure:
                        description: failure is why switching the power was given
                          up.
                        maxLength: 1024
                        type: string
                      fencing:
                        description: fencing is true if the reboot goes through the
                          stage Fenced.
                        type: boolean
                      poweredOff:
                        description: poweredOff is when a reboot last had the power
                          confirmed off. The cool-down counts from here.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      since:
                        description: since is when that stage began.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: stage is how far it has come.
                        enum:
                        - Requested
                        - PoweringOff
                        - Fenced
                        - PoweringOn
                        - Done
                        type: string
                      timeoutSeconds:
                        description: timeoutSeconds is the remediation's time-out.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - since
                    - stage
                    type: object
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
                  taken:
                    description: |-
                      taken is true from the first try to take the instance until a read proves that it is not
                      this machine's. Meanwhile an instance that cannot be seen may still be its own.
                    type: boolean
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
              cloudConfig:
                description: cloudConfig is added to the bootstrap provider's cloud-config.
                properties:
                  files:
                    description: files are written before any command runs.
                    items:
                      description: CloudConfigFile is a file on the machine.
                      properties:
                        content:
                          description: content of the file.
                          maxLength: 262144
                          type: string
                        encoding:
                          description: encoding of content.
                          enum:
                          - base64
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is user or user:group, root by default.
                          maxLength: 65
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                          type: string
                        path:
                          description: path is absolute.
                          maxLength: 512
                          pattern: ^/.*[^/]$
                          type: string
                        permissions:
                          description: permissions are in octal, such as "0640". By
                            default they are 0644.
                          pattern: ^[0-7]{3,4}$
                          type: string
                      required:
                      - path
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
                  postCommands:
                    description: postCommands are shell lines that run after the bootstrap
                      provider's commands.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  preCommands:
                    description: preCommands are shell lines that run before the bootstrap
                      provider's commands.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: users are created beside those of the bootstrap configuration.
                    items:
                      description: CloudConfigUser is an account on the machine.
                      properties:
                        groups:
                          description: groups that the account joins.
                          items:
                            maxLength: 32
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        lockPassword:
                          description: lockPassword forbids logging in with a password.
                            cloud-init's default is true.
                          type: boolean
                        name:
                          description: name of the account.
                          maxLength: 32
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                          type: string
                          x-kubernetes-validations:
                          - message: 'to cloud-init, default means the image''s own
                              user: choose another name'
                            rule: self != 'default'
                        sshAuthorizedKeys:
                          description: sshAuthorizedKeys are public keys, one in each
                            entry.
                          items:
                            maxLength: 8192
                            pattern: ^[^\r\n]+\r?\n?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        sudo:
                          description: sudo is one sudoers rule without the user's
                            name, such as "ALL=(ALL) NOPASSWD:ALL".
                          maxLength: 1024
                          pattern: ^[^\r\n]*$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with MAAS_ENDPOINT and MAAS_API_KEY. By default the MaasCluster's
                  credentials are used, else the manager's.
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
              deployInMemory:
                default: false
                description: deployInMemory runs the image from memory and leaves
                  the disks alone. It needs MAAS 3.5.
                type: boolean
              diskErase:
                description: |-
                  diskErase says how all of the host's disks are erased when it is released. Auto, the default, is
                  Secure for a control-plane host and for a host with one disk. It is None for any other host, for one
                  that runs from memory, and for one that was adopted. claim.defaultErase shows which applies.
                enum:
                - Auto
                - None
                - Quick
                - Secure
                - SecureOrQuick
                - Full
                type: string
              failureDomain:
                description: |-
                  failureDomain is the MAAS zone for a Machine that names none. The controller never writes it:
                  status.failureDomain says where the host is.
                maxLength: 256
                type: string
              image:
                description: |-
                  image is a MAAS boot resource: OS/NAME, such as ubuntu/noble or custom/k8s-1.34. A bare name
                  means the custom image of that name, else the only image of that name. A prefix never matches.
                maxLength: 512
                minLength: 1
                type: string
              lxd:
                description: lxd is not supported, and is refused if enabled.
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
              minCPU:
                description: minCPU is the least number of CPU cores.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minDiskSize:
                description: minDiskSize is the least size of the boot disk, in GB.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minMemory:
                description: minMemory is the least memory, in MiB.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              parent:
                description: parent is not supported, and is refused if set.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'parent names the host of an LXD virtual machine, and Nodeyard
                    creates none: remove it'
                  rule: size(self) == 0
              providerID:
                description: |-
                  providerID is set once the instance runs, and equals the Node's. From then on the machine is
                  never provisioned again. Set it yourself only to have a running instance adopted.
                maxLength: 512
                type: string
              resourcePool:
                description: resourcePool is the MAAS resource pool to take the host
                  from.
                maxLength: 256
                type: string
              subnets:
                description: |-
                  subnets are CIDRs. The host must have a link on each, and only its addresses in them are
                  reported, in this order. The control plane's DNS record gets the first.
                  By default all addresses are reported, those of the boot interface first.
                items:
                  maxLength: 43
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each subnet must be a CIDR, such as 192.0.2.0/24
                  rule: self.all(s, isCIDR(s))
              systemID:
                description: systemID asks for one particular host. The controller
                  fills it in together with providerID.
                maxLength: 64
                type: string
              tags:
                description: tags are MAAS tags. The host must have all of them.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            required:
            - image
            - minCPU
            - minMemory
            type: object
            x-kubernetes-validations:
            - fieldPath: .image
              message: 'image is immutable: replace the machine'
              rule: self.image == oldSelf.image
            - fieldPath: .minCPU
              message: 'minCPU is immutable: replace the machine'
              rule: self.minCPU == oldSelf.minCPU
            - fieldPath: .minMemory
              message: 'minMemory is immutable: replace the machine'
              rule: self.minMemory == oldSelf.minMemory
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - fieldPath: .systemID
              message: 'a provisioned machine stays on its host: replace the machine'
              rule: '!has(oldSelf.providerID) || !has(oldSelf.claim) || !has(self.systemID)
                || !has(self.claim) || !has(self.claim.id) || self.systemID == self.claim.id
                || (has(oldSelf.systemID) && self.systemID == oldSelf.systemID)'
          status:
            description: MaasMachineStatus is the shared status, and mirrors of it
              under the names that MAAS users know.
            properties:
              addresses:
                description: addresses of the instance. The first InternalIP is the
                  one that an endpoint leads to.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              assignedAddresses:
                description: |-
                  assignedAddresses are those of the IP addresses that Nodeyard or the back end gave out. Any other
                  is only the guest's own word.
                items:
                  maxLength: 45
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are Ready, BackendAvailable, NodeJoined, EndpointAttached, Rebooting and Paused,
                  and the mirrors of these that the kind keeps.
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
              dnsAttached:
                description: dnsAttached mirrors the DNSAttached condition.
                type: boolean
              failureDomain:
                description: failureDomain is where the instance really is.
                maxLength: 256
                type: string
              failureMessage:
                description: failureMessage is the Ready condition's message while
                  failureReason is set.
                type: string
              failureReason:
                description: failureReason is CreateError in the phase Failed, and
                  UpdateError in the phase Lost.
                type: string
              hostname:
                description: hostname mirrors instance.hostname.
                type: string
              initialization:
                description: initialization tells Cluster API that first provisioning
                  is done.
                properties:
                  provisioned:
                    description: provisioned turns true once, and stays true. Later
                      trouble shows in the Ready condition.
                    type: boolean
                type: object
              instance:
                description: instance is what the back end shows.
                properties:
                  host:
                    description: host is the hypervisor that runs the instance, if
                      it is a virtual machine.
                    type: string
                  hostname:
                    description: hostname is the name that the instance boots with.
                    type: string
                  id:
                    description: id is the back end's identifier.
                    type: string
                  power:
                    description: power is the back end's last reading.
                    enum:
                    - "On"
                    - "Off"
                    - Unknown
                    type: string
                  state:
                    description: state is the back end's own word for it.
                    type: string
                type: object
              machinePowered:
                description: machinePowered is true while instance.power is On.
                type: boolean
              machineState:
                description: machineState mirrors instance.state.
                type: string
              phase:
                description: phase is the machine's step in the lifecycle.
                enum:
                - Pending
                - Provisioning
                - Running
                - Stopped
                - Releasing
                - Failed
                - Lost
                type: string
              ready:
                default: false
                description: ready mirrors the Ready condition.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
