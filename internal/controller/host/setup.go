package host

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	concerned := handler.EnqueueRequestsFromMapFunc(r.ConcernedBy)
	changed := builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{}))
	watches := ctrl.NewControllerManagedBy(mgr).Named(r.Backend.Name+"-host").
		Watches(&infrav1.HostMaintenance{}, concerned, changed).
		Watches(r.Kind.New(), concerned, changed).
		Watches(&clusterv1.Machine{}, concerned, changed).
		WatchesRawSource(r.Source())
	for _, kind := range kinds.Of(r.Backend.Name, r.Kinds.Clusters) {
		watches = watches.Watches(kind.New(), concerned, changed)
	}
	return watches.Complete(r)
}

// ConcernedBy returns the maintenances that should look again after a change to an object.
func (r *Reconciler) ConcernedBy(ctx context.Context, object client.Object) (requests []ctrl.Request) {
	add := func(name string) {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
	}
	concerns := func(infrav1.HostMaintenanceSpec) bool { return true }
	switch object := object.(type) {
	case *clusterv1.Machine:
		// Its maintenance may be gone.
		if name := object.Annotations[infrav1.ReplacedForAnnotation]; name != "" && r.Kind.Is(object.Spec.InfrastructureRef) {
			add(name)
		}
		return requests
	case infrav1.Machine:
		// The end of any move may be another maintenance's turn.
		concerns = func(spec infrav1.HostMaintenanceSpec) bool {
			return kinds.HostOf(object) != "" && (kinds.HostOf(object) == spec.ID() || object.Binding().Claim.Move != nil)
		}
	case *infrav1.HostMaintenance:
		if object.Spec.Backend != r.Backend.Name {
			return nil
		}
		add(object.Name)
	case infrav1.Cluster:
	default:
		return nil
	}
	all, err := r.Kinds.Maintenances(ctx, r.Client)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the HostMaintenances")
	}
	for i := range all {
		if all[i].Spec.Backend == r.Backend.Name && concerns(all[i].Spec) {
			add(all[i].Name)
		}
	}
	return requests
}
