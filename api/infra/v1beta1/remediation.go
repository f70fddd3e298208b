package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// RemediationFinalizer keeps a remediation until fencing is undone and the outcome is recorded.
const RemediationFinalizer = "nodeyard.io/remediation"

// ForeignNodeHook is on a lost machine's Machine while its Node may be another machine's. It holds the
// Machine's deletion until Nodeyard has parted the two.
const ForeignNodeHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/nodeyard-foreign-node"

// EndpointHook is on a Machine whose own address is its cluster's endpoint. It holds the Machine's
// deletion for as long as the cluster lives.
const EndpointHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/nodeyard-endpoint"

// Remediation is a MachineHealthCheck's request to mend the Machine of the same name.
// +kubebuilder:object:generate=false
type Remediation interface {
	metav1.Object
	runtime.Object

	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
	// Strategy returns what the spec asks for.
	Strategy() RemediationStrategy
	// SharedStatus returns the whole status.
	SharedStatus() *RemediationStatus
}

// IsRemediationTemplate reports whether a MachineHealthCheck's reference names one of Nodeyard's kinds.
func IsRemediationTemplate(ref clusterv1.MachineHealthCheckRemediationTemplateReference) bool {
	return ref.GroupVersionKind().Group == GroupVersion.Group && (ref.Kind == "RebootRemediationTemplate" || ref.Kind == "HivelocityRemediationTemplate")
}

// RemediationType is a way to mend a machine.
// +kubebuilder:validation:Enum=Reboot
type RemediationType string

// RemediationTypeReboot cuts the power and restores it.
const RemediationTypeReboot RemediationType = "Reboot"

// RemediationStrategy says what is tried before a machine is replaced.
type RemediationStrategy struct {
	// type can only be Reboot.
	// +optional
	// +kubebuilder:default=Reboot
	Type RemediationType `json:"type,omitempty"`

	// retryLimit is the number of reboots in all, 1 by default. With 0 the machine is replaced at once.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	RetryLimit *int32 `json:"retryLimit,omitempty"`

	// timeout is how long the machine has to turn healthy after each reboot, 10m by default. It also
	// bounds fencing, and the tries at a machine whose power cannot be switched.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="it must be a duration from 1s to 24h, such as 10m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// cooldown is the time after a reboot in which a machine that recovered and fails again is replaced
	// instead, 30m by default. 0s turns that off.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="it must be a duration, such as 0s or 30m"
	Cooldown *metav1.Duration `json:"cooldown,omitempty"`

	// fencing keeps the machine off, and its Node tainted as out of service, until its Pods and volumes
	// have been let go. StatefulSets can then start elsewhere.
	// +optional
	Fencing bool `json:"fencing,omitempty"`
}

// RemediationSpec is what a remediation asks for.
type RemediationSpec struct {
	// strategy says what is tried before the machine is replaced.
	// +optional
	Strategy RemediationStrategy `json:"strategy,omitempty,omitzero"`
}

// RemediationPhase is a remediation's step.
type RemediationPhase string

// The phases of a remediation.
const (
	// RemediationPending has not begun its next reboot.
	RemediationPending RemediationPhase = "Pending"
	// RemediationRunning is switching the power, or fencing.
	RemediationRunning RemediationPhase = "Running"
	// RemediationWaiting waits for the rebooted machine to turn healthy.
	RemediationWaiting RemediationPhase = "Waiting"
	// RemediationSucceeded has seen it healthy.
	RemediationSucceeded RemediationPhase = "Succeeded"
	// RemediationDeleting has handed the Machine back to its owner, to be replaced.
	RemediationDeleting RemediationPhase = "Deleting machine"
	// RemediationFailed can do no more, and nothing will replace the Machine.
	RemediationFailed RemediationPhase = "Failed"
)

// RemediatingCondition is true while a remediation may yet mend its machine.
const RemediatingCondition = "Remediating"

// Reasons for Remediating. The Machine's ExternallyRemediated repeats them.
const (
	WaitingForHealthCheckReason  = "WaitingForHealthCheck"
	WaitingForControlPlaneReason = "WaitingForControlPlane"
	RebootingReason              = "Rebooting"
	FencingReason                = "Fencing"
	WaitingForRecoveryReason     = "WaitingForRecovery"
	RecoveredReason              = "Recovered"
	HandedBackReason             = "HandedBack"
	NotReplaceableReason         = "NotReplaceable"
)

// RemediationStatus is derived from the machine's claim: it can be wiped.
type RemediationStatus struct {
	// conditions are Remediating and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// phase is Pending, Running, Waiting, Succeeded, "Deleting machine" or Failed.
	// +optional
	Phase RemediationPhase `json:"phase,omitempty"`

	// retryCount is the number of reboots since the machine was last healthy.
	// +optional
	RetryCount int32 `json:"retryCount,omitempty"`

	// lastRemediated is when the last of them cut the power.
	// +optional
	LastRemediated *metav1.Time `json:"lastRemediated,omitempty"`
}

// RemediationTemplateResource is what each remediation made from a template starts as.
type RemediationTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// +required
	Spec RemediationSpec `json:"spec"`
}

// RemediationTemplateSpec holds the template.
type RemediationTemplateSpec struct {
	// template may be edited. A remediation that has begun keeps its own copy.
	// +required
	Template RemediationTemplateResource `json:"template"`
}
