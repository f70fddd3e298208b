package driver

import (
	"context"
	"net/netip"
)

// NetworkReporter is the ability to tell doctor the subnets in which the back end gives an instance its addresses.
type NetworkReporter interface {
	// Networks reads afresh. The instance need not be taken.
	Networks(ctx context.Context, id string) ([]netip.Prefix, error)
}
