package machine

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// followHost tells of every migration, whoever made it.
func (s *machineScope) followHost(ctx context.Context) error {
	claim, name := s.claim(), lifecycle.Name(s.seen.Instance)
	from, move := claim.Host, claim.Move
	lifecycle.HostFollowed(claim, &s.seen)
	if err := s.Save(ctx); err != nil {
		return err
	}
	switch {
	case from == "": // An adopted machine's claim has had no host so far.
	case move.Target() == claim.Host && move.Stage == infrav1.MoveMigrating:
		s.Event(ctx, corev1.EventTypeNormal, "Migrated", "%s has migrated from %s to %s", name, from, claim.Host)
	default:
		s.Event(ctx, corev1.EventTypeNormal, "Migrated", "%s has migrated from %s to %s. Nodeyard did not ask for that", name, from, claim.Host)
	}
	return nil
}

// announceMove follows the call that starts a migration, whether or not that was answered.
func (s *machineScope) announceMove(ctx context.Context) {
	if move := s.claim().Move; move.Stage == infrav1.MoveMigrating {
		s.Event(ctx, corev1.EventTypeNormal, "Migrating", "Migrating %s from %s to %s%s", lifecycle.Name(s.seen.Instance), move.From, move.To, after(": ", move.Reason))
	}
}

func (s *machineScope) endMove(ctx context.Context, action lifecycle.Action) error {
	move := s.claim().Move
	lifecycle.MoveEnded(move, action.Outcome, action.Detail, metav1.Now())
	if err := s.Save(ctx); err != nil {
		return err
	}
	switch {
	case move.Stage == infrav1.MoveDone && move.Message != "":
		s.Event(ctx, corev1.EventTypeWarning, "MigrationIncomplete", "%s is on %s, but its migration did not end well: %s", s.claimedID(), move.To, move.Message)
	case move.Stage == infrav1.MoveFailed:
		s.Event(ctx, corev1.EventTypeWarning, "MigrationFailed", "%s could not migrate from %s to %s: %s", s.claimedID(), move.From, move.To, move.Message)
	case move.Stage == infrav1.MoveDropped:
		s.Event(ctx, corev1.EventTypeNormal, "MoveDropped", "The move from %s to %s was dropped: %s", move.From, move.To, move.Message)
	}
	return nil
}

// forgetMove keeps a deletion that is stuck from holding a share of the target. The next Save stores that.
func (s *machineScope) forgetMove() {
	if claim := s.claim(); s.Deleting() && !s.Abandoned() && !s.Paused() && claim != nil && claim.Move.UnderWay() && claim.CallInFlight == nil {
		lifecycle.MoveEnded(claim.Move, infrav1.MoveDropped, "the machine is being deleted", metav1.Now())
	}
}

// warnOfUnfinishedMove is for a machine that is abandoned, whose migration nobody will see the end of.
func (s *machineScope) warnOfUnfinishedMove(ctx context.Context) {
	if claim := s.claim(); claim != nil && claim.Move.UnderWay() && claim.Move.Stage == infrav1.MoveMigrating {
		s.Event(ctx, corev1.EventTypeWarning, "MigrationIncomplete", "%s was migrating to %s, which may still have copies of its disks: remove them there", claim.ID, claim.Move.To)
	}
}

// watchMoveRequest has a request expire on time, whatever holds it up.
func (s *machineScope) watchMoveRequest() {
	if s.record().Move.Reached == infrav1.MoveRequested {
		s.RequeueWithin(max(time.Until(s.claim().Move.Since.Add(driver.MoveRequestTime)), time.Second))
	}
}

// reportMove is given the error with which the reconcile ended.
func (s *machineScope) reportMove(err error) {
	if !s.record().Move.UnderWay() {
		conditions.Delete(s.machine, infrav1.MovingCondition)
		return
	}
	move := s.claim().Move
	message := "From " + move.From + " to " + move.To
	if err != nil {
		message += ": " + err.Error()
	}
	s.SetCondition(infrav1.MovingCondition, true, string(move.Stage), message)
}

func after(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}
