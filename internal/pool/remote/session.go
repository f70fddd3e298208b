package remote

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const (
	// probeInterval bounds how long a cluster that has gone silent passes for one at rest.
	probeInterval = 15 * time.Second
	relistPause   = time.Second
)

// session is one unbroken spell of watching a cluster. An informer would hide an outage behind its
// retries, so a session ends at the first failure, and its view ends with it.
type session struct {
	*api
	// lifetime ends with the session, and fail ends it.
	lifetime context.Context
	fail     context.CancelCauseFunc
	changed  func(names []string)
	synced   func(*session)

	mu   sync.Mutex
	self *configv1.Infrastructure
	// stores gains an entry when a resource is first listed, or found dispensable.
	stores map[*resource]*store
	// latest is nil after a change.
	latest *pool.Cluster
}

// watch calls synced once it has seen everything, and changed from then on. It returns why it ended.
func watch(ctx context.Context, config *rest.Config, synced func(*session), changed func(names []string)) error {
	// A new client for each session leaves behind any connection that hangs.
	a, err := newAPI(config)
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(a.web.Transport)
	// Failures are reported in conditions. The reflectors would log each of them again.
	ctx, fail := context.WithCancelCause(logr.NewContext(ctx, logr.Discard()))
	defer fail(nil)
	s := &session{api: a, lifetime: ctx, fail: fail, changed: changed, synced: synced, stores: map[*resource]*store{}}
	if s.self, err = a.infrastructure(ctx); err != nil {
		return err
	}

	var following sync.WaitGroup
	for _, r := range resources {
		following.Go(func() { fail(s.follow(ctx, r)) })
	}
	fail(wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) { return false, s.probe(ctx) }))
	following.Wait()
	return context.Cause(ctx)
}

// do makes a request that ends with the session, and then returns why that ended.
func (s *session) do(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()
	err := request(ctx)
	if err != nil && s.lifetime.Err() != nil {
		return pool.AsProblem(context.Cause(s.lifetime), poolv1.ClusterUnreachableReason)
	}
	return err
}

func (s *session) probe(ctx context.Context) error {
	self, err := s.infrastructure(ctx)
	if err == nil && !equality.Semantic.DeepEqual(self.Status, s.self.Status) {
		s.update(nil, func() { s.self = self })
	}
	return err
}

func (s *session) follow(ctx context.Context, r *resource) error {
	for {
		verb, err := "list", s.listAndWatch(ctx, r)
		if failed, ok := errors.AsType[watchError](err); ok {
			verb, err = "watch", failed.cause
		}
		pause := relistPause
		switch {
		case r.dispensable(err):
			pause = probeInterval
			s.lack(r, s.explain(verb, r.kind(), err))
		case err != nil:
			return s.explain(verb, r.kind(), err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// listAndWatch returns nil if it is time to list afresh.
func (s *session) listAndWatch(ctx context.Context, r *resource) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := &meter{relist: stop, fail: func(err error) { s.fail(s.explain("watch", r.kind(), err)) }}
	reflector := cache.NewReflectorWithOptions(s.source(r), r.example, &store{session: s, resource: r}, cache.ReflectorOptions{})
	if err := reflector.ListAndWatchWithContext(m.into(ctx)); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *session) lack(r *resource, why *pool.Problem) {
	s.mu.Lock()
	known := s.stores[r] != nil && s.stores[r].lack != nil && *s.stores[r].lack == *why
	s.mu.Unlock()
	if !known {
		s.update(nil, func() { s.stores[r] = &store{lack: why} })
	}
}

// update makes a change under the lock, and tells of it.
func (s *session) update(names []string, change func()) {
	s.mu.Lock()
	before := len(s.stores)
	change()
	s.latest = nil
	after := len(s.stores)
	s.mu.Unlock()
	if before == len(resources) {
		s.changed(names)
	} else if after == len(resources) {
		s.synced(s)
	}
}

func (s *session) snapshot() *pool.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil {
		s.latest = &pool.Cluster{Infrastructure: s.self.Status}
		for _, r := range resources {
			for _, object := range s.stores[r].objects {
				s.latest.Add(object)
			}
			if why := s.stores[r].lack; why != nil {
				*r.lack(s.latest) = why
			}
		}
		s.latest.Sort()
	}
	return s.latest
}

// watchError hides its cause from the reflector, which would retry a refused connection for ever.
type watchError struct{ cause error }

func (watchError) Error() string { return "the watch failed" }

// plainLists keeps a reflector from streaming its lists, which older clusters cannot do.
type plainLists struct{}

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

func (s *session) source(r *resource) cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) { return s.list(ctx, r) },
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := s.kube.Watch(ctx, r.newList(), append([]client.ListOption{&client.ListOptions{Raw: &options}}, r.options...)...)
			if err != nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
				return nil, watchError{err}
			}
			return events, err
		},
	}, plainLists{})
}
