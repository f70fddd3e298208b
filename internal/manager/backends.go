package manager

import (
	"time"

	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/backend/maas"
	"github.com/nodeyard/nodeyard/internal/backend/proxmox"
	"github.com/nodeyard/nodeyard/internal/controller/address"
	"github.com/nodeyard/nodeyard/internal/controller/cluster"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/lifecycle"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
)

// Backends is the one list of back ends.
var Backends = []Backend{
	{
		Backend: maas.Backend,
		Machine: machineKind[infrav1.MaasMachine, infrav1.MaasMachineList]("MaasMachine", maas.Backend,
			func(m *infrav1.MaasMachine, _ *infrav1.MaasCluster) infrav1.MaasMachineSettings {
				return m.Spec.MaasMachineSettings
			}),
		Cluster: clusterKind[infrav1.MaasCluster, infrav1.MaasClusterList]("MaasCluster", maas.Backend,
			func(c *infrav1.MaasCluster) infrav1.MaasClusterSettings { return c.Spec.MaasClusterSettings }),
	},
	{
		Backend: proxmox.Backend,
		Machine: machineKind[infrav1.ProxmoxMachine, infrav1.ProxmoxMachineList]("ProxmoxMachine", proxmox.Backend, proxmox.SettingsOf),
		Cluster: clusterKind[infrav1.ProxmoxCluster, infrav1.ProxmoxClusterList]("ProxmoxCluster", proxmox.Backend,
			func(c *infrav1.ProxmoxCluster) infrav1.ProxmoxClusterSettings { return c.Spec.ProxmoxClusterSettings }),
	},
}

// Backend ties a driver to its kinds.
type Backend struct {
	backend.Backend
	Machine MachineKind
	Cluster ClusterKind
}

// MachineKind is a machine kind and the means to reconcile it.
type MachineKind struct {
	kinds.Kind[infrav1.Machine]
	NewReconciler func(*lifecycle.Controller, *address.Allocator, MachineOptions) MachineReconciler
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
	SetupWithManager(ctrl.Manager, clustercache.ClusterCache, controller.Options) error
}

// ClusterKind is a cluster kind and the means to reconcile it.
type ClusterKind struct {
	kinds.Kind[infrav1.Cluster]
	NewReconciler func(*lifecycle.Controller, *address.Allocator, cluster.Probe) ClusterReconciler
}

// ClusterReconciler hides the type of a kind's settings.
type ClusterReconciler interface {
	reconcile.Reconciler
	SetupWithManager(ctrl.Manager, controller.Options) error
}

// Kinds returns the kinds of the given back ends.
func Kinds(backends []Backend) kinds.All {
	var all kinds.All
	for _, b := range backends {
		all.Machines = append(all.Machines, b.Machine.Kind)
		all.Clusters = append(all.Clusters, b.Cluster.Kind)
	}
	return all
}

// machineKind takes a function that makes the driver's settings. Its cluster is nil unless it is of this back end.
func machineKind[Object, List, Cluster, Settings any](name string, b backend.Backend, settings func(*Object, *Cluster) Settings) MachineKind {
	kind := newKind[infrav1.Machine, Object, List](name, b)
	return MachineKind{kind, func(c *lifecycle.Controller, addresses *address.Allocator, o MachineOptions) MachineReconciler {
		return &machine.Reconciler[Settings]{
			Controller: c, Kind: kind, Addresses: addresses, MaxAttempts: o.MaxAttempts, JoinTimeout: o.JoinTimeout, Workloads: o.Workloads,
			Settings: func(m infrav1.Machine, c infrav1.Cluster) Settings {
				if c == nil {
					return settings(as[*Object](m), nil)
				}
				return settings(as[*Object](m), as[*Cluster](c))
			},
		}
	}}
}

func clusterKind[Object, List, Settings any](name string, b backend.Backend, settings func(*Object) Settings) ClusterKind {
	kind := newKind[infrav1.Cluster, Object, List](name, b)
	return ClusterKind{kind, func(c *lifecycle.Controller, addresses *address.Allocator, probe cluster.Probe) ClusterReconciler {
		return &cluster.Reconciler[Settings]{
			Controller: c, Kind: kind, Addresses: addresses, Probe: probe,
			Settings: func(c infrav1.Cluster) Settings { return settings(as[*Object](c)) },
		}
	}}
}

func newKind[T infrav1.Object, Object, List any](name string, b backend.Backend) kinds.Kind[T] {
	return kinds.Kind[T]{
		Name: name, Backend: b.Name,
		New:     func() T { return as[T](new(Object)) },
		NewList: func() client.ObjectList { return as[client.ObjectList](new(List)) },
	}
}

// as panics, at start-up, if an entry of Backends names a wrong type.
func as[To, From any](value From) To {
	return any(value).(To) //nolint:forcetypeassert // See above.
}
