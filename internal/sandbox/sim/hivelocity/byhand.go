package hivelocity

import (
	"slices"
	"strings"
)

// oldProviderScript stands for the bootstrap data that CAPHV leaves on a device.
const oldProviderScript = "#cloud-config\n## template: jinja\n#cloud-config\nruncmd: []\n"

// editDevice does nothing if there is no such device.
func (s *Simulator) editDevice(id string, edit func(*Device)) {
	s.Edit(func(site *Site) {
		if d := site.Device(id); d != nil {
			edit(d)
		}
	})
}

// Find returns the ID of the device with that ID or host name, or held by the machine of that name
// or namespace/name. It prefers one that is not quarantined.
func (s *Simulator) Find(name string) (id string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.site.Devices {
		holder := tagValue(d.Tags, holderKey)
		_, machine, _ := strings.Cut(holder, ":")
		names := []string{d.id(), d.Hostname, d.shortName(), machine, strings.Replace(holder, ":", "/", 1)}
		if name != "" && slices.Contains(names, name) && (!found || !quarantined(d.Tags)) {
			id, found = d.id(), true
		}
	}
	return id, found
}

// SetPower presses the power button of a device.
func (s *Simulator) SetPower(id string, on bool) {
	power := Off
	if on {
		power = On
	}
	s.editDevice(id, func(d *Device) { s.setPower(d, power) })
}

// SetDead has a device die, or come back.
func (s *Simulator) SetDead(id string, dead bool) {
	s.editDevice(id, func(d *Device) {
		if d.Faults.Dead = dead; dead {
			s.options.Hardware.PowerOff(id)
		} else {
			d.resumeReload()
			s.boot(d)
		}
	})
}

// FinishReload has the present reload go on, as the vendor's support would, whatever made it hang.
// It still takes the time of its remaining stages, and the device's faults stay.
func (s *Simulator) FinishReload(id string) {
	s.editDevice(id, func(d *Device) {
		if d.Reload == nil {
			return
		}
		d.Reload.Helped = true
		if d.Reload.Stage >= firstPoweredStage {
			s.setPower(d, On)
		}
		d.resumeReload()
	})
}

// Cancel has a device leave the account.
func (s *Simulator) Cancel(id string) { s.editDevice(id, s.remove) }

func (s *Simulator) remove(d *Device) {
	s.options.Hardware.Wipe(d.id())
	s.site.Devices = slices.DeleteFunc(s.site.Devices, func(other *Device) bool { return other == d })
}

// ReleaseByHand frees a device, and leaves it installed afresh with no script.
func (s *Simulator) ReleaseByHand(id string) {
	s.editDevice(id, func(d *Device) {
		d.Tags = withoutKeys(d.Tags, markKey, holderKey, machineNameKey, quarantineKey)
		s.installAtOnce(d, d.delivered())
	})
}

// ReloadByHand leaves a device installed afresh with no script, and its tags as they are.
func (s *Simulator) ReloadByHand(id string) {
	s.editDevice(id, func(d *Device) { s.installAtOnce(d, d.delivered()) })
}

// RunAsOldProvider leaves a device as CAPHV does when it has provisioned a worker.
func (s *Simulator) RunAsOldProvider(id, clusterName, machineName string) {
	s.editDevice(id, func(d *Device) {
		owned := "caphv-cluster-" + clusterName
		d.Tags = append(withoutKeys(d.Tags, clusterNameKey, machineNameKey, machineTypeKey, owned),
			clusterNameKey+"="+clusterName, machineNameKey+"="+machineName, machineTypeKey+"=worker", owned+"=owned")
		s.installAtOnce(d, Installation{Hostname: machineName + ".example.com", OSName: OlderImage, Script: oldProviderScript})
	})
}

func (s *Simulator) installAtOnce(d *Device, installation Installation) {
	s.wipe(d)
	d.Installation, d.Status, d.Reload = installation, InUse, nil
	s.setPower(d, On)
}
