package proxmox

import (
	"cmp"
	"slices"
)

const (
	minimumMTU = 576
	// With memory hot-plug a VM has staticMiB, and the rest in modules that double in size after every 32.
	staticMiB, firstModuleMiB, modulesPerSize = 1024, 512, 32
)

// startable fails where Proxmox cannot build QEMU's command line, or where QEMU refuses it.
func (s *Site) startable(vm *VM, t *Task) error {
	h, config := cmp.Or(s.Host(vm.Host), &Host{}), vm.Config
	for _, key := range config.keys(isDrive) {
		if id := parseDrive(config[key]).volumeID(); id != "" {
			if _, err := s.existingVolume(vm.Host, id); err != nil {
				return err
			}
		}
	}
	if config["bios"] == "ovmf" && config["efidisk0"] == "" {
		t.warnf("no efidisk configured! Using temporary efivars disk.")
	}
	if err := s.checkDevices(vm); err != nil {
		return err
	}
	if config.cpus() > h.CPUs {
		return failure("MAX %d vcpus allowed per VM on this node", h.CPUs)
	}
	return cmp.Or(checkMemoryHotplug(config), s.checkMTUs(t, h, config), s.launch(t, h, config))
}

func checkMemoryHotplug(config Config) error {
	memory := config.memoryMiB()
	switch {
	case !config.hotplugs("memory"):
		return nil
	case config["numa"] != "1":
		return failure("NUMA needs to be enabled for memory hotplug")
	case memory < staticMiB:
		return failure("minimum memory must be %dMB", staticMiB)
	case len(config.keys(inFamily("virtiofs"))) > 0:
		return failure("Memory hotplug does not work in combination with virtio-fs.")
	}
	for plugged, n := staticMiB, 0; plugged < memory; n++ {
		module := firstModuleMiB << (n / modulesPerSize)
		if plugged += module; plugged > memory {
			return failure("memory size (%d) must be aligned to %d for hotplugging", memory, module)
		}
	}
	return nil
}

func (s *Site) checkMTUs(t *Task, h *Host, config Config) error {
	for _, key := range config.keys(isNIC) {
		nic := parseNIC(config[key])
		bridge, mtu := nic.get("bridge"), atoi(nic.get("mtu"))
		switch {
		case bridge == "", mtu == 0 && (s.Version < 9 || nic.get("model") != "virtio"):
			// Only version 9 looks at the bridge of every virtio NIC, to hand its MTU on.
		case nic.get("model") != "virtio":
			t.warnf("netdev %s: ignoring MTU '%d', not using VirtIO", key, mtu)
		case !s.hasBridge(h, bridge):
			return failure("bridge '%s' does not exist", bridge)
		case mtu > 1 && mtu < minimumMTU:
			return failure("netdev %s: MTU '%d' is smaller than the IP minimum MTU '%d'", key, mtu, minimumMTU)
		case mtu > h.mtu(bridge):
			return failure("netdev %s: MTU '%d' is bigger than the bridge MTU '%d' - adjust the MTU for the network device "+
				"in the VM configuration, while ensuring that the bridge is configured as desired.", key, mtu, h.mtu(bridge))
		}
	}
	return nil
}

// launch fails where QEMU does, whose reason shows only in the task's log.
func (s *Site) launch(t *Task, h *Host, config Config) error {
	ide := config.keys(inFamily("ide"))
	switch vcpus, bridge, stranded := atoi(config["vcpus"]), s.missingBridge(config, h), h.portlessVLAN(config); {
	case vcpus > config.cpus():
		t.logf("kvm: Invalid CPU topology: maxcpus must be equal to or greater than smp: sockets (%d) * dies (1) * modules (1) * cores (%d) * threads (1) == maxcpus (%d) < smp_cpus (%d)",
			max(1, atoi(config["sockets"])), max(1, atoi(config["cores"])), config.cpus(), vcpus)
	case bridge != "":
		t.logf("bridge '%s' does not exist", bridge)
		t.logf("kvm: network script /usr/libexec/qemu-server/pve-bridge failed with status 512")
	case stranded != "":
		t.logf("no physical interface on bridge '%s'", stranded)
		t.logf("kvm: network script /usr/libexec/qemu-server/pve-bridge failed with status 6400")
	case config.isARM() && len(ide) > 0:
		bus := atoi(ide[0][len("ide"):]) / 2
		t.logf("qemu-system-aarch64: -device ide-cd,bus=ide.%d,id=%s: Bus 'ide.%[1]d' not found", bus, ide[0])
	default:
		return nil
	}
	return failure("start failed: QEMU exited with code 1")
}

func (s *Site) missingBridge(config Config, h *Host) string {
	for _, key := range config.keys(isNIC) {
		if bridge := parseNIC(config[key]).get("bridge"); bridge != "" && !s.hasBridge(h, bridge) {
			return bridge
		}
	}
	return ""
}

// portlessVLAN returns a bridge that has no port on which to put a NIC's VLAN, or "".
func (h *Host) portlessVLAN(config Config) string {
	for _, key := range config.keys(isNIC) {
		if nic := parseNIC(config[key]); nic.get("tag") != "" && slices.Contains(h.Portless, nic.get("bridge")) {
			return nic.get("bridge")
		}
	}
	return ""
}
