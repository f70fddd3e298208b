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

// Reconciler reconciles one cluster kind, whose driver takes settings of the type C.
type Reconciler[C any] struct {
	*scope.Controller
	Kind kinds.Kind[infrav1.Cluster]
	// Settings is given a machine, such as the control plane will make, only for an EndpointInstancePicker.
	Settings  func(infrav1.Cluster, infrav1.Machine) C
	Probe     Probe
	Addresses *address.Allocator

	// picking makes the search for another holder of an endpoint, and the claim on it, one step.
	picking sync.Mutex
}

// pass is one reconcile of one infrastructure cluster.
type pass[C any] struct {
	*scope.Pass
	reconciler *Reconciler[C]
	infra      infrav1.Cluster
	// template is nil unless an instance must be picked for the endpoint.
	template infrav1.Machine

	// The rest is what the pass found. A nil pointer means that it did not get that far.
	synced  *syncedEndpoint
	domains *[]string
	// waitingFor names the control-plane machines that hold up a deletion.
	waitingFor []string
}

// domainsError is a failure that comes after the endpoint was found in order.
type domainsError struct{ error }

func (e *domainsError) Unwrap() error { return e.error }

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[C]) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	infra := r.Kind.New()
	if ours, err := r.Load(ctx, request.NamespacedName, infra); !ours || annotations.IsExternallyManaged(infra) {
		return ctrl.Result{}, err
	}
	cluster, err := r.ownerOf(ctx, infra)
	if err != nil {
		return ctrl.Result{}, err
	}
	p := &pass[C]{Pass: r.Begin(infra, cluster), reconciler: r, infra: infra}
	defer p.Exit()
	switch {
	case p.Deleting() && !controllerutil.ContainsFinalizer(infra, infra.LifecycleFinalizer()), !p.Deleting() && cluster == nil:
		return ctrl.Result{}, nil
	case p.Paused():
	case p.Deleting():
		err = p.delete(ctx)
	default:
		err = p.provision(ctx)
	}
	return p.End(ctx, err, func() { p.report(ctx, err) })
}

// ownerOf ignores a Cluster that does not refer back, since owner references get copied too.
func (r *Reconciler[C]) ownerOf(ctx context.Context, infra infrav1.Cluster) (*clusterv1.Cluster, error) {
	owner, err := util.GetOwnerCluster(ctx, r.Client, scope.OwnerMeta(infra))
	if owner == nil {
		return nil, client.IgnoreNotFound(err)
	}
	if ref := owner.Spec.InfrastructureRef; !r.Kind.Is(ref) || ref.Name != infra.GetName() {
		return nil, nil
	}
	return owner, nil
}

func (p *pass[C]) provision(ctx context.Context) error {
	if err := p.AddFinalizer(ctx); err != nil {
		return err
	}
	// Nothing tells us when someone edits the endpoint on the back end, so look again now and then.
	p.RequeueWithin(p.Accounts.Options().RestInterval)
	members, err := p.enter(ctx)
	if err != nil {
		return err
	}
	if err := p.reconcileEndpoint(ctx, members); err != nil {
		return err
	}
	var domains []string
	if connection, ok := p.Account.Connection().(driver.FailureDomainDriver[C]); ok {
		if domains, err = connection.FailureDomains(ctx, p.settings()); err != nil {
			return &domainsError{err}
		}
	}
	p.domains = &domains
	return nil
}

// delete keeps the endpoint going while control-plane machines remain, since they need it to leave.
func (p *pass[C]) delete(ctx context.Context) error {
	if p.Abandoned() && kinds.Loan(p.infra) == nil {
		return p.Abandon(ctx)
	}
	if p.Claim() == nil {
		if p.Backend.ReservesInstances {
			if err := p.recoverLoan(ctx); err != nil {
				return err
			}
		}
		return p.Finish(ctx)
	}
	if len(p.Claim().Addresses) > 0 || kinds.Loan(p.infra) != nil {
		return p.releaseAddress(ctx)
	}
	members, err := p.enter(ctx)
	if err != nil {
		return err
	}
	if p.waitingFor = members.holding(); len(p.waitingFor) > 0 {
		return p.syncEndpoint(ctx, members)
	}
	if err := p.releaseEndpoint(ctx, members); err != nil {
		return err
	}
	return p.Finish(ctx)
}

// enter takes a turn at the back end, and returns the machines that the endpoint is about.
func (p *pass[C]) enter(ctx context.Context) (controlPlane, error) {
	// A cluster whose endpoint is the user's has no claim to show that it ran before.
	if p.Claim() == nil && p.Cluster != nil {
		var err error
		if p.Established, err = address.HasMachines(ctx, p.Client, p.Cluster); err != nil {
			return nil, err
		}
	}
	if err := p.Connect(ctx, p.infra.GetCredentialsRef(), ""); err != nil {
		return nil, err
	}
	members, err := p.readControlPlane(ctx)
	if err != nil {
		return nil, err
	}
	if p.needsLoan() {
		if p.template, err = p.readControlPlaneTemplate(ctx); err != nil {
			// Templates are not watched, and are often applied a moment after their cluster.
			p.RequeueWithin(p.Accounts.Options().BusyInterval)
			return nil, err
		}
	}
	return members, p.Enter(func() string { return fmt.Sprint(p.host(), members) })
}

func (p *pass[C]) settings() C { return p.reconciler.Settings(p.infra, p.template) }
