package machine

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

func regionOf(node *corev1.Node, csi driver.CSIDriver) string {
	return cmp.Or(node.Labels[csi.RegionLabel], node.Labels[corev1.LabelTopologyRegion])
}

// regionOfSiblings returns the region of the cluster's oldest Node that has one and is on the same server.
// A new Node with another region could attach none of the volumes that are there.
func (s *machineScope) regionOfSiblings(ctx context.Context, workload client.Reader) (string, error) {
	machines, err := s.reconciler.Kind.List(ctx, s.Client, client.InNamespace(s.machine.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name})
	if err != nil {
		return "", err
	}
	slices.SortFunc(machines, func(a, b infrav1.Machine) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	for _, sibling := range machines {
		if claim := kinds.Provisioned(sibling); claim == nil || !driver.SameServer(claim.Server, s.claim().Server) {
			continue
		}
		switch node, err := nodeByProviderID(ctx, workload, sibling.Binding().ProviderID); {
		case err != nil:
			return "", err
		case node != nil && regionOf(node, s.Backend.CSIDriver) != "":
			return regionOf(node, s.Backend.CSIDriver), nil
		}
	}
	return "", nil
}
