package takeover

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/credentials"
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
			r.add(Blocker, name, "Its credentialsRef leads into another namespace, which Nodeyard never follows", "copy the Secret into the cluster's namespace, and refer to that")
			continue
		}
		source := credentials.Source{Secret: client.ObjectKey{Namespace: t.CredentialsNamespace, Name: credentials.DefaultSecretName(t.backend.Name)}}
		if ref != nil {
			source = credentials.Source{Secret: client.ObjectKey{Namespace: cluster.GetNamespace(), Name: ref.Name}, Key: ref.Key}
		}
		secret := &corev1.Secret{}
		switch err := t.kube.Get(ctx, source.Secret, secret); {
		case apierrors.IsNotFound(err) && ref == nil:
			r.add(Step, name, fmt.Sprintf("It names no credentials, and Nodeyard's default Secret %s does not exist", source.Secret),
				fmt.Sprintf("create it with the data of %s, before you remove the old provider and that Secret with it", t.provider.defaultSecret))
		case apierrors.IsNotFound(err):
			r.add(Blocker, name, fmt.Sprintf("Its Secret %s does not exist", source.Secret), "create it")
		case err != nil:
			return fmt.Errorf("reading Secret %s: %w", source.Secret, err)
		default:
			t.checkSecret(r, secret, source.Key)
		}
	}
	return nil
}

func (t *Takeover) checkSecret(r *Report, secret *corev1.Secret, key string) {
	name := describe("Secret", secret)
	if _, err := credentials.Parse(t.backend.Backend, secret.Data, key); err != nil {
		r.add(Blocker, name, "Nodeyard cannot use these credentials", err.Error())
	} else if keys := t.provider.tlsKeys; len(keys) > 0 && !r.Switched && !slices.ContainsFunc(keys, func(key string) bool { return len(secret.Data[key]) > 0 }) {
		r.add(Note, name, "Nodeyard checks the server's certificate, and this Secret names no CA", "add "+keys[0]+" if the server has a certificate that is from no public CA")
	}
}
