package maas

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
		"GET ":                  func(h *Host, _ call) reply { return ok(s.view(h)) },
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
	}
	return ok(s.view(h))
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
	return ok(s.view(h))
}

func (s *Simulator) deploy(h *Host, c call) reply {
	if h.Status != Ready && h.Status != Allocated {
		return text(http.StatusConflict, "Can't deploy a machine that is in the '%s' state", h.Status)
	}
	image, found := s.findImage(c.form.Get("distro_series"))
	inMemory := c.flag("ephemeral_deploy") && s.site.Minor >= 5
	family, _, _ := strings.Cut(h.Architecture, "/")
	switch {
	case !found:
		return invalid("distro_series", "'%s' is not a valid distro_series.  It should be one of: '', 'ubuntu/noble'.", c.form.Get("distro_series"))
	case !strings.HasPrefix(image.Architecture, family+"/"):
		return invalid("hwe_kernel", "%s has no kernels available for %s.", image.Name, h.Architecture)
	case inMemory && image.DiskOnly:
		return text(http.StatusBadRequest, "Deployment to memory not supported for %s", image.Name)
	case len(h.NICs) == 0:
		return invalid("network", "Node must be configured to use a network")
	}
	if h.Status == Ready {
		s.acquire(h, c)
	}
	before := slices.Clone(h.NICs)
	if err := s.claimAddresses(h); err != nil {
		return text(http.StatusServiceUnavailable, "%s", err)
	}
	if h.Faults.DeadBMC && s.site.Minor < 6 {
		s.dropAddresses(h)
		return text(http.StatusServiceUnavailable, "No rack controllers can access the BMC of node %s", h.Hostname)
	}
	h.OS, h.Series = image.osAndSeries()
	h.Status, h.Stage, h.On, h.InMemory, h.UserData, h.Error = Deploying, 0, true, inMemory, c.form.Get("user_data"), ""
	s.options.Hardware.Wipe(h.SystemID)
	s.startStage(h)

	// MAAS claims the addresses after it has built the reply.
	shown := *h
	if !s.site.Quirks.AddressesInDeployReply {
		shown.NICs = before
	}
	return ok(s.view(&shown))
}

func (s *Simulator) abort(h *Host, _ call) reply {
	if h.Status != Deploying {
		return text(http.StatusConflict, "Cannot abort in current state: node %s is in state %s.", h.SystemID, h.Status)
	}
	h.Status, h.Due, h.On = Allocated, time.Time{}, false
	s.dropAddresses(h)
	return ok(s.view(h))
}

var releasable = []Status{Deployed, Broken, Deploying, Allocated, FailedDeployment, ReleasingFailed, FailedDiskErasing}

func (s *Simulator) release(h *Host, c call) reply {
	switch {
	case h.Status == Ready || h.Status == Releasing:
		return ok(s.view(h))
	case !slices.Contains(releasable, h.Status):
		return text(http.StatusConflict, "Machine cannot be released in its current state ('%s').", h.Status)
	case h.Faults.DeadBMC && h.On && h.Status != FailedDeployment:
		// The power-off comes after the commit that cleared agent_name.
		h.AgentName = ""
		answer := text(http.StatusServiceUnavailable, "No rack controllers can access the BMC of node %s", h.Hostname)
		answer.retryAfter = "10"
		return answer
	case h.Faults.DeadBMC:
		h.On = false
	}
	h.Erased = s.eraseMode(c)
	if h.Erased == "" {
		s.startPowerOff(h)
		return ok(s.view(h))
	}
	h.Status, h.On, h.Due = DiskErasing, true, time.Now().Add(s.scaled(s.site.Delays.Erase))
	s.options.Hardware.Wipe(h.SystemID)
	s.log(h, "INFO", "Erasing disks", "")
	return ok(s.view(h))
}

// eraseMode is empty if nothing is erased.
func (s *Simulator) eraseMode(c call) string {
	var modes []string
	for _, mode := range []string{"secure", "quick"} {
		if c.flag(mode + "_erase") {
			modes = append(modes, mode)
		}
	}
	recent := s.site.Minor >= 5
	switch {
	case !c.flag("erase") && !s.site.ForceErase && (!recent || len(modes) == 0):
		return ""
	case s.site.ForceErase && recent, len(modes) == 0 && !recent:
		return "secure"
	case len(modes) == 0:
		return "full"
	default:
		return strings.Join(modes, ",")
	}
}

func (s *Simulator) queryPower(h *Host, _ call) reply {
	return ok(powerView{State: h.powerState()})
}

// powerOn has all three of the real one's traps: it deploys, it erases user data, and it reboots.
func (s *Simulator) powerOn(h *Host, c call) reply {
	switch {
	case h.Owner == "":
		return text(http.StatusConflict, "Can't start node: it hasn't been allocated.")
	case h.Status == Allocated:
		s.violate(c, "started a deployment of %s with power_on", h.SystemID)
		return s.deploy(h, c)
	case h.Faults.DeadBMC:
		return text(http.StatusServiceUnavailable, "No rack controllers can access the BMC of node %s", h.Hostname)
	case h.On:
		s.violate(c, "rebooted %s with power_on", h.SystemID)
		s.power(h, false)
	}
	h.UserData = c.form.Get("user_data")
	s.power(h, true)
	return ok(s.view(h))
}

func (s *Simulator) powerOff(h *Host, _ call) reply {
	if h.Faults.DeadBMC {
		return text(http.StatusServiceUnavailable, "No rack controllers can access the BMC of node %s", h.Hostname)
	}
	s.power(h, false)
	return ok(s.view(h))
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
		return ok(s.view(h))
	}
}

// markBroken begins a release that never finishes, so the annotations stay, also once it is fixed.
func (s *Simulator) markBroken(h *Host, c call) reply {
	if h.Owner != "" && h.Owner != c.user.Name {
		return forbidden
	}
	h.Status, h.Owner, h.AgentName, h.Due, h.Error = Broken, "", "", time.Time{}, c.form.Get("comment")
	s.power(h, h.On && h.Faults.DeadBMC)
	s.log(h, "INFO", "Marked broken", h.Error)
	return ok(s.view(h))
}

func (s *Simulator) markFixed(h *Host, _ call) reply {
	if h.Status != Broken {
		return text(http.StatusConflict, "Can't mark a non-broken node as 'Ready'.")
	}
	left := h.Annotations
	s.finishRelease(h)
	h.Annotations, h.StaleAnnotations = left, true
	return ok(s.view(h))
}
