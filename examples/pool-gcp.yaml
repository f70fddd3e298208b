# Three machines in the sandbox's simulated OpenShift cluster on GCP:
#   clusterctl generate yaml --from examples/pool-gcp.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: pool-gcp-remote
data:
  # The account of config/remote/rbac.yaml in the OpenShift cluster.
  # POOL_GCP_OLD_KUBECONFIG_BASE64 leads to a cluster that has one character for a pool's name.
  kubeconfig: ${POOL_GCP_KUBECONFIG_BASE64}
---
apiVersion: v1
kind: Secret
metadata:
  name: pool-gcp-credentials
stringData:
  # The real GCP needs neither this nor the certificate.
  endpoint_url: ${POOL_GCP_ENDPOINT_URL:=""}
data:
  ca.crt: ${POOL_GCP_CA_BASE64:=""}
  osServiceAccount.json: ${POOL_GCP_SERVICE_ACCOUNT_BASE64}
---
apiVersion: nodeyard.io/v1beta1
kind: RemoteMachinePool
metadata:
  name: pool-gcp
spec:
  cluster:
    kubeconfigSecretRef:
      name: pool-gcp-remote
    credentialsSecretRef:
      name: pool-gcp-credentials
  name: web
  replicas: 3
  machineLabels:
    example.com/cost-center: web
  platform:
    # With no zones listed, the pool gets a MachineSet in each zone of the region.
    gcp:
      type: n2-standard-8
      osDisk:
        diskSizeGB: 200
        diskType: pd-balanced
      secureBoot: Enabled
      tags: [web]
