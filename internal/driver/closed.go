package driver

import (
	"context"
	"fmt"
	"slices"
)

// ClosedHosts are those that a HostMaintenance keeps from getting new instances. A hypervisor is here under its
// name, and a host that is itself an instance under its ID.
type ClosedHosts []string

// Closed reports whether a host is among them.
func (c ClosedHosts) Closed(host string) bool { return slices.Contains(c, host) }

// Explain adds to a lack of capacity that hosts are closed.
func (c ClosedHosts) Explain(err error) error {
	if len(c) == 0 || !Is(err, NoCapacity) {
		return err
	}
	return fmt.Errorf("%w, or restore a host that is closed for maintenance (%s)", err, Enumerate(c))
}

// TargetPicker is a driver whose instances can migrate, and that chooses where to as its Pick would.
type TargetPicker interface {
	// PickTarget answers from the last List. Of the fleet it uses ClosedHosts, Peers and Members, none of which has the
	// instance itself. If no host has room, the error is [NoCapacity].
	PickTarget(ctx context.Context, machine Machine, fleet Fleet, need Need) (Place, error)
}

// Need is what a migrating instance asks of a host.
type Need struct {
	MemoryMiB, CPUs int64
	// Hosts are those to choose from. If it is nil, they are all that the machine's settings allow.
	Hosts []string
	// DiskBytes has what must be free, by host and then by storage.
	DiskBytes map[string]map[string]int64
}
