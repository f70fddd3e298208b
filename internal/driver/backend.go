package driver

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Backend is what is known of one back end before there is a connection to it. Its functions call nobody.
type Backend struct {
	// Name is the back end's name in flags, finalizers and logs.
	Name string
	// Kinds are the API types that it serves.
	Kinds Kinds
	// SettleTime is the default for how long an unanswered call may still take effect.
	SettleTime time.Duration
	// ParseCredentials checks a Secret's form. Its errors are Misconfigured.
	ParseCredentials func(Secret) (Credentials, error)
	// InstanceID returns the instance that a provider ID and the kind's own ID field name, or why
	// they name none.
	InstanceID func(providerID, statedID string) (string, error)
	// MachineSettings returns the part of a machine's and its cluster's spec that the driver needs.
	MachineSettings func(infrav1.Machine, infrav1.Cluster) any
	// ShapeOf returns what the settings alone say of a machine's Node.
	ShapeOf func(Machine) (Shape, error)

	// All other fields are optional.

	// AddFlags declares the back end's own flags of the manager, whose names start with Name. It returns
	// the options that they fill.
	AddFlags func(*pflag.FlagSet) Options
	// ClusterSettings returns the part of a cluster's spec that the driver needs, if it is ever given a [Cluster].
	ClusterSettings func(infrav1.Cluster) any
	// PlanEndpoint is for a back end whose endpoint is only an address, at which the machines answer.
	PlanEndpoint func(Cluster) EndpointPlan
	// AddressNeeds lists the static addresses that a machine needs on its claim's host, the main one
	// first. The core brings them.
	AddressNeeds func(Machine) ([]AddressNeed, error)
	// Describe lets the settings choose the zone and the addresses to report, the main one first.
	Describe func(Machine, Instance) Instance
	// UpkeepIn is for a back end that keeps nothing running by itself. It says for how long a provisioned
	// instance can stay as it is. At zero, the core asks for GoalMaintained.
	UpkeepIn func(Machine, Instance) time.Duration

	// KeyName is the Secret's key for which a reference may name another.
	KeyName string
	// Builtin takes the place of the manager's default credentials.
	Builtin Credentials
	// NodeLogs says where to look when no Node joins, if that is not in the logs of cloud-init and the kubelet.
	NodeLogs string
	// CSIDriver is the back end's own, whose labels the Nodes get.
	CSIDriver CSIDriver

	// LocalIDs is true if the same ID on two servers names two instances.
	LocalIDs bool
	// ReservesInstances is true if the back end has no lock of its own. The core then holds a
	// reservation on each instance.
	ReservesInstances bool
	// FixedAddresses is true if no instance can take over another's address. A cluster without an
	// endpoint then picks an instance for its address, and the machine that is the endpoint is not
	// removed while its cluster lives. It needs ReservesInstances.
	FixedAddresses bool
	// StartsWithHost is true if a host that comes back starts its instances. The core then asks for
	// GoalDisabled on those that were abandoned.
	StartsWithHost bool
	// Migrates is true if instances move between hosts, whoever moves them. A claim's host then follows its instance.
	Migrates bool
	// SetsProviderID is true if a Node registers with its provider ID, and so is never matched by its name.
	SetsProviderID bool
	// ErasesDisks is true if a release erases the disks as [Claim.DefaultErase] says.
	ErasesDisks bool
}

// Kinds holds an empty object and an empty list of each kind. A kind has its Go type's name, and is in
// Nodeyard's API group and version.
type Kinds struct {
	Machine     infrav1.Machine
	MachineList runtime.Object

	Template     infrav1.MachineTemplate
	TemplateList runtime.Object

	// Cluster is nil for a back end whose machines only join others' clusters.
	Cluster     infrav1.Cluster
	ClusterList runtime.Object

	// Image is nil unless the driver is an [ImageKeeper].
	Image     infrav1.Image
	ImageList runtime.Object

	// Remediation, if set, is another name for RebootRemediation, which the back end's users know.
	Remediation     infrav1.Remediation
	RemediationList runtime.Object
}

// Options are the values of a back end's own flags.
type Options interface {
	// Validate names each flag whose value cannot work.
	Validate() error
	// Backend returns the back end as the options shape it.
	Backend() Backend
}

// SettingsOfCluster is what ClusterSettings returns, or nil for a back end that has none.
func (b Backend) SettingsOfCluster(cluster infrav1.Cluster) any {
	if b.ClusterSettings == nil {
		return nil
	}
	return b.ClusterSettings(cluster)
}

// StaticAddresses reports whether the core hands out addresses for the back end.
func (b Backend) StaticAddresses() bool { return b.AddressNeeds != nil || b.PlanEndpoint != nil }

// Secret looks up one key of a set of credentials. It returns "" for an absent key.
type Secret func(key string) string

// Value is what a Secret has under a key, without what an editor or a shell puts around it.
func (s Secret) Value(key string) string {
	return strings.TrimSpace(strings.TrimPrefix(s(key), "\ufeff"))
}

// Fingerprint is for Credentials. It takes all that a connection depends on.
func Fingerprint(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Credentials are a server's address and what is needed to use it.
type Credentials interface {
	// Fingerprint is equal for credentials that can share a connection, and reveals nothing of them.
	Fingerprint() string
	// Open makes a connection, without calling anyone.
	Open(Environment) Driver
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
