package takeover

import "github.com/nodeyard/nodeyard/internal/tools/diagnostics"

// The levels, gravest first.
const (
	// Blocker would harm a machine or the cluster's data.
	Blocker diagnostics.Level = "Blocker"
	// Step is a part of the procedure that is still to be done.
	Step diagnostics.Level = "Step"
	// Loss is a setting that would be dropped.
	Loss diagnostics.Level = "Loss"
	// Note needs nothing, or is something that cannot be checked from here.
	Note diagnostics.Level = "Note"
)

// Report is the outcome of a check.
type Report struct {
	Backend string `json:"backend"`
	// Switched is true once the kinds are Nodeyard's.
	Switched bool             `json:"switched"`
	Machines int              `json:"machines"`
	Adopted  int              `json:"adopted"`
	Findings diagnostics.List `json:"findings"`
}

func (r *Report) add(level diagnostics.Level, object, problem, remedy string) {
	r.Findings.Add(level, object, problem, remedy)
}

func (r *Report) sort() { r.Findings.Sort(Blocker, Step, Loss, Note) }

// RefusedError says that nothing was changed, and why.
type RefusedError struct {
	Report *Report
	advice string
}

func (e *RefusedError) Error() string { return "nothing was changed: " + e.advice }
