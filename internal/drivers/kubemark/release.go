package kubemark

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// nextGone serves driver.GoalGone: stop the node, and delete its identity.
func (d *Driver) nextGone(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, func(ctx context.Context, r reading) (driver.Step, error) {
		if delay := m.Settings.DeletionTimeout; delay != nil && r.ours() {
			if ends := m.Deleted.Add(delay.Duration); time.Now().Before(ends) {
				step := d.step(r)
				step.Instance.Detail, step.Result = "deletionTimeout keeps it until "+ends.UTC().Format(time.RFC3339), driver.Wait(time.Until(ends))
				return step, nil
			}
		}
		return d.towardOff(ctx, r, d.towardAbsent)
	})
}

func (d *Driver) towardAbsent(_ context.Context, r reading) (driver.Step, error) {
	step := d.step(r)
	switch {
	case !r.ours():
	case r.secret.DeletionTimestamp != nil:
		return awaitDeletion(step, "Secret", r.secret.ObjectMeta)
	default:
		step.Result = driver.Propose(repeatable("delete-identity", func(ctx context.Context) (driver.Step, error) {
			err := d.core.Secrets(r.secret.Namespace).Delete(ctx, r.secret.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(r.secret.UID))})
			if err != nil && !apierrors.IsNotFound(err) {
				return driver.Step{}, d.callError(err)
			}
			return d.toward(ctx, r.machine, func(ctx context.Context, r reading) (driver.Step, error) { return d.towardOff(ctx, r, d.towardAbsent) })
		}))
	}
	return step, nil
}
