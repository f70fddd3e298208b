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
    - jsonPath: .status.instance.hostname
      name: Host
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
        description: |-
          MaasMachine is one host that Nodeyard allocates and deploys in MAAS. Its provider ID is
          `maas:///ZONE/SYSTEM_ID`.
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
            description: |-
              spec says which host the machine needs, and what to deploy on it. Once the machine has a host, changing the
              fields that select a host has no effect. Changes to `diskErase`, `credentialsRef` and `subnets` still apply.
            properties:
              architecture:
                description: |-
                  architecture is the CPU architecture that the host must have. By default a machine gets that of the other
                  machines in its control plane or MachineDeployment, and the first machine gets the architecture with the most
                  hosts that fit. The image must exist for it.
                enum:
                - amd64
                - arm64
                - s390x
                - ppc64le
                type: string
              claim:
                description: claim is Nodeyard's record of the instance that this
                  machine holds. Do not edit or remove it.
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
                  adopting:
                    description: adopting is true while the machine adopts an existing
                      instance, until Nodeyard sees its mark on that instance.
                    type: boolean
                  bootstrapMedium:
                    description: bootstrapMedium says where the back end stores the
                      bootstrap data. It is cleared once the data has been removed.
                    maxLength: 512
                    type: string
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
                  cpus:
                    description: cpus is the number of cores that the virtual machine
                      has on that hypervisor.
                    format: int64
                    type: integer
                  defaultErase:
                    description: |-
                      defaultErase is the disk erasure mode that Nodeyard chose together with the instance. It applies when the
                      instance is released, unless the spec sets a mode. If it is empty, Nodeyard requests no erasure.
                    maxLength: 32
                    type: string
                  devices:
                    description: |-
                      devices has an entry for each device of that hypervisor that the virtual machine is promised, such as `gpu`, or
                      `gpu/nvidia-63` for a share of one.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  failedAttempts:
                    description: |-
                      failedAttempts lists the instances that failed and were released. Nodeyard chooses one of them again only if no
                      other instance fits.
                    items:
                      description: FailedAttempt is one instance on which a machine
                        could not be provisioned.
                      properties:
                        host:
                          description: host is the hypervisor on which the instance
                            failed. Later attempts prefer other hypervisors.
                          maxLength: 253
                          type: string
                        id:
                          description: id is the ID of the instance that failed.
                          maxLength: 512
                          type: string
                        reason:
                          description: reason is the back end's explanation of the
                            failure.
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
                      failure is the back end's explanation of why the instance failed. While it is set, Nodeyard is releasing the
                      instance in order to try another one.
                    maxLength: 1024
                    type: string
                  final:
                    description: |-
                      final is true if the failed instance became unreachable after it had received the bootstrap data. That instance
                      may have joined the cluster since, so Nodeyard tries no other.
                    type: boolean
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  host:
                    description: |-
                      host is the hypervisor that Nodeyard chose for a virtual machine. Once the machine is provisioned, it follows the
                      VM when that migrates.
                    maxLength: 253
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  inherited:
                    description: inherited is set if the instance was kept for this
                      machine, through `hostReuse`.
                    properties:
                      hostname:
                        description: hostname is the name that the host, and so its
                          Node, had before.
                        maxLength: 253
                        type: string
                      mark:
                        description: mark is the one that the host had while it was
                          kept.
                        maxLength: 64
                        type: string
                    required:
                    - hostname
                    - mark
                    type: object
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  memoryMiB:
                    description: memoryMiB is the memory that the virtual machine
                      needs on that hypervisor, in MiB.
                    format: int64
                    type: integer
                  move:
                    description: move records the last move to another host that was
                      requested.
                    properties:
                      failures:
                        description: failures lists the latest moves that failed,
                          oldest first. A move that succeeds clears the list.
                        items:
                          description: FailedMove is one move that did not bring the
                            VM to its target.
                          properties:
                            message:
                              description: message is the back end's explanation of
                                the failure.
                              maxLength: 1024
                              type: string
                            time:
                              description: time is when the move ended.
                              format: date-time
                              pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                              type: string
                            to:
                              description: to is the host that the VM was to move
                                to.
                              maxLength: 253
                              type: string
                          required:
                          - time
                          - to
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      from:
                        description: from is the host that the VM is to leave. The
                          request is dropped if the VM is on any other.
                        maxLength: 253
                        minLength: 1
                        type: string
                      message:
                        description: message says why the move failed or was dropped.
                        maxLength: 1024
                        type: string
                      reason:
                        description: reason says why the move was requested.
                        maxLength: 1024
                        type: string
                      since:
                        description: since is the time when the current stage began.
                          A request that has not started after 10 minutes is dropped.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: |-
                          stage is the step that the move has reached. `Done` means that the VM is on the target, `Failed` that it could
                          not be migrated, and `Dropped` that the request was withdrawn or has become outdated.
                        enum:
                        - Requested
                        - Migrating
                        - Done
                        - Failed
                        - Dropped
                        type: string
                      to:
                        description: to is the host that the VM is to move to.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - from
                    - since
                    - stage
                    - to
                    type: object
                  reboot:
                    description: reboot records the last reboot that a remediation
                      requested.
                    properties:
                      asked:
                        description: |-
                          asked is true if the reboot was requested with the Machine's `cluster.x-k8s.io/remediate-machine` annotation.
                          Such a reboot starts no cooldown.
                        type: boolean
                      attempts:
                        description: attempts is the number of reboots since the machine
                          was last healthy.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      failingSince:
                        description: |-
                          failingSince is the time when switching the instance's power first failed in the current stage. An outage of the
                          whole back end does not count as a failure.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      failure:
                        description: failure explains why Nodeyard gave up switching
                          the power.
                        maxLength: 1024
                        type: string
                      fencing:
                        description: fencing is true if the reboot includes the stage
                          `Fenced`.
                        type: boolean
                      poweredOff:
                        description: poweredOff is the time when a reboot last confirmed
                          that the power was off. The cooldown starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      since:
                        description: since is the time when the current stage began.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: stage is the step that the reboot has reached.
                        enum:
                        - Requested
                        - PoweringOff
                        - Fenced
                        - PoweringOn
                        - Done
                        type: string
                      timeoutSeconds:
                        description: timeoutSeconds is the remediation's timeout,
                          in seconds.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - since
                    - stage
                    type: object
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
                  taken:
                    description: |-
                      taken is true from Nodeyard's first attempt to acquire the instance, until the back end shows that the instance
                      does not belong to this machine. While it is true, Nodeyard assumes that the machine may own the instance even
                      if the instance is not visible.
                    type: boolean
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
              cloudConfig:
                description: cloudConfig adds users, files and commands to the bootstrap
                  provider's cloud-config.
                properties:
                  files:
                    description: files are written before `preCommands` and the bootstrap
                      provider's commands run.
                    items:
                      description: CloudConfigFile is a file on the machine.
                      properties:
                        content:
                          description: content is the content of the file.
                          maxLength: 262144
                          type: string
                        encoding:
                          description: encoding says how `content` is encoded. By
                            default `content` is plain text.
                          enum:
                          - base64
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is the file's owner, as `USER` or `USER:GROUP`.
                            The default is `root`.
                          maxLength: 65
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                          type: string
                        path:
                          description: path is the absolute path of the file.
                          maxLength: 512
                          pattern: ^/.*[^/]$
                          type: string
                        permissions:
                          description: permissions is the file's mode in octal, such
                            as `"0640"`. The default is `"0644"`.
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
                    description: postCommands are shell commands that run after the
                      bootstrap provider's commands, even if kubeadm failed.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  preCommands:
                    description: |-
                      preCommands are shell commands that run before the bootstrap provider's commands. All commands share one script,
                      so an `exit` here skips kubeadm.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: users are created in addition to the users of the
                      bootstrap configuration.
                    items:
                      description: CloudConfigUser is an account on the machine.
                      properties:
                        groups:
                          description: groups are the groups that the user joins.
                          items:
                            maxLength: 32
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        lockPassword:
                          description: lockPassword disables logging in with a password.
                            The default is cloud-init's, which is true.
                          type: boolean
                        name:
                          description: name is the user's login name. It cannot be
                            `default`, which cloud-init reserves for the image's own
                            user.
                          maxLength: 32
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                          type: string
                          x-kubernetes-validations:
                          - message: 'cloud-init reserves the name default for the
                              image''s own user: choose another name'
                            rule: self != 'default'
                        sshAuthorizedKeys:
                          description: sshAuthorizedKeys are the user's public SSH
                            keys, one key in each entry.
                          items:
                            maxLength: 8192
                            pattern: ^[^\r\n]+\r?\n?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        sudo:
                          description: sudo is one sudoers rule without the user's
                            name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                  credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. By default the machine uses the
                  MaasCluster's Secret, or the manager's default credentials if the cluster names none.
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
              deployInMemory:
                default: false
                description: |-
                  deployInMemory runs the image from memory, and installs nothing on the disks. It needs MAAS 3.5 or later, and
                  either one of MAAS's own Ubuntu images or an image uploaded as `tgz` or `txz`. The default is false.
                type: boolean
              diskErase:
                description: |-
                  diskErase says how MAAS erases the host's disks on release. MAAS erases all disks, including data disks. `None`
                  requests no erasure. `Quick` wipes only the start and end of each disk, and `Full` overwrites each disk.
                  `Secure` and `SecureOrQuick` use the drive's secure erase, and fall back to `Full` and `Quick` respectively.
                  `Auto`, the default, means `None` for an adopted host, a host that runs from memory, and a worker with several
                  disks or `hostReuse`, and `Secure` for any other host. `claim.defaultErase` shows what `Auto` chose. You can change this field
                  until the host is released.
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
                  failureDomain is the MAAS zone to choose the host from. If the Machine sets a failure domain too, the two must
                  be equal. Nodeyard never writes this field. The host's actual zone is in `status.failureDomain`.
                maxLength: 256
                type: string
              hostReuse:
                description: |-
                  hostReuse keeps the host for the next machine of the same control plane or MachineDeployment, which gets it
                  under the same Node name and with its data disks untouched. MAAS must not list those disks, and rollouts need
                  `maxSurge: 0`. `diskErase` applies only once the group lets the host go. The default is false.
                type: boolean
              image:
                description: |-
                  image is the MAAS image to deploy, as `OS/NAME`, such as `ubuntu/noble` or `custom/k8s-1.34`. A name without
                  `OS/` selects the custom image with that name or, if there is none, the only image with that name. Prefixes and
                  aliases do not match, and the image's upload must have finished. This field is immutable.
                maxLength: 512
                minLength: 1
                type: string
              kernel:
                description: |-
                  kernel is the Ubuntu kernel to deploy, by its name in MAAS, such as `hwe-24.04`. MAAS installs it with Ubuntu's
                  own images. For an uploaded image, it is the kernel that the installer runs, or that a host in memory runs. By
                  default MAAS chooses the oldest kernel that the release and the host allow.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: kernel must be one of MAAS's names for a kernel, such as
                    ga-24.04 or hwe-24.04
                  rule: size(self) == 0 || self.matches('^([a-z0-9.]+-)*(ga|hwe)(-[a-z0-9.]+)+$')
              lxd:
                description: |-
                  lxd is not supported, and cannot be enabled. Compose LXD virtual machines in MAAS, and select them by pool or
                  tag.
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
                description: minCPU is the minimum number of CPU cores that the host
                  must have. This field is immutable.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minDiskSize:
                description: minDiskSize is the minimum size of the host's boot disk,
                  in GB. By default any size fits.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minMemory:
                description: minMemory is the minimum memory that the host must have,
                  in MiB. This field is immutable.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              notTags:
                description: notTags are MAAS tags. The host must have none of them.
                  Each tag must exist in MAAS.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              parent:
                description: parent is not supported, and must be empty.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'parent names the host of an LXD virtual machine, and Nodeyard
                    creates none: remove it'
                  rule: size(self) == 0
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              resourcePool:
                description: resourcePool is the MAAS resource pool to choose the
                  host from. By default any pool fits.
                maxLength: 256
                type: string
              subnets:
                description: |-
                  subnets lists CIDRs. The host must have a link on each of these subnets. Nodeyard reports only the host's
                  addresses in them, in this order, and puts the first address into the control plane's DNS record. By default
                  Nodeyard reports all addresses, starting with the boot interface.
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
                description: |-
                  systemID requests one specific host by its MAAS system ID. If you leave it out, Nodeyard fills it in when it
                  sets `providerID`. It cannot be changed on a provisioned machine.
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
            description: status is the state of the machine, as Nodeyard last saw
              it.
            properties:
              addresses:
                description: |-
                  addresses are the instance's IP addresses and host names. If Nodeyard manages the control-plane endpoint, the
                  endpoint points to the first `InternalIP`.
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
                  assignedAddresses are the IP addresses that Nodeyard or the back end assigned to the instance. An address that
                  only the instance itself reports is not listed. Nodeyard checks kubelets' certificate requests against this
                  list.
                items:
                  maxLength: 45
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `NodeJoined`, `EndpointAttached`, `Rebooting` and `Paused`. Some
                  kinds repeat a condition under a second name.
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
                description: dnsAttached is true while the `DNSAttached` condition
                  is true.
                type: boolean
              failureDomain:
                description: failureDomain is the failure domain that the instance
                  is actually in.
                maxLength: 256
                type: string
              failureMessage:
                description: failureMessage repeats the message of the `Ready` condition
                  while `failureReason` is set.
                type: string
              failureReason:
                description: |-
                  failureReason is `CreateError` in the phase `Failed`, and `UpdateError` in the phase `Lost`. It is empty
                  otherwise.
                type: string
              hostname:
                description: hostname repeats `instance.hostname`.
                type: string
              initialization:
                description: initialization tells Cluster API whether the machine
                  has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
              instance:
                description: instance describes the machine's instance, as the back
                  end reports it.
                properties:
                  host:
                    description: host is the hypervisor that runs the instance. Only
                      a virtual machine has one.
                    type: string
                  hostname:
                    description: hostname is the host name that the instance boots
                      with.
                    type: string
                  id:
                    description: id is the instance's ID on the back end.
                    type: string
                  power:
                    description: power is the power state that the back end last reported.
                    enum:
                    - "On"
                    - "Off"
                    - Unknown
                    type: string
                  state:
                    description: state is the state of the instance, in the back end's
                      own words.
                    type: string
                type: object
              machinePowered:
                description: machinePowered is true while `instance.power` is `On`.
                type: boolean
              machineState:
                description: machineState is the host's status in MAAS. It repeats
                  `instance.state`.
                type: string
              phase:
                description: phase is the step that the machine has reached in its
                  life.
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
                description: ready is true while the `Ready` condition is true.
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
    - jsonPath: .status.instance.hostname
      name: Host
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
        description: |-
          MaasMachine is one host that Nodeyard allocates and deploys in MAAS. Its provider ID is
          `maas:///ZONE/SYSTEM_ID`.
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
            description: |-
              spec says which host the machine needs, and what to deploy on it. Once the machine has a host, changing the
              fields that select a host has no effect. Changes to `diskErase`, `credentialsRef` and `subnets` still apply.
            properties:
              architecture:
                description: |-
                  architecture is the CPU architecture that the host must have. By default a machine gets that of the other
                  machines in its control plane or MachineDeployment, and the first machine gets the architecture with the most
                  hosts that fit. The image must exist for it.
                enum:
                - amd64
                - arm64
                - s390x
                - ppc64le
                type: string
              claim:
                description: claim is Nodeyard's record of the instance that this
                  machine holds. Do not edit or remove it.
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
                  adopting:
                    description: adopting is true while the machine adopts an existing
                      instance, until Nodeyard sees its mark on that instance.
                    type: boolean
                  bootstrapMedium:
                    description: bootstrapMedium says where the back end stores the
                      bootstrap data. It is cleared once the data has been removed.
                    maxLength: 512
                    type: string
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
                  cpus:
                    description: cpus is the number of cores that the virtual machine
                      has on that hypervisor.
                    format: int64
                    type: integer
                  defaultErase:
                    description: |-
                      defaultErase is the disk erasure mode that Nodeyard chose together with the instance. It applies when the
                      instance is released, unless the spec sets a mode. If it is empty, Nodeyard requests no erasure.
                    maxLength: 32
                    type: string
                  devices:
                    description: |-
                      devices has an entry for each device of that hypervisor that the virtual machine is promised, such as `gpu`, or
                      `gpu/nvidia-63` for a share of one.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  failedAttempts:
                    description: |-
                      failedAttempts lists the instances that failed and were released. Nodeyard chooses one of them again only if no
                      other instance fits.
                    items:
                      description: FailedAttempt is one instance on which a machine
                        could not be provisioned.
                      properties:
                        host:
                          description: host is the hypervisor on which the instance
                            failed. Later attempts prefer other hypervisors.
                          maxLength: 253
                          type: string
                        id:
                          description: id is the ID of the instance that failed.
                          maxLength: 512
                          type: string
                        reason:
                          description: reason is the back end's explanation of the
                            failure.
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
                      failure is the back end's explanation of why the instance failed. While it is set, Nodeyard is releasing the
                      instance in order to try another one.
                    maxLength: 1024
                    type: string
                  final:
                    description: |-
                      final is true if the failed instance became unreachable after it had received the bootstrap data. That instance
                      may have joined the cluster since, so Nodeyard tries no other.
                    type: boolean
                  holder:
                    description: holder is the namespace and name of the object that
                      the claim belongs to.
                    maxLength: 317
                    type: string
                  host:
                    description: |-
                      host is the hypervisor that Nodeyard chose for a virtual machine. Once the machine is provisioned, it follows the
                      VM when that migrates.
                    maxLength: 253
                    type: string
                  id:
                    description: id is the back end's ID for the claimed instance
                      or endpoint. It is empty between two provisioning attempts.
                    maxLength: 512
                    type: string
                  inherited:
                    description: inherited is set if the instance was kept for this
                      machine, through `hostReuse`.
                    properties:
                      hostname:
                        description: hostname is the name that the host, and so its
                          Node, had before.
                        maxLength: 253
                        type: string
                      mark:
                        description: mark is the one that the host had while it was
                          kept.
                        maxLength: 64
                        type: string
                    required:
                    - hostname
                    - mark
                    type: object
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
                  memoryMiB:
                    description: memoryMiB is the memory that the virtual machine
                      needs on that hypervisor, in MiB.
                    format: int64
                    type: integer
                  move:
                    description: move records the last move to another host that was
                      requested.
                    properties:
                      failures:
                        description: failures lists the latest moves that failed,
                          oldest first. A move that succeeds clears the list.
                        items:
                          description: FailedMove is one move that did not bring the
                            VM to its target.
                          properties:
                            message:
                              description: message is the back end's explanation of
                                the failure.
                              maxLength: 1024
                              type: string
                            time:
                              description: time is when the move ended.
                              format: date-time
                              pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                              type: string
                            to:
                              description: to is the host that the VM was to move
                                to.
                              maxLength: 253
                              type: string
                          required:
                          - time
                          - to
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      from:
                        description: from is the host that the VM is to leave. The
                          request is dropped if the VM is on any other.
                        maxLength: 253
                        minLength: 1
                        type: string
                      message:
                        description: message says why the move failed or was dropped.
                        maxLength: 1024
                        type: string
                      reason:
                        description: reason says why the move was requested.
                        maxLength: 1024
                        type: string
                      since:
                        description: since is the time when the current stage began.
                          A request that has not started after 10 minutes is dropped.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: |-
                          stage is the step that the move has reached. `Done` means that the VM is on the target, `Failed` that it could
                          not be migrated, and `Dropped` that the request was withdrawn or has become outdated.
                        enum:
                        - Requested
                        - Migrating
                        - Done
                        - Failed
                        - Dropped
                        type: string
                      to:
                        description: to is the host that the VM is to move to.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - from
                    - since
                    - stage
                    - to
                    type: object
                  reboot:
                    description: reboot records the last reboot that a remediation
                      requested.
                    properties:
                      asked:
                        description: |-
                          asked is true if the reboot was requested with the Machine's `cluster.x-k8s.io/remediate-machine` annotation.
                          Such a reboot starts no cooldown.
                        type: boolean
                      attempts:
                        description: attempts is the number of reboots since the machine
                          was last healthy.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      failingSince:
                        description: |-
                          failingSince is the time when switching the instance's power first failed in the current stage. An outage of the
                          whole back end does not count as a failure.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      failure:
                        description: failure explains why Nodeyard gave up switching
                          the power.
                        maxLength: 1024
                        type: string
                      fencing:
                        description: fencing is true if the reboot includes the stage
                          `Fenced`.
                        type: boolean
                      poweredOff:
                        description: poweredOff is the time when a reboot last confirmed
                          that the power was off. The cooldown starts then.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      since:
                        description: since is the time when the current stage began.
                        format: date-time
                        pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                        type: string
                      stage:
                        description: stage is the step that the reboot has reached.
                        enum:
                        - Requested
                        - PoweringOff
                        - Fenced
                        - PoweringOn
                        - Done
                        type: string
                      timeoutSeconds:
                        description: timeoutSeconds is the remediation's timeout,
                          in seconds.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - since
                    - stage
                    type: object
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
                  taken:
                    description: |-
                      taken is true from Nodeyard's first attempt to acquire the instance, until the back end shows that the instance
                      does not belong to this machine. While it is true, Nodeyard assumes that the machine may own the instance even
                      if the instance is not visible.
                    type: boolean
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
              cloudConfig:
                description: cloudConfig adds users, files and commands to the bootstrap
                  provider's cloud-config.
                properties:
                  files:
                    description: files are written before `preCommands` and the bootstrap
                      provider's commands run.
                    items:
                      description: CloudConfigFile is a file on the machine.
                      properties:
                        content:
                          description: content is the content of the file.
                          maxLength: 262144
                          type: string
                        encoding:
                          description: encoding says how `content` is encoded. By
                            default `content` is plain text.
                          enum:
                          - base64
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is the file's owner, as `USER` or `USER:GROUP`.
                            The default is `root`.
                          maxLength: 65
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                          type: string
                        path:
                          description: path is the absolute path of the file.
                          maxLength: 512
                          pattern: ^/.*[^/]$
                          type: string
                        permissions:
                          description: permissions is the file's mode in octal, such
                            as `"0640"`. The default is `"0644"`.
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
                    description: postCommands are shell commands that run after the
                      bootstrap provider's commands, even if kubeadm failed.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  preCommands:
                    description: |-
                      preCommands are shell commands that run before the bootstrap provider's commands. All commands share one script,
                      so an `exit` here skips kubeadm.
                    items:
                      maxLength: 10240
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: users are created in addition to the users of the
                      bootstrap configuration.
                    items:
                      description: CloudConfigUser is an account on the machine.
                      properties:
                        groups:
                          description: groups are the groups that the user joins.
                          items:
                            maxLength: 32
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        lockPassword:
                          description: lockPassword disables logging in with a password.
                            The default is cloud-init's, which is true.
                          type: boolean
                        name:
                          description: name is the user's login name. It cannot be
                            `default`, which cloud-init reserves for the image's own
                            user.
                          maxLength: 32
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                          type: string
                          x-kubernetes-validations:
                          - message: 'cloud-init reserves the name default for the
                              image''s own user: choose another name'
                            rule: self != 'default'
                        sshAuthorizedKeys:
                          description: sshAuthorizedKeys are the user's public SSH
                            keys, one key in each entry.
                          items:
                            maxLength: 8192
                            pattern: ^[^\r\n]+\r?\n?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        sudo:
                          description: sudo is one sudoers rule without the user's
                            name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                  credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. By default the machine uses the
                  MaasCluster's Secret, or the manager's default credentials if the cluster names none.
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
              deployInMemory:
                default: false
                description: |-
                  deployInMemory runs the image from memory, and installs nothing on the disks. It needs MAAS 3.5 or later, and
                  either one of MAAS's own Ubuntu images or an image uploaded as `tgz` or `txz`. The default is false.
                type: boolean
              diskErase:
                description: |-
                  diskErase says how MAAS erases the host's disks on release. MAAS erases all disks, including data disks. `None`
                  requests no erasure. `Quick` wipes only the start and end of each disk, and `Full` overwrites each disk.
                  `Secure` and `SecureOrQuick` use the drive's secure erase, and fall back to `Full` and `Quick` respectively.
                  `Auto`, the default, means `None` for an adopted host, a host that runs from memory, and a worker with several
                  disks or `hostReuse`, and `Secure` for any other host. `claim.defaultErase` shows what `Auto` chose. You can change this field
                  until the host is released.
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
                  failureDomain is the MAAS zone to choose the host from. If the Machine sets a failure domain too, the two must
                  be equal. Nodeyard never writes this field. The host's actual zone is in `status.failureDomain`.
                maxLength: 256
                type: string
              hostReuse:
                description: |-
                  hostReuse keeps the host for the next machine of the same control plane or MachineDeployment, which gets it
                  under the same Node name and with its data disks untouched. MAAS must not list those disks, and rollouts need
                  `maxSurge: 0`. `diskErase` applies only once the group lets the host go. The default is false.
                type: boolean
              image:
                description: |-
                  image is the MAAS image to deploy, as `OS/NAME`, such as `ubuntu/noble` or `custom/k8s-1.34`. A name without
                  `OS/` selects the custom image with that name or, if there is none, the only image with that name. Prefixes and
                  aliases do not match, and the image's upload must have finished. This field is immutable.
                maxLength: 512
                minLength: 1
                type: string
              kernel:
                description: |-
                  kernel is the Ubuntu kernel to deploy, by its name in MAAS, such as `hwe-24.04`. MAAS installs it with Ubuntu's
                  own images. For an uploaded image, it is the kernel that the installer runs, or that a host in memory runs. By
                  default MAAS chooses the oldest kernel that the release and the host allow.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: kernel must be one of MAAS's names for a kernel, such as
                    ga-24.04 or hwe-24.04
                  rule: size(self) == 0 || self.matches('^([a-z0-9.]+-)*(ga|hwe)(-[a-z0-9.]+)+$')
              lxd:
                description: |-
                  lxd is not supported, and cannot be enabled. Compose LXD virtual machines in MAAS, and select them by pool or
                  tag.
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
                description: minCPU is the minimum number of CPU cores that the host
                  must have. This field is immutable.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minDiskSize:
                description: minDiskSize is the minimum size of the host's boot disk,
                  in GB. By default any size fits.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              minMemory:
                description: minMemory is the minimum memory that the host must have,
                  in MiB. This field is immutable.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              notTags:
                description: notTags are MAAS tags. The host must have none of them.
                  Each tag must exist in MAAS.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              parent:
                description: parent is not supported, and must be empty.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: 'parent names the host of an LXD virtual machine, and Nodeyard
                    creates none: remove it'
                  rule: size(self) == 0
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              resourcePool:
                description: resourcePool is the MAAS resource pool to choose the
                  host from. By default any pool fits.
                maxLength: 256
                type: string
              subnets:
                description: |-
                  subnets lists CIDRs. The host must have a link on each of these subnets. Nodeyard reports only the host's
                  addresses in them, in this order, and puts the first address into the control plane's DNS record. By default
                  Nodeyard reports all addresses, starting with the boot interface.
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
                description: |-
                  systemID requests one specific host by its MAAS system ID. If you leave it out, Nodeyard fills it in when it
                  sets `providerID`. It cannot be changed on a provisioned machine.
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
            description: status is the state of the machine, as Nodeyard last saw
              it.
            properties:
              addresses:
                description: |-
                  addresses are the instance's IP addresses and host names. If Nodeyard manages the control-plane endpoint, the
                  endpoint points to the first `InternalIP`.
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
                  assignedAddresses are the IP addresses that Nodeyard or the back end assigned to the instance. An address that
                  only the instance itself reports is not listed. Nodeyard checks kubelets' certificate requests against this
                  list.
                items:
                  maxLength: 45
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are `Ready`, `BackendAvailable`, `NodeJoined`, `EndpointAttached`, `Rebooting` and `Paused`. Some
                  kinds repeat a condition under a second name.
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
                description: dnsAttached is true while the `DNSAttached` condition
                  is true.
                type: boolean
              failureDomain:
                description: failureDomain is the failure domain that the instance
                  is actually in.
                maxLength: 256
                type: string
              failureMessage:
                description: failureMessage repeats the message of the `Ready` condition
                  while `failureReason` is set.
                type: string
              failureReason:
                description: |-
                  failureReason is `CreateError` in the phase `Failed`, and `UpdateError` in the phase `Lost`. It is empty
                  otherwise.
                type: string
              hostname:
                description: hostname repeats `instance.hostname`.
                type: string
              initialization:
                description: initialization tells Cluster API whether the machine
                  has been provisioned.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
                      `Ready` condition.
                    type: boolean
                type: object
              instance:
                description: instance describes the machine's instance, as the back
                  end reports it.
                properties:
                  host:
                    description: host is the hypervisor that runs the instance. Only
                      a virtual machine has one.
                    type: string
                  hostname:
                    description: hostname is the host name that the instance boots
                      with.
                    type: string
                  id:
                    description: id is the instance's ID on the back end.
                    type: string
                  power:
                    description: power is the power state that the back end last reported.
                    enum:
                    - "On"
                    - "Off"
                    - Unknown
                    type: string
                  state:
                    description: state is the state of the instance, in the back end's
                      own words.
                    type: string
                type: object
              machinePowered:
                description: machinePowered is true while `instance.power` is `On`.
                type: boolean
              machineState:
                description: machineState is the host's status in MAAS. It repeats
                  `instance.state`.
                type: string
              phase:
                description: phase is the step that the machine has reached in its
                  life.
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
                description: ready is true while the `Ready` condition is true.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
