package proxmox

import (
	"context"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Whoever may see a storage can attach its ISOs to a VM of their own, and a shared one is also open to every
// host and to its server. A token cannot read others' rights, so a storage is judged by what else it is for.

// isoStorages returns those that can take an ISO on a host, the host's own first. If none can, it returns
// the one that comes closest, whose lack the checks then name.
func (pl planner) isoStorages(ctx context.Context, host string) ([]string, error) {
	if storage := pl.settings.ISOStorage; storage != "" {
		return []string{storage}, pl.requireStorage(ctx, host, storage, "iso")
	}
	offered := slices.DeleteFunc(pl.site.storageNames("iso"), func(storage string) bool { return !pl.catalog.offers(ctx, pl.site, host, storage, "iso") })
	if len(offered) == 0 {
		return nil, driver.Errorf(driver.Misconfigured, "%s shows no active storage for ISO images: add one, and give the token Datastore.Audit on it", host)
	}
	const local, shared, full, forbidden = 0, 1, 2, 3
	rank := func(storage string) int {
		switch {
		case !pl.granted.allowISOs(storage):
			return forbidden
		case pl.lacksRoom(host, storage, isoBytes):
			return full
		case pl.site.shared(storage):
			return shared
		default:
			return local
		}
	}
	slices.SortStableFunc(offered, func(a, b string) int { return rank(a) - rank(b) })
	return append(offered[:1], slices.DeleteFunc(offered[1:], func(storage string) bool { return rank(storage) >= full })...), nil
}

// chooseISOStorage returns the one that the fewest others can read, of those that an upload gets to.
func (d *Driver) chooseISOStorage(ctx context.Context, pl planner, host string) (string, error) {
	storages, err := pl.isoStorages(ctx, host)
	if err != nil {
		return "", err
	}
	if d.routes.sshFails(host) && slices.ContainsFunc(storages, pl.site.shared) {
		storages = slices.DeleteFunc(storages, func(storage string) bool { return !pl.site.shared(storage) })
	}
	forISOsAlone := func(storage string) bool { return pl.site.storages[host][storage].Content == "iso" }
	if !slices.ContainsFunc(storages[1:], forISOsAlone) {
		return storages[0], nil
	}
	for _, storage := range storages {
		if !forISOsAlone(storage) {
			continue
		}
		// One that holds installers is a library, which many may read.
		files, err := d.catalog.isos.Get(ctx, placedStorage{host, storage})
		if cannotList(err) {
			continue
		}
		if err != nil || !slices.ContainsFunc(files, func(v volumeReply) bool { return !strings.HasPrefix(volumeName(v.ID), "nodeyard-") }) {
			return storage, err
		}
	}
	return storages[0], nil
}
