package remediation

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// handsOff is true while nothing at all may be changed, as during a move.
func (s *remediationScope) handsOff() bool {
	return (s.cluster != nil && annotations.IsPaused(s.cluster, s.cluster)) || (s.infra != nil && annotations.HasPaused(s.infra))
}

// halt says why the remediation rests while the machine's own controller works on, and is empty if it does not.
func (s *remediationScope) halt() string {
	switch {
	case annotations.HasPaused(s.request):
		return "This object has the annotation " + clusterv1.PausedAnnotation
	case s.machine == nil:
		return ""
	case annotations.HasPaused(s.machine), scope.Unhealthy(s.machine) && s.machine.DeletionTimestamp.IsZero() && s.request.GetDeletionTimestamp().IsZero():
		return s.coverage.Halt()
	default:
		// What is left to do rests on no verdict.
		return ""
	}
}

// rest leaves the machine with its power on, its Node untainted, and its owner with nothing to do.
func (s *remediationScope) rest(ctx context.Context, why string) error {
	if r := rebootOf(s.infra); r != nil && r.Stage == infrav1.RebootRequested {
		if err := s.patch(ctx, s.infra, func() { r.Stage, r.Since, r.FailingSince = infrav1.RebootDone, now(), nil }); err != nil {
			return err
		}
	}
	if err := s.unfence(ctx); err != nil {
		return err
	}
	return errors.Join(s.withdraw(ctx, why), s.reportPaused(ctx, why), s.syncTaint(ctx))
}

// withdraw shows the pause on the Machine, and takes back our hand-back if the owner has not acted on it.
func (s *remediationScope) withdraw(ctx context.Context, why string) error {
	if s.machine == nil || !s.machine.DeletionTimestamp.IsZero() {
		return nil
	}
	shown := conditions.Get(s.machine, clusterv1.MachineExternallyRemediatedCondition)
	if shown == nil || (shown.Reason == clusterv1.PausedReason && shown.Message == why) {
		return nil
	}
	return s.patchMachineStatus(ctx, func() {
		if shown.Reason == infrav1.HandedBackReason {
			conditions.Delete(s.machine, clusterv1.MachineOwnerRemediatedCondition)
		}
		s.showOnMachine(outcome{reason: clusterv1.PausedReason, message: why})
	})
}

// notePause has the next reconcile that is not paused count as the end of a pause.
func (s *remediationScope) notePause() {
	key := client.ObjectKeyFromObject(s.request)
	s.sights.Delete(key)
	s.pauses.Store(key, time.Time{})
}

// resume finds out when the last pause ended, and has the time-out of a reboot before it start then.
func (s *remediationScope) resume(ctx context.Context) error {
	if s.machine == nil {
		return nil
	}
	key := client.ObjectKeyFromObject(s.request)
	s.pauses.CompareAndSwap(key, time.Time{}, now().Time)
	stored, _ := s.pauses.Load(key)
	s.resumed, _ = stored.(time.Time)
	if traced := s.coverage.Resumed(); traced.After(s.resumed) {
		s.resumed = traced
	}
	if r := rebootOf(s.infra); r != nil && !r.UnderWay() && r.Attempts > 0 && s.resumed.After(r.Since.Time) {
		return s.patch(ctx, s.infra, func() { r.Since = metav1.NewTime(s.resumed) })
	}
	return nil
}

// justResumed is true until the check has had the time to look again after a pause. A later request shows that it has.
func (s *remediationScope) justResumed() bool {
	left := time.Until(s.resumed.Add(verdictTime))
	if left <= 0 || !s.resumed.After(s.request.GetCreationTimestamp().Time) {
		return false
	}
	s.requeueWithin(left)
	return true
}
