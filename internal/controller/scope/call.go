package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// blockMoveValue tells our block-move annotation from anyone else's.
const blockMoveValue = "nodeyard: a call to the back end is in flight"

// Journal is the object's claim, for the executor.
func (s *Scope) Journal() executor.Journal {
	return executor.Journal{
		Claim: s.Claim(), SettleTime: s.SettleTime, Save: s.Save, Confirm: s.requireUnpaused,
		Called: func(name string, err error) { metrics.Called(s.Backend.Name, name, err) },
	}
}

// RequireSettled fails while a call in flight may still take effect, and asks for a reconcile when that ends.
func (s *Scope) RequireSettled() error {
	err := s.Journal().RequireSettled()
	if settling, is := errors.AsType[*executor.SettlingError](err); is && !settling.Until.IsZero() {
		s.RequeueWithin(time.Until(settling.Until))
	}
	return err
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
	stored, now := kinds.OwnClaim(s.stored), s.Claim()
	// A task can be asked again, and an upload that was sent again has had no answer.
	if stored == nil || stored.CallInFlight == nil || stored.CallInFlight.Task != "" || (now != nil && !now.UnansweredUpload.Equal(stored.UnansweredUpload)) {
		return nil
	}
	answered := stored.CallInFlight
	if equality.Semantic.DeepEqual(s.inFlight(), answered) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := clone(s.stored)
		if err := s.Live.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
			return err
		}
		before, claim := clone(current), kinds.OwnClaim(current)
		if claim == nil || !equality.Semantic.DeepEqual(claim.CallInFlight, answered) {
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

// storeCopyAnswers is storeAnswer for the copies of an image.
func (s *Scope) storeCopyAnswers(ctx context.Context) error {
	copiesOf := func(object infrav1.Object) []infrav1.ImageCopy {
		if image, is := object.(infrav1.Image); is && kinds.OwnClaim(image) != nil {
			return image.Binding().Claim.Copies
		}
		return nil
	}
	answer := func(copies []infrav1.ImageCopy) (changed bool) {
		for i, c := range copies {
			recorded := func(was infrav1.ImageCopy) bool {
				return was.ID == c.ID && c.CallInFlight != nil && c.CallInFlight.Task == "" && equality.Semantic.DeepEqual(was.CallInFlight, c.CallInFlight)
			}
			now := copiesOf(s.object)
			at := slices.IndexFunc(now, func(n infrav1.ImageCopy) bool { return n.ID == c.ID })
			if at >= 0 && slices.ContainsFunc(copiesOf(s.stored), recorded) && !recorded(now[at]) && (now[at].CallInFlight == nil || now[at].CallInFlight.Task != "") {
				copies[i].CallInFlight, copies[i].Taken, changed = now[at].CallInFlight, now[at].Taken, true
			}
		}
		return changed
	}
	if !answer(slices.Clone(copiesOf(s.stored))) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := clone(s.stored)
		if err := s.Live.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
			return err
		}
		before := clone(current)
		if !answer(copiesOf(current)) {
			return nil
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
	annotations := object.GetAnnotations()
	value, blocked := annotations[clusterctlv1.BlockMoveAnnotation]
	switch inFlight := slices.ContainsFunc(callsOf(object), func(call *infrav1.CallInFlight) bool { return call != nil && (!paused || call.Task == "") }); {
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

// callsOf returns the call in flight, or nil, of the object's own claim and of each copy in it.
func callsOf(object infrav1.Object) []*infrav1.CallInFlight {
	claim := kinds.OwnClaim(object)
	if claim == nil {
		return nil
	}
	calls := []*infrav1.CallInFlight{claim.CallInFlight}
	if image, is := object.(infrav1.Image); is {
		for _, c := range image.Binding().Claim.Copies {
			calls = append(calls, c.CallInFlight)
		}
	}
	return calls
}
