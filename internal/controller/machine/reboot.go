package machine

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/healthcheck"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

var errCalledOff = errors.New("the reboot is no longer wanted")

// rebootWanted does not take the record's word alone, which may come from an old backup.
func (s *machineScope[S]) rebootWanted() bool {
	return s.claim().Reboot.Failure == "" && scope.Unhealthy(s.owner) && !s.held
}

// requireRebootWanted comes before each try to cut the power, and so reads the health checks past the cache.
func (s *machineScope[S]) requireRebootWanted(ctx context.Context) error {
	if !s.rebootWanted() {
		return errCalledOff
	}
	coverage, err := healthcheck.Of(ctx, s.Live, s.owner)
	if err == nil && coverage.Halt() != "" {
		return errCalledOff
	}
	return err
}

func enter(r *infrav1.Reboot, stage infrav1.RebootStage) {
	r.Stage, r.Since, r.FailingSince = stage, metav1.Now().Rfc3339Copy(), nil
}

// dropUnwantedReboot needs no back end, so that no outage leaves a request or a fence lying in wait.
func (s *machineScope[S]) dropUnwantedReboot() {
	switch r := s.claim().Reboot; {
	case r == nil:
	case r.Stage == infrav1.RebootRequested && !s.rebootWanted():
		enter(r, infrav1.RebootDone)
	case r.Stage == infrav1.RebootFenced && (!s.rebootWanted() || !time.Now().Before(r.Deadline())):
		enter(r, infrav1.RebootPoweringOn)
	}
}

// noteRebootFailing is given the error with which the reconcile ends.
func (s *machineScope[S]) noteRebootFailing(err error) {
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

// reboot takes the recorded reboot through its stages. A stage is stored before its first call, and
// left only once no call of it can still land. So no crash or lost reply brings a second power cycle.
func (s *machineScope[S]) reboot(ctx context.Context) error {
	for r := s.claim().Reboot; r.UnderWay() && (s.owner.DeletionTimestamp.IsZero() || s.held); {
		next, err := s.nextStage(ctx, r)
		if next == r.Stage || err != nil {
			return err
		}
		enter(r, next)
		if err := s.Save(ctx); err != nil {
			return err
		}
		if next == infrav1.RebootDone && r.Failure == "" {
			s.Event(ctx, corev1.EventTypeNormal, "Rebooted", "%s has power again", name(*s.instance))
		}
	}
	return nil
}

func (s *machineScope[S]) nextStage(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	switch r.Stage {
	case infrav1.RebootFenced:
		return s.stayFenced(ctx, r)
	case infrav1.RebootPoweringOn:
		return s.powerOn(ctx, r)
	default:
		return s.powerOff(ctx, r)
	}
}

func (s *machineScope[S]) powerOff(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	off, err := s.switchPower(ctx, driver.PowerOff, func(call *driver.Call[driver.Step]) error {
		if err := s.requireRebootWanted(ctx); err != nil {
			return err
		}
		if r.Stage == infrav1.RebootRequested {
			r.Stage = infrav1.RebootPoweringOff
			return s.Save(ctx)
		}
		return s.requireCurrentFor(ctx)(call)
	})
	if errors.Is(err, errCalledOff) || driver.Is(err, driver.InstanceFailed) {
		if r.Stage == infrav1.RebootRequested {
			return infrav1.RebootDone, nil
		}
		return infrav1.RebootPoweringOn, s.RequireSettled()
	}
	if !off {
		return r.Stage, err
	}
	r.Attempts, r.PoweredOff = r.Attempts+1, new(metav1.Now().Rfc3339Copy())
	if r.Fencing {
		return infrav1.RebootFenced, nil
	}
	return infrav1.RebootPoweringOn, nil
}

// stayFenced ends the stage if someone has powered the machine on.
func (s *machineScope[S]) stayFenced(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	s.RequeueWithin(time.Until(r.Deadline()))
	if s.instance.Power != driver.PowerOn {
		return r.Stage, nil
	}
	// A list may be stale.
	if err := s.read(ctx); err != nil || s.instance.Power != driver.PowerOn {
		return r.Stage, err
	}
	return infrav1.RebootPoweringOn, nil
}

func (s *machineScope[S]) powerOn(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	// Its keeper starts it, unless its settings say that it is to be unhealthy.
	if _, kept := s.Account.Connection().(driver.PowerKeeper[S]); kept {
		return infrav1.RebootDone, nil
	}
	on, err := s.switchPower(ctx, driver.PowerOn, s.requireCurrentFor(ctx))
	if on || driver.Is(err, driver.InstanceFailed) {
		return infrav1.RebootDone, s.RequireSettled()
	}
	return r.Stage, err
}

// requireCurrentFor guards the calls that are not recorded, and so could come from a stale object.
func (s *machineScope[S]) requireCurrentFor(ctx context.Context) veto {
	return func(call *driver.Call[driver.Step]) error {
		if call.Repeatable {
			return s.RequireCurrent(ctx)
		}
		return nil
	}
}

// switchPower reports whether a fresh read shows that power state, with no call in flight. Its error
// is InstanceFailed, and goes into the record, if the instance cannot be rebooted at all.
func (s *machineScope[S]) switchPower(ctx context.Context, want driver.Power, allow veto) (bool, error) {
	connection, err := s.driver()
	if err != nil {
		return false, err
	}
	before := s.instance
	err = s.pursue(ctx, func(ctx context.Context, m driver.Machine[S]) (driver.Step, error) {
		return connection.Power(ctx, m, want)
	}, allow)
	switch instance := *s.instance; {
	case s.waiting, err != nil:
		// Such a step does not show the whole instance.
		s.instance = before
	case !s.ours(instance):
		s.instance, err = before, driver.Errorf(driver.InstanceFailed, "%s is no longer this machine's", instance.ID)
	case instance.Power != want, instance.Phase != driver.Running && !s.Backend.Hollow:
		err = driver.Errorf(driver.InstanceFailed, "%s, in which state it is not rebooted", describe(instance))
	default:
		err = s.RequireSettled()
		return err == nil, err
	}
	if driver.Is(err, driver.InstanceFailed) {
		s.claim().Reboot.Failure = scope.Truncate(err.Error(), scope.MaxFailureBytes)
	}
	return false, err
}

// reportReboot is given the error with which the reconcile ended.
func (s *machineScope[S]) reportReboot(err error) {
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
