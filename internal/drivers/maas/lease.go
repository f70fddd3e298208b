package maas

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Whenever a host renews its DHCP lease, MAAS takes the leased address out of every record in its
// default domain, and deletes a record that is then empty. No way of writing the record avoids that.

// leasesMainAddress reports whether the address that would go into a DNS record is a lease.
func (h host) leasesMainAddress(subnets []string) bool {
	var all, main []link
	for _, n := range h.Interfaces {
		for _, l := range n.Links {
			if l.Mode == modeLinkUp {
				continue
			}
			all = append(all, l)
			if (len(subnets) > 0 && l.isOn(subnets[0])) || (len(subnets) == 0 && h.restsOnBootInterface(n, len(h.Interfaces))) {
				main = append(main, l)
			}
		}
	}
	if len(main) == 0 {
		main = all
	}
	// IPv4 comes first.
	isIPv4 := func(l link) bool { return !strings.Contains(l.Subnet.CIDR, ":") }
	hasIPv4 := slices.ContainsFunc(main, isIPv4)
	return slices.ContainsFunc(main, func(l link) bool { return l.Mode == modeDHCP && isIPv4(l) == hasIPv4 })
}

// mainSubnets returns the subnets that a machine names or, without any, the record's if the host is on it.
func (h host) mainSubnets(named []string, record []netip.Prefix) []string {
	if i := slices.IndexFunc(record, func(link netip.Prefix) bool { return h.hasLinkOn(link.String()) }); i >= 0 && len(named) == 0 {
		return []string{record[i].Masked().String()}
	}
	return named
}

func (h host) hasLease() bool { return h.hasLink(func(l link) bool { return l.Mode == modeDHCP }) }

// needsFixedAddress reports whether a machine's address will go into a record that drops leases, and
// where that record leads now.
func (d *Driver) needsFixedAddress(ctx context.Context, m machine) (bool, []netip.Prefix, error) {
	d.mu.Lock()
	endpoint := m.ControlPlaneHost
	if endpoint == "" {
		endpoint = d.madeUpEndpoints[m.ClusterName]
	}
	d.mu.Unlock()
	// Only an admin's key keeps a record.
	if !m.ControlPlane || !d.user().IsAdmin {
		return false, nil, nil
	}
	if drops, err := d.dropsLeases(ctx, endpoint); err != nil || !drops {
		return false, nil, err
	}
	record, err := d.findRecord(ctx, endpoint)
	if err != nil || record == nil {
		return true, nil, driver.Settled(err)
	}
	// A host's own name, an alias and a record for a load balancer are not ours to keep.
	reserved := slices.ContainsFunc(record.Addresses, func(a recordAddress) bool { return a.Type == addressReserved })
	return record.ID >= 0 && len(record.Others) == 0 && !reserved, record.links(), nil
}

func (d *Driver) dropsLeases(ctx context.Context, name string) (bool, error) {
	_, wanted := splitName(name)
	domains, err := d.catalog.domains.Get(ctx)
	return slices.ContainsFunc(domains, func(d domain) bool { return d.IsDefault && strings.EqualFold(d.Name, wanted) }), driver.Settled(err)
}

// leaseWarning is for members that the pick could not keep out: adopted ones, and older ones.
func (d *Driver) leaseWarning(ctx context.Context, name string, r dnsResource) string {
	var leased []string
	for _, address := range r.Addresses {
		if _, err := netip.ParseAddr(address.IP); err == nil && address.Type == addressLeased {
			leased = append(leased, address.IP)
		}
	}
	if len(leased) == 0 {
		return ""
	}
	if drops, err := d.dropsLeases(ctx, name); err == nil && !drops {
		return ""
	}
	return fmt.Sprintf("MAAS drops the DHCP addresses %s from the DNS record at each lease renewal, and Nodeyard puts them back within seconds: "+
		"replace these control-plane machines; their replacements get hosts with automatic or static addresses", driver.Enumerate(leased))
}
