package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 15 * time.Second
)

// ErrConnecting is the Problem of a connection whose first try has not ended.
var ErrConnecting = pool.Problemf(poolv1.ConnectingReason, "connecting to the cluster")

// ErrStale means that an object has changed since it was seen. Its pool is woken when the change arrives.
var ErrStale = errors.New("the object has changed")

// Connection keeps a cluster watched, and connects again when that fails.
type Connection struct {
	key    [sha256.Size]byte
	config *rest.Config
	wake   func(types.NamespacedName)
	stop   context.CancelFunc

	mu sync.Mutex
	// Either session is in sync, or problem says why there is none.
	session *session
	problem *pool.Problem
	// interests holds the names whose changes wake each pool. With none, all changes do.
	interests map[types.NamespacedName][]string
}

func (c *Connection) run(ctx context.Context) {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		started := time.Now()
		err := watch(ctx, c.config, func(s *session) { c.become(s, nil) }, c.notify)
		if ctx.Err() != nil {
			return
		}
		c.become(nil, pool.AsProblem(err, poolv1.ClusterUnreachableReason))
		if time.Since(started) > 2*lastRetry {
			pause = firstRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (c *Connection) become(s *session, problem *pool.Problem) {
	c.mu.Lock()
	same := problem != nil && c.problem != nil && *problem == *c.problem
	c.session, c.problem = s, problem
	c.mu.Unlock()
	if !same {
		c.notify(nil)
	}
}

// notify wakes the pools that are interested in any of the names, or all if there are none.
func (c *Connection) notify(names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, interests := range c.interests {
		if len(names) == 0 || len(interests) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(interests, name) }) {
			c.wake(key)
		}
	}
}

// Narrow spares a pool the changes to other pools' sets and Machines. It takes the pool's spec.name
// and the names of its sets.
func (c *Connection) Narrow(key types.NamespacedName, names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interests[key] = names
}

// leave reports whether that was the last pool.
func (c *Connection) leave(key types.NamespacedName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.interests, key)
	return len(c.interests) == 0
}

// View is a cluster that can be reached.
type View struct {
	// Cluster is as the watches have it, which may lag.
	*pool.Cluster
	session *session
}

// View returns the cluster, or why it cannot be reached.
func (c *Connection) View() (*View, *pool.Problem) {
	c.mu.Lock()
	s, problem := c.session, c.problem
	c.mu.Unlock()
	if problem != nil {
		return nil, problem
	}
	return &View{s.snapshot(), s}, nil
}

// Refresh reads the cluster past the watches. If that fails, so does the connection.
func (v *View) Refresh(ctx context.Context, withMachines bool) error {
	return v.session.do(ctx, func(ctx context.Context) error {
		fresh, err := v.session.read(ctx, v.Cluster, withMachines)
		if err != nil {
			v.session.fail(err)
			return err
		}
		v.Cluster = fresh
		return nil
	})
}

// RefusedError is the cluster's answer to a change that it does not accept.
type RefusedError struct {
	// What stays the same from try to try. Why is the server's own text, and may not.
	What, Why string
}

func (r *RefusedError) Error() string { return r.What + r.Why }

// Apply makes a change. It returns ErrStale, a RefusedError, or the Problem that ended the connection.
func (v *View) Apply(ctx context.Context, change *pool.Change) error {
	return v.session.do(ctx, func(ctx context.Context) error {
		err := v.session.apply(ctx, change)
		switch status := statusOf(err); {
		case err == nil:
			change.Done = true
			return nil
		case apierrors.IsConflict(err), status == http.StatusNotFound && change.Verb() != pool.Create:
			return ErrStale
		case status == 0, status == http.StatusUnauthorized:
			// The other pools of this cluster need not wait for their own time-out.
			problem := v.session.explain(string(change.Verb()), pool.KindOf(change.Object()).Kind, err)
			v.session.fail(problem)
			return problem
		default:
			return &RefusedError{What: fmt.Sprintf("the cluster refuses to %s (%d): ", change.Subject(), status), Why: driver.OneLine(err.Error())}
		}
	})
}
