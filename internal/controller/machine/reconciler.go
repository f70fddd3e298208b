// Package machine takes machines of every kind through one lifecycle:
// pick, record, take, provision, join, release.
package machine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Workloads gives access to the Nodes of workload clusters.
type Workloads interface {
	// Client fails while the cluster cannot be reached. Its machines are woken when that changes,
	// and when their Nodes do.
	Client(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler reconciles one machine kind, whose driver takes settings of the type S.
type Reconciler[S any] struct {
	*scope.Controller
	Kind kinds.Kind[infrav1.Machine]
	// Settings is given the infrastructure cluster only if that is of the machine's back end.
	Settings  func(infrav1.Machine, infrav1.Cluster) S
	Addresses *address.Allocator
	Workloads Workloads
	// MaxAttempts is how many instances one machine may try.
	MaxAttempts int
	// JoinTimeout is how long a running machine may lack a Node before its condition says where to look.
	JoinTimeout time.Duration

	recent  recentPicks
	outages outages
	// standing makes the search for another machine on a static Node, and the binding to it, one step.
	standing sync.Mutex
}

// machineScope is one reconcile of one machine.
type machineScope[S any] struct {
	*scope.Scope
	reconciler *Reconciler[S]
	machine    infrav1.Machine
	// owner and infraCluster are nil if they do not exist. infraCluster is also nil if the cluster's
	// infrastructure is another provider's.
	owner        *clusterv1.Machine
	infraCluster infrav1.Cluster
	// inherits is true if the infrastructure cluster is of this machine's back end.
	inherits bool

	// instance is the latest sight of the claimed instance in this reconcile, or nil.
	instance      *driver.Instance
	bootstrapData []byte
	// surveyed is true once a fresh survey has shown no stray instance.
	surveyed bool
	// started is true if this reconcile set the instance on its way.
	started bool
	// waiting is true if the driver's last step awaits work, so that nothing may be concluded from it.
	waiting bool
	// held is true if the deletion waits for as long as the cluster lives.
	held bool
	// detaching is true if the release waits for the control-plane endpoint.
	detaching bool
	node      *nodeReport
	sight     driver.NodeSight
	// staticNode is the existing Node for which the machine stands, if this reconcile saw it.
	staticNode *corev1.Node
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[S]) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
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
	var result outcome
	if !s.Paused() {
		result, err = s.run(ctx)
	}
	return s.End(ctx, err, func() { s.report(result, err) })
}

// begin returns nil if there is nothing to do until another event.
func (r *Reconciler[S]) begin(ctx context.Context, key client.ObjectKey) (*machineScope[S], error) {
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
	s := &machineScope[S]{Scope: r.Begin(machine, cluster), reconciler: r, machine: machine, owner: owner}
	if s.infraCluster, s.inherits, err = r.InfraCluster(ctx, cluster); err != nil {
		return nil, err
	}
	return s, nil
}

// ownerOf ignores a Machine that does not refer back, since owner references get copied too.
func (r *Reconciler[S]) ownerOf(ctx context.Context, machine infrav1.Machine) (*clusterv1.Machine, error) {
	owner, err := util.GetOwnerMachine(ctx, r.Client, scope.OwnerMeta(machine))
	if owner == nil {
		return nil, client.IgnoreNotFound(err)
	}
	if ref := owner.Spec.InfrastructureRef; !r.Kind.Is(ref) || ref.Name != machine.GetName() {
		return nil, nil
	}
	return owner, nil
}

func (s *machineScope[S]) run(ctx context.Context) (outcome, error) {
	if held, err := s.holdEndpoint(ctx); err != nil {
		return outcome{}, err
	} else if held != (outcome{}) {
		return held, s.endRebootOfHeld(ctx)
	}
	s.forgetClaimedSighting()
	if err := s.spareForeignNode(ctx); err != nil {
		return outcome{}, err
	}
	if s.Deleting() {
		return s.delete(ctx)
	}
	if err := s.AddFinalizer(ctx); err != nil {
		return outcome{}, err
	}
	switch static := s.staticNodeName(); {
	case static != "":
		return s.standIn(ctx, static)
	case s.provisioned():
		result, err := s.observe(ctx)
		s.noteRebootFailing(err)
		return result, cmp.Or(s.endDrainOfDeadNode(ctx, result), err)
	case s.machine.Binding().ProviderID != "":
		return s.adopt(ctx)
	default:
		return s.provision(ctx)
	}
}

// claim returns the machine's own claim, or nil.
func (s *machineScope[S]) claim() *infrav1.MachineClaim {
	if s.Claim() == nil {
		return nil
	}
	return s.machine.Binding().Claim
}

// claimedID is empty while the machine holds nothing.
func (s *machineScope[S]) claimedID() string {
	if claim := s.claim(); claim != nil {
		return claim.ID
	}
	return ""
}

// provisioned is true for a machine that is never provisioned again.
func (s *machineScope[S]) provisioned() bool { return kinds.Provisioned(s.machine) != nil }

// connect finds the machine's credentials: its own, else its cluster's, else the manager's.
func (s *machineScope[S]) connect(ctx context.Context) error {
	ref := s.machine.GetCredentialsRef()
	switch {
	case ref != nil:
	case s.inherits && s.infraCluster != nil:
		ref = s.infraCluster.GetCredentialsRef()
	case (s.Cluster == nil || s.inherits) && s.claimedID() != "":
		// The cluster went first, as it can when a namespace is deleted.
		ref = &infrav1.CredentialsReference{Name: s.claim().SecretName, Key: s.claim().SecretKey}
	case s.inherits:
		return scope.NoInfraCluster(s.Cluster)
	}
	return s.Connect(ctx, ref, s.claimedID())
}

// driver takes a turn at the back end.
func (s *machineScope[S]) driver() (driver.MachineDriver[S], error) {
	connection, ok := s.Account.Connection().(driver.MachineDriver[S])
	if !ok {
		return nil, fmt.Errorf("the %s driver does not serve %s objects", s.Backend.Name, s.reconciler.Kind.Name)
	}
	// A change of the instance's phase is worth a try at once, whatever went wrong before.
	return connection, s.Acquire(func() string {
		seen, _ := s.Account.Instance(s.claimedID())
		return string(seen.Phase)
	})
}
