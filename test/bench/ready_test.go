package bench_test

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readiness watches the objects of one kind.
type readiness[T client.Object] struct {
	b     *testing.B
	watch *cache.ListWatch
	ready func(T) bool
}

func watchReady[T client.Object](b *testing.B, kube client.WithWatch, empty client.ObjectList, ready func(T) bool) readiness[T] {
	b.Helper()
	return readiness[T]{b: b, ready: ready, watch: &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := empty.DeepCopyObject().(client.ObjectList)
			return list, kube.List(ctx, list, &client.ListOptions{Raw: &options})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return kube.Watch(ctx, empty, &client.ListOptions{Raw: &options})
		},
	}}
}

// after makes a change, and waits until so many objects are ready at once. Its nth result is how long
// it took until n+1 were.
func (r readiness[T]) after(wanted int, change func()) (times []time.Duration) {
	r.b.Helper()
	ctx, cancel := context.WithTimeout(r.b.Context(), patience)
	defer cancel()
	var (
		start time.Time
		kind  T
		ready = map[string]bool{}
	)
	synced := func(cache.Store) (bool, error) {
		start = time.Now()
		change()
		return false, nil
	}
	_, err := watchtools.UntilWithSync(ctx, r.watch, kind, synced, func(event watch.Event) (bool, error) {
		object := event.Object.(T)
		if delete(ready, object.GetName()); event.Type != watch.Deleted && r.ready(object) {
			ready[object.GetName()] = true
		}
		if len(ready) > len(times) {
			times = append(times, time.Since(start))
		}
		return len(ready) == wanted, nil
	})
	if err != nil {
		r.b.Fatalf("%d of %d became ready: %v", len(ready), wanted, err)
	}
	return times
}

func lastSeconds(times []time.Duration) float64 { return times[len(times)-1].Seconds() }
