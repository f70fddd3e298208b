package doctor

import (
	"context"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/direct"
)

// review has the driver look at the instances that a group runs, which the manager never reconfigures.
func (e *exam) review(ctx context.Context, s *server, g *group) {
	for _, machine := range g.holders {
		if kinds.Provisioned(machine) == nil {
			continue
		}
		binding := machine.Binding()
		claim := driver.Claim{ID: binding.Claim.ID, Mark: kinds.Mark(machine, binding.Claim.Token), ProviderID: binding.ProviderID}
		for _, warning := range s.machines().Review(ctx, direct.Machine{Settings: direct.Objects{Machine: machine, Cluster: g.infraCluster()}, Claim: claim}) {
			e.tell(Warning, describe(g.backend.Machine.Name, machine), warning)
		}
	}
}
