apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodeyard-metrics-reader
  namespace: nodeyard-system
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: nodeyard-metrics-reader
  namespace: nodeyard-system
  annotations:
    kubernetes.io/service-account.name: nodeyard-metrics-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeyard-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeyard-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeyard-metrics-reader
subjects:
  - kind: ServiceAccount
    name: nodeyard-metrics-reader
    namespace: nodeyard-system
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: nodeyard
  namespace: nodeyard-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nodeyard
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      # The manager signs its own certificate. That is why the token can do nothing but read metrics.
      tlsConfig:
        insecureSkipVerify: true
      authorization:
        credentials:
          name: nodeyard-metrics-reader
          key: token
