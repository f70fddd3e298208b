apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
  name: proxmoximages.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    - proxmox
    kind: ProxmoxImage
    listKind: ProxmoxImageList
    plural: proxmoximages
    singular: proxmoximage
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.summary
      name: Copies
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
        description: |-
          ProxmoxImage turns a URL and a checksum into a VM template, wherever a machine needs one. A ProxmoxMachine names it
          in `imageRef`. It needs Proxmox VE 8.4 or later.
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
              spec says what to download, and where to keep the VM templates. You can correct all of it until the first
              template is complete. After that, `checksum`, `format`, `storage` and `pool` are immutable.
            properties:
              checksum:
                description: checksum is the file's SHA-256 or SHA-512 sum in hex
                  digits, which may have `sha256:` or `sha512:` in front.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: give the file's SHA-256 sum (64 hex digits) or SHA-512
                    sum (128 hex digits), with nothing after it
                  rule: self.matches('^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$')
              claim:
                description: claim is Nodeyard's record of the copies that this image
                  holds. Do not edit or remove it.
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
                  copies:
                    description: copies are the VM templates that exist, or that are
                      being made or removed.
                    items:
                      description: ImageCopy is the claim on one VM template, and
                        on the file from which it is made.
                      properties:
                        callInFlight:
                          description: callInFlight records a call to the back end
                            that may have been sent, and whose outcome is not known
                            yet.
                          properties:
                            name:
                              description: name is the name of the call, such as `clone`
                                or `deploy`.
                              maxLength: 64
                              type: string
                            since:
                              description: since is the time when Nodeyard recorded
                                the call. The settle time starts then.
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
                        complete:
                          description: complete is true once machines can be cloned
                            from the copy.
                          type: boolean
                        file:
                          description: file says where the back end stores the download.
                            It is cleared once the file has been removed.
                          maxLength: 512
                          type: string
                        host:
                          description: host is the hypervisor that has the copy.
                          maxLength: 253
                          type: string
                        id:
                          description: id is the back end's ID for the VM template.
                          maxLength: 512
                          type: string
                        removing:
                          description: removing is true once Nodeyard has decided
                            to remove the copy. No machine is cloned from it after
                            that.
                          type: boolean
                        settings:
                          description: settings is a hash of the spec from which the
                            copy is made. An unfinished copy is discarded if the spec
                            changes.
                          maxLength: 64
                          type: string
                        taken:
                          description: |-
                            taken is true from Nodeyard's first attempt to create the VM, until the back end shows that the ID does not
                            belong to this image.
                          type: boolean
                      required:
                      - host
                      - id
                      type: object
                    maxItems: 200
                    type: array
                    x-kubernetes-list-type: atomic
                  failures:
                    description: failures say on which hosts the last try to make
                      a copy failed. New machines avoid those hosts.
                    items:
                      description: ImageFailure is the last try to make a copy on
                        one host.
                      properties:
                        count:
                          description: count is the number of tries that have failed
                            in a row.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        everywhere:
                          description: everywhere is true if the try would fail on
                            any host, as with a wrong checksum.
                          type: boolean
                        host:
                          description: host is the hypervisor on which the try failed.
                          maxLength: 253
                          type: string
                        reason:
                          description: reason says what went wrong.
                          maxLength: 1024
                          type: string
                        retryAt:
                          description: retryAt is when Nodeyard tries again. It is
                            empty if a check refused the copy before anything was
                            downloaded.
                          format: date-time
                          pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                        settings:
                          description: settings is a hash of the spec that was tried.
                            The failure no longer counts if the spec changes.
                          maxLength: 64
                          type: string
                      required:
                      - host
                      - reason
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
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
                  mark:
                    description: |-
                      mark is the value that Nodeyard writes on the back end to show who owns an instance. It is derived from the
                      token and the object's name, so a claim is not valid in a copy of the object that has another name.
                    maxLength: 64
                    type: string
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
              credentialsRef:
                description: |-
                  credentialsRef names a Secret with the keys `url`, `token` and `secret`. By default the image uses the manager's
                  default credentials.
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
              downloadStorage:
                description: |-
                  downloadStorage is the Proxmox storage that holds the file until it is imported. It must have the content type
                  `import`. By default Nodeyard chooses the one with the most free space that the token may use.
                maxLength: 128
                pattern: ^([a-zA-Z][a-zA-Z0-9_.-]*)?$
                type: string
              downloadTimeout:
                description: downloadTimeout limits how long one download may take.
                  It is a duration such as `20m`, and defaults to `2h`.
                type: string
                x-kubernetes-validations:
                - message: a timeout must be a duration above zero, such as 90s or
                    1h
                  rule: duration(self) > duration('0s')
              format:
                description: |-
                  format is the format of the file. The default is `raw` if the URL's path ends in `.raw`, `vmdk` if it ends in
                  `.vmdk`, and else `qcow2`, which is right for the `.img` files of Ubuntu and Flatcar. Proxmox cannot check
                  that a file is `raw`, so set that only if you are sure.
                enum:
                - raw
                - qcow2
                - vmdk
                type: string
              pool:
                description: pool is the Proxmox resource pool to put the VM templates
                  in. The pool must already exist.
                maxLength: 256
                pattern: ^[A-Za-z0-9._/-]*$
                type: string
              storage:
                description: |-
                  storage is the Proxmox storage for the disks of the VM templates. Shared storage gets one copy. Local storage
                  gets a copy on each host that is to run a machine.
                maxLength: 128
                pattern: ^[a-zA-Z][a-zA-Z0-9_.-]*$
                type: string
              url:
                description: |-
                  url is where the Proxmox hosts download the disk image. The file must not be compressed, and must not be an OVA
                  or an ISO. You can change the URL at any time, since the checksum identifies the image.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: give the http:// or https:// URL of a file, without spaces
                  rule: self.matches('^https?://[^/?#\\s]+/\\S+$')
                - message: 'Proxmox writes the URL into its task log, so it must not
                    hold a password: serve the image without one'
                  rule: '!self.matches(''^https?://[^/?#]*@'')'
                - message: 'Proxmox cannot unpack a disk image: use the publisher''s
                    .qcow2 or .img file, or unpack the file and serve it yourself'
                  rule: '!self.matches(''(?i)^[^?#]*[.](xz|gz|tgz|zst|zstd|bz2|lzo|lz4|zip|7z|tar)([?#].*)?$'')'
                - message: 'the file must be a disk in the format qcow2, raw or vmdk,
                    and not an OVA, an installer''s ISO or another hypervisor''s disk:
                    use the publisher''s .qcow2 or .img file, or convert the disk
                    with qemu-img and serve it yourself'
                  rule: '!self.matches(''(?i)^[^?#]*[.](ova|ovf|iso|vhd|vhdx|vdi)([?#].*)?$'')'
              vmIDRange:
                description: |-
                  vmIDRange is the range from which Nodeyard chooses the VMID of each template at random. The default is 10000 to
                  999999.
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
            required:
            - checksum
            - storage
            - url
            type: object
            x-kubernetes-validations:
            - message: 'an image keeps its claim: use kubectl apply or patch, not
                replace'
              rule: '!has(oldSelf.claim) || has(self.claim)'
            - message: 'checksum, format, storage and pool cannot change once a VM
                template has been made: create another ProxmoxImage, and name it in
                a new machine template'
              rule: '!has(oldSelf.claim) || !has(oldSelf.claim.copies) || !oldSelf.claim.copies.exists(c,
                has(c.complete) && c.complete) || (self.checksum == oldSelf.checksum
                && self.storage == oldSelf.storage && [self.?format] == [oldSelf.?format]
                && [self.?pool] == [oldSelf.?pool])'
            - message: 'Proxmox takes any file for a raw disk, and this one would
                not boot: remove format'
              rule: '!has(self.format) || self.format != ''raw'' || !self.url.matches(''(?i)[.](qcow2|vmdk)([?#].*)?$'')'
          status:
            description: status shows each copy, as Nodeyard last saw it.
            properties:
              conditions:
                description: conditions are `Ready`, `BackendAvailable` and `Paused`.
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
              copies:
                description: copies has an entry for each copy, and for each host
                  on which none could be made.
                items:
                  description: ImageCopyStatus is the state of one copy.
                  properties:
                    host:
                      description: host is the hypervisor that has the copy.
                      type: string
                    id:
                      description: id is the back end's ID for the VM template.
                      type: string
                    message:
                      description: message says what went wrong, or what the copy
                        is waiting for.
                      type: string
                    phase:
                      description: |-
                        phase is how far the copy is. `Unavailable` means that it cannot be read or worked on now, as when its host is
                        down.
                      enum:
                      - Pending
                      - Downloading
                      - Importing
                      - Ready
                      - Unavailable
                      - Failed
                      - Removing
                      type: string
                    progress:
                      description: progress is how much has been downloaded, such
                        as `40%`. It is in MiB if the web server does not give the
                        size.
                      type: string
                  required:
                  - host
                  - phase
                  type: object
                maxItems: 300
                type: array
                x-kubernetes-list-type: atomic
              summary:
                description: 'summary names each host with the state of its copy,
                  such as `pve1: Ready, pve2: Downloading 40%`.'
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
