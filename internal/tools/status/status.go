// Package status gathers what `nodeyard status` shows, from the management cluster and from the back ends.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/sites"
)

const (
	// listPause is the least time between two lists of a back end, whose rate limit the manager needs too.
	listPause = 10 * time.Second
	// A back end that is slow is left alone for so many times as long as its list took.
	pauseFactor = 3
	// maxAge is for what is costly and changes seldom, such as bridges and other people's devices.
	maxAge = 2 * time.Minute
)

// Reader makes reports. It keeps its connections from one to the next, for as long as the context of the first lasts.
type Reader struct {
	Kube client.Client
	// Find defaults to asking Kube.
	Find     overview.Find
	Manager  *managerenv.Manager
	Backends []manager.Backend
	// Namespace is empty for all, and so is Cluster.
	Namespace, Cluster string
	// Timeout is how long a back end has to answer.
	Timeout time.Duration

	finder sites.Finder
	// due is when each site is next listed.
	due sync.Map
}

// Read changes nothing.
func (r *Reader) Read(ctx context.Context) (*overview.Report, error) {
	objects := &snapshot{Reader: r.Kube}
	all := &everywhere{snapshot: objects, namespace: r.Namespace}
	source := overview.Source{
		Reader: objects, Everywhere: all, Find: r.Find, Kinds: manager.Kinds(r.Backends), Backends: map[string]driver.Backend{},
		Namespace: r.Namespace, Patience: r.Timeout, MaxAge: maxAge,
	}
	if source.Find == nil {
		source.Find = overview.FindWith(r.Kube, r.Kube.RESTMapper())
	}
	if r.Cluster != "" {
		source.Shows = func(c *clusterv1.Cluster) bool { return c.Name == r.Cluster }
	}
	// The large lists take longest, so they start first. Their errors come up where they are used.
	var ahead sync.WaitGroup
	defer ahead.Wait()
	ahead.Go(func() { _ = objects.List(ctx, &clusterv1.MachineList{}, client.InNamespace(r.Namespace)) })
	ahead.Go(func() { _ = objects.List(ctx, &infrav1.NodeyardReservationList{}) })
	for _, b := range r.Backends {
		source.Backends[b.Name] = b.Backend
		ahead.Go(func() { _ = all.List(ctx, b.Machine.NewList()) })
	}
	var err error
	if source.Connections, err = r.connect(ctx, source); err != nil {
		return nil, err
	}
	report, err := overview.Make(ctx, source)
	if err != nil {
		return nil, err
	}
	if r.Cluster != "" && len(report.Clusters) == 0 {
		return nil, r.noSuchCluster(ctx, objects)
	}
	if all.partial.Load() {
		report.Add(overview.Problem{
			Level: overview.Unchecked, Reason: "Forbidden", Subjects: []string{"other namespaces"},
			Message: "Their claims cannot be read with these permissions, so there may be less room, and fewer free addresses, than is shown.",
		})
	}
	return report, nil
}

func (r *Reader) noSuchCluster(ctx context.Context, objects client.Reader) error {
	var clusters clusterv1.ClusterList
	if err := objects.List(ctx, &clusters, client.InNamespace(r.Namespace)); err != nil {
		return err
	}
	var names []string
	for _, cluster := range clusters.Items {
		names = append(names, cluster.Name)
	}
	switch {
	case slices.Contains(names, r.Cluster):
		return fmt.Errorf("the Cluster %s has no infrastructure and no machine of Nodeyard's: try `clusterctl describe cluster`", r.Cluster)
	case r.Namespace == "":
		return fmt.Errorf("no namespace has a Cluster %q: choose from %s", r.Cluster, driver.Enumerate(slices.Compact(slices.Sorted(slices.Values(names)))))
	default:
		return fmt.Errorf("the namespace %s has no Cluster %q (it has %s): correct the name, or pass -n or -A", r.Namespace, r.Cluster, driver.Enumerate(names))
	}
}

// connect opens the sites that the chosen clusters use, and has them listed.
func (r *Reader) connect(ctx context.Context, source overview.Source) ([]overview.Connection, error) {
	r.finder.Manager = r.Manager
	var used []*sites.Site
	for _, b := range r.Backends {
		if b.Cluster == nil {
			continue
		}
		users, err := r.users(ctx, source, b)
		if err != nil {
			return nil, err
		}
		found, err := r.finder.Add(ctx, b, users)
		if err != nil {
			return nil, err
		}
		used = append(used, found...)
	}
	var asking sync.WaitGroup
	for _, site := range used {
		asking.Go(func() { r.refresh(ctx, site) })
	}
	asking.Wait()
	var connections []overview.Connection
	for _, site := range used {
		if lister, able := site.Driver.(driver.HostLister); able || site.Err != nil {
			connections = append(connections, overview.Connection{Backend: site.Backend.Name, Identity: site.Identity, Lister: lister, Err: site.Err})
		}
	}
	return connections, nil
}

func (r *Reader) users(ctx context.Context, source overview.Source, b manager.Backend) ([]infrav1.Object, error) {
	clusters, clustersErr := b.Cluster.List(ctx, source.Reader, client.InNamespace(r.Namespace))
	machines, machinesErr := b.Machine.List(ctx, source.Everywhere)
	var users []infrav1.Object
	for _, machine := range machines {
		users = append(users, machine)
	}
	for _, cluster := range clusters {
		// One whose machines all have their own credentials, or are of another back end, may name none that exist.
		if cluster.GetCredentialsRef() != nil || kinds.OwnClaim(cluster) != nil {
			users = append(users, cluster)
		}
	}
	return slices.DeleteFunc(users, func(user infrav1.Object) bool {
		return (r.Namespace != "" && user.GetNamespace() != r.Namespace) || (r.Cluster != "" && user.GetLabels()[clusterv1.ClusterNameLabel] != r.Cluster)
	}), errors.Join(clustersErr, machinesErr)
}

func (r *Reader) refresh(ctx context.Context, site *sites.Site) {
	stored, _ := r.due.Load(site)
	if due, _ := stored.(time.Time); time.Now().Before(due) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	start := time.Now()
	if site.Refresh(ctx); site.Err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		site.Err = fmt.Errorf("it did not answer within %s: check the server and the way to it, or raise --timeout", r.Timeout)
	}
	r.due.Store(site, time.Now().Add(max(listPause, pauseFactor*time.Since(start), driver.RetryAfter(site.Err))))
}
