// Package abandoned keeps the instance of an abandoned machine out of its cluster. On a dead host it
// would start again with that host, and rejoin as a Node that has no Machine.
//
// The machine is gone by then, so a NodeyardReservation is the record. No tenant can write one.
package abandoned

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// Record must succeed before an abandoned machine, whose own claim names an instance, is let go.
func Record(ctx context.Context, s *scope.Scope, kind string, machine infrav1.Machine) error {
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	claim := machine.Binding().Claim
	record := &infrav1.NodeyardReservation{
		ObjectMeta: metav1.ObjectMeta{Name: "abandoned-" + claim.Mark},
		Spec: infrav1.NodeyardReservationSpec{
			ID: claim.ID, HolderKind: kind, Holder: kinds.Holder(machine), Mark: claim.Mark, Server: claim.Server, Instance: claim.ID,
			Abandoned: &infrav1.AbandonedInstance{
				ProviderID: machine.Binding().ProviderID, Host: claim.Host, User: claim.User, SecretName: claim.SecretName, SecretKey: claim.SecretKey,
			},
		},
	}
	// Its host may be back by now, and the instance must not pass for one that was left running on purpose.
	if host := DeadHost(machine); host != "" {
		record.Annotations = map[string]string{infrav1.DeadHostAnnotation: host, infrav1.KeepOffAnnotation: "true"}
	}
	if s.Cluster != nil {
		record.Spec.Abandoned.ClusterName = s.Cluster.Name
	}
	if s.WatchFilter != "" {
		record.Labels = map[string]string{clusterv1.WatchLabel: s.WatchFilter}
	}
	if err := s.Client.Create(ctx, record); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("recording that %s is abandoned: %w", claim.ID, err)
	}
	return nil
}

// KeptOff reports whether a record's instance is powered off whenever it runs.
func KeptOff(record *infrav1.NodeyardReservation) bool {
	return metav1.HasAnnotation(record.ObjectMeta, infrav1.KeepOffAnnotation)
}
