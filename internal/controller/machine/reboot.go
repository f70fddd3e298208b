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
func (p *pass[S]) rebootWanted() bool {
	return p.claim().Reboot.Failure == "" && scope.Unhealthy(p.owner) && !p.held
}

// requireRebootWanted comes before each try to cut the power, and so reads the health checks past the cache.
func (p *pass[S]) requireRebootWanted(ctx context.Context) error {
	if !p.rebootWanted() {
		return errCalledOff
	}
	coverage, err := healthcheck.Of(ctx, p.Live, p.owner)
	if err == nil && coverage.Halt() != "" {
		return errCalledOff
	}
	return err
}

func enter(r *infrav1.Reboot, stage infrav1.RebootStage) {
	r.Stage, r.Since, r.FailingSince = stage, metav1.Now().Rfc3339Copy(), nil
}

// dropUnwantedReboot needs no back end, so that no outage leaves a request or a fence lying in wait.
func (p *pass[S]) dropUnwantedReboot() {
	switch r := p.claim().Reboot; {
	case r == nil:
	case r.Stage == infrav1.RebootRequested && !p.rebootWanted():
		enter(r, infrav1.RebootDone)
	case r.Stage == infrav1.RebootFenced && (!p.rebootWanted() || !time.Now().Before(r.Deadline())):
		enter(r, infrav1.RebootPoweringOn)
	}
}

// noteRebootFailing is given the error with which the pass ends.
func (p *pass[S]) noteRebootFailing(err error) {
	_, fromBackend := errors.AsType[*driver.Error](err)
	switch r := p.claim().Reboot; {
	case !r.UnderWay() || !fromBackend:
	// What looked like the instance's failure may have been the start of this outage.
	case !p.Blames(err):
		r.FailingSince = nil
	case r.FailingSince == nil:
		r.FailingSince = new(metav1.Now().Rfc3339Copy())
	}
}

// reboot takes the recorded reboot through its stages. A stage is stored before its first call, and
// left only once no call of it can still land. So no crash or lost reply brings a second power cycle.
func (p *pass[S]) reboot(ctx context.Context) error {
	for r := p.claim().Reboot; r.UnderWay() && (p.owner.DeletionTimestamp.IsZero() || p.held); {
		next, err := p.nextStage(ctx, r)
		if next == r.Stage || err != nil {
			return err
		}
		enter(r, next)
		if err := p.Save(ctx); err != nil {
			return err
		}
		if next == infrav1.RebootDone && r.Failure == "" {
			p.Event(ctx, corev1.EventTypeNormal, "Rebooted", "%s has power again", name(*p.instance))
		}
	}
	return nil
}

func (p *pass[S]) nextStage(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	switch r.Stage {
	case infrav1.RebootFenced:
		return p.stayFenced(ctx, r)
	case infrav1.RebootPoweringOn:
		return p.powerOn(ctx, r)
	default:
		return p.powerOff(ctx, r)
	}
}

func (p *pass[S]) powerOff(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	off, err := p.switchPower(ctx, driver.PowerOff, func(call *driver.Call[driver.Step]) error {
		if err := p.requireRebootWanted(ctx); err != nil {
			return err
		}
		if r.Stage == infrav1.RebootRequested {
			r.Stage = infrav1.RebootPoweringOff
			return p.Save(ctx)
		}
		return p.requireCurrentFor(ctx)(call)
	})
	if errors.Is(err, errCalledOff) || driver.Is(err, driver.InstanceFailed) {
		if r.Stage == infrav1.RebootRequested {
			return infrav1.RebootDone, nil
		}
		return infrav1.RebootPoweringOn, p.RequireSettled()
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
func (p *pass[S]) stayFenced(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	p.RequeueWithin(time.Until(r.Deadline()))
	if p.instance.Power != driver.PowerOn {
		return r.Stage, nil
	}
	// A list may be stale.
	if err := p.read(ctx); err != nil || p.instance.Power != driver.PowerOn {
		return r.Stage, err
	}
	return infrav1.RebootPoweringOn, nil
}

func (p *pass[S]) powerOn(ctx context.Context, r *infrav1.Reboot) (infrav1.RebootStage, error) {
	// Its keeper starts it, unless its settings say that it is to be unhealthy.
	if _, kept := p.Account.Connection().(driver.PowerKeeper[S]); kept {
		return infrav1.RebootDone, nil
	}
	on, err := p.switchPower(ctx, driver.PowerOn, p.requireCurrentFor(ctx))
	if on || driver.Is(err, driver.InstanceFailed) {
		return infrav1.RebootDone, p.RequireSettled()
	}
	return r.Stage, err
}

// requireCurrentFor guards the calls that are not recorded, and so could come from a stale object.
func (p *pass[S]) requireCurrentFor(ctx context.Context) veto {
	return func(call *driver.Call[driver.Step]) error {
		if call.Repeatable {
			return p.RequireCurrent(ctx)
		}
		return nil
	}
}

// switchPower reports whether a fresh read shows that power state, with no call in flight. Its error
// is InstanceFailed, and goes into the record, if the instance cannot be rebooted at all.
func (p *pass[S]) switchPower(ctx context.Context, want driver.Power, allow veto) (bool, error) {
	connection, err := p.driver()
	if err != nil {
		return false, err
	}
	before := p.instance
	err = p.pursue(ctx, func(ctx context.Context, m driver.Machine[S]) (driver.Step, error) {
		return connection.Power(ctx, m, want)
	}, allow)
	switch instance := *p.instance; {
	case p.waiting, err != nil:
		// Such a step does not show the whole instance.
		p.instance = before
	case !p.ours(instance):
		p.instance, err = before, driver.Errorf(driver.InstanceFailed, "%s is no longer this machine's", instance.ID)
	case instance.Power != want, instance.Phase != driver.Running && !p.Backend.Hollow:
		err = driver.Errorf(driver.InstanceFailed, "%s, in which state it is not rebooted", describe(instance))
	default:
		err = p.RequireSettled()
		return err == nil, err
	}
	if driver.Is(err, driver.InstanceFailed) {
		p.claim().Reboot.Failure = scope.Truncate(err.Error(), scope.MaxFailureBytes)
	}
	return false, err
}

// reportReboot is given the error with which the pass ended.
func (p *pass[S]) reportReboot(err error) {
	switch {
	case !p.finished() || !p.claim().Reboot.UnderWay() || p.Deleting():
		conditions.Delete(p.machine, infrav1.RebootingCondition)
	case p.Blames(err):
		p.SetCondition(infrav1.RebootingCondition, false, infrav1.RebootFailingReason, err.Error())
	case err != nil:
		p.SetCondition(infrav1.RebootingCondition, true, string(p.claim().Reboot.Stage), err.Error())
	default:
		p.SetCondition(infrav1.RebootingCondition, true, string(p.claim().Reboot.Stage), "")
	}
}
