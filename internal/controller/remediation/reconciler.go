// Package remediation answers a MachineHealthCheck's requests: it has an unhealthy machine rebooted,
// and hands it back to its owner if that does not help.
//
// It decides, and calls no back end. It asks for a reboot in the machine's claim, and the machine's
// own controller carries that out under the lifecycle's rules. So it serves every kind of machine.
package remediation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/healthcheck"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// pollInterval is the time between looks at what is not watched: a Node, its Pods, other members.
const pollInterval = 5 * time.Second

// Workloads gives access to workload clusters, past any cache.
type Workloads interface {
	GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error)
}

// Reconciler serves every kind of remediation.
type Reconciler struct {
	// Client reads from the cache, and Live from the API server.
	Client    client.Client
	Live      client.Reader
	Events    events.EventRecorder
	Workloads Workloads
	// Machines are the kinds that this manager runs, and Elsewhere those that it leaves to another.
	Machines, Elsewhere []kinds.Kind[infrav1.Machine]
	// WatchFilter, if set, is the value of the watch-filter label on the Clusters to serve.
	WatchFilter string

	// turns has a mutex for each Cluster, which makes the look at the other control-plane machines, and
	// the request for a reboot, one step.
	turns sync.Map
	// sights has the last sight of each remediation's Node.
	sights sync.Map
	// pauses has the time at which each remediation's last pause ended, which is zero while it lasts.
	pauses sync.Map
	// outages has the same for the last time that each one's host was offline.
	outages sync.Map
}

// remediationScope is one reconcile of one remediation.
type remediationScope struct {
	*Reconciler
	request infrav1.Remediation
	strategy

	// machine and cluster are nil if they are gone. So is infra, and also if it is another provider's.
	machine *clusterv1.Machine
	cluster *clusterv1.Cluster
	infra   infrav1.Machine

	coverage healthcheck.Coverage
	// resumed is when the last pause ended, or zero.
	resumed time.Time

	// workload is nil if the cluster cannot be reached. node is nil then too, or if there is none.
	workload client.Client
	node     *corev1.Node
	sight    sight
	// namesake is true if the name in the Machine's nodeRef is now that of a Node with another provider ID.
	namesake bool

	requeue time.Duration
}

// For returns the reconciler of one kind's objects.
func (r *Reconciler) For(kind kinds.Kind[infrav1.Remediation]) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		s := &remediationScope{Reconciler: r, request: kind.New()}
		switch err := s.run(ctx, request.NamespacedName); {
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
			return ctrl.Result{RequeueAfter: time.Second}, nil
		case err != nil:
			return ctrl.Result{}, err
		}
		return ctrl.Result{RequeueAfter: s.requeue}, nil
	})
}

func (s *remediationScope) run(ctx context.Context, key client.ObjectKey) error {
	ours, err := s.load(ctx, key)
	switch {
	case err != nil:
		return err
	case !ours:
		s.forget(key)
		return nil
	case s.handsOff():
		s.notePause()
		return s.reportPaused(ctx, "The Cluster is paused, or the infrastructure machine has the annotation "+clusterv1.PausedAnnotation)
	}
	s.strategy = strategyOf(s.request.Strategy())
	s.readNode(ctx)
	if why := s.halt(); why != "" {
		s.notePause()
		return s.rest(ctx, why)
	}
	if !s.request.GetDeletionTimestamp().IsZero() {
		return s.finish(ctx)
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := s.resume(ctx); err != nil {
		return err
	}
	result, err := s.decide(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.report(ctx, result), s.syncTaint(ctx))
}

// load reports whether the remediation is this manager's.
func (s *remediationScope) load(ctx context.Context, key client.ObjectKey) (bool, error) {
	if err := s.Client.Get(ctx, key, s.request); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if _, moved := s.request.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]; moved {
		return false, nil
	}
	machine, cluster := &clusterv1.Machine{}, &clusterv1.Cluster{}
	err := s.Client.Get(ctx, key, machine)
	if err == nil {
		err = s.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: machine.Spec.ClusterName}, cluster)
	}
	if err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	_, elsewhere := kinds.Find(s.Elsewhere, machine.Spec.InfrastructureRef)
	if elsewhere || (s.WatchFilter != "" && !labels.HasWatchLabel(cluster, s.WatchFilter)) {
		return false, nil
	}
	s.machine, s.cluster = machine, cluster
	if s.infra, err = s.readInfra(ctx, machine); err != nil {
		return false, err
	}
	// Past the cache, since a pause must hold from the moment that it is stored.
	s.coverage, err = healthcheck.Of(ctx, s.Live, machine)
	return err == nil, err
}

func (r *Reconciler) forget(key client.ObjectKey) {
	r.sights.Delete(key)
	r.pauses.Delete(key)
	r.outages.Delete(key)
}

// readInfra reads past the cache, since a stale stage could have a running Node fenced.
func (s *remediationScope) readInfra(ctx context.Context, machine *clusterv1.Machine) (infrav1.Machine, error) {
	ref := machine.Spec.InfrastructureRef
	kind, ours := kinds.Find(s.Machines, ref)
	if !ours {
		if kind, ours = kinds.Find(s.Elsewhere, ref); !ours {
			return nil, nil
		}
	}
	infra := kind.New()
	if err := s.Live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: ref.Name}, infra); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return infra, nil
}

// open takes a new request on. It has fresh attempts, unless the last reboot is still being waited for.
func (s *remediationScope) open(ctx context.Context) error {
	if controllerutil.ContainsFinalizer(s.request, infrav1.RemediationFinalizer) {
		return nil
	}
	if r := rebootOf(s.infra); r != nil && !r.UnderWay() && timeLeft(r) <= 0 {
		if err := s.resetAttempts(ctx); err != nil {
			return err
		}
	}
	return s.patch(ctx, s.request, func() { controllerutil.AddFinalizer(s.request, infrav1.RemediationFinalizer) })
}

// finish ends a deleted request. A reboot that is under way comes to its end without it.
func (s *remediationScope) finish(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(s.request, infrav1.RemediationFinalizer) {
		return nil
	}
	if s.machine != nil && s.machine.DeletionTimestamp.IsZero() {
		if done, err := s.undo(ctx); !done {
			return err
		}
	}
	s.forget(client.ObjectKeyFromObject(s.request))
	err := s.patch(ctx, s.request, func() { controllerutil.RemoveFinalizer(s.request, infrav1.RemediationFinalizer) })
	if client.IgnoreNotFound(err) != nil || s.machine == nil {
		return client.IgnoreNotFound(err)
	}
	// This also has the health check look again, and make a new request if it needs one.
	return s.clearMachineCondition(ctx)
}

func (s *remediationScope) undo(ctx context.Context) (bool, error) {
	if err := s.unfence(ctx); err != nil {
		return false, err
	}
	if err := s.syncTaint(ctx); err != nil {
		return false, err
	}
	if r := rebootOf(s.infra); r != nil && r.Fencing && s.workload == nil {
		s.requeueWithin(pollInterval)
		return false, nil
	}
	// The health check deletes the request first, and then records the good news only while it still exists.
	if left := time.Until(s.request.GetDeletionTimestamp().Add(verdictTime)); scope.Unhealthy(s.machine) && left > 0 {
		s.requeueWithin(left)
		return false, nil
	}
	if !s.healthy() {
		return true, nil
	}
	if r := rebootOf(s.infra); r != nil && r.Attempts > 0 {
		s.event(ctx, corev1.EventTypeNormal, infrav1.RecoveredReason, "The Machine is healthy again, after %s", reboots(r.Attempts))
	}
	err := errors.Join(s.resetAttempts(ctx), s.clearMachineCondition(ctx))
	return err == nil, err
}

// patch stores what change does to an object, and fails if anyone else has written it since it was read.
func (s *remediationScope) patch(ctx context.Context, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	change()
	if err := s.Client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing %s: %w", object.GetName(), err)
	}
	return nil
}

func (s *remediationScope) requeueWithin(wait time.Duration) {
	if wait = max(wait, time.Millisecond); s.requeue == 0 || wait < s.requeue {
		s.requeue = wait
	}
}

// event goes to the Machine, which outlasts the request.
func (s *remediationScope) event(ctx context.Context, eventType, reason, format string, args ...any) {
	scope.Event(ctx, s.Events, s.machine, eventType, reason, format, args...)
}
