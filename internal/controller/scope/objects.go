package scope

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Changed passes creations and deletions, and those updates for which matters is true.
func Changed[T client.Object](matters func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, isBefore := e.ObjectOld.(T)
		after, isAfter := e.ObjectNew.(T)
		return !isBefore || !isAfter || matters(before, after)
	}}
}

// OwnerMeta is as much of an object's metadata as Cluster API's helpers need to find its owner.
func OwnerMeta(object client.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), OwnerReferences: object.GetOwnerReferences()}
}

// Unhealthy reports whether a MachineHealthCheck has found a Machine so. Nothing else allows a reboot.
// The verdict on one that health checks skip is not kept current.
func Unhealthy(machine *clusterv1.Machine) bool {
	return conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) && !annotations.HasSkipRemediation(machine)
}
