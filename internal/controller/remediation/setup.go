package remediation

import (
	"context"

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
)

// SetupWithManager starts the controller of one kind. A remediation has its Machine's name.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, kind kinds.Kind[infrav1.Remediation], options controller.Options) error {
	inCluster, err := util.ClusterToTypedObjectsMapper(r.Client, kind.NewList(), mgr.GetScheme())
	if err != nil {
		return err
	}
	// Most Machines have no remediation, and need no reconcile.
	existing := func(ctx context.Context, namespace, name string) []ctrl.Request {
		key := client.ObjectKey{Namespace: namespace, Name: name}
		if r.Client.Get(ctx, key, kind.New()) != nil {
			return nil
		}
		return []ctrl.Request{{NamespacedName: key}}
	}
	watches := ctrl.NewControllerManagedBy(mgr).For(kind.New()).WithOptions(options).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(inCluster), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, machine client.Object) []ctrl.Request {
			return existing(ctx, machine.GetNamespace(), machine.GetName())
		})).
		Watches(&clusterv1.MachineHealthCheck{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, check client.Object) (requests []ctrl.Request) {
			// Its selector may have let go of a Machine, so it does not tell whom to wake.
			all, err := kind.List(ctx, r.Client, client.InNamespace(check.GetNamespace()))
			if err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Could not find the remediations of a MachineHealthCheck", "MachineHealthCheck", client.ObjectKeyFromObject(check))
			}
			for _, remediation := range all {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(remediation)})
			}
			return requests
		}))
	for _, machines := range r.Machines {
		watches = watches.Watches(machines.New(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, infra client.Object) []ctrl.Request {
			for _, owner := range infra.GetOwnerReferences() {
				if owner.Kind == "Machine" {
					return existing(ctx, infra.GetNamespace(), owner.Name)
				}
			}
			return nil
		}))
	}
	return watches.Complete(r.For(kind))
}
