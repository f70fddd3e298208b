package proxmox

import (
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// survey lists the cluster afresh, through a host that had quorum a moment ago.
func (d *driver) survey(ctx context.Context) (*site, error) {
	if _, err := d.catalog.quorumCheck.Get(ctx, d.client.currentURL()); err != nil {
		return nil, err
	}
	s, err := readSite(ctx, d.client)
	if err == nil {
		d.memory.update(s)
	}
	return s, err
}

func readSite(ctx context.Context, c *client) (*site, error) {
	rows, err := get[[]resource](ctx, c, "/cluster/resources", nil)
	if err != nil {
		return nil, err
	}
	s := newSite(rows)
	if len(s.hosts) == 0 {
		return nil, backend.Errorf(backend.Transient, "Proxmox lists no host at all: check any proxy on the way")
	}
	return s, nil
}

// List implements backend.Connection, with one list whatever the scope.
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
