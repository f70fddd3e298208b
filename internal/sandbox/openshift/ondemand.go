package openshift

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// startTimeout is generous because a machine that is compiling at the same time is very slow.
const startTimeout = 5 * time.Minute

var errClosed = errors.New("the sandbox is stopping")

// OnDemand is a cluster that starts at the first connection to it, and until then costs nothing.
type OnDemand struct {
	Options Options

	mu sync.Mutex
	// attempt is the start that is under way, or that succeeded.
	attempt     *attempt
	down        bool
	closed      bool
	connections map[*connection]struct{}
}

type attempt struct {
	cancel context.CancelFunc
	// done is closed when one of the two below is set.
	done    chan struct{}
	cluster *Cluster
	err     error
}

// Dial connects to the API server. It waits for the cluster to start, since a client is more
// patient with a connection than with its TLS handshake.
func (o *OnDemand) Dial(ctx context.Context) (net.Conn, error) {
	started, err := o.start()
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-started.done:
	}
	if started.err != nil {
		return nil, fmt.Errorf("%s cannot start: %w", o.Options.Description.Name, started.err)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", process.Loopback(started.cluster.Port()))
	if err != nil {
		return nil, err
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.refusal(); err != nil {
		conn.Close()
		return nil, err
	}
	tracked := &connection{conn, o}
	if o.connections == nil {
		o.connections = map[*connection]struct{}{}
	}
	o.connections[tracked] = struct{}{}
	return tracked, nil
}

func (o *OnDemand) refusal() error {
	switch {
	case o.closed:
		return errClosed
	case o.down:
		return fmt.Errorf("%[1]s is down until `nodeyard sandbox fault cluster-up %[1]s`", o.Options.Description.Name)
	default:
		return nil
	}
}

func (o *OnDemand) start() (*attempt, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.refusal(); err != nil || o.attempt != nil {
		return o.attempt, err
	}
	// The start outlasts a client that gives up.
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	started := &attempt{cancel: cancel, done: make(chan struct{})}
	o.attempt = started
	go func() {
		defer cancel()
		cluster, err := Start(ctx, o.Options)
		o.mu.Lock()
		defer o.mu.Unlock()
		switch {
		case err == nil:
			started.cluster = cluster
		case o.closed:
			started.err = errClosed
		default:
			log.Printf("starting %s: %v", o.Options.Description.Name, err)
			// The next connection tries again.
			started.err, o.attempt = err, nil
		}
		close(started.done)
	}()
	return started, nil
}

// SetDown cuts the cluster off, open connections included. It runs on behind the cut.
func (o *OnDemand) SetDown(down bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.down = down; down {
		for tracked := range o.connections {
			tracked.Conn.Close()
		}
	}
}

// Processes returns the cluster's programs, once it has started.
func (o *OnDemand) Processes() []*process.Process {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.attempt == nil || o.attempt.cluster == nil {
		return nil
	}
	return o.attempt.cluster.Processes()
}

// Close stops the cluster for good, even in the middle of its start, and waits for that.
func (o *OnDemand) Close() {
	o.mu.Lock()
	started := o.attempt
	o.closed = true
	o.mu.Unlock()
	if started == nil {
		return
	}
	started.cancel()
	<-started.done
	if started.cluster != nil {
		started.cluster.Stop()
	}
}

// connection is one that SetDown can break.
type connection struct {
	net.Conn
	to *OnDemand
}

func (c *connection) Close() error {
	c.to.mu.Lock()
	defer c.to.mu.Unlock()
	delete(c.to.connections, c)
	return c.Conn.Close()
}
