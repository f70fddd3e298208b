package machine

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

func (p *pass[S]) addressNeeds(host string) ([]backend.AddressNeed, error) {
	if consumer, ok := p.Account.Connection().(backend.AddressConsumer[S]); ok {
		return consumer.AddressNeeds(p.settings(), host)
	}
	return nil, nil
}

// awaitAddresses returns the zero outcome once the claim has all its addresses. If the spec has
// come to ask for others, it gives the claim up.
func (p *pass[S]) awaitAddresses(ctx context.Context) (outcome, error) {
	claim := p.claim()
	if claim.Taken {
		return outcome{}, nil
	}
	needs, err := p.addressNeeds(claim.Host)
	if err != nil {
		return outcome{}, err
	}
	if !slices.EqualFunc(needs, claim.Addresses, func(need backend.AddressNeed, held infrav1.ClaimedAddress) bool { return need.Slot == held.Slot }) {
		return outcome{}, p.refused(ctx, backend.Errorf(backend.NotOurs, "the claim is for other addresses"))
	}
	awaited, err := p.reconciler.Addresses.AskPools(ctx, p.Pass, needs)
	if awaited == "" || err != nil {
		return outcome{}, err
	}
	return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForAddressReason, message: awaited}, nil
}
