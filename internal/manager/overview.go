package manager

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// The metrics say whether each MachineDeployment has room, and how full the in-cluster IPAM provider's pools are.
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=list;watch
// +kubebuilder:rbac:groups=ipam.cluster.x-k8s.io,resources=inclusterippools;globalinclusterippools,verbs=get

func (c *Controllers) setUpOverview(mgr ctrl.Manager, o *Options) error {
	// That address turns the metrics off.
	if o.Diagnostics.DiagnosticsAddress == "0" {
		return nil
	}
	return c.Overview(o, overview.FindWith(mgr.GetAPIReader(), mgr.GetRESTMapper())).SetupWithManager(mgr)
}

// Overview returns the metrics of hosts and capacity, which read what the controllers read.
func (c *Controllers) Overview(o *Options, find overview.Find) *overview.Collector {
	figures := &overview.Collector{Accounts: map[string]*account.Pool{}}
	source := overview.Source{Find: find, Namespace: o.Namespace, Backends: map[string]driver.Backend{}}
	all := kinds.All{NoMaintenances: true}
	for _, b := range c.Backends {
		own := b.Machines.Environment
		figures.Accounts[b.Name], source.Backends[b.Name] = b.Accounts, own.Backend
		source.Reader, source.Everywhere, all.Machines, all.Clusters = own.Client, own.Everywhere, own.Kinds.Machines, own.Kinds.Clusters
		// Each back end knows only whether the kinds that it uses are installed.
		all.Templates, all.Images = append(all.Templates, ofBackend(b.Name, own.Kinds.Templates)...), append(all.Images, ofBackend(b.Name, own.Kinds.Images)...)
		all.NoMaintenances, all.NoKeptHosts = all.NoMaintenances && own.Kinds.NoMaintenances, own.Kinds.NoKeptHosts
	}
	if o.WatchFilter != "" {
		source.Shows = func(cluster *clusterv1.Cluster) bool { return labels.HasWatchLabel(cluster, o.WatchFilter) }
	}
	figures.Source, figures.Source.Kinds = source, all
	return figures
}

func ofBackend[T client.Object](name string, among []kinds.Kind[T]) []kinds.Kind[T] {
	return slices.DeleteFunc(slices.Clone(among), func(kind kinds.Kind[T]) bool { return kind.Backend != name })
}
