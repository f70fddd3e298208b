// Package lifecycle is the life of a machine, as pure functions of plain values. Start reading here.
//
// A reconcile is a loop. [Decide] takes what is stored ([Record]) and what this reconcile has learnt
// ([Observation]), and names one [Action]. The controller in ../controller/machine carries it out, and
// asks again until the action is to wait. [StatusOf] then says what the user sees. No phase is stored.
//
// The numbers in the comments are those of the rules in docs/develop/architecture.md. The tests in ./model
// check those rules on these very functions.
//
// For example, the reply to a clone is lost. The executor has recorded the call before it was sent, so
// every later Record says InFlight, also after a crash. The next reconcile reads afresh:
//
//   - The VM is still being copied. The driver says Working, and Decide answers Wait(BackendWorking).
//   - The VM is complete and bears the mark. The driver says that the call has landed,
//     [Observation.Learn] clears it from the claim, and the set-up goes on.
//   - The VM is not there yet, so the driver proposes the clone again. Decide answers Wait(Settling), and
//     gives the same answer instead of a new pick or the end of a deletion. Once the settle time has
//     passed, the call is dropped, and a read that is made after that decides.
package lifecycle

import "github.com/nodeyard/nodeyard/internal/driver"

// Decide returns the next action for a machine.
func Decide(r Record, o Observation) Action {
	switch goal := GoalOf(r, o); {
	case r.Paused: // 10: hands off.
		return wait(Paused)
	case r.Abandoned: // 8: only the user may leave an instance behind.
		return do(Abandon)
	case blocker(r, o) != "": // 12: nothing to do until something else has happened.
		return wait(blocker(r, o))
	case r.Reboot.lapsed(): // 11: no outage may leave a reboot lying in wait.
		return endRebootStage(r)
	case lapsedMove(r) != "": // 6: nor a request to move.
		return dropMove(lapsedMove(r))
	case goal == driver.GoalMarked && refusal(r, o) != "": // 7
		return refuseAdoption(r, o)
	case !r.Claimed && goal != driver.GoalMarked: // 1, 2: claim first.
		return decideUnclaimed(r, o)
	case !o.Connected:
		return do(Connect)
	case o.Source == Unseen && listSuffices(r, o, goal): // 4: a list may only keep a machine waiting, or report.
		return toward(UseList, goal)
	case !o.answers(r, goal): // 4: everything else rests on a fresh read.
		return read(r, o, goal)
	case o.Untrusted: // 5: other credentials prove nothing.
		return wait(Untrusted)
	case goal == driver.GoalObserved && r.Provisioned: // 6: a provisioned machine is only reported on.
		return decideProvisioned(r, o)
	case o.Result == Working: // 12
		return wait(BackendWorking)
	case goal == driver.GoalMarked && !o.Ours && !mayMark(r, o): // 7: adoption needs proof.
		return proveAdoption(o)
	case !o.proposes(r):
		return conclude(r, o, goal)
	case r.InFlight && !o.Call.Repeatable && !o.Call.Resends: // 1: an unanswered call may still land.
		return wait(Settling)
	case guard(o) != "": // 2, 8: a lock before a take, and no endpoint on what is released.
		return do(guard(o))
	default: // 1, 4: the executor records the call, checks the mark, and makes it.
		return do(Call)
	}
}

// GoalOf returns the state toward which the driver is to move the instance.
func GoalOf(r Record, o Observation) driver.Goal {
	switch {
	case r.Adopting && !o.Adoption.Skipped:
		return driver.GoalMarked
	case r.Deleting:
		return driver.GoalGone
	case r.Provisioned:
		return goalOfProvisioned(r, o)
	case r.Failed, o.Goal == driver.GoalGone:
		return driver.GoalGone
	case o.Rejected:
		// An earlier call of ours may be why the take was rejected. Only a plain read can tell.
		return driver.GoalObserved
	default:
		return driver.GoalRunning
	}
}

// blocker is empty unless the machine waits for something other than its back end.
func blocker(r Record, o Observation) Reason {
	settingUp := !r.Deleting && !r.Adopting && !r.Provisioned
	switch {
	case r.Pinned && !r.Reboot.UnderWay():
		return Pinned
	// Once there has been a claim, a wiped status of the Cluster must not turn the machine back.
	case settingUp && r.AwaitsCluster && !r.Claimed && r.Attempts == 0:
		return AwaitingCluster
	case settingUp && r.AwaitsBootstrapData:
		return AwaitingBootstrapData
	case o.Obstacle != Status{}:
		return Obstructed
	default:
		return ""
	}
}

// listSuffices is true if the inventory shows the instance as it is expected to be, which saves a read.
func listSuffices(r Record, o Observation, goal driver.Goal) bool {
	switch listed := o.Listed.Instance; {
	case !o.Listed.Ours:
		return false
	case goal == driver.GoalRunning:
		return listed.Phase == driver.Provisioning && !r.InFlight
	case goal == driver.GoalGone:
		return listed.Phase == driver.Releasing && !r.InFlight && !r.SlowRelease
	case goal == driver.GoalObserved && r.Provisioned:
		// 11: a stale list must not end a machine's being Ready. Upkeep makes its own read.
		return listed.Phase == driver.Running && listed.Power != driver.PowerOff || o.Listed.Confirmed || r.KeptRunning
	default:
		return false
	}
}

// read brings the static addresses first, since the driver needs them for the take.
func read(r Record, o Observation, goal driver.Goal) Action {
	if goal == driver.GoalRunning && !r.Taken && !o.HasAddresses {
		return do(BringAddresses)
	}
	return toward(Read, goal)
}

// guard returns what must still be done before the proposed call, or "".
func guard(o Observation) Verb {
	switch {
	case o.Guard == Passed:
		return ""
	case o.Call.Takes && o.Goal == driver.GoalRunning && !o.NoLostClaim:
		return SearchLostClaims
	case o.Call.Takes, o.Goal == driver.GoalMarked:
		return Lock
	case o.Goal == driver.GoalGone:
		return CheckDetached
	case o.Goal == driver.GoalOff:
		return ConfirmReboot
	case o.Goal == driver.GoalOn && o.Call.Repeatable:
		return ConfirmCurrent
	default:
		return ""
	}
}

// conclude follows a fresh read after which no call is to be made.
func conclude(r Record, o Observation, goal driver.Goal) Action {
	switch goal {
	case driver.GoalMarked:
		return do(Adopt)
	case driver.GoalGone:
		return concludeRelease(r, o)
	case driver.GoalOff, driver.GoalOn:
		return onceSettled(r, concludePower(r, o))
	case driver.GoalMoved:
		return onceSettled(r, concludeMove(r, o))
	case driver.GoalBootstrapRemoved:
		return onceSettled(r, do(ForgetBootstrapMedium))
	default:
		return concludeSetUp(r, o)
	}
}

// onceSettled holds back an action that takes a read for the last word on the instance (rule 1).
func onceSettled(r Record, action Action) Action {
	if r.InFlight || r.UploadInFlight {
		return wait(Settling)
	}
	return action
}
