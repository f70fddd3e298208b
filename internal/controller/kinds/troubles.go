package kinds

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Trouble is a false condition that may need a person. Events, metrics and `nodeyard doctor` tell of the same ones.
type Trouble struct {
	metav1.Condition
	// Shared is the reason under the name that all kinds have for it.
	Shared string
}

var troubleReasons = []string{
	infrav1.CredentialsInvalidReason, infrav1.BackendUnreachableReason, infrav1.RateLimitedReason, infrav1.MisconfiguredReason, infrav1.NoCapacityReason,
	infrav1.ProvisioningFailedReason, infrav1.ClaimLostReason, infrav1.AdoptionRefusedReason, infrav1.DeletionBlockedReason,
	infrav1.MachinePoweredOffReason, infrav1.MachineNotRunningReason, infrav1.MachineNotFoundReason, infrav1.MachineLostReason,
	infrav1.NodeNotJoinedReason, infrav1.NodeUninitializedReason, infrav1.NodeProviderIDMismatchReason,
	infrav1.RebootFailingReason, infrav1.EndpointFailedReason, infrav1.ImportFailedReason, infrav1.MembersShareHostReason,
	infrav1.SurgeBlockedReason, infrav1.KeptHostUnavailableReason,
}

// Troubles returns an object's, each reason once.
func Troubles(object infrav1.Object) []Trouble {
	var troubles []Trouble
	for _, conditionType := range []string{infrav1.ReadyCondition, infrav1.BackendAvailableCondition, infrav1.NodeJoinedCondition, infrav1.RebootingCondition, infrav1.ControlPlaneSpreadCondition} {
		condition := conditions.Get(object, conditionType)
		if condition == nil || condition.Status != metav1.ConditionFalse || slices.ContainsFunc(troubles, func(t Trouble) bool { return t.Reason == condition.Reason }) {
			continue
		}
		i := slices.IndexFunc(troubleReasons, func(shared string) bool { return object.KnownReason(shared) == condition.Reason })
		// A reboot is meant to power it off.
		if i >= 0 && (troubleReasons[i] != infrav1.MachinePoweredOffReason || !conditions.IsTrue(object, infrav1.RebootingCondition)) {
			troubles = append(troubles, Trouble{*condition, troubleReasons[i]})
		}
	}
	return troubles
}
