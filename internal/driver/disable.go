package driver

import (
	"context"
	"time"
)

// Disabler is the ability to keep an abandoned instance from running.
type Disabler[S any] interface {
	// Disable reads afresh and proposes one step toward an instance that is off, and that its host does
	// not start. It is asked often, so it should call nobody while the host is known to be down.
	Disable(ctx context.Context, machine Machine[S]) (DisableStep, error)
}

// DisableStep is a Step, and what tells a dead host's instance from one that was left running.
type DisableStep struct {
	Step
	// HostDown is true if the instance cannot be read for that reason. The Step is then zero.
	HostDown bool
	// Uptime is for how long an instance that is on has been.
	Uptime time.Duration
}
