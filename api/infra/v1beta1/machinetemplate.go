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

// NodeShape describes the Nodes that a machine template produces, so that the cluster autoscaler can scale up from
// zero. Nodeyard reports these fields in the template's status. Set them in the spec to override what Nodeyard
// detects. You can edit them, unlike the rest of the spec.
type NodeShape struct {
	// capacity lists the resources of one Node, such as `cpu`, `memory` and `nvidia.com/gpu`. Each entry in the spec
	// overrides the value that Nodeyard detects.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo describes the platform of a Node. Each field in the spec overrides the value that Nodeyard detects.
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
	// architecture is the CPU architecture.
	// +optional
	Architecture Architecture `json:"architecture,omitempty"`

	// operatingSystem is the operating system.
	// +optional
	// +kubebuilder:validation:Enum=linux;windows
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// The condition of a machine template.
const (
	// Template: `CapacityKnown` is true once the template's `status.capacity` has both `cpu` and `memory`. The cluster
	// autoscaler needs both to [scale up from zero](docs/guides/autoscaling.md).
	CapacityKnownCondition = "CapacityKnown"
)

// Reasons for CapacityKnown.
const (
	// Template CapacityKnown=True: The capacity comes entirely from the template's spec.
	FromSpecReason = "FromSpec"

	// Template CapacityKnown=True: Nodeyard asked the back end for the capacity.
	FromBackendReason = "FromBackend"

	// Template CapacityKnown=True: The back end could not report the capacity, so the status shows the minimum that
	// the spec allows. The message says why.
	// Do: For exact figures, fix the cause in the message, or set `spec.capacity`.
	EstimatedReason = "Estimated"

	// Template CapacityKnown=False: The CPU count or the memory is unknown, so the status reports no capacity.
	// Do: If you autoscale from zero, set `spec.capacity`, or fix the cause in the message.
	CapacityUnknownReason = "CapacityUnknown"
)

// MachineTemplateStatus is the status of every machine template. Nodeyard rebuilds it if it is lost.
type MachineTemplateStatus struct {
	NodeShape `json:",inline"`

	// conditions holds one condition, `CapacityKnown`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
