package lifecycle

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// The host controller asks for a move by writing the stage Requested into the claim. The stage Migrating is stored
// in the same write as the call, and allows no second one. So one request starts at most one migration, and a
// claim from an old backup starts none: in it, Requested has expired.

const (
	// MaxMoveFailures is how many moves of one machine may fail before a requester must stop asking.
	MaxMoveFailures = 3
	// keptMoveFailures is the room for them in a claim.
	keptMoveFailures = 8
)

// Move is the move that is under way. It is zero if there is none, or if the machine is being deleted.
type Move struct {
	// Reached is its stage.
	Reached  infrav1.MoveStage
	From, To string
	// Expired is true once a request has waited for too long, and Frozen once the Machine is being deleted.
	Expired, Frozen bool
}

// MoveOf returns what a provisioned machine's claim says.
func MoveOf(move *infrav1.Move, now metav1.Time) Move {
	if !move.UnderWay() {
		return Move{}
	}
	return Move{Reached: move.Stage, From: move.From, To: move.To, Expired: now.Sub(move.Since.Time) >= driver.MoveRequestTime}
}

// UnderWay reports whether there is a move.
func (m Move) UnderWay() bool { return m.Reached != "" }

// lapsedMove says why a request no longer holds, or is empty.
func lapsedMove(r Record) string {
	switch {
	case !r.inService(), r.Move.Reached != infrav1.MoveRequested:
		return ""
	case r.Move.Expired:
		return "it could not start in time"
	case r.Move.Frozen:
		return "the Machine is being deleted"
	case r.Reboot.UnderWay():
		return "the machine is being rebooted"
	default:
		return ""
	}
}

// mayMigrate is rule 6's one exception.
func mayMigrate(r Record, o Observation) bool {
	return r.Move.Reached == infrav1.MoveRequested && o.Instance.Host == r.Move.From
}

// concludeMove follows a fresh read after which no migration is to be started or waited for.
func concludeMove(r Record, o Observation) Action {
	switch {
	case migrated(r, o):
		return followHost(o)
	case o.Instance.Host == r.Move.To:
		return Action{Verb: EndMove, Outcome: infrav1.MoveDone, Detail: o.Detail}
	case o.Instance.Host != r.Move.From:
		return dropMove(strings.TrimSuffix("the instance is on another host by now. "+o.Detail, ". "))
	case o.Result == Refused:
		return Action{Verb: EndMove, Outcome: infrav1.MoveFailed, Detail: o.Detail}
	default:
		return dropMove("the back end did not start it")
	}
}

func dropMove(why string) Action {
	return Action{Verb: EndMove, Outcome: infrav1.MoveDropped, Detail: why}
}

// migrated is true if a provisioned machine's instance is shown on another host than the claim has.
func migrated(r Record, o Observation) bool {
	return r.Migrates && o.Ours && o.Instance.Host != "" && o.Instance.Host != r.Host
}

// followHost does not go by a list, which may be from before the last migration.
func followHost(o Observation) Action {
	if o.Source != Fresh {
		return toward(Read, driver.GoalObserved)
	}
	return do(FollowHost)
}

// HostFollowed carries out FollowHost. The Node's labels are to follow too.
func HostFollowed(claim *infrav1.MachineClaim, o *Observation) {
	claim.Host, o.NodeSynced = o.Instance.Host, false
}

// RequestMove asks for a provisioned machine to be moved. It reports false, and changes nothing, while a move or a
// reboot is under way. The claim must be stored with an optimistic lock.
func RequestMove(claim *infrav1.MachineClaim, from, to, reason string, now metav1.Time) bool {
	if claim.Move.UnderWay() || claim.Reboot.UnderWay() || from == "" || to == "" || from == to {
		return false
	}
	next := &infrav1.Move{Stage: infrav1.MoveRequested, Since: now.Rfc3339Copy(), From: from, To: to, Reason: Truncate(reason, MaxFailureBytes)}
	if claim.Move != nil {
		next.Failures = claim.Move.Failures
	}
	claim.Move = next
	return true
}

// WithdrawMove drops a request. It reports false, and changes nothing, if there is none or if the migration has
// started, which then runs to its end. The claim must be stored with an optimistic lock.
func WithdrawMove(claim *infrav1.MachineClaim, why string, now metav1.Time) bool {
	if claim.Move == nil || claim.Move.Stage != infrav1.MoveRequested {
		return false
	}
	MoveEnded(claim.Move, infrav1.MoveDropped, why, now)
	return true
}

// MoveFailures returns the moves that have failed since a time, such as the start of a maintenance.
func MoveFailures(claim *infrav1.MachineClaim, since metav1.Time) []infrav1.FailedMove {
	if claim.Move == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(claim.Move.Failures), func(f infrav1.FailedMove) bool { return f.Time.Before(&since) })
}

// MoveEnded carries out EndMove.
func MoveEnded(move *infrav1.Move, outcome infrav1.MoveStage, message string, now metav1.Time) {
	move.Stage, move.Since, move.Message = outcome, now.Rfc3339Copy(), Truncate(message, MaxFailureBytes)
	switch outcome {
	case infrav1.MoveDone:
		move.Failures = nil
	case infrav1.MoveFailed:
		kept := move.Failures[max(len(move.Failures)+1-keptMoveFailures, 0):]
		move.Failures = append(slices.Clone(kept), infrav1.FailedMove{To: move.To, Time: move.Since, Message: move.Message})
	}
}
