package scope

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// ClosedHosts returns those of the server that Connect has found.
func (s *Scope) ClosedHosts(ctx context.Context) (driver.ClosedHosts, error) {
	all, err := s.Kinds.Maintenances(ctx, s.Client)
	return all.Closed(s.Backend.Name, s.Server()), err
}

// WatchMaintenances wakes the concerned objects when a host of this back end is closed or opened, or its mode changes.
func (c *Controller) WatchMaintenances(watches *builder.Builder, concerned handler.MapFunc) *builder.Builder {
	if c.Kinds.NoMaintenances {
		return watches
	}
	own := predicate.NewPredicateFuncs(func(object client.Object) bool {
		maintenance, is := object.(*infrav1.HostMaintenance)
		return is && maintenance.Spec.Backend == c.Backend.Name
	})
	return watches.Watches(&infrav1.HostMaintenance{}, handler.EnqueueRequestsFromMapFunc(concerned), builder.WithPredicates(own, predicate.GenerationChangedPredicate{}))
}

// All maps anything to every object of a kind.
func All[T client.Object](reader client.Reader, kind kinds.Kind[T]) handler.MapFunc {
	return func(ctx context.Context, _ client.Object) []ctrl.Request {
		objects, err := kind.List(ctx, reader)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not find the objects to wake")
		}
		requests := make([]ctrl.Request, len(objects))
		for i, object := range objects {
			requests[i].NamespacedName = client.ObjectKeyFromObject(object)
		}
		return requests
	}
}
