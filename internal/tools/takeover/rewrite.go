package takeover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

const fieldManager = "nodeyard-takeover"

// strict has an API server that still goes by the former CRD refuse a write, and not prune it.
var strict = metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}

// catchingUp gives every API server half a minute to notice a changed CRD.
var catchingUp = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 1, Steps: 120}

// editCRD changes the installed CRD. Deleting it would delete its objects.
func (t *Takeover) editCRD(ctx context.Context, name string, edit func(*crds.CRD)) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		crd := &crds.CRD{}
		if err := t.kube.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
			return err
		}
		edit(crd)
		return t.kube.Update(ctx, crd, client.FieldOwner(fieldManager))
	})
	if err != nil {
		return fmt.Errorf("changing the CRD %s: %w", name, err)
	}
	return nil
}

// become leaves nothing of a CRD's former spec, labels and annotations.
func become(crd, other *crds.CRD) {
	crd.Spec, crd.Labels, crd.Annotations, crd.ManagedFields = *other.Spec.DeepCopy(), maps.Clone(other.Labels), maps.Clone(other.Annotations), []metav1.ManagedFieldsEntry{{}}
}

// lagging tells the errors of an API server that may not have noticed a changed CRD yet.
func lagging(ctx context.Context) func(error) bool {
	return func(err error) bool {
		return ctx.Err() == nil && (apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err) || apierrors.IsInternalError(err))
	}
}

// listOnceServed is for a CRD that has just changed.
func (t *Takeover) listOnceServed(ctx context.Context, crd *crds.CRD) (objects []*unstructured.Unstructured, err error) {
	err = retry.OnError(catchingUp, lagging(ctx), func() (err error) {
		objects, err = t.list(ctx, crd)
		return err
	})
	return objects, err
}

// eachObject calls write with a fresh read of each object of a CRD that has just changed.
func (t *Takeover) eachObject(ctx context.Context, crd *crds.CRD, write func(dynamic.ResourceInterface, *unstructured.Unstructured) error) error {
	objects, err := t.listOnceServed(ctx, crd)
	if err != nil {
		return err
	}
	for _, listed := range objects {
		resource := t.resource(crd).Namespace(listed.GetNamespace())
		err := retry.OnError(catchingUp, lagging(ctx), func() error {
			object, err := resource.Get(ctx, listed.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			return write(resource, object)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", describe(listed.GetKind(), listed), err)
		}
	}
	return nil
}

// editObjects writes those objects that an edit changes.
func (t *Takeover) editObjects(ctx context.Context, crd *crds.CRD, edit func(*unstructured.Unstructured) error) error {
	return t.eachObject(ctx, crd, func(resource dynamic.ResourceInterface, object *unstructured.Unstructured) error {
		before := object.DeepCopy()
		if err := edit(object); err != nil || equality.Semantic.DeepEqual(before, object) {
			return err
		}
		_, err := resource.Update(ctx, object, strict)
		return err
	})
}

// servedVersion returns an apiVersion as it is if the CRD serves it, and else the one that is stored.
func servedVersion(crd *crds.CRD, apiVersion string) string {
	if parsed, _ := schema.ParseGroupVersion(apiVersion); parsed.Group != crd.Spec.Group || crds.Serves(crd, parsed.Version) {
		return apiVersion
	}
	return crd.Spec.Group + "/" + crds.Storage(crd).Name
}

// relabelManagers keeps server-side apply working, which fails on an entry whose version is gone.
func relabelManagers(crd *crds.CRD, object metav1.Object) {
	if entries := object.GetManagedFields(); len(entries) > 0 {
		for i := range entries {
			entries[i].APIVersion = servedVersion(crd, entries[i].APIVersion)
		}
		object.SetManagedFields(entries)
	}
}

// editMetadata changes that of all objects of a kind, if the kind exists.
func (t *Takeover) editMetadata(ctx context.Context, of schema.GroupVersionKind, edit func(client.Object)) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(of.GroupVersion().WithKind(of.Kind + "List"))
	if err := t.kube.List(ctx, list); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing %s objects: %w", of.Kind, err)
	}
	for i := range list.Items {
		object := &list.Items[i]
		object.SetGroupVersionKind(of)
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			edited := object.DeepCopy()
			if edit(edited); equality.Semantic.DeepEqual(object, edited) {
				return nil
			}
			err := t.kube.Patch(ctx, edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}), client.FieldOwner(fieldManager))
			if apierrors.IsConflict(err) {
				return cmp.Or(t.kube.Get(ctx, client.ObjectKeyFromObject(object), object), err)
			}
			return err
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s: %w", describe(of.Kind, object), err)
		}
	}
	return nil
}

// editSpec writes another controller's object, if an edit changes it.
func (t *Takeover) editSpec(ctx context.Context, object *unstructured.Unstructured, edit func(*unstructured.Unstructured)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		edited := object.DeepCopy()
		if edit(edited); equality.Semantic.DeepEqual(object, edited) {
			return nil
		}
		err := t.kube.Update(ctx, edited, client.FieldOwner(fieldManager), client.FieldValidation(metav1.FieldValidationStrict))
		if apierrors.IsConflict(err) {
			return cmp.Or(t.kube.Get(ctx, client.ObjectKeyFromObject(object), object), err)
		}
		return err
	})
}

func annotate(object metav1.Object, key, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[key] = value
	object.SetAnnotations(annotations)
}

func takeAnnotation(object metav1.Object, key string) (string, bool) {
	annotations := object.GetAnnotations()
	value, had := annotations[key]
	if had {
		delete(annotations, key)
		object.SetAnnotations(annotations)
	}
	return value, had
}
