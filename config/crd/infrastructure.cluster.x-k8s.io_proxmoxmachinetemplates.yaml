apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: proxmoxmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    - proxmox
    kind: ProxmoxMachineTemplate
    listKind: ProxmoxMachineTemplateList
    plural: proxmoxmachinetemplates
    singular: proxmoxmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ProxmoxMachineTemplate describes the ProxmoxMachines of a control
          plane or a MachineDeployment.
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
            description: spec holds the template, and any overrides for the capacity
              of its Nodes.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: |-
                  template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
                  template and point the control plane or MachineDeployment to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each ProxmoxMachine.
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
                    description: spec has the same fields as the spec of a ProxmoxMachine,
                      except `providerID` and `claim`.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the Proxmox hosts that may run
                          the VM. This list replaces the ProxmoxCluster's `allowedNodes`.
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
                        description: checks controls what Nodeyard asks the running
                          VM.
                        properties:
                          skipCloudInitStatus:
                            description: |-
                              skipCloudInitStatus can only be true, because Nodeyard never runs commands inside a VM. Watch the `NodeJoined`
                              condition instead.
                            type: boolean
                            x-kubernetes-validations:
                            - message: 'Nodeyard runs no command in a guest, so it
                                cannot ask cloud-init: remove this field, and watch
                                the NodeJoined condition'
                              rule: self
                          skipQemuGuestAgent:
                            description: |-
                              skipQemuGuestAgent stops Nodeyard from querying the QEMU guest agent. Set it if the image has no agent. Nodeyard
                              then cannot report addresses that the VM gets by DHCP. The default is false.
                            type: boolean
                        type: object
                      cloudConfig:
                        description: cloudConfig adds users, files and commands to
                          the bootstrap provider's cloud-config.
                        properties:
                          files:
                            description: files are written before `preCommands` and
                              the bootstrap provider's commands run.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content is the content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding says how `content` is encoded.
                                    By default `content` is plain text.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is the file's owner, as `USER`
                                    or `USER:GROUP`. The default is `root`.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is the absolute path of the file.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions is the file's mode in octal,
                                    such as `"0640"`. The default is `"0644"`.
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
                            description: postCommands are shell commands that run
                              after the bootstrap provider's commands, even if kubeadm
                              failed.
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
                            description: users are created in addition to the users
                              of the bootstrap configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups are the groups that the user
                                    joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword disables logging in with
                                    a password. The default is cloud-init's, which
                                    is true.
                                  type: boolean
                                name:
                                  description: name is the user's login name. It cannot
                                    be `default`, which cloud-init reserves for the
                                    image's own user.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'cloud-init reserves the name default
                                      for the image''s own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are the user's public
                                    SSH keys, one key in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                            description: namespace can be left out. If you set it,
                              it must be the namespace of the object that refers to
                              the Secret.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
                      description:
                        description: description is text for the VM's notes in Proxmox.
                          Nodeyard adds its mark below the text.
                        maxLength: 4096
                        type: string
                      disks:
                        description: disks sets the size and the options of the boot
                          disk, and adds data disks.
                        properties:
                          additionalVolumes:
                            description: additionalVolumes are new, empty data disks.
                              They are destroyed with the VM.
                            items:
                              description: ProxmoxDataDisk is a disk that the template
                                lacks.
                              properties:
                                cache:
                                  description: 'cache is how the host caches the disk:
                                    `none`, `directsync`, `writethrough`, `writeback`
                                    or `unsafe`.'
                                  enum:
                                  - none
                                  - directsync
                                  - writethrough
                                  - writeback
                                  - unsafe
                                  type: string
                                discard:
                                  description: discard passes the VM's TRIM commands
                                    on, so that thin storage gets the space of deleted
                                    files back.
                                  type: boolean
                                disk:
                                  description: disk is the disk's device name in Proxmox,
                                    such as `scsi0` or `virtio1`.
                                  maxLength: 8
                                  pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                                  type: string
                                format:
                                  description: format is the format of the disk. It
                                    applies only on storage that supports several
                                    formats.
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
                                  description: sizeGb is the size of the disk, in
                                    GiB.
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
                              - message: 'a virtio disk cannot appear as an SSD: remove
                                  ssd, or use a scsi slot'
                                rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                              - message: 'only scsi and virtio disks can have an I/O
                                  thread: remove ioThread, or use another slot'
                                rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                                  || self.disk.startsWith(''virtio'')'
                            maxItems: 30
                            type: array
                            x-kubernetes-list-map-keys:
                            - disk
                            x-kubernetes-list-type: map
                          bootVolume:
                            description: bootVolume grows a disk that the VM inherits
                              from the VM template, and sets its options. A disk cannot
                              shrink.
                            properties:
                              cache:
                                description: 'cache is how the host caches the disk:
                                  `none`, `directsync`, `writethrough`, `writeback`
                                  or `unsafe`.'
                                enum:
                                - none
                                - directsync
                                - writethrough
                                - writeback
                                - unsafe
                                type: string
                              discard:
                                description: discard passes the VM's TRIM commands
                                  on, so that thin storage gets the space of deleted
                                  files back.
                                type: boolean
                              disk:
                                description: disk is the disk's device name in Proxmox,
                                  such as `scsi0` or `virtio1`.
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
                            - message: 'a virtio disk cannot appear as an SSD: remove
                                ssd, or use a scsi slot'
                              rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                            - message: 'only scsi and virtio disks can have an I/O
                                thread: remove ioThread, or use another slot'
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
                        description: format is the disk format of a full clone. It
                          applies only on storage that supports several formats.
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
                        description: memoryMiB is the VM's memory in MiB. It must
                          be a multiple of 8. The default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        multipleOf: 8
                        type: integer
                      metadataSettings:
                        description: metadataSettings controls the cloud-init meta-data
                          that the VM receives.
                        properties:
                          providerIDInjection:
                            description: providerIDInjection adds the provider ID
                              to the meta-data. The default is true.
                            type: boolean
                        type: object
                      network:
                        description: network describes the VM's NICs. By default the
                          VM keeps the VM template's `net0`.
                        properties:
                          networkDevices:
                            description: |-
                              networkDevices are the VM's NICs. A NIC that gets no static address uses DHCP for IPv4, unless you set `dhcp4`
                              or `dhcp6`.
                            items:
                              description: ProxmoxNetworkDevice is one NIC. One that
                                gets no static address uses DHCP for IPv4.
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
                                  description: dhcp6 turns on DHCPv6. The default
                                    is false.
                                  type: boolean
                                dnsServers:
                                  description: dnsServers are the IP addresses of
                                    the DNS servers for this NIC. They replace the
                                    cluster's `dnsServers`.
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
                                  description: ipPoolRef lists pools of Cluster API
                                    IPAM providers. The NIC gets one static address
                                    from each pool.
                                  items:
                                    description: IPPoolReference names a pool of a
                                      Cluster API IPAM provider.
                                    properties:
                                      apiGroup:
                                        default: ipam.cluster.x-k8s.io
                                        description: apiGroup is the API group of
                                          the pool. The default is `ipam.cluster.x-k8s.io`.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      kind:
                                        description: kind is the kind of the pool,
                                          such as `InClusterIPPool`.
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
                                  - message: an MTU is from 576 to 65520, or 1 to
                                      leave it alone
                                    rule: self == 1 || (self >= 576 && self <= 65520)
                                model:
                                  default: virtio
                                  description: model is the model of the NIC. The
                                    default is `virtio`.
                                  enum:
                                  - e1000
                                  - virtio
                                  - rtl8139
                                  - vmxnet3
                                  type: string
                                mtu:
                                  description: mtu is the MTU that Proxmox gives a
                                    `virtio` NIC, from 576 to 65520. Set 1 to use
                                    the MTU of the bridge.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                  x-kubernetes-validations:
                                  - message: an MTU is from 576 to 65520, or 1 for
                                      that of the bridge
                                    rule: self == 1 || (self >= 576 && self <= 65520)
                                name:
                                  default: net0
                                  description: name is the NIC's name in Proxmox,
                                    from `net0` to `net31`. The default is `net0`.
                                  maxLength: 5
                                  pattern: ^net([12]?[0-9]|3[01])$
                                  type: string
                                queues:
                                  description: queues is the number of packet queues
                                    of the NIC.
                                  format: int32
                                  maximum: 64
                                  minimum: 1
                                  type: integer
                                routes:
                                  description: routes are static routes through this
                                    NIC.
                                  items:
                                    description: ProxmoxRoute is a static route.
                                    properties:
                                      is6:
                                        description: is6 makes a default route that
                                          has no `via` an IPv6 route.
                                        type: boolean
                                      metric:
                                        description: metric ranks routes to the same
                                          destination. The route with the lowest metric
                                          wins.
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
                                        description: 'to is the destination: a CIDR,
                                          an IP address, or `default`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: a route leads to a CIDR, an address,
                                            or default
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      via:
                                        description: via is the IP address of the
                                          gateway. Leave it out if the destination
                                          is directly on the link.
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
                                    description: ProxmoxRoutingRule chooses a routing
                                      table by a packet's addresses, as `ip rule`
                                      does.
                                    properties:
                                      from:
                                        description: 'from matches the packet''s source:
                                          a CIDR, an IP address, or `all`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: from must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      is6:
                                        description: is6 makes a rule that names no
                                          address, only `all`, an IPv6 rule.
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
                                        - message: 'the priority 32766 is that of
                                            the kernel''s rule for the main table:
                                            choose another number'
                                          rule: self != 32766
                                      table:
                                        description: table is the number of the routing
                                          table for the packets that match. In a VRF
                                          the default is the VRF's table.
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
                                        - message: to must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                    type: object
                                    x-kubernetes-validations:
                                    - message: a NIC's rule needs the table that it
                                        leads to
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
                              description: ProxmoxVRF is a Linux VRF (virtual routing
                                and forwarding) device.
                              properties:
                                interfaces:
                                  description: interfaces names the NICs in the VRF,
                                    such as `net1`. Their routes go into the VRF's
                                    table.
                                  items:
                                    maxLength: 5
                                    pattern: ^net([12]?[0-9]|3[01])$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                name:
                                  description: name is the name of the device in the
                                    VM, such as `vrf-ext`.
                                  maxLength: 15
                                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$
                                  type: string
                                routes:
                                  description: routes are static routes in the VRF's
                                    table.
                                  items:
                                    description: ProxmoxRoute is a static route.
                                    properties:
                                      is6:
                                        description: is6 makes a default route that
                                          has no `via` an IPv6 route.
                                        type: boolean
                                      metric:
                                        description: metric ranks routes to the same
                                          destination. The route with the lowest metric
                                          wins.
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
                                        description: 'to is the destination: a CIDR,
                                          an IP address, or `default`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: a route leads to a CIDR, an address,
                                            or default
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      via:
                                        description: via is the IP address of the
                                          gateway. Leave it out if the destination
                                          is directly on the link.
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
                                  description: routingPolicy lists rules that send
                                    packets to the VRF's table.
                                  items:
                                    description: ProxmoxRoutingRule chooses a routing
                                      table by a packet's addresses, as `ip rule`
                                      does.
                                    properties:
                                      from:
                                        description: 'from matches the packet''s source:
                                          a CIDR, an IP address, or `all`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: from must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      is6:
                                        description: is6 makes a rule that names no
                                          address, only `all`, an IPv6 rule.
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
                                        - message: 'the priority 32766 is that of
                                            the kernel''s rule for the main table:
                                            choose another number'
                                          rule: self != 32766
                                      table:
                                        description: table is the number of the routing
                                          table for the packets that match. In a VRF
                                          the default is the VRF's table.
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
                                        - message: to must be a CIDR, an address,
                                            or all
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
                                  description: table is the number of the VRF's routing
                                    table. It cannot be 254 or 255, which are the
                                    kernel's own.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 1
                                  type: integer
                                  x-kubernetes-validations:
                                  - message: 'the tables 254 and 255 are the kernel''s
                                      own: choose another number'
                                    rule: self != 254 && self != 255
                              required:
                              - name
                              - table
                              type: object
                              x-kubernetes-validations:
                              - message: 'a VRF''s routes are in the VRF''s table:
                                  remove table from them'
                                rule: '!has(self.routes) || self.routes.all(r, !has(r.table)
                                  || r.table in [0, self.table])'
                              - message: 'a VRF''s rules lead to the VRF''s table:
                                  remove table from them'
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
                        description: numCores is the number of cores in each socket.
                          The default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      numSockets:
                        description: numSockets is the number of CPU sockets. The
                          default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      numa:
                        description: numa gives the VM one NUMA node for each socket.
                          The default comes from the VM template.
                        type: boolean
                      pciDevices:
                        description: |-
                          pciDevices are the host's PCI devices, such as GPUs, to pass through to the VM. List a mapping twice to get two
                          of its devices. The VM is placed only on a host where they are free. This list replaces the PCI devices of the VM
                          template, which the VM keeps by default.
                        items:
                          description: ProxmoxPCIDevice is one device of a PCI resource
                            mapping.
                          properties:
                            mapping:
                              description: mapping is the name of a PCI mapping, as
                                listed under Datacenter, Resource Mappings.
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
                              description: pcie attaches the device as PCI Express,
                                which needs the chipset `q35`. The default is false.
                              type: boolean
                          required:
                          - mapping
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      pool:
                        description: pool is the Proxmox resource pool to put the
                          VM in. The pool must already exist.
                        maxLength: 256
                        pattern: ^[A-Za-z0-9._/-]*$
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
                        description: sourceNode limits the search for `templateName`
                          or `templateSelector` to one host, for as long as that host
                          is up.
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
                        description: tags are added to the tags that the VM inherits
                          from the VM template.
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
                            description: matchTags are the tags to look for. Their
                              case and order do not matter.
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
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          configure:
                            description: 'configure is the timeout for each of these
                              steps: uploading the ISO, creating a disk, and growing
                              the boot disk.'
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          delete:
                            description: delete is the timeout for destroying the
                              VM.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          migrate:
                            description: |-
                              migrate is the timeout for migrating the clone from the VM template's host to the chosen host. Moving a
                              provisioned machine to another host may take 4 hours, or this long if that is longer.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          start:
                            description: start is the timeout for powering the VM
                              on.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          stop:
                            description: |-
                              stop is the timeout for powering the VM off. The operating system gets half of this time, and at most 30
                              seconds, to shut down cleanly.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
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
                            description: end is the highest VMID in the range. It
                              cannot be lower than `start`.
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
                    - message: give exactly one of templateID, templateName, templateSelector
                        and imageRef
                      rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector),
                        has(self.imageRef)].filter(given, given).size() <= 1'
                    - message: 'the templates of a ProxmoxImage are made where they
                        are needed, and have no snapshots: remove sourceNode and snapName'
                      rule: '!has(self.imageRef) || (!has(self.sourceNode) && !has(self.snapName))'
                    - message: 'a linked clone stays on its template''s storage: remove
                        format and storage, or set full to true'
                      rule: '!has(self.full) || self.full || (!has(self.format) &&
                        !has(self.storage))'
                    - message: 'secureBoot is a setting of UEFI: set firmware to uefi,
                        or remove secureBoot'
                      rule: '!has(self.secureBoot) || (has(self.firmware) && self.firmware
                        == ''uefi'')'
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: status tells the cluster autoscaler what a Node from this
              template looks like.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              conditions:
                description: conditions holds one condition, `CapacityKnown`.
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
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: ProxmoxMachineTemplate describes the ProxmoxMachines of a control
          plane or a MachineDeployment.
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
            description: spec holds the template, and any overrides for the capacity
              of its Nodes.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
              template:
                description: |-
                  template describes the machines to create. Its `spec` is immutable. To change the machines, create a new
                  template and point the control plane or MachineDeployment to it.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each ProxmoxMachine.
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
                    description: spec has the same fields as the spec of a ProxmoxMachine,
                      except `providerID` and `claim`.
                    properties:
                      allowedNodes:
                        description: allowedNodes are the Proxmox hosts that may run
                          the VM. This list replaces the ProxmoxCluster's `allowedNodes`.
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
                        description: checks controls what Nodeyard asks the running
                          VM.
                        properties:
                          skipCloudInitStatus:
                            description: |-
                              skipCloudInitStatus can only be true, because Nodeyard never runs commands inside a VM. Watch the `NodeJoined`
                              condition instead.
                            type: boolean
                            x-kubernetes-validations:
                            - message: 'Nodeyard runs no command in a guest, so it
                                cannot ask cloud-init: remove this field, and watch
                                the NodeJoined condition'
                              rule: self
                          skipQemuGuestAgent:
                            description: |-
                              skipQemuGuestAgent stops Nodeyard from querying the QEMU guest agent. Set it if the image has no agent. Nodeyard
                              then cannot report addresses that the VM gets by DHCP. The default is false.
                            type: boolean
                        type: object
                      cloudConfig:
                        description: cloudConfig adds users, files and commands to
                          the bootstrap provider's cloud-config.
                        properties:
                          files:
                            description: files are written before `preCommands` and
                              the bootstrap provider's commands run.
                            items:
                              description: CloudConfigFile is a file on the machine.
                              properties:
                                content:
                                  description: content is the content of the file.
                                  maxLength: 262144
                                  type: string
                                encoding:
                                  description: encoding says how `content` is encoded.
                                    By default `content` is plain text.
                                  enum:
                                  - base64
                                  - gzip+base64
                                  type: string
                                owner:
                                  description: owner is the file's owner, as `USER`
                                    or `USER:GROUP`. The default is `root`.
                                  maxLength: 65
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*(:[a-zA-Z_][a-zA-Z0-9_.-]*)?$
                                  type: string
                                path:
                                  description: path is the absolute path of the file.
                                  maxLength: 512
                                  pattern: ^/.*[^/]$
                                  type: string
                                permissions:
                                  description: permissions is the file's mode in octal,
                                    such as `"0640"`. The default is `"0644"`.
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
                            description: postCommands are shell commands that run
                              after the bootstrap provider's commands, even if kubeadm
                              failed.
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
                            description: users are created in addition to the users
                              of the bootstrap configuration.
                            items:
                              description: CloudConfigUser is an account on the machine.
                              properties:
                                groups:
                                  description: groups are the groups that the user
                                    joins.
                                  items:
                                    maxLength: 32
                                    pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                lockPassword:
                                  description: lockPassword disables logging in with
                                    a password. The default is cloud-init's, which
                                    is true.
                                  type: boolean
                                name:
                                  description: name is the user's login name. It cannot
                                    be `default`, which cloud-init reserves for the
                                    image's own user.
                                  maxLength: 32
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_.-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'cloud-init reserves the name default
                                      for the image''s own user: choose another name'
                                    rule: self != 'default'
                                sshAuthorizedKeys:
                                  description: sshAuthorizedKeys are the user's public
                                    SSH keys, one key in each entry.
                                  items:
                                    maxLength: 8192
                                    pattern: ^[^\r\n]+\r?\n?$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                sudo:
                                  description: sudo is one sudoers rule without the
                                    user's name, such as `ALL=(ALL) NOPASSWD:ALL`.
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
                            description: namespace can be left out. If you set it,
                              it must be the namespace of the object that refers to
                              the Secret.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        type: object
                      description:
                        description: description is text for the VM's notes in Proxmox.
                          Nodeyard adds its mark below the text.
                        maxLength: 4096
                        type: string
                      disks:
                        description: disks sets the size and the options of the boot
                          disk, and adds data disks.
                        properties:
                          additionalVolumes:
                            description: additionalVolumes are new, empty data disks.
                              They are destroyed with the VM.
                            items:
                              description: ProxmoxDataDisk is a disk that the template
                                lacks.
                              properties:
                                cache:
                                  description: 'cache is how the host caches the disk:
                                    `none`, `directsync`, `writethrough`, `writeback`
                                    or `unsafe`.'
                                  enum:
                                  - none
                                  - directsync
                                  - writethrough
                                  - writeback
                                  - unsafe
                                  type: string
                                discard:
                                  description: discard passes the VM's TRIM commands
                                    on, so that thin storage gets the space of deleted
                                    files back.
                                  type: boolean
                                disk:
                                  description: disk is the disk's device name in Proxmox,
                                    such as `scsi0` or `virtio1`.
                                  maxLength: 8
                                  pattern: ^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$
                                  type: string
                                format:
                                  description: format is the format of the disk. It
                                    applies only on storage that supports several
                                    formats.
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
                                  description: sizeGb is the size of the disk, in
                                    GiB.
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
                              - message: 'a virtio disk cannot appear as an SSD: remove
                                  ssd, or use a scsi slot'
                                rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                              - message: 'only scsi and virtio disks can have an I/O
                                  thread: remove ioThread, or use another slot'
                                rule: '!has(self.ioThread) || !self.ioThread || self.disk.startsWith(''scsi'')
                                  || self.disk.startsWith(''virtio'')'
                            maxItems: 30
                            type: array
                            x-kubernetes-list-map-keys:
                            - disk
                            x-kubernetes-list-type: map
                          bootVolume:
                            description: bootVolume grows a disk that the VM inherits
                              from the VM template, and sets its options. A disk cannot
                              shrink.
                            properties:
                              cache:
                                description: 'cache is how the host caches the disk:
                                  `none`, `directsync`, `writethrough`, `writeback`
                                  or `unsafe`.'
                                enum:
                                - none
                                - directsync
                                - writethrough
                                - writeback
                                - unsafe
                                type: string
                              discard:
                                description: discard passes the VM's TRIM commands
                                  on, so that thin storage gets the space of deleted
                                  files back.
                                type: boolean
                              disk:
                                description: disk is the disk's device name in Proxmox,
                                  such as `scsi0` or `virtio1`.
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
                            - message: 'a virtio disk cannot appear as an SSD: remove
                                ssd, or use a scsi slot'
                              rule: '!has(self.ssd) || !self.ssd || !self.disk.startsWith(''virtio'')'
                            - message: 'only scsi and virtio disks can have an I/O
                                thread: remove ioThread, or use another slot'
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
                        description: format is the disk format of a full clone. It
                          applies only on storage that supports several formats.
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
                        description: memoryMiB is the VM's memory in MiB. It must
                          be a multiple of 8. The default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        multipleOf: 8
                        type: integer
                      metadataSettings:
                        description: metadataSettings controls the cloud-init meta-data
                          that the VM receives.
                        properties:
                          providerIDInjection:
                            description: providerIDInjection adds the provider ID
                              to the meta-data. The default is true.
                            type: boolean
                        type: object
                      network:
                        description: network describes the VM's NICs. By default the
                          VM keeps the VM template's `net0`.
                        properties:
                          networkDevices:
                            description: |-
                              networkDevices are the VM's NICs. A NIC that gets no static address uses DHCP for IPv4, unless you set `dhcp4`
                              or `dhcp6`.
                            items:
                              description: ProxmoxNetworkDevice is one NIC. One that
                                gets no static address uses DHCP for IPv4.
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
                                  description: dhcp6 turns on DHCPv6. The default
                                    is false.
                                  type: boolean
                                dnsServers:
                                  description: dnsServers are the IP addresses of
                                    the DNS servers for this NIC. They replace the
                                    cluster's `dnsServers`.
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
                                  description: ipPoolRef lists pools of Cluster API
                                    IPAM providers. The NIC gets one static address
                                    from each pool.
                                  items:
                                    description: IPPoolReference names a pool of a
                                      Cluster API IPAM provider.
                                    properties:
                                      apiGroup:
                                        default: ipam.cluster.x-k8s.io
                                        description: apiGroup is the API group of
                                          the pool. The default is `ipam.cluster.x-k8s.io`.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      kind:
                                        description: kind is the kind of the pool,
                                          such as `InClusterIPPool`.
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
                                  - message: an MTU is from 576 to 65520, or 1 to
                                      leave it alone
                                    rule: self == 1 || (self >= 576 && self <= 65520)
                                model:
                                  default: virtio
                                  description: model is the model of the NIC. The
                                    default is `virtio`.
                                  enum:
                                  - e1000
                                  - virtio
                                  - rtl8139
                                  - vmxnet3
                                  type: string
                                mtu:
                                  description: mtu is the MTU that Proxmox gives a
                                    `virtio` NIC, from 576 to 65520. Set 1 to use
                                    the MTU of the bridge.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                  x-kubernetes-validations:
                                  - message: an MTU is from 576 to 65520, or 1 for
                                      that of the bridge
                                    rule: self == 1 || (self >= 576 && self <= 65520)
                                name:
                                  default: net0
                                  description: name is the NIC's name in Proxmox,
                                    from `net0` to `net31`. The default is `net0`.
                                  maxLength: 5
                                  pattern: ^net([12]?[0-9]|3[01])$
                                  type: string
                                queues:
                                  description: queues is the number of packet queues
                                    of the NIC.
                                  format: int32
                                  maximum: 64
                                  minimum: 1
                                  type: integer
                                routes:
                                  description: routes are static routes through this
                                    NIC.
                                  items:
                                    description: ProxmoxRoute is a static route.
                                    properties:
                                      is6:
                                        description: is6 makes a default route that
                                          has no `via` an IPv6 route.
                                        type: boolean
                                      metric:
                                        description: metric ranks routes to the same
                                          destination. The route with the lowest metric
                                          wins.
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
                                        description: 'to is the destination: a CIDR,
                                          an IP address, or `default`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: a route leads to a CIDR, an address,
                                            or default
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      via:
                                        description: via is the IP address of the
                                          gateway. Leave it out if the destination
                                          is directly on the link.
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
                                    description: ProxmoxRoutingRule chooses a routing
                                      table by a packet's addresses, as `ip rule`
                                      does.
                                    properties:
                                      from:
                                        description: 'from matches the packet''s source:
                                          a CIDR, an IP address, or `all`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: from must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      is6:
                                        description: is6 makes a rule that names no
                                          address, only `all`, an IPv6 rule.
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
                                        - message: 'the priority 32766 is that of
                                            the kernel''s rule for the main table:
                                            choose another number'
                                          rule: self != 32766
                                      table:
                                        description: table is the number of the routing
                                          table for the packets that match. In a VRF
                                          the default is the VRF's table.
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
                                        - message: to must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                    type: object
                                    x-kubernetes-validations:
                                    - message: a NIC's rule needs the table that it
                                        leads to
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
                              description: ProxmoxVRF is a Linux VRF (virtual routing
                                and forwarding) device.
                              properties:
                                interfaces:
                                  description: interfaces names the NICs in the VRF,
                                    such as `net1`. Their routes go into the VRF's
                                    table.
                                  items:
                                    maxLength: 5
                                    pattern: ^net([12]?[0-9]|3[01])$
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                name:
                                  description: name is the name of the device in the
                                    VM, such as `vrf-ext`.
                                  maxLength: 15
                                  pattern: ^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$
                                  type: string
                                routes:
                                  description: routes are static routes in the VRF's
                                    table.
                                  items:
                                    description: ProxmoxRoute is a static route.
                                    properties:
                                      is6:
                                        description: is6 makes a default route that
                                          has no `via` an IPv6 route.
                                        type: boolean
                                      metric:
                                        description: metric ranks routes to the same
                                          destination. The route with the lowest metric
                                          wins.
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
                                        description: 'to is the destination: a CIDR,
                                          an IP address, or `default`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: a route leads to a CIDR, an address,
                                            or default
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      via:
                                        description: via is the IP address of the
                                          gateway. Leave it out if the destination
                                          is directly on the link.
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
                                  description: routingPolicy lists rules that send
                                    packets to the VRF's table.
                                  items:
                                    description: ProxmoxRoutingRule chooses a routing
                                      table by a packet's addresses, as `ip rule`
                                      does.
                                    properties:
                                      from:
                                        description: 'from matches the packet''s source:
                                          a CIDR, an IP address, or `all`.'
                                        maxLength: 49
                                        type: string
                                        x-kubernetes-validations:
                                        - message: from must be a CIDR, an address,
                                            or all
                                          rule: self in ['default', 'all'] || isCIDR(self)
                                            || isIP(self)
                                      is6:
                                        description: is6 makes a rule that names no
                                          address, only `all`, an IPv6 rule.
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
                                        - message: 'the priority 32766 is that of
                                            the kernel''s rule for the main table:
                                            choose another number'
                                          rule: self != 32766
                                      table:
                                        description: table is the number of the routing
                                          table for the packets that match. In a VRF
                                          the default is the VRF's table.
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
                                        - message: to must be a CIDR, an address,
                                            or all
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
                                  description: table is the number of the VRF's routing
                                    table. It cannot be 254 or 255, which are the
                                    kernel's own.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 1
                                  type: integer
                                  x-kubernetes-validations:
                                  - message: 'the tables 254 and 255 are the kernel''s
                                      own: choose another number'
                                    rule: self != 254 && self != 255
                              required:
                              - name
                              - table
                              type: object
                              x-kubernetes-validations:
                              - message: 'a VRF''s routes are in the VRF''s table:
                                  remove table from them'
                                rule: '!has(self.routes) || self.routes.all(r, !has(r.table)
                                  || r.table in [0, self.table])'
                              - message: 'a VRF''s rules lead to the VRF''s table:
                                  remove table from them'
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
                        description: numCores is the number of cores in each socket.
                          The default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      numSockets:
                        description: numSockets is the number of CPU sockets. The
                          default comes from the VM template.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      numa:
                        description: numa gives the VM one NUMA node for each socket.
                          The default comes from the VM template.
                        type: boolean
                      pciDevices:
                        description: |-
                          pciDevices are the host's PCI devices, such as GPUs, to pass through to the VM. List a mapping twice to get two
                          of its devices. The VM is placed only on a host where they are free. This list replaces the PCI devices of the VM
                          template, which the VM keeps by default.
                        items:
                          description: ProxmoxPCIDevice is one device of a PCI resource
                            mapping.
                          properties:
                            mapping:
                              description: mapping is the name of a PCI mapping, as
                                listed under Datacenter, Resource Mappings.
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
                              description: pcie attaches the device as PCI Express,
                                which needs the chipset `q35`. The default is false.
                              type: boolean
                          required:
                          - mapping
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      pool:
                        description: pool is the Proxmox resource pool to put the
                          VM in. The pool must already exist.
                        maxLength: 256
                        pattern: ^[A-Za-z0-9._/-]*$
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
                        description: sourceNode limits the search for `templateName`
                          or `templateSelector` to one host, for as long as that host
                          is up.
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
                        description: tags are added to the tags that the VM inherits
                          from the VM template.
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
                            description: matchTags are the tags to look for. Their
                              case and order do not matter.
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
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          configure:
                            description: 'configure is the timeout for each of these
                              steps: uploading the ISO, creating a disk, and growing
                              the boot disk.'
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          delete:
                            description: delete is the timeout for destroying the
                              VM.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          migrate:
                            description: |-
                              migrate is the timeout for migrating the clone from the VM template's host to the chosen host. Moving a
                              provisioned machine to another host may take 4 hours, or this long if that is longer.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          start:
                            description: start is the timeout for powering the VM
                              on.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
                              rule: duration(self) > duration('0s')
                          stop:
                            description: |-
                              stop is the timeout for powering the VM off. The operating system gets half of this time, and at most 30
                              seconds, to shut down cleanly.
                            type: string
                            x-kubernetes-validations:
                            - message: a timeout must be a duration above zero, such
                                as 90s or 1h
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
                            description: end is the highest VMID in the range. It
                              cannot be lower than `start`.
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
                    - message: give exactly one of templateID, templateName, templateSelector
                        and imageRef
                      rule: '[has(self.templateID), has(self.templateName), has(self.templateSelector),
                        has(self.imageRef)].filter(given, given).size() <= 1'
                    - message: 'the templates of a ProxmoxImage are made where they
                        are needed, and have no snapshots: remove sourceNode and snapName'
                      rule: '!has(self.imageRef) || (!has(self.sourceNode) && !has(self.snapName))'
                    - message: 'a linked clone stays on its template''s storage: remove
                        format and storage, or set full to true'
                      rule: '!has(self.full) || self.full || (!has(self.format) &&
                        !has(self.storage))'
                    - message: 'secureBoot is a setting of UEFI: set firmware to uefi,
                        or remove secureBoot'
                      rule: '!has(self.secureBoot) || (has(self.firmware) && self.firmware
                        == ''uefi'')'
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: status tells the cluster autoscaler what a Node from this
              template looks like.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: |-
                  capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
                  overrides the value that Nodeyard detects.
                type: object
              conditions:
                description: conditions holds one condition, `CapacityKnown`.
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
              nodeInfo:
                description: nodeInfo describes the platform of a Node. Each field
                  in the spec overrides the value that Nodeyard detects.
                properties:
                  architecture:
                    description: architecture is the CPU architecture.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the operating system.
                    enum:
                    - linux
                    - windows
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
