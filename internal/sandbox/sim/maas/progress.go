package maas

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// deployStages are the events that an installation reports.
var deployStages = []string{"Powering on", "Performing PXE boot", "Installing OS", "Configuring OS", "Rebooting"}

const (
	maxEvents   = 2000
	nodeTimeout = 30 * time.Minute
	// workflowTimeout takes the place of nodeTimeout from 3.6.
	workflowTimeout = 2 * nodeTimeout
)

// advance ends every step that is due.
func (s *Simulator) advance(site *Site) {
	for _, h := range slices.Clone(site.Hosts) {
		if passed(&h.WorkflowEnds) {
			// The workflow does not look at the host's state.
			h.Status, h.Due = FailedDeployment, time.Time{}
		}
		if passed(&h.LeaseDue) {
			s.renewLeases(h)
		}
		switch {
		case !passed(&h.Due):
		case h.Status == Deploying:
			s.advanceDeployment(h)
		case h.Status == DiskErasing, h.Status == Releasing && h.ErasingInRelease:
			s.advanceErasure(h)
		case h.Status == Releasing && h.Faults.DeadBMC:
			s.failPower(h, ReleasingFailed, "off")
		case h.Status == Releasing:
			s.finishRelease(h)
		}
	}
}

// passed reports whether a time has come, and then clears it.
func passed(due *time.Time) bool {
	if due.IsZero() || time.Now().Before(*due) {
		return false
	}
	*due = time.Time{}
	return true
}

func (s *Simulator) advanceDeployment(h *Host) {
	switch {
	case h.Stage == 0 && !h.On && h.Faults.DeadBMC && s.site.Minor < 6:
		s.failPower(h, FailedDeployment, "on")
		return
	case h.Stage == 0 && !h.On && h.Faults.DeadBMC:
		// The workflow leaves neither a description nor an event.
		h.Status = FailedDeployment
		return
	case !h.On, h.Faults.Dead, s.site.Faults.NoRack, s.lacksImageData(h):
		s.stall(h)
		return
	}
	switch h.Stage, h.StalledSince = h.Stage+1, (time.Time{}); {
	case h.Faults.Deploy != "" && h.Stage == len(deployStages)-1:
		s.markFailed(h, FailedDeployment, h.Faults.Deploy)
	case h.Stage < len(deployStages):
		s.startStage(h)
	default:
		h.Status, h.Fetched = Deployed, true
		s.log(h, "INFO", "Deployed", "")
		s.useDataDisks(h)
		s.power(h, true)
	}
}

// stall has a deployment wait for a host that does not report, until it times out.
func (s *Simulator) stall(h *Host) {
	if h.StalledSince.IsZero() {
		h.StalledSince = time.Now()
	}
	switch waited := time.Since(h.StalledSince); {
	case s.site.Minor < 6 && waited >= s.scaled(nodeTimeout):
		s.markFailed(h, FailedDeployment, "Node operation 'Deploying' timed out after 30 minutes.")
	case waited >= s.scaled(workflowTimeout):
		h.Status = FailedDeployment
	default:
		h.Due = time.Now().Add(s.scaled(time.Minute))
	}
}

func (s *Simulator) startStage(h *Host) {
	s.log(h, "INFO", deployStages[h.Stage], "")
	h.Due = time.Now().Add(s.scaled(s.site.Delays.Deploy) / time.Duration(len(deployStages)))
}

func (s *Simulator) markFailed(h *Host, status Status, reason string) {
	h.Status, h.Error = status, reason
	s.log(h, "ERROR", "Marking node failed", reason)
}

func (s *Simulator) dropAddresses(h *Host) {
	for i := range h.NICs {
		h.NICs[i].Address = netip.Addr{}
	}
}

// claimAddresses hands out the lowest free address of each subnet's upper half.
func (s *Simulator) claimAddresses(h *Host) error {
	used := map[netip.Addr]bool{}
	for _, other := range s.site.Hosts {
		for _, address := range other.addresses() {
			used[address] = true
		}
	}
	for i, nic := range h.NICs {
		if nic.Unconfigured {
			continue
		}
		bytes := nic.Subnet.Addr().AsSlice()
		bytes[nic.Subnet.Bits()/8] |= 0x80 >> (nic.Subnet.Bits() % 8)
		address, _ := netip.AddrFromSlice(bytes)
		for address = address.Next(); used[address]; {
			address = address.Next()
		}
		if !nic.Subnet.Contains(address.Next()) || (s.site.Faults.NoAddress && !nic.DHCP) {
			s.dropAddresses(h)
			return fmt.Errorf("No more IPs available in subnet: %s.", nic.Subnet) //nolint:staticcheck,revive // MAAS's own words.
		}
		h.NICs[i].Address = address
	}
	return nil
}

func (s *Simulator) boot(h *Host) {
	if h.Faults.Dead {
		return
	}
	if slices.ContainsFunc(h.NICs, func(nic NIC) bool { return nic.DHCP }) {
		h.LeaseDue = time.Now().Add(s.scaled(leaseRenewal))
	}
	userData, err := base64.StdEncoding.DecodeString(h.UserData)
	if err != nil {
		userData = []byte(h.UserData)
	}
	hostname := h.Hostname
	if s.site.Quirks.HostnameIsFQDN {
		hostname = h.fqdn()
	}
	s.options.Hardware.PowerOn(sim.Boot{
		ID: h.SystemID, Addresses: h.addresses(), CPUs: h.CPUs, MemoryMiB: h.MemoryMiB, Hostname: hostname, UserData: userData,
		MetaData: map[string]string{"instance-id": h.SystemID, "local-hostname": h.fqdn()},
	})
}

// logRequest records who asked for something. Such events never show as the host's status message.
func (s *Simulator) logRequest(h *Host, c call, eventType string) {
	description := "(" + c.user.Name + ")"
	if comment := c.form.Get("comment"); comment != "" {
		description += " - " + comment
	}
	s.log(h, "DEBUG", eventType, description)
	s.site.Events[len(s.site.Events)-1].User = c.user.Name
}

func (s *Simulator) log(h *Host, level, eventType, description string) {
	if level != "DEBUG" {
		h.Message = strings.TrimSuffix(eventType+" - "+description, " - ")
	}
	events := append(s.site.Events, Event{
		ID: s.site.nextSerial(), SystemID: h.SystemID, Level: level, Type: eventType, Description: description, Created: time.Now(),
	})
	s.site.Events = events[max(0, len(events)-maxEvents):]
}
