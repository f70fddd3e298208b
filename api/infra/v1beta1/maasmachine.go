package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaasMachineFinalizer keeps a MaasMachine until its host is released.
const MaasMachineFinalizer = "maasmachine.infrastructure.cluster.x-k8s.io"

// MaasDiskErase says how MAAS erases a host's disks when it is released.
// +kubebuilder:validation:Enum=Auto;None;Quick;Secure;SecureOrQuick;Full
type MaasDiskErase string

// The ways to erase a disk.
const (
	// MaasDiskEraseAuto leaves the mode to the host's role and disks, as does stating none.
	MaasDiskEraseAuto MaasDiskErase = "Auto"
	// MaasDiskEraseNone asks for no erasing. A site that forces erasing still erases.
	MaasDiskEraseNone MaasDiskErase = "None"
	// MaasDiskEraseQuick wipes the start and the end of each disk.
	MaasDiskEraseQuick MaasDiskErase = "Quick"
	// MaasDiskEraseSecure uses the drive's own secure erase, and overwrites a drive that has none.
	MaasDiskEraseSecure MaasDiskErase = "Secure"
	// MaasDiskEraseSecureOrQuick uses the drive's own secure erase, else a quick erase.
	MaasDiskEraseSecureOrQuick MaasDiskErase = "SecureOrQuick"
	// MaasDiskEraseFull overwrites each disk.
	MaasDiskEraseFull MaasDiskErase = "Full"
)

// MaasLXD stands for the LXD settings of Spectro Cloud's provider, which Nodeyard lacks.
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="!has(self.enabled) || !self.enabled",message="Nodeyard does not create LXD virtual machines or hosts: remove this block, compose the VMs in MAAS, and select them by pool or tag"
type MaasLXD struct {
	// enabled must be false.
	// +optional
	Enabled bool `json:"enabled,omitempty"`
}

// MaasMachineSettings says which host a machine needs and what to install on it.
type MaasMachineSettings struct {
	// image is the MAAS image to deploy, as `OS/NAME`, such as `ubuntu/noble` or `custom/k8s-1.34`. A name without
	// `OS/` selects the custom image with that name or, if there is none, the only image with that name. Prefixes and
	// aliases do not match, and the image's upload must have finished. This field is immutable.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image"`

	// kernel is the Ubuntu kernel to deploy, by its name in MAAS, such as `hwe-24.04`. MAAS installs it with Ubuntu's
	// own images. For an uploaded image, it is the kernel that the installer runs, or that a host in memory runs. By
	// default MAAS chooses the oldest kernel that the release and the host allow.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.matches('^([a-z0-9.]+-)*(ga|hwe)(-[a-z0-9.]+)+$')",message="kernel must be one of MAAS's names for a kernel, such as ga-24.04 or hwe-24.04"
	Kernel string `json:"kernel,omitempty"`

	// architecture is the CPU architecture that the host must have. By default a machine gets that of the other
	// machines in its control plane or MachineDeployment, and the first machine gets the architecture with the most
	// hosts that fit. The image must exist for it.
	// +optional
	Architecture Architecture `json:"architecture,omitempty"`

	// minCPU is the minimum number of CPU cores that the host must have. This field is immutable.
	// +required
	// +kubebuilder:validation:Minimum=0
	MinCPU int32 `json:"minCPU"`

	// minMemory is the minimum memory that the host must have, in MiB. This field is immutable.
	// +required
	// +kubebuilder:validation:Minimum=0
	MinMemory int32 `json:"minMemory"`

	// minDiskSize is the minimum size of the host's boot disk, in GB. By default any size fits.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinDiskSize int32 `json:"minDiskSize,omitempty"`

	// failureDomain is the MAAS zone to choose the host from. If the Machine sets a failure domain too, the two must
	// be equal. Nodeyard never writes this field. The host's actual zone is in `status.failureDomain`.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	// resourcePool is the MAAS resource pool to choose the host from. By default any pool fits.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ResourcePool string `json:"resourcePool,omitempty"`

	// tags are MAAS tags. The host must have all of them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	Tags []string `json:"tags,omitempty"`

	// notTags are MAAS tags. The host must have none of them. Each tag must exist in MAAS.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	NotTags []string `json:"notTags,omitempty"`

	// subnets lists CIDRs. The host must have a link on each of these subnets. Nodeyard reports only the host's
	// addresses in them, in this order, and puts the first address into the control plane's DNS record. By default
	// Nodeyard reports all addresses, starting with the boot interface.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=43
	// +kubebuilder:validation:XValidation:rule="self.all(s, isCIDR(s))",message="each subnet must be a CIDR, such as 192.0.2.0/24"
	Subnets []string `json:"subnets,omitempty"`

	// systemID requests one specific host by its MAAS system ID. If you leave it out, Nodeyard fills it in when it
	// sets `providerID`. It cannot be changed on a provisioned machine.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	SystemID string `json:"systemID,omitempty"`

	// deployInMemory runs the image from memory, and installs nothing on the disks. It needs MAAS 3.5 or later, and
	// either one of MAAS's own Ubuntu images or an image uploaded as `tgz` or `txz`. The default is false.
	// +optional
	// +kubebuilder:default=false
	DeployInMemory bool `json:"deployInMemory,omitempty"`

	// diskErase says how MAAS erases the host's disks on release. MAAS erases all disks, including data disks. `None`
	// requests no erasure. `Quick` wipes only the start and end of each disk, and `Full` overwrites each disk.
	// `Secure` and `SecureOrQuick` use the drive's secure erase, and fall back to `Full` and `Quick` respectively.
	// `Auto`, the default, means `None` for an adopted host, a host that runs from memory, and a worker with several
	// disks or `hostReuse`, and `Secure` for any other host. `claim.defaultErase` shows what `Auto` chose. You can change this field
	// until the host is released.
	// +optional
	DiskErase MaasDiskErase `json:"diskErase,omitempty"`

	// hostReuse keeps the host for the next machine of the same control plane or MachineDeployment, which gets it
	// under the same Node name and with its data disks untouched. MAAS must not list those disks, and rollouts need
	// `maxSurge: 0`. `diskErase` applies only once the group lets the host go. The default is false.
	// +optional
	HostReuse bool `json:"hostReuse,omitempty"`

	// cloudConfig adds users, files and commands to the bootstrap provider's cloud-config.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`

	// credentialsRef names a Secret with the keys `MAAS_ENDPOINT` and `MAAS_API_KEY`. By default the machine uses the
	// MaasCluster's Secret, or the manager's default credentials if the cluster names none.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`

	// lxd is not supported, and cannot be enabled. Compose LXD virtual machines in MAAS, and select them by pool or
	// tag.
	// +optional
	LXD *MaasLXD `json:"lxd,omitempty"`

	// parent is not supported, and must be empty.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="size(self) == 0",message="parent names the host of an LXD virtual machine, and Nodeyard creates none: remove it"
	Parent string `json:"parent,omitempty"`
}

// MaasMachineSpec is what a MaasMachine asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="self.image == oldSelf.image",message="image is immutable: replace the machine",fieldPath=".image"
// +kubebuilder:validation:XValidation:rule="self.minCPU == oldSelf.minCPU",message="minCPU is immutable: replace the machine",fieldPath=".minCPU"
// +kubebuilder:validation:XValidation:rule="self.minMemory == oldSelf.minMemory",message="minMemory is immutable: replace the machine",fieldPath=".minMemory"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.providerID) || size(oldSelf.providerID) == 0 || (has(self.claim) && has(self.providerID) && self.providerID == oldSelf.providerID)",message="a provisioned machine keeps its providerID and its claim: use kubectl apply or patch, not replace"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.claim) || !has(self.systemID) || !has(self.claim) || !has(self.claim.id) || self.systemID == self.claim.id || (has(oldSelf.systemID) && self.systemID == oldSelf.systemID)",message="a provisioned machine stays on its host: replace the machine",fieldPath=".systemID"
type MaasMachineSpec struct {
	MaasMachineSettings `json:",inline"`
	MachineBinding      `json:",inline"`
}

// MaasMachineStatus is the shared status, and mirrors of it under the names that MAAS users know.
type MaasMachineStatus struct {
	MachineStatus `json:",inline"`

	// ready is true while the `Ready` condition is true.
	// +optional
	// +kubebuilder:default=false
	Ready bool `json:"ready"`

	// machineState is the host's status in MAAS. It repeats `instance.state`.
	// +optional
	MachineState MaasMachineState `json:"machineState,omitempty"`

	// machinePowered is true while `instance.power` is `On`.
	// +optional
	MachinePowered bool `json:"machinePowered,omitempty"`

	// hostname repeats `instance.hostname`.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// dnsAttached is true while the `DNSAttached` condition is true.
	// +optional
	DNSAttached bool `json:"dnsAttached,omitempty"`

	// failureReason is `CreateError` in the phase `Failed`, and `UpdateError` in the phase `Lost`. It is empty
	// otherwise.
	// +optional
	FailureReason string `json:"failureReason,omitempty"`

	// failureMessage repeats the message of the `Ready` condition while `failureReason` is set.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`
}

// MaasMachine is one host that Nodeyard allocates and deploys in MAAS. Its provider ID is
// `maas:///ZONE/SYSTEM_ID`.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=maasmachines,scope=Namespaced,categories=cluster-api;nodeyard
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Instance",type=string,JSONPath=`.status.instance.id`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.status.instance.hostname`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="ProviderID",type=string,JSONPath=`.spec.providerID`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type MaasMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which host the machine needs, and what to deploy on it. Once the machine has a host, changing the
	// fields that select a host has no effect. Changes to `diskErase`, `credentialsRef` and `subnets` still apply.
	// +required
	Spec MaasMachineSpec `json:"spec"`

	// status is the state of the machine, as Nodeyard last saw it.
	// +optional
	Status MaasMachineStatus `json:"status,omitempty,omitzero"`
}

var _ Machine = &MaasMachine{}

// GetConditions implements Object.
func (m *MaasMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements Object.
func (m *MaasMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (m *MaasMachine) GetCredentialsRef() *CredentialsReference { return m.Spec.CredentialsRef }

// GetClaim implements Object.
func (m *MaasMachine) GetClaim() *Claim {
	if m.Spec.Claim == nil {
		return nil
	}
	return &m.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*MaasMachine) LifecycleFinalizer() string { return MaasMachineFinalizer }

// Binding implements Machine.
func (m *MaasMachine) Binding() *MachineBinding { return &m.Spec.MachineBinding }

// Bind implements Machine.
func (m *MaasMachine) Bind(providerID, instanceID string) {
	m.Spec.ProviderID, m.Spec.SystemID = providerID, instanceID
}

// StatedInstanceID implements Machine.
func (m *MaasMachine) StatedInstanceID() string { return m.Spec.SystemID }

// GetCloudConfig implements Machine.
func (m *MaasMachine) GetCloudConfig() *CloudConfig { return m.Spec.CloudConfig }

// SharedStatus implements Machine.
func (m *MaasMachine) SharedStatus() *MachineStatus { return &m.Status.MachineStatus }

// MaasMachineList is a list of MaasMachines.
// +kubebuilder:object:root=true
type MaasMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MaasMachine `json:"items"`
}
