package proxmox

import (
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/backend"
)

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
	// A host that is cut off from the others still answers reads, and shows them as offline.
	if 2*s.onlineHosts() <= len(s.hosts) {
		askOthers(ctx, d.client, "/cluster/resources", func(rows []resource) bool {
			other := newSite(rows)
			better := other.onlineHosts() > s.onlineHosts()
			if better {
				s = other
			}
			return better
		})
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
