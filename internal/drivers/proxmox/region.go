package proxmox

import (
	"context"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// csiDriver is sergelogvinov/proxmox-csi-plugin.
var csiDriver = driver.CSIDriver{
	Name:        "csi.proxmox.sinextra.dev",
	RegionLabel: "topology.proxmox.sinextra.dev/region",
	HostLabel:   "topology.proxmox.sinextra.dev/node",
}

// siteName is the name of the Proxmox cluster or, if there is none, of the only host.
type siteName struct {
	name  string
	alone bool
}

// region is what the settings say, or else the site's name.
func (d *Driver) region(ctx context.Context, s Settings) (string, error) {
	if s.Cluster.Region != "" {
		return s.Cluster.Region, nil
	}
	err := d.learnName(ctx, d.memory.site())
	return d.knownName(), err
}

// knownName is empty until learnName has succeeded.
func (d *Driver) knownName() string {
	if known := d.catalog.name.Load(); known != nil {
		return known.name
	}
	return ""
}

// learnName asks only once, since a cluster cannot be renamed. A host that was alone can join one.
func (d *Driver) learnName(ctx context.Context, s *site) error {
	several := s != nil && len(s.hosts) > 1
	if known := d.catalog.name.Load(); known != nil && (!known.alone || !several) {
		return nil
	}
	rows, err := get[[]memberRow](ctx, d.client, "/cluster/status", nil)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if alone := len(rows) == 1 && !several; row.Type == "cluster" || (row.Type == "node" && alone) {
			d.catalog.name.Store(&siteName{name: string(row.Name), alone: row.Type == "node"})
			return nil
		}
	}
	return driver.Errorf(driver.Transient,
		"the host at %s does not name its cluster: check `pvecm status` there, or set spec.region in the ProxmoxCluster", d.client.currentURL())
}
