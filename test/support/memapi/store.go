// Package memapi is an API server in memory, for tests in simulated time. It does what the controllers
// rely on, and refuses the rest. controller-runtime's fake client lacks generations and UIDs, and
// its conversions would take most of a fault campaign's time.
package memapi

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Store holds objects, and never changes one that it holds. Set its fields before its first use.
type Store struct {
	Scheme *runtime.Scheme
	// HasStatus reports whether an object's kind has the status subresource. Nil means that none has.
	HasStatus func(client.Object) bool
	// Indexes are the fields that a list can select by.
	Indexes map[string]client.IndexerFunc
	// Admit, if set, may refuse a creation.
	Admit func(client.Object) error
	// Changed, if set, is told of each change in order. It must not call the store.
	Changed func(Change)

	mu      sync.RWMutex
	objects map[reflect.Type]map[client.ObjectKey]client.Object
	version int
}

// Change is an event of a watch. Its object must not be changed.
type Change struct {
	Object  client.Object
	Deleted bool
}

// Apply makes another store's change in this one, which is then that one's cache.
func (s *Store) Apply(change Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apply(change)
}

func (s *Store) apply(change Change) {
	kind, key := reflect.TypeOf(change.Object), client.ObjectKeyFromObject(change.Object)
	if s.objects == nil {
		s.objects = map[reflect.Type]map[client.ObjectKey]client.Object{}
	}
	if s.objects[kind] == nil {
		s.objects[kind] = map[client.ObjectKey]client.Object{}
	}
	if s.objects[kind][key] = change.Object; change.Deleted {
		delete(s.objects[kind], key)
	}
	if s.Changed != nil {
		s.Changed(change)
	}
}

// All returns every object, by kind, namespace and name. They must not be changed.
func (s *Store) All() []client.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []client.Object
	for _, kind := range slices.SortedFunc(maps.Keys(s.objects), func(a, b reflect.Type) int { return cmp.Compare(a.String(), b.String()) }) {
		all = append(all, slices.SortedFunc(maps.Values(s.objects[kind]), byKey)...)
	}
	return all
}

func byKey(a, b client.Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// find needs the lock. like may be only an object's metadata.
func (s *Store) find(key client.ObjectKey, like client.Object) (client.Object, error) {
	kind := reflect.TypeOf(like)
	if partial, is := like.(*metav1.PartialObjectMetadata); is {
		whole, err := s.Scheme.New(partial.GroupVersionKind())
		if err != nil {
			return nil, err
		}
		kind = reflect.TypeOf(whole)
	}
	if stored := s.objects[kind][key]; stored != nil {
		return stored, nil
	}
	return nil, apierrors.NewNotFound(resourceOf(kind), key.Name)
}

func resourceOf(kind reflect.Type) schema.GroupResource {
	return schema.GroupResource{Resource: kind.Elem().Name()}
}

func (s *Store) get(key client.ObjectKey, into client.Object) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	stored, err := s.find(key, into)
	if err == nil {
		answer(stored, into)
	}
	return err
}

func answer(stored, into client.Object) {
	copied := stored.DeepCopyObject()
	if partial, is := into.(*metav1.PartialObjectMetadata); is {
		partial.ObjectMeta, _ = reflect.TypeAssert[metav1.ObjectMeta](field(copied, "ObjectMeta"))
		return
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(copied).Elem())
}

// field returns the zero Value if the object has none of that name.
func field(object runtime.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func (s *Store) list(into client.ObjectList, asked *client.ListOptions) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []client.Object
	for key, object := range s.objects[reflect.PointerTo(field(into, "Items").Type().Elem())] {
		if asked.Namespace != "" && asked.Namespace != key.Namespace {
			continue
		}
		switch selected, err := s.selects(asked, object); {
		case err != nil:
			return err
		case selected:
			found = append(found, object)
		}
	}
	slices.SortFunc(found, byKey)
	items := make([]runtime.Object, len(found))
	for i, object := range found {
		if items[i] = object; asked.UnsafeDisableDeepCopy == nil {
			items[i] = object.DeepCopyObject()
		}
	}
	return meta.SetList(into, items)
}

func (s *Store) selects(asked *client.ListOptions, object client.Object) (bool, error) {
	if asked.FieldSelector != nil {
		for _, required := range asked.FieldSelector.Requirements() {
			index, known := s.Indexes[required.Field]
			if !known {
				return false, fmt.Errorf("there is no index on %s", required.Field)
			}
			if !slices.Contains(index(object), required.Value) {
				return false, nil
			}
		}
	}
	return asked.LabelSelector == nil || asked.LabelSelector.Matches(labels.Set(object.GetLabels())), nil
}
