# Clusters on devices that you already rent from Hivelocity. The flavor hivelocity-class makes one.
# docs/reference/other-classes.md describes the variables, and docs/guides/health-checks.md the timeouts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: nodeyard-hivelocity
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: HivelocityClusterTemplate
      name: nodeyard-hivelocity
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: nodeyard-hivelocity-control-plane
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: HivelocityMachineTemplate
        name: nodeyard-hivelocity-control-plane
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
          name: nodeyard-hivelocity-control-plane
  workers:
    machineDeployments:
      - class: hivelocity
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-hivelocity-worker
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityMachineTemplate
            name: nodeyard-hivelocity-worker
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
              name: nodeyard-hivelocity-worker
  variables:
    - name: endpointHost
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            A load balancer or DNS name of yours. Without one, the endpoint is the first control-plane
            machine's address, and that machine cannot be replaced or upgraded. It cannot be changed.
          type: string
    - name: controlPlaneMaxSurge
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            With 1, a rollout of the control plane needs a spare host. With 0, each machine goes before
            its successor comes, if there are three or more.
          type: integer
          enum: [0, 1]
          default: 1
    - name: hivelocityCredentials
      required: true
      schema:
        openAPIV3Schema:
          description: The name of a Secret in the Cluster's namespace, with HIVELOCITY_API_KEY.
          type: string
          minLength: 1
    - name: hivelocityRegion
      required: true
      schema:
        openAPIV3Schema:
          description: >-
            The control plane's location, such as LAX2. Workers name theirs as failureDomain.
          type: string
          minLength: 1
    - name: hivelocityMachine
      required: true
      schema:
        openAPIV3Schema:
          description: Which devices to take and ERASE, and what to install on them.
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
    - name: hivelocityHostReuse
      required: false
      schema:
        openAPIV3Schema:
          description: Whether a group's new machines take over its old ones' devices and Node names.
          type: boolean
    - name: hivelocityInstallScript
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            Shell commands that install a container runtime, kubelet and kubeadm, which Hivelocity's
            images lack. They run before kubeadm, in place of the class's own commands for Ubuntu.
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
  patches:
    # A patch, because the template of a class that is in use cannot be edited.
    # Renewing replaces machines, which a cluster whose endpoint is one of them does not survive.
    - name: renewCertificates
      enabledIf: "{{ if .endpointHost }}true{{ end }}"
      definitions:
        - selector: &controlPlane
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/rollout/before
              value: {certificatesExpiryDays: 60}
    - name: hivelocityCluster
      definitions:
        - selector: &cluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom:
                template: 'name: {{ .hivelocityCredentials | quote }}'
            - op: add
              path: /spec/template/spec/controlPlaneRegion
              valueFrom: {variable: hivelocityRegion}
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
    # Cluster API refuses 0 for fewer than three replicas.
    - name: controlPlaneMaxSurge
      enabledIf: "{{ if and (not .controlPlaneMaxSurge) (ge (int .builtin.controlPlane.replicas) 3) }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/rollout/strategy/rollingUpdate/maxSurge
              value: 0
    - name: hivelocityMachine
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass:
                names: [hivelocity]
          jsonPatches:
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
    - name: hivelocityHostReuse
      enabledIf: "{{ if .hivelocityHostReuse }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HivelocityMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass:
                names: [hivelocity]
          jsonPatches:
            - op: add
              path: /spec/template/spec/hostReuse
              value: true
    - name: hivelocityInstallScript
      enabledIf: "{{ if .hivelocityInstallScript }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands/-
              valueFrom: {variable: hivelocityInstallScript}
        - selector: &workers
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
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              value: &installFiles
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
              path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands/-
              value: /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
        - selector: *workers
          jsonPatches:
            - op: add
              path: /spec/template/spec/files
              value: *installFiles
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              value: /usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityClusterTemplate
metadata:
  name: nodeyard-hivelocity
spec:
  template:
    spec:
      controlPlaneRegion: set-by-a-variable
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: nodeyard-hivelocity-control-plane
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
            name: "{{ ds.meta_data.local_hostname }}"
            kubeletExtraArgs:
              - name: provider-id
                value: "{{ ds.meta_data.provider_id }}"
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
  name: nodeyard-hivelocity-control-plane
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
  name: nodeyard-hivelocity-control-plane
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
  name: nodeyard-hivelocity-worker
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
  name: nodeyard-hivelocity-worker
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
  name: nodeyard-hivelocity-worker
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
