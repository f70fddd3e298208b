package proxmox

import (
	"context"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// taskListTime is how long one list of a host's running tasks serves all who wait for one.
const taskListTime = 500 * time.Millisecond

// catalog holds what many machines need at once, so that a burst of them reads it once.
type catalog struct {
	majorVersion atomic.Int32
	permissions  *backend.Cached[permissions]
	templates    *backend.CachedByKey[placedVM, config]
	runningTasks *backend.CachedByKey[string, []taskReply]
}

type placedVM struct{ host, id string }

func newCatalog(d *driver, cacheFor time.Duration) *catalog {
	return &catalog{
		permissions: backend.NewCached(cacheFor, func(ctx context.Context) (permissions, error) {
			return get[permissions](ctx, d.client, "/access/permissions", nil)
		}),
		templates: backend.NewCachedByKey(cacheFor, func(ctx context.Context, vm placedVM) (config, error) {
			return d.readConfig(ctx, vm.host, vm.id)
		}),
		runningTasks: backend.NewCachedByKey(taskListTime, func(ctx context.Context, host string) ([]taskReply, error) {
			return get[[]taskReply](ctx, d.client, hostPath(host)+"/tasks", url.Values{"source": {"active"}, "limit": {"1000"}})
		}),
	}
}
