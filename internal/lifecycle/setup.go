package lifecycle

import (
	"cmp"
	"fmt"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// decideUnclaimed is for a machine that holds nothing.
func decideUnclaimed(r Record, o Observation) Action {
	switch {
	case r.Deleting:
		return endDeletion(r, o)
	case r.Attempts >= r.MaxAttempts: // 6
		return wait(OutOfAttempts)
	case !o.Connected:
		return do(Connect)
	case o.Stuck:
		return wait(TakeRejected)
	case !o.NoLostClaim: // 2: a second instance would double the machine.
		return do(SearchLostClaims)
	default:
		return do(Pick)
	}
}

// concludeSetUp follows a fresh read of an instance that the machine is setting up.
func concludeSetUp(r Record, o Observation) Action {
	switch instance := o.Instance; {
	case o.Result == InstanceFailed:
		return fail(o.Detail)
	case !o.Ours && instance.MayStart: // 6
		return fail("someone removed its mark after it was given the bootstrap data")
	case !o.Ours:
		return giveUp(r)
	case o.Stuck:
		return wait(TakeRejected)
	case o.Rejected: // It was an earlier call of ours that took it.
		return toward(Read, driver.GoalRunning)
	case instance.Interrupted: // 6: a fault of the whole back end uses up no attempt.
		return toward(Read, driver.GoalGone)
	case instance.Phase == driver.Running:
		return do(Bind)
	case instance.Phase == driver.Failed:
		return fail(reasonOf(instance))
	case instance.Phase == driver.Releasing, instance.Phase == driver.Quarantined:
		return fail(fmt.Sprintf("someone else put it into the state %q", instance.State))
	default:
		return wait(BackendWorking)
	}
}

// giveUp ends the claim on an instance that a fresh read has shown to be out of the way.
func giveUp(r Record) Action {
	// 8: only a release removes the bootstrap data.
	if r.HasBootstrapMedium && !r.Failed {
		return onceSettled(r, fail("someone removed it while it was being set up"))
	}
	return onceSettled(r, do(GiveUp))
}

func reasonOf(instance driver.Instance) string {
	return cmp.Or(instance.Detail, "the back end gave no reason")
}
