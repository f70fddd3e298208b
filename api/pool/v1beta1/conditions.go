package v1beta1

// `make generate` writes docs/reference/conditions.md from the comments on conditions, reasons and phases.
// hack/apidocs/conditions.go describes their format.

// The conditions of a pool. True is good for all but Paused.
const (
	// Pool: `Ready` is true while `ClusterReachable`, `MachineSetsGenerated` and `Synced` are true, and all machines
	// are ready. If one of those three conditions is false, `Ready` repeats its reason, so look for the reason in
	// their tables too.
	ReadyCondition = "Ready"

	// Pool: `ClusterReachable` is true while Nodeyard is watching the OpenShift cluster. While it is false, the rest
	// of the status shows what Nodeyard last saw.
	ClusterReachableCondition = "ClusterReachable"

	// Pool: `MachineSetsGenerated` is true if Nodeyard can generate every MachineSet that the pool needs. While it is
	// false, Nodeyard still repairs and scales up the existing MachineSets, but does not add, adopt, scale down or
	// delete any.
	MachineSetsGeneratedCondition = "MachineSetsGenerated"

	// Pool: `Synced` is true if the MachineSets and MachineAutoscalers in the OpenShift cluster match the pool. It can
	// also have any reason of `MachineSetsGenerated`. While the cluster is unreachable, its status is `Unknown`, with
	// the reason of `ClusterReachable`.
	SyncedCondition = "Synced"

	// Pool: `Paused` is true while Nodeyard has been told to leave the pool alone. A paused pool is not deleted
	// either.
	PausedCondition = "Paused"
)

// Reasons for Ready.
const (
	// Pool Ready=True: The MachineSets match the pool, and all their machines are ready.
	ReadyReason = "Ready"

	// Pool Ready=False: The MachineSets match the pool, but the number of ready machines does not match yet.
	// Do: Wait.
	MachinesNotReadyReason = "MachinesNotReady"

	// Pool Ready=False: A MachineSet or one of its Machines reports an error.
	// Do: Read the errors in the message, or in `status.machineSets`.
	MachinesFailedReason = "MachinesFailed"

	// Pool Ready=False: The pool is being deleted, and OpenShift is draining and deleting its Machines.
	// Do: Wait.
	DeletingReason = "Deleting"

	// Pool Ready=False: The pool is being deleted, but the OpenShift cluster is unreachable or refuses the deletion.
	// Do: Fix the cause in the message. To leave the MachineSets behind instead, annotate the pool with
	// `nodeyard.io/abandon=true`.
	DeletionBlockedReason = "DeletionBlocked"
)

// Reasons for ClusterReachable.
const (
	// Pool ClusterReachable=True: Nodeyard is watching the cluster.
	ReachableReason = "Reachable"

	// Pool ClusterReachable=False: Nodeyard is connecting to the cluster.
	// Do: Wait.
	ConnectingReason = "Connecting"

	// Pool ClusterReachable=False: The cluster does not answer. Nodeyard notices this within 30 seconds, and retries
	// at least every 15 seconds.
	// Do: Check the cluster's API server, and the network between the manager and the cluster.
	ClusterUnreachableReason = "ClusterUnreachable"

	// Pool ClusterReachable=False: The kubeconfig Secret is missing or malformed, or uses a feature that Nodeyard
	// refuses.
	// Do: [Correct the Secret](docs/pools/setup.md).
	KubeconfigInvalidReason = "KubeconfigInvalid"

	// Pool ClusterReachable=False: The cluster rejects the kubeconfig's user, or that user lacks a permission.
	// Do: Renew the token or certificate, or [grant the permissions](docs/pools/setup.md).
	AccessDeniedReason = "AccessDenied"

	// Pool ClusterReachable=False: The cluster does not serve an OpenShift kind that the pool needs, or is not fully
	// installed.
	// Do: Point the kubeconfig to an installed OpenShift cluster that has the Machine API.
	NotOpenShiftReason = "NotOpenShift"

	// Pool ClusterReachable=False: The kubeconfig now points to a different cluster than the one in the pool's
	// `nodeyard.io/infrastructure-name` annotation.
	// Do: Restore the kubeconfig. To move the pool and leave its machines behind, set the annotation to the new
	// cluster's name.
	ClusterChangedReason = "ClusterChanged"

	// Pool ClusterReachable=False: The ClusterDeployment's cluster is not installed yet, or Nodeyard cannot read or
	// use the ClusterDeployment.
	// Do: Wait for the installation, or follow the message.
	ClusterDeploymentNotReadyReason = "ClusterDeploymentNotReady"

	// Pool ClusterReachable=False: The ClusterDeployment does not exist, or is being deleted.
	// Do: Correct `clusterDeploymentRef`, or delete the pool.
	ClusterDeploymentGoneReason = "ClusterDeploymentGone"
)

// Reasons for MachineSetsGenerated.
const (
	// Pool MachineSetsGenerated=True: Nodeyard can generate every MachineSet.
	GeneratedReason = "Generated"

	// Pool MachineSetsGenerated=False: A value in the spec, such as a label, a taint or a zone, is malformed.
	// Do: Correct the value that the message names.
	InvalidSpecReason = "InvalidSpec"

	// Pool MachineSetsGenerated=False: The cluster or its cloud does not offer what the pool asks for, or the machine
	// type does not support [the workers' security settings](docs/pools/clouds.md).
	// Do: Follow the message. To change the machine type, create another pool.
	UnsupportedConfigurationReason = "UnsupportedConfiguration"

	// Pool MachineSetsGenerated=False: A MachineSet's name would be longer than 63 characters.
	// Do: Create the pool again with a shorter `spec.name`.
	NameTooLongReason = "NameTooLong"

	// Pool MachineSetsGenerated=False: Another pool, of Nodeyard or of Hive, already uses this `spec.name` in the
	// cluster.
	// Do: Create the pool again with another `spec.name`, or remove the other pool.
	NameTakenReason = "NameTaken"

	// Pool MachineSetsGenerated=False: A MachineSet or MachineAutoscaler that the pool does not own conflicts with the
	// pool.
	// Do: [Adopt](docs/pools/manage.md) or delete that object, or create the pool again with another `spec.name`.
	NotOwnedReason = "NotOwned"

	// Pool MachineSetsGenerated=False: Nodeyard cannot adopt a MachineSet. For example, the MachineSet is in a zone
	// that the pool does not list, or adopting it would delete Machines.
	// Do: Follow the message.
	AdoptionRefusedReason = "AdoptionRefused"

	// Pool MachineSetsGenerated=False: A MachineSet that the pool needs is being deleted. Nodeyard creates it again
	// once it is gone.
	// Do: Wait.
	WaitingForDeletionReason = "WaitingForDeletion"

	// Pool MachineSetsGenerated=False: In a GCP cluster from before OpenShift 4.4.7, each pool needs a one-character
	// name, and none is free.
	// Do: Delete another pool of that cluster.
	OutOfMachinePoolNamesReason = "OutOfMachinePoolNames"

	// Pool MachineSetsGenerated=False: Nodeyard is waiting for the cloud's API, to discover zones or to create a
	// MachineSet.
	// Do: Wait.
	WaitingForCloudReason = "WaitingForCloud"

	// Pool MachineSetsGenerated=False: The cloud's API does not answer. Nodeyard retries at least once a minute.
	// Do: Check the network between the manager and the cloud's API.
	CloudUnreachableReason = "CloudUnreachable"

	// Pool MachineSetsGenerated=False: The cloud credentials are missing or malformed, or the cloud rejects them.
	// Nodeyard retries at least once a minute.
	// Do: [Correct the Secret](docs/pools/clouds.md).
	CredentialsInvalidReason = "CredentialsInvalid"

	// Pool MachineSetsGenerated=False: Nodeyard found no usable zone in the cluster's region.
	// Do: List the zones in `spec.platform`.
	NoZonesReason = "NoZones"

	// Pool MachineSetsGenerated=False: AWS does not know a subnet that the pool lists.
	// Do: Correct `spec.platform.aws.subnets`.
	SubnetsNotFoundReason = "SubnetsNotFound"

	// Pool MachineSetsGenerated=False: The pool lists two AWS subnets for the machines of one zone.
	// Do: List one subnet for each zone, or one private and one public subnet for each.
	MoreThanOneSubnetForZoneReason = "MoreThanOneSubnetForZone"

	// Pool MachineSetsGenerated=False: Nodeyard knows no AWS subnet for one of the pool's zones.
	// Do: Add a subnet for that zone to `spec.platform.aws.subnets`, or remove the zone.
	NoSubnetForAvailabilityZoneReason = "NoSubnetForAvailabilityZone"
)

// Reasons for Synced. It also takes those of MachineSetsGenerated.
const (
	// Pool Synced=True: The MachineSets and MachineAutoscalers match the pool.
	SyncedReason = "Synced"

	// Pool Synced=False: The cluster refused a write. Nodeyard retries every 15 seconds.
	// Do: Read the cluster's answer in the message.
	SyncFailedReason = "SyncFailed"

	// Pool Synced=False: You added a zone. Nodeyard removes no ready machine from the other zones until the new zone
	// has a ready machine.
	// Do: Wait. If this lasts, check the zone's name and its MachineSet.
	WaitingForNewZoneReason = "WaitingForNewZone"
)

// Reasons for Paused.
const (
	// Pool Paused=True: The pool has the annotation `cluster.x-k8s.io/paused`, or its ClusterDeployment is paused or
	// being relocated.
	// Do: To resume, remove the annotation or unpause the ClusterDeployment.
	PausedReason = "Paused"

	// Pool Paused=False: Nodeyard is reconciling the pool.
	NotPausedReason = "NotPaused"
)

// The errorReason that Nodeyard itself gives a MachineSet.
const (
	// Pool Ready: If a MachineSet has too few ready machines, its entry in `status.machineSets` shows the errors of
	// its Machines. When several Machines have errors, the entry's `errorReason` is `MultipleMachinesFailed`.
	MultipleMachinesFailedReason = "MultipleMachinesFailed"
)
