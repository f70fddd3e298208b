package takeover

import (
	"cmp"
	"slices"
)

// Level says what a finding means for the takeover.
type Level string

// The levels, gravest first.
const (
	// Blocker would harm a machine or the cluster's data.
	Blocker Level = "Blocker"
	// Step is a part of the procedure that is still to be done.
	Step Level = "Step"
	// Loss is a setting that would be dropped.
	Loss Level = "Loss"
	// Note needs nothing, or is something that cannot be checked from here.
	Note Level = "Note"
)

var levels = []Level{Blocker, Step, Loss, Note}

// Finding is one thing to know, and the objects of which it holds.
type Finding struct {
	Level   Level    `json:"level"`
	Problem string   `json:"problem"`
	Remedy  string   `json:"remedy"`
	Objects []string `json:"objects,omitempty"`
}

// Report is the outcome of a check.
type Report struct {
	Backend string `json:"backend"`
	// Switched is true once the kinds are Nodeyard's.
	Switched bool      `json:"switched"`
	Machines int       `json:"machines"`
	Adopted  int       `json:"adopted"`
	Findings []Finding `json:"findings"`
}

// Count returns the number of findings at the given levels.
func (r *Report) Count(of ...Level) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !slices.Contains(of, f.Level) }))
}

// add merges what holds of several objects into one finding.
func (r *Report) add(level Level, object, problem, remedy string) {
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Level == level && f.Problem == problem && f.Remedy == remedy })
	if i < 0 {
		i, r.Findings = len(r.Findings), append(r.Findings, Finding{Level: level, Problem: problem, Remedy: remedy})
	}
	if !slices.Contains(r.Findings[i].Objects, object) {
		r.Findings[i].Objects = append(r.Findings[i].Objects, object)
	}
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(levels, a.Level), slices.Index(levels, b.Level))
	})
}

// RefusedError says that nothing was changed, and why.
type RefusedError struct {
	Report *Report
	advice string
}

func (e *RefusedError) Error() string { return "nothing was changed: " + e.advice }
