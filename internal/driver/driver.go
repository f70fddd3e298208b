// Package driver is the contract between the lifecycle and a back end. This file is the manual for
// a driver's author, and ../drivers/example is a small driver that follows it.
//
// A driver translates, and never decides. It reads the back end and proposes the next call. The core
// records that call, checks that the instance bears the machine's mark, makes the call, and decides
// when to look again. So the rules that keep machines safe are written once, and no driver can skip them.
//
// Every driver must keep these rules:
//
//   - Its methods MUST NOT change anything on the back end. Every change is a [Call] that Next returns.
//   - It MUST report an instance as [Absent] or [Foreign] only with proof. An error, a missing
//     permission or a gap in a list proves nothing: return an error.
//   - The call that takes an instance MUST store the claim's mark with it. Otherwise a crash would
//     leave an instance that nothing leads to.
//   - It MUST give each error a [Class]. An error without one counts as [OutcomeUnknown].
//   - It MUST NOT depend on its memory for safety. The manager can restart between any two calls.
//   - It MUST NOT sleep or poll. It returns [Wait], and the core asks again.
//   - It MUST NOT put credentials or bootstrap data into an error, a warning or an [Instance].
package driver

import (
	"context"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Driver is one connection to a back end. All objects with the same credentials share it, so it must
// be safe for concurrent use.
type Driver interface {
	// Identify checks the credentials, and says whose they are. It succeeds before any other method is called.
	Identify(ctx context.Context) (Identity, error)

	// List feeds the inventory, which wakes machines when their instances change. A list may be stale
	// and incomplete, since no call ever rests on one.
	List(ctx context.Context, scope Scope) ([]Instance, error)

	// Pick chooses an instance for a machine, and takes nothing. The claim has its mark, and no ID yet.
	// A List of All has just succeeded. If nothing fits, the error is [NoCapacity].
	Pick(ctx context.Context, machine Machine, fleet Fleet) (Choice, error)

	// Read shows the claimed instance as it is now, past any cache.
	Read(ctx context.Context, machine Machine) (Instance, error)

	// Next reads the claimed instance as Read does, and proposes one step toward the goal. For a goal
	// that means nothing on its back end, it returns [Observe]. What the step says of the instance and
	// of the call in flight counts even beside an error.
	Next(ctx context.Context, machine Machine, goal Goal) (Step, error)
}

// Goal is the state toward which the core wants an instance to move.
type Goal string

// The goals that every driver serves.
const (
	// GoalRunning is an instance that bears the mark, and has been started with its bootstrap data.
	// If the driver proposes nothing for an instance without the mark, the core picks another.
	GoalRunning Goal = "Running"
	// GoalGone is an instance that no longer bears the mark, and no bootstrap medium. What only a
	// person can clear away is a [Misconfigured] error.
	GoalGone Goal = "Gone"
	// GoalOff and GoalOn are the halves of a reboot. An answered call stays in flight until its effect
	// shows. The error is [InstanceFailed] for an instance that would not survive being off.
	GoalOff Goal = "Off"
	GoalOn  Goal = "On"
	// GoalMarked is an adopted instance. The driver proposes to write the mark on a running instance that
	// has none, and changes nothing else.
	GoalMarked Goal = "Marked"
)

// The goals that a driver may answer with [Observe].
const (
	// GoalObserved asks for no change. The core serves it with Read.
	GoalObserved Goal = "Observed"
	// GoalBootstrapRemoved is a running instance whose bootstrap medium is gone. A claim that names no
	// medium was rebuilt from the mark: the driver then looks for the medium, and names it in the step.
	GoalBootstrapRemoved Goal = "BootstrapRemoved"
	// GoalMaintained is the power state that the settings ask for now. See [Backend.UpkeepIn].
	GoalMaintained Goal = "Maintained"
	// GoalDisabled is an abandoned instance that is off, and that its host does not start. See
	// [Backend.StartsWithHost]. It is asked often, so the driver calls nobody while the host is known to be down.
	GoalDisabled Goal = "Disabled"
	// GoalMoved is an instance that has left the host [Move.From]. Only a [Migrator] serves it. The result is
	// Refused if it cannot migrate or its migration has failed, and Steady once no migration is left to start or
	// to wait for. A step that waits may leave the instance out. Every other shows it as Read does.
	GoalMoved Goal = "Moved"
)

// Step is what a fresh read showed, and what to do about it.
type Step struct {
	Instance Instance
	Result   Result
	// Landed is true if the read proves that the claim's call in flight is over. Without such proof the
	// core waits for the settle time before it makes another unsafe call, or gives the claim up.
	Landed bool
	// Task keeps the call that returned this step in flight until a later step says Landed, however long
	// that takes. The core stores the text, and shows it to the driver in [InFlight].
	Task string
	// BootstrapMedium is where the bootstrap data is stored, or where the proposed call will store it,
	// if that is apart from the instance. The core keeps it in the claim until the data is removed.
	BootstrapMedium string
	// Warning tells the user of something that went wrong and that no later step can mend.
	Warning string
}

// Result says what is to happen next. Make one with [Propose], [Wait] or [Refuse]. The zero value is Steady.
type Result struct {
	Kind ResultKind
	// Each of these belongs to one kind.
	Call   *Call
	Wait   time.Duration
	Reason string
}

// ResultKind is the tag of a [Result].
type ResultKind uint8

// The kinds of result.
const (
	// Steady: there is no call to make, and the core may draw its conclusions from the instance. The
	// instance is at the goal, or in a phase that a List shows the end of, or not ours.
	Steady ResultKind = iota
	// Working: the back end is doing something that a List does not show. The core concludes nothing
	// from the instance, and asks again after the wait.
	Working
	// Proposed: the core is to make the call.
	Proposed
	// Refused: the driver will not adopt the instance, or cannot move it, for the reason given.
	Refused
)

// Propose asks the core to make a call. A nil call gives Steady.
func Propose(call *Call) Result {
	if call == nil {
		return Result{}
	}
	return Result{Kind: Proposed, Call: call}
}

// Wait asks the core to come back after at most so long.
func Wait(wait time.Duration) Result { return Result{Kind: Working, Wait: wait} }

// Refuse declines GoalMarked or GoalMoved. The reason has the form "cause; remedy".
func Refuse(reason string) Result { return Result{Kind: Refused, Reason: reason} }

// Observe is the step that only reads.
func Observe(ctx context.Context, d Driver, machine Machine) (Step, error) {
	instance, err := d.Read(ctx, machine)
	if err != nil {
		return Step{}, err
	}
	return Step{Instance: instance}, nil
}

// Call is one change to a back end. With no flag set, the core records it in the claim first, and makes
// it only if the read that proposed it showed the mark.
type Call struct {
	// Name is stored in claims, so it must keep its meaning across releases.
	Name string
	// Takes is true for a call that puts the mark on an instance. The back end must refuse it if someone
	// else has taken the instance, unless it sets [Backend.ReservesInstances].
	Takes bool
	// Inherits is true for a take of an instance that bears [Claim.Inherited]. The core checks that mark, and holds the lock.
	Inherits bool
	// Auxiliary is true for a call on something that the claim names and that cannot bear a mark: the
	// bootstrap medium, a task or a DNS record.
	Auxiliary bool
	// Repeatable is true if the call is harmless whenever, and however often, it lands. It is not recorded.
	Repeatable bool
	// Uploads is true for a call that only stores the bootstrap medium. It is recorded, and may be made
	// again while an earlier try is unanswered: only the medium's removal must wait for that try.
	Uploads bool
	// Moves is true for the call that starts a migration toward GoalMoved. The core makes it once for each request.
	Moves bool
	// Do makes the call, and returns the next step, which saves a read. The zero step beside an error of
	// a known outcome means that the call had no effect. A read that fails after the call has succeeded
	// must go through [Settled], or the call would count as unanswered.
	Do func(context.Context) (Step, error)
}

// A Driver may also implement any of these four interfaces, [ImageKeeper], [Keeper] and [Migrator].
type (
	// EndpointKeeper keeps a control-plane endpoint on the back end, such as a DNS record.
	EndpointKeeper interface {
		// PickEndpoint chooses the endpoint, as Pick chooses an instance.
		PickEndpoint(ctx context.Context, cluster Cluster) (EndpointChoice, error)
		// NextEndpoint proposes one step toward an endpoint that leads to the cluster's addresses
		// (GoalRunning), or that is gone or, if borrowed, empty (GoalGone). The step's Instance has the
		// endpoint's addresses, and the mark if the endpoint's name shows it. Its Detail, if set, says why
		// the back end keeps changing the endpoint, which is then checked every few seconds.
		NextEndpoint(ctx context.Context, cluster Cluster, goal Goal) (Step, error)
	}

	// FailureDomainLister names the places over which a cluster's machines can be spread.
	FailureDomainLister interface {
		FailureDomains(ctx context.Context, cluster Cluster) ([]string, error)
	}

	// ShapeReader tells what Node a machine would get, where [Backend.ShapeOf] leaves that open.
	ShapeReader interface {
		// Shape never promises more than any instance has that Pick could choose.
		Shape(ctx context.Context, machine Machine) (infrav1.NodeShape, error)
	}

	// Preflighter tells `nodeyard doctor` of the problems that no Pick runs into.
	Preflighter interface {
		// Preflight is given the machines that are to be made, each with its choice in the claim, and
		// those that run.
		Preflight(ctx context.Context, planned, running []Machine) Findings
	}
)

// Findings are the results of a preflight.
type Findings struct {
	// Problems are about the site and the planned machines. A [Misconfigured] one will stop a machine,
	// and any other may.
	Problems []error
	// Risks are about running machines, by their claims' holders. Each text has its remedy in it.
	Risks map[string]string
}
