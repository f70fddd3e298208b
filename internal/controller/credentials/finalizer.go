package credentials

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// Finalizer names the finalizer that a back end puts on the Secrets that its claims depend on.
// The manager's default Secret gets none: it belongs to the installation.
func Finalizer(backendName string) string { return "nodeyard.io/" + backendName + "-credentials" }

// Hold protects a Secret, and then calls record, which must store a claim that names it.
func (s *Store) Hold(ctx context.Context, key client.ObjectKey, record func() error) error {
	if key.Name == "" {
		return record()
	}
	s.claiming.RLock()
	defer s.claiming.RUnlock()
	secret := secretMetadata()
	if err := s.Live.Get(ctx, key, secret); err != nil {
		return fmt.Errorf("reading Secret %s: %w", key, err)
	}
	if !secret.DeletionTimestamp.IsZero() {
		return backend.Errorf(backend.Misconfigured, "Secret %s is being deleted, so nothing new is claimed with it: point credentialsRef at another Secret", key)
	}
	if err := s.changeFinalizer(ctx, secret, controllerutil.AddFinalizer); err != nil {
		return err
	}
	return record()
}

// SetupWithManager watches Secrets, and the claims that name them.
func (s *Store) SetupWithManager(mgr ctrl.Manager) error {
	toSecret := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if claimant, ok := object.(infrav1.Object); ok && secretName(claimant) != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: secretName(claimant)}}}
		}
		return nil
	})
	builder := ctrl.NewControllerManagedBy(mgr).Named(s.Backend.Name + "-credentials").For(secretMetadata())
	for _, kind := range s.Kinds.Machines {
		builder = builder.Watches(kind.New(), toSecret)
	}
	for _, kind := range s.Kinds.Clusters {
		builder = builder.Watches(kind.New(), toSecret)
	}
	return builder.Complete(s)
}

// Reconcile wakes a Secret's users, and gives it the finalizer exactly while a claim names it.
func (s *Store) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	secret := secretMetadata()
	err := s.Client.Get(ctx, request.NamespacedName, secret)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	s.notify(request.NamespacedName, secret.ResourceVersion)
	if err == nil && (s.Namespace == "" || s.Namespace == secret.Namespace) {
		err = s.reconcileFinalizer(ctx, secret)
	}
	// In either case the Secret has changed, and that event is on its way.
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, err
}

func (s *Store) reconcileFinalizer(ctx context.Context, secret *metav1.PartialObjectMetadata) error {
	needed, err := s.needed(ctx, s.Client, secret)
	switch {
	case err != nil:
		return err
	case needed && secret.DeletionTimestamp.IsZero():
		return s.changeFinalizer(ctx, secret, controllerutil.AddFinalizer)
	case needed || !controllerutil.ContainsFinalizer(secret, Finalizer(s.Backend.Name)):
		return nil
	}
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if needed, err := s.needed(ctx, s.Live, secret); needed || err != nil {
		return err
	}
	return s.changeFinalizer(ctx, secret, controllerutil.RemoveFinalizer)
}

func (s *Store) needed(ctx context.Context, reader client.Reader, secret client.Object) (bool, error) {
	if needed, err := namedBy(ctx, reader, s.Kinds.Clusters, s.Backend.Name, secret); needed || err != nil {
		return needed, err
	}
	return namedBy(ctx, reader, s.Kinds.Machines, s.Backend.Name, secret)
}

func namedBy[T infrav1.Object](ctx context.Context, reader client.Reader, all []kinds.Kind[T], backendName string, secret client.Object) (bool, error) {
	for _, kind := range all {
		if kind.Backend != backendName {
			continue
		}
		objects, err := kind.List(ctx, reader, client.InNamespace(secret.GetNamespace()))
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(objects, func(object T) bool { return secretName(object) == secret.GetName() }) {
			return true, nil
		}
	}
	return false, nil
}

func secretName(object infrav1.Object) string {
	if claim := kinds.OwnClaim(object); claim != nil {
		return claim.SecretName
	}
	return ""
}

func (s *Store) changeFinalizer(ctx context.Context, secret *metav1.PartialObjectMetadata, change func(client.Object, string) bool) error {
	before := secret.DeepCopy()
	if !change(secret, Finalizer(s.Backend.Name)) {
		return nil
	}
	if err := s.Client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizer of Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}
