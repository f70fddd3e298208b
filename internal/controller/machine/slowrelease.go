package machine

import (
	"context"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// slowReleaseInterval is the time between two looks at a release that goes on and on.
const slowReleaseInterval = 5 * time.Minute

// releasesAlone reports whether a deleted machine may go while its instance is still being released,
// so that a rollout does not wait for hours. A cluster's deletion does wait: it takes the credentials
// along, with which alone a release that fails would be noticed.
func (p *pass[S]) releasesAlone(ctx context.Context) (bool, error) {
	if p.instance != nil && p.instance.Phase == driver.OutOfService && !p.detaching {
		return p.leaveUnerased(ctx)
	}
	releaser, able := p.Account.Connection().(driver.SlowReleaser[S])
	if !able || !p.clusterLives() || p.instance == nil || p.instance.Phase != driver.Releasing {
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

// unerasedQuarantiner is the ability to set aside an instance that cannot erase itself.
type unerasedQuarantiner[S any] interface {
	// QuarantineUnerased reads afresh. Only for such an instance, it proposes one step toward its being
	// off and Quarantined, and gives cause and remedy as the Detail.
	QuarantineUnerased(ctx context.Context, machine driver.Machine[S]) (driver.Step, error)
}

// leaveUnerased lets a dead instance's machine go, so that it can be replaced.
func (p *pass[S]) leaveUnerased(ctx context.Context) (bool, error) {
	quarantiner, able := p.Account.Connection().(unerasedQuarantiner[S])
	if !able {
		return false, nil
	}
	if _, err := p.driver(); err != nil {
		return false, err
	}
	err := p.pursue(ctx, quarantiner.QuarantineUnerased, func(*driver.Call[driver.Step]) error {
		if p.clusterLives() {
			return nil
		}
		return driver.Errorf(driver.Misconfigured, "%s", describe(*p.instance))
	})
	return err == nil && !p.waiting && p.instance.Phase == driver.Quarantined, err
}

func (p *pass[S]) clusterLives() bool {
	return p.Cluster != nil && p.Cluster.DeletionTimestamp.IsZero()
}
