package lifecycle

import (
	"fmt"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// Observation is what one reconcile has learnt. Each starts with the zero value, so a crash loses nothing.
type Observation struct {
	// Connected is true once the machine's account is known to work.
	Connected bool
	Listed    Listed

	// Source and Goal say where the latest step came from, and what it was asked for.
	Source Source
	Goal   driver.Goal
	// Untrusted is true if that step came from credentials that prove nothing. The rest is then older.
	Untrusted bool
	// Instance has no ID until it has been seen. Ours is true if it bears the claim's mark.
	Instance driver.Instance
	Ours     bool
	Result   Result
	// Detail is the reason for the results Refused and InstanceFailed.
	Detail string
	// Call and Guard belong to the result Proposed.
	Call  CallTraits
	Guard Guard

	// HasAddresses is true once the claim has all the static addresses that the spec asks for.
	HasAddresses bool
	// NoLostClaim is true once no other instance was found that bears the machine's name.
	NoLostClaim bool
	// Started is true if this reconcile has set the instance on its way.
	Started bool
	// Rejected is true if the instance could not be taken. Stuck adds that no other could be either.
	Rejected, Stuck bool
	// Obstacle, if not zero, is something in Kubernetes that the set-up must wait for.
	Obstacle Status
	Adoption Evidence

	// NodeSynced is true once the Node of a provisioned machine has been looked for.
	NodeSynced, NodeJoined bool
	// UpkeepDue is true if the driver wants to be asked for driver.GoalMaintained.
	UpkeepDue bool
}

// Listed is what the account's inventory shows of the claimed instance. It may be stale.
type Listed struct {
	Instance driver.Instance
	Ours     bool
	// Confirmed is true if a fresh read has shown the same phase and power before.
	Confirmed bool
}

// Source is where a step came from.
type Source uint8

// The sources.
const (
	Unseen Source = iota
	// FromList is the inventory.
	FromList
	// Fresh is a read that was made in this reconcile, or the reply to a call.
	Fresh
)

// Result is that of a driver's step, or its verdict on the instance.
type Result uint8

// The results. All but InstanceFailed are a driver.ResultKind.
const (
	Steady   = Result(driver.Steady)
	Working  = Result(driver.Working)
	Proposed = Result(driver.Proposed)
	Refused  = Result(driver.Refused)
	// InstanceFailed: the instance will not come up, or cannot be rebooted.
	InstanceFailed = Refused + 1
)

// CallTraits are what the decision must know of a proposed call.
type CallTraits struct {
	Takes, Repeatable bool
	// Resends is true for an upload that repeats the unanswered one in flight.
	Resends bool
}

// Guard is the outcome of the check that precedes a call. Each call needs its own.
type Guard uint8

// The outcomes.
const (
	Unchecked Guard = iota
	Passed
	Blocked
)

// answers reports whether the latest step is one for the goal. Any sight will do to report on a provisioned machine.
func (o Observation) answers(r Record, goal driver.Goal) bool {
	return o.Source != Unseen && (o.Goal == goal || goal == driver.GoalObserved && r.Provisioned)
}

// proposes reports whether the driver has proposed a call that is still wanted.
func (o Observation) proposes(r Record) bool {
	return o.Result == Proposed && o.Guard != Blocked && (o.Goal != driver.GoalOff || r.Reboot.Wanted) && (o.Goal != driver.GoalMoved || mayMigrate(r, o))
}

// Lost reports whether a provisioned machine's instance is no longer its own.
func (o Observation) Lost() bool { return !o.Ours || o.Instance.Phase == driver.Releasing }

// UseList takes the inventory's word. Toward any goal but GoalObserved, that only means to go on waiting.
func (o *Observation) UseList(goal driver.Goal) {
	o.Source, o.Goal, o.Instance, o.Ours, o.Result = FromList, goal, o.Listed.Instance, o.Listed.Ours, Working
}

// Learn takes in a fresh step, and notes in the claim what it proves. The claim is nil before an
// adoption has one. sameIdentity is true if the step came from the server and user in the claim.
func (o *Observation) Learn(claim *infrav1.MachineClaim, goal driver.Goal, step driver.Step, sameIdentity bool) {
	ours := claim != nil && executor.Owns(&claim.Claim, step.Instance)
	o.Source, o.Goal, o.Call, o.Guard = Fresh, goal, CallTraits{}, Unchecked
	if o.Untrusted = claim != nil && !sameIdentity && !ours; o.Untrusted {
		return
	}
	o.Result, o.Detail = Result(step.Result.Kind), step.Result.Reason
	o.Rejected = o.Rejected && goal == driver.GoalObserved
	if claim != nil {
		noteProof(claim, step, ours)
	}
	if call := step.Result.Call; o.Result == Proposed {
		o.Call = CallTraits{Takes: call.Takes, Repeatable: call.Repeatable, Resends: claim != nil && executor.Resends(&claim.Claim, call)}
		o.Started = o.Started || goal == driver.GoalRunning
	}

	// The steps of a chore need not show the whole instance, so the earlier sight of it stays.
	switch goal {
	case driver.GoalBootstrapRemoved:
	case driver.GoalOff, driver.GoalOn:
		o.learnPower(claim, step.Instance, ours)
	case driver.GoalMoved:
		if o.Result != Working {
			o.Instance, o.Ours = step.Instance, ours
		}
	default:
		o.Instance, o.Ours = step.Instance, ours
	}
}

func (o *Observation) learnPower(claim *infrav1.MachineClaim, instance driver.Instance, ours bool) {
	want := driver.PowerOff
	if o.Goal == driver.GoalOn {
		want = driver.PowerOn
	}
	switch {
	case o.Result != Steady:
	case !ours:
		o.instanceFailed(claim, instance.ID+" is no longer this machine's")
	case instance.Power != want, instance.Phase != driver.Running:
		o.Instance = instance
		o.instanceFailed(claim, Describe(instance)+", in which state it is not rebooted")
	default:
		o.Instance = instance
	}
}

// LearnError takes in the error of a read, a guard or a call toward the goal, and whatever its step says.
// takes is true if a take was proposed. It reports false for an error that ends the reconcile.
func (o *Observation) LearnError(claim *infrav1.MachineClaim, goal driver.Goal, step driver.Step, sameIdentity, takes bool, err error) bool {
	switch {
	case claim == nil:
		return false
	case step.Instance.ID != "":
		// Whatever the step proposes or leaves open, the error has ended that.
		step.BootstrapMedium = ""
		if step.Result.Kind == driver.Proposed || goal == driver.GoalOff || goal == driver.GoalOn || goal == driver.GoalMoved {
			step.Result = driver.Wait(0)
		}
		o.Learn(claim, goal, step, sameIdentity)
	case step.Landed && sameIdentity:
		claim.CallInFlight = nil
	}

	switch class := driver.ClassOf(err); {
	case class == driver.InstanceFailed && (goal == driver.GoalRunning || goal == driver.GoalOff || goal == driver.GoalOn):
		o.Source, o.Goal, o.Untrusted = Fresh, goal, !sameIdentity && !o.Ours
		o.instanceFailed(claim, err.Error())
	case goal == driver.GoalRunning && (class == driver.NotOurs || class == driver.Misconfigured && takes):
		o.Source, o.Rejected, o.Stuck = Unseen, true, class == driver.Misconfigured
	default:
		return false
	}
	return true
}

func (o *Observation) instanceFailed(claim *infrav1.MachineClaim, reason string) {
	o.Result, o.Detail = InstanceFailed, reason
	if o.Goal != driver.GoalRunning {
		claim.Reboot.Failure = Truncate(reason, MaxFailureBytes)
	}
}

// Forget drops all that was known of an instance, once the claim on it has ended or begun.
func (o *Observation) Forget() {
	*o = Observation{Connected: o.Connected, NoLostClaim: o.NoLostClaim, Stuck: o.Stuck}
}

// Name is how messages refer to an instance.
func Name(instance driver.Instance) string {
	if instance.Hostname == "" {
		return instance.ID
	}
	return fmt.Sprintf("%s (%s)", instance.Hostname, instance.ID)
}

// Describe says how an instance is, in the back end's own words.
func Describe(instance driver.Instance) string {
	text := fmt.Sprintf("%s is %s", Name(instance), instance.State)
	if instance.Detail != "" && instance.Detail != instance.State {
		text += ": " + instance.Detail
	}
	return text
}
