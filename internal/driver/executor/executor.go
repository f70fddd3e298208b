// Package executor makes every call that changes something on a back end: for machines, endpoints,
// abandoned instances and `nodeyard orphans` alike. It keeps rules 1 and 4 of docs/develop/architecture.md.
package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Journal is a claim, and the means to record its calls.
type Journal struct {
	// Claim must be the object's own, and not one that came along in a copy.
	Claim *infrav1.Claim
	// SettleTime is how long an unanswered call may still take effect.
	SettleTime time.Duration
	// MayTake allows a call that puts the mark on an instance.
	MayTake bool
	// Inherited is the mark of the kept instance that the claim may take over.
	Inherited driver.Mark

	// Save stores the claim, and fails if anyone else has changed it. It is nil for a claim in memory.
	Save func(context.Context) error
	// Confirm, if not nil, has the last word before a call is sent.
	Confirm func(context.Context) error
	// Called, if not nil, hears of each call that was sent.
	Called func(name string, err error)
}

// Owns reports whether an instance is the claimed one, and bears the claim's mark.
func Owns(claim *infrav1.Claim, instance driver.Instance) bool {
	return claim != nil && claim.ID != "" && instance.ID == claim.ID && string(instance.Mark) == claim.Mark
}

// Execute makes the call that a step proposes, and returns the step that follows.
//
// A call that is unsafe to repeat is stored in the claim first. If its reply is lost, it stays
// there, and nothing unsafe is done until a read proves that it landed or the settle time has passed.
func Execute(ctx context.Context, j Journal, step driver.Step) (driver.Step, error) {
	call := step.Result.Call
	if call.Takes && !j.MayTake || !call.Takes && !call.Auxiliary && !Owns(j.Claim, step.Instance) {
		return driver.Step{}, fmt.Errorf("the driver proposed %q on %s, which does not have the claim's mark", call.Name, step.Instance.ID)
	}
	if call.Inherits && (j.Inherited == "" || step.Instance.Mark != j.Inherited || step.Instance.ID != j.Claim.ID) {
		return driver.Step{}, fmt.Errorf("the driver proposed %q on %s, which does not have the mark that the claim inherits", call.Name, step.Instance.ID)
	}
	if err := j.record(ctx, call); err != nil {
		return driver.Step{}, err
	}
	if j.Confirm != nil {
		if err := j.Confirm(ctx); err != nil {
			j.answered(call, "")
			return driver.Step{}, err
		}
	}

	klog.FromContext(ctx).V(2).Info("Calling the back end", "call", call.Name, "id", j.Claim.ID)
	// A shutdown lets the call finish: cutting it short would cost the whole settle time.
	next, err := call.Do(context.WithoutCancel(ctx))
	if j.Called != nil {
		j.Called(call.Name, err)
	}
	if driver.Is(err, driver.OutcomeUnknown) {
		return driver.Step{}, &driver.Error{Class: driver.OutcomeUnknown, Err: err}
	}
	j.answered(call, next.Task)
	return next, err
}

func (j Journal) record(ctx context.Context, call *driver.Call) error {
	if call.Repeatable {
		return ctx.Err()
	}
	if Resends(j.Claim, call) {
		j.Claim.UnansweredUpload, j.Claim.CallInFlight = &j.Claim.CallInFlight.Since, nil
	}
	if err := errors.Join(j.RequireNoCallInFlight(), ctx.Err()); err != nil {
		return err
	}
	j.Claim.CallInFlight = &infrav1.CallInFlight{Name: call.Name, Since: metav1.Now().Rfc3339Copy()}
	if j.Save == nil {
		return nil
	}
	return j.Save(ctx)
}

// answered ends a recorded call, unless it goes on as a task of the back end.
func (j Journal) answered(call *driver.Call, task string) {
	switch recorded := j.Claim.CallInFlight; {
	case call.Repeatable:
	case task == "":
		j.Claim.CallInFlight = nil
	default:
		j.Claim.CallInFlight = &infrav1.CallInFlight{Name: recorded.Name, Since: recorded.Since, Task: task}
	}
}

// Resends reports whether a call repeats an unanswered upload, which need not settle first.
func Resends(claim *infrav1.Claim, call *driver.Call) bool {
	earlier := claim.CallInFlight
	return call.Uploads && earlier != nil && earlier.Name == call.Name && earlier.Task == ""
}
