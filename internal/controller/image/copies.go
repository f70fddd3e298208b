package image

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
	lifecycle "github.com/nodeyard/nodeyard/internal/lifecycle/image"
)

// maxActions ends a turn that goes round in circles. The longest takes about eight.
const maxActions = 32

var errNoProgress = driver.Errorf(driver.Transient, "the back end accepted Nodeyard's calls, but does not show their effect")

// turn is one reconcile's work on one copy.
type turn struct {
	*imageScope
	// copy points into the claim.
	copy *infrav1.ImageCopy
	seen lifecycle.Observation
	// step is the driver's latest, and failure the error that came with it.
	step    driver.Step
	failure error
}

// tendCopies gives a turn to each copy that is due for one. It fails only if the API server does.
func (s *imageScope) tendCopies(ctx context.Context) error {
	for i := 0; i < len(s.claim().Copies); i++ {
		t := &turn{imageScope: s, copy: &s.claim().Copies[i]}
		if !s.due(copyKey(*t.copy), t.inputs()) {
			continue
		}
		last, err := t.run(ctx)
		switch _, fromBackend := errors.AsType[*driver.Error](err); {
		case err != nil && !fromBackend:
			return err
		case last == lifecycle.Forget:
			s.claim().Copies, i = slices.Delete(s.claim().Copies, i, i+1), i-1
		default:
			metrics.Failed(s.Backend.Name, err)
			s.note(copyKey(*t.copy), t.inputs(), t.outcome(last, err))
		}
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) record() lifecycle.Record {
	return lifecycle.Record{ImageCopy: *t.copy, Paused: t.Paused(), Deleting: t.Deleting(), Named: t.users.any(), Outdated: t.copy.Settings != t.view().Settings()}
}

// run carries out what the lifecycle decides, and returns the last action.
func (t *turn) run(ctx context.Context) (lifecycle.Action, error) {
	for range maxActions {
		var err error
		action := lifecycle.Decide(t.record(), t.seen)
		switch action {
		case lifecycle.Read:
			step, readErr := t.keeper.NextCopy(ctx, t.view(), *t.copy, lifecycle.GoalOf(t.record()))
			err = t.learn(ctx, step, readErr)
		case lifecycle.Call:
			err = t.call(ctx)
		case lifecycle.ConfirmUnnamed:
			t.users, err = t.readUsers(ctx, t.Live)
			t.seen.Unnamed = !t.users.any()
		case lifecycle.PickID:
			err = t.pickID(ctx)
		case lifecycle.Publish:
			err = t.publish(ctx)
		case lifecycle.Fail:
			t.copy.Removing = true
			err = t.fail(ctx, t.copy.Host, t.failure, true)
		case lifecycle.Retire:
			t.copy.Removing, t.seen.Unnamed = true, false
			err = t.Save(ctx)
		case lifecycle.Forget:
			t.announceEnd(ctx)
			return action, nil
		case lifecycle.AwaitTrust:
			return action, t.UntrustedError()
		default:
			return action, nil
		}
		if err != nil {
			return action, err
		}
	}
	return lifecycle.Rest, errNoProgress
}

func (s *imageScope) journal(c infrav1.ImageCopy) executor.Journal {
	journal := s.Journal()
	journal.Claim = lifecycle.ClaimOn(c, s.claim().Mark)
	return journal
}

// call makes the call that the latest step proposes, and stores what became of it.
func (t *turn) call(ctx context.Context) error {
	if err := t.Limits.NoClaims; err != nil && t.seen.Goal == driver.GoalRunning && !t.seen.Ours {
		return err
	}
	retract, journal := lifecycle.Intend(t.copy, t.step.Result.Call), t.journal(*t.copy)
	journal.MayTake = t.seen.Goal == driver.GoalRunning
	journal.Save = func(ctx context.Context) error {
		t.copy.CallInFlight = journal.Claim.CallInFlight
		return t.Save(ctx)
	}
	step, err := executor.Execute(ctx, journal, t.step)
	if t.copy.CallInFlight = journal.Claim.CallInFlight; err != nil {
		retract()
	}
	if err := t.Save(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return t.learn(ctx, step, err)
}

// learn returns nil if the lifecycle can go on.
func (t *turn) learn(ctx context.Context, step driver.Step, err error) error {
	if _, fromBackend := errors.AsType[*driver.Error](err); err != nil && !fromBackend {
		return err
	}
	if step.Warning != "" {
		t.warn(ctx, "BackendWarning", "%s", step.Warning)
	}
	t.step, t.failure = step, err
	if !t.seen.Learn(t.copy, t.claim().Mark, lifecycle.GoalOf(t.record()), step, err, t.SameIdentity()) {
		// Machines wait for an unfinished copy, and go elsewhere only once it has failed.
		if t.seen.Failed = t.seen.Goal == driver.GoalRunning && !t.copy.Complete && t.earlier[copyKey(*t.copy)].stuck(); !t.seen.Failed {
			return err
		}
	}
	if !t.seen.Ours {
		return nil
	}
	// Someone may have moved it.
	if t.copy.Complete {
		t.copy.Host = step.Instance.Host
	}
	return t.Rebind(ctx)
}

func (t *turn) pickID(ctx context.Context) error {
	picked, err := t.pick(ctx, t.copy.Host)
	if isRefusal(err) {
		t.failure, t.seen.Failed = err, true
		return nil
	} else if err != nil {
		return err
	}
	t.copy.ID, t.seen = picked.ID, lifecycle.Observation{}
	return t.Save(ctx)
}

func (t *turn) publish(ctx context.Context) error {
	lifecycle.Published(t.claim(), t.copy)
	if err := t.Save(ctx); err != nil {
		return err
	}
	t.Event(ctx, corev1.EventTypeNormal, "Imported", "The copy %s on %s is complete", t.copy.ID, t.copy.Host)
	return nil
}

func (t *turn) announceEnd(ctx context.Context) {
	switch {
	case t.seen.Goal != driver.GoalGone:
		t.warn(ctx, "CopyLost", "Someone has removed the copy %s on %s, or its mark. Nodeyard makes another when one is needed", t.copy.ID, t.copy.Host)
	case t.copy.Complete:
		t.Event(ctx, corev1.EventTypeNormal, "Removed", "The copy %s on %s is removed", t.copy.ID, t.copy.Host)
	}
}

// outcome is what the user is told of a turn, and when the next is due.
func (t *turn) outcome(last lifecycle.Action, err error) look {
	result := look{
		status: infrav1.ImageCopyStatus{Host: t.copy.Host, ID: t.copy.ID, Phase: infrav1.ImageCopyPhase(t.step.Instance.State), Progress: t.step.Instance.Detail},
		err:    err, afterTask: t.step.Landed, wait: t.Accounts.Options().RestInterval,
	}
	switch journal := t.journal(*t.copy); {
	case err != nil:
		result.status = infrav1.ImageCopyStatus{Host: t.copy.Host, ID: t.copy.ID, Phase: infrav1.ImageCopyUnavailable, Message: err.Error()}
	case last == lifecycle.AwaitBackend:
		result.wait = t.step.Result.Wait
	case last == lifecycle.AwaitSettling:
		// A read may prove sooner that the call has landed.
		result.status.Message, result.wait = journal.RequireNoCallInFlight().Error(), max(t.Accounts.Options().BusyInterval, time.Second)
	}
	if lifecycle.GoalOf(t.record()) == driver.GoalGone {
		result.status.Phase, result.status.Progress = infrav1.ImageCopyRemoving, ""
	}
	return result
}
