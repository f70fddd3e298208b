package remediation

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// awaitHost returns the zero outcome unless the machine's host is to blame. No reboot can work then. Nor would a
// replacement come any sooner, since the deletion waits for the host too: it would only lose a machine that
// starts again with its host.
func (s *remediationScope) awaitHost(ctx context.Context) (outcome, error) {
	key, r := client.ObjectKeyFromObject(s.request), rebootOf(s.infra)
	if s.infra == nil || s.hopeless() != "" {
		return outcome{}, nil
	}
	host := s.infra.SharedStatus().Instance.Host
	if conditions.GetReason(s.infra, infrav1.ReadyCondition) == infrav1.HostOfflineReason {
		s.outages.Store(key, time.Time{})
		var err error
		if r != nil && r.Stage == infrav1.RebootRequested {
			err = s.patch(ctx, s.infra, func() { r.Stage, r.Since, r.FailingSince = infrav1.RebootDone, now(), nil })
		}
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHostReason, fmt.Sprintf(
			"The host %s is offline, so Nodeyard tries no reboot: bring the host back or, if it is lost, run `nodeyard host dead %[1]s`", host)}, err
	}
	s.outages.CompareAndSwap(key, time.Time{}, time.Now())
	stored, _ := s.outages.Load(key)
	// The machine has only just been started, and gets as long as after a reboot.
	if back, was := stored.(time.Time); was && !r.UnderWay() && time.Since(back) < s.timeout {
		s.requeueWithin(s.timeout - time.Since(back))
		return outcome{infrav1.RemediationPending, infrav1.WaitingForHostReason, fmt.Sprintf(
			"The machine's host is up again. The Machine has until %s to become healthy", back.Add(s.timeout).UTC().Format(time.RFC3339))}, nil
	}
	return outcome{}, nil
}
