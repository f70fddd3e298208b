package faults_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/test/support/world"
)

// schedule is all that decides a run.
type schedule struct {
	rig string
	// seed sets the latencies, and so how the controllers interleave.
	seed   uint64
	events []event
}

type event struct {
	when   trigger
	action string
	// choice picks among what the action could apply to, and lasts is how long its effect does.
	choice int
	lasts  time.Duration
}

// trigger counts from the last event. It is the nth operation of a class or, without a class, a time.
// If the manager comes to rest before that operation, the event happens then.
type trigger struct {
	class operationClass
	nth   int
	// among, if set, narrows the operations that count: to those of a step, or to eachKind.
	among step
	after time.Duration
}

// eachKind counts only the first operation of each kind, which brings the rare ones within reach.
const eachKind step = "kinds"

type operationClass string

const (
	kubernetesWrite operationClass = "write"
	backendCall     operationClass = "call"
	backendRead     operationClass = "read"
)

func classOf(op world.Operation) operationClass {
	switch {
	case op.Read:
		return backendRead
	case op.Backend:
		return backendCall
	default:
		return kubernetesWrite
	}
}

// String is like "maas 17; 0s create 1 0s; call#2@release late-call 0 3m0s".
func (s schedule) String() string {
	parts := []string{fmt.Sprint(s.rig, " ", s.seed)}
	for _, e := range s.events {
		when := e.when.after.String()
		if e.when.class != "" {
			when = strings.TrimSuffix(fmt.Sprintf("%s#%d@%s", e.when.class, e.when.nth, e.when.among), "@")
		}
		parts = append(parts, fmt.Sprint(when, " ", e.action, " ", e.choice, " ", e.lasts))
	}
	return strings.Join(parts, "; ")
}

func parseSchedule(text string) (s schedule, err error) {
	parts := strings.Split(text, ";")
	if _, err := fmt.Sscan(parts[0], &s.rig, &s.seed); err != nil || world.Rigs[s.rig] == nil {
		return s, fmt.Errorf("%q is not RIG SEED, with a rig out of %v", parts[0], slices.Sorted(maps.Keys(world.Rigs)))
	}
	for _, part := range parts[1:] {
		e, err := parseEvent(part)
		if err != nil {
			return s, fmt.Errorf("%q is not WHEN ACTION CHOICE DURATION: %w", part, err)
		}
		s.events = append(s.events, e)
	}
	return s, nil
}

func parseEvent(text string) (e event, err error) {
	var when, lasts string
	if _, err := fmt.Sscan(text, &when, &e.action, &e.choice, &lasts); err != nil {
		return e, err
	}
	if e.lasts, err = time.ParseDuration(lasts); err != nil {
		return e, err
	}
	if class, nth, counted := strings.Cut(when, "#"); counted {
		nth, among, _ := strings.Cut(nth, "@")
		e.when.class, e.when.among = operationClass(class), step(among)
		e.when.nth, err = strconv.Atoi(nth)
	} else {
		e.when.after, err = time.ParseDuration(when)
	}
	switch a, known := actionNamed[e.action]; {
	case !known:
		return e, fmt.Errorf("the actions are %v", slices.Sorted(maps.Keys(actionNamed)))
	case a.strikes != "" && a.strikes != e.when.class:
		return e, fmt.Errorf("%s needs a time like %s#1", a.name, a.strikes)
	case e.choice < 0, !slices.Contains([]operationClass{"", kubernetesWrite, backendCall, backendRead}, e.when.class):
		return e, errors.New("the choice is negative, or there is no such class of operations")
	case e.when.among != "" && e.when.among != eachKind && !slices.Contains(steps, e.when.among):
		return e, fmt.Errorf("after the @ comes %s or one of %v", eachKind, steps)
	}
	return e, err
}

// shorten drops every event that a failure can do without.
func shorten(s schedule, fails func(schedule) bool) schedule {
	for shorter := true; shorter; {
		shorter = false
		for i := range slices.Backward(s.events) {
			if candidate := (schedule{s.rig, s.seed, slices.Delete(slices.Clone(s.events), i, i+1)}); fails(candidate) {
				s, shorter = candidate, true
			}
		}
	}
	return s
}

func TestAPrintedScheduleIsReadBack(t *testing.T) {
	for seed := range uint64(100) {
		want := generate(seed)
		if got, err := parseSchedule(want.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s: %v", want, got, err)
		}
	}
	for _, wrong := range []string{"", "vsphere 1", "maas 1; 0s create", "maas 1; 0s explode 0 0s", "maas 1; 0s late-call 0 0s", "maas 1; wish#1 create 0 0s"} {
		if _, err := parseSchedule(wrong); err == nil {
			t.Errorf("%q was accepted", wrong)
		}
	}
}

func TestShorteningKeepsJustWhatAFailureNeeds(t *testing.T) {
	whole := generate(7)
	needed := []event{whole.events[1], whole.events[3]}
	got := shorten(whole, func(s schedule) bool {
		return slices.Contains(s.events, needed[0]) && slices.Contains(s.events, needed[1])
	})
	if !slices.Equal(got.events, needed) {
		t.Errorf("%s became %s", whole, got)
	}
}
