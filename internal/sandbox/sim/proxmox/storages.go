package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

type storageView struct {
	Storage      string   `json:"storage,omitempty"`
	Type         string   `json:"type"`
	Content      string   `json:"content"`
	Shared       int      `json:"shared"`
	Enabled      int      `json:"enabled"`
	Active       int      `json:"active"`
	Total        int64    `json:"total"`
	Used         int64    `json:"used"`
	Avail        int64    `json:"avail"`
	UsedFraction *float64 `json:"used_fraction,omitempty"`
}

func (s *Storage) usedBytes() int64 {
	if s.Full {
		return s.SizeGiB * gib
	}
	return s.UsedGiB * gib
}

// view asks the storage itself, and so does not depend on the host's statistics.
func (s *Storage) view(host string) storageView {
	view := storageView{Type: s.Type, Content: strings.Join(s.Content, ","), Shared: bit(s.Shared), Enabled: bit(!s.Disabled && s.isOn(host))}
	if view.Enabled == 1 && !slices.Contains(s.Offline, host) {
		view.Active, view.Total, view.Used = 1, s.SizeGiB*gib, s.usedBytes()
		view.Avail = view.Total - view.Used
	}
	return view
}

func (s *Simulator) storageStatus(c call) (reply, error) {
	storage := s.site.Storage(c.params["storage"])
	if storage == nil {
		return reply{}, invalid("storage", "No such storage.")
	}
	return ok(storage.view(c.host)), nil
}

func (s *Simulator) listStorages(c call) (reply, error) {
	p, rows := c.params, []storageView{}
	found := !p.has("storage")
	for _, storage := range s.site.Storages {
		row := storage.view(c.host)
		hasContent := !p.has("content") || (row.Enabled == 1 && slices.ContainsFunc(splitList(p["content"]), storage.takes))
		if !hasContent || cmp.Or(p["storage"], storage.Name) != storage.Name {
			continue
		}
		found = true
		target := cmp.Or(p["target"], c.host)
		reachesTarget := target == c.host || target == localhost || (storage.Shared && storage.isOn(c.host) && storage.isOn(target))
		if !reachesTarget || (p.flag("enabled") && storage.Disabled) || !c.may("/storage/"+storage.Name, "Datastore.Audit", "Datastore.AllocateSpace") {
			continue
		}
		if row.Storage = storage.Name; row.Total > 0 {
			row.UsedFraction = new(float64(row.Used) / float64(row.Total))
		}
		rows = append(rows, row)
	}
	if !found {
		return reply{}, invalid("storage", "No such storage.")
	}
	return ok(rows), nil
}
