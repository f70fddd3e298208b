package reconciler

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/protection"
)

// KubeconfigFinalizer keeps a Secret for as long as a pool needs it to delete its sets. The Secrets
// of a ClusterDeployment get none.
const KubeconfigFinalizer = "nodeyard.io/pool-kubeconfig"

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

// secrets watches only the metadata of Secrets, and reads the data of those that pools use.
type secrets struct {
	protector *protection.Protector

	mu   sync.Mutex
	read map[client.ObjectKey]*corev1.Secret
}

func newSecrets(cached client.Client, live client.Reader, namespace string) *secrets {
	return &secrets{read: map[client.ObjectKey]*corev1.Secret{}, protector: &protection.Protector{
		Client: cached, Live: live, Namespace: namespace, User: "pools", Finalizer: KubeconfigFinalizer, UseOf: useOf,
	}}
}

func (s *secrets) setUp(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("pool-kubeconfig").Watches(protection.Metadata(), s.protector.Handler()).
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
	metadata, err := s.protector.Find(ctx, key)
	s.mu.Lock()
	known := s.read[key]
	s.mu.Unlock()
	if err == nil && known != nil && known.ResourceVersion == metadata.ResourceVersion {
		return known.Data, nil
	}
	secret, err := s.protector.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	secret.Annotations, secret.ManagedFields = nil, nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read[key] = secret
	return secret.Data, nil
}

// Reconcile forgets what was read of a Secret that has changed, and keeps one that a pool depends on.
func (s *secrets) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	secret, _ := s.protector.Find(ctx, request.NamespacedName)
	s.mu.Lock()
	if known := s.read[request.NamespacedName]; known != nil && known.ResourceVersion != secret.ResourceVersion {
		delete(s.read, request.NamespacedName)
	}
	s.mu.Unlock()
	return s.protector.Reconcile(ctx, request)
}

func useOf(ctx context.Context, reader client.Reader, secret client.ObjectKey) (protection.Use, error) {
	var pools poolv1.RemoteMachinePoolList
	err := reader.List(ctx, &pools, client.InNamespace(secret.Namespace), client.UnsafeDisableDeepCopy)
	if slices.ContainsFunc(pools.Items, func(p poolv1.RemoteMachinePool) bool { return heldSecret(&p) == secret.Name }) {
		return protection.Needed, err
	}
	return protection.Unused, err
}
