package maas

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// MAAS releases no host that it cannot power off, and from 3.5 cannot mark one broken either. So
// Nodeyard quarantines such a host with an annotation, which needs no BMC.

const (
	bmcSilent = "its BMC does not answer"
	// deadBMCRemedy has two ways out that need no BMC, on every version.
	deadBMCRemedy = "repair its BMC. If you cannot, switch the host off by hand, and then in MAAS set its power type to Manual or delete it"
)

// cannotStart proves that a host has not run its bootstrap data, and never will. MAAS serves that
// data only to a host that is Deploying or Deployed, and the first fetch makes it Deployed.
func (d *Driver) cannotStart(ctx context.Context, m machine, h host) (bool, error) {
	switch {
	case m.Claim.ProviderID != "", h.Status == statusDeploying, h.Status == statusDeployed, h.Status == statusReleasing:
		return false, nil
	case h.Status == statusAllocated:
		return true, nil
	}
	past, err := d.history(ctx, h.SystemID)
	// A host goes back to its former state if marking it broken cannot power it off.
	mayResume := h.Status == statusBroken && past.start.Type == eventDeploying && !past.deploymentEnded()
	return past.neverFetched() && !mayResume, err
}

// cannotPower is the step for a host that MAAS cannot switch, for the given cause.
func (d *Driver) cannotPower(ctx context.Context, m machine, r reading, cause string) (driver.Step, error) {
	step := r.step(m.Claim)
	if r.quarantined() {
		return step, nil
	}
	switch harmless, err := d.cannotStart(ctx, m, r.host); {
	case err != nil:
		return step, err
	case !harmless || r.Owner != d.user().Name:
		return step, deadBMCError(r.host, cause)
	}
	step.Result = driver.Propose(d.writeAnnotation(m, r, callQuarantine, quarantineAnnotation, cause))
	return step, nil
}

func (d *Driver) writeAnnotation(m machine, r reading, call, key, value string) *driver.Call {
	return &driver.Call{Name: call, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(r.SystemID), "set_workload_annotations", url.Values{key: {value}})
		if err != nil {
			return driver.Step{}, err
		}
		return answered(m, h, r)
	}}
}

func deadBMCError(h host, cause string) error {
	return driver.Errorf(driver.Misconfigured, "MAAS cannot power off %s (%s), and the host may still run or join the cluster: %s", h, cause, deadBMCRemedy)
}

// Preflight implements driver.Preflighter. Above all it tells of the hosts that no machine shows any more.
func (d *Driver) Preflight(ctx context.Context, planned, running []driver.Machine) driver.Findings {
	problems := []error{d.quarantinedHosts(), d.failedErasures(), d.weakenedDefault(ctx, planned)}
	return driver.Findings{Problems: slices.DeleteFunc(problems, func(err error) bool { return err == nil }), Risks: d.reuseRisks(ctx, running)}
}

func (d *Driver) quarantinedHosts() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var names []string
	for _, h := range d.own {
		if h.quarantined() && !h.unerased() {
			names = append(names, h.Hostname)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("some hosts are quarantined, because MAAS could not power them off (%s): release them in MAAS once their BMCs are repaired", driver.Enumerate(names))
}
