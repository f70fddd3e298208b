package proxmox

import (
	"context"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// taskListTime is how long one list of a host's running tasks serves all who wait for one.
	taskListTime = 500 * time.Millisecond
	// volumeListTime is how long a list of a storage's volumes serves. Proxmox opens each image for it.
	volumeListTime = 5 * time.Minute
)

// catalog holds what many machines need at once, so that a burst of them reads it once.
type catalog struct {
	release     atomic.Pointer[version.Version]
	name        atomic.Pointer[siteName]
	permissions *httpkit.Cached[permissions]
	options     *httpkit.Cached[optionsReply]
	templates   *httpkit.CachedByKey[placedVM, config]
	snapshots   *httpkit.CachedByKey[snapshotOf, config]
	storages    *httpkit.CachedByKey[placedStorage, storageReply]
	disks, isos *httpkit.CachedByKey[placedStorage, []volumeReply]
	// mappings are by their kind, such as "pci".
	mappings *httpkit.CachedByKey[string, []mappingReply]

	// These are by host.
	runningTasks        *httpkit.CachedByKey[string, []taskReply]
	bridges, interfaces *httpkit.CachedByKey[string, []interfaceReply]

	// These are by URL.
	quorumCheck *httpkit.CachedByKey[string, bool]
	entries     *httpkit.CachedByKey[string, entry]
}

type placedVM struct{ host, id string }

type placedStorage struct{ host, name string }

func (s placedStorage) path() string { return hostPath(s.host) + "/storage/" + url.PathEscape(s.name) }

func newCatalog(c *client, cacheFor time.Duration) *catalog {
	below := func(path string) func(string) string {
		return func(host string) string { return hostPath(host) + path }
	}
	return &catalog{
		permissions: httpkit.NewCached(cacheFor, func(ctx context.Context) (permissions, error) {
			return get[permissions](ctx, c, "/access/permissions", nil)
		}),
		options: httpkit.NewCached(cacheFor, func(ctx context.Context) (optionsReply, error) {
			return get[optionsReply](ctx, c, "/cluster/options", nil)
		}),
		templates: httpkit.NewCachedByKey(cacheFor, func(ctx context.Context, vm placedVM) (config, error) {
			return readConfig(ctx, c, vm, currentValues)
		}),
		snapshots: httpkit.NewCachedByKey(cacheFor, func(ctx context.Context, of snapshotOf) (config, error) { return readSnapshot(ctx, c, of) }),
		storages:  cachedGet[storageReply](c, cacheFor, func(s placedStorage) string { return s.path() + "/status" }, nil),
		mappings:  cachedGet[[]mappingReply](c, cacheFor, func(kind string) string { return "/cluster/mapping/" + kind }, nil),

		disks: httpkit.NewCachedByKey(volumeListTime, func(ctx context.Context, s placedStorage) ([]volumeReply, error) { return listDisks(ctx, c, s) }),
		isos:  cachedGet[[]volumeReply](c, volumeListTime, func(s placedStorage) string { return s.path() + "/content" }, url.Values{"content": {"iso"}}),

		runningTasks: cachedGet[[]taskReply](c, taskListTime, below("/tasks"), url.Values{"source": {"active"}, "limit": {"1000"}}),
		bridges:      cachedGet[[]interfaceReply](c, cacheFor, below("/network"), url.Values{"type": {"any_bridge"}}),
		interfaces:   cachedGet[[]interfaceReply](c, cacheFor, below("/network"), nil),

		quorumCheck: httpkit.NewCachedByKey(quorumCheckInterval, func(ctx context.Context, _ string) (bool, error) { return c.checkQuorum(ctx) }),
		entries:     newEntries(c),
	}
}

func cachedGet[Reply any, Key comparable](c *client, keepFor time.Duration, path func(Key) string, query url.Values) *httpkit.CachedByKey[Key, Reply] {
	return httpkit.NewCachedByKey(keepFor, func(ctx context.Context, key Key) (Reply, error) { return get[Reply](ctx, c, path(key), query) })
}

// since reports whether the server is of that release or a later one.
func (c *catalog) since(major, minor uint) bool {
	return c.release.Load().AtLeast(version.MajorMinor(major, minor))
}

// isActive asks the host itself if its pvestatd has stalled, since the list then knows nothing.
func (c *catalog) isActive(ctx context.Context, site *site, host, storage string) bool {
	row, listed := site.storages[host][storage]
	if !listed || !site.stalled(host) {
		return row.Status == "available"
	}
	reply, _ := c.storages.Get(ctx, placedStorage{host, storage})
	return reply.Active.bool()
}

// offers reports whether a storage can take content ("images" or "iso") on a host now.
func (c *catalog) offers(ctx context.Context, site *site, host, storage, content string) bool {
	return site.defines(host, storage, content) && c.isActive(ctx, site, host, storage)
}
