package machine

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// record is the machine as the lifecycle sees it.
func (s *machineScope) record() lifecycle.Record {
	claim := s.claim()
	r := lifecycle.RecordOf(claim, s.machine.Binding().ProviderID)
	r.Paused, r.Pinned = s.Paused(), s.pinned != ""
	r.Deleting, r.Abandoned = s.Deleting() && !r.Pinned, s.Abandoned()
	r.MaxAttempts, r.KeptRunning, r.Migrates = s.reconciler.MaxAttempts, s.Backend.UpkeepIn != nil, s.Backend.Migrates
	if r.Deleting {
		r.SlowRelease = s.clusterLives() && time.Since(s.machine.GetDeletionTimestamp().Time) >= driver.SlowRelease
		return r
	}
	// Only a machine that is being deleted can lack its Machine or its Cluster.
	r.AwaitsCluster = s.Cluster != nil && !ptr.Deref(s.Cluster.Status.Initialization.InfrastructureProvisioned, false)
	r.AwaitsBootstrapData = s.owner != nil && s.owner.Spec.Bootstrap.DataSecretName == nil
	if r.Provisioned && claim.Reboot.UnderWay() && s.owner != nil {
		r.Reboot = lifecycle.Reboot{
			Stage: claim.Reboot.Stage, Fencing: claim.Reboot.Fencing, FenceOver: !time.Now().Before(claim.Reboot.Deadline()),
			Wanted: claim.Reboot.Failure == "" && scope.Unhealthy(s.owner) && !r.Pinned,
			Frozen: !s.owner.DeletionTimestamp.IsZero() && !r.Pinned,
		}
	}
	if r.Provisioned && claim.Move.UnderWay() {
		r.Move = lifecycle.MoveOf(claim.Move, metav1.Now())
		r.Move.Frozen = s.owner == nil || !s.owner.DeletionTimestamp.IsZero()
	}
	return r
}

// claim returns the machine's own claim, or nil.
func (s *machineScope) claim() *infrav1.MachineClaim {
	if s.Claim() == nil {
		return nil
	}
	return s.machine.Binding().Claim
}

// claimedID is empty while the machine holds nothing.
func (s *machineScope) claimedID() string {
	if claim := s.claim(); claim != nil {
		return claim.ID
	}
	return ""
}

func (s *machineScope) provisioned() bool { return kinds.Provisioned(s.machine) != nil }

func (s *machineScope) adopting() bool {
	return s.machine.Binding().ProviderID != "" && !s.provisioned()
}

func (s *machineScope) clusterLives() bool {
	return s.Cluster != nil && s.Cluster.DeletionTimestamp.IsZero()
}
