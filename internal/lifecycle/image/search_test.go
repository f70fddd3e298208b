package image_test

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/overlay"
)

var full = flag.Bool("full", false, "Allow more faults, and run the search without each safeguard in turn.")

const brokenPrefix = "BROKEN: "

// transition is one way from a world to the next. The model asks yes-or-no questions through happens, may and
// fault, and the search runs it once for each sequence of answers, as ../model does for machines.
type transition struct {
	world
	maxFaults int

	answers []bool
	asked   int
	// calm is true if only that has happened which must happen in the end.
	calm     bool
	broken   string
	narrates bool
	story    []string
}

func (t *transition) happens(format string, args ...any) bool {
	if t.asked == len(t.answers) {
		t.answers = append(t.answers, false)
	}
	yes := t.answers[t.asked]
	if t.asked++; yes {
		t.say(format, args...)
	}
	return yes
}

func (t *transition) may(what string) bool {
	yes := t.happens("%s", what)
	t.calm = t.calm && !yes
	return yes
}

func (t *transition) fault(what string) bool {
	if t.faults == t.maxFaults || !t.may(what) {
		return false
	}
	t.faults++
	return true
}

func (t *transition) say(format string, args ...any) {
	if t.narrates {
		t.story = append(t.story, fmt.Sprintf(format, args...))
	}
}

func (t *transition) require(holds bool, broken string) {
	if !holds && t.broken == "" {
		t.broken = broken
	}
}

// search is a breadth-first walk, so a counterexample is a shortest one.
type search struct {
	maxFaults int
	worlds    []world
	parents   map[world]world
	// calmInto has, for each world, those from which it follows with no fault.
	calmInto map[world][]world
}

func (s *search) transitions(from world, narrates bool, yield func(*transition)) {
	for answers := []bool{}; ; answers[len(answers)-1] = true {
		t := &transition{world: from, maxFaults: s.maxFaults, answers: answers, calm: true, narrates: narrates}
		t.event()
		t.checkInvariants()
		yield(t)
		// The last no becomes a yes, and what follows it is asked anew.
		for answers = t.answers; len(answers) > 0 && answers[len(answers)-1]; {
			answers = answers[:len(answers)-1]
		}
		if len(answers) == 0 {
			return
		}
	}
}

// run returns a counterexample, or "".
func (s *search) run() (broken string) {
	s.worlds, s.parents, s.calmInto = []world{{}}, map[world]world{{}: {}}, map[world][]world{}
	for i := 0; i < len(s.worlds) && broken == ""; i++ {
		from := s.worlds[i]
		s.transitions(from, false, func(t *transition) {
			if _, known := s.parents[t.world]; !known {
				s.worlds, s.parents[t.world] = append(s.worlds, t.world), from
			}
			if t.calm {
				s.calmInto[t.world] = append(s.calmInto[t.world], from)
			}
			if broken == "" && t.broken != "" {
				broken = t.broken + s.storyOf(from) + s.tell(from, t.world)
			}
		})
	}
	if broken != "" {
		return broken
	}
	rests := map[world]bool{}
	for queue := slices.DeleteFunc(slices.Clone(s.worlds), func(w world) bool { return !w.atRest() }); len(queue) > 0; queue = queue[1:] {
		if !rests[queue[0]] {
			rests[queue[0]], queue = true, append(queue, s.calmInto[queue[0]]...)
		}
	}
	if i := slices.IndexFunc(s.worlds, func(w world) bool { return !rests[w] }); i >= 0 {
		return "stuck: with no further fault, the image never comes to rest" + s.storyOf(s.worlds[i])
	}
	return ""
}

func (s *search) storyOf(w world) string {
	if w == (world{}) {
		return ""
	}
	return s.storyOf(s.parents[w]) + s.tell(s.parents[w], w)
}

func (s *search) tell(from, to world) (story string) {
	s.transitions(from, true, func(t *transition) {
		if story == "" && t.world == to {
			story = "\n  " + strings.Join(t.story, "; ")
		}
	})
	return story
}

func TestSearch(t *testing.T) {
	s := search{maxFaults: 3}
	if *full {
		s.maxFaults = 8
	}
	if broken := s.run(); broken != "" {
		t.Fatal(brokenPrefix + broken)
	}
	t.Logf("%d states, with up to %d faults", len(s.worlds), s.maxFaults)
}

func never(file, condition string) overlay.Cut {
	return overlay.Cut{File: file, Old: condition, New: "false && " + condition}
}

const (
	decide  = "lifecycle/image/decide.go"
	claims  = "lifecycle/image/claim.go"
	execute = "driver/executor/executor.go"
)

var safeguards = map[string]overlay.Cut{
	"1: a call is recorded first":                     {File: execute, Old: "j.Save == nil", New: "true || j.Save == nil"},
	"1: the settle time":                              {File: "driver/executor/settle.go", Old: "CallInFlight.Since.Add(j.SettleTime)", New: "CallInFlight.Since.Time"},
	"1: no conclusion while a call is in flight":      never(decide, "inFlight && (o.Result"),
	"2: a lost ID is given up":                        {File: decide, Old: "case !o.Ours:", New: "case false:"},
	"4: the mark":                                     {File: execute, Old: "string(instance.Mark) == claim.Mark", New: `instance.Mark != ""`},
	"4: the read is for the present goal":             {File: decide, Old: "o.Goal != goal", New: `o.Goal == ""`},
	"5: other credentials prove nothing":              {File: decide, Old: "case o.Untrusted:", New: "case false:"},
	"5: nor do they end a call":                       {File: claims, Old: "if o.Untrusted {", New: "if false {"},
	"5: a take is recorded with its call":             {File: claims, Old: "taken || call.Takes", New: "taken"},
	"6: an outdated copy is discarded":                never(decide, "r.Outdated && !r.Complete"),
	"8: a lost template is forgotten":                 {File: decide, Old: ", r.Complete && !o.Ours:", New: ":"},
	"8: a template is retired before it is removed":   {File: decide, Old: "case !r.Removing:", New: "case false:"},
	"8: the look past the cache for what names it":    {File: decide, Old: "case !o.Unnamed:", New: "case false:"},
	"10: the last look for a pause":                   never(execute, "j.Confirm != nil"),
	"12: no conclusion while the back end is at work": never(decide, "o.Result == driver.Working"),
}

// Without -full this only checks that the cuts still fit the source.
func TestEachSafeguardIsMissed(t *testing.T) {
	for name, cut := range safeguards {
		t.Run(name, func(t *testing.T) {
			path := overlay.Of(t, []overlay.Cut{cut}).Write(t)
			if !*full {
				return
			}
			output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", path, "-vet=off", "-count=1", "-run", "^TestSearch$", ".").CombinedOutput()
			_, broken, found := strings.Cut(string(output), brokenPrefix)
			if err == nil || !found {
				t.Fatalf("no rule was seen to be broken: %v\n%s", err, output)
			}
			broken, _, _ = strings.Cut(broken, "\n")
			t.Log(broken)
		})
	}
}
