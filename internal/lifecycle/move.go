package lifecycle

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// The host controller asks for a move by writing the stage Requested into the claim. The stage Migrating is stored
// in the same write as the call, and allows no second one. So one request starts at most one migration, and a
// claim from an old backup starts none: in it, Requested has expired.

const (
	// MoveRequestTime is how long a request may wait for its call.
	MoveRequestTime = 10 * time.Minute
	// MaxMoveFailures is how many moves of one machine may fail before a requester must stop asking.
	MaxMoveFailures = 3
	// keptMoveFailures is the room for them in a claim.
	keptMoveFailures = 8
)

// RequestMove asks for a provisioned machine to be moved. It reports false, and changes nothing, while a move or a
// reboot is under way. The claim must be stored with an optimistic lock.
func RequestMove(claim *infrav1.MachineClaim, from, to, reason string, now time.Time) bool {
	if claim.Move.UnderWay() || claim.Reboot.UnderWay() || from == "" || to == "" || from == to {
		return false
	}
	next := &infrav1.Move{Stage: infrav1.MoveRequested, Since: stamp(now), From: from, To: to, Reason: Truncate(reason, MaxFailureBytes)}
	if claim.Move != nil {
		next.Failures = claim.Move.Failures
	}
	claim.Move = next
	return true
}

// WithdrawMove drops a request. It reports false, and changes nothing, if there is none or if the migration has
// started, which then runs to its end. The claim must be stored with an optimistic lock.
func WithdrawMove(claim *infrav1.MachineClaim, why string, now time.Time) bool {
	if claim.Move == nil || claim.Move.Stage != infrav1.MoveRequested {
		return false
	}
	MoveEnded(claim.Move, infrav1.MoveDropped, why, now)
	return true
}

// MoveFailures returns the moves that have failed since a time, such as the start of a maintenance.
func MoveFailures(claim *infrav1.MachineClaim, since time.Time) []infrav1.FailedMove {
	if claim.Move == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(claim.Move.Failures), func(f infrav1.FailedMove) bool { return f.Time.Time.Before(since) })
}

// MoveEnded carries out EndMove.
func MoveEnded(move *infrav1.Move, outcome infrav1.MoveStage, message string, now time.Time) {
	move.Stage, move.Since, move.Message = outcome, stamp(now), Truncate(message, MaxFailureBytes)
	switch outcome {
	case infrav1.MoveDone:
		move.Failures = nil
	case infrav1.MoveFailed:
		kept := move.Failures[max(len(move.Failures)+1-keptMoveFailures, 0):]
		move.Failures = append(slices.Clone(kept), infrav1.FailedMove{To: move.To, Time: move.Since, Message: move.Message})
	}
}

func stamp(now time.Time) metav1.Time { return metav1.NewTime(now).Rfc3339Copy() }
