package doctor

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
)

// checkAbandoned lists the instances that are kept from rejoining their clusters.
func (e *evaluation) checkAbandoned(ctx context.Context) error {
	var records infrav1.NodeyardReservationList
	if err := e.source.List(ctx, &records); meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing reservations: %w", err)
	}
	for i := range records.Items {
		record := &records.Items[i]
		if record.Spec.Abandoned == nil || (e.namespace != "" && !strings.HasPrefix(record.Spec.Holder, e.namespace+"/")) {
			continue
		}
		state := "the manager has not been able to check the instance since then"
		if abandoned.KeptOff(record) {
			state = "the manager keeps the instance powered off whenever it can reach it"
		}
		e.Findings.Add(Warning, record.Spec.HolderKind+" "+record.Spec.Holder,
			fmt.Sprintf("it was abandoned, and left %s on %s; %s", record.Spec.Instance, record.Spec.Server, state),
			"release the instance with `nodeyard orphans` once its host is back, or delete NodeyardReservation "+record.Name+" to let it run")
	}
	return nil
}
