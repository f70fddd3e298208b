package hivelocity

import (
	"context"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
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

// FailureDomains implements backend.FailureDomainDriver. Other locations are left out, since a
// control plane must not be spread over continents by accident.
func (d *driver) FailureDomains(ctx context.Context, settings ClusterSettings) ([]string, error) {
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

// PickEndpointInstance implements backend.EndpointInstancePicker. It reads the device afresh,
// because the cluster can never have another.
func (d *driver) PickEndpointInstance(ctx context.Context, c backend.Cluster[ClusterSettings], held func(string) bool) (backend.Instance, error) {
	if _, err := d.FailureDomains(ctx, c.Settings); err != nil {
		return backend.Instance{}, err
	}
	w := wish{Settings: c.Settings.ControlPlane, location: c.Settings.ControlPlaneRegion, clusters: []string{c.Settings.ControlPlane.ClusterName, c.Name}}
	var unfit []string
	for {
		listed, err := d.choose(ctx, w, func(id string) bool { return held(id) || slices.Contains(unfit, id) })
		if err != nil {
			return backend.Instance{}, err
		}
		dev, _, err := d.read(ctx, backend.Claim{ID: listed.id()})
		if err != nil {
			return backend.Instance{}, err
		}
		if instance := d.instance(dev); d.canTake(w, listed.id(), dev) && len(instance.Addresses) > 0 {
			return instance, nil
		}
		unfit = append(unfit, listed.id())
	}
}
