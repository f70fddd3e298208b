package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Object is what machine and cluster kinds have in common.
// +kubebuilder:object:generate=false
type Object interface {
	metav1.Object
	runtime.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
	// GetCredentialsRef returns the object's own reference, or nil.
	GetCredentialsRef() *CredentialsReference
	// GetClaim returns the common part of the stored claim, or nil.
	GetClaim() *Claim
	// LifecycleFinalizer names the finalizer that guards the claim.
	LifecycleFinalizer() string
	// KnownReason gives the name under which this kind reports a shared reason.
	KnownReason(shared string) string
	// Mirror fills the kind's own status fields and conditions from the shared ones.
	Mirror()
}

// Machine is what the shared lifecycle needs from a machine kind.
// +kubebuilder:object:generate=false
type Machine interface {
	Object
	// Binding returns the part of the spec that the controller writes.
	Binding() *MachineBinding
	// Bind finishes the machine on an instance.
	Bind(providerID, instanceID string)
	// StatedInstanceID returns the kind's own field for the instance's ID, which Bind fills in.
	StatedInstanceID() string
	// GetCloudConfig returns the additions to the bootstrap data, or nil.
	GetCloudConfig() *CloudConfig
	// SharedStatus returns the part of the status that all machine kinds have.
	SharedStatus() *MachineStatus
}

// MachineBinding ties a machine to its instance. Templates lack it.
type MachineBinding struct {
	// providerID is set once the instance runs, and equals the Node's. From then on the machine is
	// never provisioned again. Set it yourself only to have a running instance adopted.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// claim is the controller's record of the instance that this machine holds. Do not edit it.
	// +optional
	Claim *MachineClaim `json:"claim,omitempty"`
}

// MachinePhase is a machine's step in the lifecycle. It is the same on every back end.
// +kubebuilder:validation:Enum=Pending;Provisioning;Running;Stopped;Releasing;Failed;Lost
type MachinePhase string

// The phases of a machine.
const (
	// MachinePending holds no instance yet.
	MachinePending MachinePhase = "Pending"
	// MachineProvisioning has claimed an instance that does not run yet.
	MachineProvisioning MachinePhase = "Provisioning"
	// MachineRunning is provisioned and, as far as is known, running.
	MachineRunning MachinePhase = "Running"
	// MachineStopped is provisioned, but its instance is off or otherwise out of service.
	MachineStopped MachinePhase = "Stopped"
	// MachineReleasing is giving its instance back.
	MachineReleasing MachinePhase = "Releasing"
	// MachineFailed has used up its attempts.
	MachineFailed MachinePhase = "Failed"
	// MachineLost was provisioned, and its instance is no longer its own.
	MachineLost MachinePhase = "Lost"
)

// PowerState is what the back end last knew of an instance's power.
// +kubebuilder:validation:Enum=On;Off;Unknown
type PowerState string

// The power states.
const (
	PowerOn      PowerState = "On"
	PowerOff     PowerState = "Off"
	PowerUnknown PowerState = "Unknown"
)

// Initialization tells Cluster API that first provisioning is done.
type Initialization struct {
	// provisioned turns true once, and stays true. Later trouble shows in the Ready condition.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// InstanceStatus is what the back end shows of a machine's instance.
type InstanceStatus struct {
	// id is the back end's identifier.
	// +optional
	ID string `json:"id,omitempty"`

	// hostname is the name that the instance boots with.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// host is the hypervisor that runs the instance, if it is a virtual machine.
	// +optional
	Host string `json:"host,omitempty"`

	// state is the back end's own word for it.
	// +optional
	State string `json:"state,omitempty"`

	// power is the back end's last reading.
	// +optional
	Power PowerState `json:"power,omitempty"`
}

// MachineStatus is the status block of every machine kind. All of it is derived: it can be wiped.
type MachineStatus struct {
	// conditions are Ready, BackendAvailable, NodeJoined, EndpointAttached, Rebooting and Paused,
	// and the mirrors of these that the kind keeps.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that first provisioning is done.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// phase is the machine's step in the lifecycle.
	// +optional
	Phase MachinePhase `json:"phase,omitempty"`

	// instance is what the back end shows.
	// +optional
	Instance InstanceStatus `json:"instance,omitempty,omitzero"`

	// failureDomain is where the instance really is.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	// addresses of the instance. The first InternalIP is the one that an endpoint leads to.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// assignedAddresses are those of the IP addresses that Nodeyard or the back end gave out. Any other
	// is only the guest's own word.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=45
	AssignedAddresses []string `json:"assignedAddresses,omitempty"`
}

// Values of status.failureReason, in the kinds that have it.
const (
	CreateMachineError = "CreateError"
	UpdateMachineError = "UpdateError"
)

// failure returns the older contract's failureReason and failureMessage.
func (s *MachineStatus) failure() (reason, message string) {
	switch ready := meta.FindStatusCondition(s.Conditions, ReadyCondition); {
	case ready != nil && s.Phase == MachineFailed:
		return CreateMachineError, ready.Message
	case ready != nil && s.Phase == MachineLost:
		return UpdateMachineError, ready.Message
	default:
		return "", ""
	}
}
