package maas

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Where a Nodeyard mark shows on a host.
const (
	markPrefix    = "nodeyard-"
	markKey       = "nodeyard-mark"
	holderKey     = "nodeyard-holder"
	quarantineKey = "nodeyard-quarantine"
)

const maxWrites = 10_000

// Write is one of Nodeyard's requests that could change something.
type Write struct {
	// Op is MAAS's name for the operation, or else the method and the collection: "PUT machines".
	Op string
	ID string
	// Form lacks the user data.
	Form url.Values
}

// witness watches what Nodeyard does, by the simulator's own records.
type witness struct {
	calls      int
	writes     []Write
	violations []string
}

// Calls returns the number of requests so far, from anyone.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Writes returns Nodeyard's latest writes, oldest first.
func (s *Simulator) Writes() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// Violations returns what Nodeyard did that it must never do.
func (s *Simulator) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Inventory returns every host that is not Ready, and every DNS record.
func (s *Simulator) Inventory() []sim.Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	var instances []sim.Instance
	for _, h := range s.site.Hosts {
		state := h.Status.String()
		if h.quarantined() {
			state = "Quarantined"
		}
		if h.Status != Ready {
			instances = append(instances, sim.Instance{Backend: Name, ID: h.SystemID, State: state, Mark: h.mark()})
		}
	}
	for _, r := range s.site.Records {
		instances = append(instances, sim.Instance{Backend: Name, ID: r.fqdn(), State: "DNS record"})
	}
	return instances
}

func (h *Host) mark() string { return cmp.Or(h.annotation(markKey), h.AgentName) }

func (h *Host) quarantined() bool { return h.annotation(quarantineKey) != "" }

// annotation returns one of the present tenant's.
func (h *Host) annotation(key string) string {
	if h.StaleAnnotations {
		return ""
	}
	return h.Annotations[key]
}

func (w *witness) observe(collection string, c call) {
	if !c.fromNodeyard {
		return
	}
	form := url.Values{}
	for key, values := range c.form {
		if key != "user_data" {
			form[key] = values
		}
	}
	writes := append(w.writes, Write{Op: cmp.Or(c.op, c.method+" "+collection), ID: cmp.Or(c.id, form.Get("system_id")), Form: form})
	w.writes = writes[max(0, len(writes)-maxWrites):]
}

func (w *witness) violate(c call, format string, args ...any) {
	if c.fromNodeyard {
		w.violations = append(w.violations, "Nodeyard "+fmt.Sprintf(format, args...))
	}
}

// judgeChange comes before a change to a host.
func (s *Simulator) judgeChange(h *Host, c call) {
	claimant, holder := strings.CutPrefix(c.form.Get("comment"), "Nodeyard: ")
	if takeover := takeoverComment.FindStringSubmatch(c.form.Get("comment")); takeover != nil && c.op == "release" && h.Status != Ready {
		s.judgeTakeover(h, c, takeover[1])
		holder = false
	}
	switch op := cmp.Or(c.op, c.method); {
	case op == "set_workload_annotations" && c.form.Has(markKey):
		// That is how a host is adopted, but one mark must never replace another.
		if present := h.annotation(markKey); present != "" && present != c.form.Get(markKey) {
			s.violate(c, "overwrote the mark on %s", h.SystemID)
		}
	case h.Status == Ready:
	case !strings.HasPrefix(h.mark(), markPrefix):
		s.violate(c, "sent %s to %s, which has no mark", op, h.SystemID)
	case op == "deploy" && c.form.Get("agent_name") != h.mark(), holder && h.annotation(holderKey) != "" && claimant != h.annotation(holderKey):
		s.violate(c, "sent %s to %s, which has another machine's mark", op, h.SystemID)
	case op == "release" && h.Status == Broken:
		s.violate(c, "released the Broken host %s", h.SystemID)
	case op == "release" && slices.ContainsFunc(s.site.Records, func(r *Record) bool {
		return slices.ContainsFunc(r.Links, func(link RecordLink) bool { return link.SystemID == h.SystemID })
	}):
		s.violate(c, "released %s while a DNS record led to it", h.SystemID)
	}
}

// judgeQuarantine comes after a host was annotated.
func (s *Simulator) judgeQuarantine(h *Host, c call) {
	if c.form.Get(quarantineKey) != "" && (h.Status == Deploying || (h.Fetched && h.On)) {
		s.violate(c, "quarantined %s, which can run its bootstrap data", h.SystemID)
	}
}

// setAside is true for a host that counts as no machine's any more. Marking one broken takes its
// owner away before 3.6, even if the state does not last.
func (h *Host) setAside() bool {
	return h.Status == Broken || h.quarantined() || (h.Owner == "" && h.Status == FailedDeployment)
}

// judgeTaking comes after a host was allocated or annotated.
func (s *Simulator) judgeTaking(h *Host, c call) {
	if !strings.HasPrefix(h.mark(), markPrefix) {
		s.violate(c, "took %s without a mark", h.SystemID)
	}
	holder := h.annotation(holderKey)
	for _, other := range s.site.Hosts {
		if other != h && !other.setAside() && (other.mark() == h.mark() || (holder != "" && other.annotation(holderKey) == holder)) {
			s.violate(c, "holds both %s and %s for one machine", other.SystemID, h.SystemID)
		}
	}
}
