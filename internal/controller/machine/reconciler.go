// Package machine fetches what ../../lifecycle needs to decide about a machine, and carries out what it
// decides. The loop is in apply.go.
package machine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/claims/kept"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/machine/cloudcontroller"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// Workloads gives access to the Nodes of workload clusters.
type Workloads interface {
	// Client fails while the cluster cannot be reached. Its machines are woken when that changes,
	// and when their Nodes do.
	Client(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
	// GetUncachedClient is for what is read too seldom to be worth a watch.
	GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler reconciles one machine kind.
type Reconciler struct {
	*scope.Controller
	Kind      kinds.Kind[infrav1.Machine]
	Hook      Hook
	Addresses *address.Allocator
	Workloads Workloads
	// MaxAttempts is how many instances one machine may try.
	MaxAttempts int
	// JoinTimeout is how long a running machine may lack a Node before its condition says where to look.
	JoinTimeout time.Duration

	recent           recentPicks
	outages          outages
	cloudControllers cloudcontroller.Finder
}

// machineScope is one reconcile of one machine.
type machineScope struct {
	*scope.Scope
	reconciler *Reconciler
	machine    infrav1.Machine
	// owner and infraCluster are nil if they do not exist. infraCluster is also nil if the cluster's
	// infrastructure is another provider's.
	owner        *clusterv1.Machine
	infraCluster infrav1.Cluster
	// inherits is true if the infrastructure cluster is of this machine's back end.
	inherits bool
	// image is the one that a machine names, while the machine is being set up.
	image driver.Image

	// pinned, if set, says why the machine is not removed while its cluster lives.
	pinned string
	// keptFor is set if the machine is being deleted, and leaves its host to that group.
	keptFor *kept.Group

	// seen is what this reconcile has learnt, and last its latest action.
	seen lifecycle.Observation
	last lifecycle.Action
	// step is the driver's latest toward goal, and calls counts those that were made since it was asked.
	goal  driver.Goal
	step  driver.Step
	calls int
	// rejection is why the latest of so many picks could not be taken.
	picks     int
	rejection error
	// candidate is the claim on an instance that is to be adopted. It may not be stored yet.
	candidate     infrav1.Claim
	bootstrapData []byte
	node          nodeReport
	// intercepted is nil unless the hook has taken the lifecycle's place.
	intercepted *Intercepted
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s, err := r.begin(ctx, request.NamespacedName)
	if s == nil {
		return ctrl.Result{}, err
	}
	if later, behind := r.AwaitOwnWrite(s.machine); behind {
		return later, nil
	}
	defer s.Release()
	if s.Cluster != nil {
		ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("Cluster", klog.KObj(s.Cluster)))
	}
	err = s.run(ctx)
	return s.End(ctx, err, func() { s.report(err) })
}

// begin returns nil if there is nothing to do until another event.
func (r *Reconciler) begin(ctx context.Context, key client.ObjectKey) (*machineScope, error) {
	machine := r.Kind.New()
	if ours, err := r.Load(ctx, key, machine); !ours {
		return nil, err
	}
	owner, err := r.ownerOf(ctx, machine)
	if err != nil {
		return nil, err
	}
	clusterName := machine.GetLabels()[clusterv1.ClusterNameLabel]
	if owner != nil {
		clusterName = owner.Spec.ClusterName
	}
	cluster, err := r.Cluster(ctx, client.ObjectKey{Namespace: key.Namespace, Name: clusterName})
	if err != nil {
		return nil, err
	}
	if machine.GetDeletionTimestamp().IsZero() {
		if owner == nil || cluster == nil {
			return nil, nil
		}
	} else if !controllerutil.ContainsFinalizer(machine, machine.LifecycleFinalizer()) {
		return nil, nil
	}
	s := &machineScope{Scope: r.Begin(machine, cluster), reconciler: r, machine: machine, owner: owner}
	if s.infraCluster, s.inherits, err = r.InfraCluster(ctx, cluster); err != nil {
		return nil, err
	}
	if !s.provisioned() && !s.Deleting() {
		if s.image, err = r.Kinds.ImageOf(ctx, r.Client, r.Backend.Name, machine); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// ownerOf ignores a Machine that does not refer back, since owner references get copied too.
func (r *Reconciler) ownerOf(ctx context.Context, machine infrav1.Machine) (*clusterv1.Machine, error) {
	owner, err := util.GetOwnerMachine(ctx, r.Client, scope.OwnerMeta(machine))
	if owner == nil {
		return nil, client.IgnoreNotFound(err)
	}
	if ref := owner.Spec.InfrastructureRef; !r.Kind.Is(ref) || ref.Name != machine.GetName() {
		return nil, nil
	}
	return owner, nil
}

func (s *machineScope) run(ctx context.Context) error {
	if !s.Paused() {
		if err := s.prepare(ctx); err != nil || s.intercepted != nil {
			return err
		}
	}
	err := s.leaveClosedHost(ctx, s.converge(ctx))
	if !s.provisioned() || s.Deleting() || s.Paused() || s.pinned != "" {
		return err
	}
	// The Node is the workload cluster's business, and need not wait for an outage to end.
	if _, outage := errors.AsType[*driver.Error](err); outage && !s.seen.NodeSynced {
		s.reconcileNode(ctx)
	}
	s.noteRebootFailing(err)
	s.watchMoveRequest()
	return cmp.Or(s.endDrainOfDeadNode(ctx), s.correctFailureDomain(ctx), err)
}

// prepare does what needs neither the back end nor a decision.
func (s *machineScope) prepare(ctx context.Context) (err error) {
	if s.pinned, err = s.checkPin(ctx); err != nil || s.pinned != "" {
		return err
	}
	s.forgetClaimedSighting()
	if err := s.spareForeignNode(ctx); err != nil {
		return err
	}
	if !s.Deleting() {
		if err := s.AddFinalizer(ctx); err != nil {
			return err
		}
	}
	if err := s.decideToKeep(ctx); err != nil {
		return err
	}
	if s.adopting() {
		s.checkProviderID()
	}
	if s.intercepted, err = s.reconciler.Hook.Intercept(ctx, s.subject()); s.intercepted != nil && s.intercepted.Node != nil {
		s.completeNode(ctx, s.intercepted.Node, nil)
	}
	return err
}
