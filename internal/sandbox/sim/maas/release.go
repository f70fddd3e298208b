package maas

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

var releasable = []Status{Deployed, Broken, Deploying, Allocated, FailedDeployment, ReleasingFailed, FailedDiskErasing}

func (s *Simulator) release(h *Host, c call) reply {
	switch {
	case h.Status == Ready || h.Status == Releasing:
		return s.show(h)
	case !slices.Contains(releasable, h.Status):
		return text(http.StatusConflict, "Machine cannot be released in its current state ('%s').", h.Status)
	}
	if mode := s.eraseMode(c); mode != "" {
		return s.erase(h, c, mode)
	}
	if failure, failed := s.startRelease(h); failed {
		return failure
	}
	h.Erased = ""
	return s.show(h)
}

// startRelease clears agent_name and the OS even if it fails, since the power-off comes after the commit.
func (s *Simulator) startRelease(h *Host) (reply, bool) {
	h.AgentName, h.OS, h.Series, h.ErasingInRelease = "", "", "", false
	s.log(h, "INFO", "Releasing", "")
	if h.powerState() == "off" || !h.hasBMC() {
		s.finishRelease(h)
		return reply{}, false
	}
	if failure, failed := s.powerFailure(h); failed {
		return failure, true
	}
	h.Status, h.Due = Releasing, time.Now().Add(s.scaled(s.site.Delays.PowerOff))
	return reply{}, false
}

func (s *Simulator) finishRelease(h *Host) {
	h.Status, h.Owner, h.AgentName, h.Annotations, h.Due = Ready, "", "", nil, time.Time{}
	h.OS, h.Series, h.Kernel, h.UserData, h.Fetched, h.InMemory, h.On, h.ErasingInRelease = "", "", "", "", false, false, false, false
	s.dropAddresses(h)
	s.options.Hardware.Wipe(h.SystemID)
	s.log(h, "INFO", "Released", "")
	if h.Composed {
		s.site.Hosts = slices.DeleteFunc(s.site.Hosts, func(other *Host) bool { return other == h })
	}
}

func (m EraseMode) flags() (secure, quick bool) {
	m = cmp.Or(m, EraseSecure)
	return m == EraseSecure || m == EraseSecureOrQuick, m == EraseQuick || m == EraseSecureOrQuick
}

// asksToErase is true if the request itself does. Before 3.5 a mode alone does not.
func (s *Simulator) asksToErase(c call) bool {
	return c.flag("erase") || (s.site.Minor >= 5 && (c.flag("secure_erase") || c.flag("quick_erase")))
}

// eraseMode is empty if nothing is erased.
func (s *Simulator) eraseMode(c call) EraseMode {
	if !s.asksToErase(c) && !s.site.ForceErase {
		return ""
	}
	// Before 3.5 the site fills in each flag that is left out. From then on a site that forces erasing sets both.
	secure, quick := s.site.EraseMode.flags()
	for name, flag := range map[string]*bool{"secure_erase": &secure, "quick_erase": &quick} {
		if (s.site.Minor < 5 && c.form.Has(name)) || (s.site.Minor >= 5 && !s.site.ForceErase) {
			*flag = c.flag(name)
		}
	}
	switch {
	case secure && quick:
		return EraseSecureOrQuick
	case secure:
		return EraseSecure
	case quick:
		return EraseQuick
	default:
		return EraseFull
	}
}

func (s *Simulator) erase(h *Host, c call, mode EraseMode) reply {
	if s.site.Faults.NoRack && s.site.Minor < 5 {
		return text(http.StatusBadRequest, "Ephemeral operating system ubuntu jammy is unavailable.")
	}
	if h.Status == Deploying && s.site.Minor >= 6 {
		// Unlike a plain release, this one does not cancel the deploy workflow.
		h.WorkflowEnds = time.Now().Add(s.scaled(workflowTimeout))
	}
	// If both the site and the request name the script, MAAS takes it for a release with scripts.
	status, failedStatus := DiskErasing, FailedDiskErasing
	if h.ErasingInRelease = s.site.Minor >= 5 && s.site.ForceErase && s.asksToErase(c); h.ErasingInRelease {
		status, failedStatus = Releasing, ReleasingFailed
	}
	from := h.Status
	if status == DiskErasing {
		s.logRequest(h, c, "User erasing disk")
	}
	h.Status, h.UserData, h.Erasing = status, "", mode
	if failure, failed := s.powerFailure(h); failed {
		h.Status, h.Due = failedStatus, time.Time{}
		if status == DiskErasing && from != FailedDiskErasing {
			// Going back fails too, which hides the cause from the reply and from the event log.
			return text(http.StatusConflict, "Invalid transition: Disk erasing -> %s.", from)
		}
		return failure
	}
	answer := s.show(h)
	switch {
	case !h.hasBMC():
		// It waits for a person to start the host, and has no time-out.
		h.Due = time.Time{}
	case h.Faults.DeadBMC:
		h.Due = time.Now().Add(s.scaled(s.site.Delays.PowerOff))
	default:
		s.bootToErase(h)
	}
	h.Stage = booting
	if h.Faults.DeadBMC {
		h.Stage = notStarted
	}
	return answer
}

// bootToErase starts a host for its erasure. One that does not boot stays as it is, with no time-out.
func (s *Simulator) bootToErase(h *Host) {
	if h.On, h.Stage = true, booting; h.Faults.Dead {
		h.Erased, h.Due = "", time.Time{}
		s.options.Hardware.PowerOff(h.SystemID)
		return
	}
	// An erasure takes every disk that the host finds, listed or not.
	h.Data = ""
	h.Erased, h.Fetched, h.Due = h.Erasing, false, time.Now().Add(s.scaled(s.eraseBootTime()))
	s.options.Hardware.Wipe(h.SystemID)
}

// The stages of an erasure.
const (
	// notStarted is that of a host that could not be powered on.
	notStarted = -1
	wiping     = 0
	booting    = 1
)

// eraseBootTime is the part of Delays.Erase that passes before the host asks the rack what to boot.
func (s *Simulator) eraseBootTime() time.Duration { return min(2*time.Minute, s.site.Delays.Erase/2) }

func (s *Simulator) advanceErasure(h *Host) {
	switch {
	case h.Stage == booting:
		if !h.Faults.Dead && !s.site.Faults.NoRack {
			s.log(h, "DEBUG", "PXE Request", "commissioning")
			s.log(h, "INFO", "Performing PXE boot", "")
		}
		h.Stage, h.Due = wiping, time.Now().Add(s.scaled(s.site.Delays.Erase-s.eraseBootTime()))
	case h.Stage == notStarted:
		s.failPower(h, FailedDiskErasing, "on")
	case h.Faults.Erase && h.ErasingInRelease:
		s.markFailed(h, ReleasingFailed, "Failed to release machine.")
	case h.Faults.Erase:
		s.markFailed(h, FailedDiskErasing, "Failed to erase disks.")
	default:
		// If the power-off fails at once, the state goes back, and Disk erasing has no time-out.
		if _, failed := s.startRelease(h); failed && h.Status == Releasing {
			s.markFailed(h, ReleasingFailed, "Node operation 'Releasing' timed out after 5 minutes.")
		}
	}
}

// markBroken begins a release that finishes only if the host is off already. Otherwise the
// annotations stay, also once it is fixed.
func (s *Simulator) markBroken(h *Host, c call) reply {
	if h.Owner != "" && h.Owner != c.user.Name {
		return forbidden
	}
	s.logRequest(h, c, "User marking node broken")
	from, failure, failed := h.Status, reply{}, false
	if slices.Contains(releasable, from) {
		failure, failed = s.startRelease(h)
	}
	if h.Error = c.form.Get("comment"); s.site.Minor < 6 {
		h.Owner = ""
	}
	switch {
	case failed && from == Allocated && h.Owner == "":
		// Going back to Allocated fails too, for lack of an owner.
		failure = text(http.StatusInternalServerError, "'NoneType' object has no attribute 'username'")
	case failed:
		return failure
	}
	h.Status, h.BrokenFrom, h.Due = Broken, from, time.Time{}
	if failed {
		return failure
	}
	answer := s.show(h)
	s.switchOff(h)
	return answer
}

// markFixed returns a host that was Deployed to that state: off, and with no OS and no address.
func (s *Simulator) markFixed(h *Host, c call) reply {
	switch {
	case !c.user.Admin:
		return forbidden
	case h.Status != Broken:
		return text(http.StatusConflict, "Can't mark a non-broken node as 'Ready'.")
	case h.BrokenFrom == Deployed:
		h.Status = Deployed
	default:
		h.Status, h.Owner, h.StaleAnnotations, h.Fetched = Ready, "", true, false
		s.dropAddresses(h)
		s.options.Hardware.Wipe(h.SystemID)
	}
	h.Error = ""
	return s.show(h)
}
