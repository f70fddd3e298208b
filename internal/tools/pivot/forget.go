package pivot

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// forget deletes from one cluster the objects that keeper has too, without any controller acting
// on that. It returns nil once it finds none.
func (p *Pivot) forget(ctx context.Context, from, keeper client.Client) error {
	twins, err := p.twins(ctx, from, keeper)
	if err != nil || len(twins) == 0 {
		return err
	}
	// All are marked before any goes, because the garbage collector deletes an owner's objects too.
	// Nodeyard ignores an object with the first annotation, and Cluster API one with the second.
	mark := mergePatch(`{"metadata":{"annotations":{%q:"",%q:""}}}`, clusterctlv1.DeleteForMoveAnnotation, clusterv1.PausedAnnotation)
	for _, object := range twins {
		if err := from.Patch(ctx, object.DeepCopy(), mark); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	// A ClusterClass cannot be deleted until its Cluster has gone.
	if others := slices.DeleteFunc(slices.Clone(twins), func(o metav1.PartialObjectMetadata) bool { return o.Kind == clusterv1.ClusterClassKind }); len(others) > 0 {
		twins = others
	}
	for _, object := range twins {
		failure := from.Delete(ctx, object.DeepCopy())
		if failure == nil {
			failure = from.Patch(ctx, object.DeepCopy(), mergePatch(`{"metadata":{"finalizers":null}}`))
		}
		err = errors.Join(err, client.IgnoreNotFound(failure))
	}
	return cmp.Or(err, errors.New("removing what both clusters have"))
}

// twins returns the objects in from that a move takes along, and that keeper has too.
func (p *Pivot) twins(ctx context.Context, from, keeper client.Client) ([]metav1.PartialObjectMetadata, error) {
	kinds, err := p.movedKinds(ctx)
	if err != nil {
		return nil, err
	}
	var twins []metav1.PartialObjectMetadata
	for _, kind := range kinds {
		objects, err := p.list(ctx, from, kind)
		if err != nil {
			return nil, err
		}
		// Secrets and ConfigMaps without an owner do no harm where they are, and may be the user's own.
		objects = slices.DeleteFunc(objects, func(o metav1.PartialObjectMetadata) bool { return kind.Group == "" && len(o.OwnerReferences) == 0 })
		if len(objects) == 0 {
			continue
		}
		kept, err := p.list(ctx, keeper, kind)
		if err != nil {
			return nil, err
		}
		names := map[string]bool{}
		for _, object := range kept {
			names[object.Name] = true
		}
		twins = append(twins, slices.DeleteFunc(objects, func(o metav1.PartialObjectMetadata) bool { return !names[o.Name] })...)
	}
	return twins, nil
}

// movedKinds are those in which clusterctl looks for objects to move.
func (p *Pivot) movedKinds(ctx context.Context) ([]schema.GroupVersionKind, error) {
	if p.kinds != nil {
		return p.kinds, nil
	}
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := p.source.List(ctx, &crds, client.HasLabels{clusterctlv1.ClusterctlLabel, clusterv1.ProviderNameLabel}); err != nil {
		return nil, err
	}
	kinds := []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap")}
	for _, crd := range crds.Items {
		for _, version := range crd.Spec.Versions {
			if version.Storage && crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
				kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			}
		}
	}
	p.kinds = kinds
	return kinds, nil
}

func (p *Pivot) list(ctx context.Context, cluster client.Reader, kind schema.GroupVersionKind) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := cluster.List(ctx, list, client.InNamespace(p.Cluster.Namespace)); err != nil {
		return nil, err
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
	}
	return list.Items, nil
}
