package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// Room implements driver.HostLister, with those of Pick's checks that no other machine can change.
func (d *Driver) Room(ctx context.Context, request driver.Machine, _ driver.Fleet, maxAge time.Duration) (driver.Room, error) {
	ctx, m := httpkit.AllowStale(ctx, maxAge), typed(request)
	pl, err := d.newPlanner(ctx, m.Settings)
	if err != nil {
		return driver.Room{}, err
	}
	if err := cmp.Or(d.requireQuorumPrivilege(pl.granted), pl.checkTags(ctx), pl.checkPool()); err != nil {
		return driver.Room{}, err
	}
	hosts, err := allowedHosts(m, pl.site)
	if err == nil {
		hosts, err = pl.withMappedDevices(ctx, hosts)
	}
	if err != nil {
		return driver.Room{}, err
	}
	m.Claim.ID = strconv.FormatInt(m.Settings.vmIDs().Start, 10)
	plans, failures := make([]plan, len(hosts)), make([]error, len(hosts))
	var readers errgroup.Group
	readers.SetLimit(readersAtOnce)
	for i, host := range hosts {
		readers.Go(func() error {
			plans[i], failures[i] = d.workablePlan(ctx, pl, m, host)
			return nil
		})
	}
	_ = readers.Wait() // Each host has its own error.

	var room driver.Room
	var empty []candidate
	for i, p := range plans {
		switch err := failures[i]; {
		case err == nil:
			room.Fits, empty = append(room.Fits, pl.fit(ctx, p)), append(empty, pl.weigh(candidate{plan: p}, load{}))
		// A host that does not answer may well have room.
		case !driver.Is(err, driver.Misconfigured) && !driver.Is(err, driver.NoCapacity):
			return driver.Room{}, err
		}
	}
	if len(room.Fits) == 0 {
		return room, cmp.Or(failures...)
	}
	ids := m.Settings.vmIDs()
	room.Choose, room.IDs, room.IDRange = d.chooser(m, pl.site, empty), pl.site.usageOf(ids), fmt.Sprintf("the VMIDs %d-%d", ids.Start, ids.End)
	return room, nil
}

func (s *site) usageOf(ids infrav1.ProxmoxVMIDRange) driver.Usage {
	count := driver.Usage{Total: ids.End - ids.Start + 1}
	for id := range s.guests {
		if number, _ := strconv.ParseInt(id, 10, 64); ids.Start <= number && number <= ids.End && number != csiVMID {
			count.Used++
		}
	}
	if ids.Start <= csiVMID && csiVMID <= ids.End {
		count.Used++
	}
	return count
}

func (d *Driver) workablePlan(ctx context.Context, pl planner, m machine, host string) (plan, error) {
	p, err := pl.plan(ctx, host)
	if err != nil {
		return p, err
	}
	// Disks are left to the caller, who knows which are given back.
	diskless := plan{host: host, isoStorage: p.isoStorage}
	bare := planner{site: pl.site}
	if err := cmp.Or(d.requirePrivileges(pl.granted, m, p), bare.checkSpace(diskless)); err != nil {
		return p, err
	}
	if pl.site.hosts[host].MaxMemory.int() == 0 && m.Settings.memoryPercent() > 0 {
		_, err := withRoom(pl, []plan{p}, nil)
		return p, err
	}
	return p, cmp.Or(pl.checkHost(ctx, p), d.checkCPUType(ctx, pl.settings, p))
}

func (pl planner) fit(ctx context.Context, p plan) driver.Fit {
	const whole = 100
	s := pl.settings
	fit := driver.Fit{
		Host: p.host, FailureDomain: s.failureDomainOf(p.host), MemoryMiB: p.memoryMiB(s), CPUs: s.cpus(p.source.config), Devices: p.devices(s),
		MemoryLimitMiB: pl.site.hosts[p.host].MaxMemory.int() / mebibyte * s.memoryPercent() / whole,
	}
	for i, bytes := range p.diskSizes(s) {
		if storage := p.storages[i]; pl.site.storageType(p.host, storage) == "lvm" {
			if fit.Disks == nil {
				fit.Disks = map[string]int64{}
			}
			fit.Disks[storage] += bytes
		}
	}
	// An image makes itself another copy.
	if s.ImageRef == nil && p.source.host != p.host {
		pl.sources = slices.DeleteFunc(slices.Clone(pl.sources), func(from source) bool { return from.host == p.source.host })
		if other, err := pl.plan(ctx, p.host); err != nil || other.host == "" {
			fit.DependsOn = p.source.host
		}
	}
	return fit
}

// chooser is given each host's candidate as it would be on an empty host.
func (d *Driver) chooser(m machine, site *site, empty []candidate) func([]driver.Option) int {
	const whole = 100
	placement := m.Settings.placement()
	// A report must say the same each time.
	if placement == infrav1.ProxmoxPlacementRandom {
		placement = ""
	}
	memory, cpus := make([]int64, len(empty)), make([]int64, len(empty))
	for i, c := range empty {
		memory[i], cpus[i] = site.hosts[c.host].MaxMemory.int()/mebibyte, site.hosts[c.host].CPUs.int()
	}
	selector, percent := d.selector(placement), cmp.Or(m.Settings.memoryPercent(), whole)
	return func(options []driver.Option) int {
		candidates := make([]candidate, len(options))
		for i, o := range options {
			c := empty[o.Fit]
			c.siblings, c.freeMiB = o.Siblings, memory[o.Fit]*percent/whole-o.MemoryMiB
			if memory[o.Fit] > 0 && cpus[o.Fit] > 0 {
				c.fullness += float64(o.MemoryMiB)/float64(memory[o.Fit]) + float64(o.CPUs)/float64(cpus[o.Fit])
			}
			candidates[i] = c
		}
		chosen := selector.choose(driver.Prefer(candidates, func(c candidate) bool { return m.ControlPlane || !c.cramped }))
		return slices.IndexFunc(options, func(o driver.Option) bool { return empty[o.Fit].host == chosen.host })
	}
}
