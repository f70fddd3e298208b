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
    - jsonPath: .status.instance.host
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
          ProxmoxMachine is one virtual machine on Proxmox VE, cloned from a VM template. Its provider ID is
          `proxmox://SMBIOS_UUID`.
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
              spec says which VM template to clone, where to run the VM, and how to configure it. Hardware that you leave out
              stays as it is in the VM template. You can correct the spec until the machine has a `providerID`, and its static
              addresses until the VM is cloned. Nodeyard never reconfigures a running VM, so replace the machine to change it.
            properties:
              allowedNodes:
                description: allowedNodes are the Proxmox hosts that may run the VM.
                  This list replaces the ProxmoxCluster's `allowedNodes`.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              balloonMiB:
                description: |-
                  balloonMiB is the least memory, in MiB, that the VM keeps when its host runs short. 0 turns ballooning off,
                  which suits a Node, because the kubelet does not notice memory that is taken away. The default comes from the VM
                  template.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              checks:
                description: checks controls what Nodeyard asks the running VM.
                properties:
                  skipCloudInitStatus:
                    description: |-
                      skipCloudInitStatus can only be true, because Nodeyard never runs commands inside a VM. Watch the `NodeJoined`
                      condition instead.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'Nodeyard runs no command in a guest, so it cannot
                        ask cloud-init: remove this field, and watch the NodeJoined
                        condition'
                      rule: self
                  skipQemuGuestAgent:
                    description: |-
                      skipQemuGuestAgent stops Nodeyard from querying the QEMU guest agent. Set it if the image has no agent. Nodeyard
                      then cannot report addresses that the VM gets by DHCP. The default is false.
                    type: boolean
                type: object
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
              cpuType:
                description: |-
                  cpuType is the CPU model that the VM sees, such as `host`, `x86-64-v3` or `custom-NAME`. The VM keeps the CPU
                  flags of the VM template. The default comes from the VM template.
                maxLength: 128
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.+-]*$
                type: string
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with the keys `url`, `token` and `secret`. By default the machine uses the
                  ProxmoxCluster's Secret, or the manager's default credentials if the cluster names none.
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
              description:
                description: description is text for the VM's notes in Proxmox. Nodeyard
                  adds its mark below the text.
                maxLength: 4096
                type: string
              disks:
                description: disks sets the size and the options of the boot disk,
                  and adds data disks.
                properties:
                  additionalVolumes:
                    description: additionalVolumes are new, empty data disks. They
                      are destroyed with the VM.
                    items:
                      description: ProxmoxDataDisk is a disk that the template lacks.
                      properties:
                        cache:
                          description: 'cache is how the host caches the disk: `none`,
                            `directsync`, `writethrough`, `writeback` or `unsafe`.'
                          enum:
                          - none
                          - directsync
                          - writethrough
                          - writeback
                          - unsafe
                          type: string
                        discard:
                          description: discard passes the VM's TRIM commands on, so
                            that thin storage gets the space of deleted files back.
                          type: boolean
                        disk:
                          description: disk is the disk's device name in Proxmox,
                            such as `scsi0` or `virtio1`.
                          maxLength: 8
                          pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                          type: string
                        format:
                          description: format is the format of the disk. It applies
                            only on storage that supports several formats.
                          enum:
                          - raw
                          - qcow2
                          - vmdk
                          type: string
                        ioThread:
                          description: |-
                            ioThread gives the disk an I/O thread of its own. It needs a `virtio` slot, or a `scsi` slot and a VM template
                            with the controller `virtio-scsi-single`.
                          type: boolean
                        sizeGb:
                          description: sizeGb is the size of the disk, in GiB.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        ssd:
                          description: ssd shows the disk to the VM as a solid-state
                            drive. A `virtio` disk cannot have it.
                          type: boolean
                        storage:
                          description: |-
                            storage is the Proxmox storage for the disk. The default is the machine's `storage`, or the storage of the VM
                            template's first disk if the machine sets none.
                          maxLength: 128
                          pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                          type: string
                      required:
                      - disk
                      - sizeGb
                      type: object
                      x-kubernetes-validations:
                      - message: 'a virtio disk cannot appear as an SSD: remove ssd,
                          or use a scsi slot'
                        rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                      - message: 'only scsi and virtio disks can have an I/O thread:
                          remove ioThread, or use another slot'
                        rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                          || self.disk.startsWith(''virtio'')'
                    maxItems: 30
                    type: array
                    x-kubernetes-list-map-keys:
                    - disk
                    x-kubernetes-list-type: map
                  bootVolume:
                    description: bootVolume grows a disk that the VM inherits from
                      the VM template, and sets its options. A disk cannot shrink.
                    properties:
                      cache:
                        description: 'cache is how the host caches the disk: `none`,
                          `directsync`, `writethrough`, `writeback` or `unsafe`.'
                        enum:
                        - none
                        - directsync
                        - writethrough
                        - writeback
                        - unsafe
                        type: string
                      discard:
                        description: discard passes the VM's TRIM commands on, so
                          that thin storage gets the space of deleted files back.
                        type: boolean
                      disk:
                        description: disk is the disk's device name in Proxmox, such
                          as `scsi0` or `virtio1`.
                        maxLength: 8
                        pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                        type: string
                      ioThread:
                        description: |-
                          ioThread gives the disk an I/O thread of its own. It needs a `virtio` slot, or a `scsi` slot and a VM template
                          with the controller `virtio-scsi-single`.
                        type: boolean
                      sizeGb:
                        description: sizeGb is the size of the disk, in GiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      ssd:
                        description: ssd shows the disk to the VM as a solid-state
                          drive. A `virtio` disk cannot have it.
                        type: boolean
                    required:
                    - disk
                    - sizeGb
                    type: object
                    x-kubernetes-validations:
                    - message: 'a virtio disk cannot appear as an SSD: remove ssd,
                        or use a scsi slot'
                      rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                    - message: 'only scsi and virtio disks can have an I/O thread:
                        remove ioThread, or use another slot'
                      rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                        || self.disk.startsWith(''virtio'')'
                type: object
              firmware:
                description: |-
                  firmware is `uefi` (OVMF) or `bios` (SeaBIOS). The image must be able to boot from it. With `uefi`, the VM gets
                  an EFI disk if the VM template has none. The default comes from the VM template.
                enum:
                - uefi
                - bios
                type: string
              format:
                description: format is the disk format of a full clone. It applies
                  only on storage that supports several formats.
                enum:
                - raw
                - qcow2
                - vmdk
                type: string
              full:
                default: true
                description: |-
                  full chooses between a full clone (true), which copies the template's disks, and a linked clone (false). The
                  default is true. A linked clone cannot have `storage` or `format`.
                type: boolean
              imageRef:
                description: |-
                  imageRef names a ProxmoxImage in the same namespace. Nodeyard makes a VM template from that image wherever the
                  machine needs one.
                properties:
                  name:
                    description: name is the name of the image.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              isoStorage:
                description: |-
                  isoStorage is the Proxmox storage for the ISO that holds the bootstrap data. Nodeyard deletes the ISO once the
                  Node has joined. By default Nodeyard prefers a storage that holds nothing but Nodeyard's ISOs, then any other
                  local storage of the host, and then any shared storage.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              machineType:
                description: |-
                  machineType is the chipset, `q35` or `i440fx`. PCI Express devices need `q35`. The default comes from the VM
                  template.
                enum:
                - q35
                - i440fx
                type: string
              memoryMiB:
                description: memoryMiB is the VM's memory in MiB. It must be a multiple
                  of 8. The default comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 0
                multipleOf: 8
                type: integer
              metadataSettings:
                description: metadataSettings controls the cloud-init meta-data that
                  the VM receives.
                properties:
                  providerIDInjection:
                    description: providerIDInjection adds the provider ID to the meta-data.
                      The default is true.
                    type: boolean
                type: object
              network:
                description: network describes the VM's NICs. By default the VM keeps
                  the VM template's `net0`.
                properties:
                  networkDevices:
                    description: |-
                      networkDevices are the VM's NICs. A NIC that gets no static address uses DHCP for IPv4, unless you set `dhcp4`
                      or `dhcp6`.
                    items:
                      description: ProxmoxNetworkDevice is one NIC. One that gets
                        no static address uses DHCP for IPv4.
                      properties:
                        bridge:
                          description: |-
                            bridge is the bridge or SDN VNet to connect the NIC to. By default the NIC keeps the bridge and the VLAN that it
                            has in the VM template.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_.-]+$
                          type: string
                        defaultIPv4:
                          description: |-
                            defaultIPv4 gives this NIC the address from the cluster's `ipv4Config`. Only one NIC can set it to true. If no
                            NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv4: false` or `dhcp4:
                            true`.
                          type: boolean
                        defaultIPv6:
                          description: |-
                            defaultIPv6 gives this NIC the address from the cluster's `ipv6Config`. Only one NIC can set it to true. If no
                            NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv6: false` or `dhcp6:
                            true`.
                          type: boolean
                        dhcp4:
                          description: |-
                            dhcp4 turns DHCP for IPv4 on or off. By default it is on only if the NIC has no static address and does not use
                            `dhcp6`.
                          type: boolean
                        dhcp6:
                          description: dhcp6 turns on DHCPv6. The default is false.
                          type: boolean
                        dnsServers:
                          description: dnsServers are the IP addresses of the DNS
                            servers for this NIC. They replace the cluster's `dnsServers`.
                          items:
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: a DNS server must be an IP address
                              rule: isIP(self)
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        firewall:
                          description: |-
                            firewall puts the NIC behind Proxmox's firewall. The VM gets its firewall rules and options from the VM template.
                            By default the NIC keeps the template's setting, and a new NIC has none.
                          type: boolean
                        ipPoolRef:
                          description: ipPoolRef lists pools of Cluster API IPAM providers.
                            The NIC gets one static address from each pool.
                          items:
                            description: IPPoolReference names a pool of a Cluster
                              API IPAM provider.
                            properties:
                              apiGroup:
                                default: ipam.cluster.x-k8s.io
                                description: apiGroup is the API group of the pool.
                                  The default is `ipam.cluster.x-k8s.io`.
                                maxLength: 253
                                minLength: 1
                                type: string
                              kind:
                                description: kind is the kind of the pool, such as
                                  `InClusterIPPool`.
                                maxLength: 63
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                              name:
                                description: name is the name of the pool.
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
                          description: |-
                            linkMtu is the MTU that the VM's operating system sets on the interface, from 576 to 65520. With 1, or by
                            default, the operating system leaves the MTU unchanged.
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
                          description: model is the model of the NIC. The default
                            is `virtio`.
                          enum:
                          - e1000
                          - virtio
                          - rtl8139
                          - vmxnet3
                          type: string
                        mtu:
                          description: mtu is the MTU that Proxmox gives a `virtio`
                            NIC, from 576 to 65520. Set 1 to use the MTU of the bridge.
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
                          description: name is the NIC's name in Proxmox, from `net0`
                            to `net31`. The default is `net0`.
                          maxLength: 5
                          pattern: ^net([12]?[0-9]|3[01])$
                          type: string
                        queues:
                          description: queues is the number of packet queues of the
                            NIC.
                          format: int32
                          maximum: 64
                          minimum: 1
                          type: integer
                        routes:
                          description: routes are static routes through this NIC.
                          items:
                            description: ProxmoxRoute is a static route.
                            properties:
                              is6:
                                description: is6 makes a default route that has no
                                  `via` an IPv6 route.
                                type: boolean
                              metric:
                                description: metric ranks routes to the same destination.
                                  The route with the lowest metric wins.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: |-
                                  table is the number of the routing table. The default is the table of the NIC's VRF, or else the main table, 254.
                                  For any other, the image must set up its network with netplan, or boot with Ignition.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to is the destination: a CIDR, an IP
                                  address, or `default`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the IP address of the gateway.
                                  Leave it out if the destination is directly on the
                                  link.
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
                          description: |-
                            routingPolicy lists rules that send packets to other routing tables. Each rule needs a `table`. The image must
                            set up its network with netplan, or boot with Ignition.
                          items:
                            description: ProxmoxRoutingRule chooses a routing table
                              by a packet's addresses, as `ip rule` does.
                            properties:
                              from:
                                description: 'from matches the packet''s source: a
                                  CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: from must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              is6:
                                description: is6 makes a rule that names no address,
                                  only `all`, an IPv6 rule.
                                type: boolean
                              priority:
                                description: |-
                                  priority orders the rules, lowest first. It cannot be 32766, where the kernel looks up the main table. By
                                  default the operating system chooses.
                                format: int64
                                maximum: 4294967295
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: 'the priority 32766 is that of the kernel''s
                                    rule for the main table: choose another number'
                                  rule: self != 32766
                              table:
                                description: table is the number of the routing table
                                  for the packets that match. In a VRF the default
                                  is the VRF's table.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to matches the packet''s destination:
                                  a CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: to must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                            type: object
                            x-kubernetes-validations:
                            - message: a NIC's rule needs the table that it leads
                                to
                              rule: has(self.table) && self.table > 0
                            - message: a rule needs from, to or both
                              rule: has(self.from) || has(self.to)
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        vlan:
                          description: vlan is the NIC's VLAN tag.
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
                    description: |-
                      vrfs are VRF devices for the VM's operating system to create. Each gives some NICs a routing table of their own.
                      The image must set up its network with netplan, or boot with Ignition.
                    items:
                      description: ProxmoxVRF is a Linux VRF (virtual routing and
                        forwarding) device.
                      properties:
                        interfaces:
                          description: interfaces names the NICs in the VRF, such
                            as `net1`. Their routes go into the VRF's table.
                          items:
                            maxLength: 5
                            pattern: ^net([12]?[0-9]|3[01])$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: name is the name of the device in the VM, such
                            as `vrf-ext`.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$
                          type: string
                        routes:
                          description: routes are static routes in the VRF's table.
                          items:
                            description: ProxmoxRoute is a static route.
                            properties:
                              is6:
                                description: is6 makes a default route that has no
                                  `via` an IPv6 route.
                                type: boolean
                              metric:
                                description: metric ranks routes to the same destination.
                                  The route with the lowest metric wins.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: |-
                                  table is the number of the routing table. The default is the table of the NIC's VRF, or else the main table, 254.
                                  For any other, the image must set up its network with netplan, or boot with Ignition.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to is the destination: a CIDR, an IP
                                  address, or `default`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the IP address of the gateway.
                                  Leave it out if the destination is directly on the
                                  link.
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
                          description: routingPolicy lists rules that send packets
                            to the VRF's table.
                          items:
                            description: ProxmoxRoutingRule chooses a routing table
                              by a packet's addresses, as `ip rule` does.
                            properties:
                              from:
                                description: 'from matches the packet''s source: a
                                  CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: from must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              is6:
                                description: is6 makes a rule that names no address,
                                  only `all`, an IPv6 rule.
                                type: boolean
                              priority:
                                description: |-
                                  priority orders the rules, lowest first. It cannot be 32766, where the kernel looks up the main table. By
                                  default the operating system chooses.
                                format: int64
                                maximum: 4294967295
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: 'the priority 32766 is that of the kernel''s
                                    rule for the main table: choose another number'
                                  rule: self != 32766
                              table:
                                description: table is the number of the routing table
                                  for the packets that match. In a VRF the default
                                  is the VRF's table.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to matches the packet''s destination:
                                  a CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: to must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                            type: object
                            x-kubernetes-validations:
                            - message: a rule needs from, to or both
                              rule: has(self.from) || has(self.to)
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        table:
                          description: table is the number of the VRF's routing table.
                            It cannot be 254 or 255, which are the kernel's own.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          x-kubernetes-validations:
                          - message: 'the tables 254 and 255 are the kernel''s own:
                              choose another number'
                            rule: self != 254 && self != 255
                      required:
                      - name
                      - table
                      type: object
                      x-kubernetes-validations:
                      - message: 'a VRF''s routes are in the VRF''s table: remove
                          table from them'
                        rule: '!has(self.routes) || self.routes.all(r, !has(r.table)
                          || r.table in [0, self.table])'
                      - message: 'a VRF''s rules lead to the VRF''s table: remove
                          table from them'
                        rule: '!has(self.routingPolicy) || self.routingPolicy.all(r,
                          !has(r.table) || r.table in [0, self.table])'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  zone:
                    description: |-
                      zone names an entry in the ProxmoxCluster's `zoneConfig`. The VM gets its addresses and its host from that zone.
                      By default the VM uses the zone of the host that it is placed on.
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
                description: numCores is the number of cores in each socket. The default
                  comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numSockets:
                description: numSockets is the number of CPU sockets. The default
                  comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numa:
                description: numa gives the VM one NUMA node for each socket. The
                  default comes from the VM template.
                type: boolean
              pciDevices:
                description: |-
                  pciDevices are the host's PCI devices, such as GPUs, to pass through to the VM. List a mapping twice to get two
                  of its devices. The VM is placed only on a host where they are free. This list replaces the PCI devices of the VM
                  template, which the VM keeps by default.
                items:
                  description: ProxmoxPCIDevice is one device of a PCI resource mapping.
                  properties:
                    mapping:
                      description: mapping is the name of a PCI mapping, as listed
                        under Datacenter, Resource Mappings.
                      maxLength: 128
                      pattern: ^[a-zA-Z][a-zA-Z0-9_-]+$
                      type: string
                    mdev:
                      description: |-
                        mdev is the type of a mediated device, such as `nvidia-63`. The VM then gets that share of a device. By default
                        it gets the whole device.
                      maxLength: 64
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_-]*$
                      type: string
                    pcie:
                      description: pcie attaches the device as PCI Express, which
                        needs the chipset `q35`. The default is false.
                      type: boolean
                  required:
                  - mapping
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              pool:
                description: pool is the Proxmox resource pool to put the VM in. The
                  pool must already exist.
                maxLength: 256
                pattern: ^[A-Za-z0-9._/-]*$
                type: string
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              schedulerHints:
                description: |-
                  schedulerHints controls how Nodeyard chooses a host. Each field that you set here overrides the same field of the
                  ProxmoxCluster.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be allocated to VMs and containers, including
                      stopped ones. The default is 100. A higher value overcommits memory, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: |-
                      placement chooses among the hosts that have room for the VM. `Spread`, the default, chooses the host with the
                      fewest machines of the same control plane or MachineDeployment, and breaks a tie by how full the hosts' memory,
                      cores and storage are. `MostFreeMemory` chooses the host with the most unallocated memory. `Random` chooses any
                      host.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              secureBoot:
                description: |-
                  secureBoot turns Secure Boot on or off, and needs `firmware: uefi`. If the VM template's EFI disk does not match,
                  the VM gets a new one. By default the VM keeps the template's EFI disk, and a new one has Secure Boot off.
                type: boolean
              snapName:
                description: |-
                  snapName is the name of a snapshot to clone. If you set it, `templateID` can name an ordinary VM instead of a
                  template.
                maxLength: 40
                type: string
              sourceNode:
                description: sourceNode limits the search for `templateName` or `templateSelector`
                  to one host, for as long as that host is up.
                maxLength: 63
                type: string
              startAtBoot:
                description: |-
                  startAtBoot makes Proxmox start the VM when its host boots, for example after a power cut. The default is true,
                  regardless of the VM template's setting.
                type: boolean
              storage:
                description: |-
                  storage is the Proxmox storage for the disks of a full clone. The default is the storage of the template's
                  disks.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              tags:
                description: tags are added to the tags that the VM inherits from
                  the VM template.
                items:
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              templateID:
                description: |-
                  templateID is the VMID of the VM template to clone. A machine needs exactly one of `templateID`, `templateName`,
                  `templateSelector` and `imageRef`. A ProxmoxMachineTemplate may leave that to the patches of a ClusterClass.
                format: int32
                maximum: 2147483647
                minimum: 100
                type: integer
              templateName:
                description: |-
                  templateName selects the VM template by its name. Templates with this name on different hosts count as copies of
                  one template, and each host clones its own copy.
                maxLength: 253
                minLength: 1
                type: string
              templateSelector:
                description: |-
                  templateSelector selects the VM template by its tags. Templates with the same tags on different hosts count as
                  copies of one template.
                properties:
                  matchPolicy:
                    default: exact
                    description: |-
                      matchPolicy says how a template's tags must match. With `exact`, the default, the template has these tags and no
                      others. With `uniqueSubset`, the template may have more tags, but must be the only one that matches. With
                      `bestSubset`, the matching template with the fewest other tags wins.
                    enum:
                    - exact
                    - uniqueSubset
                    - bestSubset
                    type: string
                  matchTags:
                    description: matchTags are the tags to look for. Their case and
                      order do not matter.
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
                description: |-
                  timeouts limits how long Proxmox's tasks may take. Each timeout is a duration such as `90s` or `1h`, and defaults
                  to `10m`. If a task times out during provisioning, Nodeyard destroys the VM and tries a new one, up to three VMs
                  in total. If a stop or a deletion times out, Nodeyard reports that and keeps waiting.
                properties:
                  clone:
                    description: clone is the timeout for cloning the VM template.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  configure:
                    description: 'configure is the timeout for each of these steps:
                      uploading the ISO, creating a disk, and growing the boot disk.'
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  delete:
                    description: delete is the timeout for destroying the VM.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  migrate:
                    description: |-
                      migrate is the timeout for migrating the clone from the VM template's host to the chosen host. Moving a
                      provisioned machine to another host may take 4 hours, or this long if that is longer.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  start:
                    description: start is the timeout for powering the VM on.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  stop:
                    description: |-
                      stop is the timeout for powering the VM off. The operating system gets half of this time, and at most 30
                      seconds, to shut down cleanly.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                type: object
              tpm:
                description: |-
                  tpm gives the VM a new TPM 2.0, in place of any that the VM template has. With false, the VM has no TPM.
                  By default the VM gets a copy of the template's TPM, so all clones have the same keys.
                type: boolean
              virtualMachineID:
                description: |-
                  virtualMachineID requests one specific VMID, which must be 100 or more. If you leave it out, Nodeyard fills it
                  in when it sets `providerID`.
                format: int64
                maximum: 999999999
                type: integer
                x-kubernetes-validations:
                - message: VMIDs start at 100
                  rule: self <= 0 || self >= 100
              vmIDRange:
                description: |-
                  vmIDRange is the range from which Nodeyard chooses a VMID at random. The default is 10000 to 999999. Nodeyard
                  skips VMIDs that own volumes, and 9999, which Proxmox's CSI driver uses.
                properties:
                  end:
                    description: end is the highest VMID in the range. It cannot be
                      lower than `start`.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                  start:
                    description: start is the lowest VMID in the range.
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
            - message: 'a machine needs a VM template to clone: give exactly one of
                templateID, templateName, templateSelector and imageRef, in the ProxmoxMachineTemplate
                or by a patch of the ClusterClass'
              rule: has(self.templateID) || has(self.templateName) || has(self.templateSelector)
                || has(self.imageRef)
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
                == [oldSelf.?templateName] && [self.?imageRef] == [oldSelf.?imageRef]
                && [self.?snapName] == [oldSelf.?snapName] && [self.?pool] == [oldSelf.?pool]
                && [self.?description] == [oldSelf.?description] && [self.?tags] ==
                [oldSelf.?tags] && [self.?numSockets] == [oldSelf.?numSockets] &&
                [self.?numCores] == [oldSelf.?numCores] && [self.?memoryMiB] == [oldSelf.?memoryMiB]
                && [self.?cpuType] == [oldSelf.?cpuType] && [self.?numa] == [oldSelf.?numa]
                && [self.?balloonMiB] == [oldSelf.?balloonMiB] && [self.?machineType]
                == [oldSelf.?machineType] && [self.?firmware] == [oldSelf.?firmware]
                && [self.?secureBoot] == [oldSelf.?secureBoot] && [self.?tpm] == [oldSelf.?tpm]
                && [self.?pciDevices] == [oldSelf.?pciDevices] && [self.?disks] ==
                [oldSelf.?disks] && [self.?network] == [oldSelf.?network] && [self.?startAtBoot]
                == [oldSelf.?startAtBoot])'
            - message: give exactly one of templateID, templateName, templateSelector
                and imageRef
              rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector),
                has(self.imageRef)].filter(given, given).size() <= 1'
            - message: 'the templates of a ProxmoxImage are made where they are needed,
                and have no snapshots: remove sourceNode and snapName'
              rule: '!has(self.imageRef) || (!has(self.sourceNode) && !has(self.snapName))'
            - message: 'a linked clone stays on its template''s storage: remove format
                and storage, or set full to true'
              rule: '!has(self.full) || self.full || (!has(self.format) && !has(self.storage))'
            - message: 'secureBoot is a setting of UEFI: set firmware to uefi, or
                remove secureBoot'
              rule: '!has(self.secureBoot) || (has(self.firmware) && self.firmware
                == ''uefi'')'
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
              failureDomain:
                description: failureDomain is the failure domain that the instance
                  is actually in.
                maxLength: 256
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
              proxmoxNode:
                description: proxmoxNode is the Proxmox host that runs the VM. It
                  repeats `instance.host`.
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
    - jsonPath: .status.instance.host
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
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          ProxmoxMachine is one virtual machine on Proxmox VE, cloned from a VM template. Its provider ID is
          `proxmox://SMBIOS_UUID`.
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
              spec says which VM template to clone, where to run the VM, and how to configure it. Hardware that you leave out
              stays as it is in the VM template. You can correct the spec until the machine has a `providerID`, and its static
              addresses until the VM is cloned. Nodeyard never reconfigures a running VM, so replace the machine to change it.
            properties:
              allowedNodes:
                description: allowedNodes are the Proxmox hosts that may run the VM.
                  This list replaces the ProxmoxCluster's `allowedNodes`.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              balloonMiB:
                description: |-
                  balloonMiB is the least memory, in MiB, that the VM keeps when its host runs short. 0 turns ballooning off,
                  which suits a Node, because the kubelet does not notice memory that is taken away. The default comes from the VM
                  template.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              checks:
                description: checks controls what Nodeyard asks the running VM.
                properties:
                  skipCloudInitStatus:
                    description: |-
                      skipCloudInitStatus can only be true, because Nodeyard never runs commands inside a VM. Watch the `NodeJoined`
                      condition instead.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'Nodeyard runs no command in a guest, so it cannot
                        ask cloud-init: remove this field, and watch the NodeJoined
                        condition'
                      rule: self
                  skipQemuGuestAgent:
                    description: |-
                      skipQemuGuestAgent stops Nodeyard from querying the QEMU guest agent. Set it if the image has no agent. Nodeyard
                      then cannot report addresses that the VM gets by DHCP. The default is false.
                    type: boolean
                type: object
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
              cpuType:
                description: |-
                  cpuType is the CPU model that the VM sees, such as `host`, `x86-64-v3` or `custom-NAME`. The VM keeps the CPU
                  flags of the VM template. The default comes from the VM template.
                maxLength: 128
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.+-]*$
                type: string
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with the keys `url`, `token` and `secret`. By default the machine uses the
                  ProxmoxCluster's Secret, or the manager's default credentials if the cluster names none.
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
              description:
                description: description is text for the VM's notes in Proxmox. Nodeyard
                  adds its mark below the text.
                maxLength: 4096
                type: string
              disks:
                description: disks sets the size and the options of the boot disk,
                  and adds data disks.
                properties:
                  additionalVolumes:
                    description: additionalVolumes are new, empty data disks. They
                      are destroyed with the VM.
                    items:
                      description: ProxmoxDataDisk is a disk that the template lacks.
                      properties:
                        cache:
                          description: 'cache is how the host caches the disk: `none`,
                            `directsync`, `writethrough`, `writeback` or `unsafe`.'
                          enum:
                          - none
                          - directsync
                          - writethrough
                          - writeback
                          - unsafe
                          type: string
                        discard:
                          description: discard passes the VM's TRIM commands on, so
                            that thin storage gets the space of deleted files back.
                          type: boolean
                        disk:
                          description: disk is the disk's device name in Proxmox,
                            such as `scsi0` or `virtio1`.
                          maxLength: 8
                          pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                          type: string
                        format:
                          description: format is the format of the disk. It applies
                            only on storage that supports several formats.
                          enum:
                          - raw
                          - qcow2
                          - vmdk
                          type: string
                        ioThread:
                          description: |-
                            ioThread gives the disk an I/O thread of its own. It needs a `virtio` slot, or a `scsi` slot and a VM template
                            with the controller `virtio-scsi-single`.
                          type: boolean
                        sizeGb:
                          description: sizeGb is the size of the disk, in GiB.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        ssd:
                          description: ssd shows the disk to the VM as a solid-state
                            drive. A `virtio` disk cannot have it.
                          type: boolean
                        storage:
                          description: |-
                            storage is the Proxmox storage for the disk. The default is the machine's `storage`, or the storage of the VM
                            template's first disk if the machine sets none.
                          maxLength: 128
                          pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                          type: string
                      required:
                      - disk
                      - sizeGb
                      type: object
                      x-kubernetes-validations:
                      - message: 'a virtio disk cannot appear as an SSD: remove ssd,
                          or use a scsi slot'
                        rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                      - message: 'only scsi and virtio disks can have an I/O thread:
                          remove ioThread, or use another slot'
                        rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                          || self.disk.startsWith(''virtio'')'
                    maxItems: 30
                    type: array
                    x-kubernetes-list-map-keys:
                    - disk
                    x-kubernetes-list-type: map
                  bootVolume:
                    description: bootVolume grows a disk that the VM inherits from
                      the VM template, and sets its options. A disk cannot shrink.
                    properties:
                      cache:
                        description: 'cache is how the host caches the disk: `none`,
                          `directsync`, `writethrough`, `writeback` or `unsafe`.'
                        enum:
                        - none
                        - directsync
                        - writethrough
                        - writeback
                        - unsafe
                        type: string
                      discard:
                        description: discard passes the VM's TRIM commands on, so
                          that thin storage gets the space of deleted files back.
                        type: boolean
                      disk:
                        description: disk is the disk's device name in Proxmox, such
                          as `scsi0` or `virtio1`.
                        maxLength: 8
                        pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                        type: string
                      ioThread:
                        description: |-
                          ioThread gives the disk an I/O thread of its own. It needs a `virtio` slot, or a `scsi` slot and a VM template
                          with the controller `virtio-scsi-single`.
                        type: boolean
                      sizeGb:
                        description: sizeGb is the size of the disk, in GiB.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      ssd:
                        description: ssd shows the disk to the VM as a solid-state
                          drive. A `virtio` disk cannot have it.
                        type: boolean
                    required:
                    - disk
                    - sizeGb
                    type: object
                    x-kubernetes-validations:
                    - message: 'a virtio disk cannot appear as an SSD: remove ssd,
                        or use a scsi slot'
                      rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                    - message: 'only scsi and virtio disks can have an I/O thread:
                        remove ioThread, or use another slot'
                      rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                        || self.disk.startsWith(''virtio'')'
                type: object
              firmware:
                description: |-
                  firmware is `uefi` (OVMF) or `bios` (SeaBIOS). The image must be able to boot from it. With `uefi`, the VM gets
                  an EFI disk if the VM template has none. The default comes from the VM template.
                enum:
                - uefi
                - bios
                type: string
              format:
                description: format is the disk format of a full clone. It applies
                  only on storage that supports several formats.
                enum:
                - raw
                - qcow2
                - vmdk
                type: string
              full:
                default: true
                description: |-
                  full chooses between a full clone (true), which copies the template's disks, and a linked clone (false). The
                  default is true. A linked clone cannot have `storage` or `format`.
                type: boolean
              imageRef:
                description: |-
                  imageRef names a ProxmoxImage in the same namespace. Nodeyard makes a VM template from that image wherever the
                  machine needs one.
                properties:
                  name:
                    description: name is the name of the image.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              isoStorage:
                description: |-
                  isoStorage is the Proxmox storage for the ISO that holds the bootstrap data. Nodeyard deletes the ISO once the
                  Node has joined. By default Nodeyard prefers a storage that holds nothing but Nodeyard's ISOs, then any other
                  local storage of the host, and then any shared storage.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              machineType:
                description: |-
                  machineType is the chipset, `q35` or `i440fx`. PCI Express devices need `q35`. The default comes from the VM
                  template.
                enum:
                - q35
                - i440fx
                type: string
              memoryMiB:
                description: memoryMiB is the VM's memory in MiB. It must be a multiple
                  of 8. The default comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 0
                multipleOf: 8
                type: integer
              metadataSettings:
                description: metadataSettings controls the cloud-init meta-data that
                  the VM receives.
                properties:
                  providerIDInjection:
                    description: providerIDInjection adds the provider ID to the meta-data.
                      The default is true.
                    type: boolean
                type: object
              network:
                description: network describes the VM's NICs. By default the VM keeps
                  the VM template's `net0`.
                properties:
                  networkDevices:
                    description: |-
                      networkDevices are the VM's NICs. A NIC that gets no static address uses DHCP for IPv4, unless you set `dhcp4`
                      or `dhcp6`.
                    items:
                      description: ProxmoxNetworkDevice is one NIC. One that gets
                        no static address uses DHCP for IPv4.
                      properties:
                        bridge:
                          description: |-
                            bridge is the bridge or SDN VNet to connect the NIC to. By default the NIC keeps the bridge and the VLAN that it
                            has in the VM template.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_.-]+$
                          type: string
                        defaultIPv4:
                          description: |-
                            defaultIPv4 gives this NIC the address from the cluster's `ipv4Config`. Only one NIC can set it to true. If no
                            NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv4: false` or `dhcp4:
                            true`.
                          type: boolean
                        defaultIPv6:
                          description: |-
                            defaultIPv6 gives this NIC the address from the cluster's `ipv6Config`. Only one NIC can set it to true. If no
                            NIC does, the NIC with the lowest number gets the address, unless that NIC has `defaultIPv6: false` or `dhcp6:
                            true`.
                          type: boolean
                        dhcp4:
                          description: |-
                            dhcp4 turns DHCP for IPv4 on or off. By default it is on only if the NIC has no static address and does not use
                            `dhcp6`.
                          type: boolean
                        dhcp6:
                          description: dhcp6 turns on DHCPv6. The default is false.
                          type: boolean
                        dnsServers:
                          description: dnsServers are the IP addresses of the DNS
                            servers for this NIC. They replace the cluster's `dnsServers`.
                          items:
                            maxLength: 45
                            type: string
                            x-kubernetes-validations:
                            - message: a DNS server must be an IP address
                              rule: isIP(self)
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        firewall:
                          description: |-
                            firewall puts the NIC behind Proxmox's firewall. The VM gets its firewall rules and options from the VM template.
                            By default the NIC keeps the template's setting, and a new NIC has none.
                          type: boolean
                        ipPoolRef:
                          description: ipPoolRef lists pools of Cluster API IPAM providers.
                            The NIC gets one static address from each pool.
                          items:
                            description: IPPoolReference names a pool of a Cluster
                              API IPAM provider.
                            properties:
                              apiGroup:
                                default: ipam.cluster.x-k8s.io
                                description: apiGroup is the API group of the pool.
                                  The default is `ipam.cluster.x-k8s.io`.
                                maxLength: 253
                                minLength: 1
                                type: string
                              kind:
                                description: kind is the kind of the pool, such as
                                  `InClusterIPPool`.
                                maxLength: 63
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                              name:
                                description: name is the name of the pool.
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
                          description: |-
                            linkMtu is the MTU that the VM's operating system sets on the interface, from 576 to 65520. With 1, or by
                            default, the operating system leaves the MTU unchanged.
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
                          description: model is the model of the NIC. The default
                            is `virtio`.
                          enum:
                          - e1000
                          - virtio
                          - rtl8139
                          - vmxnet3
                          type: string
                        mtu:
                          description: mtu is the MTU that Proxmox gives a `virtio`
                            NIC, from 576 to 65520. Set 1 to use the MTU of the bridge.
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
                          description: name is the NIC's name in Proxmox, from `net0`
                            to `net31`. The default is `net0`.
                          maxLength: 5
                          pattern: ^net([12]?[0-9]|3[01])$
                          type: string
                        queues:
                          description: queues is the number of packet queues of the
                            NIC.
                          format: int32
                          maximum: 64
                          minimum: 1
                          type: integer
                        routes:
                          description: routes are static routes through this NIC.
                          items:
                            description: ProxmoxRoute is a static route.
                            properties:
                              is6:
                                description: is6 makes a default route that has no
                                  `via` an IPv6 route.
                                type: boolean
                              metric:
                                description: metric ranks routes to the same destination.
                                  The route with the lowest metric wins.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: |-
                                  table is the number of the routing table. The default is the table of the NIC's VRF, or else the main table, 254.
                                  For any other, the image must set up its network with netplan, or boot with Ignition.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to is the destination: a CIDR, an IP
                                  address, or `default`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the IP address of the gateway.
                                  Leave it out if the destination is directly on the
                                  link.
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
                          description: |-
                            routingPolicy lists rules that send packets to other routing tables. Each rule needs a `table`. The image must
                            set up its network with netplan, or boot with Ignition.
                          items:
                            description: ProxmoxRoutingRule chooses a routing table
                              by a packet's addresses, as `ip rule` does.
                            properties:
                              from:
                                description: 'from matches the packet''s source: a
                                  CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: from must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              is6:
                                description: is6 makes a rule that names no address,
                                  only `all`, an IPv6 rule.
                                type: boolean
                              priority:
                                description: |-
                                  priority orders the rules, lowest first. It cannot be 32766, where the kernel looks up the main table. By
                                  default the operating system chooses.
                                format: int64
                                maximum: 4294967295
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: 'the priority 32766 is that of the kernel''s
                                    rule for the main table: choose another number'
                                  rule: self != 32766
                              table:
                                description: table is the number of the routing table
                                  for the packets that match. In a VRF the default
                                  is the VRF's table.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to matches the packet''s destination:
                                  a CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: to must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                            type: object
                            x-kubernetes-validations:
                            - message: a NIC's rule needs the table that it leads
                                to
                              rule: has(self.table) && self.table > 0
                            - message: a rule needs from, to or both
                              rule: has(self.from) || has(self.to)
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        vlan:
                          description: vlan is the NIC's VLAN tag.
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
                    description: |-
                      vrfs are VRF devices for the VM's operating system to create. Each gives some NICs a routing table of their own.
                      The image must set up its network with netplan, or boot with Ignition.
                    items:
                      description: ProxmoxVRF is a Linux VRF (virtual routing and
                        forwarding) device.
                      properties:
                        interfaces:
                          description: interfaces names the NICs in the VRF, such
                            as `net1`. Their routes go into the VRF's table.
                          items:
                            maxLength: 5
                            pattern: ^net([12]?[0-9]|3[01])$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: name is the name of the device in the VM, such
                            as `vrf-ext`.
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$
                          type: string
                        routes:
                          description: routes are static routes in the VRF's table.
                          items:
                            description: ProxmoxRoute is a static route.
                            properties:
                              is6:
                                description: is6 makes a default route that has no
                                  `via` an IPv6 route.
                                type: boolean
                              metric:
                                description: metric ranks routes to the same destination.
                                  The route with the lowest metric wins.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              table:
                                description: |-
                                  table is the number of the routing table. The default is the table of the NIC's VRF, or else the main table, 254.
                                  For any other, the image must set up its network with netplan, or boot with Ignition.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to is the destination: a CIDR, an IP
                                  address, or `default`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: a route leads to a CIDR, an address, or
                                    default
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              via:
                                description: via is the IP address of the gateway.
                                  Leave it out if the destination is directly on the
                                  link.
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
                          description: routingPolicy lists rules that send packets
                            to the VRF's table.
                          items:
                            description: ProxmoxRoutingRule chooses a routing table
                              by a packet's addresses, as `ip rule` does.
                            properties:
                              from:
                                description: 'from matches the packet''s source: a
                                  CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: from must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                              is6:
                                description: is6 makes a rule that names no address,
                                  only `all`, an IPv6 rule.
                                type: boolean
                              priority:
                                description: |-
                                  priority orders the rules, lowest first. It cannot be 32766, where the kernel looks up the main table. By
                                  default the operating system chooses.
                                format: int64
                                maximum: 4294967295
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: 'the priority 32766 is that of the kernel''s
                                    rule for the main table: choose another number'
                                  rule: self != 32766
                              table:
                                description: table is the number of the routing table
                                  for the packets that match. In a VRF the default
                                  is the VRF's table.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              to:
                                description: 'to matches the packet''s destination:
                                  a CIDR, an IP address, or `all`.'
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: to must be a CIDR, an address, or all
                                  rule: self in ['default', 'all'] || isCIDR(self)
                                    || isIP(self)
                            type: object
                            x-kubernetes-validations:
                            - message: a rule needs from, to or both
                              rule: has(self.from) || has(self.to)
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        table:
                          description: table is the number of the VRF's routing table.
                            It cannot be 254 or 255, which are the kernel's own.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          x-kubernetes-validations:
                          - message: 'the tables 254 and 255 are the kernel''s own:
                              choose another number'
                            rule: self != 254 && self != 255
                      required:
                      - name
                      - table
                      type: object
                      x-kubernetes-validations:
                      - message: 'a VRF''s routes are in the VRF''s table: remove
                          table from them'
                        rule: '!has(self.routes) || self.routes.all(r, !has(r.table)
                          || r.table in [0, self.table])'
                      - message: 'a VRF''s rules lead to the VRF''s table: remove
                          table from them'
                        rule: '!has(self.routingPolicy) || self.routingPolicy.all(r,
                          !has(r.table) || r.table in [0, self.table])'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  zone:
                    description: |-
                      zone names an entry in the ProxmoxCluster's `zoneConfig`. The VM gets its addresses and its host from that zone.
                      By default the VM uses the zone of the host that it is placed on.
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
                description: numCores is the number of cores in each socket. The default
                  comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numSockets:
                description: numSockets is the number of CPU sockets. The default
                  comes from the VM template.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              numa:
                description: numa gives the VM one NUMA node for each socket. The
                  default comes from the VM template.
                type: boolean
              pciDevices:
                description: |-
                  pciDevices are the host's PCI devices, such as GPUs, to pass through to the VM. List a mapping twice to get two
                  of its devices. The VM is placed only on a host where they are free. This list replaces the PCI devices of the VM
                  template, which the VM keeps by default.
                items:
                  description: ProxmoxPCIDevice is one device of a PCI resource mapping.
                  properties:
                    mapping:
                      description: mapping is the name of a PCI mapping, as listed
                        under Datacenter, Resource Mappings.
                      maxLength: 128
                      pattern: ^[a-zA-Z][a-zA-Z0-9_-]+$
                      type: string
                    mdev:
                      description: |-
                        mdev is the type of a mediated device, such as `nvidia-63`. The VM then gets that share of a device. By default
                        it gets the whole device.
                      maxLength: 64
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_-]*$
                      type: string
                    pcie:
                      description: pcie attaches the device as PCI Express, which
                        needs the chipset `q35`. The default is false.
                      type: boolean
                  required:
                  - mapping
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              pool:
                description: pool is the Proxmox resource pool to put the VM in. The
                  pool must already exist.
                maxLength: 256
                pattern: ^[A-Za-z0-9._/-]*$
                type: string
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              schedulerHints:
                description: |-
                  schedulerHints controls how Nodeyard chooses a host. Each field that you set here overrides the same field of the
                  ProxmoxCluster.
                properties:
                  memoryAdjustment:
                    description: |-
                      memoryAdjustment is the percentage of a host's memory that may be allocated to VMs and containers, including
                      stopped ones. The default is 100. A higher value overcommits memory, and 0 turns the check off.
                    format: int64
                    maximum: 100000
                    minimum: 0
                    type: integer
                  placement:
                    description: |-
                      placement chooses among the hosts that have room for the VM. `Spread`, the default, chooses the host with the
                      fewest machines of the same control plane or MachineDeployment, and breaks a tie by how full the hosts' memory,
                      cores and storage are. `MostFreeMemory` chooses the host with the most unallocated memory. `Random` chooses any
                      host.
                    enum:
                    - Spread
                    - MostFreeMemory
                    - Random
                    type: string
                type: object
              secureBoot:
                description: |-
                  secureBoot turns Secure Boot on or off, and needs `firmware: uefi`. If the VM template's EFI disk does not match,
                  the VM gets a new one. By default the VM keeps the template's EFI disk, and a new one has Secure Boot off.
                type: boolean
              snapName:
                description: |-
                  snapName is the name of a snapshot to clone. If you set it, `templateID` can name an ordinary VM instead of a
                  template.
                maxLength: 40
                type: string
              sourceNode:
                description: sourceNode limits the search for `templateName` or `templateSelector`
                  to one host, for as long as that host is up.
                maxLength: 63
                type: string
              startAtBoot:
                description: |-
                  startAtBoot makes Proxmox start the VM when its host boots, for example after a power cut. The default is true,
                  regardless of the VM template's setting.
                type: boolean
              storage:
                description: |-
                  storage is the Proxmox storage for the disks of a full clone. The default is the storage of the template's
                  disks.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              tags:
                description: tags are added to the tags that the VM inherits from
                  the VM template.
                items:
                  maxLength: 128
                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              templateID:
                description: |-
                  templateID is the VMID of the VM template to clone. A machine needs exactly one of `templateID`, `templateName`,
                  `templateSelector` and `imageRef`. A ProxmoxMachineTemplate may leave that to the patches of a ClusterClass.
                format: int32
                maximum: 2147483647
                minimum: 100
                type: integer
              templateName:
                description: |-
                  templateName selects the VM template by its name. Templates with this name on different hosts count as copies of
                  one template, and each host clones its own copy.
                maxLength: 253
                minLength: 1
                type: string
              templateSelector:
                description: |-
                  templateSelector selects the VM template by its tags. Templates with the same tags on different hosts count as
                  copies of one template.
                properties:
                  matchPolicy:
                    default: exact
                    description: |-
                      matchPolicy says how a template's tags must match. With `exact`, the default, the template has these tags and no
                      others. With `uniqueSubset`, the template may have more tags, but must be the only one that matches. With
                      `bestSubset`, the matching template with the fewest other tags wins.
                    enum:
                    - exact
                    - uniqueSubset
                    - bestSubset
                    type: string
                  matchTags:
                    description: matchTags are the tags to look for. Their case and
                      order do not matter.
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
                description: |-
                  timeouts limits how long Proxmox's tasks may take. Each timeout is a duration such as `90s` or `1h`, and defaults
                  to `10m`. If a task times out during provisioning, Nodeyard destroys the VM and tries a new one, up to three VMs
                  in total. If a stop or a deletion times out, Nodeyard reports that and keeps waiting.
                properties:
                  clone:
                    description: clone is the timeout for cloning the VM template.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  configure:
                    description: 'configure is the timeout for each of these steps:
                      uploading the ISO, creating a disk, and growing the boot disk.'
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  delete:
                    description: delete is the timeout for destroying the VM.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  migrate:
                    description: |-
                      migrate is the timeout for migrating the clone from the VM template's host to the chosen host. Moving a
                      provisioned machine to another host may take 4 hours, or this long if that is longer.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  start:
                    description: start is the timeout for powering the VM on.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                  stop:
                    description: |-
                      stop is the timeout for powering the VM off. The operating system gets half of this time, and at most 30
                      seconds, to shut down cleanly.
                    type: string
                    x-kubernetes-validations:
                    - message: a timeout must be a duration above zero, such as 90s
                        or 1h
                      rule: duration(self) > duration('0s')
                type: object
              tpm:
                description: |-
                  tpm gives the VM a new TPM 2.0, in place of any that the VM template has. With false, the VM has no TPM.
                  By default the VM gets a copy of the template's TPM, so all clones have the same keys.
                type: boolean
              virtualMachineID:
                description: |-
                  virtualMachineID requests one specific VMID, which must be 100 or more. If you leave it out, Nodeyard fills it
                  in when it sets `providerID`.
                format: int64
                maximum: 999999999
                type: integer
                x-kubernetes-validations:
                - message: VMIDs start at 100
                  rule: self <= 0 || self >= 100
              vmIDRange:
                description: |-
                  vmIDRange is the range from which Nodeyard chooses a VMID at random. The default is 10000 to 999999. Nodeyard
                  skips VMIDs that own volumes, and 9999, which Proxmox's CSI driver uses.
                properties:
                  end:
                    description: end is the highest VMID in the range. It cannot be
                      lower than `start`.
                    format: int64
                    maximum: 999999999
                    minimum: 100
                    type: integer
                  start:
                    description: start is the lowest VMID in the range.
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
            - message: 'a machine needs a VM template to clone: give exactly one of
                templateID, templateName, templateSelector and imageRef, in the ProxmoxMachineTemplate
                or by a patch of the ClusterClass'
              rule: has(self.templateID) || has(self.templateName) || has(self.templateSelector)
                || has(self.imageRef)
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
                == [oldSelf.?templateName] && [self.?imageRef] == [oldSelf.?imageRef]
                && [self.?snapName] == [oldSelf.?snapName] && [self.?pool] == [oldSelf.?pool]
                && [self.?description] == [oldSelf.?description] && [self.?tags] ==
                [oldSelf.?tags] && [self.?numSockets] == [oldSelf.?numSockets] &&
                [self.?numCores] == [oldSelf.?numCores] && [self.?memoryMiB] == [oldSelf.?memoryMiB]
                && [self.?cpuType] == [oldSelf.?cpuType] && [self.?numa] == [oldSelf.?numa]
                && [self.?balloonMiB] == [oldSelf.?balloonMiB] && [self.?machineType]
                == [oldSelf.?machineType] && [self.?firmware] == [oldSelf.?firmware]
                && [self.?secureBoot] == [oldSelf.?secureBoot] && [self.?tpm] == [oldSelf.?tpm]
                && [self.?pciDevices] == [oldSelf.?pciDevices] && [self.?disks] ==
                [oldSelf.?disks] && [self.?network] == [oldSelf.?network] && [self.?startAtBoot]
                == [oldSelf.?startAtBoot])'
            - message: give exactly one of templateID, templateName, templateSelector
                and imageRef
              rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector),
                has(self.imageRef)].filter(given, given).size() <= 1'
            - message: 'the templates of a ProxmoxImage are made where they are needed,
                and have no snapshots: remove sourceNode and snapName'
              rule: '!has(self.imageRef) || (!has(self.sourceNode) && !has(self.snapName))'
            - message: 'a linked clone stays on its template''s storage: remove format
                and storage, or set full to true'
              rule: '!has(self.full) || self.full || (!has(self.format) && !has(self.storage))'
            - message: 'secureBoot is a setting of UEFI: set firmware to uefi, or
                remove secureBoot'
              rule: '!has(self.secureBoot) || (has(self.firmware) && self.firmware
                == ''uefi'')'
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
              failureDomain:
                description: failureDomain is the failure domain that the instance
                  is actually in.
                maxLength: 256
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
              proxmoxNode:
                description: proxmoxNode is the Proxmox host that runs the VM. It
                  repeats `instance.host`.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
