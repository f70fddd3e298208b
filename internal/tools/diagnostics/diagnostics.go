// Package diagnostics collects the problems that checks find, for `nodeyard doctor` and `nodeyard takeover`.
package diagnostics

import (
	"cmp"
	"slices"
)

// Level says how grave a finding is. Each check has its own.
type Level string

// Finding is one thing to know, and the objects of which it holds.
type Finding struct {
	Level   Level    `json:"level"`
	Problem string   `json:"problem"`
	Remedy  string   `json:"remedy"`
	Objects []string `json:"objects,omitempty"`
}

// List is the findings of one check.
type List []Finding

// Add merges what holds of several objects into one finding. The object may be empty.
func (l *List) Add(level Level, object, problem, remedy string) {
	i := slices.IndexFunc(*l, func(f Finding) bool { return f.Level == level && f.Problem == problem && f.Remedy == remedy })
	if i < 0 {
		i, *l = len(*l), append(*l, Finding{Level: level, Problem: problem, Remedy: remedy})
	}
	if f := &(*l)[i]; object != "" && !slices.Contains(f.Objects, object) {
		f.Objects = append(f.Objects, object)
	}
}

// Count returns the number of findings at the given levels.
func (l *List) Count(of ...Level) int {
	return len(slices.DeleteFunc(slices.Clone(*l), func(f Finding) bool { return !slices.Contains(of, f.Level) }))
}

// Sort puts the levels in the given order, and keeps that within each.
func (l *List) Sort(levels ...Level) {
	slices.SortStableFunc(*l, func(a, b Finding) int {
		return cmp.Compare(slices.Index(levels, a.Level), slices.Index(levels, b.Level))
	})
}
