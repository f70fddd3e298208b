# A CRD's own rules cannot do this: they see neither the request nor annotations, so they would also
# refuse the dry run with which a ClusterClass finds out whether a template has changed.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeyard-immutable-templates
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources:
          - hivelocityclustertemplates
          - hivelocitymachinetemplates
          - kubemarkmachinetemplates
          - maasclustertemplates
          - maasmachinetemplates
          - proxmoxclustertemplates
          - proxmoxmachinetemplates
  validations:
    - expression: >-
        object.spec.template.spec == oldObject.spec.template.spec ||
        (has(request.dryRun) && request.dryRun && has(object.metadata.annotations) &&
        'topology.cluster.x-k8s.io/dry-run' in object.metadata.annotations)
      message: "spec.template.spec is immutable: make a new template, and refer to that one"
      reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeyard-immutable-templates
spec:
  policyName: nodeyard-immutable-templates
  validationActions: [Deny]
