package httpkit

import (
	"context"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Cached is a value that is read from a back end at most once in a while, however many ask for it.
type Cached[T any] struct {
	keepFor time.Duration
	read    func(context.Context) (T, error)
	// turn is a lock that a caller can stop waiting for.
	turn   chan struct{}
	value  T
	readAt time.Time
}

// NewCached returns a value that read fetches, and that is then kept for keepFor.
func NewCached[T any](keepFor time.Duration, read func(context.Context) (T, error)) *Cached[T] {
	return &Cached[T]{keepFor: keepFor, read: read, turn: make(chan struct{}, 1)}
}

// Get returns the value, which callers must not change. Errors are not kept.
func (c *Cached[T]) Get(ctx context.Context) (T, error) {
	var none T
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return none, driver.Errorf(driver.Transient, "the request was not sent: %w", ctx.Err())
	}
	if time.Since(c.readAt) >= max(c.keepFor, allowedAge(ctx)) {
		value, err := c.read(ctx)
		if err != nil {
			return none, err
		}
		c.value, c.readAt = value, time.Now()
	}
	return c.value, nil
}

// CachedByKey is a Cached for each key.
type CachedByKey[Key comparable, Value any] struct {
	keepFor time.Duration
	read    func(context.Context, Key) (Value, error)

	mu      sync.Mutex
	entries map[Key]*Cached[Value]
}

// NewCachedByKey returns values that read fetches, and that are then kept for keepFor.
func NewCachedByKey[Key comparable, Value any](keepFor time.Duration, read func(context.Context, Key) (Value, error)) *CachedByKey[Key, Value] {
	return &CachedByKey[Key, Value]{keepFor: keepFor, read: read, entries: map[Key]*Cached[Value]{}}
}

// Get returns a key's value, which callers must not change.
func (c *CachedByKey[Key, Value]) Get(ctx context.Context, key Key) (Value, error) {
	c.mu.Lock()
	if c.entries[key] == nil {
		c.entries[key] = NewCached(c.keepFor, func(ctx context.Context) (Value, error) { return c.read(ctx, key) })
	}
	entry := c.entries[key]
	c.mu.Unlock()
	return entry.Get(ctx)
}
