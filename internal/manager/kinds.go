package manager

import (
	"context"
	"time"

	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/controller/cluster"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/controller/template"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/direct"
)

// MachineKind is a machine kind and the means to reconcile it.
type MachineKind struct {
	kinds.Kind[infrav1.Machine]
	NewReconciler func(*scope.Controller, *address.Allocator, MachineOptions) MachineReconciler
	Template      TemplateKind
	// NewAbandonedReconciler is for a back end whose instances start with their host.
	NewAbandonedReconciler func(*scope.Controller, abandoned.Workloads) AbandonedReconciler
	// Direct is for commands.
	Direct func(driver.Connection) direct.MachineDriver
}

// AbandonedReconciler hides the type of a kind's settings.
type AbandonedReconciler interface {
	reconcile.Reconciler
	SetupWithManager(ctrl.Manager) error
}

// TemplateKind is a kind of machine template and the means to reconcile it.
type TemplateKind struct {
	kinds.Kind[infrav1.MachineTemplate]
	NewReconciler func(*scope.Controller) Reconciler
}

// MachineOptions are what a machine controller needs beyond its environment.
type MachineOptions struct {
	MaxAttempts int
	JoinTimeout time.Duration
	// Workloads is replaced by SetupWithManager.
	Workloads machine.Workloads
}

// MachineReconciler hides the type of a kind's settings.
type MachineReconciler interface {
	reconcile.Reconciler
	SetupWithManager(context.Context, ctrl.Manager, clustercache.ClusterCache, controller.Options) error
}

// ClusterKind is a cluster kind and the means to reconcile it.
type ClusterKind struct {
	kinds.Kind[infrav1.Cluster]
	NewReconciler func(*scope.Controller, *address.Allocator, cluster.Probe) Reconciler
	// Direct is for commands.
	Direct func(driver.Connection) direct.ClusterDriver
}

// Reconciler hides the type of a cluster's or a template's settings.
type Reconciler interface {
	reconcile.Reconciler
	SetupWithManager(ctrl.Manager, controller.Options) error
}

// Kinds returns the kinds of the given back ends.
func Kinds(backends []Backend) kinds.All {
	var all kinds.All
	for _, b := range backends {
		machine := b.Machine.Kind
		machine.Backend = b.Name
		template := b.Machine.Template.Kind
		template.Backend = b.Name
		all.Machines, all.Templates = append(all.Machines, machine), append(all.Templates, template)
		if b.Cluster != nil {
			cluster := b.Cluster.Kind
			cluster.Backend = b.Name
			all.Clusters = append(all.Clusters, cluster)
		}
	}
	return all
}

// typedMachineKind still knows the type of its driver's settings.
type typedMachineKind[Settings any] struct {
	kinds.Kind[infrav1.Machine]
	settings func(infrav1.Machine, infrav1.Cluster) Settings
}

// machineKind takes a function that makes the driver's settings. Its cluster is nil unless it is of this back end.
func machineKind[Object, List, Cluster, Settings any](name string, settings func(*Object, *Cluster) Settings) typedMachineKind[Settings] {
	return typedMachineKind[Settings]{newKind[infrav1.Machine, Object, List](name), func(m infrav1.Machine, c infrav1.Cluster) Settings {
		if c == nil {
			return settings(as[*Object](m), nil)
		}
		return settings(as[*Object](m), as[*Cluster](c))
	}}
}

func templateKind[Object, List any](name string) kinds.Kind[infrav1.MachineTemplate] {
	return newKind[infrav1.MachineTemplate, Object, List](name)
}

// withTemplate completes a machine kind with that of its templates, and with what settings say of a Node.
func (k typedMachineKind[Settings]) withTemplate(named func(string) kinds.Kind[infrav1.MachineTemplate], shapeOf func(Settings) (driver.Shape, error)) MachineKind {
	templates := named(k.Name + "Template")
	return MachineKind{
		Kind:   k.Kind,
		Direct: func(c driver.Connection) direct.MachineDriver { return direct.Machines(c, k.settings) },
		NewReconciler: func(c *scope.Controller, addresses *address.Allocator, o MachineOptions) MachineReconciler {
			return &machine.Reconciler[Settings]{
				Controller: c, Kind: k.Kind, Settings: k.settings, Addresses: addresses, MaxAttempts: o.MaxAttempts, JoinTimeout: o.JoinTimeout, Workloads: o.Workloads,
			}
		},
		NewAbandonedReconciler: func(c *scope.Controller, workloads abandoned.Workloads) AbandonedReconciler {
			return &abandoned.Reconciler[Settings]{Controller: c, Kind: k.Kind, Settings: k.settings, Workloads: workloads}
		},
		Template: TemplateKind{templates, func(c *scope.Controller) Reconciler {
			return &template.Reconciler[Settings]{Controller: c, Kind: templates, Settings: k.settings, ShapeOf: shapeOf}
		}},
	}
}

// clusterKind's function is given a machine only while an instance is picked for the endpoint.
func clusterKind[Object, List, Machine, Settings any](name string, settings func(*Object, *Machine) Settings) *ClusterKind {
	kind := newKind[infrav1.Cluster, Object, List](name)
	settingsOf := func(c infrav1.Cluster, m infrav1.Machine) Settings {
		if m == nil {
			return settings(as[*Object](c), nil)
		}
		return settings(as[*Object](c), as[*Machine](m))
	}
	return &ClusterKind{
		Kind:   kind,
		Direct: func(c driver.Connection) direct.ClusterDriver { return direct.Clusters(c, settingsOf) },
		NewReconciler: func(c *scope.Controller, addresses *address.Allocator, probe cluster.Probe) Reconciler {
			return &cluster.Reconciler[Settings]{Controller: c, Kind: kind, Addresses: addresses, Probe: probe, Settings: settingsOf}
		},
	}
}

func newKind[T client.Object, Object, List any](name string) kinds.Kind[T] {
	return kinds.Kind[T]{
		Name:    name,
		New:     func() T { return as[T](new(Object)) },
		NewList: func() client.ObjectList { return as[client.ObjectList](new(List)) },
	}
}

// as panics, at start-up, if an entry of Backends names a wrong type.
func as[To, From any](value From) To {
	return any(value).(To) //nolint:forcetypeassert // See above.
}
