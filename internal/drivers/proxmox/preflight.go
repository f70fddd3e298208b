package proxmox

import (
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Preflight implements driver.Preflighter.
func (d *Driver) Preflight(ctx context.Context, planned, running []driver.Machine) driver.Findings {
	found := driver.Findings{Problems: d.siteProblems(ctx, planned, running), Risks: map[string]string{}}
	for _, m := range running {
		if risk := d.bootRisk(ctx, typed(m)); risk != "" {
			found.Risks[m.Claim.Holder] = risk
		}
	}
	return found
}

func (d *Driver) siteProblems(ctx context.Context, planned, running []driver.Machine) []error {
	var concerns []error
	granted, err := d.catalog.permissions.Get(ctx)
	if err == nil {
		err = d.requireQuorumPrivilege(granted)
	}
	if err != nil {
		return []error{err}
	}
	// One that works hides the others until it fails.
	for _, server := range d.client.urls {
		if _, err := askForQuorum(ctx, d.client.through(server)); err != nil {
			concerns = append(concerns, driver.Errorf(driver.Transient, "one of the URLs would not work as a fallback for the others, because %s", err.Error()))
		}
	}
	site := d.memory.site()
	if slices.ContainsFunc(site.hostNames(), func(host string) bool { return !site.takesVMs(host) }) {
		concerns = append(concerns, driver.Errorf(driver.Transient,
			"some hosts get no new VMs, since %s", site.explainUnavailable(site.hostNames())))
	}
	if err := d.blindSpots(granted, slices.Concat(planned, running)); err != nil {
		concerns = append(concerns, err)
	}
	return slices.Concat(concerns, d.singlePoints(slices.Concat(planned, running)), d.lackOfSpace(ctx, planned),
		d.migrationProblem(granted, slices.Concat(planned, running)), d.strayCopies(ctx, running))
}

// lackOfSpace is no reason against a pick: on most storages a disk takes only what is written to it.
func (d *Driver) lackOfSpace(ctx context.Context, planned []driver.Machine) []error {
	needed, rows := map[string]int64{}, map[string]resource{}
	for _, request := range planned {
		m := typed(request)
		p, possible, _ := d.replan(ctx, m)
		if !possible {
			continue
		}
		keys := d.storageKeys(p.host, p.storages)
		for i, bytes := range p.diskSizes(m.Settings) {
			needed[keys[i]] += bytes
			rows[keys[i]] = d.memory.site().storages[p.host][p.storages[i]]
		}
	}
	var concerns []error
	for _, key := range slices.Sorted(maps.Keys(needed)) {
		size := rows[key].MaxDisk.int()
		if free := size - rows[key].UsedDisk.int(); size > 0 && needed[key] > free {
			concerns = append(concerns, driver.Errorf(driver.NoCapacity,
				"the new disks can grow to %d GiB, and the storage %s has %d GiB free: free some space, ask for smaller disks, or name another storage in spec.storage", needed[key]/gibibyte, key, free/gibibyte))
		}
	}
	return concerns
}

// diskSizes lines up with the plan's storages.
func (p plan) diskSizes(s Settings) []int64 {
	var sizes []int64
	for _, disk := range p.source.config.drives(drive.isDisk) {
		if boot := s.Disks.BootVolume; boot != nil && boot.Disk == disk.slot {
			disk.bytes = int64(boot.SizeGB) * gibibyte
		}
		sizes = append(sizes, disk.bytes)
	}
	for _, disk := range s.Disks.AdditionalVolumes {
		sizes = append(sizes, int64(disk.SizeGB)*gibibyte)
	}
	return sizes
}
