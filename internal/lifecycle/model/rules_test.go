package model

import (
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

type (
	record      = *lifecycle.Record
	observation = *lifecycle.Observation
)

// rule is what must be true whenever Decide answers with one of the verbs. Its number is that in
// docs/develop/architecture.md. No rule calls GoalOf or another part of the decision.
type rule struct {
	text  string
	verbs verbs
	then  func(r record, o observation, a lifecycle.Action) bool
}

type verbs []lifecycle.Verb

func (u rule) holds(r record, o observation, action lifecycle.Action) bool {
	return u.verbs != nil && !slices.Contains(u.verbs, action.Verb) || u.then(r, o, action)
}

var (
	anyVerb verbs
	// onSight are the verbs that act on what the back end has shown.
	onSight = verbs{
		lifecycle.Call, lifecycle.Bind, lifecycle.Adopt, lifecycle.ClaimToAdopt, lifecycle.Fail, lifecycle.MarkFinal,
		lifecycle.GiveUp, lifecycle.RemoveFinalizer, lifecycle.ForgetBootstrapMedium, lifecycle.CountPowerOff,
	}
	guards = verbs{lifecycle.Lock, lifecycle.CheckDetached, lifecycle.ConfirmReboot, lifecycle.ConfirmCurrent}
)

var rules = []rule{
	{"1: a call needs a stored claim, and a proposal", verbs{lifecycle.Call}, func(r record, o observation, _ lifecycle.Action) bool {
		return r.Claimed && o.Result == lifecycle.Proposed && o.Guard != lifecycle.Blocked
	}},
	{"1: no unsafe call while another is in flight", verbs{lifecycle.Call}, func(r record, o observation, _ lifecycle.Action) bool {
		return !r.InFlight || o.Call.Repeatable || o.Call.Resends
	}},
	{
		"1: nothing counts as over while a call is in flight",
		verbs{lifecycle.GiveUp, lifecycle.RemoveFinalizer, lifecycle.ForgetBootstrapMedium, lifecycle.CountPowerOff},
		func(r record, _ observation, _ lifecycle.Action) bool { return !r.InFlight && !r.UploadInFlight },
	},
	{"1: a stage that makes calls ends only once they have settled", verbs{lifecycle.EnterRebootStage}, func(r record, _ observation, _ lifecycle.Action) bool {
		return !r.InFlight || r.Reboot.Stage != infrav1.RebootPoweringOff && (r.Reboot.Stage != infrav1.RebootPoweringOn || r.KeptRunning)
	}},
	{"2: a pick is for a live machine that holds nothing and has lost no claim", verbs{lifecycle.Pick}, func(r record, o observation, _ lifecycle.Action) bool {
		return !r.Claimed && !r.Adopting && !r.Deleting && o.NoLostClaim && !r.AwaitsBootstrapData
	}},
	{"2, 8: a take, a release and a power cut each pass a guard", verbs{lifecycle.Call}, func(_ record, o observation, _ lifecycle.Action) bool {
		return o.Guard == lifecycle.Passed || !o.Call.Takes && o.Goal != driver.GoalGone && o.Goal != driver.GoalOff && (o.Goal != driver.GoalOn || !o.Call.Repeatable)
	}},
	{"2, 8: each call gets the guard of its kind", guards, func(_ record, o observation, a lifecycle.Action) bool {
		switch {
		case o.Goal == driver.GoalMarked:
			return a.Verb == lifecycle.Lock
		case o.Call.Takes:
			return a.Verb == lifecycle.Lock && (o.Goal != driver.GoalRunning || o.NoLostClaim)
		case o.Goal == driver.GoalGone:
			return a.Verb == lifecycle.CheckDetached
		default:
			return o.Goal != driver.GoalOff || a.Verb == lifecycle.ConfirmReboot
		}
	}},
	{"4, 5: only a fresh, trusted and finished read is acted on", onSight, func(r record, o observation, a lifecycle.Action) bool {
		holdsNothing := a.Verb == lifecycle.RemoveFinalizer && !r.Claimed
		return holdsNothing || o.Source == lifecycle.Fresh && !o.Untrusted && o.Result != lifecycle.Working
	}},
	{"4, 6: a call serves what the machine wants now", verbs{lifecycle.Call}, func(r record, o observation, _ lifecycle.Action) bool {
		return wants(r, o, o.Goal)
	}},
	{"6: the driver is asked only for what the machine wants now", verbs{lifecycle.Read}, func(r record, o observation, a lifecycle.Action) bool {
		return wants(r, o, a.Goal)
	}},
	{"6: a machine is bound only to its own running instance", verbs{lifecycle.Bind}, func(r record, o observation, _ lifecycle.Action) bool {
		return wants(r, o, driver.GoalRunning) && o.Ours && o.Instance.Phase == driver.Running
	}},
	{
		"6: a machine with a provider ID keeps its instance", verbs{lifecycle.Pick, lifecycle.Bind, lifecycle.Fail, lifecycle.MarkFinal, lifecycle.GiveUp},
		func(r record, _ observation, _ lifecycle.Action) bool { return !r.Provisioned && !r.Adopting },
	},
	{"6: the power is cut only while the reboot is wanted", verbs{lifecycle.Call}, func(r record, o observation, _ lifecycle.Action) bool {
		return o.Goal != driver.GoalOff || r.Reboot.Wanted
	}},
	{"6: a migration starts only on a request that still holds", verbs{lifecycle.Call}, func(r record, o observation, _ lifecycle.Action) bool {
		return o.Goal != driver.GoalMoved ||
			r.Move.Reached == infrav1.MoveRequested && !r.Move.Expired && !r.Move.Frozen && r.Reboot.Stage == "" && o.Instance.Host == r.Move.From
	}},
	{"1: a migration counts as over only once its call has settled", verbs{lifecycle.EndMove}, func(r record, o observation, _ lifecycle.Action) bool {
		return r.Move.Reached == infrav1.MoveRequested || r.Move.Reached == infrav1.MoveMigrating && (!r.InFlight && o.Source == lifecycle.Fresh || !o.Ours || o.Instance.Phase == driver.Releasing)
	}},
	{"4: a move is done only if the instance is on the target", verbs{lifecycle.EndMove}, func(r record, o observation, a lifecycle.Action) bool {
		return a.Outcome != infrav1.MoveDone || o.Ours && o.Result != lifecycle.Working && o.Instance.Host == r.Move.To
	}},
	{"4, 5: a claim's host follows only a fresh read of the mark", verbs{lifecycle.FollowHost}, func(r record, o observation, _ lifecycle.Action) bool {
		return r.Provisioned && o.Source == lifecycle.Fresh && !o.Untrusted && o.Ours
	}},
	{"6: the attempts are bounded", verbs{lifecycle.Pick}, func(r record, _ observation, _ lifecycle.Action) bool { return r.Attempts < r.MaxAttempts }},
	{"6: no other instance is tried while this one may start", verbs{lifecycle.GiveUp}, func(r record, o observation, _ lifecycle.Action) bool {
		harmless := o.Instance.Phase == driver.Quarantined && (o.Instance.Power == driver.PowerOff || o.Instance.CannotStart)
		return !r.Final && !o.Instance.MayStart && (!o.Ours || r.Failed && harmless)
	}},
	{"7: the mark is written only with proof", verbs{lifecycle.Call, lifecycle.ClaimToAdopt}, func(_ record, o observation, _ lifecycle.Action) bool {
		e := o.Adoption
		return o.Goal != driver.GoalMarked || o.Ours ||
			e.Gathered && e.Reachable && e.HasNode && e.HeldBy == "" && e.Invalid == "" && e.Forbidden == "" && o.Instance.Mark == ""
	}},
	{"7: what is reserved is not claimed for an adoption", verbs{lifecycle.ClaimToAdopt}, func(_ record, o observation, _ lifecycle.Action) bool {
		return !o.Adoption.Reserved
	}},
	{"7: only what bears the mark is adopted", verbs{lifecycle.Adopt}, func(r record, o observation, _ lifecycle.Action) bool { return r.Adopting && o.Ours }},
	{"8: the finalizer stays until the instance is gone", verbs{lifecycle.RemoveFinalizer}, func(r record, o observation, _ lifecycle.Action) bool {
		return r.Deleting && (!r.Claimed || o.Goal == driver.GoalGone && o.Result != lifecycle.Proposed &&
			(!o.Ours || o.Instance.Phase == driver.Quarantined || r.SlowRelease && o.Instance.ReleasesAlone))
	}},
	{"8: the finalizer stays until no lost claim is found", verbs{lifecycle.RemoveFinalizer}, func(r record, o observation, _ lifecycle.Action) bool {
		return r.Adopting || o.NoLostClaim
	}},
	{"8: only a removal ends the record of bootstrap data", verbs{lifecycle.GiveUp, lifecycle.ForgetBootstrapMedium}, func(r record, o observation, _ lifecycle.Action) bool {
		return !r.HasBootstrapMedium || o.Result != lifecycle.Proposed && (o.Goal == driver.GoalGone || o.Goal == driver.GoalBootstrapRemoved)
	}},
	{"8: only the user abandons an instance", verbs{lifecycle.Abandon}, func(r record, _ observation, _ lifecycle.Action) bool { return r.Abandoned }},
	{"8: a pinned machine only ends its reboot", anyVerb, func(r record, _ observation, a lifecycle.Action) bool {
		return a.Verb == lifecycle.Wait || !r.Pinned || r.Reboot.Stage != ""
	}},
	{"10: a paused machine only waits", anyVerb, func(r record, _ observation, a lifecycle.Action) bool { return !r.Paused || a.Verb == lifecycle.Wait }},
	{"11: a reboot that is no longer wanted ends without the back end", verbs{lifecycle.Connect}, func(r record, _ observation, _ lifecycle.Action) bool {
		return r.Reboot.Stage != infrav1.RebootRequested || r.Reboot.Wanted
	}},
	{"11: no unconfirmed list ends a machine's being Ready", verbs{lifecycle.UseList}, func(r record, o observation, a lifecycle.Action) bool {
		listed := o.Listed.Instance
		return o.Listed.Ours && (a.Goal != driver.GoalObserved || o.Listed.Confirmed || r.KeptRunning || listed.Phase == driver.Running && listed.Power != driver.PowerOff)
	}},
}

// wants says which goals a machine may pursue.
func wants(r record, o observation, goal driver.Goal) bool {
	settingUp := !r.Deleting && !r.Provisioned && !r.Adopting
	inService := !r.Deleting && r.Provisioned && o.Ours
	switch goal {
	case driver.GoalObserved:
		return true
	case driver.GoalRunning:
		return settingUp && !r.Failed
	case driver.GoalGone:
		return r.Deleting || settingUp && (r.Failed || o.Goal == driver.GoalGone || o.Ours && o.Instance.Interrupted)
	case driver.GoalMarked:
		return r.Adopting
	case driver.GoalOff:
		// Once it is no longer wanted, a read may still find out whether the power was cut.
		return inService && !r.Reboot.Frozen && r.Move.Reached != infrav1.MoveMigrating &&
			(r.Reboot.Stage == infrav1.RebootRequested && r.Reboot.Wanted || r.Reboot.Stage == infrav1.RebootPoweringOff)
	case driver.GoalOn:
		return inService && !r.Reboot.Frozen && r.Reboot.Stage == infrav1.RebootPoweringOn
	case driver.GoalBootstrapRemoved:
		return inService && o.NodeJoined
	case driver.GoalMoved:
		return inService && r.Move.Reached != ""
	case driver.GoalMaintained:
		return inService && r.Reboot.Stage == ""
	default:
		return false
	}
}

// staysReady is rule 11, for a reconcile that ends with an error.
func staysReady(r record, o observation, trouble lifecycle.Trouble, previous lifecycle.Status) bool {
	if !r.Provisioned || r.Deleting || r.Pinned {
		return true
	}
	if seenIll := o.NodeSynced && (!o.Ours || o.Instance.Phase != driver.Running || o.Instance.Power == driver.PowerOff); seenIll {
		return true
	}
	// Beside an error, the last action counts for nothing.
	status := lifecycle.StatusOf(*r, *o, lifecycle.Action{}, trouble, previous, lifecycle.Words{})
	return status.Reason == infrav1.ReadyReason || status == lifecycle.Status{} && previous.Reason == infrav1.ReadyReason
}

// possible is all that the rules assume. The search checks it before each of its decisions.
func possible(r record, o observation) bool { return possibleRecord(r) && possibleObservation(r, o) }

func possibleRecord(r record) bool {
	switch {
	case r.Provisioned && (r.Adopting || !r.Claimed):
	case !r.Claimed && (r.InFlight || r.UploadInFlight):
	case r.Final && !r.Failed:
	case r.Abandoned && !r.Deleting, r.Pinned && r.Deleting:
	case (r.Reboot.Stage != "" || r.Move.Reached != "") && (!r.Provisioned || r.Deleting):
	default:
		return true
	}
	return false
}

func possibleObservation(r record, o observation) bool {
	switch {
	// Only a claim has a mark, and only a deletion skips an adoption.
	case o.Ours && !r.Claimed, o.Adoption.Skipped && !r.Deleting:
	// See UseList and listSuffices.
	case o.Source == lifecycle.FromList && (o.Result != lifecycle.Working || o.Goal == driver.GoalMarked):
	// Only CheckDetached and ConfirmReboot can block a call.
	case o.Guard == lifecycle.Blocked && o.Goal != driver.GoalGone && o.Goal != driver.GoalOff:
	default:
		return true
	}
	return false
}
