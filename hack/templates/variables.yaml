# The variables of the class. Each is one value, because a group's override replaces a whole variable.
#
#   type     string, integer, boolean, strings or map. `like` takes the schema of a field of our CRDs instead, and `schema` adds to either.
#   default  for the manual. The schemas have none, which Cluster API would write into every Cluster.
#   cluster  where the value goes in the infrastructure cluster, if that is of its back end. A change there replaces no machine.
#   machine  where it goes in a machine template otherwise. parts/class has the other patches.
#   only     the variant that has the variable, if not both.
#   shared   true if a group cannot override it. config/policy/class-overrides.yaml lists these too.
- title: The endpoint and the network
  variables:
    - name: endpointHost
      type: string
      shared: true
      default: An address from `proxmoxIPv4`, or a DNS record in MAAS
      description: The IP address or DNS name of the API server. You cannot change it later.
    - name: kubeVIP
      type: boolean
      shared: true
      default: "`true` if the endpoint is an IP address"
      description: Whether kube-vip holds the endpoint. Turn it off if a load balancer has that address.
    - name: kubeVIPImage
      type: string
      shared: true
      default: "`<% kubeVIPImage %>`"
      description: The image of kube-vip.
    - name: kubeVIPInterface
      type: string
      shared: true
      default: The one that leads to the endpoint
      description: The network interface that gets the endpoint's address.
    - name: cni
      type: string
      schema: {pattern: '^(flannel|none|https?://[A-Za-z0-9._~:/?&=%+@,\[\]-]+)$'}
      shared: true
      default: "`flannel`"
      description: The CNI plugin that a new cluster gets. It is `flannel`, `none`, or the URL of a manifest.
    - name: cniChecksum
      type: string
      schema: {pattern: '^(sha256:)?[0-9a-fA-F]{64}$'}
      shared: true
      description: The SHA-256 sum of the manifest at that URL. A file with another sum is not applied.
    - name: kubeProxy
      type: boolean
      shared: true
      default: "`true`"
      description: Whether a new cluster gets kube-proxy. Turn it off for a CNI plugin that replaces it.
- title: The control plane
  variables:
    - name: controlPlaneRunsWorkloads
      type: boolean
      shared: true
      default: "`false`"
      description: Whether the members go without their taint, so that ordinary Pods run on them.
    - name: controlPlaneMaxSurge
      type: integer
      schema: {enum: [0, 1]}
      shared: true
      default: "1"
      description: With 1, a rollout needs room for one more member. With 0, each member goes before its successor comes, if there are three or more.
    - name: imageRepository
      type: string
      schema: {pattern: '^[A-Za-z0-9._:/-]+$'}
      shared: true
      default: kubeadm's
      description: A mirror of the registry that has Kubernetes's own images.
    - {name: apiServerCertSANs, type: strings, shared: true, description: More names and addresses for the API server's certificate.}
    - {name: apiServerArgs, type: map, shared: true, description: "Flags of the API server, by name and without dashes."}
    - name: apiServerVolumes
      shared: true
      schema:
        type: array
        items:
          type: object
          required: [name, hostPath, mountPath]
          properties: {name: {type: string}, hostPath: {type: string}, mountPath: {type: string}, readOnly: {type: boolean}, pathType: {type: string}}
      description: Paths that the API server can read, as in kubeadm's `extraVolumes`.
    - {name: controllerManagerArgs, type: map, shared: true, description: Flags of the controller manager.}
    - {name: schedulerArgs, type: map, shared: true, description: Flags of the scheduler.}
    - {name: etcdArgs, type: map, shared: true, description: Flags of etcd.}
- title: Every machine
  variables:
    - {name: sshKeys, type: strings, description: "Public SSH keys for the user `ops`, who may use sudo. Without keys there is no such user."}
    - name: installKubernetes
      type: boolean
      default: "`true`"
      description: Whether a machine installs containerd and its version of Kubernetes with apt. An image that has that version is left as it is.
    - name: kubernetesPackages
      type: string
      schema: {pattern: '^(https?|file)://[A-Za-z0-9._~:/=%+@\[\]-]+$'}
      default: Kubernetes's own
      description: A mirror of the Kubernetes packages, without the final part such as `/v1.34/deb`.
    - name: kubeletArgs
      type: map
      schema:
        x-kubernetes-validations:
          - {rule: "!('node-labels' in self)", message: put the labels into the variable nodeLabels}
          - {rule: "!('provider-id' in self)", message: Nodeyard sets the provider ID}
      description: Flags of the kubelet.
    - name: nodeLabels
      type: map
      schema:
        maxProperties: 64
        x-kubernetes-validations:
          - rule: >-
              self.all(key, !key.matches('^([^/]*[.])?(kubernetes|k8s)[.]io/') ||
              key.matches('^(([^/]*[.])?(kubelet|node)[.]kubernetes[.]io/|topology[.]kubernetes[.]io/(region|zone)$)'))
            message: "a kubelet does not start with most labels under kubernetes.io and k8s.io: put a node-role label into the group's metadata.labels"
      description: Labels that the kubelet gives its Node. A label under `node-role.kubernetes.io` belongs in the group's `metadata.labels` instead.
    - name: taints
      schema:
        type: array
        items:
          type: object
          required: [key, effect]
          properties: {key: {type: string}, value: {type: string}, effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}}
      description: Taints of the workers' Nodes, each with `key`, `value` and `effect`.
    - {name: ntpServers, type: strings, default: The image's, description: Time servers.}
    - name: files
      schema:
        type: array
        items:
          type: object
          required: [path]
          properties:
            path: {type: string}
            owner: {type: string}
            permissions: {type: string}
            encoding: {type: string, enum: [base64, gzip, gzip+base64]}
            append: {type: boolean}
            content: {type: string}
            contentFrom:
              type: object
              required: [secret]
              properties:
                secret: {type: object, required: [name, key], properties: {name: {type: string}, key: {type: string}}}
      description: Files to write, as in a KubeadmConfig.
    - {name: preInstallCommands, type: strings, description: "Shell commands that run before Kubernetes is installed, such as those that set a proxy."}
    - {name: preKubeadmCommands, type: strings, description: "Shell commands that run after that, and before kubeadm."}
    - {name: postKubeadmCommands, type: strings, description: Shell commands that run after kubeadm.}
- title: Proxmox
  backend: proxmox
  variables:
    - name: proxmoxCredentials
      type: string
      machine: credentialsRef
      cluster: credentialsRef
      shared: true
      template: "name: {{ toJson .proxmoxCredentials }}"
      default: The manager's
      description: The name of a Secret in the Cluster's namespace, with `url`, `token` and `secret`.
    - name: proxmoxImage
      schema:
        type: object
        minProperties: 1
        maxProperties: 1
        properties:
          name: {type: string, minLength: 1, description: The name of a ProxmoxImage in the Cluster's namespace.}
          templateID: {type: integer, minimum: 100, description: The VMID of a VM template.}
          templateName: {type: string, minLength: 1, description: "The name of a VM template, of which each host may have a copy."}
      default: Required for VMs
      description: What to clone. It has one of `name` (of a ProxmoxImage), `templateID` and `templateName`.
    - {name: proxmoxPool, type: string, machine: pool, description: The resource pool that the VMs join.}
    - {name: proxmoxHosts, type: strings, machine: allowedNodes, cluster: allowedNodes, shared: true, default: All hosts, description: The hosts that may run the cluster's VMs.}
    - {name: proxmoxGroupHosts, type: strings, machine: allowedNodes, description: "The hosts for one group, in place of `proxmoxHosts`."}
    - {name: proxmoxCores, type: integer, schema: {minimum: 1}, machine: numCores, default: "2", description: The number of cores in each socket.}
    - {name: proxmoxSockets, type: integer, schema: {minimum: 1}, machine: numSockets, default: "1", description: The number of CPU sockets.}
    - {name: proxmoxMemoryMiB, type: integer, schema: {minimum: 8}, machine: memoryMiB, default: "4096", description: "The memory, in MiB."}
    - {name: proxmoxDiskGiB, type: integer, schema: {minimum: 1}, machine: disks/bootVolume/sizeGb, default: "40", description: "The size of the boot disk, in GiB."}
    - {name: proxmoxBootDisk, type: string, machine: disks/bootVolume/disk, default: "`scsi0`", description: The slot of the boot disk.}
    - {name: proxmoxStorage, type: string, machine: storage, default: That of the VM template, description: The storage for the VMs' disks.}
    - {name: proxmoxFullClone, type: boolean, machine: full, default: "`true`", description: "With `false`, VMs are linked clones, which cannot have `proxmoxStorage`."}
    - {name: proxmoxISOStorage, type: string, machine: isoStorage, default: Chosen by Nodeyard, description: The storage for the ISOs with the bootstrap data.}
    - name: proxmoxDataDisks
      like: proxmoxmachines.disks.additionalVolumes
      machine: disks/additionalVolumes
      description: "Empty disks, such as `[{disk: scsi1, sizeGb: 100}]`. They are destroyed with the VM."
    # Before the settings of the first NIC, since it replaces the whole list.
    - name: proxmoxExtraNICs
      like: proxmoxmachines.network.networkDevices
      machine: network/networkDevices
      template: '{{ prepend .proxmoxExtraNICs (dict "name" "net0" "bridge" "vmbr0") | toJson }}'
      description: "More NICs, such as `[{name: net1, bridge: vmbr1}]`."
    - {name: proxmoxBridge, type: string, machine: network/networkDevices/0/bridge, default: "`vmbr0`", description: The bridge or VNet of the first NIC.}
    - {name: proxmoxVLAN, type: integer, schema: {minimum: 0, maximum: 4094}, machine: network/networkDevices/0/vlan, description: The VLAN tag of the first NIC. 0 is none.}
    - {name: proxmoxMTU, type: integer, schema: {minimum: 0, maximum: 65520}, machine: network/networkDevices/0/mtu, description: The MTU of the first NIC. 1 is that of the bridge.}
    - {name: proxmoxFirewall, type: boolean, machine: network/networkDevices/0/firewall, default: The VM template's, description: Whether the first NIC is behind Proxmox's firewall.}
    - name: proxmoxIPv4
      like: proxmoxclusters.ipv4Config
      cluster: ipv4Config
      only: proxmox
      shared: true
      default: DHCP, which needs `endpointHost`
      description: Static addresses for the VMs, with the fields `addresses`, `prefix` and `gateway`.
    - {name: proxmoxIPv6, like: proxmoxclusters.ipv6Config, cluster: ipv6Config, only: proxmox, shared: true, description: The same for IPv6.}
    - name: proxmoxZones
      like: proxmoxclusters.zoneConfig
      cluster: zoneConfig
      only: proxmox
      shared: true
      description: Groups of hosts, or other subnets, as in a ProxmoxCluster's `zoneConfig`.
    - {name: proxmoxZone, type: string, machine: network/zone, only: proxmox, description: "The zone whose addresses the VMs get, as for a group in another VLAN."}
    - name: proxmoxIPPools
      like: proxmoxmachines.network.networkDevices.ipPoolRef
      machine: network/networkDevices/0/ipPoolRef
      description: Pools of an IPAM provider, each with `kind` and `name`. The first NIC gets its addresses from them, and none from `proxmoxIPv4`.
    - {name: proxmoxDHCP, type: boolean, machine: network/networkDevices/0/dhcp4, description: "With `true`, the first NIC uses DHCP in place of `proxmoxIPv4`."}
    - {name: proxmoxDNSServers, type: strings, machine: network/networkDevices/0/dnsServers, cluster: dnsServers, shared: true, description: The addresses of the VMs' name servers.}
    - name: proxmoxPCIDevices
      like: proxmoxmachines.pciDevices
      machine: pciDevices
      description: "GPUs and other devices, such as `[{mapping: gpu}]`."
    - {name: proxmoxCPUType, type: string, machine: cpuType, default: The VM template's, description: "The CPU model, such as `host`."}
    - {name: proxmoxMachineType, like: proxmoxmachines.machineType, machine: machineType, default: The VM template's, description: "The chipset: `q35` or `i440fx`."}
    - {name: proxmoxFirmware, like: proxmoxmachines.firmware, machine: firmware, default: The VM template's, description: "`uefi` or `bios`."}
    - {name: proxmoxTags, type: strings, machine: tags, description: Tags of the VMs.}
    - {name: proxmoxVMIDRange, like: proxmoxmachines.vmIDRange, machine: vmIDRange, default: 10000 to 999999, description: "The VMIDs to choose from, with the fields `start` and `end`."}
- title: MAAS
  backend: maas
  variables:
    - name: maasCredentials
      type: string
      machine: credentialsRef
      cluster: credentialsRef
      shared: true
      template: "name: {{ toJson .maasCredentials }}"
      default: The manager's
      description: The name of a Secret in the Cluster's namespace, with `MAAS_ENDPOINT` and `MAAS_API_KEY`.
    - {name: maasImage, type: string, machine: image, default: "`ubuntu/noble`", description: "The image to deploy, as `OS/NAME`."}
    - {name: maasKernel, type: string, machine: kernel, default: Chosen by MAAS, description: "The Ubuntu kernel, such as `hwe-24.04`."}
    - {name: maasPool, type: string, machine: resourcePool, default: Any pool, description: The resource pool that a host must be in.}
    - {name: maasTags, type: strings, machine: tags, description: Tags that a host must have.}
    - {name: maasNotTags, type: strings, machine: notTags, description: Tags that a host must not have.}
    - {name: maasArchitecture, like: maasmachines.architecture, machine: architecture, default: Chosen by Nodeyard, description: "The CPU architecture, such as `arm64`."}
    - {name: maasMinCPU, type: integer, schema: {minimum: 1}, machine: minCPU, default: "2", description: The fewest cores that a host may have.}
    - {name: maasMinMemoryMiB, type: integer, schema: {minimum: 1}, machine: minMemory, default: "4096", description: "The least memory that a host may have, in MiB."}
    - {name: maasMinDiskGB, type: integer, schema: {minimum: 0}, machine: minDiskSize, description: "The smallest boot disk that a host may have, in GB."}
    - {name: maasSubnets, type: strings, machine: subnets, description: "CIDRs on which a host must have a link, such as that of a VLAN. Only these addresses are reported."}
    - name: maasDiskErase
      like: maasmachines.diskErase
      machine: diskErase
      default: "`Auto`"
      description: How MAAS erases a host that is released. `Auto` erases all disks of a member, and the disk of a worker that has only one.
    - name: maasHostReuse
      type: boolean
      machine: hostReuse
      default: "`false`"
      description: Whether a group's new machines take over its old ones' hosts, with their data disks. The group's rollouts need a `maxSurge` of 0.
    - {name: maasDNSDomain, type: string, cluster: dnsDomain, only: maas, shared: true, default: "`maas`", description: The domain of the endpoint's DNS record. You cannot change it later.}
    - {name: maasZones, type: strings, cluster: failureDomains, only: maas, shared: true, description: The zones over which the members are spread.}
