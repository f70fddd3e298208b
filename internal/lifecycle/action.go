package lifecycle

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Action is one thing for the controller to do.
type Action struct {
	Verb Verb
	// Reason belongs to Wait, Goal to Read and UseList, Stage to EnterRebootStage, and Outcome to EndMove.
	Reason  Reason
	Goal    driver.Goal
	Stage   infrav1.RebootStage
	Outcome infrav1.MoveStage
	// Detail says why an instance has failed, or why it is not adopted or moved.
	Detail string
}

// Verb is the tag of an Action.
type Verb string

// These verbs add to the Observation. On the way they may bring records in line with what they find, such
// as the credentials in the claim.
const (
	// Connect finds the machine's account, and what its inventory shows of the instance.
	Connect Verb = "Connect"
	// UseList takes the inventory's word for the instance.
	UseList Verb = "UseList"
	// Read asks the driver for a step toward the goal.
	Read Verb = "Read"
	// SearchLostClaims makes sure that no instance bears the machine's name without its claim.
	SearchLostClaims Verb = "SearchLostClaims"
	// CheckDetached finds out whether the control-plane endpoint may still lead to the machine.
	CheckDetached Verb = "CheckDetached"
	// ConfirmCurrent reads the machine past the cache, before a call that no write of it precedes.
	ConfirmCurrent Verb = "ConfirmCurrent"
	// GatherEvidence finds out who else may hold an instance that is to be adopted, and whether it has a Node.
	GatherEvidence Verb = "GatherEvidence"
	// SkipAdoption lets a deletion go on without the instance that could not be adopted.
	SkipAdoption Verb = "SkipAdoption"
)

// These verbs write to Kubernetes.
const (
	// Pick has the driver choose an instance, and records the claim on it.
	Pick Verb = "Pick"
	// ClaimToAdopt records a claim on the instance that the provider ID names.
	ClaimToAdopt Verb = "ClaimToAdopt"
	// BringAddresses completes the claim's static addresses.
	BringAddresses Verb = "BringAddresses"
	// Lock reserves the instance and its addresses, where the back end has no lock of its own.
	Lock Verb = "Lock"
	// Bind and Adopt make the machine provisioned, for good.
	Bind  Verb = "Bind"
	Adopt Verb = "Adopt"
	// Fail records why the instance has failed, before its release wipes that from the back end.
	Fail Verb = "Fail"
	// MarkFinal records that no other instance may be tried.
	MarkFinal Verb = "MarkFinal"
	// GiveUp ends the claim on an instance, so that another can be picked.
	GiveUp Verb = "GiveUp"
	// SyncNode looks after the Node and the Machine of a provisioned machine.
	SyncNode Verb = "SyncNode"
	// ConfirmReboot reads the health checks past the cache, and records that the power is being cut.
	ConfirmReboot Verb = "ConfirmReboot"
	// EnterRebootStage records the next stage. CountPowerOff first records that the power was seen off.
	EnterRebootStage Verb = "EnterRebootStage"
	CountPowerOff    Verb = "CountPowerOff"
	// FollowHost records the host that the instance has migrated to.
	FollowHost Verb = "FollowHost"
	// EndMove records how a move has ended.
	EndMove Verb = "EndMove"
	// ForgetBootstrapMedium records that the bootstrap data is gone from the back end.
	ForgetBootstrapMedium Verb = "ForgetBootstrapMedium"
)

// Call is the only verb that changes a back end.
const Call Verb = "Call"

// These verbs end the reconcile.
const (
	// Wait leaves the machine until something wakes it.
	Wait Verb = "Wait"
	// RemoveFinalizer gives the reservations back, and lets the object go.
	RemoveFinalizer Verb = "RemoveFinalizer"
	// Abandon lets the object go, and leaves its instance as it is.
	Abandon Verb = "Abandon"
)

// Reason is why a machine waits. StatusOf turns it into what the user sees.
type Reason string

// The reasons to wait.
const (
	Paused Reason = "Paused"
	// Pinned: the machine is the control-plane endpoint, and is not removed while its cluster lives.
	Pinned                Reason = "Pinned"
	AwaitingCluster       Reason = "AwaitingCluster"
	AwaitingBootstrapData Reason = "AwaitingBootstrapData"
	// Obstructed: see Observation.Obstacle.
	Obstructed Reason = "Obstructed"
	// Untrusted: the credentials are not those of the claim, and do not see its mark.
	Untrusted Reason = "Untrusted"
	// Settling: a call in flight may still land.
	Settling Reason = "Settling"
	// TakeRejected: the back end will not hand over an instance until a person has acted.
	TakeRejected   Reason = "TakeRejected"
	BackendWorking Reason = "BackendWorking"
	// Detaching: the control-plane endpoint may still lead to the machine.
	Detaching Reason = "Detaching"
	// MayStillJoin: a failed instance is quarantined, and not yet known to be off.
	MayStillJoin Reason = "MayStillJoin"
	// FailedForGood: a failed instance is out of reach with its bootstrap data, so no other is tried.
	FailedForGood   Reason = "FailedForGood"
	OutOfAttempts   Reason = "OutOfAttempts"
	AdoptionRefused Reason = "AdoptionRefused"
	// AwaitingProof: only the workload cluster can prove whose the instance is, and it cannot be reached.
	AwaitingProof Reason = "AwaitingProof"
	// AtRest: the machine is provisioned, and there is only its health to report.
	AtRest Reason = "AtRest"
)

func do(verb Verb) Action                       { return Action{Verb: verb} }
func toward(verb Verb, goal driver.Goal) Action { return Action{Verb: verb, Goal: goal} }
func wait(reason Reason) Action                 { return Action{Verb: Wait, Reason: reason} }
func fail(detail string) Action                 { return Action{Verb: Fail, Detail: detail} }
