// Package remote watches and changes the OpenShift clusters that pools are in.
package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

const (
	requestTimeout = 10 * time.Second
	// writeTimeout outlasts the cluster's admission webhooks, which may hang and then let a write pass.
	writeTimeout = 35 * time.Second
	listTimeout  = 30 * time.Second
)

// resource is a kind that is watched.
type resource struct {
	example pool.Object
	newList func() client.ObjectList
	options []client.ListOption
	// lack is set for a kind that some pools can do without. It returns where to say that it cannot be read.
	lack func(*pool.Cluster) *error
}

var (
	inNamespace   = client.InNamespace(pool.Namespace)
	noAutoscalers = func(c *pool.Cluster) *error { return &c.NoAutoscalers }

	machines  = &resource{&machinev1.Machine{}, func() client.ObjectList { return &machinev1.MachineList{} }, []client.ListOption{inNamespace}, nil}
	resources = []*resource{
		{&machinev1.MachineSet{}, func() client.ObjectList { return &machinev1.MachineSetList{} }, []client.ListOption{inNamespace}, nil},
		machines,
		{&autoscaling.MachineAutoscaler{}, func() client.ObjectList { return &autoscaling.MachineAutoscalerList{} }, []client.ListOption{inNamespace}, noAutoscalers},
		{&autoscaling.ClusterAutoscaler{}, func() client.ObjectList { return &autoscaling.ClusterAutoscalerList{} }, nil, noAutoscalers},
		{
			&coordinationv1.Lease{}, func() client.ObjectList { return &coordinationv1.LeaseList{} },
			[]client.ListOption{inNamespace, client.HasLabels{poolv1.PoolLabel}}, func(c *pool.Cluster) *error { return &c.NoLeases },
		},
	}
)

func (r *resource) kind() string { return pool.KindOf(r.example).Kind }

// dispensable reports whether the cluster is of use in spite of an error in reading the resource.
func (r *resource) dispensable(err error) bool {
	return r.lack != nil && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err))
}

// mapper spares the discovery of OpenShift's many API groups.
var mapper = func() meta.RESTMapper {
	known := meta.NewDefaultRESTMapper(nil)
	known.Add(pool.KindOf(&configv1.Infrastructure{}), meta.RESTScopeRoot)
	for _, r := range resources {
		scope := meta.RESTScopeNamespace
		if r.options == nil {
			scope = meta.RESTScopeRoot
		}
		known.Add(pool.KindOf(r.example), scope)
	}
	return known
}()

// api is a client of one cluster.
type api struct {
	kube   client.WithWatch
	web    *http.Client
	server string
}

func newAPI(config *rest.Config) (*api, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.UserAgent, config.WarningHandler = 50, 100, pool.FieldManager, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	web, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, pool.Problemf(poolv1.KubeconfigInvalidReason, "the kubeconfig has a certificate or key that cannot be used: correct it")
	}
	// Without credentials, client-go returns the client that the whole process shares.
	web = &http.Client{Transport: limited{cmp.Or(web.Transport, http.DefaultTransport)}, CheckRedirect: httpkit.NoRedirect}
	kube, err := client.NewWithWatch(config, client.Options{Scheme: pool.Scheme, Mapper: mapper, HTTPClient: web})
	return &api{kube: kube, web: web, server: config.Host}, err
}

func (a *api) infrastructure(ctx context.Context) (*configv1.Infrastructure, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	infrastructure := &configv1.Infrastructure{}
	if err := a.kube.Get(ctx, client.ObjectKey{Name: pool.InfrastructureName}, infrastructure); err != nil {
		return nil, a.explain("get", "Infrastructure", err)
	}
	if infrastructure.Status.InfrastructureName == "" {
		return nil, pool.Problemf(poolv1.NotOpenShiftReason, "the Infrastructure of %s has no status.infrastructureName: wait until the cluster is installed", a.server)
	}
	return infrastructure, nil
}

// list is never answered from a cache that lags.
func (a *api) list(ctx context.Context, r *resource) (client.ObjectList, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list := r.newList()
	err := a.kube.List(ctx, list, r.options...)
	// No limit was asked for. A reflector would follow pages without end, and keep them all.
	if err == nil && list.GetContinue() != "" {
		err = errPagedList
	}
	return list, err
}

// read fetches afresh what known holds. Machines are many, and only fetched if asked for.
func (a *api) read(ctx context.Context, known *pool.Cluster, withMachines bool) (*pool.Cluster, error) {
	cluster := &pool.Cluster{}
	infrastructure, err := a.infrastructure(ctx)
	if err != nil {
		return nil, err
	}
	cluster.Add(infrastructure)
	for _, r := range resources {
		if r == machines && !withMachines {
			continue
		}
		list, err := a.list(ctx, r)
		switch {
		case r.dispensable(err):
			*r.lack(cluster) = a.explain("list", r.kind(), err)
		case err != nil:
			return nil, a.explain("list", r.kind(), err)
		default:
			_ = meta.EachListItem(list, func(item runtime.Object) error { // It fails only for what is no list.
				cluster.Add(item)
				return nil
			})
		}
	}
	cluster.Sort()
	if !withMachines {
		cluster.Machines = known.Machines
	}
	return cluster, nil
}

// apply writes only if the object is still as it was seen. An update sends only what differs, so
// fields that our types lack stay as they are.
func (a *api) apply(ctx context.Context, change *pool.Change) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	switch change.Verb() {
	case pool.Create:
		manifest, err := pool.Manifest(change.After)
		if err != nil {
			return err
		}
		return a.kube.Create(ctx, manifest, client.FieldOwner(pool.FieldManager))
	case pool.Delete:
		propagation := metav1.DeletePropagationBackground
		if change.Drains {
			propagation = metav1.DeletePropagationForeground
		}
		seen := client.Preconditions{UID: new(change.Before.GetUID()), ResourceVersion: new(change.Before.GetResourceVersion())}
		return client.IgnoreNotFound(a.kube.Delete(ctx, change.Before, seen, client.PropagationPolicy(propagation)))
	default:
		return a.kube.Patch(ctx, change.After, client.MergeFromWithOptions(change.Before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(pool.FieldManager))
	}
}

// explain quotes nothing that the server said, since a kubeconfig can name any server.
func (a *api) explain(verb, kind string, err error) *pool.Problem {
	if excess, ok := errors.AsType[excessError](err); ok {
		return pool.Problemf(poolv1.ClusterUnreachableReason, "the cluster at %s sends %s for its %s objects, which is more than a pool reads: check that the kubeconfig names the right server, and delete any such objects that are not needed",
			a.server, excess, kind)
	}
	status := statusOf(err)
	switch status {
	case 0:
		return pool.Problemf(poolv1.ClusterUnreachableReason, "cannot reach the cluster at %s (%s): check that it runs, and that the manager can reach it", a.server, httpkit.Cause(err))
	case http.StatusUnauthorized:
		return pool.Problemf(poolv1.AccessDeniedReason, "the cluster at %s does not accept the kubeconfig's user: renew its token or certificate", a.server)
	case http.StatusForbidden:
		return pool.Problemf(poolv1.AccessDeniedReason, "the kubeconfig's user may not %s the %s objects at %s: give it the permissions in config/remote/rbac.yaml", verb, kind, a.server)
	case http.StatusNotFound:
		return pool.Problemf(poolv1.NotOpenShiftReason, "the cluster at %s has no %s: name an OpenShift cluster that has the machine API", a.server, kind)
	default:
		return pool.Problemf(poolv1.ClusterUnreachableReason, "the cluster at %s answers %d %s: check its API server", a.server, status, http.StatusText(status))
	}
}

// statusOf returns zero if the server did not answer.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(refusal.Status().Code)
	}
	return 0
}
