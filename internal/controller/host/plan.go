// Package host takes hosts out of service, and back into it.
//
// A [Planner] only reads. What it has learnt of each machine becomes a [Step] through the pure functions in decide.go,
// and [Plan.Next] names the one step to start. The controller starts it, and `nodeyard host` shows the same plan. The
// controller calls no back end: it asks the machine controller for a move, and Cluster API for a replacement. All that
// it must remember is in claims and on Machines.
package host

import (
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Plan says what becomes of the machines of one host.
type Plan struct {
	Mode infrav1.HostMode
	// Restoring is true for a maintenance that is being deleted. The steps are then for the machines that come back.
	Restoring bool
	// Steps are in the order in which they are taken.
	Steps []Step
	// Others are the host's guests that are no machines of this management cluster, without the templates.
	Others []driver.Guest
	// Refusal, if set, takes the place of the verdict.
	Refusal *Verdict

	// unwanted are the machines whose requested move must not start any more.
	unwanted []infrav1.Machine
}

// Step is what becomes of one machine. Its objects must not be changed.
type Step struct {
	infrav1.HostMachine
	Infra infrav1.Machine
	// Owner and Cluster are nil if they do not exist.
	Owner   *clusterv1.Machine
	Cluster *clusterv1.Cluster
	// Unplaced is the driver's error behind NoRoom.
	Unplaced error

	facts facts
}

// Verdict is a reason and a message for the condition Evacuated.
type Verdict struct{ Reason, Message string }

// Next returns the step to start now, or nil. It is nil while another is under way, and while any machine lacks room.
func (p *Plan) Next() *Step {
	if (p.Mode != infrav1.HostEvacuate && !p.Restoring) || p.first(isStarted) != nil || (!p.Restoring && p.first(has(infrav1.HostActionNoRoom)) != nil) {
		return nil
	}
	draining := p.first(has(infrav1.HostActionLeave)) != nil
	return p.first(func(s Step) bool {
		return !s.Waiting && (s.Action == infrav1.HostActionMigrate || (s.Action == infrav1.HostActionReplace && !draining))
	})
}

// Verdict sums the plan up. It says Blocked only when nothing else is left to do.
func (p *Plan) Verdict() (reason, message string) {
	left := "1 machine is left. "
	if len(p.Steps) != 1 {
		left = fmt.Sprintf("%d machines are left. ", len(p.Steps))
	}
	if p.Restoring {
		left = ""
	}
	present := p.first(isStarted)
	if present == nil {
		present = p.Next()
	}
	switch waiting := p.first(func(s Step) bool { return s.Waiting }); {
	case p.Refusal != nil:
		return p.Refusal.Reason, p.Refusal.Message
	case len(p.Steps) == 0:
		return infrav1.HostEmptyReason, ""
	case p.Mode == infrav1.HostCordon && !p.Restoring:
		return infrav1.HostInUseReason, "The host is only cordoned, so its machines stay: to empty it, set spec.mode to Evacuate"
	case present != nil:
		return infrav1.HostEvacuatingReason, left + present.String()
	case p.first(has(infrav1.HostActionNoRoom)) != nil:
		return infrav1.HostNoRoomReason, "No machine leaves until there is room for all. " + p.describe(infrav1.HostActionNoRoom)
	case p.first(has(infrav1.HostActionLeave)) != nil:
		return infrav1.HostEvacuatingReason, left + p.describe(infrav1.HostActionLeave)
	case waiting != nil:
		return infrav1.HostWaitingReason, left + waiting.String()
	case p.first(has(infrav1.HostActionBlocked)) != nil:
		return infrav1.HostBlockedReason, p.describe(infrav1.HostActionBlocked)
	default:
		return infrav1.HostEvacuatingReason, left + p.Steps[0].String()
	}
}

// String is one sentence, without its full stop.
func (s Step) String() string {
	var what string
	switch migrates := s.Action == infrav1.HostActionMigrate; {
	case s.Waiting:
		what = "waits"
	case migrates && s.Started:
		what = "is migrating to " + s.Target
	case migrates:
		what = "migrates to " + s.Target
	case s.Action == infrav1.HostActionReplace:
		what = "is being replaced"
	case s.Action == infrav1.HostActionLeave:
		what = "is being deleted"
	case s.Action == infrav1.HostActionNoRoom:
		what = "has nowhere to go"
	case s.Action == infrav1.HostActionBlocked:
		what = "cannot be moved"
	default:
		what = "stays"
	}
	switch {
	case s.Message == "":
	case s.Started, s.Action == infrav1.HostActionLeave:
		what += ": " + s.Message
	default:
		what += ", because " + s.Message
	}
	return s.Namespace + "/" + s.Name + " " + what
}

// describe tells of the first few steps with an action. The status lists them all.
func (p *Plan) describe(action infrav1.HostAction) string {
	const most = 3
	var sentences []string
	for _, step := range p.Steps {
		if step.Action == action {
			sentences = append(sentences, step.String())
		}
	}
	if more := len(sentences) - most; more > 0 {
		sentences = append(sentences[:most], fmt.Sprintf("status.machines has %d more", more))
	}
	return strings.Join(sentences, ". ")
}

func (p *Plan) first(matches func(Step) bool) *Step {
	if i := slices.IndexFunc(p.Steps, matches); i >= 0 {
		return &p.Steps[i]
	}
	return nil
}

func isStarted(s Step) bool { return s.Started }

func has(action infrav1.HostAction) func(Step) bool {
	return func(s Step) bool { return s.Action == action }
}
