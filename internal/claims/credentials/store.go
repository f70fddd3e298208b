// Package credentials reads a back end's credentials from Secrets, tells their users of changes,
// and keeps each Secret for as long as a claim depends on it.
package credentials

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/protection"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// Options say where a back end's credentials are, and who uses them.
type Options struct {
	Client  client.Client
	Live    client.Reader
	Backend driver.Backend
	Kinds   kinds.All
	// Namespace is the only one whose claims the manager sees, or empty if it sees all.
	Namespace string
	// DefaultNamespace holds the manager's default Secret. It may be empty.
	DefaultNamespace string
	// Environment supplies the default credentials if that Secret does not exist.
	Environment driver.Secret
}

// Store serves one back end's credentials. It watches only the metadata of Secrets, and reads the
// data of just those that are referred to.
type Store struct {
	Options
	protector *protection.Protector

	mu          sync.Mutex
	parsed      map[Source]parsedSecret
	announced   map[client.ObjectKey]string
	subscribers map[account.Subscriber]client.ObjectKey
}

// NewStore returns a store that has read nothing yet.
func NewStore(o Options) *Store {
	s := &Store{Options: o, parsed: map[Source]parsedSecret{}, announced: map[client.ObjectKey]string{}, subscribers: map[account.Subscriber]client.ObjectKey{}}
	s.protector = &protection.Protector{
		Client: o.Client, Live: o.Live, Namespace: o.Namespace, User: o.Backend.Name, Finalizer: Finalizer(o.Backend.Name), Moves: true, UseOf: s.useOf,
	}
	return s
}

// Source says where credentials are.
type Source struct {
	// Secret has no name for the manager's default credentials.
	Secret client.ObjectKey
	// Key, if set, is read in place of the back end's KeyName.
	Key string
}

// Access is credentials, and the limits on them for those who asked.
type Access struct {
	driver.Credentials
	Limits
}

type parsedSecret struct {
	version     string
	credentials driver.Credentials
	// limits count for a Secret that is named, and grant for the default one.
	limits Limits
	grant  Grant
}

// version tells a Secret from its earlier states, and from its copy.
func version(secret client.Object) string {
	return secret.GetName() + "@" + secret.GetResourceVersion()
}

// DefaultSecretName names the Secret that holds a back end's default credentials.
func DefaultSecretName(backendName string) string { return backendName + "-credentials" }

// Get returns the credentials of a source, for an object in the source's namespace. The subscriber is
// woken when its Secret appears, changes or goes.
func (s *Store) Get(ctx context.Context, subscriber account.Subscriber, source Source) (Access, error) {
	if secret := source.Secret; secret.Name != "" {
		found, err := s.read(ctx, subscriber, source)
		if apierrors.IsNotFound(err) {
			err = driver.Errorf(driver.Misconfigured, "Secret %s does not exist: create it, or correct credentialsRef", secret)
		}
		return Access{found.credentials, found.limits}, err
	}

	if s.Backend.Builtin != nil {
		return Access{Credentials: s.Backend.Builtin}, nil
	}
	secret := client.ObjectKey{Namespace: s.DefaultNamespace, Name: DefaultSecretName(s.Backend.Name)}
	remedy := "set credentialsRef to a Secret in this namespace"
	if secret.Namespace != "" {
		if found, err := s.read(ctx, subscriber, Source{Secret: secret}); !apierrors.IsNotFound(err) {
			return Access{found.credentials, found.grant.Limits(source.Secret.Namespace)}, err
		}
		remedy += ", or create Secret " + secret.String()
	}
	credentials, err := s.Backend.ParseCredentials(s.Environment)
	if err != nil {
		return Access{}, driver.Errorf(driver.Misconfigured, "the manager has no default credentials: %s (in its environment, %w)", remedy, err)
	}
	return Access{credentials, grantIn(s.Environment).Limits(source.Secret.Namespace)}, nil
}

func (s *Store) read(ctx context.Context, subscriber account.Subscriber, source Source) (parsedSecret, error) {
	key := source.Secret
	s.mu.Lock()
	s.subscribers[subscriber] = key
	known := s.parsed[source]
	s.mu.Unlock()

	metadata, err := s.protector.Find(ctx, key)
	if err != nil {
		return parsedSecret{}, err
	}
	if known.version == version(metadata) {
		return known, nil
	}
	secret, err := s.protector.Read(ctx, key)
	if err != nil {
		return parsedSecret{}, err
	}
	credentials, err := Parse(s.Backend, secret.Data, source.Key)
	if err != nil {
		return parsedSecret{}, fmt.Errorf("in Secret %s, %w", key, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parsed[source] = parsedSecret{version(secret), credentials, LimitsOf(key, secret), GrantOf(secret)}
	return s.parsed[source], nil
}

// Parse reads a Secret's data. key, if set, is read in place of the back end's KeyName.
func Parse(b driver.Backend, data map[string][]byte, key string) (driver.Credentials, error) {
	if key != "" && len(data[key]) == 0 {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing, and the Secret's keys are %s: correct the Secret, or the key in the reference to it",
			key, driver.Enumerate(slices.Collect(maps.Keys(data))))
	}
	return b.ParseCredentials(func(name string) string {
		if key != "" && name == b.KeyName {
			name = key
		}
		return string(data[name])
	})
}

// Forget stops waking a subscriber.
func (s *Store) Forget(subscriber account.Subscriber) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.subscribers, subscriber)
}

// notify wakes a Secret's users once for each version of it. The version is empty if it is gone.
func (s *Store) notify(key client.ObjectKey, latest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if announced, ok := s.announced[key]; ok && announced == latest {
		return
	}
	maps.DeleteFunc(s.parsed, func(source Source, _ parsedSecret) bool { return source.Secret == key })
	delete(s.announced, key)
	for subscriber, used := range s.subscribers {
		if used == key {
			s.announced[key] = latest
			subscriber.Wake()
		}
	}
}
