package maas

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Pick implements driver.Driver. A machine that is to be spread gets the best zone that has a host for it.
func (d *Driver) Pick(ctx context.Context, request driver.Machine, fleet driver.Fleet) (driver.Choice, error) {
	spread := request.Spread
	// Each try is for one zone.
	request.Spread = false
	if !spread || len(fleet.FailureDomains) == 0 || typed(request).Settings.FailureDomain != "" {
		return d.pickInZone(ctx, request, fleet)
	}
	members, err := d.placesOf(ctx, fleet.Members)
	if err != nil {
		return driver.Choice{}, err
	}
	asked := request.FailureDomain
	var first error
	for zones := slices.Clone(fleet.FailureDomains); len(zones) > 0; {
		best := driver.BestSpread(zones, func(zone string) driver.Place { return driver.Place{FailureDomain: zone} }, members)
		request.FailureDomain = driver.Prefer(best, func(zone string) bool { return zone == asked })[0]
		choice, err := d.pickInZone(ctx, request, fleet)
		if !driver.Is(err, driver.NoCapacity) {
			return choice, err
		}
		first = cmp.Or(first, err)
		zones = slices.DeleteFunc(zones, func(zone string) bool { return zone == request.FailureDomain })
	}
	return driver.Choice{}, first
}

// placesOf asks MAAS, since a claim names no zone. A host that MAAS does not list is in none.
func (d *Driver) placesOf(ctx context.Context, peers []driver.Peer) ([]driver.Place, error) {
	if len(peers) == 0 {
		return nil, nil
	}
	filter := url.Values{}
	for _, peer := range peers {
		filter.Add("id", peer.ID)
	}
	hosts, err := get[[]host](ctx, d.client, "machines/", filter)
	if err != nil {
		return nil, driver.Settled(err)
	}
	zones := map[string]string{}
	for _, h := range hosts {
		zones[h.SystemID] = h.Zone.Name
	}
	places := make([]driver.Place, len(peers))
	for i, peer := range peers {
		places[i].FailureDomain = zones[peer.ID]
	}
	return places, nil
}
