apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: remotemachinepools.nodeyard.io
spec:
  group: nodeyard.io
  names:
    categories:
    - nodeyard
    kind: RemoteMachinePool
    listKind: RemoteMachinePoolList
    plural: remotemachinepools
    shortNames:
    - rmp
    singular: remotemachinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.infrastructureName
      name: Cluster
      type: string
    - jsonPath: .spec.name
      name: Pool
      type: string
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.readyReplicas
      name: Running
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.zones
      name: Zones
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: RemoteMachinePool keeps one MachineSet for each zone in an OpenShift
          cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RemoteMachinePoolSpec has the fields of Hive's MachinePool.
            properties:
              adoptExisting:
                description: |-
                  adoptExisting lets the pool take over MachineSets that have the names that it would give its
                  own, and the MachineAutoscalers of its sets.
                type: boolean
              adoptMachineSets:
                description: |-
                  adoptMachineSets names further MachineSets to take over, with their MachineAutoscalers. Each
                  keeps its name, and serves its zone.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              autoscaling:
                description: autoscaling leaves the number of machines to the cluster's
                  autoscaler.
                properties:
                  maxReplicas:
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  minReplicas:
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                required:
                - maxReplicas
                - minReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas must not be above maxReplicas
                  rule: self.minReplicas <= self.maxReplicas
              cluster:
                description: cluster names the Secrets that lead to the OpenShift
                  cluster and its cloud.
                properties:
                  credentialsSecretRef:
                    description: |-
                      credentialsSecretRef names a Secret with the cloud's credentials, in Hive's format. A pool that
                      lists its zones needs none on GCP, nor on AWS if it lists no subnets and each zone has workers.
                    properties:
                      name:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  kubeconfigSecretRef:
                    description: kubeconfigSecretRef names a Secret with a self-contained
                      kubeconfig under the key kubeconfig.
                    properties:
                      name:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - kubeconfigSecretRef
                type: object
              clusterDeploymentRef:
                description: clusterDeploymentRef names a Hive ClusterDeployment in
                  this namespace, which is only read.
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: |-
                  deletionPolicy says what becomes of the MachineSets when the pool is deleted. By default those
                  that it made are deleted, and those that it adopted stay. Delete deletes both, also when their
                  zone is dropped, and Orphan leaves both.
                enum:
                - Delete
                - Orphan
                type: string
              ignoreWorkerSecurity:
                description: |-
                  ignoreWorkerSecurity makes new MachineSets without the security settings of the cluster's
                  workers, such as IMDSv2, disk encryption keys, Secure Boot and confidential computing.
                type: boolean
              labels:
                additionalProperties:
                  type: string
                description: labels are for the Nodes of new machines.
                maxProperties: 256
                type: object
              machineLabels:
                additionalProperties:
                  type: string
                description: machineLabels are for new Machines. Keys that OpenShift
                  selects Machines by are ignored.
                maxProperties: 256
                type: object
              name:
                description: name goes into the names of the MachineSets. No two pools
                  of a cluster may share it.
                maxLength: 58
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'the names master and w are reserved: choose another'
                  rule: self != 'master' && self != 'w'
                - message: 'name is immutable: create another pool'
                  rule: self == oldSelf
              platform:
                description: platform describes the machines. Only its zones and subnets
                  can be changed.
                properties:
                  aws:
                    description: AWSPlatform describes EC2 instances.
                    properties:
                      additionalSecurityGroupIDs:
                        description: additionalSecurityGroupIDs are added to the workers'
                          groups.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      amiID:
                        description: amiID is by default the workers' image.
                        maxLength: 64
                        type: string
                      metadataService:
                        description: AWSMetadataService configures the instance metadata
                          service.
                        properties:
                          authentication:
                            description: authentication is Required to allow only
                              IMDSv2. By default it is the workers'.
                            enum:
                            - Required
                            - Optional
                            type: string
                        type: object
                      rootVolume:
                        description: AWSRootVolume is an EBS volume. It is always
                          encrypted.
                        properties:
                          iops:
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          kmsKeyARN:
                            description: kmsKeyARN is by default the workers' key,
                              else the account's key for EBS.
                            maxLength: 2048
                            type: string
                          size:
                            description: size is in GiB. With 0 it is the image's.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          type:
                            description: type is the volume type, such as gp3.
                            maxLength: 32
                            minLength: 1
                            type: string
                        required:
                        - size
                        - type
                        type: object
                      spotMarketOptions:
                        description: spotMarketOptions asks for spot instances, also
                          if it is empty.
                        properties:
                          maxPrice:
                            description: maxPrice is in dollars an hour. By default
                              it is the on-demand price.
                            maxLength: 32
                            type: string
                        type: object
                      subnets:
                        description: |-
                          subnets are the IDs of one subnet for each zone, or of a private and a public one for each.
                          By default the workers' are used. A set keeps the subnet that it was made with.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      type:
                        description: type is the instance type, such as m6i.xlarge.
                        maxLength: 255
                        minLength: 1
                        type: string
                      userTags:
                        additionalProperties:
                          description: AWSTagValue is the value of a tag.
                          maxLength: 256
                          type: string
                        description: userTags are added to the cluster's tags, and
                          win over them.
                        maxProperties: 50
                        type: object
                      zones:
                        description: zones are by default the region's availability
                          zones. The first ones get the odd replicas.
                        items:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: 'a zone is listed twice: remove the duplicate'
                          rule: self.all(zone, self.exists_one(other, other == zone))
                    required:
                    - rootVolume
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: list zones, and one subnet for each of them, or a private
                        and a public one for each
                      rule: '!has(self.subnets) || size(self.subnets) == 0 || (has(self.zones)
                        && (size(self.subnets) == size(self.zones) || size(self.subnets)
                        == 2 * size(self.zones)))'
                    - message: 'type cannot be changed, since a MachineSet keeps its
                        provider spec: create another pool'
                      rule: self.type == oldSelf.type
                    - message: 'rootVolume cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: self.rootVolume == oldSelf.rootVolume
                    - message: 'spotMarketOptions cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: has(self.spotMarketOptions) == has(oldSelf.spotMarketOptions)
                        && (!has(self.spotMarketOptions) || self.spotMarketOptions
                        == oldSelf.spotMarketOptions)
                    - message: 'metadataService cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: has(self.metadataService) == has(oldSelf.metadataService)
                        && (!has(self.metadataService) || self.metadataService ==
                        oldSelf.metadataService)
                    - message: 'additionalSecurityGroupIDs cannot be changed, since
                        a MachineSet keeps its provider spec: create another pool'
                      rule: '(has(self.additionalSecurityGroupIDs) && has(oldSelf.additionalSecurityGroupIDs)
                        ? self.additionalSecurityGroupIDs == oldSelf.additionalSecurityGroupIDs
                        : (!has(self.additionalSecurityGroupIDs) || size(self.additionalSecurityGroupIDs)
                        == 0) && (!has(oldSelf.additionalSecurityGroupIDs) || size(oldSelf.additionalSecurityGroupIDs)
                        == 0))'
                    - message: 'userTags cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: '(has(self.userTags) && has(oldSelf.userTags) ? self.userTags
                        == oldSelf.userTags : (!has(self.userTags) || size(self.userTags)
                        == 0) && (!has(oldSelf.userTags) || size(oldSelf.userTags)
                        == 0))'
                    - message: 'amiID cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: '(has(self.amiID) && has(oldSelf.amiID) ? self.amiID ==
                        oldSelf.amiID : (!has(self.amiID) || size(self.amiID) == 0)
                        && (!has(oldSelf.amiID) || size(oldSelf.amiID) == 0))'
                  azure:
                    description: AzurePlatform describes Azure virtual machines.
                    properties:
                      computeSubnet:
                        description: computeSubnet is by default the workers'.
                        maxLength: 255
                        type: string
                      networkResourceGroupName:
                        description: networkResourceGroupName is that of virtualNetwork,
                          and counts only with it.
                        maxLength: 255
                        type: string
                      osDisk:
                        description: AzureOSDisk is a managed disk.
                        properties:
                          diskEncryptionSet:
                            description: diskEncryptionSet is by default the workers'.
                            properties:
                              name:
                                maxLength: 255
                                minLength: 1
                                type: string
                              resourceGroup:
                                maxLength: 255
                                minLength: 1
                                type: string
                              subscriptionId:
                                description: subscriptionId is by default that of
                                  the credentials.
                                maxLength: 64
                                type: string
                            required:
                            - name
                            - resourceGroup
                            type: object
                          diskSizeGB:
                            format: int32
                            maximum: 2147483647
                            minimum: 1
                            type: integer
                          diskType:
                            description: diskType is by default Premium_LRS.
                            enum:
                            - Standard_LRS
                            - Premium_LRS
                            - StandardSSD_LRS
                            type: string
                        required:
                        - diskSizeGB
                        type: object
                      osImage:
                        description: osImage is a marketplace image. By default the
                          workers' image is used.
                        properties:
                          offer:
                            maxLength: 255
                            minLength: 1
                            type: string
                          plan:
                            description: plan is by default WithPurchasePlan.
                            enum:
                            - WithPurchasePlan
                            - NoPurchasePlan
                            type: string
                          publisher:
                            maxLength: 255
                            minLength: 1
                            type: string
                          sku:
                            maxLength: 255
                            minLength: 1
                            type: string
                          version:
                            maxLength: 255
                            minLength: 1
                            type: string
                        required:
                        - offer
                        - publisher
                        - sku
                        - version
                        type: object
                      osImageID:
                        description: |-
                          osImageID is an image's resource ID, or publisher:offer:sku:version of one without a purchase plan.
                          It wins over osImage.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: give a resource ID that starts with /subscriptions/
                            or /resourceGroups/, or publisher:offer:sku:version
                          rule: self == '' || self.matches('(?i)^(/subscriptions/[^/]+)?/resourceGroups/.+$')
                            || self.matches('^[^:/]+(:[^:/]+){3}$')
                      outboundType:
                        description: outboundType is UserDefinedRouting to keep the
                          machines off the public load balancer.
                        maxLength: 64
                        type: string
                      type:
                        description: type is the size, such as Standard_D4s_v3.
                        maxLength: 255
                        minLength: 1
                        type: string
                      virtualNetwork:
                        description: virtualNetwork is by default the workers'.
                        maxLength: 255
                        type: string
                      vmNetworkingType:
                        description: vmNetworkingType is by default Accelerated if
                          the size supports it.
                        enum:
                        - Accelerated
                        - Basic
                        type: string
                      zones:
                        description: zones are by default those that offer the size.
                          In sorted order, the first ones get the odd replicas.
                        items:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: 'a zone is listed twice: remove the duplicate'
                          rule: self.all(zone, self.exists_one(other, other == zone))
                    required:
                    - osDisk
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: 'type cannot be changed, since a MachineSet keeps its
                        provider spec: create another pool'
                      rule: self.type == oldSelf.type
                    - message: 'osDisk cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: self.osDisk == oldSelf.osDisk
                    - message: 'osImage cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: has(self.osImage) == has(oldSelf.osImage) && (!has(self.osImage)
                        || self.osImage == oldSelf.osImage)
                    - message: 'osImageID cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: '(has(self.osImageID) && has(oldSelf.osImageID) ? self.osImageID
                        == oldSelf.osImageID : (!has(self.osImageID) || size(self.osImageID)
                        == 0) && (!has(oldSelf.osImageID) || size(oldSelf.osImageID)
                        == 0))'
                    - message: 'networkResourceGroupName cannot be changed, since
                        a MachineSet keeps its provider spec: create another pool'
                      rule: '(has(self.networkResourceGroupName) && has(oldSelf.networkResourceGroupName)
                        ? self.networkResourceGroupName == oldSelf.networkResourceGroupName
                        : (!has(self.networkResourceGroupName) || size(self.networkResourceGroupName)
                        == 0) && (!has(oldSelf.networkResourceGroupName) || size(oldSelf.networkResourceGroupName)
                        == 0))'
                    - message: 'virtualNetwork cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.virtualNetwork) && has(oldSelf.virtualNetwork)
                        ? self.virtualNetwork == oldSelf.virtualNetwork : (!has(self.virtualNetwork)
                        || size(self.virtualNetwork) == 0) && (!has(oldSelf.virtualNetwork)
                        || size(oldSelf.virtualNetwork) == 0))'
                    - message: 'computeSubnet cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.computeSubnet) && has(oldSelf.computeSubnet)
                        ? self.computeSubnet == oldSelf.computeSubnet : (!has(self.computeSubnet)
                        || size(self.computeSubnet) == 0) && (!has(oldSelf.computeSubnet)
                        || size(oldSelf.computeSubnet) == 0))'
                    - message: 'vmNetworkingType cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.vmNetworkingType) && has(oldSelf.vmNetworkingType)
                        ? self.vmNetworkingType == oldSelf.vmNetworkingType : (!has(self.vmNetworkingType)
                        || size(self.vmNetworkingType) == 0) && (!has(oldSelf.vmNetworkingType)
                        || size(oldSelf.vmNetworkingType) == 0))'
                    - message: 'outboundType cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.outboundType) && has(oldSelf.outboundType)
                        ? self.outboundType == oldSelf.outboundType : (!has(self.outboundType)
                        || size(self.outboundType) == 0) && (!has(oldSelf.outboundType)
                        || size(oldSelf.outboundType) == 0))'
                  gcp:
                    description: GCPPlatform describes Compute Engine instances.
                    properties:
                      networkProjectID:
                        description: networkProjectID is the host project of a shared
                          VPC. By default it is the workers'.
                        maxLength: 255
                        type: string
                      onHostMaintenance:
                        description: onHostMaintenance must be Terminate for a machine
                          type with GPUs.
                        enum:
                        - Migrate
                        - Terminate
                        type: string
                      osDisk:
                        default: {}
                        description: GCPOSDisk is the boot disk.
                        properties:
                          diskSizeGB:
                            description: diskSizeGB is by default 128.
                            format: int32
                            maximum: 65536
                            minimum: 16
                            type: integer
                          diskType:
                            description: diskType is by default pd-ssd, or hyperdisk-balanced
                              for a machine type that refuses that.
                            maxLength: 64
                            type: string
                          encryptionKey:
                            description: encryptionKey is by default the workers'.
                            properties:
                              kmsKey:
                                description: GCPKMSKey names a key in Cloud KMS.
                                properties:
                                  keyRing:
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  location:
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  name:
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  projectID:
                                    description: projectID is by default the machines'
                                      project.
                                    maxLength: 255
                                    type: string
                                required:
                                - keyRing
                                - location
                                - name
                                type: object
                              kmsKeyServiceAccount:
                                description: kmsKeyServiceAccount is by default Compute
                                  Engine's own.
                                maxLength: 255
                                type: string
                            type: object
                        type: object
                      secureBoot:
                        description: secureBoot is by default the workers'.
                        enum:
                        - Enabled
                        - Disabled
                        type: string
                      serviceAccount:
                        description: serviceAccount is an email address. By default
                          it is the workers'.
                        maxLength: 255
                        type: string
                      tags:
                        description: tags are network tags, beside the workers'.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      type:
                        description: type is the machine type, such as n2-standard-4.
                        maxLength: 255
                        minLength: 1
                        type: string
                      userTags:
                        description: userTags are Resource Manager tags.
                        items:
                          description: GCPUserTag is a Resource Manager tag.
                          properties:
                            key:
                              maxLength: 255
                              minLength: 1
                              type: string
                            parentID:
                              description: parentID is the organization or project
                                that defines it.
                              maxLength: 255
                              minLength: 1
                              type: string
                            value:
                              maxLength: 255
                              minLength: 1
                              type: string
                          required:
                          - key
                          - parentID
                          - value
                          type: object
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                      zones:
                        description: zones are by default those of the region. The
                          first ones get the odd replicas.
                        items:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: 'a zone is listed twice: remove the duplicate'
                          rule: self.all(zone, self.exists_one(other, other == zone))
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: 'type cannot be changed, since a MachineSet keeps its
                        provider spec: create another pool'
                      rule: self.type == oldSelf.type
                    - message: 'osDisk cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: self.osDisk == oldSelf.osDisk
                    - message: 'networkProjectID cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.networkProjectID) && has(oldSelf.networkProjectID)
                        ? self.networkProjectID == oldSelf.networkProjectID : (!has(self.networkProjectID)
                        || size(self.networkProjectID) == 0) && (!has(oldSelf.networkProjectID)
                        || size(oldSelf.networkProjectID) == 0))'
                    - message: 'secureBoot cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: '(has(self.secureBoot) && has(oldSelf.secureBoot) ? self.secureBoot
                        == oldSelf.secureBoot : (!has(self.secureBoot) || size(self.secureBoot)
                        == 0) && (!has(oldSelf.secureBoot) || size(oldSelf.secureBoot)
                        == 0))'
                    - message: 'onHostMaintenance cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.onHostMaintenance) && has(oldSelf.onHostMaintenance)
                        ? self.onHostMaintenance == oldSelf.onHostMaintenance : (!has(self.onHostMaintenance)
                        || size(self.onHostMaintenance) == 0) && (!has(oldSelf.onHostMaintenance)
                        || size(oldSelf.onHostMaintenance) == 0))'
                    - message: 'serviceAccount cannot be changed, since a MachineSet
                        keeps its provider spec: create another pool'
                      rule: '(has(self.serviceAccount) && has(oldSelf.serviceAccount)
                        ? self.serviceAccount == oldSelf.serviceAccount : (!has(self.serviceAccount)
                        || size(self.serviceAccount) == 0) && (!has(oldSelf.serviceAccount)
                        || size(oldSelf.serviceAccount) == 0))'
                    - message: 'tags cannot be changed, since a MachineSet keeps its
                        provider spec: create another pool'
                      rule: '(has(self.tags) && has(oldSelf.tags) ? self.tags == oldSelf.tags
                        : (!has(self.tags) || size(self.tags) == 0) && (!has(oldSelf.tags)
                        || size(oldSelf.tags) == 0))'
                    - message: 'userTags cannot be changed, since a MachineSet keeps
                        its provider spec: create another pool'
                      rule: '(has(self.userTags) && has(oldSelf.userTags) ? self.userTags
                        == oldSelf.userTags : (!has(self.userTags) || size(self.userTags)
                        == 0) && (!has(oldSelf.userTags) || size(oldSelf.userTags)
                        == 0))'
                type: object
                x-kubernetes-validations:
                - message: set exactly one of aws, azure and gcp
                  rule: '[has(self.aws), has(self.azure), has(self.gcp)].exists_one(set,
                    set)'
                - message: 'the cloud cannot be changed: create another pool'
                  rule: has(self.aws) == has(oldSelf.aws) && has(self.azure) == has(oldSelf.azure)
              replicas:
                description: replicas is the number of machines in all zones together.
                  With no autoscaling either, it is 0.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              taints:
                description: taints are for the Nodes of new machines. Of those with
                  one key and effect, the first counts.
                items:
                  description: Taint is a Node's taint.
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      maxLength: 317
                      minLength: 1
                      type: string
                    timeAdded:
                      format: date-time
                      pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    value:
                      maxLength: 63
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
            required:
            - name
            - platform
            type: object
            x-kubernetes-validations:
            - message: set either cluster or clusterDeploymentRef
              rule: has(self.cluster) != has(self.clusterDeploymentRef)
            - message: 'replicas and autoscaling exclude each other: remove one'
              rule: '!has(self.replicas) || !has(self.autoscaling)'
            - message: 'the name edge is reserved on AWS, for Local Zones: choose
                another'
              rule: '!has(self.platform.aws) || self.name != ''edge'''
            - message: 'the name of an instance on GCP cannot have a dot: choose another
                name'
              rule: '!has(self.platform.gcp) || !self.name.contains(''.'')'
          status:
            description: RemoteMachinePoolStatus is what was last seen in the cluster.
              Wiping it changes nothing there.
            properties:
              cloud:
                description: cloud is the cloud's last answer. With it, a lost set
                  is made again while the cloud is down.
                properties:
                  acceleratedNetworking:
                    description: acceleratedNetworking says whether the size supports
                      it, on Azure.
                    type: boolean
                  hyperVGenerations:
                    description: hyperVGenerations are those of the images that the
                      size boots, on Azure.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  subnets:
                    description: subnets are the private ones among the pool's on
                      AWS or, if it lists no zones, the installer's.
                    items:
                      description: Subnet is an AWS subnet.
                      properties:
                        id:
                          type: string
                        vpc:
                          type: string
                        zone:
                          type: string
                      required:
                      - id
                      - zone
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  subscriptionID:
                    description: subscriptionID is that of the credentials, on Azure.
                    type: string
                  zones:
                    description: zones are those that the cloud offered.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              infrastructureName:
                description: infrastructureName is the cluster's ID, with which the
                  names of its MachineSets start.
                type: string
              machineSets:
                description: machineSets has an entry for each zone that has or had
                  a set, and for each set that is leaving.
                items:
                  description: MachineSetStatus describes one of the pool's sets.
                  properties:
                    errorMessage:
                      type: string
                    errorReason:
                      description: errorReason is the set's own, else that of its
                        failed Machine, else MultipleMachinesFailed.
                      type: string
                    maxReplicas:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    minReplicas:
                      description: minReplicas and maxReplicas are the set's share
                        of the pool's. With fixed replicas they are equal.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    name:
                      type: string
                    readyReplicas:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    replicas:
                      description: replicas is what the set asks for.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    zone:
                      type: string
                  required:
                  - maxReplicas
                  - minReplicas
                  - name
                  - replicas
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nameCharacter:
                description: nameCharacter stands for the pool's name in an old GCP
                  cluster.
                type: string
              observedGeneration:
                description: observedGeneration is that of the spec that was last
                  acted on.
                format: int64
                maximum: 9007199254740991
                minimum: 0
                type: integer
              ownedLabels:
                description: ownedLabels are the keys of the Node labels that the
                  pool has put on its sets.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              ownedMachineLabels:
                description: ownedMachineLabels are the same for Machines.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              ownedTaints:
                description: ownedTaints are the same for taints.
                items:
                  description: TaintID is what tells taints apart.
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      maxLength: 317
                      minLength: 1
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              readyReplicas:
                description: readyReplicas is the sum of their ready machines.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              replicas:
                description: replicas is the sum of what the MachineSets ask for.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              zones:
                description: |-
                  zones are those that replicas are spread over, in that order. An Azure region without zones
                  has one, whose name is empty.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              zonesDiscovered:
                description: zonesDiscovered is true if the zones came from the cloud.
                  It is not asked for them again.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
