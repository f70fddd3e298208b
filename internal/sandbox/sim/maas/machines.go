package maas

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The parameters that the simulator knows. It refuses MAAS's others too, so that none is silently ignored.
var (
	constraints     = []string{"cpu_count", "mem", "zone", "pool", "tags", "not_tags", "arch", "system_id"}
	listFilters     = []string{"id", "hostname", "agent_name", "status"}
	allocateOptions = []string{"name", "agent_name", "comment", "dry_run", "verbose"}
)

func (s *Simulator) machines(c call) reply {
	switch {
	case c.method == http.MethodGet && c.op == "":
		return s.list(c)
	case c.method == http.MethodPost && c.op == "allocate":
		return s.allocate(c)
	default:
		return unrecognised(c)
	}
}

func (s *Simulator) list(c call) reply {
	known := slices.Concat(constraints, listFilters)
	if s.site.Minor >= 3 {
		known = append(known, "owner", "power_state")
	}
	if refusal, bad := s.checkConstraints(c.query, known); bad {
		return refusal
	}
	var views [][]byte
	for _, h := range s.site.Hosts {
		status := strings.ToLower(strings.ReplaceAll(h.Status.String(), " ", "_"))
		if c.user.sees(h) && h.meets(c.query) && oneOf(c.query["id"], h.SystemID) && oneOf(c.query["hostname"], h.Hostname) &&
			oneOf(c.query["agent_name"], h.AgentName) && oneOf(c.query["status"], status) && oneOf(c.query["owner"], h.Owner) &&
			oneOf(c.query["power_state"], h.powerState()) {
			views = append(views, s.render(h))
		}
	}
	return reply{status: http.StatusOK, contentType: jsonType, body: array(views), delay: s.scaled(s.site.Quirks.ListDelay * time.Duration(len(views)))}
}

func (s *Simulator) checkConstraints(values url.Values, known []string) (reply, bool) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, key) {
			return invalid(key, "No such constraint."), true
		}
		for _, value := range values[key] {
			_, notNumber := strconv.ParseFloat(value, 64)
			switch {
			case key == "zone" && !slices.Contains(s.site.Zones, value):
				return invalid(key, "No such zone(s): %s.", value), true
			case key == "pool" && !slices.Contains(s.site.Pools, value):
				return invalid(key, "No such pool(s): %s.", value), true
			case key == "tags" && !slices.Contains(s.site.Tags, value):
				return invalid(key, "No such tag(s): '%s'.", value), true
			case (key == "cpu_count" || key == "mem") && notNumber != nil:
				return invalid(key, "Enter a number."), true
			case key == "agent_name" && len(value) > 255:
				return invalid(key, "Ensure this value has at most 255 characters."), true
			}
		}
	}
	return reply{}, false
}

func (h *Host) meets(values url.Values) bool {
	cpus, _ := strconv.ParseFloat(values.Get("cpu_count"), 64)
	memory, _ := strconv.ParseFloat(values.Get("mem"), 64)
	has := func(tag string) bool { return slices.Contains(h.Tags, tag) }
	return float64(h.CPUs) >= cpus && float64(h.MemoryMiB) >= memory &&
		oneOf(values["zone"], h.Zone) && oneOf(values["pool"], h.Pool) && oneOf(values["system_id"], h.SystemID) &&
		(oneOf(values["name"], h.Hostname) || oneOf(values["name"], h.fqdn())) && strings.HasPrefix(h.Architecture, values.Get("arch")) &&
		!slices.ContainsFunc(values["tags"], func(tag string) bool { return !has(tag) }) && !slices.ContainsFunc(values["not_tags"], has)
}

func (s *Simulator) allocate(c call) reply {
	if refusal, bad := s.checkConstraints(c.form, slices.Concat(constraints, allocateOptions)); bad {
		return refusal
	}
	candidates := slices.DeleteFunc(slices.Clone(s.site.Hosts), func(h *Host) bool {
		return h.Status != Ready || h.Locked || !c.user.sees(h) || !h.meets(c.form)
	})
	byID := c.form.Has("system_id") && s.site.Minor >= 3
	switch {
	case len(candidates) > 0:
	case s.site.VMHost != "" && !byID:
		candidates = append(candidates, s.compose(c))
	case byID:
		return text(http.StatusConflict, "No machine with system ID %s available.", c.form.Get("system_id"))
	case len(c.form) == 0:
		return text(http.StatusConflict, "No machine available.")
	default:
		var echoed []string
		for _, key := range slices.Sorted(maps.Keys(c.form)) {
			echoed = append(echoed, fmt.Sprintf("('%s', ['%s'])", key, strings.Join(c.form[key], "', '")))
		}
		return text(http.StatusConflict, "No available machine matches constraints: [%s]", strings.Join(echoed, ", "))
	}
	h := slices.MinFunc(candidates, func(a, b *Host) int { return cmp.Compare(a.CPUs*1024+a.MemoryMiB, b.CPUs*1024+b.MemoryMiB) })
	if !c.flag("dry_run") {
		s.acquire(h, c)
	}
	view := s.hostView(h)
	view["constraints_by_type"] = object{}
	return ok(view)
}

func (s *Simulator) acquire(h *Host, c call) {
	h.Status, h.Owner, h.AgentName = Allocated, c.user.Name, c.form.Get("agent_name")
	s.log(h, "DEBUG", "Node changed status", fmt.Sprintf("From 'Ready' to 'Allocated' (to %s)", h.Owner))
	s.judgeTaking(h, c)
}

// compose makes the VM that MAAS makes, unasked, when nothing matches. It ignores the pool.
func (s *Simulator) compose(c call) *Host {
	h := s.site.AddHost()
	serial := s.site.nextSerial()
	h.SystemID, h.Hostname, h.Composed = fmt.Sprintf("v%05d", serial), fmt.Sprintf("composed-%d", serial), true
	s.violate(c, "made MAAS compose the VM %s", h.SystemID)
	return h
}
