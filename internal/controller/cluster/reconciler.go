// Package cluster reconciles infrastructure clusters of every kind: their control-plane endpoint
// and their failure domains.
package cluster

import (
	"context"
	"fmt"
	"sync"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Reconciler reconciles one cluster kind.
type Reconciler struct {
	*scope.Controller
	Kind      kinds.Kind[infrav1.Cluster]
	Probe     Probe
	Addresses *address.Allocator

	// picking makes the search for another holder of an endpoint, and the claim on it, one step.
	picking sync.Mutex
}

// clusterScope is one reconcile of one infrastructure cluster.
type clusterScope struct {
	*scope.Scope
	reconciler *Reconciler
	infra      infrav1.Cluster
	// template is nil unless an instance must be picked for the endpoint.
	template infrav1.Machine

	// The rest is what the reconcile found. A nil pointer means that it did not get that far.
	synced  *syncedEndpoint
	domains *[]string
	spread  *spreadVerdict
	// waitingFor names the control-plane machines that hold up a deletion.
	waitingFor []string
	// dependents names the machines that hold it up because they need the cluster's credentials.
	dependents []string
	// keptHosts are the KeptHosts that the deletion waits for.
	keptHosts []string
}

// domainsError is a failure that comes after the endpoint was found in order.
type domainsError struct{ error }

func (e *domainsError) Unwrap() error { return e.error }

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	infra := r.Kind.New()
	if ours, err := r.Load(ctx, request.NamespacedName, infra); !ours || annotations.IsExternallyManaged(infra) {
		return ctrl.Result{}, err
	}
	cluster, err := r.ownerOf(ctx, infra)
	if err != nil {
		return ctrl.Result{}, err
	}
	s := &clusterScope{Scope: r.Begin(infra, cluster), reconciler: r, infra: infra}
	defer s.Release()
	switch {
	case s.Deleting() && !controllerutil.ContainsFinalizer(infra, infra.LifecycleFinalizer()), !s.Deleting() && cluster == nil:
		return ctrl.Result{}, nil
	case s.Paused():
	case s.Deleting():
		err = s.delete(ctx)
	default:
		err = s.provision(ctx)
	}
	return s.End(ctx, err, func() { s.report(ctx, err) })
}

// ownerOf ignores a Cluster that does not refer back, since owner references get copied too.
func (r *Reconciler) ownerOf(ctx context.Context, infra infrav1.Cluster) (*clusterv1.Cluster, error) {
	owner, err := util.GetOwnerCluster(ctx, r.Client, scope.OwnerMeta(infra))
	if owner == nil {
		return nil, client.IgnoreNotFound(err)
	}
	if ref := owner.Spec.InfrastructureRef; !r.Kind.Is(ref) || ref.Name != infra.GetName() {
		return nil, nil
	}
	return owner, nil
}

func (s *clusterScope) provision(ctx context.Context) error {
	if err := s.AddFinalizer(ctx); err != nil {
		return err
	}
	// Nothing tells us when someone edits the endpoint on the back end, so look again now and then.
	s.RequeueWithin(s.Accounts.Options().RestInterval)
	members, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	if err := s.reconcileEndpoint(ctx, members); err != nil {
		return err
	}
	request := s.request()
	if request.ClosedHosts, err = s.ClosedHosts(ctx); err != nil {
		return err
	}
	var domains []string
	if lister, ok := s.Account.Driver().(driver.FailureDomainLister); ok {
		if domains, err = lister.FailureDomains(ctx, request); err != nil {
			return &domainsError{err}
		}
	}
	s.domains = &domains
	return s.judgeSpread(ctx, request.ClosedHosts)
}

// delete keeps the endpoint going while control-plane machines remain, since they need it to leave.
func (s *clusterScope) delete(ctx context.Context) error {
	if s.Abandoned() && kinds.EndpointInstance(s.infra) == nil {
		return s.Abandon(ctx)
	}
	if s.Claim() == nil {
		if s.Backend.ReservesInstances {
			if err := s.recoverEndpointInstance(ctx); err != nil {
				return err
			}
		}
		return s.endDeletion(ctx)
	}
	if len(s.Claim().Addresses) > 0 || kinds.EndpointInstance(s.infra) != nil {
		return s.releaseAddress(ctx)
	}
	members, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	if s.waitingFor = members.holding(); len(s.waitingFor) > 0 {
		return s.syncEndpoint(ctx, members)
	}
	if err := s.releaseEndpoint(ctx, members); err != nil {
		return err
	}
	return s.endDeletion(ctx)
}

// endDeletion outlasts the machines that know their credentials only through this cluster. In a
// namespace that is being deleted, nobody could create it again for them.
func (s *clusterScope) endDeletion(ctx context.Context) error {
	for _, kind := range s.Kinds.Machines {
		if kind.Backend != s.Backend.Name || s.Abandoned() {
			continue
		}
		machines, err := kind.List(ctx, s.Live, client.InNamespace(s.infra.GetNamespace()))
		if err != nil {
			return err
		}
		for _, machine := range machines {
			if kinds.Unproven(machine) && kinds.Inherits(machine, s.infra) {
				s.dependents = append(s.dependents, machine.GetName())
			}
		}
	}
	if err := s.findKeptHosts(ctx); err != nil {
		return err
	}
	if len(s.dependents)+len(s.keptHosts) > 0 {
		s.RequeueWithin(s.Accounts.Options().RestInterval)
		return nil
	}
	return s.RemoveFinalizer(ctx)
}

// acquire takes a turn at the back end, and returns the machines that the endpoint is about.
func (s *clusterScope) acquire(ctx context.Context) (controlPlane, error) {
	// A cluster whose endpoint is the user's has no claim to show that it ran before.
	if s.Claim() == nil && s.Cluster != nil {
		var err error
		if s.Established, err = address.HasMachines(ctx, s.Client, s.Cluster); err != nil {
			return nil, err
		}
	}
	if err := s.Connect(ctx, s.infra.GetCredentialsRef(), ""); err != nil {
		return nil, err
	}
	members, err := s.readControlPlane(ctx)
	if err != nil {
		return nil, err
	}
	if s.needsEndpointInstance() {
		if s.template, err = s.readControlPlaneTemplate(ctx); err != nil {
			// Templates are not watched, and are often applied a moment after their cluster.
			s.RequeueWithin(s.Accounts.Options().BusyInterval)
			return nil, err
		}
	}
	return members, s.Acquire(func() string { return fmt.Sprint(s.host(), members) })
}
