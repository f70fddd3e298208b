package machine

import (
	"context"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// slowReleaseInterval is the time between two looks at a release that goes on and on.
const slowReleaseInterval = 5 * time.Minute

// releasesAlone reports whether a deleted machine may go while its instance is still being released,
// so that a rollout does not wait for hours. A cluster's deletion does wait: it takes the credentials
// along, with which alone a release that fails would be noticed.
func (p *pass[S]) releasesAlone(ctx context.Context) (bool, error) {
	releaser, able := p.Account.Connection().(backend.SlowReleaser[S])
	if !able || !p.clusterLives() || p.instance == nil || p.instance.Phase != backend.Releasing {
		return false, nil
	}
	if left := slowReleaseInterval - time.Since(p.machine.GetDeletionTimestamp().Time); left > 0 {
		p.RequeueWithin(left)
		return false, nil
	}
	if _, err := p.driver(); err != nil {
		return false, err
	}
	p.RequeueWithin(slowReleaseInterval)
	return releaser.ReleasesAlone(ctx, p.request())
}

func (p *pass[S]) clusterLives() bool {
	return p.Cluster != nil && p.Cluster.DeletionTimestamp.IsZero()
}
