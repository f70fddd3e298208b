package v1beta1

// AzurePlatform describes Azure virtual machines.
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="type cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="self.osDisk == oldSelf.osDisk",message="osDisk cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="has(self.osImage) == has(oldSelf.osImage) && (!has(self.osImage) || self.osImage == oldSelf.osImage)",message="osImage cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.osImageID) && has(oldSelf.osImageID) ? self.osImageID == oldSelf.osImageID : (!has(self.osImageID) || size(self.osImageID) == 0) && (!has(oldSelf.osImageID) || size(oldSelf.osImageID) == 0))",message="osImageID cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.networkResourceGroupName) && has(oldSelf.networkResourceGroupName) ? self.networkResourceGroupName == oldSelf.networkResourceGroupName : (!has(self.networkResourceGroupName) || size(self.networkResourceGroupName) == 0) && (!has(oldSelf.networkResourceGroupName) || size(oldSelf.networkResourceGroupName) == 0))",message="networkResourceGroupName cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.virtualNetwork) && has(oldSelf.virtualNetwork) ? self.virtualNetwork == oldSelf.virtualNetwork : (!has(self.virtualNetwork) || size(self.virtualNetwork) == 0) && (!has(oldSelf.virtualNetwork) || size(oldSelf.virtualNetwork) == 0))",message="virtualNetwork cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.computeSubnet) && has(oldSelf.computeSubnet) ? self.computeSubnet == oldSelf.computeSubnet : (!has(self.computeSubnet) || size(self.computeSubnet) == 0) && (!has(oldSelf.computeSubnet) || size(oldSelf.computeSubnet) == 0))",message="computeSubnet cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.vmNetworkingType) && has(oldSelf.vmNetworkingType) ? self.vmNetworkingType == oldSelf.vmNetworkingType : (!has(self.vmNetworkingType) || size(self.vmNetworkingType) == 0) && (!has(oldSelf.vmNetworkingType) || size(oldSelf.vmNetworkingType) == 0))",message="vmNetworkingType cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.outboundType) && has(oldSelf.outboundType) ? self.outboundType == oldSelf.outboundType : (!has(self.outboundType) || size(self.outboundType) == 0) && (!has(oldSelf.outboundType) || size(oldSelf.outboundType) == 0))",message="outboundType cannot be changed, since a MachineSet keeps its provider spec: create another pool"
type AzurePlatform struct {
	// type is the VM size, such as `Standard_D4s_v3`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	InstanceType string `json:"type"`

	// osDisk describes the managed disk for the operating system.
	// +required
	OSDisk AzureOSDisk `json:"osDisk"`

	// zones are the zones, which each get one MachineSet. Nodeyard sorts them. If the replicas do not divide evenly,
	// the first zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its
	// machines. By default Nodeyard discovers, once, the zones that offer the VM size.
	// +optional
	Zones Zones `json:"zones,omitempty"`

	// osImage is a marketplace image. The default is the workers' image.
	// +optional
	OSImage *AzureOSImage `json:"osImage,omitempty"`

	// osImageID is the resource ID of an image, or the `PUBLISHER:OFFER:SKU:VERSION` of an image that needs no
	// purchase plan. It takes precedence over `osImage`.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('(?i)^(/subscriptions/[^/]+)?/resourceGroups/.+$') || self.matches('^[^:/]+(:[^:/]+){3}$')",message="give a resource ID that starts with /subscriptions/ or /resourceGroups/, or publisher:offer:sku:version"
	OSImageID string `json:"osImageID,omitempty"`

	// networkResourceGroupName is the resource group of `virtualNetwork`. It is ignored unless you set
	// `virtualNetwork`.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	NetworkResourceGroupName string `json:"networkResourceGroupName,omitempty"`

	// virtualNetwork is the name of the virtual network. The default is the workers' network.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	VirtualNetwork string `json:"virtualNetwork,omitempty"`

	// computeSubnet is the name of the subnet. The default is the workers' subnet.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ComputeSubnet string `json:"computeSubnet,omitempty"`

	// vmNetworkingType turns accelerated networking on or off. The default is `Accelerated` if the VM size supports
	// it.
	// +optional
	// +kubebuilder:validation:Enum=Accelerated;Basic
	VMNetworkingType string `json:"vmNetworkingType,omitempty"`

	// outboundType set to `UserDefinedRouting` keeps the machines out of the public load balancer.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	OutboundType string `json:"outboundType,omitempty"`
}

// AzureOSDisk is a managed disk.
type AzureOSDisk struct {
	// diskSizeGB is the size of the disk, in GB.
	// +required
	// +kubebuilder:validation:Minimum=1
	DiskSizeGB int32 `json:"diskSizeGB"`

	// diskType is the storage type of the disk. The default is `Premium_LRS`.
	// +optional
	// +kubebuilder:validation:Enum=Standard_LRS;Premium_LRS;StandardSSD_LRS
	DiskType string `json:"diskType,omitempty"`

	// diskEncryptionSet names the disk encryption set that encrypts the disk. The default is the workers' setting.
	// +optional
	DiskEncryptionSet *AzureDiskEncryptionSet `json:"diskEncryptionSet,omitempty"`
}

// AzureDiskEncryptionSet names a disk encryption set.
type AzureDiskEncryptionSet struct {
	// subscriptionId is the subscription of the disk encryption set. The default is the subscription of the
	// credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	SubscriptionID string `json:"subscriptionId,omitempty"`

	// resourceGroup is the resource group of the disk encryption set.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ResourceGroup string `json:"resourceGroup"`

	// name is the name of the disk encryption set.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
}

// AzureOSImage names a marketplace image.
type AzureOSImage struct {
	// publisher is the publisher of the image.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Publisher string `json:"publisher"`

	// offer is the offer that the image belongs to.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Offer string `json:"offer"`

	// sku is the SKU of the image.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	SKU string `json:"sku"`

	// version is the version of the image.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Version string `json:"version"`

	// plan says whether the image has a purchase plan. The default is `WithPurchasePlan`.
	// +optional
	// +kubebuilder:validation:Enum=WithPurchasePlan;NoPurchasePlan
	Plan string `json:"plan,omitempty"`
}
