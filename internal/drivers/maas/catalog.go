package maas

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// catalog holds what a site offers. It changes seldom, so a burst of machines reads it once.
type catalog struct {
	version            *httpkit.Cached[version]
	images             *httpkit.Cached[[]bootResource]
	zones, pools, tags *httpkit.Cached[[]named]
	domains            *httpkit.Cached[[]domain]
	erasePolicy        *httpkit.Cached[erasePolicy]
	imageDetails       *httpkit.CachedByKey[bootResource, bootResourceDetail]
}

func newCatalog(c *client, cacheFor time.Duration) *catalog {
	names := func(path string) *httpkit.Cached[[]named] {
		return httpkit.NewCached(cacheFor, func(ctx context.Context) ([]named, error) { return get[[]named](ctx, c, path, nil) })
	}
	return &catalog{
		zones: names("zones/"), pools: names("resourcepools/"), tags: names("tags/"),
		domains:     httpkit.NewCached(cacheFor, func(ctx context.Context) ([]domain, error) { return get[[]domain](ctx, c, "domains/", nil) }),
		erasePolicy: httpkit.NewCached(cacheFor, func(ctx context.Context) (erasePolicy, error) { return readErasePolicy(ctx, c) }),
		imageDetails: httpkit.NewCachedByKey(cacheFor, func(ctx context.Context, r bootResource) (bootResourceDetail, error) {
			return get[bootResourceDetail](ctx, c, "boot-resources/"+strconv.Itoa(r.ID)+"/", nil)
		}),
		images: httpkit.NewCached(cacheFor, func(ctx context.Context) ([]bootResource, error) {
			return get[[]bootResource](ctx, c, "boot-resources/", nil)
		}),
		version: httpkit.NewCached(cacheFor, func(ctx context.Context) (version, error) {
			reply, err := get[versionReply](ctx, c, "version/", nil)
			return parseVersion(reply.Version), err
		}),
	}
}

// version is zero if MAAS's free-form text held none. That is taken for a recent one.
type version struct{ major, minor int }

var versionForm = regexp.MustCompile(`(\d{1,3})\.(\d{1,3})`)

func parseVersion(text string) version {
	parts := versionForm.FindStringSubmatch(text)
	if parts == nil {
		return version{}
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	return version{major, minor}
}

// The versions in which something changed that matters to the driver.
var v33, v35, v36 = version{3, 3}, version{3, 5}, version{3, 6}

func (v version) before(other version) bool {
	return v != version{} && (v.major < other.major || (v.major == other.major && v.minor < other.minor))
}

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }

// require fails unless the list has every wanted name.
func require(ctx context.Context, list *httpkit.Cached[[]named], what, field string, wanted ...string) error {
	for _, name := range wanted {
		if name == "" {
			continue
		}
		entries, err := list.Get(ctx)
		if err != nil {
			return err
		}
		if !slices.Contains(entries, named{name}) {
			known := make([]string, len(entries))
			for i, entry := range entries {
				known[i] = entry.Name
			}
			return driver.Errorf(driver.Misconfigured, "MAAS has no %s %q: create it, or change %s; MAAS has %s", what, name, field, driver.Enumerate(known))
		}
	}
	return nil
}

// FailureDomains implements driver.FailureDomainLister. Zones are not discovered: Cluster API
// would send control-plane machines to zones that have no host for them.
func (d *Driver) FailureDomains(ctx context.Context, c driver.Cluster) ([]string, error) {
	settings := typedCluster(c).Settings
	if err := require(ctx, d.catalog.zones, "zone", "spec.failureDomains", settings.FailureDomains...); err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(settings.FailureDomains))), nil
}
