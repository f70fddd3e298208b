apiVersion: v1
kind: Namespace
metadata:
  name: nodeyard-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodeyard-manager
  namespace: nodeyard-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodeyard-manager
  namespace: nodeyard-system
  labels:
    app.kubernetes.io/name: nodeyard
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: nodeyard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodeyard
    spec:
      serviceAccountName: nodeyard-manager
      # Long enough for the manager to hear the answers to its calls in flight.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      containers:
        - name: manager
          # No image is published. `make release` builds one, and manifests that name it.
          image: nodeyard.invalid/nodeyard:dev
          command: [/nodeyard-manager]
          args: [--leader-elect]
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
          ports:
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
