package create

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objects returns what is to be applied. The Cluster comes last, so that all else is there if it is.
func (b *blueprint) objects(namespace string, withClass bool) []*unstructured.Unstructured {
	var objects, last []*unstructured.Unstructured
	for _, d := range b.documents(withClass) {
		for _, object := range d.objects {
			object = object.DeepCopy()
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
			if isCluster(object) {
				last = append(last, object)
			} else {
				objects = append(objects, object)
			}
		}
	}
	return slices.Concat(objects, last)
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + client.ObjectKeyFromObject(object).String()
}

// present returns nil if the management cluster has no such object.
func (m management) present(ctx context.Context, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(wanted.GroupVersionKind())
	if err := m.Get(ctx, client.ObjectKeyFromObject(wanted), found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

func (m management) hasClass(ctx context.Context, b *blueprint, namespace string) (bool, error) {
	ref := b.cluster.Spec.Topology.ClassRef
	if ref.Name == "" {
		return false, nil
	}
	err := m.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}, &clusterv1.ClusterClass{})
	return err == nil, client.IgnoreNotFound(err)
}

// checkVacant refuses to change what somebody else may be using. What a deleted trial has left, and fits, may stay.
func (m management) checkVacant(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, wanted := range slices.Backward(objects) {
		found, err := m.present(ctx, wanted)
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", describe(wanted), err)
		case found == nil:
		case found.GetDeletionTimestamp() != nil:
			return fmt.Errorf("%s is still being deleted: wait until it is gone, or choose another name", describe(wanted))
		case isCluster(wanted):
			return fmt.Errorf("the management cluster has a %s already: choose another name", describe(wanted))
		case differs(wanted, found):
			return fmt.Errorf("the management cluster has a different %s already: delete it if nothing uses it, or choose another name", describe(wanted))
		}
	}
	return nil
}

func differs(wanted, found *unstructured.Unstructured) bool {
	if wanted.GetKind() == "Secret" {
		var ours, theirs corev1.Secret
		convert := runtime.DefaultUnstructuredConverter.FromUnstructured
		return cmp.Or(convert(wanted.Object, &ours), convert(found.Object, &theirs)) != nil || !maps.Equal(dataOf(&ours), dataOf(&theirs))
	}
	patch, err := mergePatch(nil, wanted, found)
	return err != nil || string(patch) != "{}"
}

func mergePatch(lastApplied []byte, wanted, found *unstructured.Unstructured) ([]byte, error) {
	modified, err := wanted.MarshalJSON()
	current, err2 := found.MarshalJSON()
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, modified, current)
}

// apply does what kubectl apply does, so that kubectl can take over. It waits for webhooks that have only just started.
func (m management) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	passes := func(err error) bool {
		return ctx.Err() == nil && (apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || utilnet.IsConnectionRefused(err))
	}
	for _, object := range objects {
		err := retry.OnError(wait.Backoff{Duration: 250 * time.Millisecond, Factor: 1.5, Steps: 11}, passes, func() error { return m.applyOne(ctx, object.DeepCopy()) })
		if err != nil {
			return fmt.Errorf("applying %s: %w", describe(object), err)
		}
	}
	return nil
}

func (m management) applyOne(ctx context.Context, wanted *unstructured.Unstructured) error {
	// The annotation would be a second copy of the credentials.
	if wanted.GetKind() != "Secret" {
		configuration, err := wanted.MarshalJSON()
		if err != nil {
			return err
		}
		annotations := map[string]string{corev1.LastAppliedConfigAnnotation: string(configuration)}
		maps.Copy(annotations, wanted.GetAnnotations())
		wanted.SetAnnotations(annotations)
	}
	found, err := m.present(ctx, wanted)
	if err != nil {
		return err
	} else if found == nil {
		return m.Create(ctx, wanted, client.FieldValidation(metav1.FieldValidationStrict))
	}
	patch, err := mergePatch([]byte(found.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), wanted, found)
	if err != nil || string(patch) == "{}" {
		return err
	}
	return m.Patch(ctx, found, client.RawPatch(types.MergePatchType, patch), client.FieldValidation(metav1.FieldValidationStrict))
}
