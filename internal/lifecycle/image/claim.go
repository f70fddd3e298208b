package image

import (
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// These functions are how a claim changes. The controller stores the result.

// ClaimOn returns a copy's entry in the form that the executor takes.
func ClaimOn(c infrav1.ImageCopy, mark string) *infrav1.Claim {
	return &infrav1.Claim{ID: c.ID, Mark: mark, CallInFlight: c.CallInFlight}
}

// Learn takes in what a read or a call has returned, and notes in the copy's entry what that proves (rules 1 and 5).
// sameIdentity is true if it came from the server and user in the claim. Learn reports whether there is still a
// decision to make.
func (o *Observation) Learn(c *infrav1.ImageCopy, mark string, goal driver.Goal, step driver.Step, err error, sameIdentity bool) bool {
	ours := executor.Owns(ClaimOn(*c, mark), step.Instance)
	*o = Observation{Goal: goal, Result: step.Result.Kind, Ours: ours, Untrusted: !sameIdentity && !ours}
	if o.Untrusted {
		return true
	}
	if step.Landed {
		c.CallInFlight = nil
	}
	if err != nil {
		o.Failed = goal == driver.GoalRunning && !c.Complete && driver.Is(err, driver.InstanceFailed)
		return o.Failed
	}
	switch {
	case step.Task != "" && c.CallInFlight != nil:
		c.CallInFlight = &infrav1.CallInFlight{Name: c.CallInFlight.Name, Since: c.CallInFlight.Since, Task: step.Task}
	case step.Result.Kind == driver.Working:
	case ours:
		c.Taken = true
	case c.CallInFlight == nil && step.Task == "":
		c.Taken = false
	}
	o.Repeatable = step.Result.Kind == driver.Proposed && step.Result.Call.Repeatable
	return true
}

// Intend writes into a copy's entry what a proposed call may bring into being, so that it is recorded with the call.
// If the call fails, retract takes that back where the call is known to have had no effect.
func Intend(c *infrav1.ImageCopy, call *driver.Call) (retract func()) {
	taken := c.Taken
	c.Taken = taken || call.Takes
	return func() {
		if c.CallInFlight == nil {
			c.Taken = taken
		}
	}
}

// Published carries out Publish. A copy that works shows that the file is good.
func Published(claim *infrav1.ImageClaim, c *infrav1.ImageCopy) {
	c.Complete, c.File = true, ""
	claim.Failures = slices.DeleteFunc(claim.Failures, func(f infrav1.ImageFailure) bool { return f.Host == c.Host || f.Everywhere })
}

// Failed puts a failure in the place of those that it outdates, and returns it as it is stored. due is as in [Demand].
func Failed(claim *infrav1.ImageClaim, failure infrav1.ImageFailure, due func(infrav1.ImageFailure) bool) *infrav1.ImageFailure {
	const most = 100
	outdated := func(f infrav1.ImageFailure) bool {
		return f.Host == failure.Host || (f.Everywhere && failure.Everywhere)
	}
	failure.Count = 1
	for _, earlier := range claim.Failures {
		switch {
		case !outdated(earlier) || earlier.RetryAt == nil:
		case due(earlier):
			failure.Count = max(failure.Count, earlier.Count+1)
		default: // The two tries ran side by side.
			failure.Count = max(failure.Count, earlier.Count)
		}
	}
	others := slices.DeleteFunc(claim.Failures, outdated)
	claim.Failures = append(others[max(0, len(others)+1-most):], failure)
	return &claim.Failures[len(claim.Failures)-1]
}
