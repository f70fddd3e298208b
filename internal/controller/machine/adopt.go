package machine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// adopting is true for a machine that came with a provider ID, until its instance bears its mark.
func (s *machineScope[S]) adopting() bool {
	return s.machine.Binding().ProviderID != "" && !s.provisioned()
}

// adopt puts the mark on the instance that the provider ID names, and changes nothing else.
func (s *machineScope[S]) adopt(ctx context.Context) (outcome, error) {
	if result, err := s.tryAdoption(ctx); result != (outcome{}) || err != nil {
		return result, err
	}
	return s.running(ctx)
}

// adoptToDelete adopts what can be adopted, so that it gets released. What cannot is left alone.
func (s *machineScope[S]) adoptToDelete(ctx context.Context) (outcome, error) {
	result, err := s.tryAdoption(ctx)
	switch result.reason {
	case infrav1.WaitingForAdoptionReason:
		return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletionBlockedReason, message: result.message + scope.AbandonRemedy}, err
	case infrav1.AdoptionRefusedReason:
		s.Event(ctx, corev1.EventTypeWarning, infrav1.AdoptionRefusedReason, "%s. It is left as it is", result.message)
	}
	return outcome{}, err
}

// tryAdoption returns the zero outcome once the machine is finished.
func (s *machineScope[S]) tryAdoption(ctx context.Context) (outcome, error) {
	providerID := s.machine.Binding().ProviderID
	refuse := func(format string, args ...any) (outcome, error) {
		s.RequeueWithin(s.Accounts.Options().RestInterval)
		return outcome{phase: infrav1.MachinePending, reason: infrav1.AdoptionRefusedReason,
			message: fmt.Sprintf("%s is not adopted: ", providerID) + fmt.Sprintf(format, args...)}, nil
	}
	id, err := s.Backend.InstanceID(providerID, s.machine.StatedInstanceID())
	switch stored := s.machine.GetClaim(); {
	case err != nil:
		return refuse("%v", err)
	case stored != nil && s.claim() == nil:
		return refuse("this object is a copy of %s; delete it, and create it again without spec.providerID and spec.claim", stored.Holder)
	}

	if err := s.connect(ctx); err != nil {
		return outcome{}, err
	}
	if s.Limits.NoAdoption != nil && s.claimedID() == "" {
		return refuse("%v", s.Limits.NoAdoption)
	}
	connection, err := s.driver()
	if err != nil {
		return outcome{}, err
	}
	claim := s.NewClaim()
	if s.claimedID() != "" {
		claim = *s.Claim()
	}
	claim.ID = id
	step, err := connection.Adopt(ctx, s.requestFor(infrav1.MachineClaim{Claim: claim}))
	if err != nil {
		return outcome{}, err
	}

	// A claim proves nothing of whose the instance is: only the mark does.
	if s.Limits.NoAdoption != nil && !s.ours(step.Instance) {
		return refuse("%v", s.Limits.NoAdoption)
	}
	if !s.ours(step.Instance) && step.Wait == 0 {
		others, err := s.otherClaims(ctx)
		if err != nil {
			return outcome{}, err
		}
		switch reserved, err := s.reservedInstances(ctx); {
		case err != nil:
			return outcome{}, err
		case others[id].holder != "":
			return refuse("machine %s holds it; correct spec.providerID", others[id].holder)
		case step.Instance.Mark != "":
			return refuse("it bears another mark, that of %s; if no machine has that claim any more, remove the mark on the back end", step.Instance.Holder)
		case reserved[id] && s.claimedID() == "":
			return refuse("a NodeyardReservation or a cluster holds it; correct spec.providerID, or delete the reservation if its holder is gone")
		case step.Next == nil && step.Warning != "":
			return refuse("%s", step.Warning)
		case step.Next == nil:
			return refuse("%s does not show it to user %s as running; check spec.providerID and the credentials", s.Server(), claim.User)
		}
		switch joined, reachable := s.hasNode(ctx, providerID); {
		case !reachable:
			s.RequeueWithin(s.Accounts.Options().RestInterval)
			return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForAdoptionReason,
				message: fmt.Sprintf("The workload cluster cannot be reached, and only one of its Nodes can prove that %s is this machine's", providerID)}, nil
		case !joined:
			return refuse("no Node of this cluster has that provider ID; correct spec.providerID")
		}
	}
	return outcome{}, s.mark(ctx, claim, step)
}

func (s *machineScope[S]) mark(ctx context.Context, claim infrav1.Claim, step driver.Step) error {
	if s.claimedID() == "" {
		if err := s.Record(ctx, func() { s.machine.Binding().Claim = &infrav1.MachineClaim{Claim: claim, Adopting: true} }); err != nil {
			return err
		}
		s.Follow(claim.ID)
	}
	if err := s.follow(ctx, step, func(*driver.Call[driver.Step]) error { return s.lock(ctx) }); err != nil {
		return err
	}
	if s.waiting {
		return account.ErrNotYet
	}
	if !s.ours(*s.instance) {
		return errNoProgress
	}
	if s.Backend.StaticAddresses {
		inherited, err := address.Inherited(ctx, s.Scope)
		if err != nil {
			return err
		}
		s.claim().Addresses = inherited
	}
	s.claim().Adopting = false
	s.machine.Bind(s.machine.Binding().ProviderID, claim.ID)
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "Adopted", "Adopted %s", name(*s.instance))
	return nil
}

func (s *machineScope[S]) hasNode(ctx context.Context, providerID string) (joined, reachable bool) {
	if s.Cluster == nil {
		return false, false
	}
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err != nil {
		return false, false
	}
	node, err := nodeByProviderID(ctx, workload, providerID)
	return node != nil, err == nil
}
