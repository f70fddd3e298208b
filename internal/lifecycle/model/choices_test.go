package model

import "fmt"

// transition is one way from a world to the next. The model is plain code that asks yes-or-no questions
// through happens, may and fault. The search runs that code once for each sequence of answers.
type transition struct {
	*search
	world

	answers []bool
	asked   int
	// calm is true if only that has happened which must happen in the end.
	calm bool
	// broken says which invariant this transition has broken.
	broken string
	// story is kept only if narrates is set.
	narrates bool
	story    []string
}

// transitions yields all that can happen in a world. It reuses the value that it yields.
func (s *search) transitions(from world, narrates bool, yield func(*transition)) {
	t := &transition{}
	for answers := make([]bool, 0, 32); ; {
		*t = transition{search: s, world: from, answers: answers, calm: true, narrates: narrates}
		t.event()
		if t.world != from || t.broken != "" {
			yield(t)
		}
		// The last no becomes a yes, and what follows it is asked anew.
		for answers = t.answers; len(answers) > 0 && answers[len(answers)-1]; {
			answers = answers[:len(answers)-1]
		}
		if len(answers) == 0 {
			return
		}
		answers[len(answers)-1] = true
	}
}

// happens is for what must happen sooner or later.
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

// may is for what can happen any number of times, or never.
func (t *transition) may(format string, args ...any) bool {
	yes := t.happens(format, args...)
	t.calm = t.calm && !yes
	return yes
}

// fault is like may, and counts toward the scenario's limit.
func (t *transition) fault(format string, args ...any) bool {
	if t.maxFaults == unlimited {
		return t.may(format, args...)
	}
	if int(t.faults) == t.maxFaults || !t.may(format, args...) {
		return false
	}
	t.faults++
	return true
}

func (t *transition) say(format string, args ...any) {
	if t.narrates && format != "" {
		t.story = append(t.story, fmt.Sprintf(format, args...))
	}
}

// require states an invariant.
func (t *transition) require(holds bool, broken string) {
	if !holds && t.broken == "" {
		t.broken = broken
	}
}
