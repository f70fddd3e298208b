package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

// The kinds of mapping, which start the keys of Site.Mappings.
const (
	mappedPCI = "pci"
	mappedUSB = "usb"
	mappedDir = "dir"
	mappedRNG = "hwrng"
)

var mappingPrivileges = []string{"Mapping.Audit", "Mapping.Modify", "Mapping.Use"}

// isDevice is true for the keys that can give a VM something of its host's.
func isDevice(key string) bool {
	return slices.Contains([]string{"hostpci", "usb", "virtiofs", "rng", "serial", "parallel"}, family(key))
}

// hostDevice is what such a key takes from the host. The zero value is nothing.
type hostDevice struct {
	// mapping is a key of Site.Mappings.
	mapping string
	// raw is true if it is named by its address or path.
	raw bool
}

func parseDevice(key, value string) hostDevice {
	switch family(key) {
	case "hostpci", "usb":
		p, kind := parseProperties(value, "host"), strings.TrimPrefix(family(key), "host")
		if name := p.get("mapping"); name != "" && p.get("host") == "" {
			return hostDevice{mapping: kind + "/" + name}
		}
		return hostDevice{raw: !strings.EqualFold(p.get("host"), "spice")}
	case "virtiofs":
		return hostDevice{mapping: mappedDir + "/" + parseProperties(value, "dirid").get("dirid")}
	case "rng":
		if parseProperties(value, "source").get("source") == "/dev/hwrng" {
			return hostDevice{mapping: mappedRNG}
		}
		return hostDevice{}
	}
	return hostDevice{raw: value != "socket"}
}

// needDevice is the check of a clone, which lets serial and parallel ports through.
func (r rights) needDevice(key, value string) error {
	switch d := parseDevice(key, value); {
	case d.mapping != "":
		return r.need("/mapping/"+d.mapping, "Mapping.Use")
	case d.raw && family(key) == "hostpci":
		return failure("only root can set '%s' config for non-mapped devices", key)
	case d.raw && family(key) == "usb":
		return failure("only root can set '%s' config for real devices", key)
	}
	return nil
}

// needDeviceChange guards both the device that goes and the one that comes.
func (r rights) needDeviceChange(vm *VM, key, verb string, values ...string) error {
	var err error
	for _, value := range values {
		switch kind := family(key); {
		case value == "":
		case kind == "serial" && value != "socket":
			err = cmp.Or(err, failure("only root can %s '%s' config for real devices", verb, key))
		case kind == "hostpci":
			err = cmp.Or(err, r.needDevice(key, value), r.need(vmPath(vm.ID), configHWType))
		case kind == "virtiofs":
			err = cmp.Or(err, r.need(vmPath(vm.ID), configDisk), r.needDevice(key, value))
		default:
			err = cmp.Or(err, r.need(vmPath(vm.ID), configHWType), r.needDevice(key, value))
		}
	}
	return err
}

// deviceCount returns how many devices a mapping has on a host.
func (s *Site) deviceCount(mapping, host string) int {
	hosts, defined := s.Mappings[mapping]
	if !defined {
		return bit(mapping == mappedRNG)
	}
	count := 0
	for _, name := range hosts {
		count += bit(name == host)
	}
	return count
}

// checkDevices is done at the start, which is when a VM takes its devices.
func (s *Site) checkDevices(vm *VM) error {
	var cards []*pciDevice
	if len(vm.Config.keys(inFamily("hostpci"))) > 0 {
		cards = s.cardsInUse(vm.Host)
	}
	for _, key := range vm.Config.keys(isDevice) {
		mapping := parseDevice(key, vm.Config[key]).mapping
		kind, name, _ := strings.Cut(mapping, "/")
		switch {
		case mapping != "" && s.deviceCount(mapping, vm.Host) == 0:
			return s.missingDevice(kind, name, vm.Host)
		case isTrue(parseProperties(vm.Config[key], "host").get("pcie")) && !vm.Config.isQ35():
			return failure("q35 machine model is not enabled")
		case family(key) == "hostpci":
			if err := s.reserve(cards, vm, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Site) missingDevice(kind, name, host string) error {
	switch kind {
	case mappedDir:
		if _, defined := s.Mappings[kind+"/"+name]; !defined {
			return failure("Directory ID %s does not exist.", name)
		}
		return failure("No directory mapping for node %s.", host)
	case mappedRNG:
		return failure("Cannot start VM with passed-through RNG device: '/dev/hwrng' exists, but " +
			"'/sys/devices/virtual/misc/hw_random/rng_current' is set to 'none'. Ensure that a compatible hardware-RNG is attached to the host.")
	}
	return failure("%s device mapping not found for '%s'", strings.ToUpper(kind), name)
}

// deviceObstacle returns why a VM's devices keep it from migrating, or "".
func (s *Site) deviceObstacle(vm *VM, target string) string {
	var raw, missing, mapped []string
	for _, key := range vm.Config.keys(isDevice) {
		d := parseDevice(key, vm.Config[key])
		switch _, name, isMapped := strings.Cut(d.mapping, "/"); {
		case d.raw:
			raw = append(raw, key)
		case isMapped && s.deviceCount(d.mapping, target) == 0:
			missing = append(missing, key)
		case isMapped:
			mapped = append(mapped, key+":"+name)
		}
	}
	switch {
	case len(raw) > 0:
		return "can't migrate VM which uses local devices: " + strings.Join(raw, ", ")
	case len(missing) > 0:
		return "can't migrate to '" + target + "': missing mapped devices " + strings.Join(missing, ", ")
	case len(mapped) > 0 && vm.Running:
		return "can't live migrate running VM which uses following mapped devices: " + strings.Join(mapped, ", ")
	}
	return ""
}
