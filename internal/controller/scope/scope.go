package scope

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// errStale ends a reconcile that worked from an outdated object.
var errStale = errors.New("the object has changed")

// staleRetry is only a safety net: the change that made a reconcile stale starts the next one.
const staleRetry = time.Second

// Scope is one reconcile of one object.
type Scope struct {
	*Controller
	// Cluster is nil if it does not exist, which must not stop a deletion.
	Cluster *clusterv1.Cluster
	// PausedBecause, if set, pauses the object for a reason of its controller's own.
	PausedBecause string

	object infrav1.Object
	// stored is the object as the API server has it.
	stored    infrav1.Object
	finalized bool
	requeue   time.Duration

	connection
}

// Begin starts a reconcile.
func (c *Controller) Begin(object infrav1.Object, cluster *clusterv1.Cluster) *Scope {
	s := &Scope{Controller: c, Cluster: cluster, object: object, stored: clone(object)}
	s.Journal().DropSettled(time.Now())
	return s
}

// Object returns the object that is being reconciled.
func (s *Scope) Object() infrav1.Object { return s.object }

// Claim returns the object's own claim, or nil.
func (s *Scope) Claim() *infrav1.Claim { return kinds.OwnClaim(s.object) }

// Deleting reports whether the object is being deleted.
func (s *Scope) Deleting() bool { return !s.object.GetDeletionTimestamp().IsZero() }

// Paused reports whether the object must be left alone, deletion included.
func (s *Scope) Paused() bool {
	return s.PausedBecause != "" || annotations.HasPaused(s.object) || (s.Cluster != nil && annotations.IsPaused(s.Cluster, s.object))
}

// Abandoned reports whether the user has asked for the deletion to end without the back end.
func (s *Scope) Abandoned() bool {
	value, set := s.object.GetAnnotations()[infrav1.AbandonAnnotation]
	return s.Deleting() && set && value != "false"
}

// RequeueWithin asks for another reconcile in at most the given time.
func (s *Scope) RequeueWithin(wait time.Duration) {
	wait = max(wait, time.Millisecond)
	if s.requeue == 0 || wait < s.requeue {
		s.requeue = wait
	}
}

// Save stores the object's metadata and spec, if they changed, and fails if anyone else has
// written the object since it was read. Status must not have been touched yet.
//
// Cluster API's patch helper takes no lock on the spec, and rule 1 rests on that lock. Its pause helper
// writes through the same patch, so the Paused condition is set here too.
func (s *Scope) Save(ctx context.Context) error {
	blockMoveWhileInFlight(s.object, s.Paused())
	if s.unchanged() {
		return nil
	}
	// The reply goes into a copy, so that pointers into the object stay good.
	written := clone(s.object)
	if err := s.Client.Patch(ctx, written, client.MergeFromWithOptions(s.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the object: %w", err)
	}
	s.object.SetResourceVersion(written.GetResourceVersion())
	s.object.SetGeneration(written.GetGeneration())
	s.stored = clone(s.object)
	s.noteWrite(written)
	return nil
}

// unchanged tries the plain comparison first, which is many times quicker and nearly always enough.
func (s *Scope) unchanged() bool {
	return reflect.DeepEqual(s.stored, s.object) || equality.Semantic.DeepEqual(s.stored, s.object)
}

// Annotate sets an annotation or, with no value, removes it. The next Save stores that.
func (s *Scope) Annotate(key, value string) {
	all := labels.Merge(s.object.GetAnnotations(), labels.Set{key: value})
	if value == "" {
		delete(all, key)
	}
	if !maps.Equal(all, s.object.GetAnnotations()) {
		s.object.SetAnnotations(all)
	}
}

// AddFinalizer stores the object's finalizer.
func (s *Scope) AddFinalizer(ctx context.Context) error {
	if !controllerutil.AddFinalizer(s.object, s.object.LifecycleFinalizer()) {
		return nil
	}
	return s.Save(ctx)
}

// RemoveFinalizer lets the object go.
func (s *Scope) RemoveFinalizer(ctx context.Context) error {
	controllerutil.RemoveFinalizer(s.object, s.object.LifecycleFinalizer())
	if err := client.IgnoreNotFound(s.Save(ctx)); err != nil {
		return err
	}
	s.finalized = true
	return nil
}

// Abandon lets the object go without a call to the back end, and says what stays there: what its claim
// names, and then the rest. That is one event, since Kubernetes folds those of one reason into the first.
func (s *Scope) Abandon(ctx context.Context, rest ...string) error {
	if err := s.RemoveFinalizer(ctx); err != nil {
		return err
	}
	if left := append(s.claimed(), rest...); len(left) > 0 {
		s.Event(ctx, corev1.EventTypeWarning, "Abandoned", "%s. See `nodeyard orphans`", strings.Join(left, ". "))
	}
	return nil
}

func (s *Scope) claimed() (left []string) {
	claim := s.Claim()
	if claim == nil || claim.ID == "" {
		return nil
	}
	var addresses []string
	for _, address := range claim.Addresses {
		if address.IPAddressClaim == "" {
			addresses = append(addresses, address.Address)
		} else {
			addresses = append(addresses, strings.TrimSpace(address.Address+" (IPAddressClaim "+address.IPAddressClaim+")"))
		}
	}
	left = append(left, fmt.Sprintf("%s was left as it is on %s (mark %s)", claim.ID, claim.Server, claim.Mark))
	if len(addresses) > 0 {
		left = append(left, "These addresses stay reserved: "+strings.Join(addresses, ", "))
	}
	return left
}

// Event tells the user of a step.
func (s *Scope) Event(ctx context.Context, eventType, reason, format string, args ...any) {
	Event(ctx, s.Events, s.object, eventType, reason, format, args...)
}

// End closes the reconcile, whose work ended with err. Unless the API server was at fault, report is
// then called to derive the status, which is written if it changed.
func (s *Scope) End(ctx context.Context, err error, report func()) (ctrl.Result, error) {
	if s.Release(); s.acquired {
		metrics.Failed(s.Backend.Name, err)
	}
	if s.finalized {
		s.forget(client.ObjectKeyFromObject(s.object))
		return ctrl.Result{}, nil
	}
	var failure error
	if !reportable(err) {
		failure = err
	} else if failure = s.Save(ctx); failure == nil {
		failure = s.writeStatus(ctx, report)
	}
	if storeErr := errors.Join(s.storeAnswer(ctx), s.storeCopyAnswers(ctx)); storeErr != nil {
		failure = storeErr
	}
	s.scheduleRetry(err)

	switch {
	case apierrors.IsConflict(failure), apierrors.IsNotFound(failure), errors.Is(failure, errStale):
		return ctrl.Result{RequeueAfter: staleRetry}, nil
	case failure != nil:
		return ctrl.Result{}, failure
	}
	if settles := s.Journal().SettlesAt(); !settles.IsZero() {
		s.RequeueWithin(time.Until(settles))
	}
	return ctrl.Result{RequeueAfter: s.requeue}, nil
}

// reportable is false for an error of the API server, which says nothing about the object.
func reportable(err error) bool {
	_, fromBackend := errors.AsType[*driver.Error](err)
	_, settling := errors.AsType[*executor.SettlingError](err)
	return err == nil || fromBackend || settling || errors.Is(err, account.ErrNotYet)
}

func clone[T infrav1.Object](object T) T {
	copied, _ := object.DeepCopyObject().(T)
	return copied
}
