package kubemark

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Pick implements driver.Driver. There is always room for another name.
func (d *Driver) Pick(_ context.Context, request driver.Machine, _ driver.Fleet) (driver.Choice, error) {
	m := typed(request)
	return driver.Choice{ID: d.idFor(m)}, d.options.check(m)
}

// nextRunning serves driver.GoalRunning: store the identity, and start the node.
func (d *Driver) nextRunning(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, d.towardRunning)
}

// goal gives the step that follows from a reading.
type goal func(context.Context, reading) (driver.Step, error)

func (d *Driver) toward(ctx context.Context, m machine, next goal) (driver.Step, error) {
	r, err := d.read(ctx, m)
	if err != nil {
		return driver.Step{}, err
	}
	return next(ctx, r)
}

func (d *Driver) towardRunning(ctx context.Context, r reading) (driver.Step, error) {
	step, m := d.step(r), r.machine
	switch {
	case r.secret == nil && m.Claim.ID == d.idFor(m):
		secret, err := withNewIdentity(ctx, m, d.newSecret(m))
		if err != nil {
			return step, err
		}
		step.Result = driver.Propose(&driver.Call{Name: callCreate, Takes: true, Do: func(ctx context.Context) (driver.Step, error) {
			if r.secret, err = d.core.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
				return driver.Step{}, driver.Errorf(driver.NotOurs, "Secret %s exists already", m.Claim.ID)
			} else if err != nil {
				return driver.Step{}, d.callError(err)
			}
			return d.towardRunning(ctx, r)
		}})
		return step, nil
	case !r.ours(), step.Instance.Phase == driver.Failed:
		return step, nil
	case step.Instance.Phase == driver.OutOfService:
		return step, misconfigured("%s is %s: %s; check the image and the node's log", m.Claim.ID, step.Instance.State, step.Instance.Detail)
	default:
		return d.towardOn(ctx, r)
	}
}
