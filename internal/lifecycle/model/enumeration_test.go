package model

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/test/support/overlay"
)

// There are far too many inputs to try one by one. But a pure function gives the same answer for all
// inputs that agree in the fields that it has read. So one run settles that whole class, and the next
// run changes the field that was read last. The classes are disjoint, and together hold every input.
type enumerator struct {
	r      lifecycle.Record
	o      lifecycle.Observation
	fields []*field
	// read are the fields that define the present class, in the order of their first reads.
	read []*field
}

func newEnumerator(t *testing.T) *enumerator {
	t.Helper()
	e := &enumerator{}
	e.fields = fieldsOf(&e.r, &e.o)
	*onRead = func(i int) {
		if f := e.fields[i]; !f.fixed {
			if f.domain == nil {
				t.Fatalf("%s is read: add its type to the domains", f.name)
			}
			f.fixed, e.read = true, append(e.read, f)
		}
	}
	t.Cleanup(func() { *onRead = func(int) {} })
	return e
}

// find splits the present class by what holds reads, and describes the first input for which it is true.
// It returns "" if there is none. Calls may be nested.
func (e *enumerator) find(holds func() bool) (found string) {
	for outer := len(e.read); ; {
		if holds() {
			found = e.describe()
		}
		for len(e.read) > outer {
			last := e.read[len(e.read)-1]
			if found == "" && last.index+1 < len(last.domain) {
				last.set(last.index + 1)
				break
			}
			last.set(0)
			last.fixed, e.read = false, e.read[:len(e.read)-1]
		}
		if len(e.read) == outer {
			return found
		}
	}
}

// describe names the fields that are not zero.
func (e *enumerator) describe() string {
	var set []string
	for _, f := range e.read {
		if f.index != 0 {
			set = append(set, fmt.Sprintf("%s=%v", f.name, f.target))
		}
	}
	return "{" + strings.Join(set, ", ") + "}"
}

// sameForOthers tries another member of the class, which would show a read that the tracing has missed.
func (e *enumerator) sameForOthers(action lifecycle.Action, random *rand.Rand) bool {
	class := len(e.read)
	var others []*field
	for _, f := range e.fields {
		if !f.fixed && f.domain != nil {
			others = append(others, f)
			f.set(random.IntN(len(f.domain)))
		}
	}
	same := lifecycle.Decide(e.r, e.o) == action && len(e.read) == class
	for _, f := range others {
		f.set(0)
	}
	return same
}

func TestEnumeration(t *testing.T) {
	if onRead != nil {
		t.Run("decisions", enumerateDecisions)
		t.Run("statuses", enumerateStatuses)
		return
	}
	output, err := runTraced(t, nil, "-run", "^TestEnumeration$")
	if t.Log(output); err != nil {
		t.Fatal(err)
	}
}

func enumerateDecisions(t *testing.T) {
	e, random, classes := newEnumerator(t), rand.New(rand.NewPCG(1, 2)), 0
	unbroken, unreached, arrows := slices.Clone(rules), verbsAndReasons(t), diagram{}
	e.find(func() bool {
		classes++
		action := lifecycle.Decide(e.r, e.o)
		if !e.sameForOthers(action, random) {
			t.Fatalf("Decide reads something that is not traced, given %s", e.describe())
		}
		for i, rule := range unbroken {
			if input := e.find(func() bool { return !rule.holds(&e.r, &e.o, action) && possible(&e.r, &e.o) }); input != "" {
				t.Errorf("%s%s\nDecide answers %+v to %s", brokenPrefix, rule.text, action, input)
				unbroken = slices.Delete(unbroken, i, i+1)
				break
			}
		}
		if name := string(action.Verb) + string(action.Reason); unreached[name] && e.find(func() bool { return possible(&e.r, &e.o) }) != "" {
			delete(unreached, name)
		}
		arrows.add(e, action.Verb)
		return false
	})
	if len(unreached) > 0 {
		t.Errorf("no possible input leads to %v", unreached)
	}
	arrows.compareWithTheManual(t)
	inputs := 1.0
	for _, f := range e.fields {
		inputs *= float64(max(len(f.domain), 1))
	}
	t.Logf("%d rules were checked in %d classes, which cover %.1e inputs of %d fields", len(rules), classes, inputs, len(e.fields))
}

// verbsAndReasons reads them from the source, so that a new one cannot be forgotten.
func verbsAndReasons(t *testing.T) map[string]bool {
	t.Helper()
	names, source := map[string]bool{}, overlay.Files{}.Read(t, "lifecycle/action.go")
	for _, match := range regexp.MustCompile(`(Verb|Reason) += "(\w+)"`).FindAllStringSubmatch(source, -1) {
		if match[1] == "Reason" {
			names[string(lifecycle.Wait)+match[2]] = true
		} else {
			names[match[2]] = true
		}
	}
	if !names[string(lifecycle.Call)] || !names[string(lifecycle.Wait)+string(lifecycle.Settling)] {
		t.Fatal("action.go no longer declares the verbs and reasons")
	}
	delete(names, string(lifecycle.Wait))
	return names
}

func enumerateStatuses(t *testing.T) {
	e := newEnumerator(t)
	for _, reason := range []string{
		infrav1.WaitingForBackendReason, infrav1.BackendUnreachableReason, infrav1.MisconfiguredReason,
		infrav1.CredentialsInvalidReason, infrav1.RateLimitedReason, infrav1.NoCapacityReason, infrav1.WaitingForCallToSettleReason,
	} {
		// The zero status is one that was wiped.
		for _, previous := range []lifecycle.Status{{}, {Phase: infrav1.MachineRunning, Reason: infrav1.ReadyReason}} {
			input := e.find(func() bool {
				return !staysReady(&e.r, &e.o, lifecycle.Trouble{Reason: reason}, previous) && possible(&e.r, &e.o)
			})
			if input != "" {
				t.Fatalf("%s11: an outage leaves a running machine Ready\nNot so after the status %v and the error %s, given %s", brokenPrefix, previous, reason, input)
			}
		}
	}
}
