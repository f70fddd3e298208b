package world

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// quickReads answers from the tracker with deep copies. The fake client goes through JSON, which
// would be a third of a test's time.
func quickReads(inner client.WithWatch, tracker clienttesting.ObjectTracker) client.WithWatch {
	return interceptor.NewClient(inner, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
			kind, err := c.GroupVersionKindFor(into)
			if _, partial := into.(*metav1.PartialObjectMetadata); partial || err != nil {
				return c.Get(ctx, key, into, options...)
			}
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			object, err := tracker.Get(resource, key.Namespace, key.Name)
			if err == nil {
				reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
			}
			return err
		},
		List: func(_ context.Context, c client.WithWatch, into client.ObjectList, options ...client.ListOption) error {
			kind, err := c.GroupVersionKindFor(into)
			if err != nil {
				return err
			}
			kind.Kind = strings.TrimSuffix(kind.Kind, "List")
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			asked := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(options)
			list, err := tracker.List(resource, kind, asked.Namespace)
			if err != nil {
				return err
			}
			items, err := meta.ExtractList(list)
			if err != nil {
				return err
			}
			return meta.SetList(into, slices.DeleteFunc(items, func(item runtime.Object) bool {
				object, ok := item.(client.Object)
				return !ok || !asked.LabelSelector.Matches(labels.Set(object.GetLabels()))
			}))
		},
	})
}
