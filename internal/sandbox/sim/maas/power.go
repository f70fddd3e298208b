package maas

import (
	"net/http"
	"time"
)

// powerFailure is the reply to a request whose power action fails at once. Before 3.5 the rack acts
// in the background, so a dead BMC shows only later.
func (s *Simulator) powerFailure(h *Host) (reply, bool) {
	switch {
	case !h.hasBMC():
		return reply{}, false
	case s.site.Faults.NoRack:
		answer := text(http.StatusServiceUnavailable, "Unable to connect to any rack controller ['rack01']; no connections available.")
		answer.retryAfter = "10"
		return answer, true
	case h.Faults.DeadBMC && s.site.Minor >= 5:
		return text(http.StatusInternalServerError, "Connection timed out while performing power action."), true
	default:
		return reply{}, false
	}
}

// failPower ends a step whose power action, "on" or "off", failed in the background.
func (s *Simulator) failPower(h *Host, status Status, action string) {
	s.markFailed(h, status, "Power "+action+" for the node failed: Could not contact node's BMC")
}

func (s *Simulator) queryPower(h *Host, _ call) reply {
	if failure, failed := s.powerFailure(h); failed {
		return failure
	}
	h.Faults.UnnoticedUntil = time.Time{}
	return ok(powerView{State: h.powerState()})
}

// powerOn has all three of the real one's traps: it deploys, it erases user data, and it reboots.
// Like powerOff, it answers with the power state from before.
func (s *Simulator) powerOn(h *Host, c call) reply {
	switch {
	case h.Owner == "":
		return text(http.StatusConflict, "Can't start node: it hasn't been allocated.")
	case h.Status == Allocated:
		s.violate(c, "started a deployment of %s with power_on", h.SystemID)
		return s.deploy(h, c)
	}
	h.UserData = c.form.Get("user_data")
	if failure, failed := s.powerFailure(h); failed {
		return failure
	}
	answer := s.show(h)
	if !h.hasBMC() || h.Faults.DeadBMC {
		return answer
	}
	if h.On {
		s.violate(c, "rebooted %s with power_on", h.SystemID)
		s.power(h, false)
	}
	s.power(h, true)
	return answer
}

func (s *Simulator) powerOff(h *Host, _ call) reply {
	if failure, failed := s.powerFailure(h); failed {
		return failure
	}
	answer := s.show(h)
	s.switchOff(h)
	return answer
}

// switchOff does nothing if MAAS cannot reach the host's power.
func (s *Simulator) switchOff(h *Host) {
	if h.hasBMC() && !h.Faults.DeadBMC {
		s.power(h, false)
	}
}

func (s *Simulator) power(h *Host, on bool) {
	h.On = on
	switch {
	case on && h.Status == Deployed:
		s.boot(h)
	case on && h.Status == DiskErasing:
		s.bootToErase(h)
	case !on && h.InMemory:
		s.options.Hardware.Wipe(h.SystemID)
	case !on:
		s.options.Hardware.PowerOff(h.SystemID)
	}
	switch {
	case on:
	case h.Status == Releasing && h.ErasingInRelease:
		// Being off ends a release, even one that has not erased the disks yet.
		h.Erased = ""
		s.finishRelease(h)
	case h.Status == DiskErasing && !h.Due.IsZero():
		h.Erased, h.Due = "", time.Time{}
	case h.Status == Broken, h.Status == Allocated:
		s.dropAddresses(h)
	}
}
