package proxmox

import (
	"context"
	"net/url"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// nextMarked serves driver.GoalMarked. The disks that are filed under the VM now count as its own.
func (d *Driver) nextMarked(ctx context.Context, m machine) (driver.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	step := driver.Step{Instance: r.instance()}
	if r.config == nil {
		return step, nil
	}
	if !strings.EqualFold(step.Instance.ProviderID, m.Claim.ProviderID) || r.config["template"].bool() || (r.notes.mark != "" && !r.bears(m.Claim)) {
		return step, nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return step, err
	}
	if r.bears(m.Claim) {
		step.Instance = d.running(ctx, m, r)
		return step, nil
	}
	n := notes{mark: m.Claim.Mark, holder: m.Claim.Holder, disks: r.ownSlots()}
	step.Result = driver.Propose(d.update(m, r, "mark", url.Values{"description": {n.describe(r.config.text("description"), r.id)}},
		func(ctx context.Context, m machine, _ task) (driver.Step, error) { return d.nextMarked(ctx, m) }))
	step.Result.Call.Takes = true
	return step, nil
}
