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
	// type is the size, such as Standard_D4s_v3.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	InstanceType string `json:"type"`

	// +required
	OSDisk AzureOSDisk `json:"osDisk"`

	// zones are by default those that offer the size. In sorted order, the first ones get the odd replicas.
	// +optional
	Zones Zones `json:"zones,omitempty"`

	// osImage is a marketplace image. By default the workers' image is used.
	// +optional
	OSImage *AzureOSImage `json:"osImage,omitempty"`

	// osImageID is an image's resource ID, or publisher:offer:sku:version of one without a purchase plan.
	// It wins over osImage.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('(?i)^(/subscriptions/[^/]+)?/resourceGroups/.+$') || self.matches('^[^:/]+(:[^:/]+){3}$')",message="give a resource ID that starts with /subscriptions/ or /resourceGroups/, or publisher:offer:sku:version"
	OSImageID string `json:"osImageID,omitempty"`

	// networkResourceGroupName is that of virtualNetwork, and counts only with it.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	NetworkResourceGroupName string `json:"networkResourceGroupName,omitempty"`

	// virtualNetwork is by default the workers'.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	VirtualNetwork string `json:"virtualNetwork,omitempty"`

	// computeSubnet is by default the workers'.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ComputeSubnet string `json:"computeSubnet,omitempty"`

	// vmNetworkingType is by default Accelerated if the size supports it.
	// +optional
	// +kubebuilder:validation:Enum=Accelerated;Basic
	VMNetworkingType string `json:"vmNetworkingType,omitempty"`

	// outboundType is UserDefinedRouting to keep the machines off the public load balancer.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	OutboundType string `json:"outboundType,omitempty"`
}

// AzureOSDisk is a managed disk.
type AzureOSDisk struct {
	// +required
	// +kubebuilder:validation:Minimum=1
	DiskSizeGB int32 `json:"diskSizeGB"`

	// diskType is by default Premium_LRS.
	// +optional
	// +kubebuilder:validation:Enum=Standard_LRS;Premium_LRS;StandardSSD_LRS
	DiskType string `json:"diskType,omitempty"`

	// diskEncryptionSet is by default the workers'.
	// +optional
	DiskEncryptionSet *AzureDiskEncryptionSet `json:"diskEncryptionSet,omitempty"`
}

// AzureDiskEncryptionSet names a disk encryption set.
type AzureDiskEncryptionSet struct {
	// subscriptionId is by default that of the credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	SubscriptionID string `json:"subscriptionId,omitempty"`

	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ResourceGroup string `json:"resourceGroup"`

	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
}

// AzureOSImage names a marketplace image.
type AzureOSImage struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Publisher string `json:"publisher"`

	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Offer string `json:"offer"`

	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	SKU string `json:"sku"`

	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Version string `json:"version"`

	// plan is by default WithPurchasePlan.
	// +optional
	// +kubebuilder:validation:Enum=WithPurchasePlan;NoPurchasePlan
	Plan string `json:"plan,omitempty"`
}
