package manager

import (
	"crypto/tls"
	"math/rand/v2"
	"net/http"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/controller/cluster"
	"github.com/nodeyard/nodeyard/internal/controller/csr"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/controller/image"
	"github.com/nodeyard/nodeyard/internal/controller/kepthost"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/controller/remediation"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/controller/template"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// Dependencies are all that the controllers have of the outside, so that tests can replace it.
type Dependencies struct {
	// Client reads from the cache, Live from the API server, and Everywhere from all namespaces.
	Client           client.Client
	Live, Everywhere client.Reader
	Events           events.EventRecorder
	Random           rand.Source
	Getenv           func(name string) string

	// Transport leads a back end's driver to one server, and Management to the management cluster.
	Transport  func(backendName string, config *tls.Config) http.RoundTripper
	Management func(backendName string) *rest.Config

	Workloads Workloads
	// WatchedWorkloads is nil under controller-runtime, where SetupWithManager gives each controller its own.
	WatchedWorkloads WatchedWorkloads
	Probe            cluster.Probe

	// Beside are the back ends that other managers run, and whose objects this one reads.
	Beside []Backend
	// MissingKinds are the kinds that machines can do without, and whose CRDs are not installed.
	MissingKinds []string
}

// Workloads reads workload clusters.
type Workloads interface {
	abandoned.Workloads
	host.Workloads
	remediation.Workloads
}

// WatchedWorkloads reads workload clusters, and wakes the reader when they change.
type WatchedWorkloads interface {
	machine.Workloads
	csr.Workloads
}

// Controllers are the reconcilers of machines and all that goes with them. Nothing feeds them yet.
type Controllers struct {
	Backends     []BackendControllers
	Remediations *remediation.Reconciler
	Certificates *csr.Reconciler
}

// BackendControllers are the reconcilers of one back end.
type BackendControllers struct {
	Name        string
	Accounts    *account.Pool
	Credentials *credentials.Store
	Machines    *machine.Reconciler
	// Each of these is nil if the back end has no use for it.
	Clusters  *cluster.Reconciler
	Templates *template.Reconciler
	Images    *image.Reconciler
	Abandoned *abandoned.Reconciler
	Hosts     *host.Reconciler
	KeptHosts *kepthost.Reconciler
}

// NewControllers builds the reconcilers of the back ends that the options enable. The manager registers
// them with controller-runtime, and the tests in simulated time feed them from their own queues.
func NewControllers(o *Options, d Dependencies) *Controllers {
	own := Kinds(o.enabled()).Machines
	elsewhere := slices.DeleteFunc(slices.Clone(o.known), func(b Backend) bool { return slices.Contains(o.Backends, b.Name) })
	c := &Controllers{
		Remediations: &remediation.Reconciler{
			Client: d.Client, Live: d.Live, Events: d.Events, Workloads: d.Workloads,
			Machines: own, Elsewhere: Kinds(elsewhere).Machines, WatchFilter: o.WatchFilter,
		},
		Certificates: &csr.Reconciler{
			Client: d.Client, Live: d.Live, Everywhere: d.Everywhere, Events: d.Events, Workloads: d.WatchedWorkloads,
			Machines: own, WatchFilter: o.WatchFilter,
		},
	}
	// All back ends share one allocator, since their machines can share a network.
	visible, addresses := Kinds(slices.Concat(o.enabled(), d.Beside)), &address.Allocator{}
	for _, b := range o.enabled() {
		c.Backends = append(c.Backends, newBackendControllers(o, d, b, visible, addresses))
	}
	return c
}

// Close stops the polling of all back ends.
func (c *Controllers) Close() {
	for _, b := range c.Backends {
		b.Accounts.Close()
	}
}

func newBackendControllers(o *Options, d Dependencies, b Backend, visible kinds.All, addresses *address.Allocator) BackendControllers {
	hasTemplates := !slices.Contains(d.MissingKinds, b.Template.Name)
	if !hasTemplates {
		visible.Templates = nil
	}
	hasImages := b.Image != nil && !slices.Contains(d.MissingKinds, b.Image.Name)
	if !hasImages {
		visible.Images = nil
	}
	visible.NoMaintenances = !b.HasHosts() || slices.Contains(d.MissingKinds, infrav1.HostMaintenanceKind)
	visible.NoKeptHosts = slices.Contains(d.MissingKinds, kinds.KeptHost.Name)
	backend := b.Driver(o, d.Management(b.Name), o.Namespace)
	c := BackendControllers{
		Name: b.Name, Accounts: newAccounts(o, d, b.Name),
		Credentials: credentials.NewStore(credentials.Options{
			Client: d.Client, Live: d.Live, Backend: backend, Kinds: visible,
			DefaultNamespace: o.CredentialsNamespace, Environment: d.Getenv, Namespace: o.Namespace,
		}),
	}
	environment := scope.Environment{
		Client: d.Client, Live: d.Live, Everywhere: d.Everywhere, Events: d.Events, Random: d.Random, Kinds: visible, WatchFilter: o.WatchFilter,
		Backend: backend, Accounts: c.Accounts, Credentials: c.Credentials, SettleTime: o.SettleTime(b.Name),
	}
	c.Machines = &machine.Reconciler{
		Controller: scope.NewController(environment), Kind: b.Machine, Hook: b.hook(), Workloads: d.WatchedWorkloads, Addresses: addresses,
		MaxAttempts: o.Machines.MaxAttempts, JoinTimeout: o.Machines.JoinTimeout,
	}
	if b.Cluster != nil {
		c.Clusters = &cluster.Reconciler{Controller: scope.NewController(environment), Kind: *b.Cluster, Addresses: addresses, Probe: d.Probe}
	}
	if hasTemplates {
		c.Templates = &template.Reconciler{Controller: scope.NewController(environment), Kind: b.Template}
	}
	if hasImages {
		c.Images = &image.Reconciler{Controller: scope.NewController(environment), Kind: *b.Image}
	}
	if !visible.NoMaintenances {
		c.Hosts = host.NewReconciler(environment, b.Machine, d.Workloads)
	}
	if _, reuses := visible.Reusing(b.Name); reuses {
		c.KeptHosts = &kepthost.Reconciler{Controller: scope.NewController(environment), Kind: b.Machine}
	}
	if b.HasHosts() {
		c.Abandoned = &abandoned.Reconciler{Controller: scope.NewController(environment), Kind: b.Machine, Workloads: d.Workloads}
	}
	return c
}

func newAccounts(o *Options, d Dependencies, backendName string) *account.Pool {
	options := o.Accounts
	options.PollFailed = func(err error) { metrics.Failed(backendName, err) }
	return account.NewPool(options, driver.Environment{
		Transport: func(config *tls.Config) http.RoundTripper { return d.Transport(backendName, config) },
		Random:    d.Random, SettleTime: o.SettleTime(backendName), ManagerNamespace: d.Getenv("POD_NAMESPACE"),
	})
}
