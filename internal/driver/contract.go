// Package driver is the contract between the shared lifecycle and the drivers.
//
// A driver translates. It reads the back end and proposes the next call; the controller records
// the call, checks the mark, makes it, and decides when to look again. So the rules that keep
// machines safe are written once, and no driver can skip them.
package driver

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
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
	// InstanceID returns the instance that a provider ID and the kind's own ID field name, or why
	// they name none.
	InstanceID func(providerID, statedID string) (string, error)
	// LocalIDs is true if the same ID on two servers names two instances.
	LocalIDs bool
	// StaticAddresses is true if its connections are AddressConsumers or EndpointPlanners.
	StaticAddresses bool
	// ReservesInstances is true if the back end has no lock of its own. The controller then holds a
	// reservation on each instance.
	ReservesInstances bool
	// FixedAddresses is true if no instance can take over another's address. A machine whose address is
	// the control-plane endpoint is then not removed while its cluster lives.
	FixedAddresses bool
	// StartsWithHost is true if a host that comes back starts its instances. Connections are then Disablers.
	StartsWithHost bool
	// Hollow is true if instances are Nodes with no machine under them. They get a NodeIdentity in
	// place of bootstrap data, and their provider IDs are NAME://NODE.
	Hollow bool
	// KeyName is the Secret's key for which a reference may name another.
	KeyName string
	// Builtin, if not nil, takes the place of the manager's default credentials.
	Builtin Credentials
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
	// SettleTime is the manager's for this back end.
	SettleTime time.Duration
	// ManagerNamespace is that of the manager's Pod, or empty.
	ManagerNamespace string
	// Quotas is shared by all connections to this back end.
	Quotas *Quotas
	// Lifetime ends when nobody uses the connection any more.
	Lifetime context.Context
}

// Identity says who is asking, and where. Only the identity in a claim can prove absence.
type Identity struct {
	// Server is the back end's URL, or several of them with spaces between.
	Server string
	// User may be several names too.
	User string
}

// Same reports whether two identities have a URL and a user's name in common.
func (i Identity) Same(other Identity) bool {
	return overlap(i.Server, other.Server) && overlap(i.User, other.User)
}

// SameServer reports whether two values of Identity.Server have a URL in common.
func SameServer(a, b string) bool { return overlap(a, b) }

func overlap(a, b string) bool {
	return a == b || slices.ContainsFunc(strings.Fields(a), func(name string) bool { return slices.Contains(strings.Fields(b), name) })
}

// Scope says which instances a List must show.
type Scope struct {
	// IDs are shown whoever holds them.
	IDs []string
	// All adds every instance that may bear a mark, and the free ones unless the driver lists those when it picks.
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
