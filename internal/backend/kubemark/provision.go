package kubemark

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// Pick implements backend.MachineDriver. There is always room for another name.
func (d *driver) Pick(_ context.Context, m machine, _ backend.Others) (backend.Choice, error) {
	return backend.Choice{ID: d.idFor(m)}, d.options.check(m)
}

// Provision implements backend.MachineDriver: store the identity, and start the node.
func (d *driver) Provision(ctx context.Context, m machine) (backend.Step, error) {
	return d.toward(ctx, m, d.towardRunning)
}

// goal gives the step that follows from a reading.
type goal func(context.Context, reading) (backend.Step, error)

func (d *driver) toward(ctx context.Context, m machine, next goal) (backend.Step, error) {
	r, err := d.read(ctx, m)
	if err != nil {
		return backend.Step{}, err
	}
	return next(ctx, r)
}

func (d *driver) towardRunning(ctx context.Context, r reading) (backend.Step, error) {
	step, m := d.step(r), r.machine
	switch {
	case r.secret == nil && m.Claim.ID == d.idFor(m):
		secret, err := withNewIdentity(ctx, m, d.newSecret(m))
		if err != nil {
			return step, err
		}
		step.Next = &backend.Call[backend.Step]{Name: callCreate, Takes: true, Do: func(ctx context.Context) (backend.Step, error) {
			if r.secret, err = d.core.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
				return backend.Step{}, backend.Errorf(backend.NotOurs, "Secret %s exists already", m.Claim.ID)
			} else if err != nil {
				return backend.Step{}, d.callError(err)
			}
			return d.towardRunning(ctx, r)
		}}
		return step, nil
	case !r.ours(), step.Instance.Phase == backend.Failed:
		return step, nil
	case step.Instance.Phase == backend.OutOfService:
		return step, misconfigured("%s is %s: %s; check the image and the node's log", m.Claim.ID, step.Instance.State, step.Instance.Detail)
	default:
		return d.towardOn(ctx, r)
	}
}

// Adopt implements backend.MachineDriver. No provider ID leads here, since InstanceID refuses them all.
func (d *driver) Adopt(ctx context.Context, m machine) (backend.Step, error) {
	r, err := d.read(ctx, m)
	return d.step(r), err
}
