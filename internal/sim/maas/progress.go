package maas

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/sim"
)

// deployStages are the events that an installation reports.
var deployStages = []string{"Powering on", "Performing PXE boot", "Installing OS", "Configuring OS", "Rebooting"}

const maxEvents = 2000

// advance ends every step that is due.
func (s *Simulator) advance(site *Site) {
	for _, h := range slices.Clone(site.Hosts) {
		if h.Due.IsZero() || time.Now().Before(h.Due) {
			continue
		}
		h.Due = time.Time{}
		switch {
		case h.Status == Deploying:
			s.advanceDeployment(h)
		case h.Status == DiskErasing && h.Faults.Erase:
			s.markFailed(h, FailedDiskErasing, "Failed to erase disks.")
		case h.Status == DiskErasing:
			s.startPowerOff(h)
		case h.Status == Releasing && h.Faults.DeadBMC:
			s.markFailed(h, ReleasingFailed, "Node operation 'Releasing' timed out after 5 minutes.")
		case h.Status == Releasing:
			s.finishRelease(h)
		}
	}
}

func (s *Simulator) advanceDeployment(h *Host) {
	switch h.Stage++; {
	case h.Faults.DeadBMC:
		s.markFailed(h, FailedDeployment, "Failed to power on node: the BMC does not answer.")
	case h.Faults.Deploy != "" && h.Stage == len(deployStages)-1:
		s.markFailed(h, FailedDeployment, h.Faults.Deploy)
	case h.Stage < len(deployStages):
		s.startStage(h)
	default:
		h.Status = Deployed
		s.log(h, "INFO", "Deployed", "")
		s.power(h, true)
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

func (s *Simulator) startPowerOff(h *Host) {
	h.Status, h.AgentName, h.OS, h.Series, h.UserData = Releasing, "", "", "", ""
	s.log(h, "INFO", "Releasing", "")
	if !h.On {
		s.finishRelease(h)
		return
	}
	h.Due = time.Now().Add(s.scaled(s.site.Delays.PowerOff))
}

func (s *Simulator) finishRelease(h *Host) {
	h.Status, h.Owner, h.Annotations, h.InMemory, h.On, h.Due = Ready, "", nil, false, false, time.Time{}
	s.dropAddresses(h)
	s.options.Hardware.Wipe(h.SystemID)
	s.log(h, "INFO", "Released", "")
	if h.Composed {
		s.site.Hosts = slices.DeleteFunc(s.site.Hosts, func(other *Host) bool { return other == h })
	}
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
		if !nic.Subnet.Contains(address.Next()) {
			s.dropAddresses(h)
			return fmt.Errorf("No more IPs available in subnet: %s.", nic.Subnet) //nolint:staticcheck,revive // MAAS's own words.
		}
		h.NICs[i].Address = address
	}
	return nil
}

func (s *Simulator) power(h *Host, on bool) {
	h.On = on
	switch {
	case on && h.Status == Deployed:
		s.boot(h)
	case !on && h.InMemory:
		s.options.Hardware.Wipe(h.SystemID)
	case !on:
		s.options.Hardware.PowerOff(h.SystemID)
	}
}

func (s *Simulator) boot(h *Host) {
	if h.Faults.Dead {
		return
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

func (s *Simulator) log(h *Host, level, eventType, description string) {
	h.Message = eventType
	if description != "" {
		h.Message += " - " + description
	}
	events := append(s.site.Events, Event{
		ID: s.site.nextSerial(), SystemID: h.SystemID, Level: level, Type: eventType, Description: description, Created: time.Now(),
	})
	s.site.Events = events[max(0, len(events)-maxEvents):]
}
