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
func (p *pass) handsOff() bool {
	return (p.cluster != nil && annotations.IsPaused(p.cluster, p.cluster)) || (p.infra != nil && annotations.HasPaused(p.infra))
}

// halt says why the remediation rests while the machine's own controller works on, and is empty if it does not.
func (p *pass) halt() string {
	switch {
	case annotations.HasPaused(p.request):
		return "This object has the annotation " + clusterv1.PausedAnnotation
	case p.machine == nil:
		return ""
	case annotations.HasPaused(p.machine), scope.Unhealthy(p.machine) && p.machine.DeletionTimestamp.IsZero() && p.request.GetDeletionTimestamp().IsZero():
		return p.coverage.Halt()
	default:
		// What is left to do rests on no verdict.
		return ""
	}
}

// rest leaves the machine with its power on, its Node untainted, and its owner with nothing to do.
func (p *pass) rest(ctx context.Context, why string) error {
	if r := rebootOf(p.infra); r != nil && r.Stage == infrav1.RebootRequested {
		if err := p.patch(ctx, p.infra, func() { r.Stage, r.Since, r.FailingSince = infrav1.RebootDone, now(), nil }); err != nil {
			return err
		}
	}
	if err := p.unfence(ctx); err != nil {
		return err
	}
	return errors.Join(p.withdraw(ctx, why), p.reportPaused(ctx, why), p.syncTaint(ctx))
}

// withdraw shows the pause on the Machine, and takes back our hand-back if the owner has not acted on it.
func (p *pass) withdraw(ctx context.Context, why string) error {
	if p.machine == nil || !p.machine.DeletionTimestamp.IsZero() {
		return nil
	}
	shown := conditions.Get(p.machine, clusterv1.MachineExternallyRemediatedCondition)
	if shown == nil || (shown.Reason == clusterv1.PausedReason && shown.Message == why) {
		return nil
	}
	return p.patchMachineStatus(ctx, func() {
		if shown.Reason == infrav1.HandedBackReason {
			conditions.Delete(p.machine, clusterv1.MachineOwnerRemediatedCondition)
		}
		p.showOnMachine(outcome{reason: clusterv1.PausedReason, message: why})
	})
}

// notePause has the next pass that is not paused count as the end of a pause.
func (p *pass) notePause() {
	key := client.ObjectKeyFromObject(p.request)
	p.sights.Delete(key)
	p.pauses.Store(key, time.Time{})
}

// resume finds out when the last pause ended, and has the time-out of a reboot before it start then.
func (p *pass) resume(ctx context.Context) error {
	if p.machine == nil {
		return nil
	}
	key := client.ObjectKeyFromObject(p.request)
	p.pauses.CompareAndSwap(key, time.Time{}, now().Time)
	stored, _ := p.pauses.Load(key)
	p.resumed, _ = stored.(time.Time)
	if traced := p.coverage.Resumed(); traced.After(p.resumed) {
		p.resumed = traced
	}
	if r := rebootOf(p.infra); r != nil && !r.UnderWay() && r.Attempts > 0 && p.resumed.After(r.Since.Time) {
		return p.patch(ctx, p.infra, func() { r.Since = metav1.NewTime(p.resumed) })
	}
	return nil
}

// justResumed is true until the check has had the time to look again after a pause. A later request shows that it has.
func (p *pass) justResumed() bool {
	left := time.Until(p.resumed.Add(verdictTime))
	if left <= 0 || !p.resumed.After(p.request.GetCreationTimestamp().Time) {
		return false
	}
	p.requeueWithin(left)
	return true
}
