package maas

import (
	"net/http"
	"slices"
	"time"
)

func (s *Simulator) deploy(h *Host, c call) reply {
	if h.Status != Ready && h.Status != Allocated {
		return text(http.StatusConflict, "Can't deploy a machine that is in the '%s' state", h.Status)
	}
	image, found := s.findImage(c.form.Get("distro_series"))
	if !found {
		return invalid("distro_series", "'%s' is not a valid distro_series.  It should be one of: %s.", c.form.Get("distro_series"), s.seriesChoices())
	}
	image, kernel := s.resourceFor(h, image), c.form.Get("hwe_kernel")
	if refusal, refused := s.checkKernel(h, image, kernel); refused {
		return refusal
	}
	// A host without disks runs from memory, unasked.
	inMemory := (c.flag("ephemeral_deploy") && s.site.Minor >= 5) || h.DiskGB == 0
	if refusal, refused := s.checkDeployment(h, image, inMemory); refused {
		return refusal
	}
	if h.Status == Ready {
		s.acquire(h, c)
	}
	h.OS, h.Series = image.osAndSeries()
	h.Kernel = kernel
	h.Status, h.Stage, h.StalledSince, h.InMemory, h.UserData, h.Fetched = Deploying, 0, time.Time{}, inMemory, c.form.Get("user_data"), false
	s.logRequest(h, c, "User starting deployment")
	s.log(h, "INFO", "Deploying", "")

	// The rest comes after the commit, and after MAAS has built the reply.
	shown := *h
	shown.NICs = slices.Clone(h.NICs)
	if err := s.claimAddresses(h); err != nil {
		s.revertDeployment(h, c)
		return text(http.StatusServiceUnavailable, "%s", err)
	}
	if failure, failed := s.powerFailure(h); failed && s.site.Minor == 5 {
		s.dropAddresses(h)
		s.revertDeployment(h, c)
		return failure
	}
	if h.hasBMC() && !h.Faults.DeadBMC {
		h.On = true
		s.options.Hardware.Wipe(h.SystemID)
	}
	if !inMemory && h.listsDataDisks() {
		h.Data = ""
	}
	s.startStage(h)
	if s.site.Quirks.AddressesInDeployReply {
		shown.NICs = h.NICs
	}
	return s.show(&shown)
}

// checkDeployment makes the checks whose failure changes nothing.
func (s *Simulator) checkDeployment(h *Host, image Image, inMemory bool) (reply, bool) {
	os, series := image.osAndSeries()
	switch {
	case family(image.Architecture) != family(h.Architecture):
		return invalid("hwe_kernel", "%s has no kernels available for %s.", image.Name, h.Architecture), true
	case inMemory && image.DiskOnly:
		return text(http.StatusBadRequest, "Deployment to memory not supported for %s", image.Name), true
	case s.site.Minor < 5 && (s.site.Faults.NoRack || image.NotOnRack || image.Incomplete):
		return text(http.StatusBadRequest, "Deployment operating system %s %s is unavailable.", os, series), true
	case !slices.ContainsFunc(h.NICs, func(nic NIC) bool { return !nic.Unconfigured }):
		return invalid("network", "Node must be configured to use a network"), true
	case h.Faults.NoRoot && !inMemory:
		return invalid("storage", "Mount the root '/' filesystem to be able to deploy this node."), true
	case s.site.Minor >= 6 && s.site.Faults.NoRack && h.PowerType != PowerManual:
		return text(http.StatusInternalServerError, "Error determining BMC task queue for machine %s", h.SystemID), true
	default:
		return reply{}, false
	}
}

// revertDeployment is what MAAS does when one fails to start after the commit, whatever the cause.
func (s *Simulator) revertDeployment(h *Host, c call) {
	s.log(h, "WARNING", "Failed to query node's BMC", "("+c.user.Name+") - Aborting DEPLOYING and reverting to ALLOCATED.")
	h.Status = Allocated
}

// abort cancels a deployment or an erasure, and answers with the host as it was.
func (s *Simulator) abort(h *Host, _ call) reply {
	event, status := "Aborted deployment", Allocated
	if h.Status == DiskErasing {
		event, status = "Aborted disk erasing", FailedDiskErasing
	} else if h.Status != Deploying {
		return text(http.StatusConflict, "Cannot abort in current state: node %s is in state %s.", h.SystemID, h.Status)
	}
	s.log(h, "INFO", event, "")
	if failure, failed := s.powerFailure(h); failed {
		return failure
	}
	answer := s.show(h)
	if !h.Due.IsZero() && status == FailedDiskErasing {
		h.Erased = ""
	}
	h.Status, h.Due = status, time.Time{}
	s.switchOff(h)
	return answer
}
