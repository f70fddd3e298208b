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
        description: |-
          RemoteMachinePool manages a group of machines in a remote OpenShift cluster on AWS, Azure or GCP. It keeps one
          MachineSet in that cluster for each zone.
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
            description: spec describes the pool. It accepts the fields of Hive's
              MachinePool.
            properties:
              adoptExisting:
                description: |-
                  adoptExisting lets the pool adopt existing MachineSets that have the names that the pool would give its own. The
                  pool also adopts their MachineAutoscalers. The default is false.
                type: boolean
              adoptMachineSets:
                description: |-
                  adoptMachineSets lists existing MachineSets to adopt, whatever their names, together with their
                  MachineAutoscalers. Each one keeps its name, and becomes the pool's MachineSet for its zone.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              autoscaling:
                description: |-
                  autoscaling lets the OpenShift cluster's autoscaler choose the number of machines. Nodeyard spreads the minimum
                  and the maximum evenly over the zones.
                properties:
                  maxReplicas:
                    description: maxReplicas is the maximum number of machines in
                      all zones together.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  minReplicas:
                    description: minReplicas is the minimum number of machines in
                      all zones together. It cannot be more than `maxReplicas`.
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
                description: |-
                  cluster names the Secrets that give access to the OpenShift cluster and its cloud. Set exactly one of `cluster`
                  and `clusterDeploymentRef`.
                properties:
                  credentialsSecretRef:
                    description: |-
                      credentialsSecretRef names a Secret with the cloud credentials, in Hive's format. On GCP you can leave it out if
                      the pool lists its zones. On AWS you can leave it out if the pool lists its zones, lists no subnets, and each
                      zone already has workers.
                    properties:
                      name:
                        description: name is the name of the object, in the pool's
                          namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  kubeconfigSecretRef:
                    description: |-
                      kubeconfigSecretRef names a Secret with the OpenShift cluster's kubeconfig under the key `kubeconfig`. The
                      kubeconfig must contain its token or certificates, and cannot refer to files or commands.
                    properties:
                      name:
                        description: name is the name of the object, in the pool's
                          namespace.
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
                description: |-
                  clusterDeploymentRef names a Hive ClusterDeployment in the pool's namespace. Nodeyard reads the kubeconfig and
                  the cloud credentials from it, and never changes it.
                properties:
                  name:
                    description: name is the name of the object, in the pool's namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: |-
                  deletionPolicy says what happens to the MachineSets when you delete the pool. By default Nodeyard deletes the
                  MachineSets that the pool created, and leaves adopted ones running. `Delete` also deletes adopted MachineSets,
                  both with the pool and when you remove their zone. `Orphan` leaves all MachineSets running when you delete the
                  pool. It does not protect a MachineSet that the pool created when you remove its zone: that one is deleted.
                enum:
                - Delete
                - Orphan
                type: string
              ignoreWorkerSecurity:
                description: |-
                  ignoreWorkerSecurity stops new MachineSets from inheriting the security settings of the cluster's workers, such
                  as IMDSv2, disk encryption keys, Secure Boot and confidential computing. The default is false.
                type: boolean
              labels:
                additionalProperties:
                  type: string
                description: labels are added to the Nodes of new machines. A change
                  does not affect existing machines.
                maxProperties: 256
                type: object
              machineLabels:
                additionalProperties:
                  type: string
                description: |-
                  machineLabels are added to new Machine objects. Nodeyard ignores the keys that OpenShift uses to select
                  Machines.
                maxProperties: 256
                type: object
              name:
                description: |-
                  name is the pool's name in the OpenShift cluster, and becomes part of each MachineSet's name. It is immutable,
                  and must be unique among the pools of that cluster. The names `master` and `w` are reserved, and so is `edge` on
                  AWS. On GCP, the name cannot contain a dot.
                maxLength: 58
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'the names master and w are reserved: choose another'
                  rule: self != 'master' && self != 'w'
                - message: 'name is immutable: create another pool'
                  rule: self == oldSelf
              platform:
                description: |-
                  platform describes the machines. Set exactly one of `aws`, `azure` and `gcp`. Only `zones` and `subnets` can be
                  changed later. To change anything else, create another pool.
                properties:
                  aws:
                    description: aws describes EC2 instances on AWS.
                    properties:
                      additionalSecurityGroupIDs:
                        description: additionalSecurityGroupIDs are security groups
                          to attach in addition to those of the cluster's workers.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      amiID:
                        description: |-
                          amiID is the ID of the AMI. The default is the image in the pool's `hive.openshift.io/image-id-override`
                          annotation, or the workers' image if there is no such annotation.
                        maxLength: 64
                        type: string
                      metadataService:
                        description: metadataService configures the instance metadata
                          service.
                        properties:
                          authentication:
                            description: authentication set to `Required` allows only
                              IMDSv2. The default is the workers' setting.
                            enum:
                            - Required
                            - Optional
                            type: string
                        type: object
                      rootVolume:
                        description: rootVolume describes the EBS root volume. The
                          volume is always encrypted.
                        properties:
                          iops:
                            description: iops is the number of I/O operations per
                              second to provision.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          kmsKeyARN:
                            description: |-
                              kmsKeyARN is the KMS key that encrypts the volume. The default is the workers' key, or the AWS account's default
                              EBS key if the workers have none.
                            maxLength: 2048
                            type: string
                          size:
                            description: size is the size of the volume, in GiB. Set
                              0 to use the size of the image.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          type:
                            description: type is the EBS volume type, such as `gp3`.
                            maxLength: 32
                            minLength: 1
                            type: string
                        required:
                        - size
                        - type
                        type: object
                      spotMarketOptions:
                        description: spotMarketOptions requests spot instances. An
                          empty object (`{}`) is enough.
                        properties:
                          maxPrice:
                            description: maxPrice is the highest price to pay, in
                              dollars per hour. The default is the on-demand price.
                            maxLength: 32
                            type: string
                        type: object
                      subnets:
                        description: |-
                          subnets lists subnet IDs: either one subnet for each entry in `zones`, or a private and a public subnet for
                          each. By default each MachineSet uses the subnet of the cluster's workers in its zone. A change affects only new
                          MachineSets.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      type:
                        description: type is the EC2 instance type, such as `m6i.xlarge`.
                        maxLength: 255
                        minLength: 1
                        type: string
                      userTags:
                        additionalProperties:
                          description: AWSTagValue is the value of a tag.
                          maxLength: 256
                          type: string
                        description: userTags are AWS tags to add to the cluster's
                          tags. They override cluster tags that have the same key.
                        maxProperties: 50
                        type: object
                      zones:
                        description: |-
                          zones are the availability zones, which each get one MachineSet. If the replicas do not divide evenly, the first
                          zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its machines. By
                          default Nodeyard discovers the region's zones once.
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
                    description: azure describes virtual machines on Azure.
                    properties:
                      computeSubnet:
                        description: computeSubnet is the name of the subnet. The
                          default is the workers' subnet.
                        maxLength: 255
                        type: string
                      networkResourceGroupName:
                        description: |-
                          networkResourceGroupName is the resource group of `virtualNetwork`. It is ignored unless you set
                          `virtualNetwork`.
                        maxLength: 255
                        type: string
                      osDisk:
                        description: osDisk describes the managed disk for the operating
                          system.
                        properties:
                          diskEncryptionSet:
                            description: diskEncryptionSet names the disk encryption
                              set that encrypts the disk. The default is the workers'
                              setting.
                            properties:
                              name:
                                description: name is the name of the disk encryption
                                  set.
                                maxLength: 255
                                minLength: 1
                                type: string
                              resourceGroup:
                                description: resourceGroup is the resource group of
                                  the disk encryption set.
                                maxLength: 255
                                minLength: 1
                                type: string
                              subscriptionId:
                                description: |-
                                  subscriptionId is the subscription of the disk encryption set. The default is the subscription of the
                                  credentials.
                                maxLength: 64
                                type: string
                            required:
                            - name
                            - resourceGroup
                            type: object
                          diskSizeGB:
                            description: diskSizeGB is the size of the disk, in GB.
                            format: int32
                            maximum: 2147483647
                            minimum: 1
                            type: integer
                          diskType:
                            description: diskType is the storage type of the disk.
                              The default is `Premium_LRS`.
                            enum:
                            - Standard_LRS
                            - Premium_LRS
                            - StandardSSD_LRS
                            type: string
                        required:
                        - diskSizeGB
                        type: object
                      osImage:
                        description: osImage is a marketplace image. The default is
                          the workers' image.
                        properties:
                          offer:
                            description: offer is the offer that the image belongs
                              to.
                            maxLength: 255
                            minLength: 1
                            type: string
                          plan:
                            description: plan says whether the image has a purchase
                              plan. The default is `WithPurchasePlan`.
                            enum:
                            - WithPurchasePlan
                            - NoPurchasePlan
                            type: string
                          publisher:
                            description: publisher is the publisher of the image.
                            maxLength: 255
                            minLength: 1
                            type: string
                          sku:
                            description: sku is the SKU of the image.
                            maxLength: 255
                            minLength: 1
                            type: string
                          version:
                            description: version is the version of the image.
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
                          osImageID is the resource ID of an image, or the `PUBLISHER:OFFER:SKU:VERSION` of an image that needs no
                          purchase plan. It takes precedence over `osImage`.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: give a resource ID that starts with /subscriptions/
                            or /resourceGroups/, or publisher:offer:sku:version
                          rule: self == '' || self.matches('(?i)^(/subscriptions/[^/]+)?/resourceGroups/.+$')
                            || self.matches('^[^:/]+(:[^:/]+){3}$')
                      outboundType:
                        description: outboundType set to `UserDefinedRouting` keeps
                          the machines out of the public load balancer.
                        maxLength: 64
                        type: string
                      type:
                        description: type is the VM size, such as `Standard_D4s_v3`.
                        maxLength: 255
                        minLength: 1
                        type: string
                      virtualNetwork:
                        description: virtualNetwork is the name of the virtual network.
                          The default is the workers' network.
                        maxLength: 255
                        type: string
                      vmNetworkingType:
                        description: |-
                          vmNetworkingType turns accelerated networking on or off. The default is `Accelerated` if the VM size supports
                          it.
                        enum:
                        - Accelerated
                        - Basic
                        type: string
                      zones:
                        description: |-
                          zones are the zones, which each get one MachineSet. Nodeyard sorts them. If the replicas do not divide evenly,
                          the first zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its
                          machines. By default Nodeyard discovers, once, the zones that offer the VM size.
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
                    description: gcp describes Compute Engine instances on GCP.
                    properties:
                      networkProjectID:
                        description: networkProjectID is the host project of a shared
                          VPC. The default is the workers' setting.
                        maxLength: 255
                        type: string
                      onHostMaintenance:
                        description: |-
                          onHostMaintenance says what GCP does with an instance during host maintenance. A machine type with GPUs needs
                          `Terminate`.
                        enum:
                        - Migrate
                        - Terminate
                        type: string
                      osDisk:
                        default: {}
                        description: osDisk describes the boot disk.
                        properties:
                          diskSizeGB:
                            description: diskSizeGB is the size of the disk, in GB.
                              The default is 128.
                            format: int32
                            maximum: 65536
                            minimum: 16
                            type: integer
                          diskType:
                            description: |-
                              diskType is the type of the disk. The default is `pd-ssd`, or `hyperdisk-balanced` for machine types that do not
                              support `pd-ssd`.
                            maxLength: 64
                            type: string
                          encryptionKey:
                            description: encryptionKey is your own key for encrypting
                              the disk. The default is the workers' key.
                            properties:
                              kmsKey:
                                description: kmsKey names a key in Cloud KMS.
                                properties:
                                  keyRing:
                                    description: keyRing is the key ring that holds
                                      the key.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  location:
                                    description: location is the location of the key
                                      ring.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  name:
                                    description: name is the name of the key.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  projectID:
                                    description: projectID is the project of the key
                                      ring. The default is the machines' project.
                                    maxLength: 255
                                    type: string
                                required:
                                - keyRing
                                - location
                                - name
                                type: object
                              kmsKeyServiceAccount:
                                description: |-
                                  kmsKeyServiceAccount is the service account that uses the key. The default is Compute Engine's own service
                                  account.
                                maxLength: 255
                                type: string
                            type: object
                        type: object
                      secureBoot:
                        description: secureBoot turns Secure Boot on or off. The default
                          is the workers' setting.
                        enum:
                        - Enabled
                        - Disabled
                        type: string
                      serviceAccount:
                        description: |-
                          serviceAccount is the email address of the instances' service account. The default is the workers' service
                          account.
                        maxLength: 255
                        type: string
                      tags:
                        description: tags are network tags to add to the workers'
                          network tags.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      type:
                        description: type is the machine type, such as `n2-standard-4`.
                        maxLength: 255
                        minLength: 1
                        type: string
                      userTags:
                        description: userTags are Resource Manager tags for the instances.
                        items:
                          description: GCPUserTag is a Resource Manager tag.
                          properties:
                            key:
                              description: key is the key of the tag.
                              maxLength: 255
                              minLength: 1
                              type: string
                            parentID:
                              description: parentID is the organization or project
                                that defines the tag.
                              maxLength: 255
                              minLength: 1
                              type: string
                            value:
                              description: value is the value of the tag.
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
                        description: |-
                          zones are the full names of the zones, which each get one MachineSet. If the replicas do not divide evenly, the
                          first zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its machines.
                          By default Nodeyard discovers the region's zones once.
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
                description: |-
                  replicas is the total number of machines. Nodeyard spreads them evenly over the zones. You cannot set both
                  `replicas` and `autoscaling`. If you set neither, the pool has no machines.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              taints:
                description: |-
                  taints are added to the Nodes of new machines. If several taints have the same key and effect, Nodeyard uses the
                  first.
                items:
                  description: Taint is a Node's taint.
                  properties:
                    effect:
                      description: effect is the effect of the taint.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: key is the key of the taint.
                      maxLength: 317
                      minLength: 1
                      type: string
                    timeAdded:
                      description: timeAdded is the time when the taint was added.
                        You can leave it out.
                      format: date-time
                      pattern: ^[-0-9]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    value:
                      description: value is the value of the taint.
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
            description: status is the state of the pool's MachineSets, as Nodeyard
              last saw it.
            properties:
              cloud:
                description: |-
                  cloud caches the cloud's last answer, so that Nodeyard can recreate a deleted MachineSet while the cloud's API
                  is down.
                properties:
                  acceleratedNetworking:
                    description: acceleratedNetworking is true if the Azure VM size
                      supports accelerated networking.
                    type: boolean
                  hyperVGenerations:
                    description: hyperVGenerations are the Hyper-V generations that
                      the Azure VM size can boot.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  subnets:
                    description: |-
                      subnets are the private AWS subnets among those that the pool lists. If the pool lists no zones, they are the
                      subnets that the OpenShift installer created.
                    items:
                      description: Subnet is an AWS subnet.
                      properties:
                        id:
                          description: id is the ID of the subnet.
                          type: string
                        vpc:
                          description: vpc is the ID of the subnet's VPC.
                          type: string
                        zone:
                          description: zone is the availability zone of the subnet.
                          type: string
                      required:
                      - id
                      - zone
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  subscriptionID:
                    description: subscriptionID is the Azure subscription of the credentials.
                    type: string
                  zones:
                    description: zones are the zones that the cloud offered.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              conditions:
                description: conditions are `Ready`, `ClusterReachable`, `MachineSetsGenerated`,
                  `Synced` and `Paused`.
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
                description: infrastructureName is the OpenShift cluster's ID. The
                  names of its MachineSets start with this ID.
                type: string
              machineSets:
                description: |-
                  machineSets has one entry for each zone that has or had a MachineSet, and one for each MachineSet that is
                  leaving the pool.
                items:
                  description: MachineSetStatus describes one of the pool's sets.
                  properties:
                    errorMessage:
                      description: errorMessage explains `errorReason`.
                      type: string
                    errorReason:
                      description: |-
                        errorReason is the MachineSet's own error reason, if it has one. Otherwise it is the reason of the Machine that
                        failed, or `MultipleMachinesFailed` if several did.
                      type: string
                    maxReplicas:
                      description: maxReplicas is the MachineSet's share of the pool's
                        maximum.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    minReplicas:
                      description: minReplicas is the MachineSet's share of the pool's
                        minimum. Without autoscaling, it equals `maxReplicas`.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    name:
                      description: name is the name of the MachineSet.
                      type: string
                    readyReplicas:
                      description: readyReplicas is the number of ready machines in
                        the MachineSet.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    replicas:
                      description: replicas is the number of replicas that the MachineSet
                        requests.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    zone:
                      description: zone is the zone of the MachineSet.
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
                description: |-
                  nameCharacter is the single character that replaces the pool's name in MachineSet names. Only GCP clusters that
                  were installed before OpenShift 4.4.7 need one.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  Nodeyard last acted on.
                format: int64
                maximum: 9007199254740991
                minimum: 0
                type: integer
              ownedLabels:
                description: ownedLabels are the keys of the Node labels that the
                  pool has added to its MachineSets.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              ownedMachineLabels:
                description: ownedMachineLabels are the keys of the Machine labels
                  that the pool has added to its MachineSets.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              ownedTaints:
                description: ownedTaints are the taints that the pool has added to
                  its MachineSets.
                items:
                  description: TaintID is what tells taints apart.
                  properties:
                    effect:
                      description: effect is the effect of the taint.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: key is the key of the taint.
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
                description: readyReplicas is the total number of ready machines in
                  the pool's MachineSets.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              replicas:
                description: replicas is the total number of replicas that the pool's
                  MachineSets request.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              zones:
                description: |-
                  zones are the zones that the replicas are spread over, in order. An Azure region without zones appears as one
                  zone with an empty name.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              zonesDiscovered:
                description: |-
                  zonesDiscovered is true if Nodeyard got the zones from the cloud. Nodeyard keeps those zones, and does not ask
                  the cloud again.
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
