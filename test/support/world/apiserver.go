package world

import (
	"errors"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/test/support/memapi"
)

// CacheLag is how far the manager's cache is behind at first.
const CacheLag = 50 * time.Millisecond

var sharedScheme = sync.OnceValues(manager.NewScheme)

// apiServer is the management cluster's store, and the manager's cache of it, which lags.
type apiServer struct {
	store, cached *memapi.Store
	cache         client.Reader
	// fed tells the feeder of a new change.
	fed chan struct{}

	mu          sync.Mutex
	lag         time.Duration
	changes     []change
	terminating string
}

type change struct {
	memapi.Change
	due time.Time
}

// scheme has the target's kinds, also if the manager does not list that back end.
func (w *World) scheme() *runtime.Scheme {
	entry := w.target.Backend()
	scheme, err := sharedScheme()
	w.Must(err)
	if !scheme.Recognizes(infrav1.GroupVersion.WithKind(entry.Machine.Name)) {
		scheme, err = manager.NewScheme()
		w.Must(err)
		entry.AddToScheme(scheme)
	}
	return scheme
}

func (w *World) startAPIServers() {
	scheme := w.scheme()
	a := &apiServer{cached: &memapi.Store{Scheme: scheme}, lag: CacheLag, fed: make(chan struct{}, 1)}
	a.store = &memapi.Store{Scheme: scheme, HasStatus: hasStatus, Admit: a.admit, Changed: func(c memapi.Change) {
		if machine, is := c.Object.(infrav1.Machine); is {
			w.noteClaim(machine)
		} else if host, is := c.Object.(*infrav1.KeptHost); is {
			w.noteKept(host)
		}
		a.queue(c)
		w.Nudge()
	}}
	a.cache = memapi.NewClient(a.cached, a.store, nil)
	w.api, w.Kube = a, memapi.NewClient(a.store, a.store, nil)
	w.pending.Go(w.feedCache)

	index := clustercache.NodeProviderIDIndex
	workload := &memapi.Store{
		Scheme: scheme, HasStatus: hasStatus, Indexes: map[string]client.IndexerFunc{index.Field: index.ExtractValue, "spec.nodeName": nodeNameOf},
		Changed: func(c memapi.Change) { w.notify(c.Object) },
	}
	w.Workload = memapi.NewClient(workload, workload, nil)
}

// hasStatus leaves out what only the tests write, so that they need one request for it.
func hasStatus(object client.Object) bool {
	switch object.(type) {
	case infrav1.Object, infrav1.MachineTemplate, infrav1.Remediation, *infrav1.HostMaintenance, *clusterv1.Machine, *corev1.Node:
		return true
	default:
		return false
	}
}

func nodeNameOf(object client.Object) []string {
	pod, _ := object.(*corev1.Pod)
	return []string{pod.Spec.NodeName}
}

// Terminate has a namespace refuse new objects, as one does that is being deleted.
func (w *World) Terminate(namespace string) {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	w.api.terminating = namespace
}

func (a *apiServer) admit(object client.Object) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.terminating != "" && object.GetNamespace() == a.terminating {
		return apierrors.NewForbidden(schema.GroupResource{}, object.GetName(), errors.New("the namespace is being terminated"))
	}
	return nil
}

// SetCacheLag sets how far the manager's cache is behind.
func (w *World) SetCacheLag(lag time.Duration) {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	w.api.lag = lag
}

func (a *apiServer) queue(c memapi.Change) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.changes = append(a.changes, change{c, time.Now().Add(a.lag)})
	signal(a.fed)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (w *World) feedCache() {
	for w.ctx.Err() == nil {
		fed, next := w.api.feedDue(time.Now())
		for _, object := range fed {
			w.notify(object)
		}
		select {
		case <-w.ctx.Done():
		case <-w.api.fed:
		case <-next:
		}
	}
}

// feedDue brings the cache up to a time. It returns what changed, and when there is more to do.
func (a *apiServer) feedDue(now time.Time) (fed []client.Object, next <-chan time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for ; len(a.changes) > 0; a.changes = a.changes[1:] {
		if a.changes[0].due.After(now) {
			return fed, time.After(time.Until(a.changes[0].due))
		}
		a.cached.Apply(a.changes[0].Change)
		fed = append(fed, a.changes[0].Object)
	}
	return fed, nil
}

// Objects returns all that the management cluster holds. They must not be changed.
func (w *World) Objects() []client.Object { return w.api.store.All() }

// RestoreFrom puts a new management cluster in the place of this one, with copies of some Objects, as
// a move or a restore does. They get new UIDs, and no status. The manager is left stopped.
func (w *World) RestoreFrom(backup []client.Object) {
	w.T.Helper()
	w.StopManager()
	for _, object := range w.Objects() {
		w.api.store.Apply(memapi.Change{Object: object, Deleted: true})
	}
	for _, saved := range backup {
		object, _ := saved.DeepCopyObject().(client.Object)
		if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
			status.SetZero()
		}
		if w.Must(w.Kube.Create(w.ctx, object)); saved.GetDeletionTimestamp() != nil {
			w.Must(w.Kube.Delete(w.ctx, object))
		}
	}
	// No cache of the new cluster shows the old one.
	w.api.feedDue(time.Now().Add(patience))
}
