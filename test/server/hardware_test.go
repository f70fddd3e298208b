package server_test

import (
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/server"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// hardware is a machine's settings, and what they must come to in Proxmox.
type hardware struct {
	set func(*infrav1.ProxmoxMachineSettings)
	// config has some of each key's properties. One that is 0 may be left out, since that is Proxmox's default.
	config map[string]string
	absent []string
}

func disk(slot string, sizeGB int32, cache infrav1.ProxmoxDiskCache, on bool) infrav1.ProxmoxDisk {
	return infrav1.ProxmoxDisk{Disk: slot, SizeGB: sizeGB, Cache: cache, Discard: &on, SSD: &on, IOThread: &on}
}

var allOn = hardware{
	set: func(s *infrav1.ProxmoxMachineSettings) {
		s.ProxmoxHardware = infrav1.ProxmoxHardware{
			CPUType: "host", NUMA: new(true), BalloonMiB: new(int32(512)), MachineType: infrav1.ProxmoxMachineQ35,
			Firmware: infrav1.ProxmoxFirmwareUEFI, SecureBoot: new(true), TPM: new(true),
		}
		s.Disks.BootVolume = new(disk("scsi0", 20, "writeback", true))
		s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: disk("scsi1", 1, "writethrough", true)}}
		s.Network.NetworkDevices[0].Firewall = new(true)
	},
	config: map[string]string{
		"cpu": "host", "numa": "1", "balloon": "512", "machine": "q35", "bios": "ovmf",
		"efidisk0": "efitype=4m,pre-enrolled-keys=1", "tpmstate0": "version=v2.0", "net0": "firewall=1",
		"scsi0": "size=20G,cache=writeback,discard=on,ssd=1,iothread=1", "scsi1": "size=1G,cache=writethrough,discard=on,ssd=1,iothread=1",
	},
}

var allOff = hardware{
	set: func(s *infrav1.ProxmoxMachineSettings) {
		s.ProxmoxHardware = infrav1.ProxmoxHardware{
			CPUType: "qemu64", NUMA: new(false), BalloonMiB: new(int32(0)), MachineType: infrav1.ProxmoxMachineI440FX,
			Firmware: infrav1.ProxmoxFirmwareUEFI, SecureBoot: new(false), TPM: new(false),
		}
		s.Disks.BootVolume = new(disk("scsi0", 20, "directsync", false))
		s.Network.NetworkDevices[0].Firewall = new(false)
	},
	config: map[string]string{
		"cpu": "qemu64", "numa": "0", "balloon": "0", "bios": "ovmf", "efidisk0": "efitype=4m,pre-enrolled-keys=0", "net0": "firewall=0",
		"scsi0": "size=20G,cache=directsync,discard=0,ssd=0,iothread=0",
	},
	// The image's template has i440fx, which is Proxmox's default.
	absent: []string{"machine", "tpmstate0"},
}

// runHardware runs the machines one after the other. The fault strikes the first try of each of their calls.
func (i *imageTrial) runHardware(fault world.Fault, all ...hardware) {
	for n, h := range all {
		i.strikeFirstTries(world.Machines, fault)
		i.wantHardware(i.newMachine([]string{i.hosts[n%len(i.hosts)]}, h.set), h)
		i.deleteMachines()
	}
}

func (i *imageTrial) runDevices() {
	for _, c := range []struct {
		device infrav1.ProxmoxPCIDevice
		config string
	}{
		{infrav1.ProxmoxPCIDevice{Mapping: i.env("PROXMOX_PCI_MAPPING"), PCIe: true}, "pcie=1"},
		{infrav1.ProxmoxPCIDevice{Mapping: i.env("PROXMOX_MDEV_MAPPING"), MDev: i.env("PROXMOX_MDEV_TYPE")}, "pcie=0,mdev=" + i.env("PROXMOX_MDEV_TYPE")},
	} {
		if c.device.Mapping == "" {
			continue
		}
		machine := i.newMachine(nil, func(s *infrav1.ProxmoxMachineSettings) {
			s.MachineType, s.PCIDevices = infrav1.ProxmoxMachineQ35, []infrav1.ProxmoxPCIDevice{c.device}
		})
		i.wantHardware(machine, hardware{config: map[string]string{"hostpci0": "mapping=" + c.device.Mapping + "," + c.config}, absent: []string{"hostpci1"}})
		i.deleteMachines()
	}
}

func (i *imageTrial) wantHardware(machine world.Machine, h hardware) {
	vm, runs := i.awaitVM(machine)
	if !runs {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(h.config)) {
		has := server.Properties(vm.Config[key])
		for name, value := range server.Properties(h.config[key]) {
			// Without the key, a VM has a balloon.
			if isDefault := value == "0" && has[name] == "" && key != "balloon"; has[name] != value && !isDefault {
				i.T.Errorf("%s is %q, and must have %s", key, vm.Config[key], h.config[key])
			}
		}
		i.T.Logf("VM %s on %s has %s: %s", machine.ID(), vm.Host, key, vm.Config[key])
	}
	for key, value := range vm.Config {
		// A disk that is made twice leaves the first one unused.
		if slices.Contains(h.absent, key) || strings.HasPrefix(key, "unused") {
			i.T.Errorf("VM %s has %s: %s", machine.ID(), key, value)
		}
	}
}
