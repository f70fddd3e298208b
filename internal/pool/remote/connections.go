package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Connections holds one connection for each kubeconfig, for as long as a pool uses it.
type Connections struct {
	Proxy func(*http.Request) (*url.URL, error)
	// Wake has a pool looked at again. It must not block.
	Wake func(types.NamespacedName)

	mu      sync.Mutex
	open    map[[sha256.Size]byte]*Connection
	byPool  map[types.NamespacedName]*Connection
	writing map[string]bool
	running sync.WaitGroup
}

// Use returns a pool's connection at once, even if it is still being made. From now on, the pool is
// woken by any change in the cluster.
func (cs *Connections) Use(pool types.NamespacedName, config *rest.Config) *Connection {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %t",
		config.Host, config.BearerToken, config.ServerName, config.CAData, config.CertData, config.KeyData, config.Insecure))
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open == nil {
		cs.open, cs.byPool = map[[sha256.Size]byte]*Connection{}, map[types.NamespacedName]*Connection{}
	}
	connection := cs.open[key]
	if connection != cs.byPool[pool] {
		cs.release(pool)
	}
	if connection == nil {
		config = rest.CopyConfig(config)
		config.Proxy = cs.Proxy
		ctx, stop := context.WithCancel(context.Background())
		connection = &Connection{key: key, config: config, wake: cs.Wake, stop: stop, interests: map[types.NamespacedName][]string{}, problem: ErrConnecting}
		cs.open[key] = connection
		cs.running.Go(func() { connection.run(ctx) })
	}
	cs.byPool[pool] = connection
	connection.Narrow(pool, nil)
	return connection
}

// Release ends a pool's use of its connection, if it has one.
func (cs *Connections) Release(pool types.NamespacedName) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.release(pool)
}

func (cs *Connections) release(pool types.NamespacedName) {
	connection := cs.byPool[pool]
	delete(cs.byPool, pool)
	if connection != nil && connection.leave(pool) {
		connection.stop()
		delete(cs.open, connection.key)
	}
}

// TakeTurn lets one pool at a time write to a server. So a server that hangs holds up one worker,
// and two pools cannot both find a name free. It returns nil if it is another pool's turn.
func (cs *Connections) TakeTurn(connection *Connection) (done func()) {
	server := connection.config.Host
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.writing[server] {
		return nil
	}
	if cs.writing == nil {
		cs.writing = map[string]bool{}
	}
	cs.writing[server] = true
	return func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		delete(cs.writing, server)
	}
}

// Close ends all connections. Nothing may use them any more.
func (cs *Connections) Close() {
	cs.mu.Lock()
	for pool := range cs.byPool {
		cs.release(pool)
	}
	cs.mu.Unlock()
	cs.running.Wait()
}
