# What the machine API's webhook demands of a MachineSet's selector.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machineset-selector
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [machine.openshift.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [machinesets]
  variables:
    - name: labels
      expression: object.?spec.?template.?metadata.?labels.orValue({})
    - name: matchLabels
      expression: object.?spec.?selector.?matchLabels.orValue({})
  validations:
    - expression: oldObject == null || object.?spec.?selector == oldObject.?spec.?selector
      message: "spec.selector: Forbidden: selector is immutable"
    - expression: >-
        variables.matchLabels.all(key, key in variables.labels && variables.labels[key] == variables.matchLabels[key]) &&
        object.?spec.?selector.?matchExpressions.orValue([]).all(e, (e.operator in ['In', 'Exists']) ==
          (e.key in variables.labels && (e.operator in ['Exists', 'DoesNotExist'] || variables.labels[e.key] in e.?values.orValue([]))))
      message: "spec.template.metadata.labels: Invalid value: `selector` does not match template `labels`"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machineset-selector
spec:
  policyName: machineset-selector
  validationActions: [Deny]
