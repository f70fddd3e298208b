package proxmox

import (
	"context"
	"net/netip"
	"net/url"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Survey is what a token sees of a site, for `nodeyard create cluster`.
type Survey struct {
	// Hosts are those that take new VMs. Unavailable has a sentence for each of the others, such as "pve3 is offline".
	Hosts       []SurveyedHost
	Unavailable []string
	// Addresses has the host of each address that one is known to have.
	Addresses map[netip.Addr]string
	Pools     []string
}

// SurveyedHost is a host that takes new VMs.
type SurveyedHost struct {
	Name string
	// Storages are the enabled ones that take disks.
	Storages map[string]SurveyedStorage
	// Bridges are the bridges and VNets that the token may use.
	Bridges []string
	// Networks are by the name of an interface that has an IPv4 address, such as vmbr0 or vmbr0.20.
	Networks    map[string]SurveyedNetwork
	NameServers []netip.Addr
}

// SurveyedStorage is a storage as one host has it.
type SurveyedStorage struct {
	Type           string
	Shared, Active bool
	FreeBytes      int64
}

// SurveyedNetwork is where an interface leads. It has a gateway only if the host's default route uses it.
type SurveyedNetwork struct {
	Subnet  netip.Prefix
	Gateway netip.Addr
}

type hostStorage struct {
	Name    string `json:"storage"`
	Type    string `json:"type"`
	Enabled scalar `json:"enabled"`
	Active  scalar `json:"active"`
	Shared  scalar `json:"shared"`
	Free    scalar `json:"avail"`
}

type addressedInterface struct {
	Name    string `json:"iface"`
	CIDR    scalar `json:"cidr"`
	Gateway scalar `json:"gateway"`
}

type addressedMember struct {
	Name scalar `json:"name"`
	IP   scalar `json:"ip"`
}

type resolverReply struct {
	First  scalar `json:"dns1"`
	Second scalar `json:"dns2"`
	Third  scalar `json:"dns3"`
}

// Discover reads the site. Identify must have succeeded.
func (d *Driver) Discover(ctx context.Context) (Survey, error) {
	s, err := d.listSite(ctx)
	if err != nil {
		return Survey{}, err
	}
	survey := Survey{Addresses: map[netip.Addr]string{}, Pools: slices.Sorted(slices.Values(s.pools))}
	// This also has the hosts that are down.
	members, err := get[[]addressedMember](ctx, d.client, "/cluster/status", nil)
	if err != nil {
		return Survey{}, err
	}
	for _, member := range members {
		if address, err := netip.ParseAddr(string(member.IP)); err == nil {
			survey.Addresses[address] = string(member.Name)
		}
	}
	for _, name := range s.hostNames() {
		cause, _ := s.unavailable(name)
		if cause != "" {
			survey.Unavailable = append(survey.Unavailable, name+" "+cause)
		}
		if s.offline(name) {
			continue
		}
		// A host that takes no VMs still has its addresses.
		host, err := d.surveyHost(ctx, name, survey.Addresses)
		if cause != "" {
			continue
		} else if err != nil {
			return Survey{}, err
		}
		survey.Hosts = append(survey.Hosts, host)
	}
	return survey, nil
}

func (d *Driver) surveyHost(ctx context.Context, name string, addresses map[netip.Addr]string) (SurveyedHost, error) {
	host := SurveyedHost{Name: name, Storages: map[string]SurveyedStorage{}, Networks: map[string]SurveyedNetwork{}}
	// The cluster's list knows nothing of a storage for some seconds after it was made.
	storages, err := get[[]hostStorage](ctx, d.client, hostPath(name)+"/storage", url.Values{"content": {"images"}})
	if err != nil {
		return host, err
	}
	for _, s := range storages {
		if s.Enabled.bool() {
			host.Storages[s.Name] = SurveyedStorage{s.Type, s.Shared.bool(), s.Active.bool(), s.Free.int()}
		}
	}
	// Only the first list has VNets, and only the second has VLANs.
	bridges, err := get[[]addressedInterface](ctx, d.client, hostPath(name)+"/network", url.Values{"type": {"any_bridge"}})
	if err != nil {
		return host, err
	}
	for _, bridge := range bridges {
		host.Bridges = append(host.Bridges, bridge.Name)
	}
	interfaces, err := get[[]addressedInterface](ctx, d.client, hostPath(name)+"/network", nil)
	if err != nil {
		return host, err
	}
	for _, i := range interfaces {
		if own, err := netip.ParsePrefix(string(i.CIDR)); err == nil && own.Addr().Is4() {
			gateway, _ := netip.ParseAddr(string(i.Gateway))
			host.Networks[i.Name], addresses[own.Addr()] = SurveyedNetwork{own.Masked(), gateway}, name
		}
	}
	resolver, err := get[resolverReply](ctx, d.client, hostPath(name)+"/dns", nil)
	for _, text := range []scalar{resolver.First, resolver.Second, resolver.Third} {
		if address, err := netip.ParseAddr(string(text)); err == nil {
			host.NameServers = append(host.NameServers, address)
		}
	}
	return host, err
}

// MachineNames returns the names of the VMs that the token sees. Nodeyard names each VM after its machine.
// A name is empty while the VM's host reports nothing of it.
func (d *Driver) MachineNames(ctx context.Context) ([]string, error) {
	instances, err := d.List(ctx, driver.Scope{All: true})
	var names []string
	for _, instance := range instances {
		names = append(names, instance.Hostname)
	}
	return names, err
}
