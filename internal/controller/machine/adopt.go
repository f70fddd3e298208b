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
func (p *pass[S]) adopting() bool { return p.machine.Binding().ProviderID != "" && !p.finished() }

// adopt puts the mark on the instance that the provider ID names, and changes nothing else.
func (p *pass[S]) adopt(ctx context.Context) (outcome, error) {
	if result, err := p.tryAdoption(ctx); result != (outcome{}) || err != nil {
		return result, err
	}
	return p.running(ctx)
}

// adoptToDelete adopts what can be adopted, so that it gets released. What cannot is left alone.
func (p *pass[S]) adoptToDelete(ctx context.Context) (outcome, error) {
	result, err := p.tryAdoption(ctx)
	switch result.reason {
	case infrav1.WaitingForAdoptionReason:
		return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletionBlockedReason, message: result.message + scope.AbandonRemedy}, err
	case infrav1.AdoptionRefusedReason:
		p.Event(ctx, corev1.EventTypeWarning, infrav1.AdoptionRefusedReason, "%s. It is left as it is", result.message)
	}
	return outcome{}, err
}

// tryAdoption returns the zero outcome once the machine is finished.
func (p *pass[S]) tryAdoption(ctx context.Context) (outcome, error) {
	providerID := p.machine.Binding().ProviderID
	refuse := func(format string, args ...any) (outcome, error) {
		p.RequeueWithin(p.Accounts.Options().RestInterval)
		return outcome{phase: infrav1.MachinePending, reason: infrav1.AdoptionRefusedReason,
			message: fmt.Sprintf("%s is not adopted: ", providerID) + fmt.Sprintf(format, args...)}, nil
	}
	id, err := p.Backend.InstanceID(providerID, p.machine.StatedInstanceID())
	switch stored := p.machine.GetClaim(); {
	case err != nil:
		return refuse("%v", err)
	case stored != nil && p.claim() == nil:
		return refuse("this object is a copy of %s; delete it, and create it again without spec.providerID and spec.claim", stored.Holder)
	}

	if err := p.connect(ctx); err != nil {
		return outcome{}, err
	}
	if p.Limits.NoAdoption != nil && p.claimedID() == "" {
		return refuse("%v", p.Limits.NoAdoption)
	}
	connection, err := p.driver()
	if err != nil {
		return outcome{}, err
	}
	claim := p.NewClaim()
	if p.claimedID() != "" {
		claim = *p.Claim()
	}
	claim.ID = id
	step, err := connection.Adopt(ctx, p.requestFor(infrav1.MachineClaim{Claim: claim}))
	if err != nil {
		return outcome{}, err
	}

	// A claim proves nothing of whose the instance is: only the mark does.
	if p.Limits.NoAdoption != nil && !p.ours(step.Instance) {
		return refuse("%v", p.Limits.NoAdoption)
	}
	if !p.ours(step.Instance) && step.Wait == 0 {
		others, err := p.otherClaims(ctx)
		if err != nil {
			return outcome{}, err
		}
		switch reserved, err := p.reservedInstances(ctx); {
		case err != nil:
			return outcome{}, err
		case others[id].holder != "":
			return refuse("machine %s holds it; correct spec.providerID", others[id].holder)
		case step.Instance.Mark != "":
			return refuse("it bears another mark, that of %s; if no machine has that claim any more, remove the mark on the back end", step.Instance.Holder)
		case reserved[id] && p.claimedID() == "":
			return refuse("a NodeyardReservation or a cluster holds it; correct spec.providerID, or delete the reservation if its holder is gone")
		case step.Next == nil && step.Warning != "":
			return refuse("%s", step.Warning)
		case step.Next == nil:
			return refuse("%s does not show it to user %s as running; check spec.providerID and the credentials", p.Server(), claim.User)
		}
		switch joined, reachable := p.hasNode(ctx, providerID); {
		case !reachable:
			p.RequeueWithin(p.Accounts.Options().RestInterval)
			return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForAdoptionReason,
				message: fmt.Sprintf("The workload cluster cannot be reached, and only one of its Nodes can prove that %s is this machine's", providerID)}, nil
		case !joined:
			return refuse("no Node of this cluster has that provider ID; correct spec.providerID")
		}
	}
	return outcome{}, p.mark(ctx, claim, step)
}

func (p *pass[S]) mark(ctx context.Context, claim infrav1.Claim, step driver.Step) error {
	if p.claimedID() == "" {
		if err := p.Record(ctx, func() { p.machine.Binding().Claim = &infrav1.MachineClaim{Claim: claim, Adopting: true} }); err != nil {
			return err
		}
		p.Follow(claim.ID)
	}
	if err := p.follow(ctx, step, func(*driver.Call[driver.Step]) error { return p.lock(ctx) }); err != nil {
		return err
	}
	if p.waiting {
		return account.ErrNotYet
	}
	if !p.ours(*p.instance) {
		return errNoProgress
	}
	if p.Backend.StaticAddresses {
		inherited, err := address.Inherited(ctx, p.Pass)
		if err != nil {
			return err
		}
		p.claim().Addresses = inherited
	}
	p.claim().Adopting = false
	p.machine.Bind(p.machine.Binding().ProviderID, claim.ID)
	if err := p.Save(ctx); err != nil {
		return err
	}
	p.Event(ctx, corev1.EventTypeNormal, "Adopted", "Adopted %s", name(*p.instance))
	return nil
}

func (p *pass[S]) hasNode(ctx context.Context, providerID string) (joined, reachable bool) {
	if p.Cluster == nil {
		return false, false
	}
	workload, err := p.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(p.Cluster))
	if err != nil {
		return false, false
	}
	node, err := nodeByProviderID(ctx, workload, providerID)
	return node != nil, err == nil
}
