package doctor

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// snapshot reads each thing from a management cluster once, so that the states before and after a change agree on it.
type snapshot struct {
	kube    client.Client
	answers map[question]answer
	crds    map[schema.GroupKind]*crds.CRD
}

// question is for a list if it has no name.
type question struct {
	kind schema.GroupVersionKind
	client.ObjectKey
}

type answer struct {
	objects []*unstructured.Unstructured
	err     error
}

func newSnapshot(kube client.Client) *snapshot {
	return &snapshot{kube, map[question]answer{}, map[schema.GroupKind]*crds.CRD{}}
}

// at has the API server convert an object to the given version.
func (s *snapshot) at(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	got, asked := s.answers[question{kind, key}]
	if !asked {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		got = answer{[]*unstructured.Unstructured{object}, s.kube.Get(ctx, key, object)}
		s.answers[question{kind, key}] = got
	}
	if got.err != nil {
		return nil, got.err
	}
	return got.objects[0].DeepCopy(), nil
}

// list returns objects that must not be changed.
func (s *snapshot) list(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	q := question{kind.GroupVersion().WithKind(kind.Kind + "List"), client.ObjectKey{Namespace: namespace}}
	got, asked := s.answers[q]
	if !asked {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(q.kind)
		got.err = s.kube.List(ctx, list, client.InNamespace(namespace))
		for i := range list.Items {
			got.objects = append(got.objects, &list.Items[i])
		}
		s.answers[q] = got
	}
	return slices.Clone(got.objects), got.err
}

func (s *snapshot) crd(ctx context.Context, kind schema.GroupVersionKind) (*crds.CRD, error) {
	if crd := s.crds[kind.GroupKind()]; crd != nil {
		return crd, nil
	}
	mapping, err := s.kube.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	found, err := s.at(ctx, crdKind, client.ObjectKey{Name: mapping.Resource.GroupResource().String()})
	if err != nil {
		return nil, err
	}
	crd := &crds.CRD{}
	s.crds[kind.GroupKind()] = crd
	return crd, recode(found, crd)
}

// overlay reads a management cluster as it would be with a set's objects applied.
type overlay struct {
	*objectSet
	running *snapshot
}

func (o overlay) find(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	if o.decides(setKey{kind, key}) {
		return o.objectSet.find(ctx, kind, key)
	}
	mapping, err := o.running.kube.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	return o.running.at(ctx, mapping.GroupVersionKind, key)
}

func (overlay) missing(what string) (diagnostics.Level, string, string) {
	return Fault, what + " is neither in the files nor in the cluster", "add its file with another -f, or correct the reference to it"
}

// Get implements client.Reader.
func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, o.scheme)
	if err != nil {
		return err
	}
	if o.decides(setKey{kind.GroupKind(), key}) {
		return o.objectSet.Get(ctx, key, into)
	}
	return o.running.kube.Get(ctx, key, into, options...)
}

// List implements client.Reader. Of the options, it heeds only the namespace.
func (o overlay) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	kind, err := o.itemKind(into)
	if err != nil {
		return err
	}
	namespace := (&client.ListOptions{}).ApplyOptions(options).Namespace
	items, err := o.running.list(ctx, kind, namespace)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item *unstructured.Unstructured) bool { return o.decides(keyOf(item)) })
	for _, item := range o.ofKind(kind.GroupKind()) {
		if namespace == "" || item.GetNamespace() == namespace {
			items = append(items, item)
		}
	}
	return fillList(into, kind, items)
}
