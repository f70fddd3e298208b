package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Reasons for the Ready condition of images.
const (
	// Image Ready=True: The image's storage is local, and no machine needs a copy yet. Nothing has been downloaded,
	// so the URL and the checksum are untested.
	NoCopyNeededReason = "NoCopyNeeded"

	// Image Ready=False: Nodeyard is making the first copy. `status.copies` shows how far it is.
	// Do: Wait.
	ImportingReason = "Importing"

	// Image Ready=False: No copy could be made. The message says why, and when Nodeyard tries again.
	// Do: Fix the cause. If you correct the spec, Nodeyard tries again at once.
	ImportFailedReason = "ImportFailed"
)

// Image is what the shared controller needs from an image kind.
// +kubebuilder:object:generate=false
type Image interface {
	Object
	// Binding returns the part of the spec that only the controller writes.
	Binding() *ImageBinding
	// Settings returns the part of the spec that decides whether a copy can be made, and what it holds.
	Settings() any
	// SharedStatus returns the status.
	SharedStatus() *ImageStatus
}

// ImageUser is a machine kind that can name an image.
// +kubebuilder:object:generate=false
type ImageUser interface {
	// GetImageRef returns nil if the machine names none.
	GetImageRef() *ImageReference
}

// ImageReference names an image in the same namespace as the object that refers to it.
type ImageReference struct {
	// name is the name of the image.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// ImageBinding ties an image to its copies on the back end.
type ImageBinding struct {
	// claim is Nodeyard's record of the copies that this image holds. Do not edit or remove it.
	// +optional
	Claim *ImageClaim `json:"claim,omitempty"`
}

// ImageClaim records the copies that an image holds. Only Nodeyard writes it. Its `id` is the name of the copies on
// the back end.
type ImageClaim struct {
	Claim `json:",inline"`

	// copies are the VM templates that exist, or that are being made or removed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200
	Copies []ImageCopy `json:"copies,omitempty"`

	// failures say on which hosts the last try to make a copy failed. New machines avoid those hosts.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Failures []ImageFailure `json:"failures,omitempty"`
}

// ImageCopy is the claim on one VM template, and on the file from which it is made.
type ImageCopy struct {
	// id is the back end's ID for the VM template.
	// +required
	// +kubebuilder:validation:MaxLength=512
	ID string `json:"id"`

	// host is the hypervisor that has the copy.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// file says where the back end stores the download. It is cleared once the file has been removed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	File string `json:"file,omitempty"`

	// settings is a hash of the spec from which the copy is made. An unfinished copy is discarded if the spec changes.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Settings string `json:"settings,omitempty"`

	// taken is true from Nodeyard's first attempt to create the VM, until the back end shows that the ID does not
	// belong to this image.
	// +optional
	Taken bool `json:"taken,omitempty"`

	// complete is true once machines can be cloned from the copy.
	// +optional
	Complete bool `json:"complete,omitempty"`

	// removing is true once Nodeyard has decided to remove the copy. No machine is cloned from it after that.
	// +optional
	Removing bool `json:"removing,omitempty"`

	// callInFlight records a call to the back end that may have been sent, and whose outcome is not known yet.
	// +optional
	CallInFlight *CallInFlight `json:"callInFlight,omitempty"`
}

// Usable reports whether machines may be cloned from the copy.
func (c ImageCopy) Usable() bool { return c.Complete && !c.Removing }

// ImageFailure is the last try to make a copy on one host.
type ImageFailure struct {
	// host is the hypervisor on which the try failed.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// reason says what went wrong.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason"`

	// everywhere is true if the try would fail on any host, as with a wrong checksum.
	// +optional
	Everywhere bool `json:"everywhere,omitempty"`

	// settings is a hash of the spec that was tried. The failure no longer counts if the spec changes.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Settings string `json:"settings,omitempty"`

	// count is the number of tries that have failed in a row.
	// +optional
	Count int32 `json:"count,omitempty"`

	// retryAt is when Nodeyard tries again. It is empty if a check refused the copy before anything was downloaded.
	// +optional
	RetryAt *metav1.Time `json:"retryAt,omitempty"`
}

// ImageStatus is the state of an image. Nodeyard rebuilds it if it is lost.
type ImageStatus struct {
	// conditions are `Ready`, `BackendAvailable` and `Paused`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// summary names each host with the state of its copy, such as `pve1: Ready, pve2: Downloading 40%`.
	// +optional
	Summary string `json:"summary,omitempty"`

	// copies has an entry for each copy, and for each host on which none could be made.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=300
	Copies []ImageCopyStatus `json:"copies,omitempty"`
}

// ImageCopyPhase is how far a copy is.
// +kubebuilder:validation:Enum=Pending;Downloading;Importing;Ready;Unavailable;Failed;Removing
type ImageCopyPhase string

// The phases of a copy.
const (
	ImageCopyPending     ImageCopyPhase = "Pending"
	ImageCopyDownloading ImageCopyPhase = "Downloading"
	ImageCopyImporting   ImageCopyPhase = "Importing"
	ImageCopyReady       ImageCopyPhase = "Ready"
	ImageCopyUnavailable ImageCopyPhase = "Unavailable"
	ImageCopyFailed      ImageCopyPhase = "Failed"
	ImageCopyRemoving    ImageCopyPhase = "Removing"
)

// ImageCopyStatus is the state of one copy.
type ImageCopyStatus struct {
	// host is the hypervisor that has the copy.
	// +required
	Host string `json:"host"`

	// id is the back end's ID for the VM template.
	// +optional
	ID string `json:"id,omitempty"`

	// phase is how far the copy is. `Unavailable` means that it cannot be read or worked on now, as when its host is
	// down.
	// +required
	Phase ImageCopyPhase `json:"phase"`

	// progress is how much has been downloaded, such as `40%`. It is in MiB if the web server does not give the size.
	// +optional
	Progress string `json:"progress,omitempty"`

	// message says what went wrong, or what the copy is waiting for.
	// +optional
	Message string `json:"message,omitempty"`
}
