package proxmox

import (
	"context"
	"net/url"
	"sync"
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
	templates    cacheByKey[placedVM, config]
	runningTasks cacheByKey[string, []taskReply]
}

type placedVM struct{ host, id string }

func newCatalog(d *driver, cacheFor time.Duration) *catalog {
	return &catalog{
		permissions: backend.NewCached(cacheFor, func(ctx context.Context) (permissions, error) {
			return get[permissions](ctx, d.client, "/access/permissions", nil)
		}),
		templates: cacheByKey[placedVM, config]{keepFor: cacheFor, read: func(ctx context.Context, vm placedVM) (config, error) {
			return d.readConfig(ctx, vm.host, vm.id)
		}},
		runningTasks: cacheByKey[string, []taskReply]{keepFor: taskListTime, read: func(ctx context.Context, host string) ([]taskReply, error) {
			return get[[]taskReply](ctx, d.client, hostPath(host)+"/tasks", url.Values{"source": {"active"}, "limit": {"1000"}})
		}},
	}
}

type cacheByKey[Key comparable, Value any] struct {
	keepFor time.Duration
	read    func(context.Context, Key) (Value, error)

	mu      sync.Mutex
	entries map[Key]*backend.Cached[Value]
}

func (c *cacheByKey[Key, Value]) get(ctx context.Context, key Key) (Value, error) {
	c.mu.Lock()
	if c.entries == nil {
		c.entries = map[Key]*backend.Cached[Value]{}
	}
	if c.entries[key] == nil {
		c.entries[key] = backend.NewCached(c.keepFor, func(ctx context.Context) (Value, error) { return c.read(ctx, key) })
	}
	entry := c.entries[key]
	c.mu.Unlock()
	return entry.Get(ctx)
}
