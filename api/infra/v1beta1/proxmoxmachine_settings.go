package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxMachineSettings says which VM template to clone, where to run the VM, and how to configure it.
// +kubebuilder:validation:XValidation:rule="[has(self.templateID), has(self.templateName), has(self.templateSelector), has(self.imageRef)].filter(given, given).size() <= 1",message="give exactly one of templateID, templateName, templateSelector and imageRef"
// +kubebuilder:validation:XValidation:rule="!has(self.imageRef) || (!has(self.sourceNode) && !has(self.snapName))",message="the templates of a ProxmoxImage are made where they are needed, and have no snapshots: remove sourceNode and snapName"
// +kubebuilder:validation:XValidation:rule="!has(self.full) || self.full || (!has(self.format) && !has(self.storage))",message="a linked clone stays on its template's storage: remove format and storage, or set full to true"
type ProxmoxMachineSettings struct {
	// templateID is the VMID of the VM template to clone. A machine needs exactly one of `templateID`, `templateName`,
	// `templateSelector` and `imageRef`. A ProxmoxMachineTemplate may leave that to the patches of a ClusterClass.
	// +optional
	// +kubebuilder:validation:Minimum=100
	TemplateID int32 `json:"templateID,omitempty"`

	// templateName selects the VM template by its name. Templates with this name on different hosts count as copies of
	// one template, and each host clones its own copy.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	TemplateName string `json:"templateName,omitempty"`

	// templateSelector selects the VM template by its tags. Templates with the same tags on different hosts count as
	// copies of one template.
	// +optional
	TemplateSelector *ProxmoxTemplateSelector `json:"templateSelector,omitempty"`

	// imageRef names a ProxmoxImage in the same namespace. Nodeyard makes a VM template from that image wherever the
	// machine needs one.
	// +optional
	ImageRef *ImageReference `json:"imageRef,omitempty"`

	// sourceNode limits the search for `templateName` or `templateSelector` to one host, for as long as that host is up.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	SourceNode string `json:"sourceNode,omitempty"`

	// snapName is the name of a snapshot to clone. If you set it, `templateID` can name an ordinary VM instead of a
	// template.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	SnapName string `json:"snapName,omitempty"`

	// full chooses between a full clone (true), which copies the template's disks, and a linked clone (false). The
	// default is true. A linked clone cannot have `storage` or `format`.
	// +optional
	// +kubebuilder:default=true
	Full *bool `json:"full,omitempty"`

	// storage is the Proxmox storage for the disks of a full clone. The default is the storage of the template's
	// disks.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	Storage string `json:"storage,omitempty"`

	// format is the disk format of a full clone. It applies only on storage that supports several formats.
	// +optional
	Format ProxmoxDiskFormat `json:"format,omitempty"`

	// isoStorage is the Proxmox storage for the ISO that holds the bootstrap data. Nodeyard deletes the ISO once the
	// Node has joined. By default Nodeyard prefers a storage that holds nothing but Nodeyard's ISOs, then any other
	// local storage of the host, and then any shared storage.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	ISOStorage string `json:"isoStorage,omitempty"`

	// allowedNodes are the Proxmox hosts that may run the VM. This list replaces the ProxmoxCluster's `allowedNodes`.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNodes []string `json:"allowedNodes,omitempty"`

	// schedulerHints controls how Nodeyard chooses a host. Each field that you set here overrides the same field of the
	// ProxmoxCluster.
	// +optional
	SchedulerHints ProxmoxSchedulerHints `json:"schedulerHints,omitempty,omitzero"`

	// vmIDRange is the range from which Nodeyard chooses a VMID at random. The default is 10000 to 999999. Nodeyard
	// skips VMIDs that own volumes, and 9999, which Proxmox's CSI driver uses.
	// +optional
	VMIDRange *ProxmoxVMIDRange `json:"vmIDRange,omitempty"`

	// virtualMachineID requests one specific VMID, which must be 100 or more. If you leave it out, Nodeyard fills it
	// in when it sets `providerID`.
	// +optional
	// +kubebuilder:validation:Maximum=999999999
	// +kubebuilder:validation:XValidation:rule="self <= 0 || self >= 100",message="VMIDs start at 100"
	VirtualMachineID int64 `json:"virtualMachineID,omitempty"`

	// pool is the Proxmox resource pool to put the VM in. The pool must already exist.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._/-]*$`
	// +kubebuilder:validation:MaxLength=256
	Pool string `json:"pool,omitempty"`

	// description is text for the VM's notes in Proxmox. Nodeyard adds its mark below the text.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description,omitempty"`

	// tags are added to the tags that the VM inherits from the VM template.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$`
	// +kubebuilder:validation:items:MaxLength=128
	Tags []string `json:"tags,omitempty"`

	// numSockets is the number of CPU sockets. The default comes from the VM template.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumSockets int32 `json:"numSockets,omitempty"`

	// numCores is the number of cores in each socket. The default comes from the VM template.
	// +optional
	// +kubebuilder:validation:Minimum=1
	NumCores int32 `json:"numCores,omitempty"`

	// memoryMiB is the VM's memory in MiB. It must be a multiple of 8. The default comes from the VM template.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:MultipleOf=8
	MemoryMiB int32 `json:"memoryMiB,omitempty"`

	ProxmoxHardware `json:",inline"`

	// disks sets the size and the options of the boot disk, and adds data disks.
	// +optional
	Disks ProxmoxDisks `json:"disks,omitempty,omitzero"`

	// network describes the VM's NICs. By default the VM keeps the VM template's `net0`.
	// +optional
	Network ProxmoxNetwork `json:"network,omitempty,omitzero"`

	// startAtBoot makes Proxmox start the VM when its host boots, for example after a power cut. The default is true,
	// regardless of the VM template's setting.
	// +optional
	StartAtBoot *bool `json:"startAtBoot,omitempty"`

	// cloudConfig adds users, files and commands to the bootstrap provider's cloud-config.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`

	// metadataSettings controls the cloud-init meta-data that the VM receives.
	// +optional
	MetadataSettings ProxmoxMetadataSettings `json:"metadataSettings,omitempty,omitzero"`

	// checks controls what Nodeyard asks the running VM.
	// +optional
	Checks ProxmoxChecks `json:"checks,omitempty,omitzero"`

	// timeouts limits how long Proxmox's tasks may take. Each timeout is a duration such as `90s` or `1h`, and defaults
	// to `10m`. If a task times out during provisioning, Nodeyard destroys the VM and tries a new one, up to three VMs
	// in total. If a stop or a deletion times out, Nodeyard reports that and keeps waiting.
	// +optional
	Timeouts ProxmoxTimeouts `json:"timeouts,omitempty,omitzero"`

	// credentialsRef names a Secret with the keys `url`, `token` and `secret`. By default the machine uses the
	// ProxmoxCluster's Secret, or the manager's default credentials if the cluster names none.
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
	// matchTags are the tags to look for. Their case and order do not matter.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$`
	// +kubebuilder:validation:items:MaxLength=128
	MatchTags []string `json:"matchTags"`

	// matchPolicy says how a template's tags must match. With `exact`, the default, the template has these tags and no
	// others. With `uniqueSubset`, the template may have more tags, but must be the only one that matches. With
	// `bestSubset`, the matching template with the fewest other tags wins.
	// +optional
	// +kubebuilder:default=exact
	MatchPolicy ProxmoxMatchPolicy `json:"matchPolicy,omitempty"`
}

// ProxmoxVMIDRange is a range of VMIDs, both ends included.
// +kubebuilder:validation:XValidation:rule="self.end >= self.start",message="end must not be below start"
type ProxmoxVMIDRange struct {
	// start is the lowest VMID in the range.
	// +required
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	Start int64 `json:"start"`

	// end is the highest VMID in the range. It cannot be lower than `start`.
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
	// bootVolume grows a disk that the VM inherits from the VM template, and sets its options. A disk cannot shrink.
	// +optional
	BootVolume *ProxmoxDisk `json:"bootVolume,omitempty"`

	// additionalVolumes are new, empty data disks. They are destroyed with the VM.
	// +optional
	// +listType=map
	// +listMapKey=disk
	// +kubebuilder:validation:MaxItems=30
	AdditionalVolumes []ProxmoxDataDisk `json:"additionalVolumes,omitempty"`
}

// ProxmoxDisk is the size and the options of the disk in one slot. An option that you leave out stays as it is in the
// VM template, and is off for a new disk.
// +kubebuilder:validation:XValidation:rule="!has(self.ssd) || !self.ssd || !self.disk.startsWith('virtio')",message="a virtio disk cannot appear as an SSD: remove ssd, or use a scsi slot"
// +kubebuilder:validation:XValidation:rule="!has(self.ioThread) || !self.ioThread || self.disk.startsWith('scsi') || self.disk.startsWith('virtio')",message="only scsi and virtio disks can have an I/O thread: remove ioThread, or use another slot"
type ProxmoxDisk struct {
	// disk is the disk's device name in Proxmox, such as `scsi0` or `virtio1`.
	// +required
	// +kubebuilder:validation:Pattern=`^(ide[0-3]|sata[0-5]|scsi([12]?[0-9]|30)|virtio([0-9]|1[0-5]))$`
	// +kubebuilder:validation:MaxLength=8
	Disk string `json:"disk"`

	// sizeGb is the size of the disk, in GiB.
	// +required
	// +kubebuilder:validation:Minimum=1
	SizeGB int32 `json:"sizeGb"`

	// cache is how the host caches the disk: `none`, `directsync`, `writethrough`, `writeback` or `unsafe`.
	// +optional
	Cache ProxmoxDiskCache `json:"cache,omitempty"`

	// discard passes the VM's TRIM commands on, so that thin storage gets the space of deleted files back.
	// +optional
	Discard *bool `json:"discard,omitempty"`

	// ssd shows the disk to the VM as a solid-state drive. A `virtio` disk cannot have it.
	// +optional
	SSD *bool `json:"ssd,omitempty"`

	// ioThread gives the disk an I/O thread of its own. It needs a `virtio` slot, or a `scsi` slot and a VM template
	// with the controller `virtio-scsi-single`.
	// +optional
	IOThread *bool `json:"ioThread,omitempty"`
}

// ProxmoxDataDisk is a disk that the template lacks.
type ProxmoxDataDisk struct {
	ProxmoxDisk `json:",inline"`

	// storage is the Proxmox storage for the disk. The default is the machine's `storage`, or the storage of the VM
	// template's first disk if the machine sets none.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	Storage string `json:"storage,omitempty"`

	// format is the format of the disk. It applies only on storage that supports several formats.
	// +optional
	Format ProxmoxDiskFormat `json:"format,omitempty"`
}

// ProxmoxMetadataSettings choose what the guest is told.
type ProxmoxMetadataSettings struct {
	// providerIDInjection adds the provider ID to the meta-data. The default is true.
	// +optional
	ProviderIDInjection *bool `json:"providerIDInjection,omitempty"`
}

// ProxmoxChecks choose what the guest is asked.
type ProxmoxChecks struct {
	// skipQemuGuestAgent stops Nodeyard from querying the QEMU guest agent. Set it if the image has no agent. Nodeyard
	// then cannot report addresses that the VM gets by DHCP. The default is false.
	// +optional
	SkipQemuGuestAgent bool `json:"skipQemuGuestAgent,omitempty"`

	// skipCloudInitStatus can only be true, because Nodeyard never runs commands inside a VM. Watch the `NodeJoined`
	// condition instead.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self",message="Nodeyard runs no command in a guest, so it cannot ask cloud-init: remove this field, and watch the NodeJoined condition"
	SkipCloudInitStatus *bool `json:"skipCloudInitStatus,omitempty"`
}

// ProxmoxTimeouts limit how long Proxmox's tasks may take.
type ProxmoxTimeouts struct {
	// clone is the timeout for cloning the VM template.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Clone *metav1.Duration `json:"clone,omitempty"`

	// configure is the timeout for each of these steps: uploading the ISO, creating a disk, and growing the boot disk.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Configure *metav1.Duration `json:"configure,omitempty"`

	// migrate is the timeout for migrating the clone from the VM template's host to the chosen host. Moving a
	// provisioned machine to another host may take 4 hours, or this long if that is longer.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Migrate *metav1.Duration `json:"migrate,omitempty"`

	// start is the timeout for powering the VM on.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Start *metav1.Duration `json:"start,omitempty"`

	// stop is the timeout for powering the VM off. The operating system gets half of this time, and at most 30
	// seconds, to shut down cleanly.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Stop *metav1.Duration `json:"stop,omitempty"`

	// delete is the timeout for destroying the VM.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	Delete *metav1.Duration `json:"delete,omitempty"`
}
