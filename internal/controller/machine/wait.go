package machine

import (
	"cmp"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// wait sets a timer where no event would wake the machine. Some waits are reported as errors, so that
// the back-off and the conditions treat them as they treat a driver's.
func (s *machineScope) wait(reason lifecycle.Reason) error {
	switch reason {
	case lifecycle.Untrusted:
		return s.UntrustedError()
	case lifecycle.Settling:
		return s.RequireSettled()
	case lifecycle.TakeRejected:
		return s.rejection
	case lifecycle.AdoptionRefused, lifecycle.AwaitingProof:
		s.RequeueWithin(s.Accounts.Options().RestInterval)
	case lifecycle.BackendWorking:
		if s.seen.Goal == driver.GoalMarked {
			return account.ErrNotYet
		}
		s.watchSlowRelease()
	case lifecycle.AtRest:
		s.scheduleChores()
	}
	return nil
}

func (s *machineScope) watchSlowRelease() {
	if !s.Deleting() || !s.clusterLives() || s.seen.Instance.Phase != driver.Releasing {
		return
	}
	if left := driver.SlowRelease - time.Since(s.machine.GetDeletionTimestamp().Time); left > 0 {
		s.RequeueWithin(left)
	} else {
		s.RequeueWithin(driver.SlowRelease)
	}
}

func (s *machineScope) scheduleChores() {
	switch reboot := s.record().Reboot; {
	case s.seen.Lost(), reboot.Frozen:
	case reboot.Stage == infrav1.RebootFenced:
		s.RequeueWithin(time.Until(s.claim().Reboot.Deadline()))
	case s.Backend.UpkeepIn != nil:
		// What is still due by now is under way.
		s.RequeueWithin(cmp.Or(s.upkeepIn(), time.Second))
	}
}

// upkeepIn is negative on a back end whose instances need no upkeep.
func (s *machineScope) upkeepIn() time.Duration {
	if s.Backend.UpkeepIn == nil {
		return -1
	}
	return s.Backend.UpkeepIn(s.request(), s.seen.Instance)
}
