package scope

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// blockMoveValue tells our block-move annotation from anyone else's.
const blockMoveValue = "nodeyard: a call to the back end is in flight"

// SettlingError means that nothing unsafe may be done until an unanswered call can no longer land.
type SettlingError struct {
	Call string
	// Until is zero for a call that goes on as a task.
	Until time.Time
}

func (e *SettlingError) Error() string {
	if e.Until.IsZero() {
		return fmt.Sprintf("the call %q is still at work", e.Call)
	}
	return fmt.Sprintf("the call %q was not answered and may still take effect: waiting until %s", e.Call, e.Until.UTC().Format(time.RFC3339))
}

// RequireSettled fails while a call in flight may still take effect. A claim may be given up only
// after it has passed.
func (s *Scope) RequireSettled() error {
	if err := s.requireNoCallInFlight(); err != nil {
		return err
	}
	if settles := s.uploadSettlesAt(); !settles.IsZero() {
		s.RequeueWithin(time.Until(settles))
		return &SettlingError{Call: "upload", Until: settles}
	}
	return nil
}

func (s *Scope) requireNoCallInFlight() error {
	if call := s.inFlight(); call != nil {
		return &SettlingError{Call: call.Name, Until: s.settlesAt()}
	}
	return nil
}

// dropSettledCalls comes before any read, so that every read of the reconcile is one made after the settle time.
func (s *Scope) dropSettledCalls() {
	passed := func(settles time.Time) bool { return !settles.IsZero() && !time.Now().Before(settles) }
	if passed(s.settlesAt()) {
		s.Claim().CallInFlight = nil
	}
	// A removal that is under way may have run before the upload arrived, so its end would prove nothing.
	if passed(s.uploadSettlesAt()) && s.inFlight() == nil {
		s.Claim().UnansweredUpload = nil
	}
}

// uploadSettlesAt is when an upload that was sent again can no longer arrive, or zero.
func (s *Scope) uploadSettlesAt() time.Time {
	if claim := s.Claim(); claim != nil && claim.UnansweredUpload != nil {
		return claim.UnansweredUpload.Add(s.SettleTime)
	}
	return time.Time{}
}

// settlesAt is when the call in flight can no longer land. It is zero if there is none, or if the
// end of a task tells.
func (s *Scope) settlesAt() time.Time {
	if call := s.inFlight(); call != nil && call.Task == "" {
		return call.Since.Add(s.SettleTime)
	}
	return time.Time{}
}

// GoesOn keeps the call that Do has just made in flight, as a task of the back end.
func (s *Scope) GoesOn(task string) {
	if s.answered != nil {
		s.Claim().CallInFlight = &infrav1.CallInFlight{Name: s.answered.Name, Since: s.answered.Since, Task: task}
	}
}

// Landed notes that the call in flight, if any, is over.
func (s *Scope) Landed() {
	if call := s.inFlight(); call != nil {
		s.answered, s.Claim().CallInFlight = call, nil
	}
}

// Do makes a call. One that is unsafe to repeat is stored in the claim first, and stays there
// unless its outcome becomes known.
func Do[Result any](ctx context.Context, s *Scope, call *driver.Call[Result]) (Result, error) {
	var none Result
	if earlier := s.inFlight(); call.Uploads && earlier != nil && earlier.Name == call.Name && earlier.Task == "" {
		s.Claim().UnansweredUpload, s.Claim().CallInFlight = &earlier.Since, nil
	}
	if !call.Repeatable {
		if err := s.record(ctx, call.Name); err != nil {
			return none, err
		}
	}
	if err := s.requireUnpaused(ctx); err != nil {
		if !call.Repeatable {
			s.Landed()
		}
		return none, err
	}
	ctrl.LoggerFrom(ctx).V(2).Info("Calling the back end", "call", call.Name, "id", s.Claim().ID)

	// A shutdown lets the call finish: cutting it short would cost the whole settle time.
	result, err := call.Do(context.WithoutCancel(ctx))
	metrics.Called(s.Backend.Name, call.Name, err)
	if driver.Is(err, driver.OutcomeUnknown) {
		return none, &driver.Error{Class: driver.OutcomeUnknown, Err: err}
	}
	if !call.Repeatable {
		s.Landed()
	}
	return result, err
}

func (s *Scope) record(ctx context.Context, name string) error {
	if err := errors.Join(s.requireNoCallInFlight(), ctx.Err()); err != nil {
		return err
	}
	s.Claim().CallInFlight = &infrav1.CallInFlight{Name: name, Since: metav1.Now().Rfc3339Copy()}
	return s.Save(ctx)
}

// RequireCurrent must pass before another object is changed on the strength of this one's claim.
// It reads past the cache.
func (s *Scope) RequireCurrent(ctx context.Context) error {
	current := clone(s.stored)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
		return err
	}
	if current.GetResourceVersion() != s.stored.GetResourceVersion() {
		return errStale
	}
	return s.requireUnpaused(ctx)
}

// requireUnpaused reads past the cache. `clusterctl move` pauses and then looks for block-move; we
// set block-move and then look for the pause. So at least one of us sees the other.
func (s *Scope) requireUnpaused(ctx context.Context) error {
	if s.Cluster == nil {
		return nil
	}
	cluster := &clusterv1.Cluster{}
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(s.Cluster), cluster); err != nil {
		return fmt.Errorf("checking that the Cluster is not paused: %w", err)
	}
	if ptr.Deref(cluster.Spec.Paused, false) {
		return errStale
	}
	return nil
}

// storeAnswer stores what became of a call, if someone else's write kept us from saving the claim.
func (s *Scope) storeAnswer(ctx context.Context) error {
	// A task can be asked again.
	if s.answered == nil || s.answered.Task != "" {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := clone(s.stored)
		if err := s.Live.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
			return err
		}
		before, claim := clone(current), kinds.OwnClaim(current)
		if claim == nil || !equality.Semantic.DeepEqual(claim.CallInFlight, s.answered) {
			return nil
		}
		claim.CallInFlight = nil
		if call := s.inFlight(); call != nil && call.Task != "" {
			claim.CallInFlight = call
		}
		blockMoveWhileInFlight(current, false)
		return s.Client.Patch(ctx, current, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}))
}

func (s *Scope) inFlight() *infrav1.CallInFlight {
	if claim := s.Claim(); claim != nil {
		return claim.CallInFlight
	}
	return nil
}

// blockMoveWhileInFlight lets a paused object go once its call has a task. Nobody would see that task
// end here, and its name moves with the claim.
func blockMoveWhileInFlight(object infrav1.Object, paused bool) {
	claim, annotations := kinds.OwnClaim(object), object.GetAnnotations()
	value, blocked := annotations[clusterctlv1.BlockMoveAnnotation]
	switch inFlight := claim != nil && claim.CallInFlight != nil && (!paused || claim.CallInFlight.Task == ""); {
	case inFlight && !blocked:
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[clusterctlv1.BlockMoveAnnotation] = blockMoveValue
	case !inFlight && value == blockMoveValue:
		delete(annotations, clusterctlv1.BlockMoveAnnotation)
	}
	object.SetAnnotations(annotations)
}
