package status

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// snapshot lists each kind once, however often it is asked. It heeds no option but the namespace, and its lists share their items.
type snapshot struct {
	client.Reader
	lists sync.Map
}

type listKey struct {
	kind      reflect.Type
	namespace string
}

func (s *snapshot) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	namespace := (&client.ListOptions{}).ApplyOptions(options).Namespace
	stored, _ := s.lists.LoadOrStore(listKey{reflect.TypeOf(into), namespace}, sync.OnceValues(func() (client.ObjectList, error) {
		list, _ := into.DeepCopyObject().(client.ObjectList)
		return list, s.Reader.List(ctx, list, client.InNamespace(namespace))
	}))
	read, _ := stored.(func() (client.ObjectList, error))
	list, err := read()
	if err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(list).Elem())
	}
	return err
}

// everywhere lists as much as the user may see: all namespaces, or else one, or else nothing.
type everywhere struct {
	*snapshot
	namespace string
	partial   atomic.Bool
}

func (e *everywhere) List(ctx context.Context, into client.ObjectList, _ ...client.ListOption) error {
	err := e.snapshot.List(ctx, into)
	if !apierrors.IsForbidden(err) {
		return err
	}
	e.partial.Store(true)
	if err = e.snapshot.List(ctx, into, client.InNamespace(e.namespace)); apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
