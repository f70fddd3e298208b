# A cluster on MAAS whose API endpoint is a virtual IP that kube-vip holds. It needs no admin's key.
# Reserve CONTROL_PLANE_ENDPOINT_IP in MAAS, in a subnet of the control-plane hosts.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-maas
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  MAAS_ENDPOINT: "${MAAS_ENDPOINT}"
  MAAS_API_KEY: |-
    ${MAAS_API_KEY}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MaasCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-maas
  dnsDomain: "${MAAS_DNS_DOMAIN:=maas}"
  controlPlaneEndpoint:
    host: "${CONTROL_PLANE_ENDPOINT_IP}"
    port: 6443
  # Each part of "${MAAS_ZONES:= }" between commas becomes one item of plain text.
  failureDomains: ${MAAS_ZONES/${MAAS_ZONES:=-}/
    - |- #} []
      ${MAAS_ZONES//,/
    - |-
      }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  # Without a spare host, use 0, which needs three replicas or more.
  rollout:
    before:
      certificatesExpiryDays: 60
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${CONTROL_PLANE_MAX_SURGE:=1}
  machineTemplate:
    spec:
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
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
      # During `kubeadm init`, admin.conf has no rights until the endpoint answers, which it cannot
      # before kube-vip runs. So the first machine lends kube-vip super-admin.conf for that time.
      - >-
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
        sed -i 's|path: /etc/kubernetes/admin.conf|path: /etc/kubernetes/super-admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml; fi
    postKubeadmCommands:
      - >-
        sed -i 's|path: /etc/kubernetes/super-admin.conf|path: /etc/kubernetes/admin.conf|' /etc/kubernetes/manifests/kube-vip.yaml
    files:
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
                image: "${KUBE_VIP_IMAGE}"
                args: [manager]
                env:
                  - {name: address, value: "${CONTROL_PLANE_ENDPOINT_IP}"}
                  - {name: port, value: "6443"}
                  - {name: vip_interface, value: !!str ${KUBE_VIP_INTERFACE:=""}}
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
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      image: |-
        ${CONTROL_PLANE_MACHINE_IMAGE}
      minCPU: ${CONTROL_PLANE_MACHINE_MINCPU:=2}
      minMemory: ${CONTROL_PLANE_MACHINE_MINMEMORY:=4096}
      # MAAS erases every disk of a host that is released, data disks too.
      diskErase: ${CONTROL_PLANE_DISK_ERASE:=Secure}
      resourcePool: |-
        ${CONTROL_PLANE_MACHINE_RESOURCEPOOL:= }
      # Each part of "${CONTROL_PLANE_MACHINE_TAG:= }" between commas becomes one item of plain text.
      tags: ${CONTROL_PLANE_MACHINE_TAG/${CONTROL_PLANE_MACHINE_TAG:=-}/
        - |- #} []
          ${CONTROL_PLANE_MACHINE_TAG//,/
        - |-
          }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: ${CLUSTER_NAME}
  # Each worker goes before its successor comes, so that no spare host is needed.
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${WORKER_MAX_SURGE:=0}
        maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=1}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      deletion:
        nodeDrainTimeoutSeconds: ${NODE_DRAIN_TIMEOUT_SECONDS:=0}
        nodeDeletionTimeoutSeconds: 120
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MaasMachineTemplate
        name: ${CLUSTER_NAME}-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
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
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      image: |-
        ${WORKER_MACHINE_IMAGE}
      minCPU: ${WORKER_MACHINE_MINCPU:=2}
      minMemory: ${WORKER_MACHINE_MINMEMORY:=4096}
      # Auto erases a host with one disk, and spares one with more. Secure erases data disks too.
      diskErase: ${WORKER_DISK_ERASE:=Auto}
      resourcePool: |-
        ${WORKER_MACHINE_RESOURCEPOOL:= }
      # Each part of "${WORKER_MACHINE_TAG:= }" between commas becomes one item of plain text.
      tags: ${WORKER_MACHINE_TAG/${WORKER_MACHINE_TAG:=-}/
        - |- #} []
          ${WORKER_MACHINE_TAG//,/
        - |-
          }
---
# An unhealthy machine is rebooted once, and then replaced. docs/guides/health-checks.md explains the times.
# A Node without a CNI is not Ready, so install one within 30 minutes.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchExpressions:
      - {key: cluster.x-k8s.io/control-plane, operator: Exists}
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
      name: ${CLUSTER_NAME}-control-plane
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: ${CLUSTER_NAME}-md-0
  checks:
    nodeStartupTimeoutSeconds: 7200
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 600}
      - {type: Ready, status: "False", timeoutSeconds: 1800}
    unhealthyMachineConditions:
      - {type: InfrastructureReady, status: "False", timeoutSeconds: 14400}
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: ${WORKER_MAX_UNHEALTHY:=2}
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: RebootRemediationTemplate
      name: ${CLUSTER_NAME}-md-0
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: 15m
