package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// mayStop fails while real machines depend on this sandbox.
func (s *server) mayStop(ctx context.Context, _ nothing) (nothing, error) {
	if !s.Options.AllowNetwork {
		return nothing{}, nil
	}
	held, err := s.realClaims(ctx)
	switch {
	case err != nil:
		return nothing{}, fmt.Errorf("cannot tell whether real machines are claimed (%w): try again, or pass --force", err)
	case held != "":
		return nothing{}, fmt.Errorf("this sandbox manages real machines: delete them or move them to a management cluster outside it first, or pass --force%s", held)
	default:
		return nothing{}, nil
	}
}

// refuseToSealRealClaims keeps real machines from a manager that cannot reach them, and whose settle
// time is that of a simulator.
func (s *server) refuseToSealRealClaims(ctx context.Context) error {
	if s.Options.AllowNetwork || !s.settings.EverOpen {
		return nil
	}
	held, err := s.realClaims(ctx)
	if err == nil && held != "" {
		return fmt.Errorf("this sandbox manages real machines: start it with `nodeyard sandbox up --allow-network`%s", held)
	}
	return err
}

// realClaims returns an indented line for each claim on a server that is not simulated.
func (s *server) realClaims(ctx context.Context) (string, error) {
	held, err := s.management.realClaims(ctx, "")
	if second := s.second.Load(); second != nil && err == nil {
		more, err := second.realClaims(ctx, ", in the second management cluster")
		return held + more, err
	}
	return held, err
}

func (m *managementCluster) realClaims(ctx context.Context, where string) (string, error) {
	all := manager.Kinds(manager.Backends)
	machines, machinesErr := realClaimsOf(ctx, m, all.Machines, where)
	clusters, clustersErr := realClaimsOf(ctx, m, all.Clusters, where)
	return strings.Join(append(machines, clusters...), ""), errors.Join(machinesErr, clustersErr)
}

func realClaimsOf[T infrav1.Object](ctx context.Context, m *managementCluster, all []kinds.Kind[T], where string) ([]string, error) {
	var held []string
	for _, kind := range all {
		objects, err := kind.List(ctx, m.admin)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if claim := kinds.OwnClaim(object); claim != nil && claim.ID != "" && claim.Server != kubemark.ManagementServer && !m.sandbox.simulates(claim.Server) {
				held = append(held, fmt.Sprintf("\n  %s %s holds %s on %s%s", kind.Name, claim.Holder, claim.ID, claim.Server, where))
			}
		}
	}
	return held, nil
}
