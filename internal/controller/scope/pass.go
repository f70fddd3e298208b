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
)

// errStale ends a pass that worked from an outdated object.
var errStale = errors.New("the object has changed")

// staleRetry is only a safety net: the change that made a pass stale starts the next one.
const staleRetry = time.Second

// Pass is one reconcile of one object.
type Pass struct {
	*Controller
	// Cluster is nil if it does not exist, which must not stop a deletion.
	Cluster *clusterv1.Cluster

	object infrav1.Object
	// stored is the object as the API server has it.
	stored infrav1.Object
	// answered is a call that was answered, but is still stored as it was before.
	answered *infrav1.CallInFlight
	finished bool
	requeue  time.Duration

	session
}

// Begin starts a pass.
func (c *Controller) Begin(object infrav1.Object, cluster *clusterv1.Cluster) *Pass {
	p := &Pass{Controller: c, Cluster: cluster, object: object, stored: clone(object)}
	p.dropSettledCalls()
	return p
}

// Object returns the object that is being reconciled.
func (p *Pass) Object() infrav1.Object { return p.object }

// Claim returns the object's own claim, or nil.
func (p *Pass) Claim() *infrav1.Claim { return kinds.OwnClaim(p.object) }

// Deleting reports whether the object is being deleted.
func (p *Pass) Deleting() bool { return !p.object.GetDeletionTimestamp().IsZero() }

// Paused reports whether the object must be left alone, deletion included.
func (p *Pass) Paused() bool {
	return annotations.HasPaused(p.object) || (p.Cluster != nil && annotations.IsPaused(p.Cluster, p.object))
}

// Abandoned reports whether the user has asked for the deletion to end without the back end.
func (p *Pass) Abandoned() bool {
	value, set := p.object.GetAnnotations()[infrav1.AbandonAnnotation]
	return p.Deleting() && set && value != "false"
}

// RequeueWithin asks for another pass in at most the given time.
func (p *Pass) RequeueWithin(wait time.Duration) {
	wait = max(wait, time.Millisecond)
	if p.requeue == 0 || wait < p.requeue {
		p.requeue = wait
	}
}

// Save stores the object's metadata and spec, if they changed, and fails if anyone else has
// written the object since it was read. Status must not have been touched yet.
func (p *Pass) Save(ctx context.Context) error {
	blockMoveWhileInFlight(p.object, p.Paused())
	if p.unchanged() {
		return nil
	}
	// The reply goes into a copy, so that pointers into the object stay good.
	written := clone(p.object)
	if err := p.Client.Patch(ctx, written, client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the object: %w", err)
	}
	p.object.SetResourceVersion(written.GetResourceVersion())
	p.object.SetGeneration(written.GetGeneration())
	p.stored, p.answered = clone(p.object), nil
	p.noteWrite(written)
	return nil
}

// unchanged tries the plain comparison first, which is many times quicker and nearly always enough.
func (p *Pass) unchanged() bool {
	return reflect.DeepEqual(p.stored, p.object) || equality.Semantic.DeepEqual(p.stored, p.object)
}

// Annotate sets an annotation or, with no value, removes it. The next Save stores that.
func (p *Pass) Annotate(key, value string) {
	all := labels.Merge(p.object.GetAnnotations(), labels.Set{key: value})
	if value == "" {
		delete(all, key)
	}
	if !maps.Equal(all, p.object.GetAnnotations()) {
		p.object.SetAnnotations(all)
	}
}

// AddFinalizer stores the object's finalizer.
func (p *Pass) AddFinalizer(ctx context.Context) error {
	if !controllerutil.AddFinalizer(p.object, p.object.LifecycleFinalizer()) {
		return nil
	}
	return p.Save(ctx)
}

// Finish lets the object go.
func (p *Pass) Finish(ctx context.Context) error {
	controllerutil.RemoveFinalizer(p.object, p.object.LifecycleFinalizer())
	if err := client.IgnoreNotFound(p.Save(ctx)); err != nil {
		return err
	}
	p.finished = true
	return nil
}

// Abandon lets the object go without a call to the back end, and says what stays there: what its claim
// names, and then the rest. That is one event, since Kubernetes folds those of one reason into the first.
func (p *Pass) Abandon(ctx context.Context, rest ...string) error {
	if err := p.Finish(ctx); err != nil {
		return err
	}
	if left := append(p.claimed(), rest...); len(left) > 0 {
		p.Event(ctx, corev1.EventTypeWarning, "Abandoned", "%s. See `nodeyard orphans`", strings.Join(left, ". "))
	}
	return nil
}

func (p *Pass) claimed() (left []string) {
	claim := p.Claim()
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
	left = append(left, fmt.Sprintf("%s was left as it is on %s (mark %s)", claim.ID, claim.Server, p.DriverClaim().Mark))
	if len(addresses) > 0 {
		left = append(left, "These addresses stay reserved: "+strings.Join(addresses, ", "))
	}
	return left
}

// Event tells the user of a step.
func (p *Pass) Event(ctx context.Context, eventType, reason, format string, args ...any) {
	Event(ctx, p.Events, p.object, eventType, reason, format, args...)
}

// End closes the pass, whose work ended with err. Unless the API server was at fault, report is
// then called to derive the status, which is written if it changed.
func (p *Pass) End(ctx context.Context, err error, report func()) (ctrl.Result, error) {
	if p.Exit(); p.entered {
		metrics.Failed(p.Backend.Name, err)
	}
	if p.finished {
		p.forget(client.ObjectKeyFromObject(p.object))
		return ctrl.Result{}, nil
	}
	var failure error
	if !reportable(err) {
		failure = err
	} else if failure = p.Save(ctx); failure == nil {
		failure = p.writeStatus(ctx, report)
	}
	if storeErr := p.storeAnswer(ctx); storeErr != nil {
		failure = storeErr
	}
	p.scheduleRetry(err)

	switch {
	case apierrors.IsConflict(failure), apierrors.IsNotFound(failure), errors.Is(failure, errStale):
		return ctrl.Result{RequeueAfter: staleRetry}, nil
	case failure != nil:
		return ctrl.Result{}, failure
	}
	if settles := p.settlesAt(); !settles.IsZero() {
		p.RequeueWithin(time.Until(settles))
	}
	return ctrl.Result{RequeueAfter: p.requeue}, nil
}

// reportable is false for an error of the API server, which says nothing about the object.
func reportable(err error) bool {
	_, fromBackend := errors.AsType[*driver.Error](err)
	_, settling := errors.AsType[*SettlingError](err)
	return err == nil || fromBackend || settling || errors.Is(err, account.ErrNotYet)
}

func clone[T infrav1.Object](object T) T {
	copied, _ := object.DeepCopyObject().(T)
	return copied
}
