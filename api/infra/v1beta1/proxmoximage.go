package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxImageFinalizer keeps a ProxmoxImage until nothing names it, and its VM templates and files are gone.
const ProxmoxImageFinalizer = "proxmoximage.infrastructure.cluster.x-k8s.io"

// ProxmoxImageSettings says what to download, and where to keep the VM templates.
// +kubebuilder:validation:XValidation:rule="!has(self.format) || self.format != 'raw' || !self.url.matches('(?i)[.](qcow2|vmdk)([?#].*)?$')",message="Proxmox takes any file for a raw disk, and this one would not boot: remove format"
type ProxmoxImageSettings struct {
	// url is where the Proxmox hosts download the disk image. The file must not be compressed, and must not be an OVA
	// or an ISO. You can change the URL at any time, since the checksum identifies the image.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#\\\\s]+/\\\\S+$')",message="give the http:// or https:// URL of a file, without spaces"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^https?://[^/?#]*@')",message="Proxmox writes the URL into its task log, so it must not hold a password: serve the image without one"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)^[^?#]*[.](xz|gz|tgz|zst|zstd|bz2|lzo|lz4|zip|7z|tar)([?#].*)?$')",message="Proxmox cannot unpack a disk image: use the publisher's .qcow2 or .img file, or unpack the file and serve it yourself"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)^[^?#]*[.](ova|ovf|iso|vhd|vhdx|vdi)([?#].*)?$')",message="the file must be a disk in the format qcow2, raw or vmdk, and not an OVA, an installer's ISO or another hypervisor's disk: use the publisher's .qcow2 or .img file, or convert the disk with qemu-img and serve it yourself"
	URL string `json:"url"`

	// checksum is the file's SHA-256 or SHA-512 sum in hex digits, which may have `sha256:` or `sha512:` in front.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$')",message="give the file's SHA-256 sum (64 hex digits) or SHA-512 sum (128 hex digits), with nothing after it"
	Checksum string `json:"checksum"`

	// format is the format of the file. The default is `raw` if the URL's path ends in `.raw`, `vmdk` if it ends in
	// `.vmdk`, and else `qcow2`, which is right for the `.img` files of Ubuntu and Flatcar. Proxmox cannot check
	// that a file is `raw`, so set that only if you are sure.
	// +optional
	Format ProxmoxDiskFormat `json:"format,omitempty"`

	// storage is the Proxmox storage for the disks of the VM templates. Shared storage gets one copy. Local storage
	// gets a copy on each host that is to run a machine.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*$`
	// +kubebuilder:validation:MaxLength=128
	Storage string `json:"storage"`

	// downloadStorage is the Proxmox storage that holds the file until it is imported. It must have the content type
	// `import`. By default Nodeyard chooses the one with the most free space that the token may use.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*)?$`
	// +kubebuilder:validation:MaxLength=128
	DownloadStorage string `json:"downloadStorage,omitempty"`

	// pool is the Proxmox resource pool to put the VM templates in. The pool must already exist.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._/-]*$`
	// +kubebuilder:validation:MaxLength=256
	Pool string `json:"pool,omitempty"`

	// vmIDRange is the range from which Nodeyard chooses the VMID of each template at random. The default is 10000 to
	// 999999.
	// +optional
	VMIDRange *ProxmoxVMIDRange `json:"vmIDRange,omitempty"`

	// downloadTimeout limits how long one download may take. It is a duration such as `20m`, and defaults to `2h`.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="a timeout must be a duration above zero, such as 90s or 1h"
	DownloadTimeout *metav1.Duration `json:"downloadTimeout,omitempty"`

	// credentialsRef names a Secret with the keys `url`, `token` and `secret`. By default the image uses the manager's
	// default credentials.
	// +optional
	CredentialsRef *CredentialsReference `json:"credentialsRef,omitempty"`
}

// ProxmoxImageSpec is what a ProxmoxImage asks for, and what it was given.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || has(self.claim)",message="an image keeps its claim: use kubectl apply or patch, not replace"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.claim) || !has(oldSelf.claim.copies) || !oldSelf.claim.copies.exists(c, has(c.complete) && c.complete) || (self.checksum == oldSelf.checksum && self.storage == oldSelf.storage && [self.?format] == [oldSelf.?format] && [self.?pool] == [oldSelf.?pool])",message="checksum, format, storage and pool cannot change once a VM template has been made: create another ProxmoxImage, and name it in a new machine template"
type ProxmoxImageSpec struct {
	ProxmoxImageSettings `json:",inline"`
	ImageBinding         `json:",inline"`
}

// ProxmoxImage turns a URL and a checksum into a VM template, wherever a machine needs one. A ProxmoxMachine names it
// in `imageRef`. It needs Proxmox VE 8.4 or later.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=proxmoximages,scope=Namespaced,categories=cluster-api;nodeyard;proxmox
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Copies",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ProxmoxImage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to download, and where to keep the VM templates. You can correct all of it until the first
	// template is complete. After that, `checksum`, `format`, `storage` and `pool` are immutable.
	// +required
	Spec ProxmoxImageSpec `json:"spec"`

	// status shows each copy, as Nodeyard last saw it.
	// +optional
	Status ImageStatus `json:"status,omitempty,omitzero"`
}

var (
	_ Image     = &ProxmoxImage{}
	_ ImageUser = &ProxmoxMachine{}
)

// GetImageRef implements ImageUser.
func (m *ProxmoxMachine) GetImageRef() *ImageReference { return m.Spec.ImageRef }

// GetConditions implements Object.
func (i *ProxmoxImage) GetConditions() []metav1.Condition { return i.Status.Conditions }

// SetConditions implements Object.
func (i *ProxmoxImage) SetConditions(c []metav1.Condition) { i.Status.Conditions = c }

// GetCredentialsRef implements Object.
func (i *ProxmoxImage) GetCredentialsRef() *CredentialsReference { return i.Spec.CredentialsRef }

// GetClaim implements Object.
func (i *ProxmoxImage) GetClaim() *Claim {
	if i.Spec.Claim == nil {
		return nil
	}
	return &i.Spec.Claim.Claim
}

// LifecycleFinalizer implements Object.
func (*ProxmoxImage) LifecycleFinalizer() string { return ProxmoxImageFinalizer }

// KnownReason implements Object.
func (*ProxmoxImage) KnownReason(shared string) string { return shared }

// Mirror implements Object.
func (*ProxmoxImage) Mirror() {}

// Binding implements Image.
func (i *ProxmoxImage) Binding() *ImageBinding { return &i.Spec.ImageBinding }

// Settings implements Image. It returns ProxmoxImageSettings.
func (i *ProxmoxImage) Settings() any {
	settings := i.Spec.ProxmoxImageSettings
	// Neither is a reason to begin a download again.
	settings.CredentialsRef, settings.DownloadTimeout = nil, nil
	return settings
}

// SharedStatus implements Image.
func (i *ProxmoxImage) SharedStatus() *ImageStatus { return &i.Status }

// ProxmoxImageList is a list of ProxmoxImages.
// +kubebuilder:object:root=true
type ProxmoxImageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxImage `json:"items"`
}
