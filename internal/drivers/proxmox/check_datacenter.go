package proxmox

import (
	"context"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// checkPool can tell only with Pool.Audit. Otherwise the clone is refused, and still nothing is made.
func (pl planner) checkPool() error {
	if pool := pl.settings.Pool; pool != "" && pl.granted.allow("/pool/"+pool, "Pool.Audit") && !slices.Contains(pl.site.pools, pool) {
		return driver.Errorf(driver.Misconfigured, "Proxmox has no pool %q: create it, or correct spec.pool; Proxmox shows %s", pool, driver.Enumerate(pl.site.pools))
	}
	return nil
}

// checkTags applies the datacenter's rules to the tags that a machine adds to its template's.
func (pl planner) checkTags(ctx context.Context) error {
	inherited := parseTags(pl.sources[0].config.text("tags"))
	added := slices.DeleteFunc(parseTags(pl.settings.Tags...), func(tag string) bool { return slices.Contains(inherited, tag) })
	if len(added) == 0 || pl.granted.allow("/", "Sys.Modify") {
		return nil
	}
	options, err := pl.catalog.options.Get(ctx)
	if err != nil {
		return err
	}
	free := options.TagAccess.Allow == "" || options.TagAccess.Allow == "free"
	for _, tag := range added {
		if slices.Contains(options.RegisteredTags, tag) || (!free && !slices.Contains(options.AllowedTags, tag)) {
			return driver.Errorf(driver.Misconfigured,
				"the datacenter does not let the token set the tag %q: remove it from spec.tags, or allow it under the options User Tag Access and Registered Tags", tag)
		}
	}
	return nil
}
