package v1beta1

// AWSPlatform describes EC2 instances.
// +kubebuilder:validation:XValidation:rule="!has(self.subnets) || size(self.subnets) == 0 || (has(self.zones) && (size(self.subnets) == size(self.zones) || size(self.subnets) == 2 * size(self.zones)))",message="list zones, and one subnet for each of them, or a private and a public one for each"
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="type cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="self.rootVolume == oldSelf.rootVolume",message="rootVolume cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="has(self.spotMarketOptions) == has(oldSelf.spotMarketOptions) && (!has(self.spotMarketOptions) || self.spotMarketOptions == oldSelf.spotMarketOptions)",message="spotMarketOptions cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="has(self.metadataService) == has(oldSelf.metadataService) && (!has(self.metadataService) || self.metadataService == oldSelf.metadataService)",message="metadataService cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.additionalSecurityGroupIDs) && has(oldSelf.additionalSecurityGroupIDs) ? self.additionalSecurityGroupIDs == oldSelf.additionalSecurityGroupIDs : (!has(self.additionalSecurityGroupIDs) || size(self.additionalSecurityGroupIDs) == 0) && (!has(oldSelf.additionalSecurityGroupIDs) || size(oldSelf.additionalSecurityGroupIDs) == 0))",message="additionalSecurityGroupIDs cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.userTags) && has(oldSelf.userTags) ? self.userTags == oldSelf.userTags : (!has(self.userTags) || size(self.userTags) == 0) && (!has(oldSelf.userTags) || size(oldSelf.userTags) == 0))",message="userTags cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.amiID) && has(oldSelf.amiID) ? self.amiID == oldSelf.amiID : (!has(self.amiID) || size(self.amiID) == 0) && (!has(oldSelf.amiID) || size(oldSelf.amiID) == 0))",message="amiID cannot be changed, since a MachineSet keeps its provider spec: create another pool"
type AWSPlatform struct {
	// type is the EC2 instance type, such as `m6i.xlarge`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	InstanceType string `json:"type"`

	// rootVolume describes the EBS root volume. The volume is always encrypted.
	// +required
	RootVolume AWSRootVolume `json:"rootVolume"`

	// zones are the availability zones, which each get one MachineSet. If the replicas do not divide evenly, the first
	// zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its machines. By
	// default Nodeyard discovers the region's zones once.
	// +optional
	Zones Zones `json:"zones,omitempty"`

	// subnets lists subnet IDs: either one subnet for each entry in `zones`, or a private and a public subnet for
	// each. By default each MachineSet uses the subnet of the cluster's workers in its zone. A change affects only new
	// MachineSets.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	Subnets []string `json:"subnets,omitempty"`

	// spotMarketOptions requests spot instances. An empty object (`{}`) is enough.
	// +optional
	SpotMarketOptions *AWSSpotMarketOptions `json:"spotMarketOptions,omitempty"`

	// metadataService configures the instance metadata service.
	// +optional
	MetadataService *AWSMetadataService `json:"metadataService,omitempty"`

	// additionalSecurityGroupIDs are security groups to attach in addition to those of the cluster's workers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`

	// userTags are AWS tags to add to the cluster's tags. They override cluster tags that have the same key.
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	UserTags map[string]AWSTagValue `json:"userTags,omitempty"`

	// amiID is the ID of the AMI. The default is the image in the pool's `hive.openshift.io/image-id-override`
	// annotation, or the workers' image if there is no such annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	AMIID string `json:"amiID,omitempty"`
}

// AWSTagValue is the value of a tag.
// +kubebuilder:validation:MaxLength=256
type AWSTagValue string

// AWSRootVolume is an EBS volume. It is always encrypted.
type AWSRootVolume struct {
	// size is the size of the volume, in GiB. Set 0 to use the size of the image.
	// +required
	// +kubebuilder:validation:Minimum=0
	Size int32 `json:"size"`

	// type is the EBS volume type, such as `gp3`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	Type string `json:"type"`

	// iops is the number of I/O operations per second to provision.
	// +optional
	// +kubebuilder:validation:Minimum=0
	IOPS int32 `json:"iops,omitempty"`

	// kmsKeyARN is the KMS key that encrypts the volume. The default is the workers' key, or the AWS account's default
	// EBS key if the workers have none.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyARN string `json:"kmsKeyARN,omitempty"`
}

// AWSSpotMarketOptions asks for spot instances.
type AWSSpotMarketOptions struct {
	// maxPrice is the highest price to pay, in dollars per hour. The default is the on-demand price.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	MaxPrice string `json:"maxPrice,omitempty"`
}

// AWSMetadataService configures the instance metadata service.
type AWSMetadataService struct {
	// authentication set to `Required` allows only IMDSv2. The default is the workers' setting.
	// +optional
	// +kubebuilder:validation:Enum=Required;Optional
	Authentication string `json:"authentication,omitempty"`
}
