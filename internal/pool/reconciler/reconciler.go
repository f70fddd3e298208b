package reconciler

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/remote"
)

const (
	// retryPause is for what no watch tells of.
	retryPause = 15 * time.Second
	turnPause  = 200 * time.Millisecond
)

// pass is one look at one pool.
type pass struct {
	*Reconciler
	key client.ObjectKey
	// stored is the pool as the API server has it.
	pool, stored *poolv1.RemoteMachinePool
	target       target
	connection   *remote.Connection
	view         *remote.View
	retryAfter   time.Duration
	// gone is true once the pool is no longer ours to write to.
	gone bool
}

// Reconcile goes on until it must wait, and never waits.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	p := &pass{Reconciler: r, key: request.NamespacedName, pool: &poolv1.RemoteMachinePool{}}
	err := r.Client.Get(ctx, p.key, p.pool)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	defer func() {
		if p.connection == nil || p.gone {
			r.connections.Release(p.key)
		}
	}()
	if err != nil || r.WatchFilter != "" && p.pool.Labels[clusterv1.WatchLabel] != r.WatchFilter ||
		p.deleting() && !controllerutil.ContainsFinalizer(p.pool, poolv1.Finalizer) {
		return ctrl.Result{}, nil
	}

	p.stored = p.pool.DeepCopy()
	if err = p.run(ctx); err == nil && !p.gone {
		err = p.writeStatus(ctx)
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), errors.Is(err, remote.ErrStale):
		// What has changed is on its way, and wakes the pool. The pause is for a watch that is stuck.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil && ctx.Err() == nil:
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: p.retryAfter}, nil
	}
}

func (p *pass) deleting() bool { return !p.pool.DeletionTimestamp.IsZero() }

func (p *pass) run(ctx context.Context) error {
	if _, paused := p.pool.Annotations[clusterv1.PausedAnnotation]; paused || isTrue(p.pool.Annotations[hivePause]) {
		p.reportPaused("The pool has the annotation " + clusterv1.PausedAnnotation + " or " + hivePause)
		return nil
	}
	if p.deleting() && isTrue(p.pool.Annotations[poolv1.AbandonAnnotation]) {
		return p.leaveBehind(ctx, "The pool was abandoned")
	}
	// `kubectl replace` keeps only the status, and the cluster may be out of reach.
	if bound := p.boundCluster(); bound != "" {
		if err := p.bind(ctx, bound); err != nil {
			return err
		}
	}
	var err error
	if p.target, err = p.findTarget(ctx); p.target.paused != "" {
		p.reportPaused(p.target.paused)
		return nil
	}
	p.reportPaused("")
	if err == nil {
		err = p.connect(ctx)
	}
	if err == nil {
		err = p.converge(ctx)
	}
	if problem, ok := errors.AsType[*pool.Problem](err); ok {
		return p.unreachable(ctx, problem)
	}
	return err
}

func (p *pass) connect(ctx context.Context) error {
	config, err := p.restConfig(ctx)
	if err != nil {
		return err
	}
	p.connection = p.connections.Use(p.key, config)
	var problem *pool.Problem
	if p.view, problem = p.connection.View(); problem != nil {
		return problem
	}
	if err := p.checkIdentity(); err != nil || p.deleting() {
		return err
	}
	if recorded := p.pool.Status.InfrastructureName; recorded != "" && recorded != p.view.ID() {
		// All that is known is about the cluster that the pool was moved from.
		p.pool.Status = poolv1.RemoteMachinePoolStatus{Conditions: p.pool.Status.Conditions}
	}
	return p.bind(ctx, p.view.ID())
}

// boundCluster is empty until the pool has reached one.
func (p *pass) boundCluster() string {
	return cmp.Or(p.pool.Annotations[poolv1.InfrastructureNameAnnotation], p.pool.Status.InfrastructureName)
}

func (p *pass) bind(ctx context.Context, cluster string) error {
	return p.changeMetadata(ctx, func(object *poolv1.RemoteMachinePool) {
		controllerutil.AddFinalizer(object, poolv1.Finalizer)
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, poolv1.InfrastructureNameAnnotation, cluster)
	})
}

func (p *pass) checkIdentity() error {
	found := p.view.ID()
	if bound := p.boundCluster(); bound != "" && bound != found {
		return pool.Problemf(poolv1.ClusterChangedReason, "the pool is in cluster %s, but its kubeconfig now leads to %s: correct the kubeconfig. To move the pool and leave its machines behind, set its annotation %s to %[2]s",
			bound, found, poolv1.InfrastructureNameAnnotation)
	}
	if stated := p.target.infrastructureName; stated != "" && stated != found {
		return pool.Problemf(poolv1.ClusterChangedReason, "the ClusterDeployment is that of cluster %s, but its kubeconfig leads to %s: correct one of them", stated, found)
	}
	return nil
}

// unreachable loses nothing: the status keeps what was last seen, and the finalizer stays unless
// the pool's sets were to be left anyway.
func (p *pass) unreachable(ctx context.Context, problem *pool.Problem) error {
	switch {
	case !p.deleting() || problem == remote.ErrConnecting:
	case problem.Reason == poolv1.ClusterDeploymentGoneReason:
		return p.leaveBehind(ctx, "The ClusterDeployment is gone")
	case p.pool.Spec.DeletionPolicy == poolv1.OrphanSets:
		return p.leaveBehind(ctx, "The cluster cannot be reached")
	}
	p.reportUnreachable(problem)
	return nil
}

func (p *pass) leaveBehind(ctx context.Context, why string) error {
	if err := p.finish(ctx); err != nil {
		return err
	}
	p.event(ctx, corev1.EventTypeWarning, "LeftBehind", why+". Whatever has the label "+poolv1.PoolLabel+"="+p.pool.Spec.Name+" in cluster "+
		p.pool.Annotations[poolv1.InfrastructureNameAnnotation]+" stays as it is")
	return nil
}

func (p *pass) finish(ctx context.Context) error {
	err := p.changeMetadata(ctx, func(object *poolv1.RemoteMachinePool) { controllerutil.RemoveFinalizer(object, poolv1.Finalizer) })
	p.gone = err == nil
	return err
}

func (p *pass) changeMetadata(ctx context.Context, change func(*poolv1.RemoteMachinePool)) error {
	changed := p.stored.DeepCopy()
	if change(changed); equality.Semantic.DeepEqual(changed.ObjectMeta, p.stored.ObjectMeta) {
		return nil
	}
	if err := p.Client.Patch(ctx, changed, client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	p.stored, p.pool.ObjectMeta = changed, *changed.ObjectMeta.DeepCopy()
	return nil
}

func (p *pass) event(ctx context.Context, eventType, reason, message string) {
	const mostBytes = 1024
	ctrl.LoggerFrom(ctx).Info(message)
	// Events with one action would be folded into the first.
	p.Events.Eventf(p.pool, nil, eventType, reason, scope.Truncate(message, mostBytes/8), "%s", scope.Truncate(message, mostBytes))
}

func isProblem(err error) bool {
	_, ok := errors.AsType[*pool.Problem](err)
	return ok
}
