package proxmox

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Settings are a machine's own, and those of its ProxmoxCluster. The latter are zero if it has none.
type Settings struct {
	infrav1.ProxmoxMachineSettings
	Cluster infrav1.ProxmoxClusterSettings
	// image is the one that ImageRef names.
	image driver.Image
}

// settingsOf takes a cluster that may be nil.
func settingsOf(machine *infrav1.ProxmoxMachine, cluster *infrav1.ProxmoxCluster) Settings {
	settings := Settings{ProxmoxMachineSettings: machine.Spec.ProxmoxMachineSettings}
	if cluster != nil {
		settings.Cluster = cluster.Spec.ProxmoxClusterSettings
	}
	return settings
}

func (s Settings) full() bool { return ptr.Deref(s.Full, true) }

// sockets, cpus and memoryMiB are those of a VM that is made from a configuration.
func (s Settings) sockets(from config) int64 {
	return cmp.Or(int64(s.NumSockets), from["sockets"].int(), 1)
}

func (s Settings) cpus(from config) int64 {
	return s.sockets(from) * cmp.Or(int64(s.NumCores), from["cores"].int(), 1)
}

func (s Settings) memoryMiB(from config) int64 { return cmp.Or(int64(s.MemoryMiB), from.memoryMiB()) }

func (s Settings) allowedHosts() []string {
	if len(s.AllowedNodes) > 0 {
		return s.AllowedNodes
	}
	return s.Cluster.AllowedNodes
}

func (s Settings) placement() infrav1.ProxmoxPlacement {
	return cmp.Or(s.SchedulerHints.Placement, s.Cluster.SchedulerHints.Placement)
}

// memoryPercent is zero if memory is not to be checked.
func (s Settings) memoryPercent() int64 {
	const whole = 100
	return ptr.Deref(cmp.Or(s.SchedulerHints.MemoryAdjustment, s.Cluster.SchedulerHints.MemoryAdjustment), whole)
}

// zoneWhere returns the first zone that matches, or the zero one.
func (s Settings) zoneWhere(matches func(infrav1.ProxmoxZone) bool) infrav1.ProxmoxZone {
	if i := slices.IndexFunc(s.Cluster.Zones, matches); i >= 0 {
		return s.Cluster.Zones[i]
	}
	return infrav1.ProxmoxZone{}
}

func (s Settings) zoneNamed(name string) infrav1.ProxmoxZone {
	return s.zoneWhere(func(z infrav1.ProxmoxZone) bool { return z.Zone == name })
}

func (s Settings) zoneOf(host string) infrav1.ProxmoxZone {
	return s.zoneWhere(func(z infrav1.ProxmoxZone) bool { return slices.Contains(z.Nodes, host) })
}

func (s Settings) failureDomainOf(host string) string { return cmp.Or(s.zoneOf(host).Zone, host) }

// askedZone returns the zone that network.zone names. IONOS's provider calls none "default".
func (s Settings) askedZone() (infrav1.ProxmoxZone, error) {
	zone := s.zoneNamed(s.Network.Zone)
	if zone.Zone != s.Network.Zone && s.Network.Zone != "default" {
		return zone, driver.Errorf(driver.Misconfigured, "spec.network.zone is %q, and the ProxmoxCluster's zoneConfig has no such zone: correct one of them", s.Network.Zone)
	}
	return zone, nil
}

func describe(m driver.Machine, instance driver.Instance) driver.Instance {
	settings := typed(m).Settings
	instance.Addresses = settings.mainFirst(instance.Addresses, m.Claim.Addresses)
	instance.Zone = settings.failureDomainOf(instance.Host)
	instance.Region, instance.RegionIsDefault = cmp.Or(settings.Cluster.Region, instance.Region), settings.Cluster.Region == ""
	return instance
}
