package kubemark

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	// renewBefore is how long before its expiry a certificate is replaced.
	renewBefore = 90 * 24 * time.Hour
	// indefinitely is for what only an event can change.
	indefinitely = 24 * time.Hour
)

func scheduled(m machine) bool {
	s := m.Settings
	return s.HealthyDuration != nil && (s.TurnUnhealthyAfter || (s.TurnUnhealthyPeriodically && s.UnhealthyDuration != nil))
}

// health says whether the node is to be healthy now, and for how long yet. It counts from the Node's
// registration, which outlasts a restart and a move, and comes after any wait for an image.
func health(m machine) (healthy bool, lasts time.Duration) {
	if !scheduled(m) || m.Node.Registered.IsZero() {
		return true, indefinitely
	}
	age, up := max(time.Since(m.Node.Registered), 0), m.Settings.HealthyDuration.Duration
	period := age + indefinitely
	if !m.Settings.TurnUnhealthyAfter {
		period = up + m.Settings.UnhealthyDuration.Duration
	}
	if age %= period; age < up {
		return true, up - age
	}
	return false, period - age
}

func upkeepIn(request driver.Machine, instance driver.Instance) time.Duration {
	m := typed(request)
	healthy, lasts := health(m)
	off := instance.Power == driver.PowerOff
	switch {
	case scheduled(m) && !m.Node.Known:
		return indefinitely
	case healthy && (off || instance.Phase == driver.Failed || instance.Phase == driver.Held), !healthy && (!off || m.Node.Ready):
		return 0
	default:
		return max(min(lasts, time.Until(instance.Expires)-renewBefore), 0)
	}
}

// nextMaintained serves driver.GoalMaintained. The stock kubemark has no flag for its health, so in
// both runtimes an unhealthy node is one that is stopped.
func (d *Driver) nextMaintained(ctx context.Context, m machine) (driver.Step, error) {
	return d.toward(ctx, m, d.towardScheduled)
}

func (d *Driver) towardScheduled(ctx context.Context, r reading) (driver.Step, error) {
	var step driver.Step
	var err error
	switch healthy, _ := health(r.machine); {
	case !r.ours():
		return d.step(r), nil
	case healthy:
		step, err = d.towardOn(ctx, r)
	default:
		step, err = d.towardOff(ctx, r, d.markNotReady)
	}
	// It comes last, so that a node runs on its old certificate while no new one can be had.
	if err == nil && step.Result.Kind == driver.Steady && time.Until(expiryOf(r.secret.ObjectMeta)) <= renewBefore {
		return d.renew(ctx, r)
	}
	return step, err
}

func (d *Driver) renew(ctx context.Context, r reading) (driver.Step, error) {
	step := d.step(r)
	renewed, err := withNewIdentity(ctx, r.machine, r.secret)
	if err != nil {
		return step, err
	}
	step.Result = driver.Propose(repeatable("renew", func(ctx context.Context) (driver.Step, error) {
		// A runner has the old certificate, and must start again also if the answer is lost.
		d.runners.stop(r.machine.Claim.ID, d.runners.get(r.machine.Claim.ID))
		if r.secret, err = d.core.Secrets(renewed.Namespace).Update(ctx, renewed, metav1.UpdateOptions{}); err != nil {
			return driver.Step{}, d.callError(err)
		}
		return d.towardScheduled(ctx, r)
	}))
	return step, nil
}

// markNotReady makes a spell count that is shorter than the control plane's grace period.
func (d *Driver) markNotReady(_ context.Context, r reading) (driver.Step, error) {
	step := d.step(r)
	if !r.ours() || !r.machine.Node.Ready {
		return step, nil
	}
	identity, err := identityIn(r.secret)
	if err != nil {
		return step, err
	}
	step.Result = driver.Propose(repeatable("mark-not-ready", func(ctx context.Context) (driver.Step, error) {
		if err := d.options.Nodes.MarkNotReady(ctx, identity, r.machine.Hostname); err != nil {
			return driver.Step{}, driver.Errorf(driver.Transient, "cannot report Node %s as not Ready: %s", r.machine.Hostname, workloadErrorText(err))
		}
		return d.step(r), nil
	}))
	return step, nil
}
