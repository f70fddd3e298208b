apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: proxmoxmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    - proxmox
    kind: ProxmoxMachine
    listKind: ProxmoxMachineList
    plural: proxmoxmachines
    shortNames:
    - moxm
    singular: proxmoxmachine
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
        description: ProxmoxMachine is one virtual machine on Proxmox VE.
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
            description: ProxmoxMachineSpec is what a ProxmoxMachine asks for, and
              what it was given.
            properties:
              allowedNodes:
                description: allowedNodes are the hosts that may run the VM. They
                  replace the ProxmoxCluster's.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              checks:
                description: checks choose what the guest is asked.
                properties:
                  skipCloudInitStatus:
                    description: skipCloudInitStatus can only be true.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'Nodeyard runs no command in a guest, so it cannot
                        ask cloud-init: remove this field, and watch the NodeJoined
                        condition'
                      rule: self
                  skipQemuGuestAgent:
                    description: skipQemuGuestAgent is for an image without the agent.
                      Addresses from DHCP then stay unknown.
                    type: boolean
                type: object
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
                  credentialsRef names a Secret with url, token and secret. By default the ProxmoxCluster's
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
              description:
                description: description goes into the VM's notes, above Nodeyard's
                  mark.
                maxLength: 4096
                type: string
              disks:
                description: disks grows the boot disk and adds data disks.
                properties:
                  additionalVolumes:
                    description: additionalVolumes are new, empty disks. They are
                      destroyed with the VM.
                    items:
                      description: ProxmoxDataDisk is a disk that the template lacks.
                      properties:
                        disk:
                          description: disk is the slot, such as scsi0 or virtio1.
                          maxLength: 8
                          pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                          type: string
                        format:
                          description: format of the disk, on storage that has a choice.
                          enum:
                          - raw
                          - qcow2
                          - vmdk
                          type: string
                        sizeGb:
                          description: sizeGb is in GiB.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        storage:
                          description: storage holds the disk. By default it is the
                            machine's storage, else that of the template's first disk.
                          maxLength: 128
                          pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                          type: string
                      required:
                      - disk
                      - sizeGb
                      type: object
                    maxItems: 30
                    type: array
                    x-kubernetes-list-map-keys:
                    - disk
                    x-kubernetes-list-type: map
                  bootVolume:
                    description: bootVolume grows a disk of the template. A disk cannot
                      shrink.
                    properties:
                      disk:
                        description: disk is the slot, such as scsi0 or virtio1.
                        maxLength: 8
                        pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                        type: string
                      sizeGb:
                        description: sizeGb is in GiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                    required:
                    - disk
                    - sizeGb
                    type: object
                type: object
              format:
                description: format of a full clone's disks, on storage that has a
                  choice.
                enum:
                - raw
                - qcow2
                - vmdk
                type: string
              full:
                default: true
                description: full copies the template's disks. If false, the clone
                  is linked to them.
                type: boolean
              isoStorage:
                description: |-
                  isoStorage holds the ISO with the bootstrap data until the Node has joined. By default it is
                  the storage that the fewest others can read: one that holds nothing else, and the host's own
                  before a shared one.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              memoryMiB:
                description: memoryMiB is the VM's memory.
                format: int32
                maximum: 2147483647
                minimum: 0
                multipleOf: 8
                type: integer
              metadataSettings:
                description: metadataSettings choose what the guest is told.
                properties:
                  providerIDInjection:
                    description: providerIDInjection puts the provider ID into the
                      guest's meta-data. It is true by default.
                    type: boolean
                type: object
              network:
                description: network describes the NICs. By default the VM keeps the
                  template's net0.
                properties:
                  networkDevices:
                    description: networkDevices are the NICs.
                    items:
                      description: ProxmoxNetworkDevice is one NIC. One that gets
                        no static address uses DHCP for IPv4.
                      properties:
                        bridge:
                          description: bridge is a bridge or an SDN VNet. Without
                            it, the NIC keeps the template's bridge and VLAN.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_.-]+$
                          type: string
                        defaultIPv4:
                          description: |-
                            defaultIPv4 gives this NIC the address from the cluster's ipv4Config. If no NIC says true, the
                            lowest one gets it, unless that one says false or has dhcp4.
                          type: boolean
                        defaultIPv6:
                          description: defaultIPv6 is the same for ipv6Config and
                            dhcp6.
                          type: boolean
                        dhcp4:
                          description: dhcp4 turns DHCP for IPv4 on or off.
                          type: boolean
                        dhcp6:
                          description: dhcp6 turns DHCPv6 on.
                          type: boolean
                        dnsServers:
                          description: dnsServers replace the cluster's on this NIC.
                          items:
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: a DNS server must be an IP address
                              rule: isIP(self)
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        ipPoolRef:
                          description: ipPoolRef gives the NIC one address from each
                            of these pools.
                          items:
                            description: IPPoolReference names a pool of a Cluster
                              API IPAM provider.
                            properties:
                              apiGroup:
                                default: ipam.cluster.x-k8s.io
                                description: apiGroup of the pool.
                                maxLength: 253
                                minLength: 1
                                type: string
                              kind:
                                description: kind of the pool.
                                maxLength: 63
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                              name:
                                description: name of the pool.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          maxItems: 4
                          type: array
                          x-kubernetes-list-type: atomic
                        linkMtu:
                          description: linkMtu is the MTU that the guest sets. 1 leaves
                            it alone.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                          x-kubernetes-validations:
                          - message: an MTU is from 576 to 65520, or 1 to leave it
                              alone
                            rule: self == 1 || (self >= 576 && self <= 65520)
                        model:
                          default: virtio
                          description: model of the NIC.
                          enum:
                          - e1000
                          - virtio
                          - rtl8139
                          - vmxnet3
                          type: string
                        mtu:
                          description: mtu of a virtio NIC. 1 means that of the bridge.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                          x-kubernetes-validations:
                          - message: an MTU is from 576 to 65520, or 1 for that of
                              the bridge
                            rule: self == 1 || (self >= 576 && self <= 65520)
                        name:
                          default: net0
                          description: name is the slot, from net0 to net31.
                          maxLength: 5
                          pattern: ^net([12]?[0-9]|3[01])$
                          type: string
                        queues:
                          description: queues is the number of packet queues.
                          format: int32
                          maximum: 64
                          minimum: 1
                          type: integer
                        routes:
                          description: routes lead through this NIC.
                          items:
                            description: ProxmoxRoute is a route in the main table.
                            properties:
                              is6:
                                description: is6 says that a default route without
                                  via is for IPv6.
                                type: boolean
                              metric:
                                description: metric orders routes to one destination,
                                  the lowest first.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: table is not supported, and is refused
                                  unless it is the main table, 254.
                                format: int32
                                maximum: 2147483647
                                minimum: -2147483648
                                type: integer
                                x-kubernetes-validations:
                                - message: 'Nodeyard sets routes in the main table
                                    only: remove table'
                                  rule: self == 254
                              to:
                                description: to is a CIDR, an address, or "default".
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the gateway. Without one, the
                                  destination is on the link.
                                maxLength: 45
                                type: string
                                x-kubernetes-validations:
                                - message: via must be an IP address
                                  rule: isIP(self)
                            required:
                            - to
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        routingPolicy:
                          description: routingPolicy is not supported, and is refused.
                          items:
                            description: Unsupported stands for a setting of an earlier
                              provider that Nodeyard lacks.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'Nodeyard does not set up policy routing: remove
                              routingPolicy, and make the rules with commands in the
                              bootstrap configuration'
                            rule: size(self) == 0
                        vlan:
                          description: vlan is the VLAN tag.
                          format: int32
                          maximum: 4094
                          minimum: 1
                          type: integer
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  vrfs:
                    description: vrfs are not supported, and are refused.
                    items:
                      description: Unsupported stands for a setting of an earlier
                        provider that Nodeyard lacks.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: 'Nodeyard does not set up VRFs: remove vrfs, and make
                        them with files and commands in the bootstrap configuration'
                      rule: size(self) == 0
                  zone:
                    description: zone names the entry of the ProxmoxCluster's zoneConfig
                      whose addresses and hosts the VM gets.
                    maxLength: 63
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only one device can have defaultIPv4
                  rule: '!has(self.networkDevices) || self.networkDevices.filter(d,
                    has(d.defaultIPv4) && d.defaultIPv4).size() <= 1'
                - message: only one device can have defaultIPv6
                  rule: '!has(self.networkDevices) || self.networkDevices.filter(d,
                    has(d.defaultIPv6) && d.defaultIPv6).size() <= 1'
              numCores:
                description: numCores is the number of cores in each socket.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numSockets:
                description: numSockets is the number of CPU sockets.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              pool:
                description: pool is the resource pool that the VM joins. It must
                  exist.
                maxLength: 256
                pattern: ^[A-Za-z0-9._/-]*$
                type: string
              providerID:
                description: |-
                  providerID is set once the instance runs, and equals the Node's. From then on the machine is
                  never provisioned again. Set it yourself only to have a running instance adopted.
                maxLength: 512
                type: string
              schedulerHints:
                description: schedulerHints replace those of the ProxmoxCluster, each
                  on its own.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be handed to guests, 100 by
                      default. More than 100 overcommits, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: placement chooses among the hosts that can take a
                      VM. By default it is Spread.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              snapName:
                description: snapName is a snapshot to clone. With it, templateID
                  may name an ordinary VM.
                maxLength: 40
                type: string
              sourceNode:
                description: sourceNode is the only host on which the template is
                  looked for.
                maxLength: 63
                type: string
              startAtBoot:
                description: |-
                  startAtBoot has the host start the VM when the host itself starts, as after a power cut.
                  By default it is true, whatever the template says.
                type: boolean
              storage:
                description: storage holds a full clone's disks. By default they go
                  where the template's are.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              tags:
                description: tags are added to those that the VM inherits.
                items:
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              templateID:
                description: templateID is the VMID of the template.
                format: int32
                maximum: 2147483647
                minimum: 100
                type: integer
              templateName:
                description: templateName is the template's name. Each host may have
                  a copy under that name.
                maxLength: 253
                minLength: 1
                type: string
              templateSelector:
                description: templateSelector finds the template by its tags. Each
                  host may have a copy with the same tags.
                properties:
                  matchPolicy:
                    default: exact
                    description: matchPolicy is exact, uniqueSubset or bestSubset.
                    enum:
                    - exact
                    - uniqueSubset
                    - bestSubset
                    type: string
                  matchTags:
                    description: matchTags are compared without regard to case or
                      order.
                    items:
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - matchTags
                type: object
              timeouts:
                description: timeouts bound Proxmox's tasks.
                properties:
                  clone:
                    description: clone bounds the copying of the template.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  configure:
                    description: configure bounds each of uploading the ISO, making
                      data disks, and growing the boot disk.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  delete:
                    description: delete bounds the destruction of the VM.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  migrate:
                    description: migrate bounds the move from the template's host
                      to the chosen one.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  start:
                    description: start bounds powering on.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  stop:
                    description: stop bounds powering off. The guest gets half of
                      it, and at most 30 seconds, to shut down.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                type: object
              virtualMachineID:
                description: virtualMachineID asks for one particular VMID. The controller
                  fills it in together with providerID.
                format: int64
                maximum: 999999999
                type: integer
                x-kubernetes-validations:
                - message: VMIDs start at 100
                  rule: self <= 0 || self >= 100
              vmIDRange:
                description: |-
                  vmIDRange holds the VMIDs from which one is picked at random, by default 10000 to 999999.
                  Those that own volumes are skipped, and so is 9999, which is the CSI driver's.
                properties:
                  end:
                    description: end is the last.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                  start:
                    description: start is the first.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                required:
                - end
                - start
                type: object
                x-kubernetes-validations:
                - message: end must not be below start
                  rule: self.end >= self.start
            type: object
            x-kubernetes-validations:
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: 'a provisioned VM is never reconfigured: replace the machine,
                for example by giving its MachineDeployment a new template'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || ([self.?virtualMachineID]
                == [oldSelf.?virtualMachineID] && [self.?sourceNode] == [oldSelf.?sourceNode]
                && [self.?templateID] == [oldSelf.?templateID] && [self.?templateName]
                == [oldSelf.?templateName] && [self.?snapName] == [oldSelf.?snapName]
                && [self.?pool] == [oldSelf.?pool] && [self.?description] == [oldSelf.?description]
                && [self.?tags] == [oldSelf.?tags] && [self.?numSockets] == [oldSelf.?numSockets]
                && [self.?numCores] == [oldSelf.?numCores] && [self.?memoryMiB] ==
                [oldSelf.?memoryMiB] && [self.?disks] == [oldSelf.?disks] && [self.?network]
                == [oldSelf.?network] && [self.?startAtBoot] == [oldSelf.?startAtBoot])'
            - message: give exactly one of templateID, templateName and templateSelector
              rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector)].exists_one(given,
                given)'
            - message: 'a linked clone stays on its template''s storage: remove format
                and storage, or set full to true'
              rule: '!has(self.full) || self.full || (!has(self.format) && !has(self.storage))'
          status:
            description: ProxmoxMachineStatus is the shared status, and mirrors of
              it under the names that Proxmox users know.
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
              failureDomain:
                description: failureDomain is where the instance really is.
                maxLength: 256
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
              proxmoxNode:
                description: proxmoxNode mirrors instance.host.
                type: string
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
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: ProxmoxMachine is one virtual machine on Proxmox VE.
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
            description: ProxmoxMachineSpec is what a ProxmoxMachine asks for, and
              what it was given.
            properties:
              allowedNodes:
                description: allowedNodes are the hosts that may run the VM. They
                  replace the ProxmoxCluster's.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              checks:
                description: checks choose what the guest is asked.
                properties:
                  skipCloudInitStatus:
                    description: skipCloudInitStatus can only be true.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'Nodeyard runs no command in a guest, so it cannot
                        ask cloud-init: remove this field, and watch the NodeJoined
                        condition'
                      rule: self
                  skipQemuGuestAgent:
                    description: skipQemuGuestAgent is for an image without the agent.
                      Addresses from DHCP then stay unknown.
                    type: boolean
                type: object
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
                  credentialsRef names a Secret with url, token and secret. By default the ProxmoxCluster's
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
              description:
                description: description goes into the VM's notes, above Nodeyard's
                  mark.
                maxLength: 4096
                type: string
              disks:
                description: disks grows the boot disk and adds data disks.
                properties:
                  additionalVolumes:
                    description: additionalVolumes are new, empty disks. They are
                      destroyed with the VM.
                    items:
                      description: ProxmoxDataDisk is a disk that the template lacks.
                      properties:
                        disk:
                          description: disk is the slot, such as scsi0 or virtio1.
                          maxLength: 8
                          pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                          type: string
                        format:
                          description: format of the disk, on storage that has a choice.
                          enum:
                          - raw
                          - qcow2
                          - vmdk
                          type: string
                        sizeGb:
                          description: sizeGb is in GiB.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        storage:
                          description: storage holds the disk. By default it is the
                            machine's storage, else that of the template's first disk.
                          maxLength: 128
                          pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                          type: string
                      required:
                      - disk
                      - sizeGb
                      type: object
                    maxItems: 30
                    type: array
                    x-kubernetes-list-map-keys:
                    - disk
                    x-kubernetes-list-type: map
                  bootVolume:
                    description: bootVolume grows a disk of the template. A disk cannot
                      shrink.
                    properties:
                      disk:
                        description: disk is the slot, such as scsi0 or virtio1.
                        maxLength: 8
                        pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                        type: string
                      sizeGb:
                        description: sizeGb is in GiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                    required:
                    - disk
                    - sizeGb
                    type: object
                type: object
              format:
                description: format of a full clone's disks, on storage that has a
                  choice.
                enum:
                - raw
                - qcow2
                - vmdk
                type: string
              full:
                default: true
                description: full copies the template's disks. If false, the clone
                  is linked to them.
                type: boolean
              isoStorage:
                description: |-
                  isoStorage holds the ISO with the bootstrap data until the Node has joined. By default it is
                  the storage that the fewest others can read: one that holds nothing else, and the host's own
                  before a shared one.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              memoryMiB:
                description: memoryMiB is the VM's memory.
                format: int32
                maximum: 2147483647
                minimum: 0
                multipleOf: 8
                type: integer
              metadataSettings:
                description: metadataSettings choose what the guest is told.
                properties:
                  providerIDInjection:
                    description: providerIDInjection puts the provider ID into the
                      guest's meta-data. It is true by default.
                    type: boolean
                type: object
              network:
                description: network describes the NICs. By default the VM keeps the
                  template's net0.
                properties:
                  networkDevices:
                    description: networkDevices are the NICs.
                    items:
                      description: ProxmoxNetworkDevice is one NIC. One that gets
                        no static address uses DHCP for IPv4.
                      properties:
                        bridge:
                          description: bridge is a bridge or an SDN VNet. Without
                            it, the NIC keeps the template's bridge and VLAN.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_.-]+$
                          type: string
                        defaultIPv4:
                          description: |-
                            defaultIPv4 gives this NIC the address from the cluster's ipv4Config. If no NIC says true, the
                            lowest one gets it, unless that one says false or has dhcp4.
                          type: boolean
                        defaultIPv6:
                          description: defaultIPv6 is the same for ipv6Config and
                            dhcp6.
                          type: boolean
                        dhcp4:
                          description: dhcp4 turns DHCP for IPv4 on or off.
                          type: boolean
                        dhcp6:
                          description: dhcp6 turns DHCPv6 on.
                          type: boolean
                        dnsServers:
                          description: dnsServers replace the cluster's on this NIC.
                          items:
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: a DNS server must be an IP address
                              rule: isIP(self)
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        ipPoolRef:
                          description: ipPoolRef gives the NIC one address from each
                            of these pools.
                          items:
                            description: IPPoolReference names a pool of a Cluster
                              API IPAM provider.
                            properties:
                              apiGroup:
                                default: ipam.cluster.x-k8s.io
                                description: apiGroup of the pool.
                                maxLength: 253
                                minLength: 1
                                type: string
                              kind:
                                description: kind of the pool.
                                maxLength: 63
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                              name:
                                description: name of the pool.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          maxItems: 4
                          type: array
                          x-kubernetes-list-type: atomic
                        linkMtu:
                          description: linkMtu is the MTU that the guest sets. 1 leaves
                            it alone.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                          x-kubernetes-validations:
                          - message: an MTU is from 576 to 65520, or 1 to leave it
                              alone
                            rule: self == 1 || (self >= 576 && self <= 65520)
                        model:
                          default: virtio
                          description: model of the NIC.
                          enum:
                          - e1000
                          - virtio
                          - rtl8139
                          - vmxnet3
                          type: string
                        mtu:
                          description: mtu of a virtio NIC. 1 means that of the bridge.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                          x-kubernetes-validations:
                          - message: an MTU is from 576 to 65520, or 1 for that of
                              the bridge
                            rule: self == 1 || (self >= 576 && self <= 65520)
                        name:
                          default: net0
                          description: name is the slot, from net0 to net31.
                          maxLength: 5
                          pattern: ^net([12]?[0-9]|3[01])$
                          type: string
                        queues:
                          description: queues is the number of packet queues.
                          format: int32
                          maximum: 64
                          minimum: 1
                          type: integer
                        routes:
                          description: routes lead through this NIC.
                          items:
                            description: ProxmoxRoute is a route in the main table.
                            properties:
                              is6:
                                description: is6 says that a default route without
                                  via is for IPv6.
                                type: boolean
                              metric:
                                description: metric orders routes to one destination,
                                  the lowest first.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: table is not supported, and is refused
                                  unless it is the main table, 254.
                                format: int32
                                maximum: 2147483647
                                minimum: -2147483648
                                type: integer
                                x-kubernetes-validations:
                                - message: 'Nodeyard sets routes in the main table
                                    only: remove table'
                                  rule: self == 254
                              to:
                                description: to is a CIDR, an address, or "default".
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the gateway. Without one, the
                                  destination is on the link.
                                maxLength: 45
                                type: string
                                x-kubernetes-validations:
                                - message: via must be an IP address
                                  rule: isIP(self)
                            required:
                            - to
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        routingPolicy:
                          description: routingPolicy is not supported, and is refused.
                          items:
                            description: Unsupported stands for a setting of an earlier
                              provider that Nodeyard lacks.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'Nodeyard does not set up policy routing: remove
                              routingPolicy, and make the rules with commands in the
                              bootstrap configuration'
                            rule: size(self) == 0
                        vlan:
                          description: vlan is the VLAN tag.
                          format: int32
                          maximum: 4094
                          minimum: 1
                          type: integer
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  vrfs:
                    description: vrfs are not supported, and are refused.
                    items:
                      description: Unsupported stands for a setting of an earlier
                        provider that Nodeyard lacks.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: 'Nodeyard does not set up VRFs: remove vrfs, and make
                        them with files and commands in the bootstrap configuration'
                      rule: size(self) == 0
                  zone:
                    description: zone names the entry of the ProxmoxCluster's zoneConfig
                      whose addresses and hosts the VM gets.
                    maxLength: 63
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only one device can have defaultIPv4
                  rule: '!has(self.networkDevices) || self.networkDevices.filter(d,
                    has(d.defaultIPv4) && d.defaultIPv4).size() <= 1'
                - message: only one device can have defaultIPv6
                  rule: '!has(self.networkDevices) || self.networkDevices.filter(d,
                    has(d.defaultIPv6) && d.defaultIPv6).size() <= 1'
              numCores:
                description: numCores is the number of cores in each socket.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numSockets:
                description: numSockets is the number of CPU sockets.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              pool:
                description: pool is the resource pool that the VM joins. It must
                  exist.
                maxLength: 256
                pattern: ^[A-Za-z0-9._/-]*$
                type: string
              providerID:
                description: |-
                  providerID is set once the instance runs, and equals the Node's. From then on the machine is
                  never provisioned again. Set it yourself only to have a running instance adopted.
                maxLength: 512
                type: string
              schedulerHints:
                description: schedulerHints replace those of the ProxmoxCluster, each
                  on its own.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be handed to guests, 100 by
                      default. More than 100 overcommits, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: placement chooses among the hosts that can take a
                      VM. By default it is Spread.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              snapName:
                description: snapName is a snapshot to clone. With it, templateID
                  may name an ordinary VM.
                maxLength: 40
                type: string
              sourceNode:
                description: sourceNode is the only host on which the template is
                  looked for.
                maxLength: 63
                type: string
              startAtBoot:
                description: |-
                  startAtBoot has the host start the VM when the host itself starts, as after a power cut.
                  By default it is true, whatever the template says.
                type: boolean
              storage:
                description: storage holds a full clone's disks. By default they go
                  where the template's are.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              tags:
                description: tags are added to those that the VM inherits.
                items:
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              templateID:
                description: templateID is the VMID of the template.
                format: int32
                maximum: 2147483647
                minimum: 100
                type: integer
              templateName:
                description: templateName is the template's name. Each host may have
                  a copy under that name.
                maxLength: 253
                minLength: 1
                type: string
              templateSelector:
                description: templateSelector finds the template by its tags. Each
                  host may have a copy with the same tags.
                properties:
                  matchPolicy:
                    default: exact
                    description: matchPolicy is exact, uniqueSubset or bestSubset.
                    enum:
                    - exact
                    - uniqueSubset
                    - bestSubset
                    type: string
                  matchTags:
                    description: matchTags are compared without regard to case or
                      order.
                    items:
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - matchTags
                type: object
              timeouts:
                description: timeouts bound Proxmox's tasks.
                properties:
                  clone:
                    description: clone bounds the copying of the template.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  configure:
                    description: configure bounds each of uploading the ISO, making
                      data disks, and growing the boot disk.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  delete:
                    description: delete bounds the destruction of the VM.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  migrate:
                    description: migrate bounds the move from the template's host
                      to the chosen one.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  start:
                    description: start bounds powering on.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                  stop:
                    description: stop bounds powering off. The guest gets half of
                      it, and at most 30 seconds, to shut down.
                    type: string
                    x-kubernetes-validations:
                    - message: a time-out is a duration above zero, such as 90s or
                        1h
                      rule: duration(self) > duration('0s')
                type: object
              virtualMachineID:
                description: virtualMachineID asks for one particular VMID. The controller
                  fills it in together with providerID.
                format: int64
                maximum: 999999999
                type: integer
                x-kubernetes-validations:
                - message: VMIDs start at 100
                  rule: self <= 0 || self >= 100
              vmIDRange:
                description: |-
                  vmIDRange holds the VMIDs from which one is picked at random, by default 10000 to 999999.
                  Those that own volumes are skipped, and so is 9999, which is the CSI driver's.
                properties:
                  end:
                    description: end is the last.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                  start:
                    description: start is the first.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                required:
                - end
                - start
                type: object
                x-kubernetes-validations:
                - message: end must not be below start
                  rule: self.end >= self.start
            type: object
            x-kubernetes-validations:
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: 'a provisioned VM is never reconfigured: replace the machine,
                for example by giving its MachineDeployment a new template'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || ([self.?virtualMachineID]
                == [oldSelf.?virtualMachineID] && [self.?sourceNode] == [oldSelf.?sourceNode]
                && [self.?templateID] == [oldSelf.?templateID] && [self.?templateName]
                == [oldSelf.?templateName] && [self.?snapName] == [oldSelf.?snapName]
                && [self.?pool] == [oldSelf.?pool] && [self.?description] == [oldSelf.?description]
                && [self.?tags] == [oldSelf.?tags] && [self.?numSockets] == [oldSelf.?numSockets]
                && [self.?numCores] == [oldSelf.?numCores] && [self.?memoryMiB] ==
                [oldSelf.?memoryMiB] && [self.?disks] == [oldSelf.?disks] && [self.?network]
                == [oldSelf.?network] && [self.?startAtBoot] == [oldSelf.?startAtBoot])'
            - message: give exactly one of templateID, templateName and templateSelector
              rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector)].exists_one(given,
                given)'
            - message: 'a linked clone stays on its template''s storage: remove format
                and storage, or set full to true'
              rule: '!has(self.full) || self.full || (!has(self.format) && !has(self.storage))'
          status:
            description: ProxmoxMachineStatus is the shared status, and mirrors of
              it under the names that Proxmox users know.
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
              failureDomain:
                description: failureDomain is where the instance really is.
                maxLength: 256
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
              proxmoxNode:
                description: proxmoxNode mirrors instance.host.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
