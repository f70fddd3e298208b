package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// findKeptHosts lets a Cluster's deletion end only once its kept hosts are released. Whoever has seen it end may remove
// the management cluster.
func (s *clusterScope) findKeptHosts(ctx context.Context) error {
	if s.Cluster == nil || s.Cluster.DeletionTimestamp.IsZero() || s.Abandoned() {
		return nil
	}
	for _, kind := range s.Kinds.Machines {
		hosts, err := s.Kinds.KeptHosts(ctx, s.Live, kind.Backend, client.InNamespace(s.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name})
		// A manager of one back end may not read another's.
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		for _, host := range hosts {
			s.keptHosts = append(s.keptHosts, host.Name)
		}
	}
	return nil
}
