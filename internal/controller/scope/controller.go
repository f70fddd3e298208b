// Package scope is what the machine and cluster controllers share: recording claims and calls,
// reaching the back end through an account, keeping hands off, and backing off.
package scope

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// Environment is what all controllers of one back end work with.
type Environment struct {
	// Client reads from the cache.
	Client client.Client
	// Live reads from the API server.
	Live client.Reader
	// Everywhere reads from all namespaces, also when the manager watches only one.
	Everywhere client.Reader
	Events     events.EventRecorder
	Random     rand.Source
	Kinds      kinds.All
	// WatchFilter, if set, is the value of the watch-filter label on the objects to reconcile.
	WatchFilter string

	Backend     driver.Backend
	Accounts    *account.Pool
	Credentials *credentials.Store
	// SettleTime is how long an unanswered call may still take effect.
	SettleTime time.Duration
}

// Controller is the part of a reconciler that outlives a reconcile. Nothing in it is needed for safety,
// so a restart loses nothing.
type Controller struct {
	Environment

	mu       sync.Mutex
	enqueue  func(ctrl.Request)
	backoffs map[client.ObjectKey]backoff
	writes   map[client.ObjectKey]ownWrite
}

// NewController returns a controller whose objects are woken through OnWake or Source.
func NewController(environment Environment) *Controller {
	return &Controller{Environment: environment, backoffs: map[client.ObjectKey]backoff{}, writes: map[client.ObjectKey]ownWrite{}}
}

// OnWake says how to have an object reconciled. enqueue must not block.
func (c *Controller) OnWake(enqueue func(ctrl.Request)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enqueue = enqueue
}

// Source feeds wake-ups from accounts and Secrets into a work queue.
func (c *Controller) Source() source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		c.OnWake(queue.Add)
		return nil
	})
}

// Load reads an object, and reports whether it is this manager's to reconcile.
func (c *Controller) Load(ctx context.Context, key client.ObjectKey, object client.Object) (bool, error) {
	switch err := c.Client.Get(ctx, key, object); {
	case apierrors.IsNotFound(err):
		c.forget(key)
		return false, nil
	case err != nil:
		return false, err
	}
	// `clusterctl move` deletes the source's objects while their instances live on.
	_, moved := object.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]
	if moved || (c.WatchFilter != "" && !labels.HasWatchLabel(object, c.WatchFilter)) {
		c.forget(key)
		return false, nil
	}
	return true, nil
}

// Cluster returns the named Cluster, or nil if there is none.
func (c *Controller) Cluster(ctx context.Context, key client.ObjectKey) (*clusterv1.Cluster, error) {
	if key.Name == "" {
		return nil, nil
	}
	cluster := &clusterv1.Cluster{}
	if err := c.Client.Get(ctx, key, cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}

// InfraCluster returns a Cluster's infrastructure, or nil if that is missing or another provider's.
// own is true if its kind is of this back end.
func (c *Controller) InfraCluster(ctx context.Context, cluster *clusterv1.Cluster) (infra infrav1.Cluster, own bool, err error) {
	if cluster == nil {
		return nil, false, nil
	}
	kind, known := kinds.Find(c.Kinds.Clusters, cluster.Spec.InfrastructureRef)
	if !known {
		return nil, false, nil
	}
	infra, own = kind.New(), kind.Backend == c.Backend.Name
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.InfrastructureRef.Name}, infra); err != nil {
		return nil, own, client.IgnoreNotFound(err)
	}
	return infra, own, nil
}

// NoInfraCluster is the error of an object that would take its credentials from a missing one.
func NoInfraCluster(cluster *clusterv1.Cluster) error {
	ref := cluster.Spec.InfrastructureRef
	return driver.Errorf(driver.Misconfigured, "%s %s does not exist, and Nodeyard needs it to find the credentials: create it, or set credentialsRef", ref.Kind, ref.Name)
}

func (c *Controller) forget(key client.ObjectKey) {
	c.Accounts.Leave(subscriber{c, key})
	c.Credentials.Forget(subscriber{c, key})
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.backoffs, key)
	delete(c.writes, key)
}

// Subscriber stands for an object that reaches an account without a Scope. Load forgets it once the object is gone.
func (c *Controller) Subscriber(key client.ObjectKey) account.Subscriber { return subscriber{c, key} }

type subscriber struct {
	controller *Controller
	key        client.ObjectKey
}

func (s subscriber) Wake() {
	s.controller.mu.Lock()
	enqueue := s.controller.enqueue
	s.controller.mu.Unlock()
	enqueue(ctrl.Request{NamespacedName: s.key})
}
