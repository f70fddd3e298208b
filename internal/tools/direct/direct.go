// Package direct lets commands use any driver without the controllers, and without knowing the
// type of its settings.
package direct

import (
	"context"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Objects take the place of a driver's settings. Cluster is nil unless it is of the driver's back end.
type Objects struct {
	Machine infrav1.Machine
	Cluster infrav1.Cluster
}

// Machine is what a MachineDriver is told.
type Machine = driver.Machine[Objects]

// MachineDriver has those of a driver's methods that commands need. An ability that it lacks finds nothing.
type MachineDriver interface {
	Pick(ctx context.Context, machine Machine, others driver.Others) (driver.Choice, error)
	Read(ctx context.Context, machine Machine) (driver.Instance, error)
	Release(ctx context.Context, machine Machine) (driver.Step, error)
	driver.AddressConsumer[Objects]
	driver.Preflighter[Objects]
	driver.Reviewer[Objects]
	driver.BootstrapFinder[Objects]
	driver.BootstrapRemover[Objects]
}

// Machines wraps a connection whose driver takes settings of the type S.
func Machines[S any](connection driver.Connection, settings func(infrav1.Machine, infrav1.Cluster) S) MachineDriver {
	typed, _ := connection.(driver.MachineDriver[S])
	return machines[S]{typed, settings}
}

type machines[S any] struct {
	driver   driver.MachineDriver[S]
	settings func(infrav1.Machine, infrav1.Cluster) S
}

func (d machines[S]) typed(m Machine) driver.Machine[S] {
	return driver.WithSettings(m, d.settings(m.Settings.Machine, m.Settings.Cluster))
}

func (d machines[S]) Pick(ctx context.Context, m Machine, others driver.Others) (driver.Choice, error) {
	return d.driver.Pick(ctx, d.typed(m), others)
}

func (d machines[S]) Read(ctx context.Context, m Machine) (driver.Instance, error) {
	return d.driver.Read(ctx, d.typed(m))
}

func (d machines[S]) Release(ctx context.Context, m Machine) (driver.Step, error) {
	return d.driver.Release(ctx, d.typed(m))
}

func (d machines[S]) AddressNeeds(objects Objects, host string) ([]driver.AddressNeed, error) {
	if consumer, able := d.driver.(driver.AddressConsumer[S]); able {
		return consumer.AddressNeeds(d.settings(objects.Machine, objects.Cluster), host)
	}
	return nil, nil
}

func (d machines[S]) Preflight(ctx context.Context, planned []Machine) []error {
	preflighter, able := d.driver.(driver.Preflighter[S])
	if !able {
		return nil
	}
	typed := make([]driver.Machine[S], len(planned))
	for i, m := range planned {
		typed[i] = d.typed(m)
	}
	return preflighter.Preflight(ctx, typed)
}

func (d machines[S]) Review(ctx context.Context, m Machine) []string {
	if reviewer, able := d.driver.(driver.Reviewer[S]); able {
		return reviewer.Review(ctx, d.typed(m))
	}
	return nil
}

func (d machines[S]) FindBootstrapMedium(ctx context.Context, m Machine) (string, error) {
	if finder, able := d.driver.(driver.BootstrapFinder[S]); able {
		return finder.FindBootstrapMedium(ctx, d.typed(m))
	}
	return "", nil
}

func (d machines[S]) RemoveBootstrapData(ctx context.Context, m Machine) (driver.Step, error) {
	if remover, able := d.driver.(driver.BootstrapRemover[S]); able {
		return remover.RemoveBootstrapData(ctx, d.typed(m))
	}
	return driver.Step{}, nil
}
