// Package account keeps one live connection for each set of credentials, with its rate limit and
// its inventory. An account polls its back end once for everyone who uses it, and wakes the
// objects whose instances changed.
package account

import (
	"context"
	"crypto/tls"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Options are the limits and paces of each account.
type Options struct {
	// BusyInterval is the time between polls of instances on which work is in flight.
	BusyInterval time.Duration
	// RestInterval is the time between polls of everything.
	RestInterval time.Duration
	// QPS and Burst limit the requests to the back end.
	QPS   float64
	Burst int
	// Concurrency is the number of objects that may be calling the back end at once. Keep it below
	// the controllers' own, so that one slow back end cannot occupy all their workers.
	Concurrency int
	// PollFailed, if not nil, hears of each poll that does.
	PollFailed func(error)
}

// Subscriber is an object that uses an account. It must be comparable.
type Subscriber interface {
	// Wake asks for the object to be reconciled. It must not block.
	Wake()
}

// Pool holds the accounts of one back end.
type Pool struct {
	options     Options
	environment driver.Environment
	// lifetime outlives any one reconcile: it bounds the pollers.
	lifetime context.Context
	stop     context.CancelFunc
	pollers  sync.WaitGroup

	mu       sync.Mutex
	accounts map[string]*Account
	joined   map[Subscriber]*Account
}

// NewPool returns an empty pool. Close it to stop its polling.
func NewPool(options Options, environment driver.Environment) *Pool {
	lifetime, stop := context.WithCancel(context.Background())
	environment.Quotas = &driver.Quotas{}
	return &Pool{
		options: options, environment: environment, lifetime: lifetime, stop: stop,
		accounts: map[string]*Account{}, joined: map[Subscriber]*Account{},
	}
}

// Options returns the options that the pool was made with.
func (p *Pool) Options() Options { return p.options }

// Join returns the account for the credentials, on which the subscriber now follows the instance
// id (or none, if it is empty). The subscriber leaves any other account.
func (p *Pool) Join(subscriber Subscriber, credentials driver.Credentials, id string) *Account {
	p.mu.Lock()
	defer p.mu.Unlock()
	account, known := p.accounts[credentials.Fingerprint()]
	if !known {
		lifetime, end := context.WithCancel(p.lifetime)
		limiter := rate.NewLimiter(rate.Limit(p.options.QPS), p.options.Burst)
		account = newAccount(credentials.Fingerprint(), credentials.Open(p.limitedEnvironment(lifetime, limiter)), p.options)
		account.limiter = limiter
		p.accounts[account.fingerprint] = account
		// It must not start before it has its first subscriber.
		defer p.pollers.Go(func() {
			defer end()
			account.poll(lifetime, func() bool { return p.retire(account) })
		})
	}
	if previous := p.joined[subscriber]; previous != nil && previous != account {
		previous.unsubscribe(subscriber)
	}
	p.joined[subscriber] = account
	account.Follow(subscriber, id)
	return account
}

// Leave ends a subscription. An account that nobody uses stops polling and is dropped.
func (p *Pool) Leave(subscriber Subscriber) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if account := p.joined[subscriber]; account != nil {
		account.unsubscribe(subscriber)
		delete(p.joined, subscriber)
	}
}

// Headroom returns the least share that is left of any account's burst, and of any limit that a server counts.
func (p *Pool) Headroom() (own, servers float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own = 1
	for _, account := range p.accounts {
		own = min(own, max(account.limiter.Tokens(), 0)/float64(p.options.Burst))
	}
	return own, p.environment.Quotas.Headroom()
}

// Accounts returns those that are in use, in a stable order.
func (p *Pool) Accounts() []*Account {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.accounts), func(a, b *Account) int { return strings.Compare(a.fingerprint, b.fingerprint) })
}

// Close stops all polling and waits for it.
func (p *Pool) Close() {
	p.stop()
	p.pollers.Wait()
}

func (p *Pool) retire(account *Account) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if account.hasSubscribers() {
		return false
	}
	delete(p.accounts, account.fingerprint)
	return true
}

func (p *Pool) limitedEnvironment(lifetime context.Context, limiter *rate.Limiter) driver.Environment {
	environment := p.environment
	environment.CacheFor, environment.Lifetime = p.options.BusyInterval, lifetime
	environment.Transport = func(config *tls.Config) http.RoundTripper {
		return limitedTransport{limiter, p.environment.Transport(config)}
	}
	return environment
}

type limitedTransport struct {
	limiter *rate.Limiter
	next    http.RoundTripper
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.limiter.Wait(request.Context()); err != nil {
		return nil, driver.Errorf(driver.Transient, "the request was not sent: %w", err)
	}
	return t.next.RoundTrip(request)
}
