package machine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// maxActions ends a reconcile that goes round in circles. A whole set-up takes about 30.
const maxActions = 128

// converge carries out what the lifecycle decides, until that is to wait or the machine is gone.
func (s *machineScope) converge(ctx context.Context) error {
	s.forgetMove()
	for range maxActions {
		s.seen.UpkeepDue = s.seen.NodeSynced && s.upkeepIn() == 0
		s.last = lifecycle.Decide(s.record(), s.seen)
		err := s.apply(ctx, s.last)
		if verb := s.last.Verb; err != nil || verb == lifecycle.Wait || verb == lifecycle.RemoveFinalizer || verb == lifecycle.Abandon {
			return err
		}
	}
	return errNoProgress
}

func (s *machineScope) apply(ctx context.Context, action lifecycle.Action) error {
	switch action.Verb {
	case lifecycle.Wait:
		return s.wait(action.Reason)

	case lifecycle.Connect:
		return s.connectAndList(ctx)
	case lifecycle.UseList:
		s.seen.UseList(action.Goal)
		return s.Rebind(ctx)
	case lifecycle.Read:
		return s.read(ctx, action.Goal)
	case lifecycle.Call:
		return s.call(ctx)

	case lifecycle.SearchLostClaims:
		return s.learnError(driver.Step{}, s.searchLostClaims(ctx))
	case lifecycle.Pick:
		return s.pick(ctx)
	case lifecycle.BringAddresses:
		return s.bringAddresses(ctx)
	case lifecycle.Lock:
		return s.guarded(true, s.lock(ctx))
	case lifecycle.Bind:
		return s.bind(ctx)
	case lifecycle.Fail:
		return s.fail(ctx, action.Detail)
	case lifecycle.MarkFinal:
		s.claim().Final = true
		return nil
	case lifecycle.GiveUp:
		return s.giveUp(ctx)

	case lifecycle.GatherEvidence:
		return s.gatherEvidence(ctx)
	case lifecycle.ClaimToAdopt:
		return s.claimToAdopt(ctx)
	case lifecycle.Adopt:
		return s.adopt(ctx)
	case lifecycle.SkipAdoption:
		s.seen.Adoption.Skipped = true
		s.Event(ctx, corev1.EventTypeWarning, infrav1.AdoptionRefusedReason, "%s. The instance is left as it is", lifecycle.NotAdopted(s.machine.Binding().ProviderID, action.Detail))
		return nil

	case lifecycle.SyncNode:
		return s.syncNode(ctx)
	case lifecycle.ForgetBootstrapMedium:
		return s.forgetBootstrapMedium(ctx)
	case lifecycle.ConfirmReboot:
		return s.guarded(s.confirmReboot(ctx))
	case lifecycle.ConfirmCurrent:
		return s.guarded(true, s.RequireCurrent(ctx))
	case lifecycle.CountPowerOff, lifecycle.EnterRebootStage:
		return s.enterRebootStage(ctx, action)

	case lifecycle.FollowHost:
		return s.followHost(ctx)
	case lifecycle.EndMove:
		return s.endMove(ctx, action)

	case lifecycle.CheckDetached:
		return s.guarded(s.detached(ctx))
	case lifecycle.RemoveFinalizer:
		return s.removeFinalizer(ctx)
	case lifecycle.Abandon:
		s.warnOfUnfinishedMove(ctx)
		return s.abandon(ctx)
	default:
		return fmt.Errorf("the action %q is unknown", action.Verb)
	}
}

// guarded takes in the outcome of the check that precedes a call.
func (s *machineScope) guarded(passed bool, err error) error {
	switch {
	case err != nil:
		return s.learnError(driver.Step{}, err)
	case passed:
		s.seen.Guard = lifecycle.Passed
	default:
		s.seen.Guard = lifecycle.Blocked
	}
	return nil
}
