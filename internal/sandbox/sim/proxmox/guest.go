package proxmox

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// imageHostname is the name of a guest that nothing gave one.
const imageHostname = "localhost"

// Guest is the system inside a VM.
type Guest struct {
	// Dead keeps it from running. See Simulator.SetDead.
	Dead bool `json:",omitempty"`
	// Real is true if the disk holds a system that the hardware can really boot. Clones inherit it.
	Real bool `json:",omitempty"`
	// NoAgent is true if the image lacks the guest agent.
	NoAgent bool `json:",omitempty"`
	// Floating are addresses that the agent reports beside the guest's own.
	Floating []netip.Addr `json:",omitempty"`

	// Boot is how it last started. The user data stays on its disk when the ISO is gone.
	Boot sim.Boot
	// Network is the network configuration on its disk. It outlasts the ISO if KeepsNetwork is true.
	Network      []Link `json:",omitempty"`
	KeepsNetwork bool   `json:",omitempty"`
	// Leased are the MAC addresses that it got a lease for.
	Leased []string `json:",omitempty"`

	// Interfaces has each NIC with its addresses while the VM runs.
	Interfaces []Link `json:",omitempty"`
	// AgentAt is when the agent starts to answer.
	AgentAt time.Time `json:",omitzero"`
}

// Link is the set-up of one network interface.
type Link struct {
	// MAC is in lower case.
	MAC          string
	Name         string `json:",omitempty"`
	Addresses    []netip.Prefix
	DHCP4, DHCP6 bool `json:",omitempty"`
}

// Addresses returns the guest's own, static or leased. A stopped VM has none.
func (vm VM) Addresses() []netip.Addr { return vm.Guest.Boot.Addresses }

// boot plays the firmware, the data source and the DHCP server.
func (s *Simulator) boot(vm *VM) {
	g := &vm.Guest
	if g.Dead {
		return
	}
	macs := vm.Config.macs()
	if found, ok := s.site.findSeed(vm); ok && !g.KeepsNetwork {
		g.Boot.UserData, g.Boot.MetaData = found.userData, found.metaData
		g.Boot.Hostname = cmp.Or(found.hostname, g.Boot.Hostname)
		g.Network, g.KeepsNetwork = found.network(macs), found.lasts
	} else if !g.KeepsNetwork {
		g.Network = fallbackNetwork(macs)
	}
	g.Interfaces, g.Boot.Addresses = nil, nil
	for i, mac := range macs {
		link := s.site.bringUp(g, mac)
		link.Name = cmp.Or(link.Name, fmt.Sprintf("eth%d", i))
		g.Interfaces = append(g.Interfaces, link)
		for _, prefix := range link.Addresses {
			g.Boot.Addresses = append(g.Boot.Addresses, prefix.Addr())
		}
	}
	g.Boot.ID, g.Boot.CPUs, g.Boot.MemoryMiB = HardwareID(vm.ID), vm.Config.cpus(), vm.Config.memoryMiB()
	g.Boot.Hostname, g.AgentAt = cmp.Or(g.Boot.Hostname, imageHostname), s.after(s.site.Delays.Agent)
	s.judgeAddresses(vm)
	s.startHardware(vm)
}

func (s *Simulator) startHardware(vm *VM) {
	boot := vm.Guest.Boot
	if vm.Guest.Real {
		boot.VM = s.site.virtualMachine(vm)
	}
	s.options.Hardware.PowerOn(boot)
}

func (s *Site) virtualMachine(vm *VM) *sim.VirtualMachine {
	config := vm.Config
	machine := &sim.VirtualMachine{UUID: vm.UUID(), MACs: config.macs(), Subnet: Subnet, Q35: config.isQ35(), UEFI: config["bios"] == "ovmf"}
	machine.SecureBoot = machine.UEFI && isTrue(parseDrive(config["efidisk0"]).get("pre-enrolled-keys"))
	if keys := s.isoDrives(vm); len(keys) > 0 {
		machine.CD, machine.CDOnSCSI = s.isoIn(vm, keys[0]).Data, family(keys[0]) == "scsi"
	}
	return machine
}

// guestReads reports whether a cloud image can read a CD-ROM drive in time for cloud-init. Its kernel
// has few drivers: on q35 "IDE" is an AHCI controller, and of the SCSI controllers it knows only virtio.
func (c Config) guestReads(key string) bool {
	switch family(key) {
	case "ide", "sata":
		return !c.isQ35() && c["bios"] != "ovmf" && !c.isARM()
	case "scsi":
		return strings.HasPrefix(c["scsihw"], "virtio-scsi")
	}
	return false
}

// isoDrives returns the keys of the drives in which the guest finds an ISO.
func (s *Site) isoDrives(vm *VM) []string {
	return vm.Config.keys(func(key string) bool { return vm.Config.guestReads(key) && s.isoIn(vm, key) != nil })
}

func (s *Site) isoIn(vm *VM, key string) *Volume {
	if d := parseDrive(vm.Config[key]); d.isCDROM() && !d.isCloudInit() {
		return s.Volume(vm.Host, d.volumeID())
	}
	return nil
}

// fallbackNetwork is what cloud-init sets up when it is told nothing.
func fallbackNetwork(macs []string) []Link {
	if len(macs) == 0 {
		return nil
	}
	return []Link{{MAC: macs[0], DHCP4: true}}
}

// findSeed reads the first drive that is labelled cidata. Proxmox's own cloud-init drive has that
// label too. Which of two a guest takes is not known, so here it is the one without our user data.
func (s *Site) findSeed(vm *VM) (seed, bool) {
	for _, key := range vm.Config.keys(vm.Config.guestReads) {
		if parseDrive(vm.Config[key]).isCloudInit() {
			return seed{hostname: vm.Config["name"], network: fallbackNetwork}, true
		}
	}
	for _, key := range s.isoDrives(vm) {
		if found, ok := readSeed(s.isoIn(vm, key).Data); ok {
			return found, true
		}
	}
	return seed{}, false
}

func (s *Site) bringUp(g *Guest, mac string) Link {
	i := slices.IndexFunc(g.Network, func(link Link) bool { return link.MAC == mac })
	if i < 0 {
		return Link{MAC: mac}
	}
	link := g.Network[i]
	link.Addresses = slices.Clone(link.Addresses)
	if !link.DHCP4 && !link.DHCP6 {
		return link
	}
	address, leased := s.lease(mac)
	if leased && !slices.Contains(g.Leased, mac) {
		g.Leased = append(g.Leased, mac)
	}
	if leased && link.DHCP4 {
		link.Addresses = append(link.Addresses, netip.PrefixFrom(address, Subnet.Bits()))
	}
	if leased && link.DHCP6 {
		six := Subnet6.Addr().As16()
		copy(six[8:], address.AsSlice())
		link.Addresses = append(link.Addresses, netip.PrefixFrom(netip.AddrFrom16(six), 128))
	}
	return link
}

// lease reports false when the range is used up. It starts its search at a new place each time, so
// that a freed address is not handed out again at once.
func (s *Site) lease(mac string) (netip.Addr, bool) {
	if address, has := s.Leases[mac]; has {
		return address, true
	}
	taken := make(map[netip.Addr]bool, len(s.Leases))
	for _, address := range s.Leases {
		taken[address] = true
	}
	base, size, start := binary.BigEndian.Uint32(DHCPRange.Addr().AsSlice()), 1<<(32-DHCPRange.Bits())-2, s.nextSerial()
	for i := range size {
		address, _ := netip.AddrFromSlice(binary.BigEndian.AppendUint32(nil, base+1+uint32((start+i)%size)))
		if !taken[address] {
			s.Leases[mac] = address
			return address, true
		}
	}
	return netip.Addr{}, false
}
