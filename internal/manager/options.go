package manager

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // Provides --logging-format=json.
	"sigs.k8s.io/cluster-api/util/flags"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// maxAttemptsLimit is how many failed attempts a claim has room for.
const maxAttemptsLimit = 32

// Options are the manager's settings.
type Options struct {
	Kubeconfig           string
	Backends             []string
	BesideOthers         bool
	Namespace            string
	WatchFilter          string
	CredentialsNamespace string
	SyncPeriod           time.Duration
	QPS                  float32
	Burst                int

	LeaderElect             bool
	LeaderElectionID        string
	LeaderElectionNamespace string
	LeaseDuration           time.Duration
	RenewDeadline           time.Duration
	RetryPeriod             time.Duration

	HealthAddress   string
	ProfilerAddress string
	Diagnostics     flags.ManagerOptions
	Logs            *logsv1.LoggingConfiguration

	ClusterCacheConcurrency int
	ClusterCacheQPS         float32
	ClusterCacheBurst       int

	RemediationConcurrency int
	CertificateConcurrency int

	Machines     MachineOptions
	Accounts     account.Options
	BackendProxy string
	Pools        PoolOptions

	// known are the back ends among which --backends chooses.
	known      []Backend
	perBackend map[string]*backendOptions
}

// MachineOptions are what a machine controller needs beyond its environment.
type MachineOptions struct {
	MaxAttempts int
	JoinTimeout time.Duration
}

type backendOptions struct {
	settleTime         time.Duration
	machineConcurrency int
	clusterConcurrency int
	// driver is nil for a back end that has no flags of its own.
	driver driver.Options
}

// AddFlags sets the defaults, and binds every option to a flag.
func (o *Options) AddFlags(fs *pflag.FlagSet) { o.AddFlagsFor(fs, Backends) }

// AddFlagsFor is AddFlags for a manager that knows other back ends than Backends.
func (o *Options) AddFlagsFor(fs *pflag.FlagSet, backends []Backend) {
	o.known = backends
	fs.StringVar(&o.Kubeconfig, "kubeconfig", "", "Kubeconfig of the management cluster. By default $KUBECONFIG, ~/.kube/config or the Pod's service account.")
	fs.StringSliceVar(&o.Backends, "backends", o.backendNames(), "Back ends to run. With "+PoolsName+" alone, Cluster API is not needed.")
	fs.BoolVar(&o.BesideOthers, "beside-other-managers", false,
		"Read the machines and clusters of the back ends that other managers of Nodeyard run, so that a cluster can mix them. The manager then exits when Nodeyard's CRDs are installed or removed.")
	fs.StringVar(&o.Namespace, "namespace", "", "Namespace whose objects are reconciled. By default all.")
	fs.StringVar(&o.WatchFilter, "watch-filter", "", "Reconcile only objects whose label cluster.x-k8s.io/watch-filter has this value.")
	fs.StringVar(&o.CredentialsNamespace, "credentials-namespace", os.Getenv("POD_NAMESPACE"), "Namespace of the default credentials, in Secrets named <back end>-credentials. By default $POD_NAMESPACE.")
	fs.DurationVar(&o.SyncPeriod, "sync-period", 10*time.Minute, "Longest time between two reconciles of an object.")
	fs.Float32Var(&o.QPS, "kube-api-qps", 100, "Requests per second to the management cluster.")
	fs.IntVar(&o.Burst, "kube-api-burst", 200, "Burst of requests to the management cluster.")

	fs.BoolVar(&o.LeaderElect, "leader-elect", false, "Elect a leader, so that only one manager is active.")
	fs.StringVar(&o.LeaderElectionID, "leader-elect-resource-name", "nodeyard-manager", "Name of the leader's Lease.")
	fs.StringVar(&o.LeaderElectionNamespace, "leader-elect-resource-namespace", "", "Namespace of the leader's Lease. By default the manager's own.")
	fs.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "Time that other managers wait before they take over from a silent leader.")
	fs.DurationVar(&o.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "Time for which the leader tries to renew its Lease before it exits.")
	fs.DurationVar(&o.RetryPeriod, "leader-elect-retry-period", 2*time.Second, "Time between tries to get or renew the Lease.")

	fs.StringVar(&o.HealthAddress, "health-addr", ":9440", "Address of /healthz and /readyz.")
	fs.StringVar(&o.ProfilerAddress, "profiler-address", "", "Address of an unauthenticated pprof server, such as localhost:6060. By default there is none.")
	flags.AddManagerOptions(fs, &o.Diagnostics)
	o.Logs = logsv1.NewLoggingConfiguration()
	logsv1.AddFlags(o.Logs, fs)

	fs.IntVar(&o.ClusterCacheConcurrency, "clustercache-concurrency", 100, "Workload clusters to connect to at once.")
	fs.Float32Var(&o.ClusterCacheQPS, "clustercache-client-qps", 20, "Requests per second to each workload cluster.")
	fs.IntVar(&o.ClusterCacheBurst, "clustercache-client-burst", 30, "Burst of requests to each workload cluster.")

	fs.IntVar(&o.RemediationConcurrency, "remediation-concurrency", 20, "Remediations of each kind to reconcile at once.")
	fs.IntVar(&o.CertificateConcurrency, "certificate-concurrency", 20, "Workload clusters whose kubelets' certificate requests are judged at once.")

	fs.IntVar(&o.Machines.MaxAttempts, "max-attempts", 3, "Instances that one machine may try before it fails.")
	fs.DurationVar(&o.Machines.JoinTimeout, "node-join-timeout", 10*time.Minute, "Time that a running machine may lack a Node before its condition says where to look.")
	fs.DurationVar(&o.Accounts.BusyInterval, "busy-poll-interval", 10*time.Second, "Time between polls of instances on which work is in flight.")
	fs.DurationVar(&o.Accounts.RestInterval, "rest-poll-interval", 45*time.Second, "Time between polls of all instances, and between retries of what is misconfigured.")
	fs.Float64Var(&o.Accounts.QPS, "backend-qps", 20, "Requests per second to a back end, for each set of credentials.")
	fs.IntVar(&o.Accounts.Burst, "backend-burst", 40, "Burst of requests to a back end, for each set of credentials.")
	fs.IntVar(&o.Accounts.Concurrency, "backend-concurrency", 8, "Objects that may call a back end at once, for each set of credentials.")
	fs.StringVar(&o.BackendProxy, "backend-proxy", "", "HTTP proxy for every request to a back end, loopback included. By default $HTTP_PROXY, $HTTPS_PROXY and $NO_PROXY decide.")

	fs.IntVar(&o.Pools.Concurrency, concurrencyFlag(poolv1.Kind), 50, poolv1.Kind+"s to reconcile at once.")
	fs.BoolVar(&o.Pools.AmbientCredentials, strings.TrimPrefix(pool.AmbientFlag, "--"), false,
		"Let a pool that names no credentials Secret ask its cloud as the manager itself, from its environment, files or metadata service. Whoever can create a pool can then use that identity.")

	o.perBackend = map[string]*backendOptions{}
	for _, b := range o.known {
		own := &backendOptions{}
		o.perBackend[b.Name] = own
		fs.DurationVar(&own.settleTime, b.Name+"-settle-time", b.SettleTime, "Time for which an unanswered call to "+b.Name+" may still take effect.")
		fs.IntVar(&own.machineConcurrency, concurrencyFlag(b.Machine.Name), 100, b.Machine.Name+"s to reconcile at once.")
		if b.Cluster != nil {
			fs.IntVar(&own.clusterConcurrency, concurrencyFlag(b.Cluster.Name), 50, b.Cluster.Name+"s to reconcile at once.")
		}
		if b.AddFlags != nil {
			own.driver = b.AddFlags(fs)
		}
	}
}

// ParseOptions reads a manager's arguments, for the tools that must do as it does.
// The manager is taken to know the given back ends too, if Backends does not list them.
func ParseOptions(args []string, also ...Backend) (*Options, error) {
	known := slices.Clone(Backends)
	for _, b := range also {
		if !slices.ContainsFunc(known, func(listed Backend) bool { return listed.Name == b.Name }) {
			known = append(known, b)
		}
	}
	o, fs := &Options{}, pflag.NewFlagSet("manager", pflag.ContinueOnError)
	o.AddFlagsFor(fs, known)
	fs.SetOutput(io.Discard)
	if err := fs.Parse(args); err != nil {
		return nil, err
	}
	if err := o.Validate(); err != nil {
		return nil, err
	}
	return o, nil
}

// SettleTime is that of a back end.
func (o *Options) SettleTime(backendName string) time.Duration {
	return o.perBackend[backendName].settleTime
}

// Of returns the values of a back end's own flags, or nil if it has none.
func (o *Options) Of(backendName string) driver.Options { return o.perBackend[backendName].driver }

func concurrencyFlag(kind string) string { return strings.ToLower(kind) + "-concurrency" }

func (o *Options) backendNames() []string {
	names := make([]string, len(o.known))
	for i, b := range o.known {
		names[i] = b.Name
	}
	return append(names, PoolsName)
}

// Validate names every flag whose value cannot work.
func (o *Options) Validate() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	known := strings.Join(o.backendNames(), ", ")
	require(len(o.Backends) > 0, "--backends is empty: choose from %s", known)
	for _, name := range o.Backends {
		require(slices.Contains(o.backendNames(), name), "--backends names %q, which is no back end: choose from %s", name, known)
	}
	require(o.Machines.MaxAttempts >= 1 && o.Machines.MaxAttempts <= maxAttemptsLimit, "--max-attempts must be from 1 to %d", maxAttemptsLimit)
	require(o.Accounts.BusyInterval > 0, "--busy-poll-interval must be above zero")
	require(o.Accounts.RestInterval >= o.Accounts.BusyInterval, "--rest-poll-interval must be at least --busy-poll-interval")
	require(o.Accounts.QPS > 0 && o.Accounts.Burst > 0 && o.Accounts.Concurrency > 0, "--backend-qps, --backend-burst and --backend-concurrency must be above zero")
	for _, b := range o.known {
		own := o.perBackend[b.Name]
		require(own.settleTime > 0, "--%s-settle-time must be above zero", b.Name)
		require(own.machineConcurrency > 0, "--%s must be above zero", concurrencyFlag(b.Machine.Name))
		if b.Cluster != nil {
			require(own.clusterConcurrency > 0, "--%s must be above zero", concurrencyFlag(b.Cluster.Name))
		}
		if own.driver != nil {
			problems = append(problems, own.driver.Validate())
		}
	}
	require(o.RemediationConcurrency > 0 && o.CertificateConcurrency > 0, "--remediation-concurrency and --certificate-concurrency must be above zero")
	require(o.Pools.Concurrency > 0, "--%s must be above zero", concurrencyFlag(poolv1.Kind))
	proxy, err := url.Parse(o.BackendProxy)
	require(o.BackendProxy == "" || (err == nil && proxy.Host != ""), "--backend-proxy must be a URL, such as http://proxy.example:3128")
	return errors.Join(problems...)
}

func (o *Options) enabled() []Backend {
	return slices.DeleteFunc(slices.Clone(o.known), func(b Backend) bool { return !slices.Contains(o.Backends, b.Name) })
}

func (o *Options) poolsEnabled() bool { return slices.Contains(o.Backends, PoolsName) }
