# Four machines in the sandbox's simulated OpenShift cluster on Azure:
#   clusterctl generate yaml --from examples/pool-azure.yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: pool-azure-remote
data:
  # The account of config/remote/rbac.yaml in the OpenShift cluster.
  kubeconfig: ${POOL_AZURE_KUBECONFIG_BASE64}
---
apiVersion: v1
kind: Secret
metadata:
  name: pool-azure-credentials
data:
  osServicePrincipal.json: ${POOL_AZURE_SERVICE_PRINCIPAL_BASE64}
  # The real Azure needs no certificate.
  ca.crt: ${POOL_AZURE_CA_BASE64:=""}
---
apiVersion: nodeyard.io/v1beta1
kind: RemoteMachinePool
metadata:
  name: pool-azure
spec:
  cluster:
    kubeconfigSecretRef:
      name: pool-azure-remote
    credentialsSecretRef:
      name: pool-azure-credentials
  name: batch
  replicas: 4
  labels:
    example.com/workload: batch
  platform:
    # With no zones listed, the machines are spread over those that offer the size: 2, 1 and 1.
    azure:
      type: Standard_D8s_v3
      osDisk:
        diskSizeGB: 256
        diskType: StandardSSD_LRS
