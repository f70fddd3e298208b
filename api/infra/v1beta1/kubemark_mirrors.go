package v1beta1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The condition that only a KubemarkMachine has.
const (
	// Machine: `MachineCreation` becomes true the first time that a KubemarkMachine runs, and then stays true. No
	// other kind has this condition. While the machine is only waiting, the condition has the same reason as `Ready`.
	MachineCreationCondition = "MachineCreation"
)

// The reasons of MachineCreation, beside those of Ready that mean waiting.
const (
	// Machine MachineCreation=True: The machine has run at least once.
	MachineCreationSucceededReason = "MachineCreationSucceeded"

	// Machine MachineCreation=False: A problem keeps Nodeyard from creating the simulated Node.
	// Do: Follow the message.
	MachineCreationFailedReason = "MachineCreationFailed"
)

// KnownReason implements Object.
func (*KubemarkMachine) KnownReason(shared string) string {
	if shared == ProvisioningFailedReason {
		return MachineCreationFailedReason
	}
	return shared
}

// Mirror implements Object.
func (m *KubemarkMachine) Mirror() {
	s := &m.Status
	s.Ready = meta.IsStatusConditionTrue(s.Conditions, ReadyCondition)
	ready := meta.FindStatusCondition(s.Conditions, ReadyCondition)
	if ready == nil {
		return
	}
	creation := metav1.Condition{Type: MachineCreationCondition, Status: metav1.ConditionFalse, Reason: ready.Reason, Message: ready.Message, ObservedGeneration: ready.ObservedGeneration}
	switch {
	case ptr.Deref(s.Initialization.Provisioned, false):
		creation.Status, creation.Reason, creation.Message = metav1.ConditionTrue, MachineCreationSucceededReason, ""
	case slices.Contains([]string{MisconfiguredReason, CredentialsInvalidReason, BackendUnreachableReason, AdoptionRefusedReason}, ready.Reason):
		creation.Reason = MachineCreationFailedReason
	}
	meta.SetStatusCondition(&s.Conditions, creation)
}
