package kept

import (
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// ParkedAnnotation is on a KeptHost whose group has been scaled to zero.
const ParkedAnnotation = "nodeyard.io/parked"

// ReadMembers reads the group's machines and then its KeptHosts. In the other order, a host could be missed.
func (g *Group) ReadMembers(ctx context.Context, e scope.Environment, reader client.Reader, kind kinds.Kind[infrav1.Machine]) error {
	inCluster := []client.ListOption{client.InNamespace(g.Key.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: g.Key.Cluster}}
	machines, err := kind.List(ctx, reader, inCluster...)
	if err != nil {
		return err
	}
	hosts, err := e.Kinds.KeptHosts(ctx, reader, e.Backend.Name, client.InNamespace(g.Key.Namespace))
	if err != nil {
		return err
	}
	maintenances, err := e.Kinds.Maintenances(ctx, e.Client)
	if err != nil {
		return err
	}
	var owners clusterv1.MachineList
	if err := reader.List(ctx, &owners, append(inCluster, client.UnsafeDisableDeepCopy)...); err != nil {
		return fmt.Errorf("listing Machines: %w", err)
	}
	leaving, bound := map[string]bool{}, map[string]bool{}
	for i := range owners.Items {
		if owner := &owners.Items[i]; kind.Is(owner.Spec.InfrastructureRef) {
			leaving[owner.Spec.InfrastructureRef.Name], bound[owner.Spec.ProviderID] = !owner.DeletionTimestamp.IsZero(), true
		}
	}

	g.Machines, g.Members, g.Kept, g.Hosts = nil, nil, nil, nil
	for _, machine := range machines {
		if key, grouped := KeyOf(machine); grouped && key == g.Key {
			g.Machines = append(g.Machines, machine)
			g.Members = append(g.Members, reuse.Member{
				ID: claimedBy(e, machine), Provisioned: kinds.Provisioned(machine) != nil,
				Leaving:   leaving[machine.GetName()] || !machine.GetDeletionTimestamp().IsZero(),
				Evacuated: evacuates(maintenances.CoveringMachine(e.Backend.Name, machine)),
			})
		}
	}
	for _, host := range hosts {
		if claim := host.Spec.Claim; KeyOfHost(host) == g.Key {
			maintenance := maintenances.Covering(e.Backend.Name, claim.Server, claim.ID)
			g.Kept = append(g.Kept, host)
			g.Hosts = append(g.Hosts, reuse.Host{
				ID: claim.ID, Releasing: !host.DeletionTimestamp.IsZero(), Busy: maintenance != nil || bound[host.Spec.ProviderID], Evacuated: evacuates(maintenance),
				WasParked: host.Annotations[ParkedAnnotation] != "",
			})
		}
	}
	return nil
}

// claimedBy also knows the host of a machine that is yet to be adopted, or has lost its claim.
func claimedBy(e scope.Environment, machine infrav1.Machine) string {
	if claim := kinds.OwnClaim(machine); claim != nil {
		return claim.ID
	}
	id, _ := e.Backend.InstanceID(machine.Binding().ProviderID, machine.StatedInstanceID())
	return id
}

func evacuates(m *infrav1.HostMaintenance) bool { return m != nil && m.Spec.Mode != infrav1.HostCordon }
