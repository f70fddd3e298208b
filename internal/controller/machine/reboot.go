package machine

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/healthcheck"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// confirmReboot comes before each try to cut the power, and so reads the health checks past the cache.
func (s *machineScope) confirmReboot(ctx context.Context) (wanted bool, err error) {
	coverage, err := healthcheck.Of(ctx, s.Live, s.owner)
	switch r := s.claim().Reboot; {
	case err != nil || coverage.Halt() != "":
		return false, err
	case r.Stage == infrav1.RebootRequested:
		r.Stage = infrav1.RebootPoweringOff
		return true, s.Save(ctx)
	case s.seen.Call.Repeatable:
		// Such a call is not recorded, and so could come from a stale object.
		return true, s.RequireCurrent(ctx)
	default:
		return true, nil
	}
}

func (s *machineScope) enterRebootStage(ctx context.Context, action lifecycle.Action) error {
	r, now := s.claim().Reboot, metav1.Now().Rfc3339Copy()
	if action.Verb == lifecycle.CountPowerOff {
		r.Attempts, r.PoweredOff = r.Attempts+1, &now
	}
	rebooted := r.Stage == infrav1.RebootPoweringOn && r.Failure == ""
	r.Stage, r.Since, r.FailingSince = action.Stage, now, nil
	if err := s.Save(ctx); err != nil {
		return err
	}
	if rebooted {
		s.Event(ctx, corev1.EventTypeNormal, "Rebooted", "%s is powered on again", lifecycle.Name(s.seen.Instance))
	}
	return nil
}

// noteRebootFailing is given the error with which the reconcile ends.
func (s *machineScope) noteRebootFailing(err error) {
	_, fromBackend := errors.AsType[*driver.Error](err)
	switch r := s.claim().Reboot; {
	case !r.UnderWay() || !fromBackend:
	// What looked like the instance's failure may have been the start of this outage.
	case !s.IsInstanceError(err):
		r.FailingSince = nil
	case r.FailingSince == nil:
		r.FailingSince = new(metav1.Now().Rfc3339Copy())
	}
}

// reportReboot is given the error with which the reconcile ended.
func (s *machineScope) reportReboot(err error) {
	switch {
	case !s.provisioned() || !s.claim().Reboot.UnderWay() || s.Deleting():
		conditions.Delete(s.machine, infrav1.RebootingCondition)
	case s.IsInstanceError(err):
		s.SetCondition(infrav1.RebootingCondition, false, infrav1.RebootFailingReason, err.Error())
	case err != nil:
		s.SetCondition(infrav1.RebootingCondition, true, string(s.claim().Reboot.Stage), err.Error())
	default:
		s.SetCondition(infrav1.RebootingCondition, true, string(s.claim().Reboot.Stage), "")
	}
}
