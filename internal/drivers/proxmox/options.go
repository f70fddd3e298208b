package proxmox

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// customCPU starts the name of a CPU model that the cluster has defined.
const customCPU = "custom-"

// options returns the keys of a configuration that the settings give another value, apart from the VM's size, its NICs
// and new volumes. A key that is to go has no value.
func (s Settings) options(c config) config {
	wanted := config{}
	if cpu := c.properties("cpu"); s.CPUType != "" && cpu.main("cputype") != s.CPUType {
		wanted["cpu"] = cpu.withMain("cputype", s.CPUType)
	}
	if s.NUMA != nil && *s.NUMA != c["numa"].bool() {
		wanted["numa"] = scalar(flag(*s.NUMA))
	}
	if s.BalloonMiB != nil {
		wanted["balloon"] = scalar(strconv.Itoa(int(*s.BalloonMiB)))
	}
	// A version that the template pins stays, as long as the chipset does.
	if q35 := s.MachineType == infrav1.ProxmoxMachineQ35; s.MachineType != "" && q35 != c.isQ35() {
		wanted["machine"] = c.properties("machine").withMain("type", map[bool]string{true: "q35", false: "pc"}[q35])
	}
	if uefi := s.Firmware == infrav1.ProxmoxFirmwareUEFI; s.Firmware != "" && uefi != c.isUEFI() {
		wanted["bios"] = map[bool]scalar{true: "ovmf", false: "seabios"}[uefi]
	}
	for _, disk := range s.disks() {
		if has := c.properties(disk.Disk); len(has) > 0 && !maps.Equal(has, tuned(has, disk)) {
			wanted[disk.Disk] = scalar(tuned(has, disk).String())
		}
	}
	maps.Copy(wanted, s.pciOptions(c))
	maps.DeleteFunc(wanted, func(key string, value scalar) bool { return c[key] == value })
	return wanted
}

// applied returns a configuration as it will be once it has the options.
func (s Settings) applied(c config) config {
	final := config{}
	maps.Copy(final, c)
	maps.Copy(final, s.options(c))
	maps.DeleteFunc(final, func(_ string, value scalar) bool { return value == "" })
	return final
}

// pciOptions puts the machine's devices into the first slots, and empties the others.
func (s Settings) pciOptions(c config) config {
	if len(s.PCIDevices) == 0 {
		return nil
	}
	wanted := config{}
	for _, slot := range c.slots(pciSlot) {
		wanted[slot] = ""
	}
	for i, device := range s.PCIDevices {
		slot := "hostpci" + strconv.Itoa(i)
		// Options such as rombar belong to the device, and stay with it.
		p := c.properties(slot)
		if p["mapping"] != device.Mapping {
			p = properties{"mapping": device.Mapping}
		}
		p.toggle("pcie", "1", &device.PCIe)
		p.toggle("mdev", device.MDev, new(device.MDev != ""))
		if wanted[slot] = scalar(p.String()); maps.Equal(p, c.properties(slot)) {
			delete(wanted, slot)
		}
	}
	return wanted
}

// disks returns the boot disk and the data disks, as far as the settings name them.
func (s Settings) disks() []infrav1.ProxmoxDisk {
	var disks []infrav1.ProxmoxDisk
	if boot := s.Disks.BootVolume; boot != nil {
		disks = append(disks, *boot)
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		disks = append(disks, disk.ProxmoxDisk)
	}
	return disks
}

// tuned returns a drive's properties with the disk's options.
func tuned(has properties, disk infrav1.ProxmoxDisk) properties {
	p := maps.Clone(has)
	if disk.Cache != "" {
		p["cache"] = string(disk.Cache)
	}
	p.toggle("discard", "on", disk.Discard)
	p.toggle("ssd", "1", disk.SSD)
	p.toggle("iothread", "1", disk.IOThread)
	return p
}

// toggle sets or removes a property that is off by default. Without a wish it does neither.
func (p properties) toggle(key, on string, wish *bool) {
	switch {
	case wish == nil:
	case *wish:
		p[key] = on
	default:
		delete(p, key)
	}
}

// withMain returns the text with another value for the key that may be left out.
func (p properties) withMain(key, value string) scalar {
	changed := maps.Clone(p)
	delete(changed, key)
	changed[""] = value
	return scalar(changed.String())
}

func (c config) isQ35() bool { return strings.Contains(c.properties("machine").main("type"), "q35") }

func (c config) isUEFI() bool { return c.text("bios") == "ovmf" }

// cpuModel is Proxmox's default where the configuration names none.
func (c config) cpuModel() string { return cmp.Or(c.properties("cpu").main("cputype"), "kvm64") }
