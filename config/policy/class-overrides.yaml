# This refuses a group's override that would not do what it says, which no patch of a class can see. `nodeyard doctor` has
# the same two rules:
#
# - In the earlier classes, one variable holds all settings of a machine, and an override replaces all of them.
# - In the classes nodeyard-on-*, some variables are about the whole cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeyard-class-overrides
spec:
  # The kind is Cluster API's, and so is the judgement of a Cluster that these expressions cannot read.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        operations: [CREATE, UPDATE]
        resources: [clusters]
  matchConditions:
    - name: our-class
      expression: >-
        object.?spec.?topology.?classRef.?name.orValue('') in
        ['nodeyard-proxmox', 'nodeyard-maas', 'nodeyard-mixed', 'nodeyard-on-proxmox', 'nodeyard-on-maas']
    - name: not-moved-or-restored
      expression: request.operation == 'UPDATE' || !has(object.spec.infrastructureRef)
  variables:
    # These decide where a machine runs, or what is erased.
    - name: fields
      expression: "{'proxmoxMachine': ['pool', 'bridge'], 'maasMachine': ['resourcePool', 'tags', 'diskErase']}"
    - name: losses
      expression: >-
        [object, oldObject].map(cluster, cluster == null || !has(cluster.spec.topology) ? [''] :
        (cluster.spec.topology.?workers.?machineDeployments.orValue([]) + [cluster.spec.topology.?controlPlane.orValue({})]).map(group,
        group.?variables.?overrides.orValue([]).filter(own, own.name in variables.fields).map(own,
        cluster.spec.topology.?variables.orValue([]).filter(shared, shared.name == own.name).map(shared,
        variables.fields[own.name].filter(field, field in shared.value && !(field in own.value) &&
        size(shared.value[field]) > 0 && !(shared.value[field] in ['vmbr0', 'Auto'])).map(field,
        (has(group.name) ? 'the group ' + group.name : 'the control plane') + ' would lose ' + own.name + '.' + field + ';'
        ).join()).join()).join()).join().split(';'))
    # A cluster that already runs without a field can still be edited.
    - name: added
      expression: variables.losses[0].filter(loss, !(loss in variables.losses[1]))
    - name: clusterWide
      expression: >-
        !object.spec.topology.classRef.name.startsWith('nodeyard-on-') ? [] :
        ['endpointHost', 'kubeVIP', 'kubeVIPImage', 'kubeVIPInterface', 'cni', 'cniChecksum', 'kubeProxy', 'controlPlaneRunsWorkloads',
        'controlPlaneMaxSurge', 'imageRepository', 'apiServerCertSANs', 'apiServerArgs', 'apiServerVolumes', 'controllerManagerArgs',
        'schedulerArgs', 'etcdArgs', 'proxmoxIPv4', 'proxmoxIPv6', 'proxmoxZones', 'maasDNSDomain', 'maasZones',
        'proxmoxCredentials', 'maasCredentials', 'proxmoxHosts', 'proxmoxDNSServers'].filter(name,
        (object.spec.topology.?workers.?machineDeployments.orValue([]) + [object.spec.topology.?controlPlane.orValue({})]).exists(group,
        group.?variables.?overrides.orValue([]).exists(own, own.name == name)))
  validations:
    - expression: size(variables.clusterWide) == 0
      messageExpression: >-
        variables.clusterWide[0] + ' is about the whole cluster, so no group can override it: move it to spec.topology.variables'
      reason: Invalid
    - expression: size(variables.added) == 0
      messageExpression: >-
        'an override replaces the whole variable, so ' + variables.added.join(', and ') +
        ': repeat that field in the override, or leave it empty there if the group is to go without'
      reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeyard-class-overrides
spec:
  policyName: nodeyard-class-overrides
  validationActions: [Deny]
