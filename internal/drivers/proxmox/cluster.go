package proxmox

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// maxFailureDomains is Cluster API's limit.
const maxFailureDomains = 100

// FailureDomains implements driver.FailureDomainLister: the zones that have hosts or, if none has,
// the hosts. One without an allowed host that is open to VMs is left out, so that no machine is sent there.
func (d *Driver) FailureDomains(_ context.Context, c driver.Cluster) ([]string, error) {
	settings, site := clusterSettings(c), d.memory.site()
	known := slices.DeleteFunc(site.hostNames(), func(host string) bool {
		return len(settings.AllowedNodes) > 0 && !slices.Contains(settings.AllowedNodes, host)
	})
	// A single unknown name is no error: that host may have been removed for good.
	if len(known) == 0 {
		return nil, driver.Errorf(driver.Misconfigured, "spec.allowedNodes names none of Proxmox's hosts, which are %s: correct it", driver.Enumerate(site.hostNames()))
	}
	isOpen := func(host string) bool { return site.takesVMs(host) && !c.Closed(host) }
	var zones []string
	zoned, zonesKnown := false, false
	for _, zone := range settings.Zones {
		hosts := slices.DeleteFunc(slices.Clone(zone.Nodes), func(host string) bool { return !slices.Contains(known, host) })
		zoned, zonesKnown = zoned || len(zone.Nodes) > 0, zonesKnown || len(hosts) > 0
		if slices.ContainsFunc(hosts, isOpen) {
			zones = append(zones, zone.Zone)
		}
	}
	switch {
	case zoned && !zonesKnown:
		return nil, driver.Errorf(driver.Misconfigured, "spec.zoneConfig names none of the allowed hosts, which are %s: correct it", driver.Enumerate(known))
	case zoned:
		return slices.Sorted(slices.Values(zones)), nil
	}
	hosts := slices.DeleteFunc(known, func(host string) bool { return !isOpen(host) })
	return hosts[:min(len(hosts), maxFailureDomains)], nil
}

func clusterSettings(c driver.Cluster) infrav1.ProxmoxClusterSettings {
	return driver.WithClusterSettings[infrav1.ProxmoxClusterSettings](c).Settings
}

func planEndpoint(c driver.Cluster) driver.EndpointPlan {
	settings := clusterSettings(c)
	plan := driver.EndpointPlan{FromControlPlane: settings.ExternalManagedControlPlane}
	network := network{ProxmoxNetworkDefaults: settings.ProxmoxNetworkDefaults}
	if plan.Range = network.addressRange(ipv4); plan.Range == nil {
		plan.Range = network.addressRange(ipv6)
	}
	return plan
}
