package proxmox

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// site is one list of the cluster's resources. It is never changed.
type site struct {
	hosts  map[string]resource
	guests map[string]resource
	// storages are by host, and then by name.
	storages map[string]map[string]resource
	// pools has only those on which the token has Pool.Audit.
	pools []string
}

func newSite(rows []resource) *site {
	s := &site{hosts: map[string]resource{}, guests: map[string]resource{}, storages: map[string]map[string]resource{}}
	for _, row := range rows {
		switch row.Type {
		case "node":
			s.hosts[row.Node] = row
		case "qemu", "lxc":
			s.guests[string(row.VMID)] = row
		case "pool":
			s.pools = append(s.pools, row.Pool)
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

// stalled is true for a host that is up, and whose pvestatd has reported nothing for five minutes.
// The list then says nothing of its storages and guests either.
func (s *site) stalled(host string) bool { return s.hosts[host].Status == "unknown" }

// unavailable says why a host gets no new VM, and what to do about it. Both are empty if the host gets them.
func (s *site) unavailable(host string) (cause, remedy string) {
	switch {
	case s.stalled(host):
		return "reports no status", "run `systemctl restart pvestatd` there and look for a storage that hangs"
	case !s.online(host):
		return "is offline", "bring that host back or, if it is lost, run `nodeyard host dead " + host + "`"
	// Proxmox itself goes on accepting clones and starts there.
	case s.hosts[host].HAState == "maintenance":
		return "is in HA maintenance", "end the maintenance with `ha-manager crm-command node-maintenance disable HOST`"
	default:
		return "", ""
	}
}

func (s *site) takesVMs(host string) bool {
	cause, _ := s.unavailable(host)
	return cause == ""
}

// explainUnavailable names those of the hosts that get no new VM, each with its cause, and then the remedies.
func (s *site) explainUnavailable(hosts []string) string {
	var causes, remedies []string
	for _, host := range slices.DeleteFunc(slices.Clone(hosts), s.takesVMs) {
		cause, remedy := s.unavailable(host)
		causes, remedies = append(causes, host+" "+cause), append(remedies, remedy)
	}
	slices.Sort(remedies)
	return driver.Enumerate(causes) + ": " + strings.Join(slices.Compact(remedies), ", or ")
}

// offline is false for a host whose status is unknown, which may well answer.
func (s *site) offline(host string) bool { return s.hosts[host].Status == "offline" }

func (s *site) has(host string) bool { return s.hosts[host].Node != "" }

// defines reports whether a storage is set up to take content ("images" or "iso") on a host.
func (s *site) defines(host, storage, content string) bool {
	return slices.Contains(strings.Split(s.storages[host][storage].Content, ","), content)
}

// offers reports whether the list shows that it can take that content now.
func (s *site) offers(host, storage, content string) bool {
	return s.defines(host, storage, content) && s.storages[host][storage].Status == "available"
}

func (s *site) storageType(host, storage string) string { return s.storages[host][storage].PluginType }

// freeBytes is a storage's room on a host, unless the list does not tell.
func (s *site) freeBytes(host, storage string) (free int64, known bool) {
	row := s.storages[host][storage]
	return row.MaxDisk.int() - row.UsedDisk.int(), row.MaxDisk.int() > 0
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

// places names each storage that offers content: a shared one on one host, and any other on each.
func (s *site) places(content string) []placedStorage {
	var places []placedStorage
	for _, storage := range s.storageNames(content) {
		for _, host := range s.hostNames() {
			if s.online(host) && s.offers(host, storage, content) {
				if places = append(places, placedStorage{host, storage}); s.shared(storage) {
					break
				}
			}
		}
	}
	return places
}

func (s *site) storageNames(content string) []string {
	var names []string
	for host, onHost := range s.storages {
		for name := range onHost {
			if s.offers(host, name, content) || (s.stalled(host) && s.defines(host, name, content)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
