package model

import (
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/overlay"
)

// safeguard says how to take one out, and which checks must then fail.
type safeguard struct {
	name     string
	caughtBy checks
	cut      overlay.Cut
}

type checks struct{ enumeration, search bool }

var (
	byEnumeration = checks{enumeration: true}
	bySearch      = checks{search: true}
	byBoth        = checks{enumeration: true, search: true}
)

func replace(file, old, with string) overlay.Cut {
	return overlay.Cut{File: file + ".go", Old: old, New: with}
}

// never and always make a condition false or true.
func never(file, condition string) overlay.Cut {
	return replace(file, condition, "false && "+condition)
}
func always(file, condition string) overlay.Cut {
	return replace(file, condition, "true || "+condition)
}

const (
	decide   = "lifecycle/decide"
	setUp    = "lifecycle/setup"
	deletion = "lifecycle/release"
	adoption = "lifecycle/adoption"
	claims   = "lifecycle/claim"
	learning = "lifecycle/observation"
	moving   = "lifecycle/move"
	contract = "driver/machine"
	execute  = "driver/executor/executor"
	settle   = "driver/executor/settle"
)

var safeguards = []safeguard{
	{"1: the claim comes first", byBoth, never(decide, "!r.Claimed && goal != driver.GoalMarked")},
	{"1: a call is recorded first", bySearch, always(execute, "j.Save == nil")},
	{"1: an unanswered call stays in flight", bySearch, never(execute, "driver.Is(err, driver.OutcomeUnknown)")},
	{"1: the settle time", bySearch, replace(settle, "CallInFlight.Since.Add(j.SettleTime)", "CallInFlight.Since.Time")},
	{"1: the settle time of a resent upload", bySearch, replace(settle, "UnansweredUpload.Add(j.SettleTime)", "UnansweredUpload.Time")},
	{"1: a resent upload outlasts a removal", bySearch, replace(settle, " && j.Claim.CallInFlight == nil {", " {")},
	{"1: the medium is recorded with its upload", bySearch, replace(claims, "cmp.Or(proposal.BootstrapMedium, medium)", "medium")},
	{"1: no unsafe call while one is in flight", byEnumeration, never(decide, "r.InFlight && !o.Call.Repeatable")},
	{"1: no conclusion while a call is in flight", byBoth, replace(decide, "r.InFlight || r.UploadInFlight", "r.UploadInFlight")},
	{"1: no conclusion while an upload is in flight", byBoth, replace(decide, " || r.UploadInFlight", "")},
	{"1: a power state counts once it has settled", byBoth, replace(decide, "onceSettled(r, concludePower(r, o))", "concludePower(r, o)")},
	{"2: the lock before a take", byBoth, replace(decide, "case o.Call.Takes, o.Goal", "case o.Goal")},
	{"2: the search for lost claims before a pick", byEnumeration, never(setUp, "!o.NoLostClaim")},
	{"2: the search for lost claims before a take", byEnumeration, never(decide, "o.Call.Takes && o.Goal == driver.GoalRunning")},
	{"2: a claim records its devices", bySearch, replace(contract, "c.MemoryMiB, c.CPUs, c.Devices", "c.MemoryMiB, c.CPUs, nil")},
	{"2: a failed instance keeps its devices until it is gone", bySearch, replace(claims, "claim.Failure, claim.Final = ", "claim.Devices, claim.Failure, claim.Final = nil, ")},
	{"4: the mark", bySearch, replace(execute, "string(instance.Mark) == claim.Mark", "instance.Phase != driver.Free")},
	{"4: a read comes first", byBoth, never(decide, "!o.answers(r, goal)")},
	{"4: the read is for the present goal", byBoth, always(learning, "o.Goal == goal")},
	{"4: a list only keeps a machine waiting", byEnumeration, never(decide, "o.Result == Working")},
	{"5: other credentials prove nothing", byBoth, never(decide, "o.Untrusted")},
	{"6: a provisioned machine is not set up again", byBoth, replace(decide, "case r.Provisioned:", "case false:")},
	{"6: a provisioned machine is only reported on", byBoth, replace(decide, "return decideProvisioned(r, o)", "return conclude(r, o, goal)")},
	{"6: the attempts are bounded", byBoth, never(setUp, "r.Attempts >= r.MaxAttempts")},
	{"6: an instance that lost its mark may start", byBoth, never(setUp, "!o.Ours && instance.MayStart")},
	{"6: so may one that was interrupted", byEnumeration, replace(deletion, "(o.Ours && !kept || instance.MayStart)", "o.Ours && !kept")},
	{"6: a failed instance that may start is the last", byBoth, replace(deletion, "case instance.MayStart:", "case false:")},
	{"6: the last stays the last", byBoth, never(deletion, "r.Final")},
	{"6: a quarantined instance must be off", byBoth, never(deletion, "o.Ours && instance.Power != driver.PowerOff")},
	{"6: the power is cut only on confirmation", byBoth, never(decide, "o.Goal == driver.GoalOff")},
	{"6: the power is cut only while that is wanted", byEnumeration, always(learning, "o.Goal != driver.GoalOff || r.Reboot.Wanted")},
	{"6: a migration's stage is recorded with its call", bySearch, replace(claims, "= infrav1.MoveMigrating, now", "= infrav1.MoveRequested, now")},
	{"6: one request starts one migration", byBoth, replace(moving, "r.Move.Reached == infrav1.MoveRequested && o.Instance", "o.Instance")},
	{"6: a request holds only for the host that it names", byBoth, replace(moving, " && o.Instance.Host == r.Move.From", "")},
	{"6: a request expires", byBoth, never(moving, "r.Move.Expired")},
	{"6: a Machine that is being deleted is not moved", byEnumeration, never(moving, "r.Move.Frozen")},
	{"6: a reboot waits for a migration", byEnumeration, never("lifecycle/provisioned", "r.Move.Reached == infrav1.MoveMigrating")},
	{"6: only a request can be withdrawn", bySearch, replace(moving, "claim.Move == nil || claim.Move.Stage != infrav1.MoveRequested", "!claim.Move.UnderWay()")},
	{"1: a move ends only once its call has settled", byBoth, replace(decide, "onceSettled(r, concludeMove(r, o))", "concludeMove(r, o)")},
	{"2: a move is load on its target", bySearch, replace(contract, "claim.Move.Target()", `""`)},
	{"2: a claim's host follows its instance", bySearch, never("lifecycle/provisioned", "!o.NodeSynced && migrated(r, o)")},
	{"4: a claim's host does not follow a list", byEnumeration, never(moving, "o.Source != Fresh")},
	{"7: a refusal stops an adoption", byBoth, never(decide, `goal == driver.GoalMarked && refusal(r, o) != ""`)},
	{"7: so does one without a reason", byEnumeration, replace(adoption, `cmp.Or(o.Detail, "the driver gave no reason")`, "cmp.Or(o.Detail)")},
	{"7: an adoption waits for its proof", byEnumeration, replace(adoption, "o.Adoption.Gathered && o.Adoption.Reachable && r.Claimed", "r.Claimed")},
	{"8: the finalizer waits until the instance is gone", byBoth, always(deletion, "!o.Ours || instance.Phase")},
	{"8: the search for lost claims before a deletion ends", byEnumeration, never(deletion, "!r.Adopting && !o.NoLostClaim")},
	{"8: the endpoint lets go before a release", byBoth, replace(decide, "case o.Goal == driver.GoalGone:", "case false:")},
	{"8: bootstrap data is removed before a claim ends", byBoth, never(setUp, "r.HasBootstrapMedium && !r.Failed")},
	{"8: bootstrap data stays until the Node has joined", byBoth, replace("lifecycle/provisioned", " && o.NodeJoined", "")},
	{"8: only the user abandons", byBoth, replace(decide, "case r.Abandoned:", "case r.Deleting:")},
	{"8: a pinned machine waits", byEnumeration, never(decide, "r.Pinned && !r.Reboot.UnderWay()")},
	{"10: a paused machine waits", byEnumeration, never(decide, "r.Paused")},
	{"10: the last look for a pause", bySearch, never(execute, "j.Confirm != nil")},
	{"11: a lapsed reboot ends", byBoth, never(decide, "r.Reboot.lapsed()")},
	{"11: a stale list leaves a machine Ready", byEnumeration, always(decide, "o.Listed.Confirmed")},
	{"11: an outage leaves a machine Ready", byEnumeration, replace("lifecycle/status", "case r.Provisioned:", "case false:")},
}

// Without -full this only checks that the cuts still fit the source.
func TestEachSafeguardIsMissed(t *testing.T) {
	for _, safeguard := range safeguards {
		t.Run(safeguard.name, func(t *testing.T) {
			cuts := []overlay.Cut{safeguard.cut}
			if overlay.Of(t, cuts); !*full {
				return
			}
			t.Parallel()
			output, _ := runTraced(t, cuts, "-run", "^(TestEnumeration|TestSearch)$")
			enumerated, searched, ran := strings.Cut(output, "=== RUN   TestSearch\n")
			if !ran {
				t.Fatalf("the checks did not run:\n%s", output)
			}
			if got := (checks{caught(t, "enumeration", enumerated), caught(t, "search", searched)}); got != safeguard.caughtBy {
				t.Errorf("caught by %+v, want %+v", got, safeguard.caughtBy)
			}
		})
	}
}

func caught(t *testing.T, check, output string) bool {
	t.Helper()
	_, broken, found := strings.Cut(output, brokenPrefix)
	if found {
		broken, _, _ = strings.Cut(broken, "\n")
		t.Logf("the %s says: %s", check, broken)
	}
	return found
}
