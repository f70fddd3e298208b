package lifecycle

import (
	"cmp"
	"fmt"
)

// Evidence is what speaks for and against an adoption (rule 7).
type Evidence struct {
	// Invalid, if set, says why the provider ID cannot be adopted whatever the back end shows.
	Invalid string
	// Forbidden, if set, says why these credentials may not adopt.
	Forbidden string
	// Server and User are those of the credentials.
	Server, User string

	// Gathered is true once the rest is known.
	Gathered bool
	// HeldBy names another machine that has a claim on the instance.
	HeldBy string
	// Reserved is true if a reservation or a cluster holds the instance.
	Reserved bool
	// Reachable is true if the workload cluster answered, and HasNode if it has a Node with the provider ID.
	Reachable, HasNode bool

	// Skipped is true once a deletion has decided to go on without the instance.
	Skipped bool
}

// refusal says why the instance is not adopted, or is empty while nothing is known against it.
func refusal(r Record, o Observation) string {
	e := o.Adoption
	// A claim proves nothing of whose the instance is: only the mark does.
	unmarked := o.Source == Fresh && !o.Untrusted && !o.Ours
	switch {
	case e.Invalid != "":
		return e.Invalid
	case e.Forbidden != "" && (!r.Claimed || unmarked):
		return e.Forbidden
	case !unmarked || !e.Gathered || o.Result == Working:
		return ""
	case e.HeldBy != "":
		return fmt.Sprintf("machine %s holds it; correct spec.providerID", e.HeldBy)
	case o.Instance.Mark != "":
		return fmt.Sprintf("it already has the mark of %s; if no machine has that claim any more, remove the mark on the back end", o.Instance.Holder)
	case e.Reserved && !r.Claimed:
		return "a NodeyardReservation or a cluster holds it; correct spec.providerID, or delete the reservation if its holder is gone"
	case o.Result == Refused:
		return cmp.Or(o.Detail, "the driver gave no reason")
	case o.Result != Proposed:
		return fmt.Sprintf("%s does not show it to user %s as running; check spec.providerID and the credentials", e.Server, e.User)
	case e.Reachable && !e.HasNode:
		return "no Node of this cluster has that provider ID; correct spec.providerID"
	default:
		return ""
	}
}

// refuseAdoption lets a deletion go on: what cannot be adopted is left alone.
func refuseAdoption(r Record, o Observation) Action {
	if r.Deleting {
		return Action{Verb: SkipAdoption, Detail: refusal(r, o)}
	}
	return Action{Verb: Wait, Reason: AdoptionRefused, Detail: refusal(r, o)}
}

// mayMark is for an adoption that nothing refuses.
func mayMark(r Record, o Observation) bool {
	return o.Adoption.Gathered && o.Adoption.Reachable && r.Claimed
}

func proveAdoption(o Observation) Action {
	switch {
	case !o.Adoption.Gathered:
		return do(GatherEvidence)
	case !o.Adoption.Reachable:
		return wait(AwaitingProof)
	default: // 1: the claim comes before the mark.
		return do(ClaimToAdopt)
	}
}
