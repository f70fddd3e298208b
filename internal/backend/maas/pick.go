package maas

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// Pick implements backend.MachineDriver. MAAS is never left to choose: it cannot be told to avoid
// a host, and when nothing matches it composes a virtual machine.
func (d *driver) Pick(ctx context.Context, m machine, others backend.Others) (backend.Choice, error) {
	image, err := d.checkSettings(ctx, m)
	if err != nil {
		return backend.Choice{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var candidates []host
	for id, h := range d.free {
		if !h.Locked && !others.Hold(id) {
			candidates = append(candidates, h)
		}
	}
	free := len(candidates)
	var met []string
	for _, need := range needs(m, image) {
		left := len(candidates)
		candidates = slices.DeleteFunc(candidates, func(h host) bool { return !need.metBy(h) })
		if len(candidates) == 0 {
			return backend.Choice{}, noHost(free, left, met, need.text)
		}
		if len(candidates) < left {
			met = append(met, need.text)
		}
	}
	return backend.Choice{ID: slices.MinFunc(candidates, d.prefer).SystemID}, nil
}

// prefer orders hosts as MAAS does, smallest first, but puts those that just failed last.
func (d *driver) prefer(a, b host) int {
	cost := func(h host) float64 {
		const failurePenalty = 1e9
		if d.failed[h.SystemID] {
			return h.size() + failurePenalty
		}
		return h.size()
	}
	return cmp.Or(cmp.Compare(cost(a), cost(b)), cmp.Compare(a.SystemID, b.SystemID))
}

// checkSettings tells a misspelt name, which waiting will not mend, from a lack of hosts.
func (d *driver) checkSettings(ctx context.Context, m machine) (image, error) {
	settings := m.Settings
	if m.FailureDomain != "" && settings.FailureDomain != "" && m.FailureDomain != settings.FailureDomain {
		return image{}, backend.Errorf(backend.Misconfigured,
			"spec.failureDomain is %q, but the Machine's is %q: remove one of them", settings.FailureDomain, m.FailureDomain)
	}
	if settings.DeployInMemory {
		version, err := d.catalog.version.Get(ctx)
		if err != nil {
			return image{}, err
		}
		if version.before(3, 5) {
			return image{}, backend.Errorf(backend.Misconfigured, "spec.deployInMemory needs MAAS 3.5 or later, and this is %s: upgrade MAAS, or deploy to disk", version)
		}
	}
	if err := require(ctx, d.catalog.zones, "zone", "failureDomain", zone(m)); err != nil {
		return image{}, err
	}
	if err := require(ctx, d.catalog.pools, "resource pool", "spec.resourcePool", settings.ResourcePool); err != nil {
		return image{}, err
	}
	if err := require(ctx, d.catalog.tags, "tag", "spec.tags", settings.Tags...); err != nil {
		return image{}, err
	}
	return d.catalog.image(ctx, settings.Image)
}

func zone(m machine) string { return cmp.Or(m.FailureDomain, m.Settings.FailureDomain) }

type need struct {
	text  string
	metBy func(host) bool
}

func needs(m machine, image image) []need {
	s := m.Settings
	var all []need
	add := func(given bool, text string, metBy func(host) bool) {
		if given {
			all = append(all, need{text, metBy})
		}
	}
	add(s.SystemID != "", "system ID "+s.SystemID, func(h host) bool { return h.SystemID == s.SystemID })
	add(s.ResourcePool != "", "resource pool "+s.ResourcePool, func(h host) bool { return h.Pool.Name == s.ResourcePool })
	add(zone(m) != "", "zone "+zone(m), func(h host) bool { return h.Zone.Name == zone(m) })
	for _, tag := range s.Tags {
		add(tag != "", "tag "+tag, func(h host) bool { return slices.Contains(h.Tags, tag) })
	}
	for _, subnet := range s.Subnets {
		add(true, "a link on "+subnet, func(h host) bool { return h.hasLinkOn(subnet) })
	}
	add(true, fmt.Sprintf("%d CPU cores (minCPU)", s.MinCPU), func(h host) bool { return h.CPUCount >= s.MinCPU })
	add(true, fmt.Sprintf("%d MiB of memory (minMemory)", s.MinMemory), func(h host) bool { return h.MemoryMiB >= s.MinMemory })
	add(true, fmt.Sprintf("a boot disk of %d GB (minDiskSize)", s.MinDiskSize), func(h host) bool { return h.bootDiskGB() >= int64(s.MinDiskSize) })
	add(true, "the architecture of image "+image.name, func(h host) bool { return slices.Contains(image.cpuFamilies, cpuFamily(h.Architecture)) })
	return all
}

func noHost(free, left int, met []string, lacking string) error {
	const remedy = "release or add a host that fits, or ask for less"
	switch {
	case free == 0:
		return backend.Errorf(backend.NoCapacity, "MAAS has no free host (Ready, unlocked and not claimed by another machine): release or add one")
	case len(met) == 0:
		return backend.Errorf(backend.NoCapacity, "no free host has %s (%d free): %s", lacking, free, remedy)
	default:
		return backend.Errorf(backend.NoCapacity, "no free host with %s has %s (%d of %d free come this far): %s", strings.Join(met, " and "), lacking, left, free, remedy)
	}
}

// noteTaken keeps a host from being picked again before the next survey.
func (d *driver) noteTaken(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.free, id)
}

func (d *driver) noteDeployment(id string, failed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if failed {
		d.failed[id] = true
	} else {
		delete(d.failed, id)
	}
}
