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
	"github.com/nodeyard/nodeyard/internal/backend/hivelocity"
	"github.com/nodeyard/nodeyard/internal/backend/kubemark"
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
		Machine: machineKind[infrav1.MaasMachine, infrav1.MaasMachineList]("MaasMachine",
			func(m *infrav1.MaasMachine, _ *infrav1.MaasCluster) infrav1.MaasMachineSettings {
				return m.Spec.MaasMachineSettings
			}),
		Cluster: clusterKind[infrav1.MaasCluster, infrav1.MaasClusterList]("MaasCluster",
			func(c *infrav1.MaasCluster, _ *infrav1.MaasMachine) infrav1.MaasClusterSettings {
				return c.Spec.MaasClusterSettings
			}),
	},
	{
		Backend: proxmox.Backend,
		Machine: machineKind[infrav1.ProxmoxMachine, infrav1.ProxmoxMachineList]("ProxmoxMachine", proxmox.SettingsOf),
		Cluster: clusterKind[infrav1.ProxmoxCluster, infrav1.ProxmoxClusterList]("ProxmoxCluster",
			func(c *infrav1.ProxmoxCluster, _ *infrav1.ProxmoxMachine) infrav1.ProxmoxClusterSettings {
				return c.Spec.ProxmoxClusterSettings
			}),
	},
	{
		Backend:   hivelocity.New(hivelocity.Options{}),
		configure: func(o *Options) backend.Backend { return hivelocity.New(o.Hivelocity) },
		Machine:   machineKind[infrav1.HivelocityMachine, infrav1.HivelocityMachineList]("HivelocityMachine", hivelocity.SettingsOf),
		Cluster:   clusterKind[infrav1.HivelocityCluster, infrav1.HivelocityClusterList]("HivelocityCluster", hivelocity.ClusterSettingsOf),
	},
	{
		Backend:   kubemark.New(kubemark.Options{}),
		configure: func(o *Options) backend.Backend { return kubemark.New(o.Kubemark) },
		Machine: machineKind[infrav1.KubemarkMachine, infrav1.KubemarkMachineList]("KubemarkMachine",
			func(m *infrav1.KubemarkMachine, _ *struct{}) infrav1.KubemarkMachineSettings {
				return m.Spec.KubemarkMachineSettings
			}),
	},
}

// Backend ties a driver to its kinds.
type Backend struct {
	backend.Backend
	// configure is nil for a back end that has no flags of its own.
	configure func(*Options) backend.Backend
	Machine   MachineKind
	// Cluster is nil for a back end whose machines only join others' clusters.
	Cluster *ClusterKind
}

// Driver returns the back end as the options shape it.
func (b Backend) Driver(o *Options) backend.Backend {
	if b.configure == nil {
		return b.Backend
	}
	return b.configure(o)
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
		machine := b.Machine.Kind
		machine.Backend = b.Name
		all.Machines = append(all.Machines, machine)
		if b.Cluster != nil {
			cluster := b.Cluster.Kind
			cluster.Backend = b.Name
			all.Clusters = append(all.Clusters, cluster)
		}
	}
	return all
}

// machineKind takes a function that makes the driver's settings. Its cluster is nil unless it is of this back end.
func machineKind[Object, List, Cluster, Settings any](name string, settings func(*Object, *Cluster) Settings) MachineKind {
	kind := newKind[infrav1.Machine, Object, List](name)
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

// clusterKind's function is given a machine only while an instance is picked for the endpoint.
func clusterKind[Object, List, Machine, Settings any](name string, settings func(*Object, *Machine) Settings) *ClusterKind {
	kind := newKind[infrav1.Cluster, Object, List](name)
	return &ClusterKind{kind, func(c *lifecycle.Controller, addresses *address.Allocator, probe cluster.Probe) ClusterReconciler {
		return &cluster.Reconciler[Settings]{
			Controller: c, Kind: kind, Addresses: addresses, Probe: probe,
			Settings: func(c infrav1.Cluster, m infrav1.Machine) Settings {
				if m == nil {
					return settings(as[*Object](c), nil)
				}
				return settings(as[*Object](c), as[*Machine](m))
			},
		}
	}}
}

func newKind[T infrav1.Object, Object, List any](name string) kinds.Kind[T] {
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
