package v1beta1

// GCPPlatform describes Compute Engine instances.
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="type cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="self.osDisk == oldSelf.osDisk",message="osDisk cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.networkProjectID) && has(oldSelf.networkProjectID) ? self.networkProjectID == oldSelf.networkProjectID : (!has(self.networkProjectID) || size(self.networkProjectID) == 0) && (!has(oldSelf.networkProjectID) || size(oldSelf.networkProjectID) == 0))",message="networkProjectID cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.secureBoot) && has(oldSelf.secureBoot) ? self.secureBoot == oldSelf.secureBoot : (!has(self.secureBoot) || size(self.secureBoot) == 0) && (!has(oldSelf.secureBoot) || size(oldSelf.secureBoot) == 0))",message="secureBoot cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.onHostMaintenance) && has(oldSelf.onHostMaintenance) ? self.onHostMaintenance == oldSelf.onHostMaintenance : (!has(self.onHostMaintenance) || size(self.onHostMaintenance) == 0) && (!has(oldSelf.onHostMaintenance) || size(oldSelf.onHostMaintenance) == 0))",message="onHostMaintenance cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.serviceAccount) && has(oldSelf.serviceAccount) ? self.serviceAccount == oldSelf.serviceAccount : (!has(self.serviceAccount) || size(self.serviceAccount) == 0) && (!has(oldSelf.serviceAccount) || size(oldSelf.serviceAccount) == 0))",message="serviceAccount cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.tags) && has(oldSelf.tags) ? self.tags == oldSelf.tags : (!has(self.tags) || size(self.tags) == 0) && (!has(oldSelf.tags) || size(oldSelf.tags) == 0))",message="tags cannot be changed, since a MachineSet keeps its provider spec: create another pool"
// +kubebuilder:validation:XValidation:rule="(has(self.userTags) && has(oldSelf.userTags) ? self.userTags == oldSelf.userTags : (!has(self.userTags) || size(self.userTags) == 0) && (!has(oldSelf.userTags) || size(oldSelf.userTags) == 0))",message="userTags cannot be changed, since a MachineSet keeps its provider spec: create another pool"
type GCPPlatform struct {
	// type is the machine type, such as `n2-standard-4`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	InstanceType string `json:"type"`

	// zones are the full names of the zones, which each get one MachineSet. If the replicas do not divide evenly, the
	// first zones get one more. Removing a zone deletes the MachineSet that the pool created there, and its machines.
	// By default Nodeyard discovers the region's zones once.
	// +optional
	Zones Zones `json:"zones,omitempty"`

	// osDisk describes the boot disk.
	// +optional
	// +kubebuilder:default={}
	OSDisk GCPOSDisk `json:"osDisk,omitzero"`

	// networkProjectID is the host project of a shared VPC. The default is the workers' setting.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	NetworkProjectID string `json:"networkProjectID,omitempty"`

	// secureBoot turns Secure Boot on or off. The default is the workers' setting.
	// +optional
	// +kubebuilder:validation:Enum=Enabled;Disabled
	SecureBoot string `json:"secureBoot,omitempty"`

	// onHostMaintenance says what GCP does with an instance during host maintenance. A machine type with GPUs needs
	// `Terminate`.
	// +optional
	// +kubebuilder:validation:Enum=Migrate;Terminate
	OnHostMaintenance string `json:"onHostMaintenance,omitempty"`

	// serviceAccount is the email address of the instances' service account. The default is the workers' service
	// account.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// tags are network tags to add to the workers' network tags.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Tags []string `json:"tags,omitempty"`

	// userTags are Resource Manager tags for the instances.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	UserTags []GCPUserTag `json:"userTags,omitempty"`
}

// GCPOSDisk is the boot disk.
type GCPOSDisk struct {
	// diskType is the type of the disk. The default is `pd-ssd`, or `hyperdisk-balanced` for machine types that do not
	// support `pd-ssd`.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	DiskType string `json:"diskType,omitempty"`

	// diskSizeGB is the size of the disk, in GB. The default is 128.
	// +optional
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=65536
	DiskSizeGB int32 `json:"diskSizeGB,omitempty"`

	// encryptionKey is your own key for encrypting the disk. The default is the workers' key.
	// +optional
	EncryptionKey *GCPEncryptionKey `json:"encryptionKey,omitempty"`
}

// GCPEncryptionKey is a key of the user's own.
type GCPEncryptionKey struct {
	// kmsKey names a key in Cloud KMS.
	// +optional
	KMSKey *GCPKMSKey `json:"kmsKey,omitempty"`

	// kmsKeyServiceAccount is the service account that uses the key. The default is Compute Engine's own service
	// account.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	KMSKeyServiceAccount string `json:"kmsKeyServiceAccount,omitempty"`
}

// GCPKMSKey names a key in Cloud KMS.
type GCPKMSKey struct {
	// name is the name of the key.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// keyRing is the key ring that holds the key.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	KeyRing string `json:"keyRing"`

	// location is the location of the key ring.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Location string `json:"location"`

	// projectID is the project of the key ring. The default is the machines' project.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ProjectID string `json:"projectID,omitempty"`
}

// GCPUserTag is a Resource Manager tag.
type GCPUserTag struct {
	// parentID is the organization or project that defines the tag.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ParentID string `json:"parentID"`

	// key is the key of the tag.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Key string `json:"key"`

	// value is the value of the tag.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Value string `json:"value"`
}
