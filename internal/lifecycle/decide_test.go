package lifecycle

import (
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// The tests in ./model check the rules for every input. These say what is to happen in cases that they found.
func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		r      Record
		o      Observation
		verb   Verb
		reason Reason
	}{
		"an interrupted instance that has lost its mark and may start counts as failed": {
			r:    Record{Claimed: true},
			o:    Observation{Connected: true, Source: Fresh, Goal: driver.GoalGone, Instance: driver.Instance{MayStart: true}},
			verb: Fail,
		},
		"a driver's refusal stops an adoption even without a reason": {
			r: Record{Claimed: true, Adopting: true},
			o: Observation{
				Connected: true, Source: Fresh, Goal: driver.GoalMarked, Result: Refused,
				Adoption: Evidence{Gathered: true, Reachable: true, HasNode: true},
			},
			verb: Wait, reason: AdoptionRefused,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Decide(c.r, c.o); got.Verb != c.verb || got.Reason != c.reason {
				t.Errorf("got %+v, want %s %s", got, c.verb, c.reason)
			}
		})
	}
}
