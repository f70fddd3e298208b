package maas

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

func (s *Simulator) machine(c call) reply {
	h := s.site.Host(c.id)
	switch {
	case (h == nil || h.SystemID != c.id) && s.site.Minor < 3:
		return text(http.StatusNotFound, "Not Found")
	case h == nil || h.SystemID != c.id:
		return text(http.StatusNotFound, "No Machine matches the given query.")
	case !c.user.sees(h):
		return forbidden
	}
	operation := map[string]func(*Host, call) reply{
		"GET ":                  func(h *Host, _ call) reply { return s.show(h) },
		"GET query_power_state": s.queryPower,
		"PUT ":                  s.update,
		"DELETE ":               s.remove,
		"POST deploy":           s.deploy,
		"POST release":          s.release,
		"POST abort":            s.abort,
		"POST power_on":         s.powerOn,
		"POST power_off":        s.powerOff,
		"POST lock":             s.lock,
		"POST unlock":           s.lock,
		"POST mark_broken":      s.markBroken,
		"POST mark_fixed":       s.markFixed,
		"POST set_owner_data":   s.annotate,

		"POST set_workload_annotations": s.annotate,
	}[c.method+" "+c.op]
	switch {
	case operation == nil:
		return unrecognised(c)
	case c.method == http.MethodGet:
	case h.Locked && c.op != "lock" && c.op != "unlock":
		return forbidden
	default:
		s.judgeChange(h, c)
	}
	return operation(h, c)
}

func (s *Simulator) update(h *Host, c call) reply {
	if !c.user.Admin {
		return forbidden
	}
	if c.form.Has("swap_size") {
		size, err := strconv.ParseInt(c.form.Get("swap_size"), 10, 64)
		if err != nil {
			return invalid("swap_size", "Invalid size for swap: %s", c.form.Get("swap_size"))
		}
		h.SwapSize = &size
	}
	if zone := c.form.Get("zone"); slices.Contains(s.site.Zones, zone) {
		h.Zone = zone
	}
	if pool := c.form.Get("pool"); slices.Contains(s.site.Pools, pool) {
		h.Pool = pool
	} else if pool != "" {
		return invalid("pool", "Select a valid choice. That choice is not one of the available choices.")
	}
	if c.form.Get("power_type") == string(PowerManual) {
		h.PowerType = PowerManual
	}
	return s.show(h)
}

func (s *Simulator) remove(h *Host, c call) reply {
	if !c.user.Admin {
		return forbidden
	}
	s.violate(c, "deleted %s from the inventory", h.SystemID)
	h.Composed = true
	s.finishRelease(h)
	return reply{status: http.StatusNoContent}
}

var annotationKey = regexp.MustCompile(`^[\w.-]{1,255}$`)

func (s *Simulator) annotate(h *Host, c call) reply {
	if h.Owner != c.user.Name {
		return text(http.StatusConflict, "Cannot set workload annotation: it hasn't been acquired.")
	}
	for key := range c.form {
		if !annotationKey.MatchString(key) {
			return text(http.StatusInternalServerError, "Invalid character in key name")
		}
	}
	if h.Annotations == nil {
		h.Annotations = map[string]string{}
	}
	for key := range c.form {
		h.Annotations[key] = c.form.Get(key)
		if c.form.Get(key) == "" {
			delete(h.Annotations, key)
		}
	}
	h.StaleAnnotations = false
	s.judgeTaking(h, c)
	s.judgeQuarantine(h, c)
	return s.show(h)
}

func (s *Simulator) lock(h *Host, c call) reply {
	switch locking := c.op == "lock"; {
	case locking && h.Locked:
		return text(http.StatusConflict, "Machine is already locked")
	case !locking && !h.Locked:
		return text(http.StatusConflict, "Machine is not locked")
	case locking && h.Status != Deployed && h.Status != Deploying:
		return text(http.StatusConflict, "Can't lock, node is not deployed or deploying")
	default:
		h.Locked = locking
		return s.show(h)
	}
}
