# Apply this in each OpenShift cluster that has pools, not on the hub. It makes the account whose
# token goes into a pool's kubeconfig, with all the rights that Nodeyard needs there.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodeyard-pools
  namespace: openshift-machine-api
---
# The cluster fills in the keys token and ca.crt.
apiVersion: v1
kind: Secret
metadata:
  name: nodeyard-pools-token
  namespace: openshift-machine-api
  annotations:
    kubernetes.io/service-account.name: nodeyard-pools
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodeyard-pools
  namespace: openshift-machine-api
rules:
  - apiGroups: [machine.openshift.io]
    resources: [machinesets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [autoscaling.openshift.io]
    resources: [machineautoscalers]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [machine.openshift.io]
    resources: [machines]
    verbs: [list, watch]
  # Only for old GCP clusters, where a pool leases one character for its name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodeyard-pools
  namespace: openshift-machine-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeyard-pools
subjects:
  - kind: ServiceAccount
    name: nodeyard-pools
    namespace: openshift-machine-api
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeyard-pools
rules:
  - apiGroups: [config.openshift.io]
    resources: [infrastructures]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [autoscaling.openshift.io]
    resources: [clusterautoscalers]
    verbs: [list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeyard-pools
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeyard-pools
subjects:
  - kind: ServiceAccount
    name: nodeyard-pools
    namespace: openshift-machine-api
