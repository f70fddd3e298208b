package proxmox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// listLag is how old a guest's name and status in a list can be.
const listLag = 15 * time.Second

// site is one list of the cluster's resources. It is never changed.
type site struct {
	hosts  map[string]resource
	guests map[string]resource
	// storages are by host, and then by name.
	storages map[string]map[string]resource
}

func newSite(rows []resource) *site {
	s := &site{hosts: map[string]resource{}, guests: map[string]resource{}, storages: map[string]map[string]resource{}}
	for _, row := range rows {
		switch row.Type {
		case "node":
			s.hosts[row.Node] = row
		case "qemu", "lxc":
			s.guests[string(row.VMID)] = row
		case "storage":
			if s.storages[row.Node] == nil {
				s.storages[row.Node] = map[string]resource{}
			}
			s.storages[row.Node][row.Storage] = row
		}
	}
	return s
}

func (s *site) hostNames() []string { return slices.Sorted(maps.Keys(s.hosts)) }

func (s *site) online(host string) bool { return s.hosts[host].Status == "online" }

// offline is false for a host whose status is unknown, which may well answer.
func (s *site) offline(host string) bool { return s.hosts[host].Status == "offline" }

func (s *site) has(host string) bool { return s.hosts[host].Node != "" }

// offers reports whether a storage can take content ("images" or "iso") on a host now.
func (s *site) offers(host, storage, content string) bool {
	row := s.storages[host][storage]
	return row.Status == "available" && slices.Contains(strings.Split(row.Content, ","), content)
}

// shared reports whether all hosts that have a storage see the same volumes on it.
func (s *site) shared(storage string) bool {
	for _, onHost := range s.storages {
		if onHost[storage].Shared.bool() {
			return true
		}
	}
	return false
}

func (s *site) storageNames(content string) []string {
	var names []string
	for host, onHost := range s.storages {
		for name := range onHost {
			if s.offers(host, name, content) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sighting is a fresh read of one of our VMs.
type sighting struct {
	instance backend.Instance
	at       time.Time
	uptime   int64
	// expires is when the VM is worth another read even if the list shows no change. It may be zero.
	expires time.Time
}

// memory is what the driver has last seen. A list shows no descriptions, so the marks in it come
// from here. None of it is ever acted on.
type memory struct {
	mu        sync.Mutex
	latest    *site
	sightings map[string]sighting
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
func (m *memory) forget(id string, mark backend.Mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sightings[id].instance.Mark == mark {
		delete(m.sightings, id)
	}
}

// update keeps a new list, and drops the sightings that it casts doubt on.
func (m *memory) update(s *site) {
	m.mu.Lock()
	defer m.mu.Unlock()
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
	if s.instance.Phase != backend.Running || row.Status == "unknown" {
		return true
	}
	return string(row.Name) == s.instance.Hostname && power(row.Status) == s.instance.Power && row.Uptime.int() >= s.uptime
}

// survey lists the cluster afresh.
func (d *driver) survey(ctx context.Context) (*site, error) {
	rows, err := get[[]resource](ctx, d.client, "/cluster/resources", nil)
	if err != nil {
		return nil, err
	}
	s := newSite(rows)
	if len(s.hosts) == 0 {
		return nil, backend.Errorf(backend.Transient, "Proxmox lists no host at all: check any proxy on the way")
	}
	d.memory.update(s)
	return s, nil
}

// List implements backend.Connection, with one request whatever the scope.
func (d *driver) List(ctx context.Context, scope backend.Scope) ([]backend.Instance, error) {
	s, err := d.survey(ctx)
	if err != nil {
		return nil, err
	}
	ids := scope.IDs
	if scope.All {
		ids = slices.Concat(ids, slices.Collect(maps.Keys(s.guests)))
	}
	var instances []backend.Instance
	for _, id := range ids {
		if seen, known := d.memory.recall(id); known {
			instances = append(instances, seen.instance)
		} else if row := s.guests[id]; row.Type == "qemu" && !row.Template.bool() {
			instances = append(instances, backend.Instance{ID: id, Phase: backend.Held, Unread: true, Hostname: string(row.Name), Host: row.Node})
		}
	}
	return instances, nil
}

// power counts a paused VM as on, as Proxmox's own status does.
func power(status string) backend.Power {
	switch status {
	case "stopped":
		return backend.PowerOff
	case "unknown", "":
		return backend.PowerUnknown
	default:
		return backend.PowerOn
	}
}
