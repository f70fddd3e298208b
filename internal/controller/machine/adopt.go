package machine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// checkProviderID finds the instance that a machine came with, or why there is none to adopt.
func (s *machineScope) checkProviderID() {
	id, err := s.Backend.InstanceID(s.machine.Binding().ProviderID, s.machine.StatedInstanceID())
	switch stored := s.machine.GetClaim(); {
	case err != nil:
		s.seen.Adoption.Invalid = err.Error()
	case stored != nil && s.claim() == nil:
		s.seen.Adoption.Invalid = fmt.Sprintf("this object is a copy of %s; delete it, and create it again without spec.providerID and spec.claim", stored.Holder)
	}
	s.candidate.ID = id
}

// adoptionClaim is the claim under which the instance is read, and which is stored if it is to be adopted.
func (s *machineScope) adoptionClaim() infrav1.MachineClaim {
	switch id := s.candidate.ID; {
	case s.claimedID() != "":
		s.candidate = *s.Claim()
		s.candidate.ID = id
	case s.candidate.Token == "":
		s.candidate = s.NewClaim()
		s.candidate.ID = id
	}
	return infrav1.MachineClaim{Claim: s.candidate}
}

func (s *machineScope) gatherEvidence(ctx context.Context) error {
	others, err := s.otherClaims(ctx)
	if err != nil {
		return err
	}
	reserved, err := s.reservedInstances(ctx)
	if err != nil {
		return err
	}
	evidence := &s.seen.Adoption
	evidence.Gathered, evidence.HeldBy, evidence.Reserved = true, others[s.candidate.ID].holder, reserved[s.candidate.ID]
	evidence.HasNode, evidence.Reachable = s.hasNode(ctx)
	return nil
}

func (s *machineScope) hasNode(ctx context.Context) (joined, reachable bool) {
	if s.Cluster == nil {
		return false, false
	}
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err != nil {
		return false, false
	}
	node, err := nodeByProviderID(ctx, workload, s.machine.Binding().ProviderID)
	return node != nil, err == nil
}

func (s *machineScope) claimToAdopt(ctx context.Context) error {
	err := s.Record(ctx, func() { s.machine.Binding().Claim = &infrav1.MachineClaim{Claim: s.candidate, Adopting: true} })
	if err == nil {
		s.Follow(s.candidate.ID)
	}
	return err
}

// adopt follows a read that showed the mark.
func (s *machineScope) adopt(ctx context.Context) error {
	claim := s.claim()
	if s.Backend.StaticAddresses() {
		inherited, err := address.Inherited(ctx, s.Scope)
		if err != nil {
			return err
		}
		claim.Addresses = inherited
	}
	claim.Adopting = false
	s.machine.Bind(s.machine.Binding().ProviderID, claim.ID)
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "Adopted", "Adopted %s", lifecycle.Name(s.seen.Instance))
	return nil
}
