package proxmox

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

var (
	deviceSlot = regexp.MustCompile(`^(hostpci|usb|virtiofs)\d+$`)
	portSlot   = regexp.MustCompile(`^(serial|parallel)\d+$|^ivshmem$`)
	folderSlot = regexp.MustCompile(`^virtiofs\d+$`)
	numaSlot   = regexp.MustCompile(`^numa\d+$`)
)

// checkHost makes the checks that take requests to the host.
func (pl planner) checkHost(ctx context.Context, p plan) error {
	if err := pl.checkBridges(ctx, p); err != nil {
		return err
	}
	return pl.checkMappings(ctx, p)
}

func (pl planner) checkCPUs(p plan) error {
	// A token without Sys.Audit is not shown the number.
	if has, needs := pl.site.hosts[p.host].CPUs.int(), pl.settings.cpus(p.source.config); has > 0 && needs > has {
		return driver.Errorf(driver.Misconfigured,
			"the VM needs %d cores, and cannot start on %s, which has %d: lower spec.numCores or spec.numSockets, or allow a larger host", needs, p.host, has)
	}
	return nil
}

func checkMemory(s Settings, from source) error {
	const least = 16
	c, memory := s.applied(from.config), s.memoryMiB(from.config)
	refuse := func(problem string, args ...any) error {
		return driver.Errorf(driver.Misconfigured, "template %s "+problem, append([]any{from.id}, args...)...)
	}
	var inNodes int64
	for _, slot := range c.slots(numaSlot) {
		inNodes += scalar(c.properties(slot)["memory"]).int()
	}
	hotplug := slices.Contains(parseTags(c.text("hotplug")), "memory")
	switch {
	case memory < least:
		return driver.Errorf(driver.Misconfigured, "spec.memoryMiB is %d, and Proxmox requires at least %d: give the size in MiB", memory, least)
	case (hotplug || c["hugepages"] != "") && !c["numa"].bool():
		return refuse("has memory hot-plug or huge pages, and cannot start without NUMA: set spec.numa to true, or remove that field and run `qm set %[1]s --numa 1`")
	case hotplug && len(c.slots(numaSlot))+len(c.slots(folderSlot)) > 0:
		return refuse("has memory hot-plug, and cannot start with both that and its own NUMA nodes or a virtiofs directory: remove memory from its hotplug option")
	case hotplug && pluggable(s, c) != memory:
		return refuse("has memory hot-plug, which does not allow %d MiB: set spec.memoryMiB to %d", memory, pluggable(s, c))
	case c["numa"].bool() && inNodes > 0 && inNodes != memory:
		return refuse("has NUMA nodes with %d MiB in total, and cannot start with another memory size: set spec.memoryMiB to that total, or remove those nodes", inNodes)
	default:
		return nil
	}
}

// pluggable rounds the memory up to what hot-plug can give: a fixed part, and then modules whose size
// doubles after every 32.
func pluggable(s Settings, c config) int64 {
	const modulesOfASize = 32
	total, module := int64(1024), int64(512)
	if c["hugepages"].int() == 1024 {
		total, module = total*s.sockets(c), 1024
	}
	for plugged := 1; total < s.memoryMiB(c); plugged++ {
		if total += module; plugged%modulesOfASize == 0 {
			module *= 2
		}
	}
	return total
}

// mapping is a VM's use of a name that stands for a device or a folder on each host.
type mapping struct{ slot, kind, name string }

func (c config) mappings() []mapping {
	var used []mapping
	for _, slot := range c.slots(deviceSlot) {
		m := mapping{slot, "usb", c.properties(slot)["mapping"]}
		if strings.HasPrefix(slot, "hostpci") {
			m.kind = "pci"
		} else if folderSlot.MatchString(slot) {
			m.kind, m.name = "dir", c.properties(slot).main("dirid")
		}
		if m.name != "" {
			used = append(used, m)
		}
	}
	return used
}

// checkDevices refuses what belongs to the template's host alone.
func checkDevices(p plan) error {
	c := p.source.config
	for _, slot := range c.slots(deviceSlot) {
		if host := c.properties(slot).main("host"); host != "" && !folderSlot.MatchString(slot) && !strings.EqualFold(host, "spice") {
			return driver.Errorf(driver.Misconfigured,
				"%s of template %s names a device by its address, and an API token may not clone such a device: use a resource mapping instead", slot, p.source.id)
		}
	}
	for _, slot := range c.slots(portSlot) {
		if p.migrate && c.text(slot) != "socket" {
			return driver.Errorf(driver.Misconfigured,
				"%s of template %s ties its clones to %s: remove that device, or put a copy of the template on each host", slot, p.source.id, p.source.host)
		}
	}
	return nil
}

func (pl planner) checkMappings(ctx context.Context, p plan) error {
	for _, used := range pl.settings.applied(p.source.config).mappings() {
		all, err := pl.catalog.mappings.Get(ctx, used.kind)
		if err != nil {
			return err
		}
		user := used.slot + " of template " + p.source.id
		if used.kind == "pci" && len(pl.settings.PCIDevices) > 0 {
			user = "spec.pciDevices"
		}
		var names, hosts []string
		for _, m := range all {
			if names = append(names, m.ID); m.ID == used.name {
				hosts = slices.DeleteFunc(pl.site.hostNames(), func(host string) bool { return len(m.on(host)) == 0 })
			}
		}
		switch {
		case !slices.Contains(names, used.name):
			return driver.Errorf(driver.Misconfigured,
				"%s uses the mapping %q, which Proxmox does not show: create it under Resource Mappings, or correct the name; Proxmox shows %s", user, used.name, driver.Enumerate(names))
		case !slices.Contains(hosts, p.host):
			return driver.Errorf(driver.Misconfigured,
				"%s uses the mapping %q, which has no entry for %s: add one under Resource Mappings, or allow a host that has one; the mapping has %s", user, used.name, p.host, driver.Enumerate(hosts))
		}
	}
	return nil
}
