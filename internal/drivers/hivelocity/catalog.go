package hivelocity

import (
	"context"
	"fmt"
	"slices"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// How many polls a list is kept for. At rest none is read.
const catalogTicks, locationTicks = 6, 360

// catalog holds the lists that seldom change.
type catalog struct {
	keys      *httpkit.Cached[[]sshKey]
	locations *httpkit.Cached[[]location]
	// systems are by product.
	systems *httpkit.CachedByKey[int64, []operatingSystem]
}

func newCatalog(c *client, tick time.Duration) *catalog {
	return &catalog{
		keys: httpkit.NewCached(catalogTicks*tick, func(ctx context.Context) ([]sshKey, error) { return list[sshKey](ctx, c, "/ssh_key/") }),
		locations: httpkit.NewCached(locationTicks*tick, func(ctx context.Context) ([]location, error) {
			return list[location](ctx, c, "/inventory/locations")
		}),
		systems: httpkit.NewCachedByKey(catalogTicks*tick, func(ctx context.Context, product int64) ([]operatingSystem, error) {
			return list[operatingSystem](ctx, c, fmt.Sprintf("/product/%d/operating-systems", product))
		}),
	}
}

func list[Item any](ctx context.Context, c *client, path string) ([]Item, error) {
	items, err := get[[]Item](ctx, c, path)
	return items, driver.Settled(err)
}

// images names a product's operating systems that have cloud-init.
func (c *catalog) images(ctx context.Context, product int64) ([]string, error) {
	systems, err := c.systems.Get(ctx, product)
	var names []string
	for _, system := range systems {
		if system.Features.CloudInit {
			names = append(names, system.Name)
		}
	}
	return names, err
}

func unknownImage(name string, known []string) error {
	return driver.Errorf(driver.Misconfigured, "imageName %q is not an operating system with cloud-init that Hivelocity offers for the matching devices: choose from %s",
		name, driver.Enumerate(slices.Compact(slices.Sorted(slices.Values(known)))))
}

// keyID returns zero for no key.
func (c *catalog) keyID(ctx context.Context, wanted *infrav1.HivelocitySSHKey) (int64, error) {
	if wanted == nil {
		return 0, nil
	}
	keys, err := c.keys.Get(ctx)
	if err != nil {
		return 0, err
	}
	var names []string
	var found []int64
	for _, key := range keys {
		if names = append(names, key.Name); key.Name == wanted.Name {
			found = append(found, key.ID)
		}
	}
	switch len(found) {
	case 0:
		return 0, driver.Errorf(driver.Misconfigured, "the account has no SSH key named %q, only %s: add it in Hivelocity's portal, or correct sshKey.name", wanted.Name, driver.Enumerate(names))
	case 1:
		return found[0], nil
	default:
		return 0, driver.Errorf(driver.Misconfigured, "the account has %d SSH keys named %q: rename or delete all but one", len(found), wanted.Name)
	}
}

// requireLocation tells a misspelt location from one where the account has no device yet.
func (d *Driver) requireLocation(ctx context.Context, code, field string) error {
	if code == "" || slices.ContainsFunc(d.memory.devices(), func(dev device) bool { return d.memory.hardwareOf(dev.id()).Location == code }) {
		return nil
	}
	locations, err := d.catalog.locations.Get(ctx)
	if err != nil || slices.Contains(locations, location{code}) {
		return err
	}
	var codes []string
	for _, l := range locations {
		codes = append(codes, l.Code)
	}
	return driver.Errorf(driver.Misconfigured, "%s %q is not one of Hivelocity's locations, which are %s: correct it", field, code, driver.Enumerate(codes))
}
