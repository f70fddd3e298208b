package v1beta1

// The conditions of a pool. True is good for all but Paused.
const (
	// ReadyCondition is true while the three below are, and every machine is ready. Otherwise it
	// has the reason of the first that is not.
	ReadyCondition = "Ready"
	// ClusterReachableCondition is true while the cluster is being watched. While it is false, the
	// rest of the status is what was last seen.
	ClusterReachableCondition = "ClusterReachable"
	// MachineSetsGeneratedCondition is true if the pool can have every set that it needs.
	MachineSetsGeneratedCondition = "MachineSetsGenerated"
	// SyncedCondition is true if the cluster's sets and autoscalers are as the pool wants them.
	SyncedCondition = "Synced"
	// PausedCondition is true while Nodeyard is told to keep its hands off.
	PausedCondition = "Paused"
)

// Reasons for Ready.
const (
	ReadyReason            = "Ready"
	MachinesNotReadyReason = "MachinesNotReady"
	MachinesFailedReason   = "MachinesFailed"
	DeletingReason         = "Deleting"
	DeletionBlockedReason  = "DeletionBlocked"
)

// Reasons for ClusterReachable.
const (
	ReachableReason          = "Reachable"
	ConnectingReason         = "Connecting"
	ClusterUnreachableReason = "ClusterUnreachable"
	KubeconfigInvalidReason  = "KubeconfigInvalid"
	// AccessDeniedReason: the cluster refuses the account, or the account lacks a right.
	AccessDeniedReason = "AccessDenied"
	// NotOpenShiftReason: the cluster does not serve a kind that the pool needs.
	NotOpenShiftReason = "NotOpenShift"
	// ClusterChangedReason: the kubeconfig leads to another cluster than it did.
	ClusterChangedReason            = "ClusterChanged"
	ClusterDeploymentNotReadyReason = "ClusterDeploymentNotReady"
	ClusterDeploymentGoneReason     = "ClusterDeploymentGone"
)

// Reasons for MachineSetsGenerated.
const (
	GeneratedReason                = "Generated"
	InvalidSpecReason              = "InvalidSpec"
	UnsupportedConfigurationReason = "UnsupportedConfiguration"
	NameTooLongReason              = "NameTooLong"
	// NameTakenReason: another pool, of Nodeyard's or Hive's, has this spec.name in the cluster.
	NameTakenReason = "NameTaken"
	// NotOwnedReason: a set or an autoscaler that is not the pool's stands in its way.
	NotOwnedReason        = "NotOwned"
	AdoptionRefusedReason = "AdoptionRefused"
	// WaitingForDeletionReason: a set is needed whose predecessor is still being deleted.
	WaitingForDeletionReason    = "WaitingForDeletion"
	OutOfMachinePoolNamesReason = "OutOfMachinePoolNames"
	WaitingForCloudReason       = "WaitingForCloud"
	CloudUnreachableReason      = "CloudUnreachable"
	CredentialsInvalidReason    = "CredentialsInvalid"
	NoZonesReason               = "NoZones"

	SubnetsNotFoundReason             = "SubnetsNotFound"
	MoreThanOneSubnetForZoneReason    = "MoreThanOneSubnetForZone"
	NoSubnetForAvailabilityZoneReason = "NoSubnetForAvailabilityZone"
)

// Reasons for Synced. It also takes those of MachineSetsGenerated.
const (
	SyncedReason     = "Synced"
	SyncFailedReason = "SyncFailed"
	// WaitingForNewZoneReason: machines stay where they are until a zone that was added has one.
	WaitingForNewZoneReason = "WaitingForNewZone"
)

// Reasons for Paused.
const (
	PausedReason    = "Paused"
	NotPausedReason = "NotPaused"
)

// MultipleMachinesFailedReason is a set's errorReason if several of its Machines have errors.
const MultipleMachinesFailedReason = "MultipleMachinesFailed"
