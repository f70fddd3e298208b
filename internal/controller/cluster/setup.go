package cluster

import (
	"context"
	"reflect"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	watches := ctrl.NewControllerManagedBy(mgr).For(r.Kind.New()).WithOptions(options).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.infraOf), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.Source())
	for _, kind := range r.Kinds.Machines {
		watches = watches.Watches(kind.New(), handler.EnqueueRequestsFromMapFunc(r.concernedBy(kind.Name)), builder.WithPredicates(
			scope.Changed(func(before, after infrav1.Machine) bool {
				return !reflect.DeepEqual(memberOf(kind.Name, before), memberOf(kind.Name, after)) || kinds.HostOf(before) != kinds.HostOf(after)
			})))
	}
	return r.WatchMaintenances(watches, scope.All(r.Client, r.Kind)).Complete(r)
}

func (r *Reconciler) infraOf(_ context.Context, object client.Object) []ctrl.Request {
	cluster, ok := object.(*clusterv1.Cluster)
	if !ok || !r.Kind.Is(cluster.Spec.InfrastructureRef) {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.InfrastructureRef.Name}}}
}

// concernedBy maps a machine to the clusters whose endpoint leads to it, or may have to, and to one
// whose deletion it may hold up.
func (r *Reconciler) concernedBy(kind string) handler.MapFunc {
	return func(ctx context.Context, machine client.Object) []ctrl.Request {
		clusters, err := r.Kind.List(ctx, r.Client, client.InNamespace(machine.GetNamespace()))
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not find the cluster of a machine")
		}
		var requests []ctrl.Request
		for _, cluster := range clusters {
			claim := cluster.Binding().Claim
			listed := claim != nil && slices.Contains(claim.Members, infrav1.EndpointMember{Kind: kind, Name: machine.GetName()})
			sameCluster := cluster.GetLabels()[clusterv1.ClusterNameLabel] == machine.GetLabels()[clusterv1.ClusterNameLabel]
			if listed || sameCluster && (!cluster.GetDeletionTimestamp().IsZero() || !r.isWorker(ctx, machine)) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(cluster)})
			}
		}
		return requests
	}
}

// isWorker asks the Machine, because one made by hand does not pass its labels on.
func (r *Reconciler) isWorker(ctx context.Context, machine client.Object) bool {
	owner, _ := util.GetOwnerMachine(ctx, r.Client, scope.OwnerMeta(machine))
	return owner != nil && !util.IsControlPlaneMachine(owner)
}
