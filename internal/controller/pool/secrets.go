package pool

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// KubeconfigFinalizer keeps a Secret for as long as a pool needs it to delete its sets. The Secrets
// of a ClusterDeployment get none.
const KubeconfigFinalizer = "nodeyard.io/pool-kubeconfig"

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

// secrets watches only the metadata of Secrets, and reads the data of those that pools use.
type secrets struct {
	client client.Client
	live   client.Reader
	// namespace is the only one whose pools the manager sees, or empty if it sees all.
	namespace string

	mu   sync.Mutex
	read map[client.ObjectKey]*corev1.Secret
}

func (s *secrets) setUp(mgr ctrl.Manager) error {
	s.read = map[client.ObjectKey]*corev1.Secret{}
	return ctrl.NewControllerManagedBy(mgr).Named("pool-kubeconfig").For(metadataOf(secretKind)).
		Watches(&poolv1.RemoteMachinePool{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
			if p, ok := object.(*poolv1.RemoteMachinePool); ok && heldSecret(p) != "" {
				return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: p.Namespace, Name: heldSecret(p)}}}
			}
			return nil
		})).Complete(s)
}

func heldSecret(p *poolv1.RemoteMachinePool) string {
	if p.Spec.Cluster == nil || !controllerutil.ContainsFinalizer(p, poolv1.Finalizer) {
		return ""
	}
	return p.Spec.Cluster.KubeconfigSecretRef.Name
}

// data returns what the caller must not change.
func (s *secrets) data(ctx context.Context, key client.ObjectKey) (map[string][]byte, error) {
	metadata := metadataOf(secretKind)
	err := s.client.Get(ctx, key, metadata)
	s.mu.Lock()
	known := s.read[key]
	s.mu.Unlock()
	if err == nil && known != nil && known.ResourceVersion == metadata.ResourceVersion {
		return known.Data, nil
	}
	secret := &corev1.Secret{}
	if err := s.live.Get(ctx, key, secret); err != nil {
		return nil, err
	}
	secret.Annotations, secret.ManagedFields = nil, nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read[key] = secret
	return secret.Data, nil
}

// Reconcile gives a Secret the finalizer exactly while a pool depends on it.
func (s *secrets) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	secret := metadataOf(secretKind)
	err := s.client.Get(ctx, request.NamespacedName, secret)
	s.mu.Lock()
	if known := s.read[request.NamespacedName]; known != nil && known.ResourceVersion != secret.ResourceVersion {
		delete(s.read, request.NamespacedName)
	}
	s.mu.Unlock()
	if err != nil || s.namespace != "" && s.namespace != request.Namespace {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	// Only a fresh list may take the finalizer off.
	before, has := secret.DeepCopy(), controllerutil.ContainsFinalizer(secret, KubeconfigFinalizer)
	needed, err := s.needed(ctx, s.client, secret)
	if has && !needed {
		needed, err = s.needed(ctx, s.live, secret)
	}
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case needed && !has && secret.DeletionTimestamp.IsZero():
		controllerutil.AddFinalizer(secret, KubeconfigFinalizer)
	case has && !needed:
		controllerutil.RemoveFinalizer(secret, KubeconfigFinalizer)
	default:
		return ctrl.Result{}, nil
	}
	err = s.client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // That change is on its way.
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (*secrets) needed(ctx context.Context, reader client.Reader, secret client.Object) (bool, error) {
	var pools poolv1.RemoteMachinePoolList
	err := reader.List(ctx, &pools, client.InNamespace(secret.GetNamespace()), client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(pools.Items, func(p poolv1.RemoteMachinePool) bool { return heldSecret(&p) == secret.GetName() }), err
}
