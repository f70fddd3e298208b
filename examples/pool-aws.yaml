# 3 to 9 infra machines, with labels and taints, in the sandbox's simulated OpenShift cluster on AWS:
#   clusterctl generate yaml --from examples/pool-aws.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: pool-aws-remote
data:
  # The account of config/remote/rbac.yaml in the OpenShift cluster.
  kubeconfig: ${POOL_AWS_KUBECONFIG_BASE64}
---
apiVersion: v1
kind: Secret
metadata:
  name: pool-aws-credentials
stringData:
  aws_access_key_id: "${POOL_AWS_ACCESS_KEY_ID}"
  aws_secret_access_key: "${POOL_AWS_SECRET_ACCESS_KEY}"
  # The real AWS needs neither this nor the certificate.
  endpoint_url: ${POOL_AWS_ENDPOINT_URL:=""}
data:
  ca.crt: ${POOL_AWS_CA_BASE64:=""}
---
apiVersion: nodeyard.io/v1beta1
kind: RemoteMachinePool
metadata:
  name: pool-aws
spec:
  cluster:
    kubeconfigSecretRef:
      name: pool-aws-remote
    credentialsSecretRef:
      name: pool-aws-credentials
  name: infra
  autoscaling:
    minReplicas: 3
    maxReplicas: 9
  labels:
    node-role.kubernetes.io/infra: ""
  taints:
    - key: node-role.kubernetes.io/infra
      effect: NoSchedule
  platform:
    # With no zones listed, the pool gets a MachineSet in each zone of the region.
    aws:
      type: m6i.2xlarge
      rootVolume:
        size: 200
        type: gp3
      userTags:
        team: platform
