package maas

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// pickInZone obeys the request's failure domain. MAAS is never left to choose: it cannot be told to avoid
// a host, and when nothing matches it composes a virtual machine.
func (d *Driver) pickInZone(ctx context.Context, request driver.Machine, fleet driver.Fleet) (driver.Choice, error) {
	m := typed(request)
	image, err := d.checkSettings(ctx, m)
	if err != nil {
		return driver.Choice{}, err
	}
	if err := d.checkBeyondPick(ctx, m); err != nil {
		return driver.Choice{}, err
	}
	// Better now than at the first upgrade, when there is data to lose.
	if reusesHost(m) {
		if err := d.requirePlainRelease(ctx, driver.Misconfigured); err != nil {
			return driver.Choice{}, err
		}
	}
	families, wanted, err := d.familiesFor(ctx, m, image, fleet)
	if err != nil {
		return driver.Choice{}, err
	}
	candidates, err := d.readyHosts(ctx, m)
	if err != nil {
		return driver.Choice{}, err
	}
	candidates = slices.DeleteFunc(candidates, func(h host) bool { return h.Locked || fleet.Held(h.SystemID) })
	if candidates, err = thatMeet(append(needs(m, image), wanted...), candidates); err != nil {
		return driver.Choice{}, d.withErasures(err)
	}
	if candidates, err = d.thatCanWork(ctx, m, candidates); err != nil {
		return driver.Choice{}, d.withErasures(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	chosen := slices.MinFunc(families.keepCommonest(candidates), d.prefer)
	d.families[chosen.SystemID] = chosen.family()
	return driver.Choice{ID: chosen.SystemID, DefaultErase: string(defaultErase(m, chosen)), Subnets: chosen.subnets()}, nil
}

// thatMeet fails if no host meets all needs, and names the one at which the last hosts dropped out.
func thatMeet(all []need, hosts []host) ([]host, error) {
	var met []string
	for _, need := range all {
		if need.listed {
			met = append(met, need.text)
			hosts = slices.DeleteFunc(hosts, func(h host) bool { return !need.metBy(h) })
		}
	}
	free := len(hosts)
	for _, need := range all {
		left := len(hosts)
		if hosts = slices.DeleteFunc(hosts, func(h host) bool { return !need.metBy(h) }); len(hosts) == 0 {
			return nil, noHost(free, left, met, need.text)
		}
		if len(hosts) < left {
			met = append(met, need.text)
		}
	}
	return hosts, nil
}

// thatCanWork passes over the hosts that fit, and would still fail. If that is all, it says why for each.
func (d *Driver) thatCanWork(ctx context.Context, m machine, hosts []host) (usable []host, err error) {
	var record []netip.Prefix
	leases := func(h host) bool { return h.leasesMainAddress(h.mainSubnets(m.Settings.Subnets, record)) }
	fixedAddress := false
	if m.ControlPlane && slices.ContainsFunc(hosts, host.hasLease) {
		if fixedAddress, record, err = d.needsFixedAddress(ctx, m); err != nil {
			return nil, err
		}
	}
	var passedOver []string
	remedy := "add a host, or fix one of those"
	for _, h := range hosts {
		defect := h.defect(m.Settings)
		switch {
		case defect != "":
		case h.bmcFails():
			defect = bmcSilent
		case reusesHost(m) && h.wouldWipe(m.Settings) != "":
			defect, remedy = h.wouldWipe(m.Settings), "for hostReuse, "+h.hideRemedy()
		case fixedAddress && leases(h):
			defect = "its address comes from DHCP, and MAAS would drop it from the control plane's DNS record"
		default:
			usable = append(usable, h)
			continue
		}
		passedOver = append(passedOver, fmt.Sprintf("%s (%s)", h.Hostname, defect))
	}
	if len(usable) == 0 {
		return nil, driver.Errorf(driver.NoCapacity, "every free host that fits was skipped, namely %s: %s", driver.Enumerate(passedOver), remedy)
	}
	return usable, nil
}

// defect says what in a host's configuration keeps it from being used, or returns "".
func (h host) defect(s infrav1.MaasMachineSettings) string {
	switch {
	case h.PowerType == "":
		return "it has no power type"
	case !h.hasBMC():
		return "its power type is Manual"
	case !s.DeployInMemory && h.diskless():
		// MAAS would run it from memory without a word.
		return "it has no disk"
	case !h.hasLink(func(link) bool { return true }):
		return "it has no network link"
	default:
		return ""
	}
}

// prefer orders hosts as MAAS does, smallest first, but puts those that just failed last.
func (d *Driver) prefer(a, b host) int {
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
func (d *Driver) checkSettings(ctx context.Context, m machine) (image, error) {
	settings := m.Settings
	if settings.Image == "" {
		return image{}, driver.Errorf(driver.Misconfigured, "the spec names no image: unless a ClusterClass patches one in, set image")
	}
	if m.FailureDomain != "" && settings.FailureDomain != "" && m.FailureDomain != settings.FailureDomain {
		return image{}, driver.Errorf(driver.Misconfigured,
			"spec.failureDomain is %q, but the Machine's is %q: remove one of them", settings.FailureDomain, m.FailureDomain)
	}
	if settings.DeployInMemory {
		version, err := d.catalog.version.Get(ctx)
		if err != nil {
			return image{}, err
		}
		if version.before(v35) {
			return image{}, driver.Errorf(driver.Misconfigured, "spec.deployInMemory needs MAAS 3.5 or later, and this is %s: upgrade MAAS, or deploy to disk", version)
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
	if err := d.checkNotTags(ctx, settings); err != nil {
		return image{}, err
	}
	return d.catalog.image(ctx, settings)
}

// checkNotTags is stricter than MAAS, for which a misspelt tag excludes no host.
func (d *Driver) checkNotTags(ctx context.Context, s infrav1.MaasMachineSettings) error {
	for _, tag := range s.NotTags {
		if tag != "" && slices.Contains(s.Tags, tag) {
			return driver.Errorf(driver.Misconfigured, "tag %q is in both spec.tags and spec.notTags, so no host can fit: remove it from one of them", tag)
		}
	}
	return require(ctx, d.catalog.tags, "tag", "spec.notTags", s.NotTags...)
}

// checkBeyondPick finds what would stop a machine only at its deployment or its release.
func (d *Driver) checkBeyondPick(ctx context.Context, m machine) error {
	if _, err := userData(ctx, m); err != nil || statedErase(m) == "" {
		return err
	}
	if weakens, err := d.siteWeakens(ctx, statedErase(m)); err != nil || !weakens {
		return err
	}
	return weakerThanStated(statedErase(m))
}

// zone is the one that the host must be in. A machine that is spread keeps the host that its pick chose.
func zone(m machine) string {
	if m.Spread {
		return m.Settings.FailureDomain
	}
	return cmp.Or(m.FailureDomain, m.Settings.FailureDomain)
}

type need struct {
	text  string
	metBy func(host) bool
	// listed is true if readyFilter asks for it, so that hosts without it are never seen.
	listed bool
}

func needs(m machine, image image) []need {
	s := m.Settings
	var all []need
	listed := true
	add := func(given bool, text string, metBy func(host) bool) {
		if given {
			all = append(all, need{text, metBy, listed})
		}
	}
	add(s.SystemID != "", "system ID "+s.SystemID, func(h host) bool { return h.SystemID == s.SystemID })
	add(s.ResourcePool != "", "resource pool "+s.ResourcePool, func(h host) bool { return h.Pool.Name == s.ResourcePool })
	add(zone(m) != "", "zone "+zone(m), func(h host) bool { return h.Zone.Name == zone(m) })
	for _, tag := range s.Tags {
		add(tag != "", "tag "+tag, func(h host) bool { return slices.Contains(h.Tags, tag) })
	}
	listed = false
	add(s.Architecture != "", "the architecture "+string(s.Architecture), func(h host) bool { return h.family() == statedFamily(s) })
	for _, tag := range s.NotTags {
		add(tag != "", "a list of tags without "+tag+" (notTags)", func(h host) bool { return !slices.Contains(h.Tags, tag) })
	}
	for _, subnet := range s.Subnets {
		add(true, "a link on "+subnet, func(h host) bool { return h.hasLinkOn(subnet) })
	}
	add(true, fmt.Sprintf("%d CPU cores (minCPU)", s.MinCPU), func(h host) bool { return h.CPUCount >= s.MinCPU })
	add(true, fmt.Sprintf("%d MiB of memory (minMemory)", s.MinMemory), func(h host) bool { return h.MemoryMiB >= s.MinMemory })
	add(true, fmt.Sprintf("a boot disk of %d GB (minDiskSize)", s.MinDiskSize), func(h host) bool { return h.bootDiskGB() >= int64(s.MinDiskSize) })
	add(true, "the architecture of "+image.String(), func(h host) bool { return slices.Contains(image.cpuFamilies, h.family()) })
	add(s.Kernel != "", "a minimum kernel that allows "+s.Kernel, func(h host) bool { return !olderKernel(s.Kernel, h.MinKernel) })
	return all
}

func noHost(free, left int, met []string, lacking string) error {
	const remedy = "release or add a host that fits, or ask for less"
	switch {
	case free == 0 && len(met) > 0:
		return driver.Errorf(driver.NoCapacity, "no free host has %s (a free host is Ready, unlocked and not claimed by another machine): %s", strings.Join(met, " and "), remedy)
	case free == 0:
		return driver.Errorf(driver.NoCapacity, "MAAS has no free host (Ready, unlocked and not claimed by another machine): release or add one")
	case len(met) == 0:
		return driver.Errorf(driver.NoCapacity, "no free host has %s (%d free): %s", lacking, free, remedy)
	default:
		return driver.Errorf(driver.NoCapacity, "no free host with %s has %s (%d of %d free hosts meet the earlier requirements): %s", strings.Join(met, " and "), lacking, left, free, remedy)
	}
}

func (d *Driver) noteDeployment(id string, failed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if failed {
		d.failed[id] = true
	} else {
		delete(d.failed, id)
	}
}
