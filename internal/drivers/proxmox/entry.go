package proxmox

import (
	"context"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// entryTime is how long a URL is taken to lead to the same host, or to none.
	entryTime = time.Minute
	// entryQuestions must all be answered by one host before a URL counts as that host's own.
	entryQuestions = 16
)

// entry is where a URL leads. host is empty for a load balancer, and if no host with quorum answers.
type entry struct {
	host     string
	balanced bool
}

// newEntries remembers a URL that fails too, or each upload would wait for it.
func newEntries(c *client) *httpkit.CachedByKey[string, entry] {
	var known sync.Map
	return httpkit.NewCachedByKey(entryTime, func(ctx context.Context, server string) (entry, error) {
		last, _ := known.Load(server)
		was, _ := last.(entry)
		if was.balanced {
			return was, nil
		}
		host, _ := askForQuorum(ctx, c.through(server))
		found := entry{host: host}
		for asked := 1; found.host != "" && found != was && asked < entryQuestions; asked++ {
			if other, err := askForQuorum(ctx, c.through(server)); other != host {
				found = entry{balanced: err == nil}
			}
		}
		known.Store(server, found)
		return found, nil
	})
}
