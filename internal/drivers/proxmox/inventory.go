package proxmox

import (
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// listSite lists the cluster afresh, through a host that had quorum a moment ago.
func (d *Driver) listSite(ctx context.Context) (*site, error) {
	privileged, err := d.catalog.quorumCheck.Get(ctx, d.client.currentURL())
	if err != nil {
		return nil, err
	}
	s, err := readSite(ctx, d.client)
	if err != nil {
		return nil, err
	}
	d.memory.update(s)
	if privileged {
		// Only labels wait for the name, and the next list asks again.
		_ = d.learnName(ctx, s)
	}
	return s, nil
}

func readSite(ctx context.Context, c *client) (*site, error) {
	rows, err := get[[]resource](ctx, c, "/cluster/resources", nil)
	if err != nil {
		return nil, err
	}
	s := newSite(rows)
	if len(s.hosts) == 0 {
		return nil, driver.Errorf(driver.Transient, "Proxmox lists no host at all: check any proxy on the way")
	}
	return s, nil
}

// List implements driver.Driver, with one list whatever the scope.
func (d *Driver) List(ctx context.Context, scope driver.Scope) ([]driver.Instance, error) {
	s, err := d.listSite(ctx)
	if err != nil {
		return nil, err
	}
	ids := scope.IDs
	if scope.All {
		ids = slices.Concat(ids, slices.Collect(maps.Keys(s.guests)))
	}
	var instances []driver.Instance
	for _, id := range ids {
		if seen, known := d.memory.recall(id); known {
			if seen.instance.Phase == driver.Running {
				seen.instance.Region = d.knownName()
			}
			instances = append(instances, seen.instance)
		} else if row := s.guests[id]; row.Type == "qemu" && !row.Template.bool() {
			instances = append(instances, driver.Instance{ID: id, Phase: driver.Held, Unread: true, Hostname: string(row.Name), Host: row.Node, HostDown: s.offline(row.Node)})
		}
	}
	return instances, nil
}

// power counts a paused VM as on, as Proxmox's own status does.
func power(status string) driver.Power {
	switch status {
	case "stopped":
		return driver.PowerOff
	case "unknown", "":
		return driver.PowerUnknown
	default:
		return driver.PowerOn
	}
}
