package driver

import (
	"context"
	"time"
)

// Migrator is a [Driver] whose instances can move between hosts. It serves [GoalMoved].
type Migrator interface {
	// Mobility reads a provisioned machine's instance afresh, and says where it could migrate to. Of the
	// machine it needs Settings, Claim, FailureDomain and ControlPlane. A List has succeeded before.
	Mobility(ctx context.Context, machine Machine) (Mobility, error)
}

// Mobility says whether an instance can migrate. It does not know of maintenance, nor weigh the hosts' free memory.
type Mobility struct {
	// Host has the instance now.
	Host string
	// Live is true if the instance runs, and would go on running.
	Live bool
	// MemoryMiB, CPUs and DiskBytes are what it would take of a target. DiskBytes has the full size of the disks
	// that would be copied, by storage.
	MemoryMiB, CPUs int64
	DiskBytes       map[string]int64

	// Obstacle, if set, says why the instance can migrate nowhere, such as "it has the PCI device hostpci0".
	// There are no Targets then.
	Obstacle string
	// Busy, if set, says why it cannot migrate just now, such as a backup. That passes, so Targets still holds.
	Busy string
	// Targets are the hosts that it can migrate to, by name. Refusals says of each other host why not.
	Targets  []Place
	Refusals map[string]string
}

// Move is a driver's view of the move that is under way.
type Move struct {
	From, To string
	// Started is when the call was recorded. It is zero before that.
	Started time.Time
}
