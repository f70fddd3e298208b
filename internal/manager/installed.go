package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// Served is the kinds of machines, clusters, templates, images, remediations and maintenance whose CRDs are Nodeyard's, in order.
type Served []string

// Discover tells our CRDs from an earlier provider's of the same name by their category. It needs no right.
func Discover(server discovery.ServerResourcesInterface) (Served, error) {
	resources, err := server.ServerResourcesForGroupVersion(infrav1.GroupVersion.String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the management cluster's API resources: %w", err)
	}
	var served Served
	for _, resource := range resources.APIResources {
		// This one is in no category, since a tenant's `kubectl get nodeyard` would fail on a cluster-wide kind.
		if slices.Contains(resource.Categories, "nodeyard") || resource.Name == "hostmaintenances" {
			served = append(served, resource.Kind)
		}
	}
	slices.Sort(served)
	return served, nil
}

// Backends returns those whose machines and clusters are served.
func (s Served) Backends() []Backend {
	return slices.DeleteFunc(slices.Clone(Backends), func(b Backend) bool {
		return !slices.Contains(s, b.Machine.Name) || (b.Cluster != nil && !slices.Contains(s, b.Cluster.Name))
	})
}

// ErrKindsChanged ends a manager that runs beside others, or that lacks a CRD that an upgrade adds.
var ErrKindsChanged = errors.New("the manager is exiting because some of Nodeyard's CRDs were installed or removed: start it again (a Deployment does this automatically)")

// beside returns the back ends that are installed and that other managers run. The controllers read
// their objects too, since a cluster's endpoint may lead to a machine of any back end.
func beside(mgr ctrl.Manager, o *Options) ([]Backend, error) {
	if !o.BesideOthers {
		return nil, nil
	}
	served, err := watchKinds(mgr)
	return slices.DeleteFunc(served.Backends(), func(b Backend) bool { return slices.Contains(o.Backends, b.Name) }), err
}

// laterKinds are those that earlier releases did not have.
func (b Backend) laterKinds() (names []string) {
	if b.Image != nil {
		names = append(names, b.Image.Name)
	}
	if b.HasHosts() {
		names = append(names, infrav1.HostMaintenanceKind)
	}
	if _, reuses := b.Machine.New().(infrav1.HostReuser); reuses {
		names = append(names, kinds.KeptHost.Name)
	}
	return names
}

// awaitLaterKinds is for an upgrade that starts the manager before it adds a CRD.
func awaitLaterKinds(mgr ctrl.Manager, o *Options, missing []string) error {
	awaited := func(kind string) bool {
		return slices.Contains(missing, kind) && slices.ContainsFunc(o.enabled(), func(b Backend) bool { return slices.Contains(b.laterKinds(), kind) })
	}
	// One that runs beside others watches anyway.
	if o.BesideOthers || !slices.ContainsFunc(missing, awaited) {
		return nil
	}
	served, err := watchKinds(mgr)
	if slices.ContainsFunc(served, awaited) {
		// It has come just now, so the watch would see no change.
		return ErrKindsChanged
	}
	return err
}

// watchKinds returns the kinds that are served now, and has the manager end when they change.
func watchKinds(mgr ctrl.Manager) (Served, error) {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	served, err := Discover(server)
	if err != nil {
		return nil, err
	}
	return served, mgr.Add(kindsWatch{server, served})
}

// kindsWatch ends the manager when the kinds change, since its watches are fixed at the start.
type kindsWatch struct {
	server discovery.ServerResourcesInterface
	served Served
}

// NeedLeaderElection is false: a standby has looked at the kinds too.
func (kindsWatch) NeedLeaderElection() bool { return false }

func (w kindsWatch) Start(ctx context.Context) error {
	const interval = 10 * time.Second
	if wait.PollUntilContextCancel(ctx, interval, false, func(context.Context) (bool, error) {
		now, err := Discover(w.server)
		return err == nil && !slices.Equal(now, w.served), nil
	}) == nil {
		return ErrKindsChanged
	}
	return nil
}
