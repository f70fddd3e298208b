package proxmox

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

var _ driver.HostLister = &Driver{}

// Hosts implements driver.HostLister. The witness is a host that has quorum.
func (d *Driver) Hosts(ctx context.Context, query driver.HostQuery) ([]driver.Host, error) {
	ctx = httpkit.AllowStale(ctx, query.MaxAge)
	granted, err := d.catalog.permissions.Get(ctx)
	if err != nil {
		return nil, err
	}
	site, view, err := d.siteFor(ctx, query)
	if err != nil {
		return nil, err
	}
	carried, guests := loads(site, query.Peers, granted.seeEveryGuest()), site.guestsByHost()
	var hosts []driver.Host
	for _, name := range site.hostNames() {
		if len(query.Names) > 0 && !slices.Contains(query.Names, name) {
			continue
		}
		host := site.describeHost(name, carried[name])
		host.Guests, host.HidesGuests = guests[name], !granted.seeEveryGuest()
		// The list was read after the view, so a host may have gone down between the two.
		host.Proven = slices.Contains(view.members, name) && slices.Contains(view.offline, name) == site.offline(name)
		hosts = append(hosts, host)
	}
	if query.Devices {
		err = d.countDevices(ctx, site, hosts, query)
	}
	return hosts, err
}

// siteFor returns the zero view unless the query asks for proof.
func (d *Driver) siteFor(ctx context.Context, query driver.HostQuery) (s *site, view quorumView, err error) {
	switch {
	case query.Prove:
		if view, err = d.client.viewQuorum(ctx); err == nil {
			s, err = view.readSite(ctx)
		}
	case len(query.Names) > 0:
		s, err = d.listSite(ctx)
	default:
		s = d.memory.site()
	}
	return s, view, err
}

func (s *site) describeHost(name string, carried load) driver.Host {
	row := s.hosts[name]
	host := driver.Host{ID: name, Name: name, Hypervisor: true, Liveness: driver.HostUp, State: row.Status}
	host.Unavailable, _ = s.unavailable(name)
	if s.offline(name) {
		host.Liveness = driver.HostDown
	}
	// For five minutes the list goes on showing the last figures of a host that has gone silent.
	if s.online(name) {
		host.MemoryMiB, host.CPUs = usage(carried.memoryMiB, row.MaxMemory.int()/mebibyte), usage(carried.cpus, row.CPUs.int())
	}
	for _, storage := range slices.Sorted(maps.Keys(s.storages[name])) {
		if row := s.storages[name][storage]; s.defines(name, storage, "images") {
			shown := driver.Storage{Name: storage, Shared: row.Shared.bool()}
			if s.online(name) && row.Status == "available" {
				shown.Bytes = usage(row.UsedDisk.int(), row.MaxDisk.int())
			}
			host.Storages = append(host.Storages, shown)
		}
	}
	return host
}

func usage(used, total int64) driver.Usage {
	if total == 0 {
		return driver.Usage{}
	}
	return driver.Usage{Used: used, Total: total}
}

func (s *site) guestsByHost() map[string][]driver.Guest {
	byHost := map[string][]driver.Guest{}
	for id, row := range s.guests {
		guest := driver.Guest{
			ID: id, Name: string(row.Name), Template: row.Template.bool(), Container: row.Type == "lxc",
			Power: power(row.Status), MemoryMiB: row.MaxMemory.int() / mebibyte, CPUs: row.CPUs.int(),
			FailsOver: !slices.Contains([]string{"", "ignored", "disabled", "stopped", "request_stop", "error"}, row.HAState),
		}
		if !s.online(row.Node) {
			guest.Power = driver.PowerUnknown
		}
		byHost[row.Node] = append(byHost[row.Node], guest)
	}
	for _, guests := range byHost {
		slices.SortFunc(guests, func(a, b driver.Guest) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	}
	return byHost
}
