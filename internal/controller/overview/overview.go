package overview

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Source is what a report is made from.
type Source struct {
	// Reader has the namespace's objects, and Everywhere the claims of all namespaces.
	Reader, Everywhere client.Reader
	// Find reads a control plane, a MachineSet or an IPAM provider's pool. It is called concurrently.
	Find Find
	// Kinds are all that can be read. Machines of a back end that is not in Backends count as another provider's.
	Kinds    kinds.All
	Backends map[string]driver.Backend

	// Namespace is empty for all.
	Namespace string
	// Shows, if set, chooses the clusters to report on. The others still compete with those for room.
	Shows func(*clusterv1.Cluster) bool

	Connections []Connection
	// Patience is how long each connection has for all its answers. MaxAge is how old they may be, where they are costly.
	Patience, MaxAge time.Duration
}

// Find reads an object of any kind.
type Find func(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error)

// FindWith asks the API server each time.
func FindWith(reader client.Reader, mapper meta.RESTMapper) Find {
	return func(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
		mapping, err := mapper.RESTMapping(kind)
		if err != nil {
			return nil, err
		}
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			key.Namespace = ""
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(mapping.GroupVersionKind)
		return object, reader.Get(ctx, key, object)
	}
}

// Connection is a server under one set of credentials, which has just listed everything unless Err is set.
type Connection struct {
	Backend  string
	Identity driver.Identity
	Lister   driver.HostLister
	Err      error
}

// survey is the making of one report.
type survey struct {
	Source
	clusters []*cluster
	sites    []*site
	// members are the machines of all namespaces.
	members  []*member
	stores   map[string]*store
	problems problems
	paper    paper
}

// Make returns an error only if the management cluster cannot be read. Whatever else is missing is one of the report's problems.
func Make(ctx context.Context, source Source) (*Report, error) {
	s := &survey{Source: source, stores: map[string]*store{}}
	if err := s.readClusters(ctx); err != nil {
		return nil, err
	}
	if err := s.readGroups(ctx); err != nil {
		return nil, err
	}
	s.findSites()
	s.askSites(ctx)
	if err := errors.Join(s.readMaintenance(ctx), s.readKeptHosts(ctx), s.countAddresses(ctx)); err != nil {
		return nil, err
	}
	s.judge()

	report := &Report{Time: time.Now().UTC().Truncate(time.Second), Problems: []Problem{}, Clusters: []Cluster{}, Sites: []Site{}}
	for _, at := range s.sites {
		if at.shown {
			report.Sites = append(report.Sites, at.report())
			s.problems.addSite(at)
		}
	}
	for _, c := range s.clusters {
		if c.shown {
			report.Clusters = append(report.Clusters, c.report())
			s.problems.addCluster(c)
		}
	}
	report.Addresses = s.reportAddresses()
	report.Add(s.problems.list...)
	return report, ctx.Err()
}

// optional is for a list that a report can do without. consequence says what it then lacks.
func (s *survey) optional(err error, what, consequence string) error {
	switch {
	case apierrors.IsForbidden(err):
		s.problems.add(Unchecked, "Forbidden", what, what, "They cannot be read with these permissions, so "+consequence+".")
	case !meta.IsNoMatchError(err):
		return err
	}
	return nil
}
