# A cluster on devices that you already rent from Hivelocity. It uses, and ERASES, those that have
# the tags caphv-use=allow and caphvlabel:deviceType=TYPE, for the two DEVICE_TYPE variables.
#
# Hivelocity's stock images have no Kubernetes. Before you apply this, add commands to both lists of
# preKubeadmCommands that install a container runtime, kubelet and kubeadm.
#
# CONTROL_PLANE_ENDPOINT_HOST is a load balancer or DNS name of yours that leads to the control
# plane. Without it, the endpoint is the first control-plane machine's address, which is not highly
# available and does not survive an upgrade.
#
# A reload takes about 17 minutes. If you add a MachineHealthCheck, raise its
# nodeStartupTimeoutSeconds from the default of 10 minutes to, say, 3600.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-hivelocity
  labels:
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  HIVELOCITY_API_KEY: "${HIVELOCITY_API_KEY}"
  # Hivelocity's own API needs neither this nor the certificate.
  HIVELOCITY_API_URL: ${HIVELOCITY_API_URL:=""}
data:
  HIVELOCITY_CA_CERT: ${HIVELOCITY_CA_CERT_BASE64:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: HivelocityCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  credentialsRef:
    name: ${CLUSTER_NAME}-hivelocity
  controlPlaneEndpoint:
    host: ${CONTROL_PLANE_ENDPOINT_HOST:=""}
    port: 6443
  controlPlaneRegion: "${HIVELOCITY_REGION}"
  sshKey:
    name: "${HIVELOCITY_SSH_KEY}"
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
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
      # Install a container runtime, kubelet and kubeadm here.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      imageName: "${HIVELOCITY_IMAGE}"
      deviceSelector:
        matchLabels:
          deviceType: "${HIVELOCITY_CONTROL_PLANE_DEVICE_TYPE}"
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
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      failureDomain: "${HIVELOCITY_REGION}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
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
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "{{ ds.meta_data.provider_id }}"
      preKubeadmCommands:
        - swapoff --all
        - sed -i '/[[:space:]]swap[[:space:]]/d' /etc/fstab
        # Install a container runtime, kubelet and kubeadm here.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      imageName: "${HIVELOCITY_IMAGE}"
      deviceSelector:
        matchLabels:
          deviceType: "${HIVELOCITY_WORKER_DEVICE_TYPE}"
