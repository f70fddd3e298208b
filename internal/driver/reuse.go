package driver

import "context"

// Kept is, toward GoalGone with [Machine.Keep], an instance that still bears the mark, cannot run its bootstrap
// data unless a person starts it, and has not been erased.
const Kept Phase = "Kept"

// Keeper is a Driver whose instances can pass from one machine to the next with their data disks. Its machine kind
// is an [infrav1.HostReuser], and it serves two goals differently:
//
//   - Toward GoalGone with [Machine.Keep], it only powers the instance off, and then reports it as [Kept].
//   - Toward GoalRunning with [Claim.Inherited], it takes an instance that bears that mark, or is free. A call on
//     the former has [Call.Inherits]. It proposes no call that it knows to destroy a data disk.
type Keeper interface {
	// PickKept is Pick for a claim that has its ID and Inherited already. It reads afresh. The error is [NoCapacity]
	// if that instance cannot be taken over, and then has the form "cause: remedy".
	PickKept(ctx context.Context, machine Machine) (Choice, error)
}
