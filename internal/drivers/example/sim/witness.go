package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// The witness records what Nodeyard must never do, whether or not the service allows it. Every request
// is Nodeyard's, since other users act through the methods that end in ByHand.

const markLabel, holderLabel = "nodeyard-mark", "nodeyard-holder"

func (s *Simulator) violate(format string, args ...any) {
	s.violations = append(s.violations, "Nodeyard "+fmt.Sprintf(format, args...))
}

// malformed refuses a request that no input of a user's should lead to.
func (s *Simulator) malformed(r *http.Request, why string) answer {
	s.violate("sent %s %s, but %s", r.Method, r.URL.Path, why)
	return refuse(http.StatusBadRequest, "Malformed", "%s", why)
}

// witnessTake comes before a VM gets its labels.
func (s *Simulator) witnessTake(v *vm, labels map[string]string) {
	mark := labels[markLabel]
	if mark == "" || labels[holderLabel] == "" {
		s.violate("took %d without a mark and a holder", v.id)
		return
	}
	for _, other := range s.sorted() {
		if other != v && other.Labels[markLabel] == mark {
			s.violate("gave %d the mark that %d has", v.id, other.id)
		}
	}
}

func (s *Simulator) witnessChange(v *vm, change string) {
	if v.Labels[markLabel] == "" {
		s.violate("sent %s to %d, which has no mark", change, v.id)
	}
}

// Violations returns what the witness has recorded.
func (s *Simulator) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Calls counts the requests so far.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Inventory returns every VM, so that a test can see a leak.
func (s *Simulator) Inventory() (all []sim.Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.sorted() {
		all = append(all, sim.Instance{Backend: "example", ID: strconv.Itoa(v.id), State: v.state, Mark: v.Labels[markLabel]})
	}
	return all
}
