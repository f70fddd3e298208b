# These have only the fields that the stand-in acts on, and rolloutStrategy. The label is the contract that each kind keeps.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: talosconfigs.bootstrap.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta1: v1alpha3}
spec:
  group: bootstrap.cluster.x-k8s.io
  names: {kind: TalosConfig, plural: talosconfigs}
  scope: Namespaced
  versions:
    - name: v1alpha3
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: CONFIG_SPEC
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: talosconfigtemplates.bootstrap.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta1: v1alpha3}
spec:
  group: bootstrap.cluster.x-k8s.io
  names: {kind: TalosConfigTemplate, plural: talosconfigtemplates}
  scope: Namespaced
  versions:
    - name: v1alpha3
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                template:
                  type: object
                  properties:
                    spec: CONFIG_SPEC
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taloscontrolplanes.controlplane.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta1: v1alpha3}
spec:
  group: controlplane.cluster.x-k8s.io
  names: {kind: TalosControlPlane, plural: taloscontrolplanes}
  scope: Namespaced
  versions:
    - name: v1alpha3
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [version, infrastructureTemplate, controlPlaneConfig]
              properties:
                replicas: {type: integer, default: 1}
                version: {type: string}
                rolloutStrategy: {type: object, x-kubernetes-preserve-unknown-fields: true}
                infrastructureTemplate:
                  type: object
                  properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}
                controlPlaneConfig:
                  type: object
                  properties:
                    controlplane: CONFIG_SPEC
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
