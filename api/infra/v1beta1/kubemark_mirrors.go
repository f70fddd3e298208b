package v1beta1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// MachineCreationCondition is a KubemarkMachine's Ready until it is provisioned, and true from then on.
const MachineCreationCondition = "MachineCreation"

// The reasons of MachineCreation, beside those of Ready that mean waiting.
const (
	MachineCreationSucceededReason = "MachineCreationSucceeded"
	MachineCreationFailedReason    = "MachineCreationFailed"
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
