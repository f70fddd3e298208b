// Package sites connects a command to the back ends that a management cluster's objects use.
package sites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// Site is one server of a back end, under one set of credentials. A server that several sets lead to is several sites.
type Site struct {
	Backend managerenv.Backend
	// Origin says where the credentials are, and Sources are all the places that hold the same.
	Origin  string
	Sources []credentials.Source
	// Identity is that of the claims if the server cannot be asked, and zero if there are none.
	Identity driver.Identity
	// Driver has listed everything, unless Err is set. It is nil if the credentials cannot be read.
	Driver driver.Driver
	// Err says why the server cannot be asked.
	Err error

	identified bool
}

// Hosts lists the site's hosts, and fails for a site that cannot be asked.
func (s *Site) Hosts(ctx context.Context, query driver.HostQuery) ([]driver.Host, error) {
	if lister, able := s.Driver.(driver.HostLister); able && s.Err == nil {
		return lister.Hosts(ctx, query)
	}
	return nil, s.Err
}

// Refresh lists everything again, and sets Err.
func (s *Site) Refresh(ctx context.Context) {
	if s.Driver == nil {
		return
	}
	if !s.identified {
		identity, err := s.Driver.Identify(ctx)
		if s.Err = err; err != nil {
			return
		}
		s.Identity = identity
	}
	_, s.Err = s.Driver.List(ctx, driver.Scope{All: true})
	s.identified = s.Err == nil
}

// Open returns a site for each set of credentials that a cluster or a machine in the namespace uses, or in any if that
// is empty. It leaves out back ends without hosts. The drivers last as long as ctx. A site that cannot be asked is no error.
func Open(ctx context.Context, kube client.Reader, env *managerenv.Manager, backends []manager.Backend, namespace string) ([]*Site, error) {
	finder := &Finder{Manager: env}
	for _, b := range backends {
		if b.Cluster == nil {
			continue
		}
		own := manager.Kinds([]manager.Backend{b})
		var users []infrav1.Object
		for _, kind := range slices.Concat(kinds.Of(b.Name, own.Clusters), kinds.Of(b.Name, own.Machines)) {
			objects, err := kind.List(ctx, kube, client.InNamespace(namespace))
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, err
			}
			for _, object := range objects {
				if user, is := object.(infrav1.Object); is {
					users = append(users, user)
				}
			}
		}
		if _, err := finder.Add(ctx, b, users); err != nil {
			return nil, err
		}
	}
	Refresh(ctx, finder.Sites)
	return finder.Sites, nil
}

// Refresh asks all sites at once, so that the slowest holds up no other.
func Refresh(ctx context.Context, sites []*Site) {
	var asking sync.WaitGroup
	for _, s := range sites {
		asking.Go(func() { s.Refresh(ctx) })
	}
	asking.Wait()
}

// Finder finds the sites of objects that the caller has read, and keeps their connections.
type Finder struct {
	Manager *managerenv.Manager
	Sites   []*Site

	byFingerprint map[string]*Site
}

// Add reads the credentials that some objects of one back end use, and returns their sites. It calls no back end.
func (f *Finder) Add(ctx context.Context, entry manager.Backend, users []infrav1.Object) ([]*Site, error) {
	b, err := f.Manager.Backend(entry, "")
	if err != nil {
		return nil, err
	}
	var found []*Site
	seen := map[credentials.Source]*Site{}
	for _, user := range users {
		source, known := kinds.CredentialsOf(user)
		if !known {
			continue
		}
		from := credentials.Source{Secret: client.ObjectKey{Namespace: user.GetNamespace(), Name: source.Name}, Key: source.Key}
		if seen[from] == nil {
			if seen[from] = f.siteOf(ctx, b, from); !slices.Contains(found, seen[from]) {
				found = append(found, seen[from])
			}
		}
		if claim := kinds.OwnClaim(user); claim != nil && seen[from].Identity == (driver.Identity{}) {
			seen[from].Identity = driver.Identity{Server: claim.Server, User: claim.User}
		}
	}
	return found, nil
}

func (f *Finder) siteOf(ctx context.Context, b managerenv.Backend, source credentials.Source) *Site {
	found, err := b.Credentials(ctx, source)
	key := b.Name + " " + found.Origin
	if err == nil {
		key = b.Name + " " + found.Fingerprint()
	}
	s := f.byFingerprint[key]
	if s == nil {
		s = &Site{Backend: b, Origin: found.Origin}
		if err == nil {
			s.Driver = b.Open(ctx, found, nil)
		}
		if f.byFingerprint == nil {
			f.byFingerprint = map[string]*Site{}
		}
		f.byFingerprint[key], f.Sites = s, append(f.Sites, s)
	}
	if err != nil {
		s.Err = unusable(found.Origin, source, err)
	}
	if !slices.Contains(s.Sources, source) {
		s.Sources = append(s.Sources, source)
	}
	return s
}

func unusable(origin string, source credentials.Source, err error) error {
	if source.Secret.Name == "" && errors.Is(err, managerenv.ErrNoSecret) {
		return fmt.Errorf("%s does not exist: if the manager has its credentials in its environment, export the same variables", origin)
	}
	return fmt.Errorf("%s cannot be used: %w", cmp.Or(origin, "the credentials' Secret"), err)
}
