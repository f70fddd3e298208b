package remediation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// awaitTurn says which other control-plane machine a reboot must wait for, if any. The control
// plane's own care for its quorum does not cover reboots.
func (s *remediationScope) awaitTurn(ctx context.Context) (string, error) {
	var members clusterv1.MachineList
	if err := s.Client.List(ctx, &members, client.InNamespace(s.cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
		return "", err
	}
	slices.SortFunc(members.Items, func(a, b clusterv1.Machine) int { return strings.Compare(a.Name, b.Name) })
	// A member that still serves is taken down only while the others can do without it.
	serving := s.asked() && (s.node == nil || util.IsNodeReady(s.node))
	for i := range members.Items {
		other := &members.Items[i]
		if other.Name == s.machine.Name {
			continue
		}
		infra, err := s.readInfra(ctx, other)
		if err != nil {
			return "", err
		}
		var node *corev1.Node
		if s.workload != nil {
			node, _, _ = nodeOf(ctx, s.workload, other) // One that cannot be read is not known to be back.
		}
		switch leaving := !other.DeletionTimestamp.IsZero(); {
		case !leaving && away(other, infra, node):
			return fmt.Sprintf("Waiting for Machine %s, since only one control-plane machine is rebooted at a time", other.Name), nil
		case serving && (leaving || node == nil || !util.IsNodeReady(node)):
			return fmt.Sprintf("Waiting until Machine %s is Ready or gone, so that this reboot does not break quorum", other.Name), nil
		}
	}
	return "", nil
}

// away is true from the request for a reboot until the Node is back or its time is up. infra and node may be nil.
func away(machine *clusterv1.Machine, infra infrav1.Machine, node *corev1.Node) bool {
	switch r := rebootOf(infra); {
	case r == nil || r.Failure != "":
		return false
	case r.UnderWay():
		// The reboot of a machine that has recovered by itself may be stuck, and cuts no power any more.
		harmless := !scope.Unhealthy(machine) && infra.GetClaim().CallInFlight == nil && timeLeft(r) <= 0 && node != nil && util.IsNodeReady(node)
		return !harmless
	default:
		return r.PoweredOff != nil && timeLeft(r) > 0 && !reportedSince(node, r.PoweredOff)
	}
}
