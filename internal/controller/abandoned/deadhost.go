package abandoned

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// DeadHost returns the host, declared dead, on which a machine or a record leaves its instance. It is empty for one
// that a person has abandoned.
func DeadHost(object client.Object) string {
	return object.GetAnnotations()[infrav1.DeadHostAnnotation]
}

// freeAddresses follows the proof that an ID is free, or has another mark. Nobody asked to keep what was left on a
// dead host, and once its record is gone, nothing would lead from that host to its addresses.
func (s *recordScope) freeAddresses(ctx context.Context, instance driver.Instance) error {
	if DeadHost(s.record) == "" || (instance.Phase != driver.Absent && instance.Mark == "") {
		return nil
	}
	if machine, err := s.claimant(ctx, s.Live); machine != nil || err != nil {
		return err
	}
	var all infrav1.NodeyardReservationList
	if err := s.Client.List(ctx, &all); err != nil {
		return err
	}
	for i := range all.Items {
		held := &all.Items[i]
		if held.Spec.Mark != s.record.Spec.Mark || held.Spec.Abandoned != nil {
			continue
		}
		err := address.ReleaseAbandoned(ctx, s.Client, held)
		if err == nil {
			err = client.IgnoreNotFound(s.Client.Delete(ctx, held, client.Preconditions{UID: &held.UID}))
		}
		if err != nil {
			return fmt.Errorf("freeing the address %s: %w", held.Spec.ID, err)
		}
	}
	return nil
}
