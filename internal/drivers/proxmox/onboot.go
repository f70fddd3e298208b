package proxmox

import (
	"context"
	"fmt"
	"net/url"

	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// A VM gets onboot only once it has started. Before that, a host that restarts would boot a VM that lacks
// disks, or run the bootstrap data of one that has failed.

func (s Settings) startsAtBoot() bool { return ptr.Deref(s.StartAtBoot, true) }

func (r reading) lacksOnBoot(s Settings) bool { return s.startsAtBoot() && !r.config["onboot"].bool() }

// setOnBoot is the last call of a set-up. done is the step that it leads to.
func (d *Driver) setOnBoot(m machine, r reading, done driver.Step) *driver.Call {
	return d.update(m, r, "start-at-boot", url.Values{"onboot": {"1"}}, func(context.Context, machine, task) (driver.Step, error) { return done, nil })
}

// bootRisk is empty for a VM that comes back after a power cut. HA starts its own VMs, whatever onboot says.
func (d *Driver) bootRisk(ctx context.Context, m machine) string {
	row := d.memory.site().guests[m.Claim.ID]
	if d.memory.site().offline(row.Node) || (row.HAState != "" && row.HAState != "ignored") {
		return ""
	}
	// The machine's conditions tell of a VM that cannot be read.
	if r, err := readOn(ctx, d.client, row.Node, m.Claim); err != nil || !r.bears(m.Claim) || !r.lacksOnBoot(m.Settings) {
		return ""
	}
	return fmt.Sprintf("VM %s does not start with its host, so it stays off after a power cut: run `qm set %[1]s --onboot 1` on %s", m.Claim.ID, row.Node)
}
