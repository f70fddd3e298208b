// Package direct lets commands use any driver without the controllers, and without knowing the
// type of its settings.
package direct

import (
	"context"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

// Objects take the place of a driver's settings. Cluster is nil unless it is of the driver's back end.
type Objects struct {
	Machine infrav1.Machine
	Cluster infrav1.Cluster
}

// Machine is what a MachineDriver is told.
type Machine = backend.Machine[Objects]

// MachineDriver has those of a driver's methods that commands need. An ability that it lacks finds nothing.
type MachineDriver interface {
	Pick(ctx context.Context, machine Machine, others backend.Others) (backend.Choice, error)
	Read(ctx context.Context, machine Machine) (backend.Instance, error)
	Release(ctx context.Context, machine Machine) (backend.Step, error)
	backend.AddressConsumer[Objects]
	backend.Preflighter[Objects]
	backend.Reviewer[Objects]
	backend.BootstrapFinder[Objects]
	backend.BootstrapRemover[Objects]
}

// Machines wraps a connection whose driver takes settings of the type S.
func Machines[S any](connection backend.Connection, settings func(infrav1.Machine, infrav1.Cluster) S) MachineDriver {
	driver, _ := connection.(backend.MachineDriver[S])
	return machines[S]{driver, settings}
}

type machines[S any] struct {
	driver   backend.MachineDriver[S]
	settings func(infrav1.Machine, infrav1.Cluster) S
}

func (d machines[S]) typed(m Machine) backend.Machine[S] {
	return backend.WithSettings(m, d.settings(m.Settings.Machine, m.Settings.Cluster))
}

func (d machines[S]) Pick(ctx context.Context, m Machine, others backend.Others) (backend.Choice, error) {
	return d.driver.Pick(ctx, d.typed(m), others)
}

func (d machines[S]) Read(ctx context.Context, m Machine) (backend.Instance, error) {
	return d.driver.Read(ctx, d.typed(m))
}

func (d machines[S]) Release(ctx context.Context, m Machine) (backend.Step, error) {
	return d.driver.Release(ctx, d.typed(m))
}

func (d machines[S]) AddressNeeds(objects Objects, host string) ([]backend.AddressNeed, error) {
	if consumer, able := d.driver.(backend.AddressConsumer[S]); able {
		return consumer.AddressNeeds(d.settings(objects.Machine, objects.Cluster), host)
	}
	return nil, nil
}

func (d machines[S]) Preflight(ctx context.Context, planned []Machine) []error {
	preflighter, able := d.driver.(backend.Preflighter[S])
	if !able {
		return nil
	}
	typed := make([]backend.Machine[S], len(planned))
	for i, m := range planned {
		typed[i] = d.typed(m)
	}
	return preflighter.Preflight(ctx, typed)
}

func (d machines[S]) Review(ctx context.Context, m Machine) []string {
	if reviewer, able := d.driver.(backend.Reviewer[S]); able {
		return reviewer.Review(ctx, d.typed(m))
	}
	return nil
}

func (d machines[S]) FindBootstrapMedium(ctx context.Context, m Machine) (string, error) {
	if finder, able := d.driver.(backend.BootstrapFinder[S]); able {
		return finder.FindBootstrapMedium(ctx, d.typed(m))
	}
	return "", nil
}

func (d machines[S]) RemoveBootstrapData(ctx context.Context, m Machine) (backend.Step, error) {
	if remover, able := d.driver.(backend.BootstrapRemover[S]); able {
		return remover.RemoveBootstrapData(ctx, d.typed(m))
	}
	return backend.Step{}, nil
}
