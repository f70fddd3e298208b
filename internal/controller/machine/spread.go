package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// needsSpreading reports whether a Machine's failure domain may be a control-plane provider's blind pick,
// as Talos's is. A Machine without a controller was written by a person, who means it.
func needsSpreading(owner *clusterv1.Machine) bool {
	controller := metav1.GetControllerOf(owner)
	return util.IsControlPlaneMachine(owner) && controller != nil && !kinds.Balances(controller.Kind)
}

// isBalanced is true for a member of a control plane that balances its Machines.
func isBalanced(owner *clusterv1.Machine) bool {
	controller := metav1.GetControllerOf(owner)
	return util.IsControlPlaneMachine(owner) && controller != nil && kinds.Balances(controller.Kind)
}

// correctFailureDomain tells a balancing control plane where a member is. After a migration it would otherwise send the
// next member to a host that has one, and remove the wrong one when it shrinks.
func (s *machineScope) correctFailureDomain(ctx context.Context) error {
	if !s.Backend.Migrates || !s.seen.Ours || !isBalanced(s.owner) || !s.owner.DeletionTimestamp.IsZero() || s.Backend.Describe == nil {
		return nil
	}
	actual := s.Backend.Describe(s.request(), s.seen.Instance).Zone
	if actual == "" || actual == s.owner.Spec.FailureDomain || len(s.failureDomains()) == 0 {
		return nil
	}
	corrected := s.owner.DeepCopy()
	corrected.Spec.FailureDomain = actual
	if err := s.Client.Patch(ctx, corrected, client.MergeFrom(s.owner)); err != nil {
		return fmt.Errorf("writing the failure domain of Machine %s: %w", corrected.Name, err)
	}
	s.owner = corrected
	return nil
}

// failureDomains returns [driver.Fleet.FailureDomains].
func (s *machineScope) failureDomains() (names []string) {
	if !s.inherits || s.infraCluster == nil {
		return nil
	}
	for _, domain := range s.infraCluster.SharedStatus().FailureDomains {
		names = append(names, domain.Name)
	}
	return names
}

// inGroupWith reports whether a holding belongs in [driver.Fleet.Group].
func (s *machineScope) inGroupWith(h holding) bool {
	return h.group == groupOf(s.machine) && h.group.isManaged()
}

// isManaged is false for the Machines of a cluster that are in no control plane and no MachineDeployment.
func (g group) isManaged() bool { return g.controlPlane || g.deployment != "" }

// members returns [driver.Fleet.Members].
func (s *machineScope) members(ctx context.Context, holdings map[string]holding) ([]driver.Peer, error) {
	if s.owner == nil || (!needsSpreading(s.owner) && !isBalanced(s.owner)) {
		return nil, nil
	}
	var machines clusterv1.MachineList
	if err := s.Client.List(ctx, &machines, client.InNamespace(s.owner.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.owner.Spec.ClusterName}); err != nil {
		return nil, err
	}
	staying := slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool {
		return !util.IsControlPlaneMachine(&m) || !m.DeletionTimestamp.IsZero() || !s.reconciler.Kind.Is(m.Spec.InfrastructureRef)
	})
	if isBalanced(s.owner) {
		staying = slices.DeleteFunc(staying, func(m clusterv1.Machine) bool {
			return !conditions.IsTrue(&m, clusterv1.MachineUpToDateCondition) || metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
		})
	}
	slices.SortFunc(staying, byRemoval)
	byHolder := map[string]holding{}
	for _, h := range holdings {
		// After a failed attempt, a machine's latest pick is the one that counts.
		if other, found := byHolder[h.holder]; !found || s.reconciler.recent.timeOf(h).After(s.reconciler.recent.timeOf(other)) {
			byHolder[h.holder] = h
		}
	}
	var members []driver.Peer
	for _, m := range staying {
		if h, found := byHolder[m.Namespace+"/"+m.Spec.InfrastructureRef.Name]; found && !h.leaving {
			members = append(members, h.Peer)
		}
	}
	return members, nil
}

// byRemoval orders Machines as a control plane removes them: those marked for deletion, and then the oldest.
func byRemoval(a, b clusterv1.Machine) int {
	turn := func(m clusterv1.Machine) int {
		if metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation) {
			return 0
		}
		return 1
	}
	return cmp.Or(turn(a)-turn(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
