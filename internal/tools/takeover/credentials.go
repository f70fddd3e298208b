package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
)

// checkCredentials looks at the clusters', since no earlier provider lets a machine have its own.
func (t *Takeover) checkCredentials(ctx context.Context, r *Report, found site) error {
	k := found.find(t.backend.Cluster.Name)
	if k == nil {
		return nil
	}
	for _, cluster := range decoded[infrav1.Cluster](t, k) {
		name, ref := describe(k.name(), cluster), cluster.GetCredentialsRef()
		if ref != nil && ref.Namespace != "" && ref.Namespace != cluster.GetNamespace() {
			r.add(Blocker, name, "Its credentialsRef points into another namespace, which Nodeyard does not allow", "copy the Secret into the cluster's namespace, and refer to the copy")
			continue
		}
		source := credentials.Source{Secret: t.defaultSecret()}
		if ref != nil {
			source = credentials.Source{Secret: client.ObjectKey{Namespace: cluster.GetNamespace(), Name: ref.Name}, Key: ref.Key}
		}
		secret := &corev1.Secret{}
		switch err := t.kube.Get(ctx, source.Secret, secret); {
		case apierrors.IsNotFound(err) && ref == nil:
			r.add(Step, name, fmt.Sprintf("It names no credentials, and Nodeyard's default Secret %s does not exist", source.Secret),
				fmt.Sprintf("create it with the data of %s before you remove the old provider, which also deletes that Secret", t.provider.defaultSecret))
		case apierrors.IsNotFound(err):
			r.add(Blocker, name, fmt.Sprintf("Its Secret %s does not exist", source.Secret), "create it")
		case err != nil:
			return fmt.Errorf("reading Secret %s: %w", source.Secret, err)
		default:
			t.checkSecret(r, secret, source.Key)
			if ref == nil {
				noteGrant(r, secret, cluster.GetNamespace())
			}
		}
	}
	return nil
}

func (t *Takeover) defaultSecret() client.ObjectKey {
	return client.ObjectKey{Namespace: t.CredentialsNamespace, Name: credentials.DefaultSecretName(t.backend.Name)}
}

func noteGrant(r *Report, secret *corev1.Secret, namespace string) {
	if name := describe("Secret", secret); !r.Switched {
		r.add(Note, name, "The switch lets the namespace "+namespace+" use these credentials, and adopt instances with them", "make sure that only people you trust can write machines in that namespace until adoption is finished")
	} else if credentials.GrantOf(secret).Limits(namespace).NoAdoption == nil {
		r.add(Note, name, "The namespace "+namespace+" may adopt any instance without a mark",
			"once every machine is adopted, remove the annotation "+infrav1.AdoptionNamespacesAnnotation)
	}
}

// grantDefaults lets the namespaces that rely on the default credentials go on doing so, and adopt their machines.
func (t *Takeover) grantDefaults(ctx context.Context, found site) error {
	var namespaces []string
	if k := found.find(t.backend.Cluster.Name); k != nil {
		for _, cluster := range decoded[infrav1.Cluster](t, k) {
			if cluster.GetCredentialsRef() == nil {
				namespaces = append(namespaces, cluster.GetNamespace())
			}
		}
	}
	// The machines of another provider's cluster have no credentials to inherit.
	owners, err := t.readOwners(ctx)
	for _, cluster := range owners.clusters {
		if !t.backend.Cluster.Is(cluster.Spec.InfrastructureRef) && t.lacksCredentials(found, &cluster, owners) {
			namespaces = append(namespaces, cluster.Namespace)
		}
	}
	if len(namespaces) == 0 || err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret := &corev1.Secret{}
		if err := t.kube.Get(ctx, t.defaultSecret(), secret); err != nil {
			return err
		}
		before := secret.DeepCopy()
		for _, key := range []string{infrav1.AllowedNamespacesAnnotation, infrav1.AdoptionNamespacesAnnotation} {
			if listed := sets.New(credentials.Namespaces(secret.Annotations[key])...); !listed.Has(credentials.AllNamespaces) {
				annotate(secret, key, strings.Join(sets.List(listed.Insert(namespaces...)), ","))
			}
		}
		return t.kube.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if apierrors.IsNotFound(err) {
		t.tell("Some machines name no credentials, and Secret %s does not exist: create it, and list their namespaces on it.", t.defaultSecret())
		return nil
	} else if err != nil {
		return fmt.Errorf("annotating Secret %s: %w", t.defaultSecret(), err)
	}
	t.tell("Secret %s may now be used, also for adoption, in these namespaces: %s.", t.defaultSecret(), strings.Join(sets.List(sets.New(namespaces...)), ", "))
	return nil
}

// lacksCredentials reports whether any of a Cluster's machines names none.
func (t *Takeover) lacksCredentials(found site, cluster *clusterv1.Cluster, o owners) bool {
	return slices.ContainsFunc(decoded[infrav1.Machine](t, found.machines()), func(m infrav1.Machine) bool {
		owner := o.machines[client.ObjectKeyFromObject(m)]
		return m.GetCredentialsRef() == nil && owner != nil && owner.Namespace == cluster.Namespace && owner.Spec.ClusterName == cluster.Name
	})
}

func (t *Takeover) checkSecret(r *Report, secret *corev1.Secret, key string) {
	name := describe("Secret", secret)
	if _, err := credentials.Parse(t.backend.Backend, secret.Data, key); err != nil {
		r.add(Blocker, name, "Nodeyard cannot use these credentials", err.Error())
	} else if keys := t.provider.tlsKeys; len(keys) > 0 && !r.Switched && !slices.ContainsFunc(keys, func(key string) bool { return len(secret.Data[key]) > 0 }) {
		r.add(Note, name, "Nodeyard checks the server's certificate, and this Secret names no CA", "add "+keys[0]+" if the server's certificate is not from a public CA")
	}
}
