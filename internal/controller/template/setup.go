package template

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	watches := ctrl.NewControllerManagedBy(mgr).For(r.Kind.New()).WithOptions(options).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.usedBy), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.Source())
	return r.WatchMaintenances(watches, scope.All(r.Client, r.Kind)).Complete(r)
}

func (r *Reconciler) usedBy(ctx context.Context, cluster client.Object) []ctrl.Request {
	templates, err := r.Kind.List(ctx, r.Client, client.InNamespace(cluster.GetNamespace()))
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the machine templates of a Cluster")
	}
	var requests []ctrl.Request
	for _, template := range templates {
		if clusterName(template) == cluster.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(template)})
		}
	}
	return requests
}
