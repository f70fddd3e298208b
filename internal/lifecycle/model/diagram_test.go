package model

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

const diagramPage = "../../../docs/concepts.md"

// state is one of those that the manual draws. No state is stored: see stateOf.
type state string

const (
	unclaimedState   state = "Unclaimed"
	claimedState     state = "Claimed"
	provisionedState state = "Provisioned"
	retryingState    state = "Retrying"
	failedState      state = "Failed"
	adoptingState    state = "Adopting"
	deletingState    state = "Deleting"
	noState          state = "[*]"
)

type arrow struct{ from, to state }

// diagram collects the arrows that Decide's answers amount to.
type diagram map[arrow]string

// add is for the enumerator's present class, to which Decide has answered with the verb.
func (d diagram) add(e *enumerator, verb lifecycle.Verb) {
	if !slices.Contains(verbsThatChangeTheState, verb) {
		return
	}
	r, o := &e.r, &e.o
	e.find(func() bool {
		next := arrow{stateOf(r), stateAfter(r, o, verb)}
		if next.from != next.to && d[next] == "" {
			d[next] = e.find(func() bool { return possible(r, o) })
		}
		return false
	})
}

func (d diagram) compareWithTheManual(t *testing.T) {
	t.Helper()
	page, err := os.ReadFile(diagramPage)
	if err != nil {
		t.Fatal(err)
	}
	undrawn := maps.Clone(d)
	for _, match := range regexp.MustCompile(`(?m)^ +(\w+) --> ([^:\n]+)`).FindAllStringSubmatch(string(page), -1) {
		drawn := arrow{state(match[1]), state(match[2])}
		if delete(undrawn, drawn); d[drawn] == "" {
			t.Errorf("%s draws %v, to which no decision leads", diagramPage, drawn)
		}
	}
	for missing, input := range undrawn {
		if input != "" {
			t.Errorf("%s lacks %v, which follows from %s", diagramPage, missing, input)
		}
	}
}

var verbsThatChangeTheState = []lifecycle.Verb{
	lifecycle.Pick, lifecycle.ClaimToAdopt, lifecycle.Bind, lifecycle.Adopt, lifecycle.Fail, lifecycle.MarkFinal,
	lifecycle.GiveUp, lifecycle.RemoveFinalizer, lifecycle.Abandon,
}

func stateOf(r record) state {
	switch {
	case r.Deleting:
		return deletingState
	case r.Adopting:
		return adoptingState
	case r.Provisioned:
		return provisionedState
	case !r.Claimed:
		return unclaimedState
	case r.Final:
		return failedState
	case r.Failed:
		return retryingState
	default:
		return claimedState
	}
}

func stateAfter(r record, o observation, verb lifecycle.Verb) state {
	switch {
	case verb == lifecycle.RemoveFinalizer, verb == lifecycle.Abandon:
		return noState
	case r.Deleting:
		return deletingState
	case verb == lifecycle.Pick:
		return claimedState
	case verb == lifecycle.ClaimToAdopt:
		return adoptingState
	case verb == lifecycle.Bind, verb == lifecycle.Adopt:
		return provisionedState
	case verb == lifecycle.GiveUp:
		return unclaimedState
	case verb == lifecycle.MarkFinal, o.Instance.MayStart:
		return failedState
	default:
		return retryingState
	}
}
