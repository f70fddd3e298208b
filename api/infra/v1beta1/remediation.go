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

// Remediation is a MachineHealthCheck's request to remediate the Machine of the same name.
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

// RemediationType is a way to remediate a machine.
// +kubebuilder:validation:Enum=Reboot
type RemediationType string

// RemediationTypeReboot cuts the power and restores it.
const RemediationTypeReboot RemediationType = "Reboot"

// RemediationStrategy says what is tried before a machine is replaced.
type RemediationStrategy struct {
	// type is the kind of remediation. `Reboot` is the default and the only choice.
	// +optional
	// +kubebuilder:default=Reboot
	Type RemediationType `json:"type,omitempty"`

	// retryLimit is the total number of reboots to try. The default is 1. With 0, the machine is replaced without a
	// reboot.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	RetryLimit *int32 `json:"retryLimit,omitempty"`

	// timeout is how long the machine has to become healthy after each reboot. It also limits how long fencing lasts,
	// and how long Nodeyard keeps trying when it cannot switch the power. The default is `10m`, and the range is `1s`
	// to `24h`.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="it must be a duration from 1s to 24h, such as 10m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// cooldown is the time after a reboot during which a machine that recovers and then fails again is replaced
	// instead of rebooted. The default is `30m`. Set `0s` to turn the cooldown off.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="it must be a duration, such as 0s or 30m"
	Cooldown *metav1.Duration `json:"cooldown,omitempty"`

	// fencing keeps the machine powered off, and taints its Node as out of service, until the Node's Pods and volume
	// attachments are gone. Kubernetes can then start the Pods of StatefulSets on other Nodes. The default is false.
	// +optional
	Fencing bool `json:"fencing,omitempty"`
}

// RemediationSpec is the spec of a remediation, and of the remediations that a template describes.
type RemediationSpec struct {
	// strategy says what Nodeyard tries before the machine is replaced.
	// +optional
	Strategy RemediationStrategy `json:"strategy,omitempty,omitzero"`
}

// RemediationPhase is a remediation's step.
type RemediationPhase string

// The phases of a remediation.
const (
	// Remediation phase: The next reboot has not started yet.
	RemediationPending RemediationPhase = "Pending"

	// Remediation phase: Nodeyard is switching the machine's power, or fencing the machine.
	RemediationRunning RemediationPhase = "Running"

	// Remediation phase: The machine has been rebooted, and is not healthy yet.
	RemediationWaiting RemediationPhase = "Waiting"

	// Remediation phase: The machine is healthy again.
	RemediationSucceeded RemediationPhase = "Succeeded"

	// Remediation phase: Nodeyard has asked the Machine's MachineSet or control plane to replace the Machine.
	RemediationDeleting RemediationPhase = "Deleting machine"

	// Remediation phase: Nodeyard can do no more, and nothing will replace the Machine.
	RemediationFailed RemediationPhase = "Failed"
)

// The condition of a remediation.
const (
	// Remediation: `Remediating` is true while the remediation may still fix the machine. The Machine's
	// `ExternallyRemediated` condition repeats the reason and the message, and the remediation's events appear on the
	// Machine.
	//
	// Remediation Remediating: Do not ignore a remediation that stays. While it exists, Cluster API may not remediate
	// the health check's other unhealthy Machines. To get another reboot, delete the remediation after its cooldown
	// has ended.
	RemediatingCondition = "Remediating"
)

// Reasons for Remediating. The Machine's ExternallyRemediated repeats them.
const (
	// Remediation Remediating=True: The health check has no result for the Machine, or its result may be outdated, for
	// example after a pause. The phase is `Pending`.
	// Do: Wait. If there is no result, as after a move, Nodeyard deletes the remediation after 45 seconds so that the
	// health check can create a new one.
	WaitingForHealthCheckReason = "WaitingForHealthCheck"

	// Remediation Remediating=True: Nodeyard reboots one control-plane machine at a time, and it is another machine's
	// turn. The phase is `Pending`.
	// Do: Wait.
	WaitingForControlPlaneReason = "WaitingForControlPlane"

	// Remediation Remediating=True: The machine's host is offline, or has only just come back, so Nodeyard tries no
	// reboot. The phase is `Pending`.
	// Do: Bring the host back, or [declare it dead](docs/guides/dead-hypervisor.md).
	WaitingForHostReason = "WaitingForHost"

	// Remediation Remediating=True: Nodeyard is switching the machine's power. The message says what it is waiting
	// for. The phase is `Running`.
	// Do: Wait.
	RebootingReason = "Rebooting"

	// Remediation Remediating=True: The machine stays powered off until its Pods and volume attachments are gone. The
	// phase is `Running`.
	// Do: Wait.
	FencingReason = "Fencing"

	// Remediation Remediating=True: The machine has been rebooted, and has until the time in the message to become
	// healthy. The phase is `Waiting`.
	// Do: Wait.
	WaitingForRecoveryReason = "WaitingForRecovery"

	// Remediation Remediating=False: The machine is healthy again. The health check usually deletes the remediation
	// before you see this. The phase is `Succeeded`.
	RecoveredReason = "Recovered"

	// Remediation Remediating=False: A reboot did not help or is not possible, so Nodeyard has asked the Machine's
	// MachineSet or control plane to replace it. The phase is `Deleting machine`.
	// Do: If the Machine stays, read the message. It includes the answer of the MachineSet or control plane.
	HandedBackReason = "HandedBack"

	// Remediation Remediating=False: The Machine has no owner that could replace it, or
	// [replacing it could do harm](docs/reference/remediation.md). The phase is `Failed`.
	// Do: Follow the message.
	NotReplaceableReason = "NotReplaceable"
)

// RemediationStatus shows the progress of a remediation. Nodeyard rebuilds it from the machine's claim if it is lost.
type RemediationStatus struct {
	// conditions are `Remediating` and `Paused`.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// phase is `Pending`, `Running`, `Waiting`, `Succeeded`, `Deleting machine` or `Failed`.
	// +optional
	Phase RemediationPhase `json:"phase,omitempty"`

	// retryCount is the number of reboots since the machine was last healthy.
	// +optional
	RetryCount int32 `json:"retryCount,omitempty"`

	// lastRemediated is the time when the last reboot cut the power.
	// +optional
	LastRemediated *metav1.Time `json:"lastRemediated,omitempty"`
}

// RemediationTemplateResource is what each remediation made from a template starts as.
type RemediationTemplateResource struct {
	// metadata holds labels and annotations for each remediation.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each remediation.
	// +required
	Spec RemediationSpec `json:"spec"`
}

// RemediationTemplateSpec holds the template.
type RemediationTemplateSpec struct {
	// template describes the remediations that a MachineHealthCheck creates. You can edit it. A remediation that has
	// already started keeps its own copy.
	// +required
	Template RemediationTemplateResource `json:"template"`
}
