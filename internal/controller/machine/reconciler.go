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

// pass is one reconcile of one machine.
type pass[S any] struct {
	*scope.Pass
	reconciler *Reconciler[S]
	machine    infrav1.Machine
	// owner and infraCluster are nil if they do not exist. infraCluster is also nil if the cluster's
	// infrastructure is another provider's.
	owner        *clusterv1.Machine
	infraCluster infrav1.Cluster
	// inherits is true if the infrastructure cluster is of this machine's back end.
	inherits bool

	// instance is the latest sight of the claimed instance in this pass, or nil.
	instance      *driver.Instance
	bootstrapData []byte
	// surveyed is true once a fresh survey has shown no stray instance.
	surveyed bool
	// started is true if this pass set the instance on its way.
	started bool
	// waiting is true if the driver's last step awaits work, so that nothing may be concluded from it.
	waiting bool
	// held is true if the deletion waits for as long as the cluster lives.
	held bool
	// detaching is true if the release waits for the control-plane endpoint.
	detaching bool
	node      *nodeReport
	sight     driver.NodeSight
	// staticNode is the existing Node for which the machine stands, if this pass saw it.
	staticNode *corev1.Node
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[S]) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	p, err := r.begin(ctx, request.NamespacedName)
	if p == nil {
		return ctrl.Result{}, err
	}
	if later, behind := r.AwaitOwnWrite(p.machine); behind {
		return later, nil
	}
	defer p.Exit()
	if p.Cluster != nil {
		ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("Cluster", klog.KObj(p.Cluster)))
	}
	var result outcome
	if !p.Paused() {
		result, err = p.run(ctx)
	}
	return p.End(ctx, err, func() { p.report(result, err) })
}

// begin returns nil if there is nothing to do until another event.
func (r *Reconciler[S]) begin(ctx context.Context, key client.ObjectKey) (*pass[S], error) {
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
	p := &pass[S]{Pass: r.Begin(machine, cluster), reconciler: r, machine: machine, owner: owner}
	if p.infraCluster, p.inherits, err = r.InfraCluster(ctx, cluster); err != nil {
		return nil, err
	}
	return p, nil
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

func (p *pass[S]) run(ctx context.Context) (outcome, error) {
	if held, err := p.holdEndpoint(ctx); err != nil {
		return outcome{}, err
	} else if held != (outcome{}) {
		return held, p.endRebootOfHeld(ctx)
	}
	p.forgetClaimedSighting()
	if err := p.spareForeignNode(ctx); err != nil {
		return outcome{}, err
	}
	if p.Deleting() {
		return p.delete(ctx)
	}
	if err := p.AddFinalizer(ctx); err != nil {
		return outcome{}, err
	}
	switch static := p.staticNodeName(); {
	case static != "":
		return p.standIn(ctx, static)
	case p.finished():
		result, err := p.observe(ctx)
		p.noteRebootFailing(err)
		return result, cmp.Or(p.endDrainOfDeadNode(ctx, result), err)
	case p.machine.Binding().ProviderID != "":
		return p.adopt(ctx)
	default:
		return p.provision(ctx)
	}
}

// claim returns the machine's own claim, or nil.
func (p *pass[S]) claim() *infrav1.MachineClaim {
	if p.Claim() == nil {
		return nil
	}
	return p.machine.Binding().Claim
}

// claimedID is empty while the machine holds nothing.
func (p *pass[S]) claimedID() string {
	if claim := p.claim(); claim != nil {
		return claim.ID
	}
	return ""
}

// finished is true for a machine that is never provisioned again.
func (p *pass[S]) finished() bool { return kinds.Finished(p.machine) != nil }

// connect finds the machine's credentials: its own, else its cluster's, else the manager's.
func (p *pass[S]) connect(ctx context.Context) error {
	ref := p.machine.GetCredentialsRef()
	switch {
	case ref != nil:
	case p.inherits && p.infraCluster != nil:
		ref = p.infraCluster.GetCredentialsRef()
	case (p.Cluster == nil || p.inherits) && p.claimedID() != "":
		// The cluster went first, as it can when a namespace is deleted.
		ref = &infrav1.CredentialsReference{Name: p.claim().SecretName, Key: p.claim().SecretKey}
	case p.inherits:
		return scope.NoInfraCluster(p.Cluster)
	}
	return p.Connect(ctx, ref, p.claimedID())
}

// driver takes a turn at the back end.
func (p *pass[S]) driver() (driver.MachineDriver[S], error) {
	connection, ok := p.Account.Connection().(driver.MachineDriver[S])
	if !ok {
		return nil, fmt.Errorf("the %s driver does not serve %s objects", p.Backend.Name, p.reconciler.Kind.Name)
	}
	// A change of the instance's phase is worth a try at once, whatever went wrong before.
	return connection, p.Enter(func() string {
		seen, _ := p.Account.Instance(p.claimedID())
		return string(seen.Phase)
	})
}
