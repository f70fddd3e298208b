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
	// providerID identifies the machine's instance, and equals the provider ID of its Node. Nodeyard sets it once the
	// instance runs, and never provisions the machine again after that. Set it yourself only to adopt an instance that
	// already runs. It cannot be changed on a provisioned machine.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// claim is Nodeyard's record of the instance that this machine holds. Do not edit or remove it.
	// +optional
	Claim *MachineClaim `json:"claim,omitempty"`
}

// MachinePhase is a machine's step in the lifecycle. It is the same on every back end.
// +kubebuilder:validation:Enum=Pending;Provisioning;Running;Stopped;Releasing;Failed;Lost
type MachinePhase string

// The phases of a machine.
const (
	// Machine phase: The machine has no instance yet.
	MachinePending MachinePhase = "Pending"

	// Machine phase: The machine has claimed an instance, which is not running yet.
	MachineProvisioning MachinePhase = "Provisioning"

	// Machine phase: The machine is provisioned, and its instance is running as far as Nodeyard knows.
	MachineRunning MachinePhase = "Running"

	// Machine phase: The machine is provisioned, but its instance is powered off or out of service.
	MachineStopped MachinePhase = "Stopped"

	// Machine phase: Nodeyard is releasing the machine's instance.
	MachineReleasing MachinePhase = "Releasing"

	// Machine phase: Provisioning failed, and Nodeyard will try no other instance.
	MachineFailed MachinePhase = "Failed"

	// Machine phase: The machine was provisioned, but its instance is gone or now belongs to someone else.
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
	// provisioned becomes true when provisioning first succeeds, and then stays true. Later problems show in the
	// `Ready` condition.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// InstanceStatus is what the back end shows of a machine's instance.
type InstanceStatus struct {
	// id is the instance's ID on the back end.
	// +optional
	ID string `json:"id,omitempty"`

	// hostname is the host name that the instance boots with.
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// host is the hypervisor that runs the instance. Only a virtual machine has one.
	// +optional
	Host string `json:"host,omitempty"`

	// state is the state of the instance, in the back end's own words.
	// +optional
	State string `json:"state,omitempty"`

	// power is the power state that the back end last reported.
	// +optional
	Power PowerState `json:"power,omitempty"`
}

// MachineStatus holds the status fields that every machine kind has. Nodeyard rebuilds them if they are lost.
type MachineStatus struct {
	// conditions are `Ready`, `BackendAvailable`, `NodeJoined`, `EndpointAttached`, `Rebooting` and `Paused`. Some
	// kinds repeat a condition under a second name.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API whether the machine has been provisioned.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// phase is the step that the machine has reached in its life.
	// +optional
	Phase MachinePhase `json:"phase,omitempty"`

	// instance describes the machine's instance, as the back end reports it.
	// +optional
	Instance InstanceStatus `json:"instance,omitempty,omitzero"`

	// failureDomain is the failure domain that the instance is actually in.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	// addresses are the instance's IP addresses and host names. If Nodeyard manages the control-plane endpoint, the
	// endpoint points to the first `InternalIP`.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// assignedAddresses are the IP addresses that Nodeyard or the back end assigned to the instance. An address that
	// only the instance itself reports is not listed. Nodeyard checks kubelets' certificate requests against this
	// list.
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
