package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

var _ driver.TargetPicker = &Driver{}

// PickTarget implements driver.TargetPicker. It always spreads, since a plan must come out the same each time.
func (d *Driver) PickTarget(ctx context.Context, request driver.Machine, fleet driver.Fleet, need driver.Need) (driver.Place, error) {
	m, site := typed(request), d.memory.site()
	granted, err := d.catalog.permissions.Get(httpkit.AllowStale(ctx, time.Minute))
	if err != nil {
		return driver.Place{}, err
	}
	hosts := need.Hosts
	if hosts == nil {
		// As for a machine that may go to any failure domain.
		m.Spread = true
		if hosts, err = openHosts(m, site, fleet); err != nil {
			return driver.Place{}, err
		}
	}
	permitted, _, err := permittedHosts(m, site)
	if err != nil {
		return driver.Place{}, err
	}
	carried := loads(site, fleet.Peers, granted.seeEveryGuest())
	var candidates []candidate
	var causes []string
	for _, host := range slices.Sorted(slices.Values(hosts)) {
		switch c, cause := asTarget(m, site, host, carried[host], need); {
		case !slices.Contains(permitted, host):
			causes = append(causes, host+" is not among its allowed hosts")
		case fleet.Closed(host):
			causes = append(causes, host+" is closed for maintenance")
		case cause != "":
			causes = append(causes, host+" "+cause)
		default:
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return driver.Place{}, driver.Errorf(driver.NoCapacity,
			"it needs %d MiB of memory, but %s: make room on another host, or overcommit with schedulerHints.memoryAdjustment", need.MemoryMiB, driver.Enumerate(causes))
	}
	members := placesOf(m, site, fleet.Members)
	candidates = least(candidates, func(c candidate) []int { return m.Settings.placeOf(c.host).Crowding(members) })
	candidates = driver.Prefer(candidates, func(c candidate) bool { return m.Settings.failureDomainOf(c.host) == m.FailureDomain })
	return m.Settings.placeOf(spread{}.choose(candidates).host), nil
}

// asTarget weighs a host, or says why it has no room.
func asTarget(m machine, site *site, host string, carried load, need driver.Need) (c candidate, cause string) {
	const whole = 100
	if cause, _ := site.unavailable(host); cause != "" {
		return c, cause
	}
	percent, total := m.Settings.memoryPercent(), site.hosts[host].MaxMemory.int()/mebibyte
	c = candidate{plan: plan{host: host}, siblings: carried.siblings, freeMiB: total*cmp.Or(percent, whole)/whole - carried.memoryMiB}
	if percent > 0 && c.freeMiB < need.MemoryMiB {
		return c, fmt.Sprintf("has %d MiB left", max(c.freeMiB, 0))
	}
	for _, storage := range slices.Sorted(maps.Keys(need.DiskBytes[host])) {
		// A migration can write a thin disk in full, and a storage that fills up stops every VM on it.
		if free, known := site.freeBytes(host, storage); known && free < need.DiskBytes[host][storage] {
			return c, fmt.Sprintf("has %d GiB free on %s for %d GiB of disks", free/gibibyte, storage, need.DiskBytes[host][storage]/gibibyte)
		}
	}
	c.fullness = float64(carried.memoryMiB+need.MemoryMiB)/float64(max(total, 1)) + float64(carried.cpus+need.CPUs)/float64(max(site.hosts[host].CPUs.int(), 1))
	return c, ""
}
