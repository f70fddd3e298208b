package lifecycle

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// These functions are how a claim changes. The controller stores the result.

// MaxFailureBytes is the room for a failure in a claim.
const MaxFailureBytes = 1024

// Truncate cuts text to at most limit bytes, between two characters.
func Truncate(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// noteProof writes down what a trusted step proves (rules 1 and 5).
func noteProof(claim *infrav1.MachineClaim, step driver.Step, ours bool) {
	if step.Landed {
		claim.CallInFlight = nil
	}
	if step.Result.Kind != driver.Proposed {
		claim.BootstrapMedium = cmp.Or(step.BootstrapMedium, claim.BootstrapMedium)
	}
	switch {
	case step.Result.Kind == driver.Working:
	case ours, claim.Taken && (step.Instance.MayStart || claim.Final):
		claim.Taken = true
	case claim.CallInFlight == nil:
		claim.Taken = false
	}
}

// Intend writes into the claim what a proposed call may bring into being, so that it is recorded with
// the call. If the call fails, retract takes that back where the call is known to have had no effect.
func Intend(claim *infrav1.MachineClaim, proposal driver.Step, now metav1.Time) (retract func(after driver.Step)) {
	taken, medium := claim.Taken, claim.BootstrapMedium
	claim.Taken, claim.BootstrapMedium = taken || proposal.Result.Call.Takes, cmp.Or(proposal.BootstrapMedium, medium)
	var move infrav1.Move
	moves := proposal.Result.Call.Moves && claim.Move.UnderWay()
	if moves {
		move = *claim.Move
		claim.Move.Stage, claim.Move.Since = infrav1.MoveMigrating, now.Rfc3339Copy()
	}
	return func(after driver.Step) {
		if !after.Landed && after.Instance.ID == "" && claim.CallInFlight == nil {
			claim.Taken, claim.BootstrapMedium = taken, medium
			if moves {
				*claim.Move = move
			}
		}
	}
}

// Failed carries out Fail.
func Failed(claim *infrav1.MachineClaim, o Observation, reason string) {
	claim.Failure, claim.Final = Truncate(reason, MaxFailureBytes), o.Instance.MayStart
}

// GivenUp carries out GiveUp. It returns what remains of the claim: its failed attempts, or nil.
func GivenUp(claim infrav1.MachineClaim) *infrav1.MachineClaim {
	if claim.Failure != "" {
		claim.FailedAttempts = append(claim.FailedAttempts, infrav1.FailedAttempt{ID: claim.ID, Host: claim.Host, Reason: claim.Failure})
	}
	if len(claim.FailedAttempts) == 0 {
		return nil
	}
	claim.ID, claim.SecretName, claim.SecretKey, claim.Addresses = "", "", "", nil
	return &infrav1.MachineClaim{Claim: claim.Claim, FailedAttempts: claim.FailedAttempts}
}
