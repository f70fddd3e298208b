package maas

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// readyList is the Ready hosts that match one filter. They are listed only for a pick or a shape,
// since each host costs the region some 35 ms and the reply 27 kB.
type readyList struct {
	// turn is a lock that a caller can stop waiting for. It is held while the list is read.
	turn chan struct{}
	// hosts and expires are guarded by the driver's mutex.
	hosts   map[string]host
	expires time.Time
}

// keepFactor times as long as a list took is how long it is reused. So a large pool keeps one
// worker of the region busy for at most a quarter of the time.
const keepFactor = 3

// readyFilter has the server leave out the hosts of other pools, zones and tags.
func readyFilter(m machine) url.Values {
	filter := url.Values{"status": {"ready"}}
	for key, values := range map[string][]string{
		"id": {m.Settings.SystemID}, "pool": {m.Settings.ResourcePool}, "zone": {zone(m)}, "tags": slices.Sorted(slices.Values(m.Settings.Tags)),
	} {
		for _, value := range values {
			if value != "" {
				filter.Add(key, value)
			}
		}
	}
	return filter
}

// readyHosts may be stale: the host is read again before it is allocated.
func (d *Driver) readyHosts(ctx context.Context, m machine) ([]host, error) {
	filter := readyFilter(m)
	d.mu.Lock()
	list := d.ready[filter.Encode()]
	if list == nil {
		list = &readyList{turn: make(chan struct{}, 1)}
		d.ready[filter.Encode()] = list
	}
	d.mu.Unlock()
	select {
	case list.turn <- struct{}{}:
		defer func() { <-list.turn }()
	case <-ctx.Done():
		return nil, driver.Errorf(driver.Transient, "the request was not sent: %w", ctx.Err())
	}

	d.mu.Lock()
	kept, fresh := slices.Collect(maps.Values(list.hosts)), time.Now().Before(list.expires)
	d.mu.Unlock()
	if fresh {
		return kept, nil
	}
	start := time.Now()
	listed, err := get[[]host](ctx, d.client, "machines/", filter)
	if err != nil {
		return nil, driver.Settled(err)
	}
	listed = slices.DeleteFunc(listed, func(h host) bool { return h.Status != statusReady })
	d.mu.Lock()
	defer d.mu.Unlock()
	list.hosts, list.expires = map[string]host{}, time.Now().Add(max(d.tick, keepFactor*time.Since(start)))
	for _, h := range listed {
		list.hosts[h.SystemID] = h
	}
	return listed, nil
}

// noteTaken keeps a host from being picked again before the next list.
func (d *Driver) noteTaken(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, list := range d.ready {
		delete(list.hosts, id)
	}
}

// forgetStale drops what has expired. It needs the mutex.
func (d *Driver) forgetStale() {
	maps.DeleteFunc(d.ready, func(_ string, list *readyList) bool { return len(list.turn) == 0 && time.Now().After(list.expires) })
	maps.DeleteFunc(d.retried, func(_ string, at time.Time) bool { return time.Since(at) > retryInterval })
	maps.DeleteFunc(d.erasing, func(id string, _ erasureWatch) bool { return d.own[id].SystemID == "" })
	maps.DeleteFunc(d.eraseBoots, func(id string, _ eraseBoot) bool { return d.own[id].Status != statusDiskErasing })
}
