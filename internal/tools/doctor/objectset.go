package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// errRefused is that of reading an object whose faults have been reported.
var errRefused = errors.New("the API server would refuse it")

// objectSet reads the objects of files as a client would, at whatever version they were written.
type objectSet struct {
	scheme  *runtime.Scheme
	objects map[setKey]*unstructured.Unstructured
	refused map[setKey]bool
	// removed are those that a topology no longer has.
	removed map[setKey]bool
}

type setKey struct {
	kind schema.GroupKind
	client.ObjectKey
}

func keyOf(object *unstructured.Unstructured) setKey {
	return setKey{object.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(object)}
}

func newObjectSet() (*objectSet, error) {
	scheme, err := managerenv.NewScheme()
	return &objectSet{scheme, map[setKey]*unstructured.Unstructured{}, map[setKey]bool{}, map[setKey]bool{}}, err
}

func (s *objectSet) add(object *unstructured.Unstructured) { s.objects[keyOf(object)] = object }

func (s *objectSet) refuse(object *unstructured.Unstructured) {
	s.refused[keyOf(object)] = true
	delete(s.objects, keyOf(object))
}

// decides is false for an object of which the set knows nothing.
func (s *objectSet) decides(key setKey) bool {
	return s.objects[key] != nil || s.refused[key] || s.removed[key]
}

func (s *objectSet) wasRefused(kind schema.GroupKind, key client.ObjectKey) bool {
	return s.refused[setKey{kind, key}]
}

func (s *objectSet) find(_ context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	switch object := s.objects[setKey{kind, key}]; {
	case object != nil:
		return object.DeepCopy(), nil
	case s.wasRefused(kind, key):
		return nil, errRefused
	default:
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
}

func (*objectSet) missing(what string) (diagnostics.Level, string, string) {
	return Unchecked, what + " is not in the files, so what depends on it is not checked", "add its file with another -f, or correct the reference to it"
}

func (s *objectSet) ofKind(kind schema.GroupKind) []*unstructured.Unstructured {
	found := slices.DeleteFunc(slices.Collect(maps.Values(s.objects)), func(o *unstructured.Unstructured) bool { return keyOf(o).kind != kind })
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int { return cmp.Compare(keyOf(a).String(), keyOf(b).String()) })
	return found
}

// Get implements client.Reader.
func (s *objectSet) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, s.scheme)
	if err != nil {
		return err
	}
	object, err := s.find(ctx, kind.GroupKind(), key)
	if err != nil {
		return err
	}
	return recode(object, into)
}

// List implements client.Reader. The files are examined whole, so nobody asks it for a part.
func (s *objectSet) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	kind, err := s.itemKind(into)
	if err != nil {
		return err
	}
	return fillList(into, kind, s.ofKind(kind.GroupKind()))
}

func (s *objectSet) itemKind(list client.ObjectList) (schema.GroupVersionKind, error) {
	kind, err := apiutil.GVKForObject(list, s.scheme)
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	return kind, err
}

func fillList(into client.ObjectList, kind schema.GroupVersionKind, items []*unstructured.Unstructured) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	for _, object := range items {
		list.Items = append(list.Items, *object)
	}
	// The decoder goes on past a field of the wrong type. readDesired reports those that matter.
	err := recode(list, into)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

func recode[T any](from runtime.Object, into T) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func byProblem(a, b diagnostics.Finding) int { return cmp.Compare(a.Problem, b.Problem) }
