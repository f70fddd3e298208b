package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Maintenances are HostMaintenances, which must not be changed.
type Maintenances []infrav1.HostMaintenance

// Maintenances reads all that there are.
func (all All) Maintenances(ctx context.Context, reader client.Reader) (Maintenances, error) {
	if all.NoMaintenances {
		return nil, nil
	}
	var list infrav1.HostMaintenanceList
	if err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing HostMaintenances: %w", err)
	}
	return list.Items, nil
}

// inForce is false until the maintenance names its server, since two sites may both have such a host.
func inForce(m *infrav1.HostMaintenance, backendName, server string) bool {
	return m.DeletionTimestamp.IsZero() && m.Spec.Backend == backendName && m.Spec.Server != "" && driver.SameServer(m.Spec.Server, server)
}

// Closed returns the hosts of a server that get no new machine.
func (all Maintenances) Closed(backendName, server string) (closed driver.ClosedHosts) {
	for i := range all {
		if inForce(&all[i], backendName, server) {
			closed = append(closed, all[i].Spec.ID())
		}
	}
	slices.Sort(closed)
	return slices.Compact(closed)
}

// Covering returns the maintenance that decides about a host, or nil. Of several, that is the one whose mode goes
// furthest, and then the first by name.
func (all Maintenances) Covering(backendName, server, host string) (found *infrav1.HostMaintenance) {
	rank := func(m *infrav1.HostMaintenance) int {
		return slices.Index([]infrav1.HostMode{infrav1.HostDead, infrav1.HostEvacuate, infrav1.HostCordon}, m.Spec.Mode)
	}
	for i := range all {
		m := &all[i]
		if inForce(m, backendName, server) && m.Spec.ID() == host && (found == nil || cmp.Or(rank(m)-rank(found), cmp.Compare(m.Name, found.Name)) < 0) {
			found = m
		}
	}
	return found
}

// CoveringMachine is Covering for the host in a machine's own claim.
func (all Maintenances) CoveringMachine(backendName string, machine infrav1.Machine) *infrav1.HostMaintenance {
	if host := HostOf(machine); host != "" {
		return all.Covering(backendName, machine.GetClaim().Server, host)
	}
	return nil
}

// HostOf returns the hypervisor in a machine's own claim or, if it has none, the instance. It is empty if the machine
// holds nothing.
func HostOf(machine infrav1.Machine) string {
	if OwnClaim(machine) == nil || machine.GetClaim().ID == "" {
		return ""
	}
	return cmp.Or(machine.Binding().Claim.Host, machine.GetClaim().ID)
}
