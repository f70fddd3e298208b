package proxmox

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// listLag is how old a guest's name and status in a list can be.
const listLag = 15 * time.Second

// sighting is a fresh read of one of our VMs.
type sighting struct {
	instance driver.Instance
	at       time.Time
	uptime   int64
	// expires is when the VM is worth another read even if the list shows no change. It may be zero.
	expires time.Time
}

// memory is what the driver has last seen. A list shows no descriptions, so the marks in it come
// from here. None of it is ever acted on, but for a clone that Proxmox itself would refuse.
type memory struct {
	mu        sync.Mutex
	latest    *site
	sightings map[string]sighting
	// leases outlive sightings, since a guest's agent may be silent for a while.
	leases map[driver.Mark][]netip.Addr
	// free has when a new claim's VMID was seen to be free. It only spares a second look before the clone.
	free map[driver.Mark]time.Time
}

// freeTime covers the wait for a fresh list, which the controller may put between a clone's proposal and its call.
const freeTime = 2 * time.Second

func (m *memory) noteFree(mark driver.Mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.free == nil {
		m.free = map[driver.Mark]time.Time{}
	}
	maps.DeleteFunc(m.free, func(_ driver.Mark, seen time.Time) bool { return time.Since(seen) >= freeTime })
	m.free[mark] = time.Now()
}

func (m *memory) justFree(mark driver.Mark) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.free[mark]) < freeTime
}

// keepLeases returns the addresses that an agent has just reported or, if none, those that it last did.
func (m *memory) keepLeases(mark driver.Mark, reported []netip.Addr) []netip.Addr {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.leases == nil {
		m.leases = map[driver.Mark][]netip.Addr{}
	}
	if len(reported) > 0 {
		m.leases[mark] = reported
	}
	return m.leases[mark]
}

func (m *memory) leaseCount() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.leases)
}

func (m *memory) site() *site {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest
}

func (m *memory) recall(id string) (sighting, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen, ok := m.sightings[id]
	return seen, ok
}

func (m *memory) remember(seen sighting) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sightings == nil {
		m.sightings = map[string]sighting{}
	}
	seen.at = time.Now()
	m.sightings[seen.instance.ID] = seen
}

// forget drops a sighting that showed the mark.
func (m *memory) forget(id string, mark driver.Mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.leases, mark)
	if m.sightings[id].instance.Mark == mark {
		delete(m.sightings, id)
	}
}

// update keeps a new list, and drops the sightings that it casts doubt on.
func (m *memory) update(s *site) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.recallTemplates(m.latest)
	m.latest = s
	for id, seen := range m.sightings {
		row, listed := s.guests[id]
		switch {
		case !seen.expires.IsZero() && time.Now().After(seen.expires):
			delete(m.sightings, id)
		case time.Since(seen.at) <= listLag:
		case listed && seen.agreesWith(row) && !s.offline(row.Node):
			seen.uptime = row.Uptime.int()
			m.sightings[id] = seen
		default:
			delete(m.sightings, id)
		}
	}
}

// agreesWith is false after a migration, a change of power, a restart, or a new VM under the ID.
func (s sighting) agreesWith(row resource) bool {
	if row.Node != s.instance.Host || row.Type != "qemu" {
		return false
	}
	if s.instance.Phase != driver.Running || row.Status == "unknown" {
		return true
	}
	return string(row.Name) == s.instance.Hostname && power(row.Status) == s.instance.Power && row.Uptime.int() >= s.uptime
}
