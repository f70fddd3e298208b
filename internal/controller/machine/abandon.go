package machine

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
)

// abandon ends a deletion with no call to the back end.
func (p *pass[S]) abandon(ctx context.Context) error {
	// The instance keeps its mark, and so needs no lock.
	if err := errors.Join(p.unlockInstance(ctx), p.reconciler.Addresses.Abandon(ctx, p.Pass)); err != nil {
		return err
	}
	var left []string
	if claim := p.claim(); claim != nil && claim.BootstrapMedium != "" {
		left = append(left, "Its bootstrap data is in "+claim.BootstrapMedium)
	}
	if id, server := p.sighting(); id != "" {
		left = append(left, fmt.Sprintf("%s, whose claim was lost, was left as it is on %s", id, server))
	}
	if p.Backend.StartsWithHost && p.claimedID() != "" {
		if err := abandoned.Record(ctx, p.Pass, p.reconciler.Kind.Name, p.machine); err != nil {
			return err
		}
		left = append(left, fmt.Sprintf("If %s is off or its host is down, it is kept from running again", p.claimedID()))
	}
	return p.Abandon(ctx, left...)
}
