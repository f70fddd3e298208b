// Package image is the life of an image and of its copies, as pure functions of plain values.
//
// An image holds one claim, with an entry for each copy. [Wanted] says which hosts get a new entry. Each entry
// then lives by itself, so that a dead host holds up no other: [Decide] names one [Action] for it, and the
// controller in ../../controller/image carries that out and asks again, until the action is to wait.
//
// The numbers in the comments are those of the rules in docs/develop/architecture.md. The tests check those
// rules on these very functions.
package image

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Record is what is stored about one copy and its image. None of it comes from a status (rule 9).
type Record struct {
	infrav1.ImageCopy
	// Paused is true if the image is, or if every Cluster of its namespace is.
	Paused bool
	// Deleting is true once the image's deletion is asked for, and Named while a machine or a machine template names it.
	Deleting, Named bool
	// Outdated is true if the spec has changed since the copy was begun.
	Outdated bool
}

// Observation is what this reconcile has learnt of one copy.
type Observation struct {
	// Goal is that of the latest step, or empty if there has been none.
	Goal   driver.Goal
	Result driver.ResultKind
	// Ours is true if the step showed the image's mark.
	Ours bool
	// Untrusted is true if it did not, and came from another server or user than the claim's.
	Untrusted bool
	// Failed is true if the driver has given the copy up.
	Failed bool
	// Repeatable belongs to a proposed call.
	Repeatable bool
	// Unnamed is true if a read past the cache, since that step, has found nothing that names the image.
	Unnamed bool
}

// Action is one thing for the controller to do about a copy.
type Action string

// The actions that lead to another.
const (
	// Read asks the driver for a step toward GoalOf.
	Read Action = "Read"
	// ConfirmUnnamed looks past the cache for what names the image.
	ConfirmUnnamed Action = "ConfirmUnnamed"
	// Call is the only action that changes a back end.
	Call Action = "Call"
	// PickID gives an unfinished copy another ID, and keeps its download.
	PickID Action = "PickID"
	// Publish records that machines may be cloned from the copy.
	Publish Action = "Publish"
	// Retire records that the copy is to be removed. Fail also records why.
	Retire Action = "Retire"
	Fail   Action = "Fail"
)

// The actions that end a copy's turn.
const (
	// Forget takes the copy out of the claim.
	Forget Action = "Forget"
	// Rest leaves the copy as it is.
	Rest Action = "Rest"
	// AwaitBackend, AwaitSettling and AwaitTrust wait for a task, a call in flight, and the claim's credentials.
	AwaitBackend  Action = "AwaitBackend"
	AwaitSettling Action = "AwaitSettling"
	AwaitTrust    Action = "AwaitTrust"
)

// Decide returns the next action for a copy.
func Decide(r Record, o Observation) Action {
	inFlight := r.CallInFlight != nil
	switch goal := GoalOf(r); {
	case r.Paused: // 10: hands off.
		return Rest
	case goal == driver.GoalGone && !r.Complete && !r.Removing:
		return Retire
	case o.Goal != goal: // 4: everything rests on a fresh read.
		return Read
	case o.Untrusted: // 5: other credentials prove nothing.
		return AwaitTrust
	case o.Failed:
		return Fail
	case o.Result == driver.Working: // 12
		return AwaitBackend
	case inFlight && (o.Result != driver.Proposed || !o.Repeatable): // 1: an unanswered call may still land.
		return AwaitSettling
	case o.Result == driver.Proposed:
		return decideCall(r, o)
	case goal == driver.GoalGone, r.Complete && !o.Ours: // 8: nothing of it is left.
		return Forget
	case !o.Ours: // 2: someone else got the ID first.
		return PickID
	case !r.Complete:
		return Publish
	default: // 6: a complete copy is only reported on.
		return Rest
	}
}

// decideCall guards the removal of a complete copy. The image first stops offering the copy, and then looks past
// the cache for what names it. So a new machine is either seen, or finds the copy retired.
func decideCall(r Record, o Observation) Action {
	switch {
	case !r.Complete:
		return Call
	case r.Named:
		return Rest
	case !o.Unnamed:
		return ConfirmUnnamed
	case !r.Removing:
		return Retire
	default:
		return Call
	}
}

// GoalOf returns the state toward which the driver is to move a copy. A deleted image goes on working while
// anything names it, or its machines could not be replaced.
func GoalOf(r Record) driver.Goal {
	if r.Removing || (r.Deleting && !r.Named) || (r.Outdated && !r.Complete) {
		return driver.GoalGone
	}
	return driver.GoalRunning
}

// MayGo reports whether a deleted image's finalizer may be removed (rule 8).
func MayGo(claim infrav1.ImageClaim, named bool) bool { return !named && len(claim.Copies) == 0 }
