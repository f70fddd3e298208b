package machine

import (
	"context"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// nodeIndex has all by which a machine's Node may be known, so that a Node's event does not read every machine.
const nodeIndex = "nodeyard.io/node"

func nodeKeysOfMachine(object client.Object) []string {
	machine, ok := object.(infrav1.Machine)
	if !ok || machine.Binding().ProviderID == "" {
		return nil
	}
	keys := []string{strings.ToLower(machine.Binding().ProviderID)}
	for _, address := range machine.SharedStatus().Addresses {
		keys = append(keys, strings.ToLower(address.Address))
	}
	return keys
}

// machinesOf names the machines whose Node this may be, some of them more than once.
func (r *Reconciler) machinesOf(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) (requests []ctrl.Request) {
	keys := []string{node.Spec.ProviderID, node.Name}
	for _, address := range node.Status.Addresses {
		keys = append(keys, address.Address)
	}
	for _, key := range keys {
		requests = append(requests, r.requests(ctx, cluster, func(machine infrav1.Machine) bool {
			status := machine.SharedStatus()
			return machine.Binding().ProviderID == node.Spec.ProviderID || sharesName(node, status) || sharesAddress(node, status)
		}, client.MatchingFields{nodeIndex: strings.ToLower(key)})...)
	}
	return requests
}

// watchedWorkloads starts to watch a cluster's Nodes when it is first asked for.
type watchedWorkloads struct {
	reconciler *Reconciler
	clusters   clustercache.ClusterCache
	controller controller.Controller
}

func (w *watchedWorkloads) Client(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	toMachines := func(ctx context.Context, object client.Object) []ctrl.Request {
		if node, ok := object.(*corev1.Node); ok {
			return w.reconciler.machinesOf(ctx, cluster, node)
		}
		return nil
	}
	err := w.clusters.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name: w.reconciler.Kind.Name + "-nodes", Watcher: w.controller, Kind: &corev1.Node{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(toMachines),
		// Heartbeats change the status all the time, and are of no interest here.
		Predicates: []predicate.Predicate{scope.Changed(func(before, after *corev1.Node) bool {
			return !reflect.DeepEqual(before.Spec, after.Spec) || !reflect.DeepEqual(before.Labels, after.Labels) ||
				!reflect.DeepEqual(before.Status.Addresses, after.Status.Addresses)
		})},
	}))
	if err == nil && w.reconciler.Backend.CSIDriver.Name != "" {
		err = w.watchCSIDriver(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	return w.clusters.GetClient(ctx, cluster)
}

// watchCSIDriver wakes a cluster's machines when the back end's CSI driver comes or goes.
func (w *watchedWorkloads) watchCSIDriver(ctx context.Context, cluster client.ObjectKey) error {
	return w.clusters.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name: w.reconciler.Kind.Name + "-csi-driver", Watcher: w.controller, Kind: &storagev1.CSIDriver{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			if object.GetName() != w.reconciler.Backend.CSIDriver.Name {
				return nil
			}
			return w.reconciler.requests(ctx, cluster, func(infrav1.Machine) bool { return true })
		}),
		Predicates: []predicate.Predicate{scope.Changed(func(_, _ *storagev1.CSIDriver) bool { return false })},
	}))
}

func (w *watchedWorkloads) GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	return w.clusters.GetUncachedClient(ctx, cluster)
}
