package v1beta1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
)

// Conditions that the MAAS kinds keep as mirrors of shared ones.
const (
	// Machine Ready: A MaasMachine repeats this condition as `MachineDeployed`.
	MachineDeployedCondition = "MachineDeployed"

	// Machine EndpointAttached: A MaasMachine repeats this condition as `DNSAttached`.
	DNSAttachedCondition = "DNSAttached"

	// Cluster EndpointReady: A MaasCluster repeats this condition as `LoadBalancerReady`.
	LoadBalancerReadyCondition = "LoadBalancerReady"
)

// The names under which the MAAS kinds report shared reasons. Two of the values end in "Reason"
// because that is how existing alerts spell them.
const (
	MachineDeployStartedReason = "MachineDeployStartedReason"
	MachineDeployingReason     = "MachineDeploying"
	MachineDeployFailedReason  = "MachineDeployFailed"
	MachineTerminatedReason    = "MachineTerminatedReason"
	DNSAttachPendingReason     = "DNSAttachPending"
	DNSDetachPendingReason     = "DNSDetachPending"
	WaitForDNSNameReason       = "WaitForDNSName"
	LoadBalancerFailedReason   = "LoadBalancerFailed"
)

var maasReasons = map[string]string{
	ProvisioningStartedReason: MachineDeployStartedReason,
	ProvisioningReason:        MachineDeployingReason,
	ProvisioningFailedReason:  MachineDeployFailedReason,
	MachineLostReason:         MachineTerminatedReason,
	AttachPendingReason:       DNSAttachPendingReason,
	DetachPendingReason:       DNSDetachPendingReason,
	WaitingForEndpointReason:  WaitForDNSNameReason,
	EndpointFailedReason:      LoadBalancerFailedReason,
}

// KnownReason implements Object.
func (*MaasMachine) KnownReason(shared string) string { return cmp.Or(maasReasons[shared], shared) }

// KnownReason implements Object.
func (*MaasCluster) KnownReason(shared string) string { return cmp.Or(maasReasons[shared], shared) }

// Mirror implements Object.
func (m *MaasMachine) Mirror() {
	s := &m.Status
	mirrorCondition(&s.Conditions, ReadyCondition, MachineDeployedCondition)
	mirrorCondition(&s.Conditions, EndpointAttachedCondition, DNSAttachedCondition)
	s.Ready = meta.IsStatusConditionTrue(s.Conditions, ReadyCondition)
	s.DNSAttached = meta.IsStatusConditionTrue(s.Conditions, EndpointAttachedCondition)
	s.MachineState = MaasMachineState(s.Instance.State)
	s.MachinePowered = s.Instance.Power == PowerOn
	s.Hostname = s.Instance.Hostname
	s.FailureReason, s.FailureMessage = s.failure()
}

// Mirror implements Object.
func (c *MaasCluster) Mirror() {
	s := &c.Status
	mirrorCondition(&s.Conditions, EndpointReadyCondition, LoadBalancerReadyCondition)
	s.Ready = ptr.Deref(s.Initialization.Provisioned, false)
	s.Network.DNSName = ""
	if claim := c.Spec.Claim; claim != nil {
		s.Network.DNSName = claim.ID
	}
}
