package maas

import (
	"context"
	"net/netip"
)

// Networks implements backend.NetworkReporter.
func (d *Driver) Networks(ctx context.Context, id string) ([]netip.Prefix, error) {
	h, err := get[host](ctx, d.client, hostPath(id), nil)
	if err != nil {
		return nil, err
	}
	var subnets []netip.Prefix
	for _, n := range h.Interfaces {
		for _, l := range n.Links {
			if subnet, err := netip.ParsePrefix(l.Subnet.CIDR); err == nil && l.Mode != modeLinkUp {
				subnets = append(subnets, subnet)
			}
		}
	}
	return subnets, nil
}
