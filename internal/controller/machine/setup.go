package machine

import (
	"context"
	"reflect"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// SetupWithManager starts the controller, and connects it to the workload clusters' Nodes.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager, clusters clustercache.ClusterCache, options controller.Options) error {
	inCluster, err := util.ClusterToTypedObjectsMapper(r.Client, r.Kind.NewList(), mgr.GetScheme())
	if err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, r.Kind.New(), nodeIndex, nodeKeysOfMachine); err != nil {
		return err
	}
	watches := ctrl.NewControllerManagedBy(mgr).For(r.Kind.New()).WithOptions(options).
		Watches(&clusterv1.Machine{},
			handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind(r.Kind.Name))),
			builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{},
				scope.Changed(func(before, after *clusterv1.Machine) bool {
					return scope.Unhealthy(before) != scope.Unhealthy(after)
				})))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(inCluster),
			builder.WithPredicates(predicate.Or[client.Object](predicates.ClusterPausedTransitionsOrInfrastructureProvisioned(mgr.GetScheme(), mgr.GetLogger()),
				predicate.Funcs{
					CreateFunc: func(event.CreateEvent) bool { return false }, DeleteFunc: func(event.DeleteEvent) bool { return false },
					UpdateFunc: func(e event.UpdateEvent) bool {
						return e.ObjectOld.GetAnnotations()[infrav1.CloudControllerAnnotation] != e.ObjectNew.GetAnnotations()[infrav1.CloudControllerAnnotation]
					},
				}))).
		WatchesRawSource(clusters.GetClusterSource(r.Kind.Name, inCluster)).
		WatchesRawSource(r.Source())
	for _, kind := range r.Kinds.Clusters {
		watches = watches.Watches(kind.New(), handler.EnqueueRequestsFromMapFunc(r.inInfraCluster), builder.WithPredicates(
			scope.Changed(func(before, after infrav1.Cluster) bool {
				return before.GetGeneration() != after.GetGeneration() || !reflect.DeepEqual(before.SharedStatus().Attached, after.SharedStatus().Attached)
			})))
	}
	if r.Backend.StaticAddresses() {
		watches = watches.Owns(&ipamv1.IPAddressClaim{})
	}
	built, err := r.WatchMaintenances(watches, r.unprovisioned).Build(r)
	r.Workloads = &watchedWorkloads{reconciler: r, clusters: clusters, controller: built}
	return err
}

func (r *Reconciler) inInfraCluster(ctx context.Context, infraCluster client.Object) []ctrl.Request {
	key := client.ObjectKey{Namespace: infraCluster.GetNamespace(), Name: infraCluster.GetLabels()[clusterv1.ClusterNameLabel]}
	return r.requests(ctx, key, func(infrav1.Machine) bool { return true })
}

// requests names those of a Cluster's machines that match.
func (r *Reconciler) requests(ctx context.Context, cluster client.ObjectKey, match func(infrav1.Machine) bool, among ...client.ListOption) []ctrl.Request {
	machines, err := r.Kind.List(ctx, r.Client, append(among, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})...)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the machines of a Cluster", "Cluster", cluster)
	}
	var requests []ctrl.Request
	for _, machine := range machines {
		if match(machine) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(machine)})
		}
	}
	return requests
}
