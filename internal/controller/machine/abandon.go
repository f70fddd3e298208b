package machine

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
)

// abandon ends a deletion with no call to the back end.
func (s *machineScope) abandon(ctx context.Context) error {
	// The instance keeps its mark, and so needs no lock.
	if err := errors.Join(s.unlockInstance(ctx), s.reconciler.Addresses.Abandon(ctx, s.Scope)); err != nil {
		return err
	}
	var left []string
	if claim := s.claim(); claim != nil && claim.BootstrapMedium != "" {
		left = append(left, "Its bootstrap data is in "+claim.BootstrapMedium)
	}
	if id, server := s.sighting(); id != "" {
		left = append(left, fmt.Sprintf("%s, whose claim was lost, was left as it is on %s", id, server))
	}
	if (s.Backend.StartsWithHost || abandoned.DeadHost(s.machine) != "") && s.claimedID() != "" {
		if err := abandoned.Record(ctx, s.Scope, s.reconciler.Kind.Name, s.machine); err != nil {
			return err
		}
		guard := "If %s rejoins the cluster, Nodeyard powers it off"
		if s.Backend.StartsWithHost {
			guard = "If %s is off or its host is down, Nodeyard keeps it from running again"
		}
		left = append(left, fmt.Sprintf(guard, s.claimedID()))
	}
	return s.Abandon(ctx, left...)
}
