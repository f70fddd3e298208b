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
	// type is the instance type, such as m6i.xlarge.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	InstanceType string `json:"type"`

	// +required
	RootVolume AWSRootVolume `json:"rootVolume"`

	// zones are by default the region's availability zones. The first ones get the odd replicas.
	// +optional
	Zones Zones `json:"zones,omitempty"`

	// subnets are the IDs of one subnet for each zone, or of a private and a public one for each.
	// By default the workers' are used. A set keeps the subnet that it was made with.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	Subnets []string `json:"subnets,omitempty"`

	// spotMarketOptions asks for spot instances, also if it is empty.
	// +optional
	SpotMarketOptions *AWSSpotMarketOptions `json:"spotMarketOptions,omitempty"`

	// +optional
	MetadataService *AWSMetadataService `json:"metadataService,omitempty"`

	// additionalSecurityGroupIDs are added to the workers' groups.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`

	// userTags are added to the cluster's tags, and win over them.
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	UserTags map[string]AWSTagValue `json:"userTags,omitempty"`

	// amiID is by default the workers' image.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	AMIID string `json:"amiID,omitempty"`
}

// AWSTagValue is the value of a tag.
// +kubebuilder:validation:MaxLength=256
type AWSTagValue string

// AWSRootVolume is an EBS volume. It is always encrypted.
type AWSRootVolume struct {
	// size is in GiB. With 0 it is the image's.
	// +required
	// +kubebuilder:validation:Minimum=0
	Size int32 `json:"size"`

	// type is the volume type, such as gp3.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	Type string `json:"type"`

	// +optional
	// +kubebuilder:validation:Minimum=0
	IOPS int32 `json:"iops,omitempty"`

	// kmsKeyARN is by default the workers' key, else the account's key for EBS.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyARN string `json:"kmsKeyARN,omitempty"`
}

// AWSSpotMarketOptions asks for spot instances.
type AWSSpotMarketOptions struct {
	// maxPrice is in dollars an hour. By default it is the on-demand price.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	MaxPrice string `json:"maxPrice,omitempty"`
}

// AWSMetadataService configures the instance metadata service.
type AWSMetadataService struct {
	// authentication is Required to allow only IMDSv2. By default it is the workers'.
	// +optional
	// +kubebuilder:validation:Enum=Required;Optional
	Authentication string `json:"authentication,omitempty"`
}
