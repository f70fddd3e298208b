package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxMachineSettings says what to clone, where, and how to set it up. Hardware that they leave
// out stays as the template has it.
// +kubebuilder:validation:XValidation:rule="[has(self.templateID), has(self.templateName), has(self.templateSelector)].exists_one(given, given)",message="give exactly one of templateID, templateName and templateSelector"
// +kubebuilder:validation:XValidation:rule="!has(self.full) || self.full || (!has(self.format) && !has(self.storage))",message="a linked clone stays on its template's storage: remove format and storage, or set full to true"
type ProxmoxMachineSettings struct {
	// templateID is the VMID of the template.
	// +optional
	// +kubebuilder:validation:Minimum=100
	TemplateID int32 `json:"templateID,omitempty"`

	// templateName is the template's name. Each host may have a copy under that name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	TemplateName string `json:"templateName,omitempty"`

	// templateSelector finds the template by its tags. Each host may have a copy with the same tags.
	// +optional
	TemplateSelector *ProxmoxTemplateSelector `json:"templateSelector,omitempty"`

	// sourceNode is the only host on which the template is looked for.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	SourceNode string `json:"sourceNode,omitempty"`

	// snapName is a snapshot to clone. With it, templateID may name an ordinary VM.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	SnapName string `json:"snapName,omitempty"`

	// full copies the template's disks. If false, the clone is linked to them.
	// +optional
	// +kubebuilder:default=true
	Full *bool `json:"full,omitempty"`

	// storage holds a full clone's disks. By default they go where the template's are.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	Storage string `json:"storage,omitempty"`

	// format of a full clone's disks, on storage that has a choice.
	// +optional
	Format ProxmoxDiskFormat `json:"format,omitempty"`

	// isoStorage holds the ISO with the bootstrap data until the Node has joined. By default it is
	// the storage that the fewest others can read: one that holds nothing else, and the host's own
	// before a shared one.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	ISOStorage string `json:"isoStorage,omitempty"`

	// allowedNodes are the hosts that may run the VM. They replace the ProxmoxCluster's.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNodes []string `json:"allowedNodes,omitempty"`

	// schedulerHints replace those of the ProxmoxCluster, each on its own.
	// +optional
	SchedulerHints ProxmoxSchedulerHints `json:"schedulerHints,omitempty,omitzero"`

	// vmIDRange holds the VMIDs from which one is picked at random, by default 10000 to 999999.
	// Those that own volumes are skipped, and so is 9999, which is the CSI driver's.
	// +optional
	VMIDRange *ProxmoxVMIDRange `json:"vmIDRange,omitempty"`

	// virtualMachineID asks for one particular VMID. The controller fills it in together with providerID.
	// +optional
	// +kubebuilder:validation:Maximum=999999999
	// +kubebuilder:validation:XValidation:rule="self <= 0 || self >= 100",message="VMIDs start at 100"
	VirtualMachineID int64 `json:"virtualMachineID,omitempty"`

	// pool is the resource pool that the VM joins. It must exist.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._/-]*$`
	// +kubebuilder:validation:MaxLength=256
	Pool string `json:"pool,omitempty"`

	// description goes into the VM's notes, above Nodeyard's mark.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description,omitempty"`

	// tags are added to those that the VM inherits.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$`
	// +kubebuilder:validation:items:MaxLength=128
	Tags []string `json:"tags,omitempty"`

	// numSockets is the number of CPU sockets.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumSockets int32 `json:"numSockets,omitempty"`

	// numCores is the number of cores in each socket.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumCores int32 `json:"numCores,omitempty"`

	// memoryMiB is the VM's memory.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:MultipleOf=8
	MemoryMiB int32 `json:"memoryMiB,omitempty"`

	// disks grows the boot disk and adds data disks.
	// +optional
	Disks ProxmoxDisks `json:"disks,omitempty,omitzero"`

	// network describes the NICs. By default the VM keeps the template's net0.
	// +optional
	Network ProxmoxNetwork `json:"network,omitempty,omitzero"`

	// startAtBoot has the host start the VM when the host itself starts, as after a power cut.
	// By default it is true, whatever the template says.
	// +optional
	StartAtBoot *bool `json:"startAtBoot,omitempty"`

	// cloudConfig is added to the bootstrap provider's cloud-config.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`

	// metadataSettings choose what the guest is told.
	// +optional
	MetadataSettings ProxmoxMetadataSettings `json:"metadataSettings,omitempty,omitzero"`

	// checks choose what the guest is asked.
	// +optional
	Checks ProxmoxChecks `json:"checks,omitempty,omitzero"`

	// timeouts bound Proxmox's tasks.
	// +optional
	Timeouts ProxmoxTimeouts `json:"timeouts,omitempty,omitzero"`

	// credentialsRef names a Secret with url, token and secret. By default the ProxmoxCluster's
	// credentials are used, else the manager's.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// ProxmoxMatchPolicy says how a template's tags must compare with those asked for.
// +kubebuilder:validation:Enum=exact;uniqueSubset;bestSubset
type ProxmoxMatchPolicy string

// The match policies.
const (
	// ProxmoxMatchExact wants these tags and no others.
	ProxmoxMatchExact ProxmoxMatchPolicy = "exact"
	// ProxmoxMatchUniqueSubset wants the only template that has these tags among its own.
	ProxmoxMatchUniqueSubset ProxmoxMatchPolicy = "uniqueSubset"
	// ProxmoxMatchBestSubset wants, of those that have these tags, the one with the fewest others.
	ProxmoxMatchBestSubset ProxmoxMatchPolicy = "bestSubset"
)

// ProxmoxTemplateSelector finds a template by its tags.
type ProxmoxTemplateSelector struct {
	// matchTags are compared without regard to case or order.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$`
	// +kubebuilder:validation:items:MaxLength=128
	MatchTags []string `json:"matchTags"`

	// matchPolicy is exact, uniqueSubset or bestSubset.
	// +optional
	// +kubebuilder:default=exact
	MatchPolicy ProxmoxMatchPolicy `json:"matchPolicy,omitempty"`
}

// ProxmoxVMIDRange is a range of VMIDs, both ends included.
// +kubebuilder:validation:XValidation:rule="self.end >= self.start",message="end must not be below start"
type ProxmoxVMIDRange struct {
	// start is the first.
	// +required
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	Start int64 `json:"start"`

	// end is the last.
	// +required
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	End int64 `json:"end"`
}

// ProxmoxDiskFormat is the format of a disk on file storage.
// +kubebuilder:validation:Enum=raw;qcow2;vmdk
type ProxmoxDiskFormat string

// ProxmoxDisks are a VM's disks.
type ProxmoxDisks struct {
	// bootVolume grows a disk of the template. A disk cannot shrink.
	// +optional
	BootVolume *ProxmoxDisk `json:"bootVolume,omitempty"`

	// additionalVolumes are new, empty disks. They are destroyed with the VM.
	// +optional
	// +listType=map
	// +listMapKey=disk
	// +kubebuilder:validation:MaxItems=30
	AdditionalVolumes []ProxmoxDataDisk `json:"additionalVolumes,omitempty"`
}

// ProxmoxDisk is the size of the disk in one slot.
type ProxmoxDisk struct {
	// disk is the slot, such as scsi0 or virtio1.
	// +required
	// +kubebuilder:validation:Pattern=`^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$`
	// +kubebuilder:validation:MaxLength=8
	Disk string `json:"disk"`

	// sizeGb is in GiB.
	// +required
	// +kubebuilder:validation:Minimum=1
	SizeGB int32 `json:"sizeGb"`
}

// ProxmoxDataDisk is a disk that the template lacks.
type ProxmoxDataDisk struct {
	ProxmoxDisk `json:",inline"`

	// storage holds the disk. By default it is the machine's storage, else that of the template's first disk.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	Storage string `json:"storage,omitempty"`

	// format of the disk, on storage that has a choice.
	// +optional
	Format ProxmoxDiskFormat `json:"format,omitempty"`
}

// ProxmoxMetadataSettings choose what the guest is told.
type ProxmoxMetadataSettings struct {
	// providerIDInjection puts the provider ID into the guest's meta-data. It is true by default.
	// +optional
	ProviderIDInjection *bool `json:"providerIDInjection,omitempty"`
}

// ProxmoxChecks choose what the guest is asked.
type ProxmoxChecks struct {
	// skipQemuGuestAgent is for an image without the agent. Addresses from DHCP then stay unknown.
	// +optional
	SkipQemuGuestAgent bool `json:"skipQemuGuestAgent,omitempty"`

	// skipCloudInitStatus can only be true.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self",message="Nodeyard runs no command in a guest, so it cannot ask cloud-init: remove this field, and watch the NodeJoined condition"
	SkipCloudInitStatus *bool `json:"skipCloudInitStatus,omitempty"`
}

// ProxmoxTimeouts are 10 minutes each by default. A VM that is not set up in time is destroyed, and
// another is tried. A stop or deletion that takes longer is reported, and still awaited.
type ProxmoxTimeouts struct {
	// clone bounds the copying of the template.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Clone *metav1.Duration `json:"clone,omitempty"`

	// configure bounds each of uploading the ISO, making data disks, and growing the boot disk.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Configure *metav1.Duration `json:"configure,omitempty"`

	// migrate bounds the move from the template's host to the chosen one.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Migrate *metav1.Duration `json:"migrate,omitempty"`

	// start bounds powering on.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Start *metav1.Duration `json:"start,omitempty"`

	// stop bounds powering off. The guest gets half of it, and at most 30 seconds, to shut down.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Stop *metav1.Duration `json:"stop,omitempty"`

	// delete bounds the destruction of the VM.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a time-out is a duration above zero, such as 90s or 1h"
	Delete *metav1.Duration `json:"delete,omitempty"`
}
