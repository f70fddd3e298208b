package kubemark

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// terminationWait is the time between looks at something that is being deleted.
const terminationWait = 2 * time.Second

// nextPower serves driver.GoalOff and driver.GoalOn.
func (d *Driver) nextPower(ctx context.Context, m machine, want driver.Power) (driver.Step, error) {
	return d.toward(ctx, m, func(ctx context.Context, r reading) (driver.Step, error) {
		switch {
		case !r.ours():
			return d.step(r), nil
		case want == driver.PowerOn:
			return d.towardOn(ctx, r)
		default:
			return d.towardOff(ctx, r, d.stay)
		}
	})
}

func (d *Driver) stay(_ context.Context, r reading) (driver.Step, error) { return d.step(r), nil }

func repeatable(name string, do func(context.Context) (driver.Step, error)) *driver.Call {
	return &driver.Call{Name: name, Repeatable: true, Do: do}
}

func (d *Driver) towardOn(ctx context.Context, r reading) (driver.Step, error) {
	step := d.step(r)
	switch {
	case step.Instance.Phase == driver.Failed, step.Instance.Phase == driver.Held:
		return d.towardOff(ctx, r, d.towardOn)
	case step.Instance.Power != driver.PowerOff:
		return step, nil
	}
	// The spec and the manager's flags may have changed since the pick.
	if err := d.options.check(r.machine); err != nil {
		return step, err
	}
	start := d.createPod
	if inProcess(r.machine) {
		start = d.startRunner
	}
	call, err := start(r)
	step.Result = driver.Propose(call)
	return step, err
}

func (d *Driver) startRunner(r reading) (*driver.Call, error) {
	identity, err := identityIn(r.secret)
	if err != nil {
		return nil, err
	}
	config, err := nodeConfig(r.machine)
	if err != nil {
		return nil, err
	}
	nodes := d.options.Nodes
	return repeatable("start", func(context.Context) (driver.Step, error) {
		d.runners.start(r.machine.Claim.ID, func(ctx context.Context, registered func()) error {
			return nodes.Run(ctx, identity, config, registered)
		})
		return d.step(r), nil
	}), nil
}

// createPod can be repeated: the name is fixed, and a Pod that comes after its Secret has gone is collected.
func (d *Driver) createPod(r reading) (*driver.Call, error) {
	pod, err := d.newPod(r.machine, r.secret)
	if err != nil {
		return nil, err
	}
	return repeatable("create-pod", func(ctx context.Context) (driver.Step, error) {
		if r.pod, err = d.core.Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return driver.Step{}, d.callError(err)
		}
		return d.step(r), nil
	}), nil
}

// towardOff stops whatever runs under the claim's mark, also if the identity is gone, and lets next go on.
func (d *Driver) towardOff(ctx context.Context, r reading, next goal) (driver.Step, error) {
	step, id := d.step(r), r.machine.Claim.ID
	switch running := d.runners.get(id); {
	case running != nil && (r.ours() || id == d.idFor(r.machine)):
		step.Result = driver.Propose(repeatable("stop", func(ctx context.Context) (driver.Step, error) {
			d.runners.stop(id, running)
			return next(ctx, r)
		}))
	case r.pod == nil:
		return next(ctx, r)
	case r.pod.DeletionTimestamp != nil:
		return awaitDeletion(step, "Pod", r.pod.ObjectMeta)
	default:
		step.Result = driver.Propose(repeatable("delete-pod", func(ctx context.Context) (driver.Step, error) {
			err := d.core.Pods(r.pod.Namespace).Delete(ctx, r.pod.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(r.pod.UID))})
			if err != nil && !apierrors.IsNotFound(err) {
				return driver.Step{}, d.callError(err)
			}
			return d.toward(ctx, r.machine, func(ctx context.Context, r reading) (driver.Step, error) { return d.towardOff(ctx, r, next) })
		}))
	}
	step.Result.Call.Auxiliary = true
	return step, nil
}

func awaitDeletion(step driver.Step, kind string, object metav1.ObjectMeta) (driver.Step, error) {
	const patience = 5 * time.Minute
	if time.Since(object.DeletionTimestamp.Time) > patience {
		return step, misconfigured("%s %s is stuck in deletion: check its finalizers and the backing node that ran it, or delete it with --force", kind, idOf(object))
	}
	step.Result = driver.Wait(terminationWait)
	return step, nil
}
