// Package reconciler reconciles RemoteMachinePools. It needs no Cluster API.
package reconciler

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/remote"
)

// Reconciler keeps each pool's MachineSets.
type Reconciler struct {
	Client client.Client
	// Live reads past the cache.
	Live                   client.Reader
	Events                 events.EventRecorder
	Namespace, WatchFilter string

	Clouds []pool.Cloud
	// AmbientCredentials lets a pool without a credentials Secret use the process's own identity.
	AmbientCredentials bool
	// Transport is for the clouds, and Proxy for the clusters.
	Transport func(*tls.Config) http.RoundTripper
	Proxy     func(*http.Request) (*url.URL, error)

	secrets      *secrets
	connections  *remote.Connections
	cloudQueries *cloudQueries
	// watchDeployments is called once Hive's kind is known to be served and readable.
	watchDeployments func() error
}

// referenceIndex finds pools by the kinds and names of what they refer to.
const referenceIndex = "references"

// SetupWithManager returns a function to call when the manager has stopped.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager, options controller.Options) (stop func(), err error) {
	r.secrets = newSecrets(r.Client, r.Live, r.Namespace)
	r.connections, r.cloudQueries = &remote.Connections{Proxy: r.Proxy}, newCloudQueries()
	wakeUps := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		wake := func(key types.NamespacedName) { queue.Add(ctrl.Request{NamespacedName: key}) }
		r.connections.Wake, r.cloudQueries.wake = wake, wake
		return nil
	})
	built, err := ctrl.NewControllerManagedBy(mgr).For(&poolv1.RemoteMachinePool{}).WithOptions(options).
		Watches(metadataOf(secretKind), r.referrers(secretKind)).WatchesRawSource(wakeUps).Build(r)
	r.watchDeployments = sync.OnceValue(func() error {
		return built.Watch(source.Kind[client.Object](mgr.GetCache(), metadataOf(deploymentKind), r.referrers(deploymentKind)))
	})
	stop = func() {
		r.cloudQueries.close()
		r.connections.Close()
	}
	return stop, errors.Join(err, r.secrets.setUp(mgr), mgr.GetFieldIndexer().IndexField(ctx, &poolv1.RemoteMachinePool{}, referenceIndex, references))
}

func references(object client.Object) []string {
	p, ok := object.(*poolv1.RemoteMachinePool)
	switch {
	case ok && p.Spec.Cluster != nil:
		names := []string{secretKind.Kind + "/" + p.Spec.Cluster.KubeconfigSecretRef.Name}
		if credentials := p.Spec.Cluster.CredentialsSecretRef; credentials != nil {
			names = append(names, secretKind.Kind+"/"+credentials.Name)
		}
		return names
	case ok && p.Spec.ClusterDeploymentRef != nil:
		// Which Secrets it needs is not in the pool.
		return []string{deploymentKind.Kind + "/" + p.Spec.ClusterDeploymentRef.Name, secretKind.Kind + "/"}
	default:
		return nil
	}
}

func (r *Reconciler) referrers(kind schema.GroupVersionKind) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var requests []ctrl.Request
		for _, name := range []string{object.GetName(), ""} {
			var pools poolv1.RemoteMachinePoolList
			if err := r.Client.List(ctx, &pools, client.InNamespace(object.GetNamespace()), client.MatchingFields{referenceIndex: kind.Kind + "/" + name}, client.UnsafeDisableDeepCopy); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot find the pools that refer to an object", kind.Kind, client.ObjectKeyFromObject(object))
			}
			for _, p := range pools.Items {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&p)})
			}
		}
		return requests
	})
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}
