package hivelocity

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// FailureDomains implements driver.FailureDomainLister. Other locations are left out, since a
// control plane must not be spread over continents by accident.
func (d *Driver) FailureDomains(ctx context.Context, c driver.Cluster) ([]string, error) {
	return d.locations(ctx, driver.WithClusterSettings[infrav1.HivelocityClusterSettings](c).Settings)
}

func (d *Driver) locations(ctx context.Context, settings infrav1.HivelocityClusterSettings) ([]string, error) {
	if err := d.requireLocation(ctx, settings.ControlPlaneRegion, "spec.controlPlaneRegion"); err != nil {
		return nil, err
	}
	for _, code := range settings.FailureDomains {
		if err := d.requireLocation(ctx, code, "in spec.failureDomains,"); err != nil {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append([]string{settings.ControlPlaneRegion}, settings.FailureDomains...)))), nil
}

// pickForEndpoint reads the device afresh, because the cluster can never have another.
func (d *Driver) pickForEndpoint(ctx context.Context, m machine, held func(string) bool) (driver.Choice, error) {
	if _, err := d.locations(ctx, m.Settings.Cluster); err != nil {
		return driver.Choice{}, err
	}
	w := wishOf(m)
	w.location = m.Settings.Cluster.ControlPlaneRegion
	var unfit []string
	for {
		listed, err := d.choose(ctx, w, func(id string) bool { return held(id) || slices.Contains(unfit, id) })
		if err != nil {
			return driver.Choice{}, err
		}
		dev, _, err := d.read(ctx, driver.Claim{ID: listed.id()})
		if err != nil {
			return driver.Choice{}, err
		}
		if instance := d.instance(dev); d.canTake(w, listed.id(), dev) && len(instance.Addresses) > 0 {
			return driver.Choice{ID: instance.ID, Address: instance.Addresses[0]}, nil
		}
		unfit = append(unfit, listed.id())
	}
}
