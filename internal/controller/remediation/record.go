package remediation

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// strategy is a request's, with its defaults.
type strategy struct {
	retryLimit        int32
	timeout, cooldown time.Duration
	fencing           bool
}

func strategyOf(spec infrav1.RemediationStrategy) strategy {
	return strategy{
		retryLimit: ptr.Deref(spec.RetryLimit, 1), fencing: spec.Fencing,
		timeout:  ptr.Deref(spec.Timeout, metav1.Duration{Duration: 10 * time.Minute}).Duration,
		cooldown: ptr.Deref(spec.Cooldown, metav1.Duration{Duration: 30 * time.Minute}).Duration,
	}
}

// rebootOf returns nil if the machine, which may be nil, was never to be rebooted.
func rebootOf(infra infrav1.Machine) *infrav1.Reboot {
	if infra == nil || kinds.Provisioned(infra) == nil {
		return nil
	}
	return kinds.Provisioned(infra).Reboot
}

// timeLeft is what remains of the time-out in the present stage.
func timeLeft(r *infrav1.Reboot) time.Duration { return time.Until(r.Deadline()) }

// failingTimeLeft is what remains of the time-out for an instance that does not follow. An outage does not start it.
func failingTimeLeft(r *infrav1.Reboot) time.Duration {
	timeout := time.Duration(r.TimeoutSeconds) * time.Second
	if r.FailingSince == nil {
		return max(timeout, pollInterval)
	}
	return timeout - time.Since(r.FailingSince.Time)
}

func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

// requestReboot records the next attempt, and keeps the count and the cool-down of earlier ones.
func (s *remediationScope) requestReboot(ctx context.Context) error {
	next := &infrav1.Reboot{Stage: infrav1.RebootRequested, Since: now(), TimeoutSeconds: int32(s.timeout / time.Second), Fencing: s.fencing, Asked: s.asked()}
	if last := rebootOf(s.infra); last != nil {
		if next.Attempts = last.Attempts; !last.Asked {
			next.PoweredOff = last.PoweredOff
		}
	}
	return s.patch(ctx, s.infra, func() { s.infra.Binding().Claim.Reboot = next })
}

// resetAttempts ends a spell of illness. The cool-down goes on.
func (s *remediationScope) resetAttempts(ctx context.Context) error {
	r := rebootOf(s.infra)
	if r == nil || (r.Attempts == 0 && r.Failure == "") {
		return nil
	}
	return s.patch(ctx, s.infra, func() { r.Attempts, r.Failure = 0, "" })
}

func reboots(count int32) string {
	if count == 1 {
		return "1 reboot"
	}
	return fmt.Sprintf("%d reboots", count)
}
