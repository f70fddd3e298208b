package driver

import "context"

// SlowReleaser is the ability to tell that a release, which can take hours, needs no machine to wait for it.
type SlowReleaser[S any] interface {
	// ReleasesAlone reads afresh. It is true only if the instance can never run its bootstrap data
	// again, and if a release that fails leaves it marked and out of everyone else's reach. Pick and
	// Preflight must then tell of that failure.
	ReleasesAlone(ctx context.Context, machine Machine[S]) (bool, error)
}
