package machine

import (
	"context"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// releasePatience is how long a deleted machine watches its release. Most releases end within it,
// and most that fail do so too.
const releasePatience = 15 * time.Minute

// releasesAlone reports whether a deleted machine may go while its instance is still being released,
// so that a rollout does not wait for hours. A cluster's deletion does wait: it takes the credentials
// along, with which alone a release that fails would be noticed.
func (p *pass[S]) releasesAlone(ctx context.Context) (bool, error) {
	releaser, able := p.Account.Connection().(backend.SlowReleaser[S])
	if !able || !p.clusterLives() || p.instance == nil || p.instance.Phase != backend.Releasing {
		return false, nil
	}
	if left := releasePatience - time.Since(p.machine.GetDeletionTimestamp().Time); left > 0 {
		p.RequeueWithin(left)
		return false, nil
	}
	if _, err := p.driver(); err != nil {
		return false, err
	}
	p.RequeueWithin(releasePatience / 3)
	return releaser.ReleasesAlone(ctx, p.request())
}

func (p *pass[S]) clusterLives() bool {
	return p.Cluster != nil && p.Cluster.DeletionTimestamp.IsZero()
}
