package model

import (
	"fmt"
	"slices"
	"strings"
)

// brokenPrefix starts the report of a broken rule or invariant.
const brokenPrefix = "BROKEN: "

// maxStates bounds the memory of a search.
const maxStates = 8_000_000

// search is a breadth-first walk over all worlds of a scenario, so a counterexample is a shortest one.
type search struct {
	scenario
	objects  *table[object]
	memories *table[memory]

	worlds  []world
	numbers map[world]int32
	// parents[i] is the world from which world i was first reached.
	parents []int32
	// calmSteps are the transitions in which nothing went wrong.
	calmSteps []struct{ from, to int32 }
	steps     int
}

func newSearch(of scenario) *search {
	s := &search{scenario: of, numbers: map[world]int32{}}
	s.objects, s.memories = newTable((*object).clone), newTable(func(m *memory) memory { return *m })
	s.add(s.start(), 0)
	return s
}

func (s *search) add(w world, parent int32) (number int32, added bool) {
	number, known := s.numbers[w]
	if !known {
		number = int32(len(s.worlds))
		s.worlds, s.parents, s.numbers[w] = append(s.worlds, w), append(s.parents, parent), number
	}
	return number, !known
}

// run returns a counterexample, or "".
func (s *search) run() string {
	for from := int32(0); int(from) < len(s.worlds); from++ {
		if len(s.worlds) > maxStates {
			return fmt.Sprintf("the scenario has more than %d states: allow fewer faults", maxStates)
		}
		var broken string
		s.transitions(s.worlds[from], false, func(t *transition) {
			s.steps++
			to, added := s.add(t.world, from)
			if added {
				t.checkInvariants()
			}
			if t.calm {
				s.calmSteps = append(s.calmSteps, struct{ from, to int32 }{from, to})
			}
			if broken == "" {
				broken = t.broken
			}
		})
		if broken != "" {
			last := s.tell(from, func(t *transition) bool { t.checkInvariants(); return t.broken == broken })
			return report(broken, append(s.storyOf(from), last))
		}
	}
	if stuck := s.firstStuck(); stuck >= 0 {
		return report("stuck: with no further fault, the machines never come to rest", s.storyOf(int32(stuck)))
	}
	return ""
}

// firstStuck returns a world from which no calm steps lead to rest, or -1.
func (s *search) firstStuck() int {
	rests := make([]bool, len(s.worlds))
	for i, w := range s.worlds {
		rests[i] = (&transition{search: s, world: w}).atRest()
	}
	for changed := true; changed; {
		changed = false
		for _, step := range slices.Backward(s.calmSteps) {
			if rests[step.to] && !rests[step.from] {
				rests[step.from], changed = true, true
			}
		}
	}
	return slices.Index(rests, false)
}

// storyOf tells the shortest way to a world.
func (s *search) storyOf(number int32) []string {
	if number == 0 {
		return nil
	}
	parent := s.parents[number]
	return append(s.storyOf(parent), s.tell(parent, func(t *transition) bool { return t.world == s.worlds[number] }))
}

func (s *search) tell(from int32, matches func(*transition) bool) (story string) {
	s.transitions(s.worlds[from], true, func(t *transition) {
		if story == "" && matches(t) {
			story = strings.Join(t.story, "; ")
		}
	})
	return story
}

func report(broken string, story []string) string {
	lines := []string{brokenPrefix + broken}
	for i, step := range story {
		lines = append(lines, fmt.Sprintf("%2d. %s", i+1, step))
	}
	return strings.Join(lines, "\n")
}
