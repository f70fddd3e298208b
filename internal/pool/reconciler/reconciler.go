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
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/remote"
)

const (
	// retryInterval is for problems whose end no watch would report.
	retryInterval = 15 * time.Second
	turnInterval  = 200 * time.Millisecond
)

// poolScope is the state of one reconcile of one pool.
type poolScope struct {
	*Reconciler
	key client.ObjectKey
	// stored is the pool as the API server has it.
	pool, stored *poolv1.RemoteMachinePool
	target       target
	connection   *remote.Connection
	view         *remote.View
	requeueAfter time.Duration
	// gone is true once the pool is no longer ours to write to.
	gone bool
}

// Reconcile never blocks. It does all it can and returns, and a watch or a timer wakes it again.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s := &poolScope{Reconciler: r, key: request.NamespacedName, pool: &poolv1.RemoteMachinePool{}}
	err := r.Client.Get(ctx, s.key, s.pool)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	defer func() {
		if s.connection == nil || s.gone {
			r.connections.Release(s.key)
		}
	}()
	if err != nil || r.WatchFilter != "" && s.pool.Labels[clusterv1.WatchLabel] != r.WatchFilter ||
		s.deleting() && !controllerutil.ContainsFinalizer(s.pool, poolv1.Finalizer) {
		return ctrl.Result{}, nil
	}

	s.stored = s.pool.DeepCopy()
	if err = s.run(ctx); err == nil && !s.gone {
		err = s.writeStatus(ctx)
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), errors.Is(err, remote.ErrStale):
		// What has changed is on its way, and wakes the pool. The pause is for a watch that is stuck.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil && ctx.Err() == nil:
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: s.requeueAfter}, nil
	}
}

func (s *poolScope) deleting() bool { return !s.pool.DeletionTimestamp.IsZero() }

func (s *poolScope) run(ctx context.Context) error {
	if _, paused := s.pool.Annotations[clusterv1.PausedAnnotation]; paused || isTrue(s.pool.Annotations[hivePause]) {
		s.reportPaused("The pool has the annotation " + clusterv1.PausedAnnotation + " or " + hivePause)
		return nil
	}
	if s.deleting() && isTrue(s.pool.Annotations[poolv1.AbandonAnnotation]) {
		return s.abandon(ctx, "The pool was abandoned")
	}
	// `kubectl replace` keeps only the status, and the cluster may be out of reach.
	if bound := s.boundCluster(); bound != "" {
		if err := s.bind(ctx, bound); err != nil {
			return err
		}
	}
	var err error
	if s.target, err = s.findTarget(ctx); s.target.paused != "" {
		s.reportPaused(s.target.paused)
		return nil
	}
	s.reportPaused("")
	if err == nil {
		err = s.connect(ctx)
	}
	if err == nil {
		err = s.converge(ctx)
	}
	if problem, ok := errors.AsType[*pool.Problem](err); ok {
		return s.unreachable(ctx, problem)
	}
	return err
}

func (s *poolScope) connect(ctx context.Context) error {
	config, err := s.restConfig(ctx)
	if err != nil {
		return err
	}
	s.connection = s.connections.Use(s.key, config)
	var problem *pool.Problem
	if s.view, problem = s.connection.View(); problem != nil {
		return problem
	}
	if err := s.checkIdentity(); err != nil || s.deleting() {
		return err
	}
	if recorded := s.pool.Status.InfrastructureName; recorded != "" && recorded != s.view.ID() {
		// All that is known is about the cluster that the pool was moved from.
		s.pool.Status = poolv1.RemoteMachinePoolStatus{Conditions: s.pool.Status.Conditions}
	}
	return s.bind(ctx, s.view.ID())
}

// boundCluster is empty until the pool has reached one.
func (s *poolScope) boundCluster() string {
	return cmp.Or(s.pool.Annotations[poolv1.InfrastructureNameAnnotation], s.pool.Status.InfrastructureName)
}

func (s *poolScope) bind(ctx context.Context, cluster string) error {
	return s.patchMetadata(ctx, func(object *poolv1.RemoteMachinePool) {
		controllerutil.AddFinalizer(object, poolv1.Finalizer)
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, poolv1.InfrastructureNameAnnotation, cluster)
	})
}

func (s *poolScope) checkIdentity() error {
	found := s.view.ID()
	if bound := s.boundCluster(); bound != "" && bound != found {
		return pool.Problemf(poolv1.ClusterChangedReason, "the pool is in cluster %s, but its kubeconfig now points to %s: correct the kubeconfig. To move the pool and leave its machines behind, set its annotation %s to %[2]s",
			bound, found, poolv1.InfrastructureNameAnnotation)
	}
	if stated := s.target.infrastructureName; stated != "" && stated != found {
		return pool.Problemf(poolv1.ClusterChangedReason, "the ClusterDeployment describes cluster %s, but its kubeconfig points to %s: correct one of them", stated, found)
	}
	return nil
}

// unreachable loses nothing: the status keeps what was last seen, and the finalizer stays unless
// the pool's sets were to be left anyway.
func (s *poolScope) unreachable(ctx context.Context, problem *pool.Problem) error {
	switch {
	case !s.deleting() || problem == remote.ErrConnecting:
	case problem.Reason == poolv1.ClusterDeploymentGoneReason:
		return s.abandon(ctx, "The ClusterDeployment is gone")
	case s.pool.Spec.DeletionPolicy == poolv1.OrphanSets:
		return s.abandon(ctx, "The cluster cannot be reached")
	}
	s.reportUnreachable(problem)
	return nil
}

func (s *poolScope) abandon(ctx context.Context, why string) error {
	if err := s.removeFinalizer(ctx); err != nil {
		return err
	}
	s.event(ctx, corev1.EventTypeWarning, "LeftBehind", why+". Whatever has the label "+poolv1.PoolLabel+"="+s.pool.Spec.Name+" in cluster "+
		s.pool.Annotations[poolv1.InfrastructureNameAnnotation]+" stays as it is")
	return nil
}

func (s *poolScope) removeFinalizer(ctx context.Context) error {
	err := s.patchMetadata(ctx, func(object *poolv1.RemoteMachinePool) { controllerutil.RemoveFinalizer(object, poolv1.Finalizer) })
	s.gone = err == nil
	return err
}

func (s *poolScope) patchMetadata(ctx context.Context, change func(*poolv1.RemoteMachinePool)) error {
	changed := s.stored.DeepCopy()
	if change(changed); equality.Semantic.DeepEqual(changed.ObjectMeta, s.stored.ObjectMeta) {
		return nil
	}
	if err := s.Client.Patch(ctx, changed, client.MergeFromWithOptions(s.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	s.stored, s.pool.ObjectMeta = changed, *changed.ObjectMeta.DeepCopy()
	return nil
}

func (s *poolScope) event(ctx context.Context, eventType, reason, message string) {
	const maxBytes = 1024
	ctrl.LoggerFrom(ctx).Info(message)
	// Events with one action would be folded into the first.
	s.Events.Eventf(s.pool, nil, eventType, reason, lifecycle.Truncate(message, maxBytes/8), "%s", lifecycle.Truncate(message, maxBytes))
}

func isProblem(err error) bool {
	_, ok := errors.AsType[*pool.Problem](err)
	return ok
}
