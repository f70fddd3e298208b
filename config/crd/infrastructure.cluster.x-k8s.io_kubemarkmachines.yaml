apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: kubemarkmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - nodeyard
    kind: KubemarkMachine
    listKind: KubemarkMachineList
    plural: kubemarkmachines
    singular: kubemarkmachine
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
          KubemarkMachine is one hollow node: a simulated Node that reports its Pods as running, but runs nothing. The
          Node has the machine's name, and the provider ID `kubemark://NAME`.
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
            default:
              runtime: Pod
            description: spec describes the simulated Node, and how to run it.
            properties:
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
              credentialsRef:
                description: credentialsRef is another name for `kubemarkHollowPodClusterSecretRef`.
                  Set only one of the two.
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
              deletionTimeout:
                description: |-
                  deletionTimeout simulates a slow deletion. After you delete the machine, Nodeyard waits this long before it
                  removes the simulated Node. By default there is no delay.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration, such as 40s or 1h
                  rule: duration(self) >= duration('0s')
              extraMounts:
                description: |-
                  extraMounts mounts host paths into the Pod. It needs the manager's `--kubemark-allow-host-mounts` flag, and a
                  namespace that allows hostPath volumes. You do not need to mount containerd's socket.
                items:
                  description: KubemarkMount is a path of the backing node in the
                    Pod.
                  properties:
                    containerPath:
                      description: containerPath is the path inside the Pod.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    hostPath:
                      description: hostPath is the path on the Node that runs the
                        Pod.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    name:
                      description: name is the name of the volume.
                      maxLength: 58
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    type:
                      description: type is the type of the hostPath volume.
                      enum:
                      - ""
                      - DirectoryOrCreate
                      - Directory
                      - FileOrCreate
                      - File
                      - Socket
                      - CharDevice
                      - BlockDevice
                      type: string
                  required:
                  - containerPath
                  - hostPath
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              healthyDuration:
                description: |-
                  healthyDuration is how long the Node stays Ready, counted from its registration. It is required with
                  `turnUnhealthyAfter` or `turnUnhealthyPeriodically`. The minimum is `1s`.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration of a second or more, such as 40s
                    or 1h
                  rule: duration(self) >= duration('1s')
              image:
                description: |-
                  image is the container image of the Pod. The default is the repository in the manager's `--kubemark-image` flag,
                  tagged with the Machine's Kubernetes version. An image from another repository needs the manager's
                  `--kubemark-allow-any-image` flag.
                maxLength: 512
                pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                type: string
              kubemarkHollowPodClusterSecretRef:
                description: |-
                  kubemarkHollowPodClusterSecretRef runs the Pod in another cluster, called the backing cluster. It names a Secret
                  with that cluster's kubeconfig under the key `kubeconfig` or `value`. The optional key `namespace` sets the
                  Pod's namespace, which is otherwise `default`. Without this field, the Pod runs in the machine's namespace in
                  the management cluster.
                properties:
                  apiVersion:
                    description: apiVersion can be left out, or be `v1`.
                    enum:
                    - v1
                    type: string
                  kind:
                    description: kind can be left out, or be `Secret`.
                    enum:
                    - Secret
                    type: string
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
              kubemarkOptions:
                description: kubemarkOptions gives the Node more resources, labels
                  and taints.
                properties:
                  extendedResources:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      extendedResources are added to the Node's capacity, such as `example.com/gpu: 2`. You can also set `cpu` and
                      `memory` here instead of in `numCores` and `memoryCapacity`.
                    maxProperties: 16
                    type: object
                    x-kubernetes-validations:
                    - message: a quantity is a number, not below zero, with an optional
                        unit, such as 2 or 16Gi
                      rule: self.all(name, type(self[name]) != int || self[name] >=
                        0)
                  nodeLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      nodeLabels are the labels that the Node registers with. Nodeyard refuses a label that a kubelet may not set,
                      such as `node-role.kubernetes.io/worker`. Put such a label on the Machine instead.
                    maxProperties: 128
                    type: object
                  registerWithTaints:
                    description: registerWithTaints are the taints that the Node registers
                      with.
                    items:
                      description: |-
                        The node this Taint is attached to has the "effect" on
                        any pod that does not tolerate the Taint.
                      properties:
                        effect:
                          description: |-
                            Required. The effect of the taint on pods
                            that do not tolerate the taint.
                            Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Required. The taint key to be applied to a
                            node.
                          type: string
                        timeAdded:
                          description: TimeAdded represents the time at which the
                            taint was added.
                          format: date-time
                          pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                        value:
                          description: The taint value corresponding to the taint
                            key.
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              memoryCapacity:
                anyOf:
                - type: integer
                - type: string
                description: memoryCapacity is the Node's memory capacity, in bytes
                  or with a unit such as `16Gi`. The default is `4G`.
                pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: a quantity is a number above zero with an optional unit,
                    such as 16Gi
                  rule: type(self) != int || self > 0
              numCores:
                description: numCores is the Node's CPU capacity. The default is 1.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              runtime:
                default: Pod
                description: |-
                  runtime says what simulates the Node. `Pod`, the default, runs the real kubemark binary in a Pod. `InProcess`
                  simulates the Node inside Nodeyard's manager, and cannot be combined with `image`, `extraMounts`,
                  `kubemarkHollowPodClusterSecretRef` or `credentialsRef`. This field is immutable.
                enum:
                - Pod
                - InProcess
                type: string
              turnUnhealthyAfter:
                description: |-
                  turnUnhealthyAfter keeps the Node Ready for `healthyDuration`, and then makes it unhealthy permanently. It takes
                  precedence over `turnUnhealthyPeriodically`. The default is false.
                type: boolean
              turnUnhealthyPeriodically:
                description: |-
                  turnUnhealthyPeriodically makes the Node alternate between Ready, for `healthyDuration`, and not Ready, for
                  `unhealthyDuration`. The default is false.
                type: boolean
              unhealthyDuration:
                description: |-
                  unhealthyDuration is how long the Node stays not Ready each time. It is required with
                  `turnUnhealthyPeriodically`. The minimum is `1s`.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration of a second or more, such as 40s
                    or 1h
                  rule: duration(self) >= duration('1s')
            type: object
            x-kubernetes-validations:
            - fieldPath: .runtime
              message: 'runtime is immutable: replace the machine'
              rule: self.runtime == oldSelf.runtime
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: 'an InProcess node has no Pod: remove image, extraMounts and
                the backing cluster''s Secret, or use the runtime Pod'
              rule: self.runtime == 'Pod' || !(has(self.image) || has(self.extraMounts)
                || has(self.kubemarkHollowPodClusterSecretRef) || has(self.credentialsRef))
            - message: 'kubemarkHollowPodClusterSecretRef and credentialsRef both
                name the backing cluster: remove one'
              rule: '!has(self.kubemarkHollowPodClusterSecretRef) || !has(self.credentialsRef)'
            - message: 'a node that turns unhealthy needs healthyDuration: say how
                long it is Ready first'
              rule: has(self.healthyDuration) || !(self.?turnUnhealthyAfter.orValue(false)
                || self.?turnUnhealthyPeriodically.orValue(false))
            - message: 'turnUnhealthyPeriodically needs unhealthyDuration: say how
                long the node is not Ready each time'
              rule: has(self.unhealthyDuration) || self.?turnUnhealthyAfter.orValue(false)
                || !self.?turnUnhealthyPeriodically.orValue(false)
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
              ready:
                description: ready is true while the `Ready` condition is true.
                type: boolean
            type: object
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
    name: v1alpha4
    schema:
      openAPIV3Schema:
        description: |-
          KubemarkMachine is one hollow node: a simulated Node that reports its Pods as running, but runs nothing. The
          Node has the machine's name, and the provider ID `kubemark://NAME`.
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
            default:
              runtime: Pod
            description: spec describes the simulated Node, and how to run it.
            properties:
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
              credentialsRef:
                description: credentialsRef is another name for `kubemarkHollowPodClusterSecretRef`.
                  Set only one of the two.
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
              deletionTimeout:
                description: |-
                  deletionTimeout simulates a slow deletion. After you delete the machine, Nodeyard waits this long before it
                  removes the simulated Node. By default there is no delay.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration, such as 40s or 1h
                  rule: duration(self) >= duration('0s')
              extraMounts:
                description: |-
                  extraMounts mounts host paths into the Pod. It needs the manager's `--kubemark-allow-host-mounts` flag, and a
                  namespace that allows hostPath volumes. You do not need to mount containerd's socket.
                items:
                  description: KubemarkMount is a path of the backing node in the
                    Pod.
                  properties:
                    containerPath:
                      description: containerPath is the path inside the Pod.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    hostPath:
                      description: hostPath is the path on the Node that runs the
                        Pod.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    name:
                      description: name is the name of the volume.
                      maxLength: 58
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    type:
                      description: type is the type of the hostPath volume.
                      enum:
                      - ""
                      - DirectoryOrCreate
                      - Directory
                      - FileOrCreate
                      - File
                      - Socket
                      - CharDevice
                      - BlockDevice
                      type: string
                  required:
                  - containerPath
                  - hostPath
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              healthyDuration:
                description: |-
                  healthyDuration is how long the Node stays Ready, counted from its registration. It is required with
                  `turnUnhealthyAfter` or `turnUnhealthyPeriodically`. The minimum is `1s`.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration of a second or more, such as 40s
                    or 1h
                  rule: duration(self) >= duration('1s')
              image:
                description: |-
                  image is the container image of the Pod. The default is the repository in the manager's `--kubemark-image` flag,
                  tagged with the Machine's Kubernetes version. An image from another repository needs the manager's
                  `--kubemark-allow-any-image` flag.
                maxLength: 512
                pattern: ^[a-zA-Z0-9\[][-a-zA-Z0-9_.:/@\]]*$
                type: string
              kubemarkHollowPodClusterSecretRef:
                description: |-
                  kubemarkHollowPodClusterSecretRef runs the Pod in another cluster, called the backing cluster. It names a Secret
                  with that cluster's kubeconfig under the key `kubeconfig` or `value`. The optional key `namespace` sets the
                  Pod's namespace, which is otherwise `default`. Without this field, the Pod runs in the machine's namespace in
                  the management cluster.
                properties:
                  apiVersion:
                    description: apiVersion can be left out, or be `v1`.
                    enum:
                    - v1
                    type: string
                  kind:
                    description: kind can be left out, or be `Secret`.
                    enum:
                    - Secret
                    type: string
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
              kubemarkOptions:
                description: kubemarkOptions gives the Node more resources, labels
                  and taints.
                properties:
                  extendedResources:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      extendedResources are added to the Node's capacity, such as `example.com/gpu: 2`. You can also set `cpu` and
                      `memory` here instead of in `numCores` and `memoryCapacity`.
                    maxProperties: 16
                    type: object
                    x-kubernetes-validations:
                    - message: a quantity is a number, not below zero, with an optional
                        unit, such as 2 or 16Gi
                      rule: self.all(name, type(self[name]) != int || self[name] >=
                        0)
                  nodeLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      nodeLabels are the labels that the Node registers with. Nodeyard refuses a label that a kubelet may not set,
                      such as `node-role.kubernetes.io/worker`. Put such a label on the Machine instead.
                    maxProperties: 128
                    type: object
                  registerWithTaints:
                    description: registerWithTaints are the taints that the Node registers
                      with.
                    items:
                      description: |-
                        The node this Taint is attached to has the "effect" on
                        any pod that does not tolerate the Taint.
                      properties:
                        effect:
                          description: |-
                            Required. The effect of the taint on pods
                            that do not tolerate the taint.
                            Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Required. The taint key to be applied to a
                            node.
                          type: string
                        timeAdded:
                          description: TimeAdded represents the time at which the
                            taint was added.
                          format: date-time
                          pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                        value:
                          description: The taint value corresponding to the taint
                            key.
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              memoryCapacity:
                anyOf:
                - type: integer
                - type: string
                description: memoryCapacity is the Node's memory capacity, in bytes
                  or with a unit such as `16Gi`. The default is `4G`.
                pattern: ^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: a quantity is a number above zero with an optional unit,
                    such as 16Gi
                  rule: type(self) != int || self > 0
              numCores:
                description: numCores is the Node's CPU capacity. The default is 1.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              providerID:
                description: |-
                  providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
                  instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
                  already runs. It cannot be changed on a provisioned machine.
                maxLength: 512
                type: string
              runtime:
                default: Pod
                description: |-
                  runtime says what simulates the Node. `Pod`, the default, runs the real kubemark binary in a Pod. `InProcess`
                  simulates the Node inside Nodeyard's manager, and cannot be combined with `image`, `extraMounts`,
                  `kubemarkHollowPodClusterSecretRef` or `credentialsRef`. This field is immutable.
                enum:
                - Pod
                - InProcess
                type: string
              turnUnhealthyAfter:
                description: |-
                  turnUnhealthyAfter keeps the Node Ready for `healthyDuration`, and then makes it unhealthy permanently. It takes
                  precedence over `turnUnhealthyPeriodically`. The default is false.
                type: boolean
              turnUnhealthyPeriodically:
                description: |-
                  turnUnhealthyPeriodically makes the Node alternate between Ready, for `healthyDuration`, and not Ready, for
                  `unhealthyDuration`. The default is false.
                type: boolean
              unhealthyDuration:
                description: |-
                  unhealthyDuration is how long the Node stays not Ready each time. It is required with
                  `turnUnhealthyPeriodically`. The minimum is `1s`.
                type: string
                x-kubernetes-validations:
                - message: it must be a duration of a second or more, such as 40s
                    or 1h
                  rule: duration(self) >= duration('1s')
            type: object
            x-kubernetes-validations:
            - fieldPath: .runtime
              message: 'runtime is immutable: replace the machine'
              rule: self.runtime == oldSelf.runtime
            - message: 'a provisioned machine keeps its providerID and its claim:
                use kubectl apply or patch, not replace'
              rule: '!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID)
                == 0 || (has(self.claim) && has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: 'an InProcess node has no Pod: remove image, extraMounts and
                the backing cluster''s Secret, or use the runtime Pod'
              rule: self.runtime == 'Pod' || !(has(self.image) || has(self.extraMounts)
                || has(self.kubemarkHollowPodClusterSecretRef) || has(self.credentialsRef))
            - message: 'kubemarkHollowPodClusterSecretRef and credentialsRef both
                name the backing cluster: remove one'
              rule: '!has(self.kubemarkHollowPodClusterSecretRef) || !has(self.credentialsRef)'
            - message: 'a node that turns unhealthy needs healthyDuration: say how
                long it is Ready first'
              rule: has(self.healthyDuration) || !(self.?turnUnhealthyAfter.orValue(false)
                || self.?turnUnhealthyPeriodically.orValue(false))
            - message: 'turnUnhealthyPeriodically needs unhealthyDuration: say how
                long the node is not Ready each time'
              rule: has(self.unhealthyDuration) || self.?turnUnhealthyAfter.orValue(false)
                || !self.?turnUnhealthyPeriodically.orValue(false)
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
              ready:
                description: ready is true while the `Ready` condition is true.
                type: boolean
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
