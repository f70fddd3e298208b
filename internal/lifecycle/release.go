package lifecycle

import "github.com/nodeyard/nodeyard/internal/driver"

// concludeRelease follows a fresh read toward GoalGone: of a deleted machine's instance, a failed one,
// or one whose set-up an outage has interrupted.
func concludeRelease(r Record, o Observation) Action {
	instance := o.Instance
	// A kept instance goes to a KeptHost as the claim ends.
	kept := instance.Phase == driver.Kept
	gone := !o.Ours || instance.Phase == driver.Quarantined || kept
	switch {
	case o.Guard == Blocked:
		return wait(Detaching)
	case r.Deleting && (gone || r.SlowRelease && instance.ReleasesAlone): // 8
		return onceSettled(r, endDeletion(r, o))
	case !gone:
		return wait(BackendWorking)
	case !r.Failed && (o.Ours && !kept || instance.MayStart):
		return fail(reasonOf(instance))
	case !r.Failed:
		return giveUp(r)

	// 6: no other instance is tried while this one could still run its bootstrap data.
	case r.Final:
		return wait(FailedForGood)
	case instance.MayStart:
		return do(MarkFinal)
	case o.Ours && instance.Power != driver.PowerOff && !instance.CannotStart:
		return wait(MayStillJoin)
	default:
		return giveUp(r)
	}
}

// endDeletion is for a machine whose claim holds nothing any more. One that was never adopted cannot
// have lost a claim.
func endDeletion(r Record, o Observation) Action {
	if !r.Adopting && !o.NoLostClaim { // 8
		return do(SearchLostClaims)
	}
	return do(RemoveFinalizer)
}
