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
func (s *machineScope[S]) releasesAlone(ctx context.Context) (bool, error) {
	if s.instance != nil && s.instance.Phase == driver.OutOfService && !s.detaching {
		return s.leaveUnerased(ctx)
	}
	releaser, able := s.Account.Connection().(driver.SlowReleaser[S])
	if !able || !s.clusterLives() || s.instance == nil || s.instance.Phase != driver.Releasing {
		return false, nil
	}
	if left := slowReleaseInterval - time.Since(s.machine.GetDeletionTimestamp().Time); left > 0 {
		s.RequeueWithin(left)
		return false, nil
	}
	if _, err := s.driver(); err != nil {
		return false, err
	}
	s.RequeueWithin(slowReleaseInterval)
	return releaser.ReleasesAlone(ctx, s.request())
}

// unerasedQuarantiner is the ability to set aside an instance that cannot erase itself.
type unerasedQuarantiner[S any] interface {
	// QuarantineUnerased reads afresh. Only for such an instance, it proposes one step toward its being
	// off and Quarantined, and gives cause and remedy as the Detail.
	QuarantineUnerased(ctx context.Context, machine driver.Machine[S]) (driver.Step, error)
}

// leaveUnerased lets a dead instance's machine go, so that it can be replaced.
func (s *machineScope[S]) leaveUnerased(ctx context.Context) (bool, error) {
	quarantiner, able := s.Account.Connection().(unerasedQuarantiner[S])
	if !able {
		return false, nil
	}
	if _, err := s.driver(); err != nil {
		return false, err
	}
	err := s.pursue(ctx, quarantiner.QuarantineUnerased, func(*driver.Call[driver.Step]) error {
		if s.clusterLives() {
			return nil
		}
		return driver.Errorf(driver.Misconfigured, "%s", describe(*s.instance))
	})
	return err == nil && !s.waiting && s.instance.Phase == driver.Quarantined, err
}

func (s *machineScope[S]) clusterLives() bool {
	return s.Cluster != nil && s.Cluster.DeletionTimestamp.IsZero()
}
