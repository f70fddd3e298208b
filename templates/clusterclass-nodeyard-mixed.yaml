# Clusters with a control plane on Proxmox VE, whose endpoint kube-vip holds, and workers on any of the
# four back ends. The flavor mixed-class makes one.
# docs/reference/other-classes.md describes the variables, and docs/guides/health-checks.md the timeouts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: nodeyard-mixed
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: ProxmoxClusterTemplate
      name: nodeyard-mixed
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: nodeyard-mixed-control-plane
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: ProxmoxMachineTemplate
        name: nodeyard-mixed-control-plane
    deletion:
      nodeDeletionTimeoutSeconds: 120
    healthCheck:
      checks:
        nodeStartupTimeoutSeconds: 1800
        unhealthyNodeConditions:
          - {type: Ready, status: Unknown, timeoutSeconds: 300}
          - {type: Ready, status: "False", timeoutSeconds: 1800}
        unhealthyMachineConditions:
          - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
      remediation:
        triggerIf:
          unhealthyLessThanOrEqualTo: 2
        templateRef:
          apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
          kind: RebootRemediationTemplate
          name: nodeyard-mixed-control-plane
  workers:
    machineDeployments:
      - class: proxmox
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-mixed-proxmox
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: ProxmoxMachineTemplate
            name: nodeyard-mixed-proxmox
        rollout:
          strategy:
            type: RollingUpdate
            rollingUpdate:
              maxSurge: 1
              maxUnavailable: 0
        deletion:
          nodeDeletionTimeoutSeconds: 120
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 1800
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
              - {type: Ready, status: "False", timeoutSeconds: 1800}
            unhealthyMachineConditions:
              - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
          remediation:
            triggerIf:
              unhealthyLessThanOrEqualTo: 5
            templateRef:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: RebootRemediationTemplate
              name: nodeyard-mixed-proxmox
      - class: maas
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-mixed-maas
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: MaasMachineTemplate
            name: nodeyard-mixed-maas
        # Each worker goes before its successor comes, so that no spare host is needed.
        rollout:
          strategy:
            type: RollingUpdate
            rollingUpdate:
              maxSurge: 0
              maxUnavailable: 1
        deletion:
          nodeDeletionTimeoutSeconds: 120
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 7200
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 600}
              - {type: Ready, status: "False", timeoutSeconds: 1800}
            unhealthyMachineConditions:
              - {type: InfrastructureReady, status: "False", timeoutSeconds: 14400}
          remediation:
            triggerIf:
              unhealthyLessThanOrEqualTo: 2
            templateRef:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: RebootRemediationTemplate
              name: nodeyard-mixed-maas
      - class: hivelocity
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-mixed-hivelocity
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityMachineTemplate
            name: nodeyard-mixed-hivelocity
        # Each worker goes before its successor comes, so that no spare host is needed.
        rollout:
          strategy:
            type: RollingUpdate
            rollingUpdate:
              maxSurge: 0
              maxUnavailable: 1
        deletion:
          nodeDeletionTimeoutSeconds: 120
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 7200
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 600}
              - {type: Ready, status: "False", timeoutSeconds: 1800}
            unhealthyMachineConditions:
              - {type: InfrastructureReady, status: "False", timeoutSeconds: 14400}
          remediation:
            triggerIf:
              unhealthyLessThanOrEqualTo: 2
            templateRef:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: RebootRemediationTemplate
              name: nodeyard-mixed-hivelocity
      - class: kubemark
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-mixed-kubemark
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: KubemarkMachineTemplate
            name: nodeyard-mixed-kubemark
        rollout:
          strategy:
            type: RollingUpdate
            rollingUpdate:
              maxSurge: 25%
              maxUnavailable: 0
        deletion:
          nodeDeletionTimeoutSeconds: 120
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 1800
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
              - {type: Ready, status: "False", timeoutSeconds: 1800}
            unhealthyMachineConditions:
              - {type: InfrastructureReady, status: "False", timeoutSeconds: 3600}
          remediation:
            triggerIf:
              unhealthyLessThanOrEqualTo: 100%
            templateRef:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: RebootRemediationTemplate
              name: nodeyard-mixed-kubemark
  variables:
    - name: endpointHost
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            A free address in the VMs' subnet, for kube-vip to hold. By default one is taken from
            proxmoxIPv4. It cannot be changed.
          type: string
    - name: kubeVIP
      required: true
      schema:
        openAPIV3Schema:
          description: The static Pod that holds the endpoint's address.
          type: object
          required: [image]
          properties:
            image:
              description: kube-vip's image, with its tag.
              type: string
              minLength: 1
            interface:
              description: The interface for the address. By default it is that of the default route.
              type: string
    - name: proxmoxCredentials
      required: true
      schema:
        openAPIV3Schema:
          description: The name of a Secret in the Cluster's namespace, with url, token and secret.
          type: string
          minLength: 1
    - name: proxmoxHosts
      required: false
      schema:
        openAPIV3Schema:
          description: The hosts that may run VMs. By default all may.
          type: array
          items: {type: string}
    - name: proxmoxIPv4
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Static addresses for the VMs. Without them the VMs use DHCP, and endpointHost is needed.
          type: object
          required: [addresses, prefix]
          properties:
            addresses:
              description: Single addresses, FIRST-LAST ranges or CIDRs.
              type: array
              items: {type: string}
              minItems: 1
            prefix:
              description: The length of the subnet's prefix.
              type: integer
              minimum: 1
              maximum: 32
            gateway:
              description: The default gateway.
              type: string
              format: ipv4
    - name: proxmoxDNSServers
      required: false
      schema:
        openAPIV3Schema:
          description: The addresses of the VMs' name servers.
          type: array
          items: {type: string}
    - name: proxmoxMachine
      required: true
      schema:
        openAPIV3Schema:
          description: >-
            What to clone, and its size. A field that is absent, empty or 0 stays as the class's machine
            template has it.
          type: object
          required: [templateID]
          properties:
            templateID:
              description: >-
                The VMID of a template with cloud-init, a container runtime, kubelet and kubeadm.
              type: integer
              minimum: 100
            pool:
              description: The resource pool that the VMs join.
              type: string
            numSockets:
              description: The number of CPU sockets.
              type: integer
              minimum: 0
            numCores:
              description: The number of cores in each socket.
              type: integer
              minimum: 0
            memoryMiB:
              description: The memory, in MiB.
              type: integer
              minimum: 0
            bootDisk:
              description: The slot of the boot disk, such as scsi0.
              type: string
            bootDiskGiB:
              description: The size of the boot disk, in GiB.
              type: integer
              minimum: 0
            bridge:
              description: The bridge of the first NIC.
              type: string
    - name: proxmoxSSHKeys
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Public keys for the user ops, who may use sudo. Without keys there is no such user.
          type: array
          items: {type: string}
    - name: maasCredentials
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            The name of a Secret in the Cluster's namespace, with MAAS_ENDPOINT and MAAS_API_KEY.
            Workers of the class maas need it.
          type: string
          minLength: 1
    - name: maasMachine
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Which hosts to take, and what to install on them. Workers of the class maas need it. A field
            that is absent, empty or 0 stays as the class's machine template has it.
          type: object
          required: [image]
          properties:
            image:
              description: A MAAS image with a container runtime, kubelet and kubeadm, as OS/NAME.
              type: string
              minLength: 1
            minCPU:
              description: The least number of cores.
              type: integer
              minimum: 0
            minMemory:
              description: The least memory, in MiB.
              type: integer
              minimum: 0
            diskErase:
              description: >-
                How MAAS erases all disks of a host that is released. It has no default here, since one
                would replace the machines of the clusters that run.
              type: string
              enum: ["", Auto, None, Quick, Secure, SecureOrQuick, Full]
            resourcePool:
              description: The resource pool to take hosts from.
              type: string
            tags:
              description: MAAS tags, all of which a host must have.
              type: array
              items: {type: string}
    - name: hivelocityCredentials
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            The name of a Secret in the Cluster's namespace, with HIVELOCITY_API_KEY. Workers of the
            class hivelocity need it.
          type: string
          minLength: 1
    - name: hivelocityMachine
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Which devices to take and ERASE, and what to install on them. Workers of the class
            hivelocity need it.
          type: object
          required: [image, deviceType, sshKey]
          properties:
            image:
              description: An operating system with cloud-init, such as Ubuntu 24.04.
              type: string
              minLength: 1
            deviceType:
              description: Devices must have the tags caphv-use=allow and caphvlabel:deviceType=THIS.
              type: string
              minLength: 1
            sshKey:
              description: The name of an SSH key in the account.
              type: string
              minLength: 1
    - name: hivelocityInstallScript
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Shell commands that install a container runtime, kubelet and kubeadm, which Hivelocity's
            images lack. They run before kubeadm.
          type: string
    - name: hivelocityInstallOnUbuntu
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Installs containerd and Kubernetes on Hivelocity's Ubuntu, unless there is a
            hivelocityInstallScript. It has no default, since one would replace the machines of the
            clusters that run.
          type: boolean
    - name: kubemarkMachine
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            The hollow nodes. A field that is absent, empty or 0 stays as the class's machine template
            has it.
          type: object
          default: {}
          properties:
            runtime:
              description: Pod for the real kubemark, or InProcess, which needs no image.
              type: string
              enum: [Pod, InProcess, ""]
            numCores:
              description: The Node's capacity of CPU.
              type: integer
              minimum: 0
            memoryCapacity:
              description: The Node's capacity of memory, such as 8Gi.
              type: string
  patches:
    # A patch, because the template of a class that is in use cannot be edited.
    - name: renewCertificates
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/rollout/before
              value: {certificatesExpiryDays: 60}
    - name: proxmoxCluster
      definitions:
        - selector: &cluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: ProxmoxClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom:
                template: 'name: {{ .proxmoxCredentials | quote }}'
    # An empty host would erase the one that Nodeyard fills in.
    - name: endpointHost
      enabledIf: "{{ if .endpointHost }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/controlPlaneEndpoint
              valueFrom:
                template: 'host: {{ .endpointHost | quote }}'
    - name: kubeVIP
      definitions:
        - selector: &controlPlane
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              valueFrom:
                template: |
                  - path: /etc/kubernetes/manifests/kube-vip.yaml
                    owner: root:root
                    permissions: "0600"
                    content: |
                      apiVersion: v1
                      kind: Pod
                      metadata:
                        name: kube-vip
                        namespace: kube-system
                      spec:
                        hostNetwork: true
                        hostAliases:
                          - ip: 127.0.0.1
                            hostnames: [kubernetes]
                        containers:
                          - name: kube-vip
                            image: {{ .kubeVIP.image | quote }}
                            args: [manager]
                            env:
                              - {name: address, value: "{{ `{{ ds.meta_data.control_plane_host }}` }}"}
                              - {name: port, value: "6443"}
                              - {name: vip_interface, value: {{ .kubeVIP.interface | default "" | quote }} }
                              - {name: vip_arp, value: "true"}
                              - {name: cp_enable, value: "true"}
                              - {name: cp_namespace, value: kube-system}
                              - {name: vip_leaderelection, value: "true"}
                              - {name: vip_leaseduration, value: "15"}
                              - {name: vip_renewdeadline, value: "10"}
                              - {name: vip_retryperiod, value: "2"}
                            securityContext:
                              capabilities:
                                add: [NET_ADMIN, NET_RAW]
                            volumeMounts:
                              - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf, readOnly: true}
                        volumes:
                          - name: kubeconfig
                            hostPath:
                              path: /etc/kubernetes/admin.conf
                              type: FileOrCreate
    - name: proxmoxHosts
      enabledIf: "{{ if .proxmoxHosts }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/allowedNodes
              valueFrom: {variable: proxmoxHosts}
    - name: proxmoxIPv4
      enabledIf: "{{ if .proxmoxIPv4 }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/ipv4Config
              valueFrom: {variable: proxmoxIPv4}
    - name: proxmoxDNSServers
      enabledIf: "{{ if .proxmoxDNSServers }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/dnsServers
              valueFrom: {variable: proxmoxDNSServers}
    - name: proxmoxMachine
      definitions:
        - selector: &proxmoxMachines
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: ProxmoxMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass:
                names: [proxmox]
          jsonPatches:
            - op: add
              path: /spec/template/spec/templateID
              valueFrom: {variable: proxmoxMachine.templateID}
    - name: proxmoxMachine.pool
      enabledIf: "{{ if .proxmoxMachine.pool }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/pool
              valueFrom: {variable: proxmoxMachine.pool}
    - name: proxmoxMachine.numSockets
      enabledIf: "{{ if .proxmoxMachine.numSockets }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/numSockets
              valueFrom: {variable: proxmoxMachine.numSockets}
    - name: proxmoxMachine.numCores
      enabledIf: "{{ if .proxmoxMachine.numCores }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/numCores
              valueFrom: {variable: proxmoxMachine.numCores}
    - name: proxmoxMachine.memoryMiB
      enabledIf: "{{ if .proxmoxMachine.memoryMiB }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/memoryMiB
              valueFrom: {variable: proxmoxMachine.memoryMiB}
    - name: proxmoxMachine.bootDisk
      enabledIf: "{{ if .proxmoxMachine.bootDisk }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/disks/bootVolume/disk
              valueFrom: {variable: proxmoxMachine.bootDisk}
    - name: proxmoxMachine.bootDiskGiB
      enabledIf: "{{ if .proxmoxMachine.bootDiskGiB }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/disks/bootVolume/sizeGb
              valueFrom: {variable: proxmoxMachine.bootDiskGiB}
    - name: proxmoxMachine.bridge
      enabledIf: "{{ if .proxmoxMachine.bridge }}true{{ end }}"
      definitions:
        - selector: *proxmoxMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/network/networkDevices/0/bridge
              valueFrom: {variable: proxmoxMachine.bridge}
    - name: proxmoxSSHKeys
      enabledIf: "{{ if .proxmoxSSHKeys }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/users
              valueFrom:
                template: |
                  - name: ops
                    shell: /bin/bash
                    sudo: ALL=(ALL) NOPASSWD:ALL
                    sshAuthorizedKeys: {{ .proxmoxSSHKeys | toJson }}
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass:
                names: [proxmox]
          jsonPatches:
            - op: add
              path: /spec/template/spec/users
              valueFrom:
                template: |
                  - name: ops
                    shell: /bin/bash
                    sudo: ALL=(ALL) NOPASSWD:ALL
                    sshAuthorizedKeys: {{ .proxmoxSSHKeys | toJson }}
    - name: maasMachine
      definitions:
        - selector: &maasMachines
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: MaasMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [maas]
          jsonPatches:
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom:
                template: 'name: {{ .maasCredentials | quote }}'
            - op: add
              path: /spec/template/spec/image
              valueFrom: {variable: maasMachine.image}
    - name: maasMachine.minCPU
      enabledIf: "{{ if .maasMachine.minCPU }}true{{ end }}"
      definitions:
        - selector: *maasMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/minCPU
              valueFrom: {variable: maasMachine.minCPU}
    - name: maasMachine.minMemory
      enabledIf: "{{ if .maasMachine.minMemory }}true{{ end }}"
      definitions:
        - selector: *maasMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/minMemory
              valueFrom: {variable: maasMachine.minMemory}
    - name: maasMachine.diskErase
      enabledIf: "{{ if .maasMachine.diskErase }}true{{ end }}"
      definitions:
        - selector: *maasMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/diskErase
              valueFrom: {variable: maasMachine.diskErase}
    - name: maasMachine.resourcePool
      enabledIf: "{{ if .maasMachine.resourcePool }}true{{ end }}"
      definitions:
        - selector: *maasMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/resourcePool
              valueFrom: {variable: maasMachine.resourcePool}
    - name: maasMachine.tags
      enabledIf: "{{ if .maasMachine.tags }}true{{ end }}"
      definitions:
        - selector: *maasMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/tags
              valueFrom: {variable: maasMachine.tags}
    - name: hivelocityMachine
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [hivelocity]
          jsonPatches:
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom:
                template: 'name: {{ .hivelocityCredentials | quote }}'
            - op: add
              path: /spec/template/spec/imageName
              valueFrom: {variable: hivelocityMachine.image}
            - op: add
              path: /spec/template/spec/deviceSelector/matchLabels/deviceType
              valueFrom: {variable: hivelocityMachine.deviceType}
            - op: add
              path: /spec/template/spec/sshKey
              valueFrom:
                template: 'name: {{ .hivelocityMachine.sshKey | quote }}'
    - name: hivelocityInstallScript
      enabledIf: "{{ if .hivelocityInstallScript }}true{{ end }}"
      definitions:
        - selector: &hivelocityWorkers
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass:
                names: [hivelocity]
          jsonPatches:
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              valueFrom: {variable: hivelocityInstallScript}
    - name: hivelocityInstallOnUbuntu
      enabledIf: "{{ if and .hivelocityInstallOnUbuntu (not .hivelocityInstallScript) }}true{{ end }}"
      definitions:
        - selector: *hivelocityWorkers
          jsonPatches:
            - op: add
              path: /spec/template/spec/files
              value:
                - path: /usr/local/sbin/install-kubernetes
                  owner: root:root
                  permissions: "0700"
                  content: |
                    #!/bin/sh
                    # Installs containerd and one version of Kubernetes, such as v1.34.3, on Ubuntu 20.04 or later.
                    set -eu
                    version=$(echo "$1" | tr -d v)
                    repository='https://pkgs.k8s.io/core:/stable:'/v$(echo "$version" | cut -d. -f1,2)/deb

                    printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
                    modprobe --all overlay br_netfilter
                    printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables >/etc/sysctl.d/90-kubernetes.conf
                    sysctl --load /etc/sysctl.d/90-kubernetes.conf

                    # During a first boot, the network may be late, and unattended upgrades may hold apt's locks.
                    patiently() {
                      for try in $(seq 30); do
                        "$@" && return
                        sleep 10
                      done
                      return 1
                    }
                    export DEBIAN_FRONTEND=noninteractive
                    patiently apt-get --option APT::Update::Error-Mode=any update
                    patiently apt-get --yes install --no-install-recommends ca-certificates curl
                    mkdir -p /etc/apt/keyrings
                    patiently curl --fail --silent --show-error --location --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
                    echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
                    patiently apt-get --option APT::Update::Error-Mode=any update
                    patiently apt-get --yes install --no-install-recommends containerd "kubelet=$version-*" "kubeadm=$version-*" "kubectl=$version-*"
                    # Machines are replaced, never upgraded in place.
                    apt-mark hold containerd kubelet kubeadm kubectl

                    mkdir -p /etc/containerd
                    cat >/etc/containerd/config.toml <<END
                    version = 2
                    [plugins."io.containerd.grpc.v1.cri"]
                    sandbox_image = "$(kubeadm config images list --kubernetes-version "$1" | grep /pause:)"
                    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
                    runtime_type = "io.containerd.runc.v2"
                    options = { SystemdCgroup = true }
                    END
                    systemctl restart containerd
                    systemctl enable containerd kubelet
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              value: /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
    - name: kubemarkMachine.runtime
      enabledIf: "{{ if .kubemarkMachine.runtime }}true{{ end }}"
      definitions:
        - selector: &kubemarkMachines
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: KubemarkMachineTemplate
            matchResources:
              machineDeploymentClass:
                names: [kubemark]
          jsonPatches:
            - op: add
              path: /spec/template/spec/runtime
              valueFrom: {variable: kubemarkMachine.runtime}
    - name: kubemarkMachine.numCores
      enabledIf: "{{ if .kubemarkMachine.numCores }}true{{ end }}"
      definitions:
        - selector: *kubemarkMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/numCores
              valueFrom: {variable: kubemarkMachine.numCores}
    - name: kubemarkMachine.memoryCapacity
      enabledIf: "{{ if .kubemarkMachine.memoryCapacity }}true{{ end }}"
      definitions:
        - selector: *kubemarkMachines
          jsonPatches:
            - op: add
              path: /spec/template/spec/memoryCapacity
              valueFrom: {variable: kubemarkMachine.memoryCapacity}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxClusterTemplate
metadata:
  name: nodeyard-mixed
spec:
  template:
    spec:
      schedulerHints:
        placement: Spread
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: nodeyard-mixed-control-plane
spec:
  template:
    spec:
      rollout:
        strategy:
          type: RollingUpdate
          rollingUpdate:
            maxSurge: 1
      kubeadmConfigSpec:
        initConfiguration:
          nodeRegistration:
            name: "{{ v1.local_hostname }}"
            kubeletExtraArgs:
              - name: provider-id
                value: "{{ ds.meta_data.provider_id }}"
        joinConfiguration:
          nodeRegistration:
            name: "{{ v1.local_hostname }}"
            kubeletExtraArgs:
              - name: provider-id
                value: "{{ ds.meta_data.provider_id }}"
        preKubeadmCommands:
          - swapoff --all
          - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
          # During `kubeadm init`, admin.conf has no rights until the endpoint answers, which it cannot
          # before kube-vip runs. So the first machine lends kube-vip super-admin.conf for that time.
          - >-
            if [ -f /run/kubeadm/kubeadm.yaml ]; then
            sed -i 's|path: /etc/kubernetes/admin.conf|path: /etc/kubernetes/super-admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml; fi
        postKubeadmCommands:
          - >-
            sed -i 's|path: /etc/kubernetes/super-admin.conf|path: /etc/kubernetes/admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata:
  name: nodeyard-mixed-control-plane
spec:
  template:
    spec:
      templateID: 999999999 # Set by a variable.
      numSockets: 1
      numCores: 2
      memoryMiB: 4096
      disks:
        bootVolume: {disk: scsi0, sizeGb: 40}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
      startAtBoot: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: nodeyard-mixed-control-plane
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: nodeyard-mixed-proxmox
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ v1.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxMachineTemplate
metadata:
  name: nodeyard-mixed-proxmox
spec:
  template:
    spec:
      templateID: 999999999 # Set by a variable.
      numSockets: 1
      numCores: 2
      memoryMiB: 4096
      disks:
        bootVolume: {disk: scsi0, sizeGb: 40}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
      startAtBoot: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: nodeyard-mixed-proxmox
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: nodeyard-mixed-maas
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ v1.local_hostname }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachineTemplate
metadata:
  name: nodeyard-mixed-maas
spec:
  template:
    spec:
      image: set-by-a-variable
      minCPU: 2
      minMemory: 4096
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: nodeyard-mixed-maas
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: nodeyard-mixed-hivelocity
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: nodeyard-mixed-hivelocity
spec:
  template:
    spec:
      imageName: set-by-a-variable
      deviceSelector:
        matchLabels:
          deviceType: set-by-a-variable
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: nodeyard-mixed-hivelocity
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: nodeyard-mixed-kubemark
spec:
  template:
    spec:
      # A class must name bootstrap data. A hollow node does not read it.
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: KubemarkMachineTemplate
metadata:
  name: nodeyard-mixed-kubemark
spec:
  template:
    spec:
      runtime: Pod
      numCores: 2
      memoryCapacity: 8Gi
      kubemarkOptions:
        # Pods only seem to run on a hollow node, so it takes only those that tolerate this.
        registerWithTaints:
          - key: nodeyard.io/hollow
            effect: NoSchedule
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: nodeyard-mixed-kubemark
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
