# Clusters on MAAS. The flavor maas-class makes one.
# docs/reference/other-classes.md describes the variables, and docs/guides/health-checks.md the timeouts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: nodeyard-maas
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: MaasClusterTemplate
      name: nodeyard-maas
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: nodeyard-maas-control-plane
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: MaasMachineTemplate
        name: nodeyard-maas-control-plane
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
          name: nodeyard-maas-control-plane
  workers:
    machineDeployments:
      - class: maas
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: nodeyard-maas-worker
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: MaasMachineTemplate
            name: nodeyard-maas-worker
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
              name: nodeyard-maas-worker
  variables:
    - name: endpointHost
      required: false
      schema:
        openAPIV3Schema:
          description: >-
            A load balancer or DNS name of yours. By default Nodeyard keeps a DNS record in MAAS, which
            needs an admin's key. It cannot be changed.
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
    - name: maasCredentials
      required: true
      schema:
        openAPIV3Schema:
          description: >-
            The name of a Secret in the Cluster's namespace, with MAAS_ENDPOINT and MAAS_API_KEY.
          type: string
          minLength: 1
    - name: maasDNSDomain
      required: false
      schema:
        openAPIV3Schema:
          description: The MAAS domain for the control plane's DNS record. It cannot be changed.
          type: string
          minLength: 1
          default: maas
    - name: maasZones
      required: false
      schema:
        openAPIV3Schema:
          description: The MAAS zones over which the control plane is spread.
          type: array
          items: {type: string}
    - name: maasMachine
      required: true
      schema:
        openAPIV3Schema:
          description: >-
            Which hosts to take, and what to install on them. A field that is absent, empty or 0 stays
            as the class's machine template has it.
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
    - name: maasCluster
      definitions:
        - selector: &cluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: MaasClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom:
                template: 'name: {{ .maasCredentials | quote }}'
            - op: add
              path: /spec/template/spec/dnsDomain
              valueFrom: {variable: maasDNSDomain}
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
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/rollout/strategy/rollingUpdate/maxSurge
              value: 0
    - name: maasZones
      enabledIf: "{{ if .maasZones }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/failureDomains
              valueFrom: {variable: maasZones}
    - name: maasMachine
      definitions:
        - selector: &maasMachines
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: MaasMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass:
                names: [maas]
          jsonPatches:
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasClusterTemplate
metadata:
  name: nodeyard-maas
spec:
  template:
    spec:
      dnsDomain: maas
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: nodeyard-maas-control-plane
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
  name: nodeyard-maas-control-plane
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
  name: nodeyard-maas-control-plane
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
  name: nodeyard-maas-worker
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
  name: nodeyard-maas-worker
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
  name: nodeyard-maas-worker
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
