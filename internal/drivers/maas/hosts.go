package maas

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

var _ driver.HostLister = &Driver{}

// freeHosts is the Ready hosts of the whole site, for reports. A pick has its own, narrower lists.
type freeHosts struct {
	mu     sync.Mutex
	hosts  map[string]host
	readAt time.Time
	// taken are the hosts that were this user's when they were last reported on. One that no longer is may be free again.
	taken map[string]bool
}

// Hosts implements driver.HostLister. The witness is the host's BMC. Other users' hosts show only by name, and only to an admin.
func (d *Driver) Hosts(ctx context.Context, query driver.HostQuery) ([]driver.Host, error) {
	var found map[string]host
	var err error
	switch {
	case len(query.Names) > 0:
		found, err = d.hostsNamed(ctx, query.Names)
	case query.Free:
		err = d.renewFree(ctx, query.MaxAge)
		found = d.knownHosts()
	default:
		found = d.ownHosts()
	}
	if err != nil {
		return nil, driver.Settled(err)
	}
	hosts := make([]driver.Host, 0, len(found))
	for _, h := range found {
		if query.Prove {
			if h.PowerState, err = d.provePower(ctx, h); err != nil {
				return nil, err
			}
		}
		shown := h.describeHost()
		shown.Proven = query.Prove && (shown.Silent || shown.Liveness != driver.HostUnknown)
		hosts = append(hosts, shown)
	}
	slices.SortFunc(hosts, func(a, b driver.Host) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return hosts, nil
}

// provePower leaves a host unknown whose BMC only its owner may ask.
func (d *Driver) provePower(ctx context.Context, h host) (string, error) {
	if !h.hasBMC() || (h.Owner != d.user().Name && !d.user().IsAdmin) {
		return "", nil
	}
	return d.queryPower(ctx, h)
}

// hostsNamed asks twice, since MAAS would want a host to match both filters.
func (d *Driver) hostsNamed(ctx context.Context, names []string) (map[string]host, error) {
	found := map[string]host{}
	for _, key := range []string{"hostname", "id"} {
		for part := range slices.Chunk(names, idsPerRequest) {
			listed, err := get[[]host](ctx, d.client, "machines/", url.Values{key: part})
			if err != nil {
				return nil, err
			}
			for _, h := range listed {
				if slices.Contains(names, h.Hostname) || slices.Contains(names, h.SystemID) {
					found[h.SystemID] = h
				}
			}
		}
	}
	return found, nil
}

func (d *Driver) ownHosts() map[string]host {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.own)
}

// knownHosts are this user's, and those that were free when renewFree last read them.
func (d *Driver) knownHosts() map[string]host {
	own := d.ownHosts()
	d.free.mu.Lock()
	defer d.free.mu.Unlock()
	all := map[string]host{}
	maps.Copy(all, d.free.hosts)
	maps.Copy(all, own)
	return all
}

// renewFree reads all Ready hosts once in maxAge, and between that only those that this user has given back.
func (d *Driver) renewFree(ctx context.Context, maxAge time.Duration) error {
	own, f := d.ownHosts(), &d.free
	f.mu.Lock()
	defer f.mu.Unlock()
	filters, whole := []url.Values{{"status": {"ready"}}}, time.Since(f.readAt) >= maxAge
	if !whole {
		filters = nil
		released := slices.DeleteFunc(slices.Sorted(maps.Keys(f.taken)), func(id string) bool { return own[id].SystemID != "" })
		for ids := range slices.Chunk(released, idsPerRequest) {
			filters = append(filters, url.Values{"status": {"ready"}, "id": ids})
		}
	}
	ready := map[string]host{}
	for _, filter := range filters {
		listed, err := get[[]host](ctx, d.client, "machines/", filter)
		if err != nil {
			return err
		}
		for _, h := range listed {
			if h.Status == statusReady {
				ready[h.SystemID] = h
			}
		}
	}
	if whole {
		f.hosts, f.readAt = ready, time.Now()
	}
	maps.Copy(f.hosts, ready)
	f.taken = map[string]bool{}
	for id := range own {
		delete(f.hosts, id)
		f.taken[id] = true
	}
	return nil
}

func (h host) describeHost() driver.Host {
	shown := driver.Host{
		ID: h.SystemID, Name: h.Hostname, Liveness: driver.HostUnknown, Silent: h.bmcFails(), State: h.StatusName, Unavailable: h.unavailable(),
		MemoryMiB: driver.Usage{Total: int64(h.MemoryMiB)}, CPUs: driver.Usage{Total: int64(h.CPUCount)},
		Pool: h.Pool.Name, Zone: h.Zone.Name, Tags: slices.Sorted(slices.Values(h.Tags)),
	}
	switch power := power(h.PowerState); {
	case power == driver.PowerOn:
		shown.Liveness = driver.HostUp
	case power == driver.PowerOff && (h.Status == statusDeployed || h.markedBroken()):
		shown.Liveness = driver.HostDown
	}
	if h.Status == statusReady {
		shown.Free = shown.Unavailable == ""
	} else if h.Owner != "" || h.marks().Mark != "" {
		shown.MemoryMiB.Used, shown.CPUs.Used = shown.MemoryMiB.Total, shown.CPUs.Total
		shown.Guests = []driver.Guest{{ID: h.SystemID, Name: h.Hostname, Power: power(h.PowerState), MemoryMiB: int64(h.MemoryMiB), CPUs: int64(h.CPUCount)}}
	}
	return shown
}

func (h host) unavailable() string {
	switch phase := h.phase(); {
	case phase == driver.Quarantined && h.quarantined():
		return "is quarantined"
	case phase == driver.Quarantined, phase == driver.OutOfService:
		return "is in the state " + h.StatusName
	case phase != driver.Free:
		return ""
	case h.Locked:
		return "is locked"
	case !h.hasBMC(), h.bmcFails():
		return "has no working power control"
	default:
		return ""
	}
}

// Room implements driver.HostLister.
func (d *Driver) Room(ctx context.Context, request driver.Machine, fleet driver.Fleet, maxAge time.Duration) (driver.Room, error) {
	ctx, m := httpkit.AllowStale(ctx, maxAge), typed(request)
	image, err := d.checkSettings(ctx, m)
	if err != nil {
		return driver.Room{}, err
	}
	wanted := needs(m, image)
	if m.Settings.Architecture == "" && m.Settings.SystemID == "" {
		families, err := d.groupFamilies(ctx, fleet.Group)
		if err != nil {
			return driver.Room{}, err
		}
		if len(families) > 0 {
			wanted = append(wanted, families.need("")...)
		}
	}
	hosts := slices.DeleteFunc(slices.Collect(maps.Values(d.knownHosts())), func(h host) bool {
		return h.Locked || slices.ContainsFunc(wanted, func(n need) bool { return !n.metBy(h) })
	})
	// That no host can work is for the caller to say.
	if hosts, err = d.thatCanWork(ctx, m, hosts); err != nil && !driver.Is(err, driver.NoCapacity) {
		return driver.Room{}, err
	}
	d.mu.Lock()
	slices.SortFunc(hosts, d.prefer)
	d.mu.Unlock()
	var room driver.Room
	for _, h := range hosts {
		room.Fits = append(room.Fits, driver.Fit{Host: h.SystemID, FailureDomain: h.Zone.Name})
	}
	return room, nil
}
