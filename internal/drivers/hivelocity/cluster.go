package hivelocity

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// ClusterSettings are a cluster's, with those of its control plane's machines while it needs a device.
type ClusterSettings struct {
	infrav1.HivelocityClusterSettings
	ControlPlane Settings
}

// ClusterSettingsOf takes a machine that may be nil.
func ClusterSettingsOf(c *infrav1.HivelocityCluster, controlPlane *infrav1.HivelocityMachine) ClusterSettings {
	settings := ClusterSettings{HivelocityClusterSettings: c.Spec.HivelocityClusterSettings}
	if controlPlane != nil {
		settings.ControlPlane = SettingsOf(controlPlane, c)
	}
	return settings
}

// FailureDomains implements driver.FailureDomainDriver. Other locations are left out, since a
// control plane must not be spread over continents by accident.
func (d *Driver) FailureDomains(ctx context.Context, settings ClusterSettings) ([]string, error) {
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

// PickEndpointInstance implements driver.EndpointInstancePicker. It reads the device afresh,
// because the cluster can never have another.
func (d *Driver) PickEndpointInstance(ctx context.Context, c driver.Cluster[ClusterSettings], held func(string) bool) (driver.Instance, error) {
	if _, err := d.FailureDomains(ctx, c.Settings); err != nil {
		return driver.Instance{}, err
	}
	w := wish{Settings: c.Settings.ControlPlane, location: c.Settings.ControlPlaneRegion, clusters: []string{c.Settings.ControlPlane.ClusterName, c.Name}}
	var unfit []string
	for {
		listed, err := d.choose(ctx, w, func(id string) bool { return held(id) || slices.Contains(unfit, id) })
		if err != nil {
			return driver.Instance{}, err
		}
		dev, _, err := d.read(ctx, driver.Claim{ID: listed.id()})
		if err != nil {
			return driver.Instance{}, err
		}
		if instance := d.instance(dev); d.canTake(w, listed.id(), dev) && len(instance.Addresses) > 0 {
			return instance, nil
		}
		unfit = append(unfit, listed.id())
	}
}
