package proxmox

import (
	"maps"
	"slices"
	"strings"
)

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

func (s *site) onlineHosts() int {
	return len(slices.DeleteFunc(s.hostNames(), func(host string) bool { return !s.online(host) }))
}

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
