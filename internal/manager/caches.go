package manager

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/csr"
)

func cacheOptions(o *Options) cache.Options {
	options := cache.Options{SyncPeriod: &o.SyncPeriod, DefaultTransform: cache.TransformStripManagedFields()}
	secrets := cache.ByObject{Transform: func(object any) (any, error) {
		// kubectl keeps a copy of a Secret's data in an annotation.
		if secret, ok := object.(metav1.Object); ok {
			secret.SetAnnotations(nil)
			secret.SetManagedFields(nil)
		}
		return object, nil
	}}
	if o.Namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{o.Namespace: {}}
		secrets.Namespaces = map[string]cache.Config{o.Namespace: {}, cmp.Or(o.CredentialsNamespace, o.Namespace): {}}
	}
	options.ByObject = map[client.Object]cache.ByObject{&corev1.Secret{}: secrets}
	return options
}

func workloadCacheOptions() clustercache.CacheOptions {
	byObject := csr.CacheOptions()
	byObject[&corev1.Node{}] = cache.ByObject{Transform: func(object any) (any, error) {
		// These are most of a real Node. Nodes are only patched, so what is dropped is never written back.
		if node, ok := object.(*corev1.Node); ok {
			node.ManagedFields, node.Status.Images = nil, nil
		}
		return object, nil
	}}
	return clustercache.CacheOptions{
		Indexes:          []clustercache.CacheOptionsIndex{clustercache.NodeProviderIDIndex},
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         byObject,
	}
}
