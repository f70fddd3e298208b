package machine

import (
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// outageMemory is how long a cluster is remembered that no machine has asked for, as when it is deleted.
const outageMemory = 24 * time.Hour

// outages knows since when this process has failed to reach each workload cluster.
type outages struct {
	mu    sync.Mutex
	known map[client.ObjectKey]outage
}

type outage struct{ first, latest time.Time }

// note takes in a try at reaching a cluster, and returns for how long all tries have failed.
func (o *outages) note(cluster client.ObjectKey, failed bool) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !failed {
		delete(o.known, cluster)
		return 0
	}
	current, ongoing := o.known[cluster]
	if !ongoing {
		maps.DeleteFunc(o.known, func(_ client.ObjectKey, old outage) bool { return time.Since(old.latest) > outageMemory })
		current.first = time.Now()
	}
	if o.known == nil {
		o.known = map[client.ObjectKey]outage{}
	}
	current.latest = time.Now()
	o.known[cluster] = current
	return current.latest.Sub(current.first)
}
