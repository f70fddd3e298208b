apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeyard-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeyard-manager
subjects:
  - kind: ServiceAccount
    name: nodeyard-manager
    namespace: nodeyard-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodeyard-leader-election
  namespace: nodeyard-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodeyard-leader-election
  namespace: nodeyard-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeyard-leader-election
subjects:
  - kind: ServiceAccount
    name: nodeyard-manager
    namespace: nodeyard-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeyard-kubemark
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeyard-kubemark
subjects:
  - kind: ServiceAccount
    name: nodeyard-manager
    namespace: nodeyard-system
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
    name: nodeyard-manager
    namespace: nodeyard-system
