package world

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// apiServer is an in-memory store with generations, and a cache of it that lags.
type apiServer struct {
	store client.WithWatch
	cache client.WithWatch
	// cached is the cache's content, in which objects keep the store's resource versions.
	cached clienttesting.ObjectTracker

	mu          sync.Mutex
	lag         time.Duration
	changes     chan change
	terminating string
}

type change struct {
	object  client.Object
	deleted bool
	due     time.Time
}

func (w *World) startAPIServers() {
	scheme, err := manager.NewScheme()
	w.Must(err)
	build := func() (*fake.ClientBuilder, clienttesting.ObjectTracker) {
		tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
		return fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker), tracker
	}
	store, stored := build()
	cache, cached := build()
	backend := w.Rig.Backend()
	if store.WithStatusSubresource(backend.Machine.New(), backend.Machine.Template.New(), &infrav1.RebootRemediation{}, &clusterv1.Machine{}); backend.Cluster != nil {
		store.WithStatusSubresource(backend.Cluster.New())
	}
	w.api = &apiServer{
		store: quickReads(store.Build(), stored),
		cache: quickReads(cache.Build(), cached), cached: cached,
		lag: 50 * time.Millisecond, changes: make(chan change, 1<<14),
	}
	w.Kube = intercept(w.api.store, w.api.write)
	w.pending.Go(w.feedCache)

	workload, _ := build()
	index := clustercache.NodeProviderIDIndex
	w.Workload = intercept(workload.WithIndex(index.Object, index.Field, index.ExtractValue).
		WithIndex(&corev1.Pod{}, "spec.nodeName", nodeNameOf).Build(),
		func(_ context.Context, verb string, object client.Object, write func() error) error {
			if verb == "create" {
				object.SetCreationTimestamp(metav1.Now())
			}
			defer w.notify(object)
			return write()
		})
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

// SetCacheLag sets how far the manager's cache is behind.
func (w *World) SetCacheLag(lag time.Duration) {
	w.api.mu.Lock()
	defer w.api.mu.Unlock()
	w.api.lag = lag
}

// intercept leads every write through around.
func intercept(inner client.WithWatch, around func(ctx context.Context, verb string, object client.Object, write func() error) error) client.WithWatch {
	return interceptor.NewClient(inner, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return around(ctx, "create", o, func() error { return c.Create(ctx, o, options...) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			return around(ctx, "update", o, func() error { return c.Update(ctx, o, options...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			o = whole(o)
			return around(ctx, "delete", o, func() error { return c.Delete(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			data, err := patch.Data(o)
			if err != nil {
				return err
			}
			o = whole(o)
			return around(ctx, "patch", o, func() error { return c.Patch(ctx, o, client.RawPatch(patch.Type(), data), options...) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, name string, o client.Object, options ...client.SubResourceUpdateOption) error {
			return around(ctx, name, o, func() error { return c.SubResource(name).Update(ctx, o, options...) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, name string, o client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
			return around(ctx, name, o, func() error { return c.SubResource(name).Patch(ctx, o, patch, options...) })
		},
	})
}

// whole stands in for a Secret of which the manager has only the metadata.
func whole(object client.Object) client.Object {
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		return &corev1.Secret{ObjectMeta: partial.ObjectMeta}
	}
	return object
}

// write adds what the fake client lacks: generations, and a stream of changes.
func (a *apiServer) write(ctx context.Context, verb string, object client.Object, write func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if verb == "create" && a.terminating != "" && object.GetNamespace() == a.terminating {
		return apierrors.NewForbidden(schema.GroupResource{}, object.GetName(), errors.New("the namespace is being terminated"))
	}
	before, after := blank(object), blank(object)
	_ = a.store.Get(ctx, client.ObjectKeyFromObject(object), before)
	if before.GetName() == "" {
		object.SetCreationTimestamp(metav1.Now())
	}
	writeErr := write()
	switch err := a.store.Get(ctx, client.ObjectKeyFromObject(object), after); {
	case apierrors.IsNotFound(err) && before.GetName() != "":
		a.changes <- change{before, true, time.Now().Add(a.lag)}
		return client.IgnoreNotFound(writeErr)
	case writeErr != nil:
		return writeErr
	case err != nil:
		return err
	}
	if !equality.Semantic.DeepEqual(spec(before), spec(after)) || !before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) {
		after.SetGeneration(before.GetGeneration() + 1)
		if err := a.store.Update(ctx, after); err != nil {
			return err
		}
		object.SetGeneration(after.GetGeneration())
		object.SetResourceVersion(after.GetResourceVersion())
	}
	a.changes <- change{after, false, time.Now().Add(a.lag)}
	return nil
}

func blank(like client.Object) client.Object {
	object, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(like).Elem()))
	return object
}

func spec(object runtime.Object) any {
	if field := reflect.ValueOf(object).Elem().FieldByName("Spec"); field.IsValid() {
		return field.Interface()
	}
	return nil
}

func (w *World) feedCache() {
	for {
		var next change
		select {
		case <-w.ctx.Done():
			return
		case next = <-w.api.changes:
		}
		time.Sleep(time.Until(next.due))
		kind, _ := w.api.store.GroupVersionKindFor(next.object)
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		var err error
		if next.deleted {
			err = w.api.cached.Delete(resource, next.object.GetNamespace(), next.object.GetName())
		} else if err = w.api.cached.Update(resource, next.object, next.object.GetNamespace()); apierrors.IsNotFound(err) {
			err = w.api.cached.Add(next.object)
		}
		if err != nil {
			w.T.Errorf("feeding the cache: %v", err)
		}
		w.notify(next.object)
	}
}
