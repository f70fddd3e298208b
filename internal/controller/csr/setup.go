package csr

import (
	"context"
	"reflect"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/fields"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

const name = "kubelet-certificates"

// CacheOptions keep all other signers' requests out of the workload clusters' caches.
func CacheOptions() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&certificatesv1.CertificateSigningRequest{}: {Field: fields.OneTermEqualSelector("spec.signerName", certificatesv1.KubeletServingSignerName)},
	}
}

// SetupWithManager starts the controller. A watch lasts as long as the connection to its cluster.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, clusters clustercache.ClusterCache, options controller.Options) error {
	toCluster := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, machine client.Object) []ctrl.Request {
		if name := machine.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.GetNamespace(), Name: name}}}
		}
		return nil
	})
	watches := ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(options).
		For(&clusterv1.Cluster{}, builder.WithPredicates(
			predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{}))).
		Watches(&clusterv1.Machine{}, toCluster, builder.WithPredicates(
			scope.Changed(func(before, after *clusterv1.Machine) bool { return before.Status.NodeRef != after.Status.NodeRef }))).
		WatchesRawSource(clusters.GetClusterSource(name, func(_ context.Context, cluster client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(cluster)}}
		}))
	for _, kind := range r.Machines {
		watches = watches.Watches(kind.New(), toCluster, builder.WithPredicates(scope.Changed(func(before, after infrav1.Machine) bool {
			return !reflect.DeepEqual(addressesOf(before), addressesOf(after)) || !reflect.DeepEqual(before.GetLabels(), after.GetLabels()) ||
				before.SharedStatus().Phase != after.SharedStatus().Phase
		})))
	}
	built, err := watches.Build(r)
	r.Workloads = watchedWorkloads{clusters, built}
	return err
}

type watchedWorkloads struct {
	clustercache.ClusterCache
	controller controller.Controller
}

func (w watchedWorkloads) Watched(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	err := w.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name: name, Watcher: w.controller, Kind: &certificatesv1.CertificateSigningRequest{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: cluster}}
		}),
	}))
	if err != nil {
		return nil, err
	}
	return w.GetClient(ctx, cluster)
}
