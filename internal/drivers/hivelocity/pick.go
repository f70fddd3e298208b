package hivelocity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// wish is what a device must be.
type wish struct {
	Settings
	// location and id are empty if any will do.
	location, id string
	// clusters are the names for which a device may be reserved.
	clusters []string
}

func wishOf(m machine) wish {
	return wish{Settings: m.Settings, location: m.FailureDomain, clusters: []string{m.Settings.ClusterName, m.ClusterName}}
}

func (w wish) mayTake(dev device) bool {
	return dev.unclaimed() && (!dev.Tags.has(clusterTag) || slices.Contains(w.clusters, dev.Tags.value(clusterTag)))
}

// Pick implements driver.Driver. It also checks all that the reload will need, since taking
// a device shuts it down.
func (d *Driver) Pick(ctx context.Context, request driver.Machine, fleet driver.Fleet) (driver.Choice, error) {
	m := typed(request)
	if m.ForEndpoint {
		return d.pickForEndpoint(ctx, m, fleet.Held)
	}
	if _, err := installScript(ctx, m, "0", "anywhere"); err != nil {
		return driver.Choice{}, err
	}
	w := wishOf(m)
	if fleet.Endpoint != "" {
		w.id, w.location = fleet.Endpoint, ""
	}
	chosen, err := d.choose(ctx, w, fleet.Held)
	if err != nil {
		return driver.Choice{}, err
	}
	return driver.Choice{ID: chosen.id()}, nil
}

func (d *Driver) choose(ctx context.Context, w wish, held func(id string) bool) (device, error) {
	selector, err := parseSelector(w.DeviceSelector)
	if err != nil {
		return device{}, err
	}
	if _, err := d.catalog.keyID(ctx, w.SSHKey); err != nil {
		return device{}, err
	}
	if err := d.requireLocation(ctx, w.location, "the failure domain"); err != nil {
		return device{}, err
	}
	matching := slices.DeleteFunc(d.memory.devices(), func(dev device) bool {
		h := d.memory.hardwareOf(dev.id())
		return !dev.Tags.optedIn() || h.ID == 0 || !selector.Matches(dev.Tags.labels()) ||
			(w.location != "" && h.Location != w.location) || (w.id != "" && dev.id() != w.id)
	})
	if matching, err = d.withImage(ctx, matching, w.ImageName); err != nil {
		return device{}, err
	}
	slices.SortFunc(matching, func(a, b device) int { return cmp.Compare(a.ID, b.ID) })
	var firstRefusal error
	free := slices.DeleteFunc(slices.Clone(matching), func(dev device) bool {
		passed, refusal := d.passedOver(dev)
		firstRefusal = cmp.Or(firstRefusal, refusal)
		return passed || !w.mayTake(dev) || held(dev.id())
	})
	if len(free) == 0 {
		return device{}, cmp.Or(firstRefusal, noDevice(w, selector, matching))
	}
	// Those that are reserved for this cluster go first, since nobody else can have them.
	return slices.MinFunc(free, func(a, b device) int {
		return cmp.Or(cmp.Compare(len(b.Tags.values(clusterTag)), len(a.Tags.values(clusterTag))), cmp.Compare(a.ID, b.ID))
	}), nil
}

// withImage keeps the devices whose product offers the image, and fails if that leaves none.
func (d *Driver) withImage(ctx context.Context, devices []device, image string) ([]device, error) {
	var kept []device
	offered := map[int64][]string{}
	for _, dev := range devices {
		product := d.memory.hardwareOf(dev.id()).ProductID
		if _, asked := offered[product]; !asked {
			var err error
			if offered[product], err = d.catalog.images(ctx, product); err != nil {
				return nil, err
			}
		}
		if slices.Contains(offered[product], image) {
			kept = append(kept, dev)
		}
	}
	if len(kept) == 0 && len(devices) > 0 {
		return nil, unknownImage(image, slices.Concat(slices.Collect(maps.Values(offered))...))
	}
	return kept, nil
}

// passOver keeps a device from being picked for a while.
func (d *Driver) passOver(id string, refusal error) {
	d.memory.with(id, func(n *note, _ device) { n.passedOver, n.refusal = time.Now(), refusal })
}

func (d *Driver) passedOver(dev device) (passed bool, refusal error) {
	d.memory.with(dev.id(), func(n *note, _ device) {
		if passed = time.Since(n.passedOver) < d.settleTime; passed {
			refusal = n.refusal
		}
	})
	return passed, refusal
}

func noDevice(w wish, selector labels.Selector, matching []device) error {
	needs := "the tag " + useTag + "=allow"
	if !selector.Empty() {
		needs += fmt.Sprintf(" and %s tags that match deviceSelector (%s)", labelPrefix, selector)
	}
	if w.location != "" {
		needs += " in " + w.location
	}
	var quarantined []string
	for _, dev := range matching {
		if dev.quarantined() {
			quarantined = append(quarantined, dev.id())
		}
	}
	const endpoint = "device %s, whose address is the cluster's endpoint, "
	switch {
	case w.id != "" && len(matching) == 0:
		return driver.Errorf(driver.NoCapacity, endpoint+"does not have %s: tag the device accordingly, or create the cluster again", w.id, needs)
	case w.id != "" && len(quarantined) > 0:
		return driver.Errorf(driver.NoCapacity, endpoint+"is quarantined: have it repaired and remove its %s tag, or create the cluster again", w.id, quarantineTag)
	case w.id != "":
		return driver.Errorf(driver.NoCapacity, endpoint+"is still in use, or has failed for this machine: wait for it, or replace the Machine", w.id)
	case len(matching) == 0:
		return driver.Errorf(driver.NoCapacity, "no device has %s: tag a device in Hivelocity's portal, or change what the machine asks for", needs)
	default:
		return driver.Errorf(driver.NoCapacity,
			"none of the %d devices with %s is free (quarantined: %s): tag another, or free one; `kubectl get nodeyardreservations` shows who holds them",
			len(matching), needs, driver.Enumerate(quarantined))
	}
}

func parseSelector(written infrav1.HivelocityDeviceSelector) (labels.Selector, error) {
	expressions := slices.Clone(written.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(written.MatchLabels)) {
		expressions = append(expressions, infrav1.HivelocityDeviceRequirement{Key: key, Operator: "=", Values: []string{written.MatchLabels[key]}})
	}
	selector := labels.NewSelector()
	for _, e := range expressions {
		operator := selection.Operator(strings.Replace(strings.ToLower(e.Operator), "doesnotexist", "!", 1))
		requirement, err := labels.NewRequirement(e.Key, operator, e.Values)
		if err != nil {
			return nil, driver.Errorf(driver.Misconfigured, "deviceSelector is invalid for the key %q (%s): correct it", e.Key, driver.OneLine(err.Error()))
		}
		selector = selector.Add(*requirement)
	}
	return selector, nil
}
