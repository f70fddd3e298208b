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
  variables:
    - name: after
      expression: object.spec.template.spec
    - name: before
      expression: oldObject.spec.template.spec
    # `nodeyard takeover` corrects an imageName that the earlier provider ignored, and can undo that.
    - name: takeover
      expression: >-
        request.resource.resource == 'hivelocitymachinetemplates' &&
        size(variables.after) == size(variables.before) &&
        variables.before.all(key, key == 'imageName' || (key in variables.after && variables.after[key] == variables.before[key])) &&
        [[object, oldObject], [oldObject, object]].exists(pair,
        pair[0].spec.template.spec.imageName == 'Ubuntu 20.x' &&
        !pair[1].metadata.?annotations[?'nodeyard.io/image-name-before-takeover'].hasValue() &&
        pair[0].metadata.?annotations[?'nodeyard.io/image-name-before-takeover'].orValue('') == pair[1].spec.template.spec.imageName)
    # Nodeyard does not serve these kinds at v1alpha1. `nodeyard takeover` converts templates at that version.
    - name: converting
      expression: request.resource.version == 'v1alpha1' && request.resource.resource.startsWith('proxmox')
  validations:
    - expression: >-
        variables.after == variables.before || variables.takeover || variables.converting ||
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
