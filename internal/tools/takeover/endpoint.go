package takeover

import (
	"context"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// checkForeignMembers finds the control-plane machines that a revert would cut off from their endpoint.
func (t *Takeover) checkForeignMembers(ctx context.Context, r *Report, found site, o owners) error {
	k := found.find(t.backend.Cluster.Name)
	if !t.provider.overwritesRecord || k == nil {
		return nil
	}
	var machines clusterv1.MachineList
	if err := t.kube.List(ctx, &machines, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
		return fmt.Errorf("listing control-plane Machines: %w", err)
	}
	withRecord := map[client.ObjectKey]bool{}
	for _, infra := range decoded[infrav1.Cluster](t, k) {
		withRecord[client.ObjectKeyFromObject(infra)] = infra.GetClaim() != nil
	}
	for _, cluster := range o.clusters {
		ref := cluster.Spec.InfrastructureRef
		if !t.backend.Cluster.Is(ref) || !withRecord[client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}] {
			continue
		}
		for _, machine := range slices.DeleteFunc(slices.Clone(machines.Items), func(m clusterv1.Machine) bool {
			return m.Namespace != cluster.Namespace || m.Spec.ClusterName != cluster.Name || t.backend.Machine.Is(m.Spec.InfrastructureRef)
		}) {
			r.add(Blocker, describe("Machine", &machine),
				fmt.Sprintf("This control-plane machine is not a %s, so the old provider would remove it from its cluster's DNS record", t.backend.Machine.Name),
				fmt.Sprintf("let Nodeyard delete it while the %ss from before the switch still run; if they are gone, this cluster cannot go back", t.backend.Machine.Name))
		}
	}
	return nil
}
