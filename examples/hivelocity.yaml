# One control-plane machine and two workers on the sandbox's simulated Hivelocity:
#   clusterctl generate yaml --from examples/hivelocity.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: hivelocity-credentials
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
  name: hivelocity
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["192.168.0.0/16"]
    services:
      cidrBlocks: ["10.96.0.0/12"]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: hivelocity-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: HivelocityCluster
    name: hivelocity
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityCluster
metadata:
  name: hivelocity
spec:
  credentialsRef:
    name: hivelocity-credentials
  # There is no host, so the endpoint is the first control-plane machine's device. That is not
  # highly available: for a cluster that is to last, name a load balancer or a DNS record.
  controlPlaneEndpoint:
    port: 6443
  controlPlaneRegion: LAX2
  sshKey:
    name: "${HIVELOCITY_SSH_KEY}"
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: hivelocity-control-plane
spec:
  replicas: 1
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: hivelocity-control-plane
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
      # Hivelocity's images have no Kubernetes: on real devices, install it here.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: hivelocity-control-plane
spec:
  # Hivelocity does not tell a device's size, which an autoscaler needs.
  capacity: {cpu: 8, memory: 32Gi}
  template:
    spec:
      imageName: Ubuntu 24.04
      # Of the devices with the tag caphv-use=allow, those with caphvlabel:deviceType=general.
      deviceSelector:
        matchLabels:
          deviceType: general
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: hivelocity-md-0
spec:
  clusterName: hivelocity
  replicas: 2
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: hivelocity
  template:
    spec:
      clusterName: hivelocity
      version: ${KUBERNETES_VERSION}
      failureDomain: LAX2
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: hivelocity-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: HivelocityMachineTemplate
        name: hivelocity-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: hivelocity-md-0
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
        # Hivelocity's images have no Kubernetes: on real devices, install it here.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HivelocityMachineTemplate
metadata:
  name: hivelocity-md-0
spec:
  # Hivelocity does not tell a device's size, which an autoscaler needs.
  capacity: {cpu: 8, memory: 32Gi}
  template:
    spec:
      imageName: Ubuntu 24.04
      deviceSelector:
        matchLabels:
          deviceType: general
