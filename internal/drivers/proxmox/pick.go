package proxmox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Pick implements driver.Driver.
func (d *Driver) Pick(ctx context.Context, request driver.Machine, fleet driver.Fleet) (driver.Choice, error) {
	m := typed(request)
	pl, err := d.newPlanner(ctx, m.Settings)
	if err != nil {
		return driver.Choice{}, err
	}
	if err := cmp.Or(d.requireQuorumPrivilege(pl.granted), pl.checkTags(ctx)); err != nil {
		return driver.Choice{}, err
	}
	hosts, err := openHosts(m, pl.site, fleet)
	if err != nil {
		return driver.Choice{}, err
	}
	if hosts, err = pl.withMappedDevices(ctx, hosts); err != nil {
		return driver.Choice{}, err
	}
	m.Claim.ID = strconv.FormatInt(m.Settings.vmIDs().Start, 10)
	plans, err := d.plans(ctx, pl, m, hosts)
	if err != nil {
		return driver.Choice{}, err
	}
	var chosen candidate
	candidates, err := withRoom(pl, plans, fleet.Peers)
	if err == nil {
		chosen, err = d.chooseHost(ctx, pl, candidates, fleet.Peers, func(left []candidate) []candidate { return shortlist(m, pl.site, fleet, left) })
	}
	if driver.Is(err, driver.NoCapacity) {
		// A rollout that deletes first makes room, and only then would learn of this.
		if wrong := cmp.Or(d.checkGuest(ctx, m, plans[0].host), d.checkCPUType(ctx, m.Settings, plans[0])); driver.Is(wrong, driver.Misconfigured) {
			return driver.Choice{}, wrong
		}
	}
	if err != nil {
		return driver.Choice{}, err
	}
	if err := d.checkGuest(ctx, m, chosen.host); err != nil {
		return driver.Choice{}, err
	}
	id, err := d.pickVMID(ctx, pl, fleet)
	return driver.Choice{ID: id, Host: chosen.host, MemoryMiB: chosen.memoryMiB(m.Settings), CPUs: m.Settings.cpus(chosen.source.config), Devices: chosen.devices(m.Settings)}, err
}

// chooseHost asks only the best candidate what it has, and the next if that one will not do.
func (d *Driver) chooseHost(ctx context.Context, pl planner, candidates []candidate, peers []driver.Peer, shortlist func([]candidate) []candidate) (candidate, error) {
	failures, shortages, wanted := map[string]error{}, map[string]*shortage{}, pl.settings.pciUses(candidates[0].source.config)
	for len(candidates) > 0 {
		chosen := d.selector(pl.settings.placement()).choose(shortlist(candidates))
		var lack *shortage
		err := cmp.Or(pl.checkHost(ctx, chosen.plan), d.checkCPUType(ctx, pl.settings, chosen.plan))
		if err == nil {
			lack, err = d.lackOfDevices(ctx, pl, chosen.plan, peers)
		}
		switch {
		case err != nil:
			failures[chosen.host] = err
		case lack != nil:
			shortages[chosen.host] = lack
		default:
			return chosen, nil
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.host == chosen.host })
	}
	// The error of the first host by name, so that the message is the same each time.
	var first error
	for _, host := range slices.Sorted(maps.Keys(failures)) {
		first = cmp.Or(first, failures[host])
	}
	// A host that can never take the VM must not hide that the others will, once a device is free.
	if len(shortages) > 0 && !driver.Is(first, driver.Transient) {
		return candidate{}, shortageError(shortages, wanted)
	}
	return candidate{}, first
}

func (d *Driver) newPlanner(ctx context.Context, s Settings) (planner, error) {
	pl := planner{settings: s, site: d.memory.site(), catalog: d.catalog}
	var err error
	if pl.granted, err = d.catalog.permissions.Get(ctx); err != nil {
		return pl, err
	}
	pl.sources, err = d.findSources(ctx, s, pl.site)
	return pl, err
}

// allowedHosts returns the hosts that the machine may have, and that take VMs now.
func allowedHosts(m machine, site *site) ([]string, error) { return openHosts(m, site, driver.Fleet{}) }

// openHosts is allowedHosts for one who knows of other machines, and of maintenance.
func openHosts(m machine, site *site, fleet driver.Fleet) ([]string, error) {
	hosts, narrowed, err := permittedHosts(m, site)
	if err != nil {
		return nil, err
	}
	isOpen := func(host string) bool { return site.takesVMs(host) && !fleet.Closed(host) }
	// Where there are zones, a host outside them is in no failure domain.
	anyDomain := hosts
	if !narrowed {
		anyDomain = driver.Prefer(hosts, func(host string) bool { return m.Settings.zoneOf(host).Zone != "" })
	}
	domain := append([]string{m.FailureDomain}, m.Settings.zoneNamed(m.FailureDomain).Nodes...)
	switch inDomain := within(hosts, domain); {
	case m.Spread:
		hosts = anyDomain
	case m.FailureDomain == "":
	// Nothing but its deletion would give the Machine another domain.
	case slices.ContainsFunc(domain, fleet.Closed) && !slices.ContainsFunc(inDomain, isOpen):
		hosts = anyDomain
	case len(inDomain) > 0:
		hosts = withBetterHosts(m, site, fleet, inDomain, anyDomain)
	case !narrowed:
		return nil, driver.Errorf(driver.Misconfigured,
			"the Machine's failure domain %q contains none of the allowed hosts, which are %s: correct the failure domain or allowedNodes", m.FailureDomain, driver.Enumerate(hosts))
	}
	if !slices.ContainsFunc(hosts, isOpen) {
		return nil, noOpenHost(site, fleet.ClosedHosts, hosts)
	}
	return driver.Prefer(hosts, isOpen), nil
}

// permittedHosts goes by the settings alone. narrowed is true for a member of a control plane that spreads over all of
// the cluster's domains, and cannot know that its machines allow fewer.
func permittedHosts(m machine, site *site) (hosts []string, narrowed bool, err error) {
	s := m.Settings
	zone, err := s.askedZone()
	if err != nil {
		return nil, false, err
	}
	if hosts = within(within(site.hostNames(), s.allowedHosts()), zone.Nodes); len(hosts) == 0 {
		return nil, false, driver.Errorf(driver.Misconfigured, "allowedNodes and network.zone exclude all of Proxmox's hosts, which are %s: correct those fields", driver.Enumerate(site.hostNames()))
	}
	return hosts, m.ControlPlane && (len(s.AllowedNodes) > 0 || len(zone.Nodes) > 0), nil
}

// within takes an empty list to allow all.
func within(hosts, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return len(allowed) > 0 && !slices.Contains(allowed, host) })
}

func noOpenHost(site *site, closed driver.ClosedHosts, hosts []string) error {
	others := slices.DeleteFunc(slices.Clone(hosts), closed.Closed)
	if len(others) == 0 {
		return driver.Errorf(driver.NoCapacity, "every allowed host is closed for maintenance (%s): allow other hosts", driver.Enumerate(hosts))
	}
	return driver.Errorf(driver.NoCapacity, "none of the allowed hosts accepts new VMs, because %s, or allow other hosts", site.explainUnavailable(others))
}

// plans returns a plan for each host that has one or, if none has, why the first has not.
func (d *Driver) plans(ctx context.Context, pl planner, m machine, hosts []string) ([]plan, error) {
	var plans []plan
	var first error
	for _, host := range hosts {
		p, err := pl.plan(ctx, host)
		if err == nil {
			err = cmp.Or(d.requirePrivileges(pl.granted, m, p), pl.checkPool(), pl.checkSpace(p))
		}
		if err == nil {
			plans = append(plans, p)
		}
		first = cmp.Or(first, err)
	}
	if len(plans) == 0 {
		return nil, first
	}
	return plans, nil
}

func withRoom(pl planner, plans []plan, peers []driver.Peer) ([]candidate, error) {
	const whole = 100
	percent, loads := pl.settings.memoryPercent(), loads(pl.site, peers, pl.granted.seeEveryGuest())
	var candidates []candidate
	for _, p := range plans {
		total := pl.site.hosts[p.host].MaxMemory.int() / mebibyte
		if total == 0 && percent > 0 {
			return nil, driver.Errorf(driver.Misconfigured,
				"Proxmox does not show the memory of %s: give the token Sys.Audit on /nodes, or set schedulerHints.memoryAdjustment to 0", p.host)
		}
		c := candidate{plan: p, freeMiB: total*cmp.Or(percent, whole)/whole - loads[p.host].memoryMiB, siblings: loads[p.host].siblings}
		if percent == 0 || c.freeMiB >= p.memoryMiB(pl.settings) {
			candidates = append(candidates, pl.weigh(c, loads[p.host]))
		}
	}
	if len(candidates) > 0 {
		return candidates, nil
	}
	hosts := make([]string, len(plans))
	for i, p := range plans {
		hosts[i] = p.host
	}
	return nil, driver.Errorf(driver.NoCapacity,
		"no host has %d MiB of memory left to allocate (%s, at %d%% of their memory): free some memory, ask for less, or overcommit with schedulerHints.memoryAdjustment",
		plans[0].memoryMiB(pl.settings), driver.Enumerate(hosts), percent)
}
