# Clusters on Proxmox VE, whose endpoint kube-vip holds. The flavor proxmox-class makes one.
# docs/reference/other-classes.md describes the variables, and docs/guides/health-checks.md the timeouts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: nodeyard-proxmox
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: ProxmoxClusterTemplate
      name: nodeyard-proxmox
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: nodeyard-proxmox-control-plane
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: ProxmoxMachineTemplate
        name: nodeyard-proxmox-control-plane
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
          name: nodeyard-proxmox-control-plane
  workers:
    machineDeployments:
      - class: proxmox
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-proxmox-worker
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: ProxmoxMachineTemplate
            name: nodeyard-proxmox-worker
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
              name: nodeyard-proxmox-worker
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxClusterTemplate
metadata:
  name: nodeyard-proxmox
spec:
  template:
    spec:
      schedulerHints:
        placement: Spread
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: nodeyard-proxmox-control-plane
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
  name: nodeyard-proxmox-control-plane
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
  name: nodeyard-proxmox-control-plane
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
  name: nodeyard-proxmox-worker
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
  name: nodeyard-proxmox-worker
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
  name: nodeyard-proxmox-worker
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 5m
