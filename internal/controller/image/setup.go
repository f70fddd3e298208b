package image

import (
	"context"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	watches := ctrl.NewControllerManagedBy(mgr).For(r.Kind.New()).WithOptions(options).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.beside), builder.WithPredicates(
			scope.Changed(func(before, after *clusterv1.Cluster) bool {
				return ptr.Deref(before.Spec.Paused, false) != ptr.Deref(after.Spec.Paused, false)
			}))).
		WatchesRawSource(r.Source())
	for _, kind := range r.userKinds() {
		watches = watches.Watches(kind.New(), handler.EnqueueRequestsFromMapFunc(NamedBy), builder.WithPredicates(
			scope.Changed(func(before, after client.Object) bool {
				wasImage, wasHost := useOf(before)
				image, host := useOf(after)
				return image != wasImage || host != wasHost
			})))
	}
	return r.WatchMaintenances(watches, scope.All(r.Client, r.Kind)).Complete(r)
}

// NamedBy returns the image that a machine or a machine template names, if any.
func NamedBy(_ context.Context, user client.Object) []ctrl.Request {
	if image, _ := useOf(user); image != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: user.GetNamespace(), Name: image}}}
	}
	return nil
}

func (r *Reconciler) beside(ctx context.Context, cluster client.Object) []ctrl.Request {
	images, err := r.Kind.List(ctx, r.Client, client.InNamespace(cluster.GetNamespace()))
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the images of a Cluster's namespace")
	}
	requests := make([]ctrl.Request, len(images))
	for i, image := range images {
		requests[i].NamespacedName = client.ObjectKeyFromObject(image)
	}
	return requests
}
