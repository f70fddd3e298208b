package v1beta1

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Conditions that the Hivelocity kinds keep as mirrors of shared ones.
const (
	// DeviceReadyCondition mirrors a HivelocityMachine's Ready.
	DeviceReadyCondition = "DeviceReady"
	// TargetClusterReadyCondition mirrors APIServerAvailable.
	TargetClusterReadyCondition = "TargetClusterReady"
	// RateLimitExceededCondition exists only while BackendAvailable has the reason RateLimited. It is
	// then false, as existing alerts expect.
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
