// Package backend is the contract between the shared lifecycle and the drivers.
//
// A driver translates. It reads the back end and proposes the next call; the controller records
// the call, checks the mark, makes it, and decides when to look again. So the rules that keep
// machines safe are written once, and no driver can skip them.
package backend

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net/http"
	"time"
)

// Backend is what is known of one back end before there is a connection to it.
type Backend struct {
	// Name is the back end's name in flags, finalizers and logs.
	Name string
	// SettleTime is the default for how long an unanswered call may still take effect.
	SettleTime time.Duration
	// ParseCredentials checks a Secret's form without calling anyone. Its errors are Misconfigured.
	ParseCredentials func(Secret) (Credentials, error)
	// InstanceID returns the instance that a provider ID names, and false if it names none.
	InstanceID func(providerID string) (string, bool)
}

// Secret looks up one key of a set of credentials. It returns "" for an absent key.
type Secret func(key string) string

// Credentials are a server's address and what is needed to use it.
type Credentials interface {
	// Fingerprint is equal for credentials that can share a connection, and reveals nothing of them.
	Fingerprint() string
	// Open makes a connection, without calling anyone.
	Open(Environment) Connection
}

// Environment is a driver's only way to the outside, so that tests can replace it.
type Environment struct {
	// Transport makes the HTTP transport for one server.
	Transport func(*tls.Config) http.RoundTripper
	// Random must be safe for concurrent use.
	Random rand.Source
	// CacheFor is how long a driver may reuse what it has read of slow-changing lists, such as images.
	CacheFor time.Duration
}

// Identity says who is asking, and where. Only the identity in a claim can prove absence.
type Identity struct {
	Server string
	User   string
}

// Scope says which instances a List must show.
type Scope struct {
	// IDs are shown whoever holds them.
	IDs []string
	// All adds every instance that is free or may bear a mark.
	All bool
}

// Connection is one live set of credentials, shared by all objects that use them, and safe for
// concurrent use. It also implements MachineDriver, and the abilities that its back end has.
type Connection interface {
	// Identify checks the credentials. It succeeds once before any other method is called.
	Identify(ctx context.Context) (Identity, error)
	// List may be stale and incomplete: it wakes machines, and never proves anything absent.
	List(ctx context.Context, scope Scope) ([]Instance, error)
}

// Claim is a driver's view of a recorded claim.
type Claim struct {
	ID   string
	Mark Mark
	// Holder is the object's namespace and name. A driver stores it beside the mark.
	Holder string
	// InFlight names a call whose outcome is unknown, or is empty.
	InFlight string
}

// Machine is what a driver is told of a machine whose settings have the type S.
type Machine[S any] struct {
	Settings S
	// FailureDomain is the one that Cluster API chose, or empty.
	FailureDomain string
	Claim         Claim
	// BootstrapData fetches the machine's bootstrap data. It holds secrets: never put it in an error.
	BootstrapData func(context.Context) ([]byte, error)
}

// MachineDriver takes instances through their life. Its methods change nothing on the back end:
// every change is a Call that they return.
type MachineDriver[S any] interface {
	// Pick chooses an instance for which skip is false. A List of All has just succeeded.
	Pick(ctx context.Context, machine Machine[S], skip func(id string) bool) (string, error)
	// Read is a fresh read. It reports Absent or Foreign only with proof, and else fails.
	Read(ctx context.Context, claim Claim) (Instance, error)
	// Provision reads afresh and proposes one step toward Running.
	Provision(ctx context.Context, machine Machine[S]) (Step, error)
	// Release reads afresh and proposes one step toward an instance that no longer bears the mark.
	// What only a person can clear away is a Misconfigured error.
	Release(ctx context.Context, machine Machine[S]) (Step, error)
	// Power reads afresh and proposes one step toward the given power state of a running instance.
	Power(ctx context.Context, machine Machine[S], want Power) (Step, error)
	// Adopt reads afresh and, for a running instance with no mark, proposes to write the mark.
	Adopt(ctx context.Context, claim Claim) (Step, error)
}

// Step is what a fresh read showed, and what to do about it.
type Step struct {
	Instance Instance
	// Landed is true if the read proves that the call in flight has had its effect.
	Landed bool
	// Next is nil if the goal is reached, the back end is at work, or the instance is not ours.
	Next *Call[Step]
}

// Call is one change to a back end.
type Call[Result any] struct {
	// Name is stored in claims, so it must keep its meaning across releases.
	Name string
	// Takes is true for a call that puts the mark on an instance. The controller makes any other
	// call only if the read that proposed it showed the mark.
	Takes bool
	// Repeatable is true if the call is harmless whenever, and however often, it lands. Any other
	// call is recorded first.
	Repeatable bool
	// Do makes the call, and returns what is known after it.
	Do func(context.Context) (Result, error)
}

// AddressChooser is the ability to let a machine's settings choose among an instance's addresses.
type AddressChooser[S any] interface {
	// ChooseAddresses returns the instance with only the addresses to report, the main one first.
	ChooseAddresses(settings S, instance Instance) Instance
}
