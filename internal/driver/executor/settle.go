package executor

import (
	"fmt"
	"time"
)

// SettlingError means that nothing unsafe may be done until a call in flight can no longer land.
type SettlingError struct {
	Call string
	// Until is zero for a call that goes on as a task.
	Until time.Time
}

func (e *SettlingError) Error() string {
	if e.Until.IsZero() {
		return fmt.Sprintf("the call %q is still in progress", e.Call)
	}
	return fmt.Sprintf("the call %q was not answered and may still take effect: waiting until %s", e.Call, e.Until.UTC().Format(time.RFC3339))
}

// RequireNoCallInFlight fails with a SettlingError while a recorded call is not known to be over.
func (j Journal) RequireNoCallInFlight() error {
	if j.Claim == nil || j.Claim.CallInFlight == nil {
		return nil
	}
	return &SettlingError{Call: j.Claim.CallInFlight.Name, Until: j.SettlesAt()}
}

// RequireSettled also waits for an upload that was sent again. A claim may end only after it has passed.
func (j Journal) RequireSettled() error {
	if err := j.RequireNoCallInFlight(); err != nil {
		return err
	}
	if settles := j.uploadSettlesAt(); !settles.IsZero() {
		return &SettlingError{Call: "upload", Until: settles}
	}
	return nil
}

// DropSettled forgets the calls that can no longer land. It must come before the reads on which the
// next decision rests, so that those are made after the settle time.
func (j Journal) DropSettled(now time.Time) {
	passed := func(settles time.Time) bool { return !settles.IsZero() && !now.Before(settles) }
	if passed(j.SettlesAt()) {
		j.Claim.CallInFlight = nil
	}
	// A removal that is under way may have run before the upload arrived, so its end would prove nothing.
	if passed(j.uploadSettlesAt()) && j.Claim.CallInFlight == nil {
		j.Claim.UnansweredUpload = nil
	}
}

// SettlesAt is when the call in flight can no longer land. It is zero if there is none, or if the end
// of a task tells.
func (j Journal) SettlesAt() time.Time {
	if j.Claim == nil || j.Claim.CallInFlight == nil || j.Claim.CallInFlight.Task != "" {
		return time.Time{}
	}
	return j.Claim.CallInFlight.Since.Add(j.SettleTime)
}

func (j Journal) uploadSettlesAt() time.Time {
	if j.Claim == nil || j.Claim.UnansweredUpload == nil {
		return time.Time{}
	}
	return j.Claim.UnansweredUpload.Add(j.SettleTime)
}
