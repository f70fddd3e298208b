package machine

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

func (s *machineScope) bind(ctx context.Context) error {
	s.machine.Bind(s.seen.Instance.ProviderID, s.seen.Instance.ID)
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "Provisioned", "%s", lifecycle.Describe(s.seen.Instance))
	return nil
}

func (s *machineScope) fail(ctx context.Context, reason string) error {
	lifecycle.Failed(s.claim(), s.seen, reason)
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeWarning, s.machine.KnownReason(infrav1.ProvisioningFailedReason), "%s failed: %s", s.claimedID(), reason)
	return nil
}

func (s *machineScope) giveUp(ctx context.Context) error {
	if _, err := s.handOver(ctx); err != nil {
		return err
	}
	if err := s.unlock(ctx); err != nil {
		return err
	}
	id := s.claimedID()
	s.machine.Binding().Claim = lifecycle.GivenUp(*s.claim())
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.reconciler.recent.remove(id, kinds.Holder(s.machine))
	if s.seen.Ours && s.seen.Instance.Phase != driver.Kept {
		s.announceQuarantine(ctx)
	}
	s.forgetInstance()
	return nil
}

func (s *machineScope) forgetBootstrapMedium(ctx context.Context) error {
	s.claim().BootstrapMedium = ""
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "BootstrapDataRemoved", "The Node has joined, and the bootstrap data was removed from %s", s.Backend.Name)
	return nil
}
