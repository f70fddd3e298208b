package doctor

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// readMaintenances also tells of each, since a host that was never restored is easy to forget.
func (e *evaluation) readMaintenances(ctx context.Context) (err error) {
	e.maintenances, err = kinds.All{}.Maintenances(ctx, e.source)
	switch {
	case apierrors.IsForbidden(err):
		e.Findings.Add(Note, "", "you may not read HostMaintenances, so closed hosts count as room here", "ask an admin to run this check")
	case err != nil && !meta.IsNoMatchError(err):
		return err
	}
	troubles := []string{
		infrav1.HostNotFoundReason, infrav1.HostAmbiguousReason, infrav1.HostUnreadableReason, infrav1.HostNoRoomReason, infrav1.HostBlockedReason,
		infrav1.HostAliveReason, infrav1.HostUnprovenReason, infrav1.HostQuorumLostReason,
	}
	for i := range e.maintenances {
		m := &e.maintenances[i]
		name := infrav1.HostMaintenanceKind + " " + m.Name
		if evacuated := conditions.Get(m, infrav1.EvacuatedCondition); evacuated != nil && slices.Contains(troubles, evacuated.Reason) {
			problem, remedy := diagnostics.Split(evacuated.Message, "look up the reason in the manual, under Conditions")
			e.Findings.Add(Warning, name, evacuated.Reason+": "+problem, remedy)
		} else if m.DeletionTimestamp.IsZero() && m.Spec.Server != "" {
			e.Findings.Add(Note, name, m.Spec.Host+" is closed for maintenance, so it does not count as room", "when it is ready, run `nodeyard host restore "+m.Spec.Host+"`")
		}
	}
	return nil
}

func (e *evaluation) closed(s *server) driver.ClosedHosts {
	return e.maintenances.Closed(s.backend.Name, s.identity.Server)
}
