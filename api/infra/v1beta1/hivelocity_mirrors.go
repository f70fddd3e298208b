package v1beta1

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Conditions that the Hivelocity kinds keep as mirrors of shared ones.
const (
	// Machine Ready: A HivelocityMachine repeats this condition as `DeviceReady`.
	DeviceReadyCondition = "DeviceReady"

	// Cluster APIServerAvailable: A HivelocityCluster repeats this condition as `TargetClusterReady`.
	TargetClusterReadyCondition = "TargetClusterReady"

	// Machine BackendAvailable, Cluster BackendAvailable: While the reason is `RateLimited`, the Hivelocity kinds also
	// have the condition `RateLimitExceeded`. Its status is false, as it was in Hivelocity's own provider.
	RateLimitExceededCondition = "RateLimitExceeded"
)

// KnownReason implements Object.
func (*HivelocityMachine) KnownReason(shared string) string { return shared }

// KnownReason implements Object.
func (*HivelocityCluster) KnownReason(shared string) string { return shared }

// Mirror implements Object.
func (m *HivelocityMachine) Mirror() {
	s := &m.Status
	mirrorCondition(&s.Conditions, ReadyCondition, DeviceReadyCondition)
	mirrorRateLimit(&s.Conditions)
	s.Ready = meta.IsStatusConditionTrue(s.Conditions, ReadyCondition)
	s.Region, s.PowerState = s.FailureDomain, strings.ToUpper(string(s.Instance.Power))
	s.FailureReason, s.FailureMessage = s.failure()
}

// Mirror implements Object.
func (c *HivelocityCluster) Mirror() {
	s := &c.Status
	mirrorCondition(&s.Conditions, APIServerAvailableCondition, TargetClusterReadyCondition)
	mirrorRateLimit(&s.Conditions)
	s.Ready = ptr.Deref(s.Initialization.Provisioned, false)
}

func mirrorRateLimit(conditions *[]metav1.Condition) {
	if available := meta.FindStatusCondition(*conditions, BackendAvailableCondition); available != nil && available.Reason == RateLimitedReason {
		mirrorCondition(conditions, BackendAvailableCondition, RateLimitExceededCondition)
	} else {
		meta.RemoveStatusCondition(conditions, RateLimitExceededCondition)
	}
}
