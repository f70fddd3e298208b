package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Conditions that every machine and cluster kind reports, beside Cluster API's Paused.
const (
	// ReadyCondition is true while the machine runs, or the cluster's infrastructure is in place.
	// Cluster API mirrors it as InfrastructureReady.
	ReadyCondition = "Ready"
	// BackendAvailableCondition is false while the back end cannot be used. Ready does not follow it.
	BackendAvailableCondition = "BackendAvailable"
)

// Conditions of every machine kind.
const (
	// NodeJoinedCondition is true once a Node carries the machine's provider ID and is initialized.
	NodeJoinedCondition = "NodeJoined"
	// EndpointAttachedCondition says whether a control-plane endpoint that Nodeyard keeps leads to
	// the machine. Other machines lack it.
	EndpointAttachedCondition = "EndpointAttached"
)

// Conditions of every cluster kind.
const (
	// EndpointReadyCondition is true once the control-plane endpoint exists.
	EndpointReadyCondition = "EndpointReady"
	// APIServerAvailableCondition is true while the cluster's API server answers at the endpoint.
	APIServerAvailableCondition = "APIServerAvailable"
	// EndpointHighlyAvailableCondition is false if the endpoint is the address of one instance.
	// Other clusters lack it.
	EndpointHighlyAvailableCondition = "EndpointHighlyAvailable"
)

// Reasons for Ready. A kind may report some of them under a name that its users already know.
const (
	ReadyReason                           = "Ready"
	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"
	WaitingForBootstrapDataReason         = "WaitingForBootstrapData"
	// WaitingForBackendReason: the first answer of the back end, or a turn to call it, is awaited.
	WaitingForBackendReason = "WaitingForBackend"
	// WaitingForCallToSettleReason: a call went unanswered and may still take effect.
	WaitingForCallToSettleReason = "WaitingForCallToSettle"
	// WaitingForAddressReason: an IPAM provider has not answered an IPAddressClaim yet.
	WaitingForAddressReason = "WaitingForAddress"
	NoCapacityReason        = "NoCapacity"
	MisconfiguredReason     = "Misconfigured"
	// ClaimLostReason: an instance bears the machine's name, but the machine has no claim on it.
	ClaimLostReason           = "ClaimLost"
	ProvisioningStartedReason = "ProvisioningStarted"
	ProvisioningReason        = "Provisioning"
	ProvisioningFailedReason  = "ProvisioningFailed"
	WaitingForAdoptionReason  = "WaitingForAdoption"
	AdoptionRefusedReason     = "AdoptionRefused"
	MachinePoweredOffReason   = "MachinePoweredOff"
	// MachineNotRunningReason: the instance is still the machine's, but an operator has it in
	// another state, such as rescue mode.
	MachineNotRunningReason = "MachineNotRunning"
	// MachineNotFoundReason: the back end no longer knows the instance.
	MachineNotFoundReason = "MachineNotFound"
	// MachineLostReason: the instance exists, but someone else released or took it.
	MachineLostReason     = "MachineLost"
	DeletingReason        = "Deleting"
	DeletionBlockedReason = "DeletionBlocked"
)

// Reasons for BackendAvailable. All but the first also appear on Ready until provisioning is done.
const (
	AvailableReason          = "Available"
	BackendUnreachableReason = "BackendUnreachable"
	CredentialsInvalidReason = "CredentialsInvalid"
	RateLimitedReason        = "RateLimited"
)

// Reasons for NodeJoined.
const (
	NodeJoinedReason                 = "Joined"
	WaitingForNodeReason             = "WaitingForNode"
	NodeNotJoinedReason              = "NodeNotJoined"
	NodeUninitializedReason          = "NodeUninitialized"
	NodeProviderIDMismatchReason     = "NodeProviderIDMismatch"
	WorkloadClusterUnreachableReason = "WorkloadClusterUnreachable"
)

// Reasons for EndpointAttached.
const (
	AttachedReason      = "Attached"
	DetachedReason      = "Detached"
	AttachPendingReason = "AttachPending"
	DetachPendingReason = "DetachPending"
)

// Reasons for the conditions of clusters.
const (
	// ExternalEndpointReason: the endpoint is the user's, and Nodeyard leaves it alone.
	ExternalEndpointReason      = "ExternalEndpoint"
	WaitingForEndpointReason    = "WaitingForEndpoint"
	EndpointFailedReason        = "EndpointFailed"
	APIServerNotReadyReason     = "APIServerNotReady"
	SingleMachineEndpointReason = "SingleMachineEndpoint"
)

func mirrorCondition(conditions *[]metav1.Condition, from, to string) {
	source := meta.FindStatusCondition(*conditions, from)
	if source == nil {
		meta.RemoveStatusCondition(conditions, to)
		return
	}
	mirror := *source
	mirror.Type = to
	meta.SetStatusCondition(conditions, mirror)
}
