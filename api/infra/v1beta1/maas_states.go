package v1beta1

import "k8s.io/apimachinery/pkg/util/sets"

// MaasMachineState is MAAS's name for the status of a host. MAAS has more than those named here.
type MaasMachineState string

// The states of a host's ordinary life.
const (
	MaasMachineStateNew         MaasMachineState = "New"
	MaasMachineStateReady       MaasMachineState = "Ready"
	MaasMachineStateAllocated   MaasMachineState = "Allocated"
	MaasMachineStateDeploying   MaasMachineState = "Deploying"
	MaasMachineStateDeployed    MaasMachineState = "Deployed"
	MaasMachineStateReleasing   MaasMachineState = "Releasing"
	MaasMachineStateDiskErasing MaasMachineState = "Disk erasing"
)

var (
	// MaasMachineRunningStates are those in which a host has been started for its owner.
	MaasMachineRunningStates = sets.New(MaasMachineStateDeploying, MaasMachineStateDeployed)

	// MaasMachineOperationalStates are those in which a host has an owner who can use it.
	MaasMachineOperationalStates = MaasMachineRunningStates.Union(sets.New(MaasMachineStateAllocated))

	// MaasMachineKnownStates are all the states of a host's ordinary life.
	MaasMachineKnownStates = MaasMachineOperationalStates.Union(sets.New(
		MaasMachineStateNew, MaasMachineStateReady, MaasMachineStateReleasing, MaasMachineStateDiskErasing))
)
