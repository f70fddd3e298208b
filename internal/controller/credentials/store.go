// Package credentials reads a back end's credentials from Secrets, tells their users of changes,
// and keeps each Secret for as long as a claim depends on it.
package credentials

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/account"
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// Store serves one back end's credentials. It watches only the metadata of Secrets, and reads the
// data of just those that are referred to.
type Store struct {
	Client  client.Client
	Live    client.Reader
	Backend backend.Backend
	Kinds   kinds.All
	// Namespace is the only one whose claims the manager sees, or empty if it sees all.
	Namespace string
	// DefaultNamespace holds the manager's default Secret. It may be empty.
	DefaultNamespace string
	// Environment supplies the default credentials if that Secret does not exist.
	Environment backend.Secret

	// claiming keeps a finalizer from being removed while a claim that needs it is being recorded.
	claiming sync.RWMutex

	mu        sync.Mutex
	parsed    map[client.ObjectKey]parsedSecret
	announced map[client.ObjectKey]string
	users     map[account.Subscriber]client.ObjectKey
}

type parsedSecret struct {
	resourceVersion string
	credentials     backend.Credentials
}

// DefaultSecretName names the Secret that holds a back end's default credentials.
func DefaultSecretName(backendName string) string { return backendName + "-credentials" }

// Get returns the credentials in a Secret or, if its name is empty, the manager's default ones.
// The subscriber is woken when that Secret appears, changes or goes.
func (s *Store) Get(ctx context.Context, subscriber account.Subscriber, secret client.ObjectKey) (backend.Credentials, error) {
	if secret.Name != "" {
		credentials, err := s.read(ctx, subscriber, secret)
		if apierrors.IsNotFound(err) {
			return nil, backend.Errorf(backend.Misconfigured, "Secret %s does not exist: create it, or correct credentialsRef", secret)
		}
		return credentials, err
	}

	secret = client.ObjectKey{Namespace: s.DefaultNamespace, Name: DefaultSecretName(s.Backend.Name)}
	remedy := "set credentialsRef to a Secret in this namespace"
	if secret.Namespace != "" {
		if credentials, err := s.read(ctx, subscriber, secret); !apierrors.IsNotFound(err) {
			return credentials, err
		}
		remedy += ", or create Secret " + secret.String()
	}
	credentials, err := s.Backend.ParseCredentials(s.Environment)
	if err != nil {
		return nil, backend.Errorf(backend.Misconfigured, "the manager has no default credentials: %s (in its environment, %w)", remedy, err)
	}
	return credentials, nil
}

func (s *Store) read(ctx context.Context, subscriber account.Subscriber, key client.ObjectKey) (backend.Credentials, error) {
	s.mu.Lock()
	if s.users == nil {
		s.users, s.parsed, s.announced = map[account.Subscriber]client.ObjectKey{}, map[client.ObjectKey]parsedSecret{}, map[client.ObjectKey]string{}
	}
	s.users[subscriber] = key
	known := s.parsed[key]
	s.mu.Unlock()

	metadata := secretMetadata()
	if err := s.Client.Get(ctx, key, metadata); err != nil {
		return nil, err
	}
	if known.resourceVersion == metadata.ResourceVersion {
		return known.credentials, nil
	}
	var secret corev1.Secret
	if err := s.Live.Get(ctx, key, &secret); err != nil {
		return nil, err
	}
	credentials, err := s.Backend.ParseCredentials(func(name string) string { return string(secret.Data[name]) })
	if err != nil {
		return nil, fmt.Errorf("in Secret %s, %w", key, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parsed[key] = parsedSecret{secret.ResourceVersion, credentials}
	return credentials, nil
}

// Forget stops waking a subscriber.
func (s *Store) Forget(subscriber account.Subscriber) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.users, subscriber)
}

// notify wakes a Secret's users once for each version of it. The version is empty if it is gone.
func (s *Store) notify(key client.ObjectKey, resourceVersion string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if version, ok := s.announced[key]; ok && version == resourceVersion {
		return
	}
	delete(s.parsed, key)
	delete(s.announced, key)
	for subscriber, used := range s.users {
		if used == key {
			s.announced[key] = resourceVersion
			subscriber.Wake()
		}
	}
}

func secretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}
