package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// MachineTemplate is what the shared controllers need from a machine template.
// +kubebuilder:object:generate=false
type MachineTemplate interface {
	metav1.Object
	runtime.Object

	// NewMachine returns a machine with the template's settings and no metadata.
	NewMachine() Machine
	// Stated returns what the user says of the Nodes.
	Stated() NodeShape
	// SharedStatus returns the whole status.
	SharedStatus() *MachineTemplateStatus
}

// NodeShape tells an autoscaler what the Nodes of an empty group would be like.
type NodeShape struct {
	// capacity has cpu, memory and any other resources of a Node. In a spec, each entry overrides
	// what Nodeyard finds out.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo has a Node's platform. In a spec, each field overrides what Nodeyard finds out.
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitempty,omitzero"`
}

// Architecture is a CPU architecture, by Go's name for it.
// +kubebuilder:validation:Enum=amd64;arm64;s390x;ppc64le
type Architecture string

// The architectures that Cluster API knows.
const (
	ArchitectureAmd64   Architecture = "amd64"
	ArchitectureArm64   Architecture = "arm64"
	ArchitectureS390x   Architecture = "s390x"
	ArchitecturePpc64le Architecture = "ppc64le"
)

// NodeInfo is a Node's platform.
type NodeInfo struct {
	// architecture is that of the CPU.
	// +optional
	Architecture Architecture `json:"architecture,omitempty"`

	// operatingSystem is linux or windows.
	// +optional
	// +kubebuilder:validation:Enum=linux;windows
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// CapacityKnownCondition is true once a machine template's capacity has cpu and memory.
const CapacityKnownCondition = "CapacityKnown"

// Reasons for CapacityKnown.
const (
	// FromSpecReason: the spec tells all that is reported.
	FromSpecReason = "FromSpec"
	// FromBackendReason: the back end was asked.
	FromBackendReason = "FromBackend"
	// EstimatedReason: the back end could not be asked, and the spec gives a lower bound.
	EstimatedReason = "Estimated"
	// CapacityUnknownReason: the user must state it, or mend what keeps the back end from telling.
	CapacityUnknownReason = "CapacityUnknown"
)

// MachineTemplateStatus is the status of every machine template. All of it is derived.
type MachineTemplateStatus struct {
	NodeShape `json:",inline"`

	// conditions holds CapacityKnown.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
