package manager

import (
	"cmp"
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

const alphaLogOption = "Not supported: this option needs a Kubernetes alpha feature gate that the manager cannot turn on."

// libraryUsages replace the help of flags from Cluster API and Kubernetes, which speaks of webhooks and feature gates.
var libraryUsages = map[string]string{
	"diagnostics-address": "Address on which to serve metrics, pprof and an endpoint that changes the log level. " +
		"The server uses HTTPS, and Kubernetes authenticates and authorizes each caller.",
	"insecure-diagnostics": "Serve metrics over plain HTTP without authentication. This turns off pprof and the log level endpoint on --diagnostics-address.",
	"tls-min-version":      "Minimum TLS version of the metrics server: VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13.",
	"tls-cipher-suites":    "Cipher suites of the metrics server, by their names in Go's crypto/tls and separated by commas. Defaults to Go's own choice.",
	"tls-curve-preferences": "Key exchange mechanisms of the metrics server, as numeric CurveID values of Go's crypto/tls, separated by commas. " +
		"The order does not matter. Defaults to Go's own choice.",
	"logging-format":            "Log format: text or json.",
	"log-flush-frequency":       "Longest time between two flushes of the log.",
	"v":                         "Log verbosity. Do not use 8 or higher in production: at that level the Kubernetes client logs response bodies, including Secrets.",
	"vmodule":                   "Log verbosity for single source files, as pattern=N separated by commas. Works only with the text log format.",
	"log-json-info-buffer-size": alphaLogOption,
	"log-json-split-stream":     alphaLogOption,
	"log-text-info-buffer-size": alphaLogOption,
	"log-text-split-stream":     alphaLogOption,
}

// AddFlags sets the defaults, and binds every option to a flag.
func (o *Options) AddFlags(fs *pflag.FlagSet) { o.AddFlagsFor(fs, Backends) }

// AddFlagsFor is AddFlags for a manager that knows other back ends than Backends.
func (o *Options) AddFlagsFor(fs *pflag.FlagSet, backends []Backend) {
	o.known = backends
	fs.StringVar(&o.Kubeconfig, "kubeconfig", "", "Path to the management cluster's kubeconfig. Defaults to $KUBECONFIG, then ~/.kube/config, then the Pod's service account.")
	fs.StringSliceVar(&o.Backends, "backends", o.backendNames(),
		"Back ends to run, separated by commas. Only their CRDs must be installed, plus NodeyardReservation for Proxmox and Hivelocity. "+
			"Templates and remediations are reconciled if their CRDs exist when the manager starts. "+
			"The name "+PoolsName+" stands for RemoteMachinePools, which do not need Cluster API.")
	fs.BoolVar(&o.BesideOthers, "beside-other-managers", false,
		"Also read the machines and clusters of back ends that other Nodeyard managers run, so that one cluster can mix those back ends. "+
			"The manager then exits whenever one of Nodeyard's CRDs is installed or removed. The providers for a single back end set this flag.")
	fs.StringVar(&o.Namespace, "namespace", "",
		"Reconcile only the objects in this namespace. Defaults to all namespaces. "+
			"The manager still lists machines in all namespaces, so that it never chooses an instance that one of them has claimed.")
	fs.StringVar(&o.WatchFilter, "watch-filter", "", "Reconcile only objects whose label cluster.x-k8s.io/watch-filter has this value. Put the label on the Cluster too.")
	fs.StringVar(&o.CredentialsNamespace, "credentials-namespace", os.Getenv("POD_NAMESPACE"),
		"Namespace of the default credentials, which are Secrets named BACKEND-credentials, such as maas-credentials. Defaults to $POD_NAMESPACE.")
	fs.DurationVar(&o.SyncPeriod, "sync-period", 10*time.Minute, "Longest time between two reconciles of the same object.")
	fs.Float32Var(&o.QPS, "kube-api-qps", 100, "Maximum requests per second to the management cluster.")
	fs.IntVar(&o.Burst, "kube-api-burst", 200, "Maximum burst of requests to the management cluster.")

	fs.BoolVar(&o.LeaderElect, "leader-elect", false, "Elect a leader, so that only one replica of the manager is active.")
	fs.StringVar(&o.LeaderElectionID, "leader-elect-resource-name", "nodeyard-manager", "Name of the Lease for leader election. Managers that share a namespace but do different work each need their own name.")
	fs.StringVar(&o.LeaderElectionNamespace, "leader-elect-resource-namespace", "", "Namespace of the Lease for leader election. Defaults to the manager's own namespace.")
	fs.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long other replicas wait before they replace a leader that has stopped renewing the Lease.")
	fs.DurationVar(&o.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew the Lease before it exits.")
	fs.DurationVar(&o.RetryPeriod, "leader-elect-retry-period", 2*time.Second, "Time between attempts to acquire or renew the Lease.")

	fs.StringVar(&o.HealthAddress, "health-addr", ":9440", "Address on which to serve /healthz and /readyz.")
	fs.StringVar(&o.ProfilerAddress, "profiler-address", "", "Address on which to serve pprof without authentication, such as localhost:6060. Off by default.")
	flags.AddManagerOptions(fs, &o.Diagnostics)
	o.Logs = logsv1.NewLoggingConfiguration()
	logsv1.AddFlags(o.Logs, fs)
	fs.VisitAll(func(flag *pflag.Flag) { flag.Usage = cmp.Or(libraryUsages[flag.Name], flag.Usage) })

	fs.IntVar(&o.ClusterCacheConcurrency, "clustercache-concurrency", 100, "Number of workload clusters to connect to in parallel.")
	fs.Float32Var(&o.ClusterCacheQPS, "clustercache-client-qps", 20, "Maximum requests per second to each workload cluster.")
	fs.IntVar(&o.ClusterCacheBurst, "clustercache-client-burst", 30, "Maximum burst of requests to each workload cluster.")

	fs.IntVar(&o.RemediationConcurrency, "remediation-concurrency", 20, "Number of remediations of each kind to reconcile in parallel.")
	fs.IntVar(&o.CertificateConcurrency, "certificate-concurrency", 20, "Number of workload clusters whose kubelet certificate requests are checked in parallel.")

	fs.IntVar(&o.Machines.MaxAttempts, "max-attempts", 3, "Number of instances that one machine may try before the machine fails, from 1 to 32.")
	fs.DurationVar(&o.Machines.JoinTimeout, "node-join-timeout", 10*time.Minute, "How long a running machine may be without a Node before its NodeJoined condition tells you which logs to check.")
	fs.DurationVar(&o.Accounts.BusyInterval, "busy-poll-interval", 10*time.Second, "How often to poll instances that have an operation in progress.")
	fs.DurationVar(&o.Accounts.RestInterval, "rest-poll-interval", 45*time.Second, "How often to poll all instances, and to retry objects that are misconfigured.")
	fs.Float64Var(&o.Accounts.QPS, "backend-qps", 20, "Maximum requests per second to a back end, for each set of credentials.")
	fs.IntVar(&o.Accounts.Burst, "backend-burst", 40, "Maximum burst of requests to a back end, for each set of credentials.")
	fs.IntVar(&o.Accounts.Concurrency, "backend-concurrency", 8,
		"Number of objects that may call a back end in parallel, for each set of credentials. "+
			"Keep it below each kind's own limit, such as --maasmachine-concurrency, or one slow server can delay the objects of other servers.")
	fs.StringVar(&o.BackendProxy, "backend-proxy", "",
		"URL of an HTTP proxy for every request to a back end, or to a pool's cluster or cloud, even on a loopback address. "+
			"By default the manager follows $HTTP_PROXY, $HTTPS_PROXY and $NO_PROXY.")

	fs.IntVar(&o.Pools.Concurrency, concurrencyFlag(poolv1.Kind), 50, "Number of "+poolv1.Kind+"s to reconcile in parallel.")
	fs.BoolVar(&o.Pools.AmbientCredentials, strings.TrimPrefix(pool.AmbientFlag, "--"), false,
		"Let a pool without a credentials Secret use the manager's own cloud identity, which comes from the manager's environment, files or metadata service. "+
			"Anyone who can create a pool can then use that identity.")

	o.perBackend = map[string]*backendOptions{}
	for _, b := range o.known {
		own := &backendOptions{}
		o.perBackend[b.Name] = own
		fs.DurationVar(&own.settleTime, b.Name+"-settle-time", b.SettleTime,
			"Settle time for "+b.Name+": how long a request that got no answer may still take effect."+settleReasons[b.Name])
		fs.IntVar(&own.machineConcurrency, concurrencyFlag(b.Machine.Name), 100, "Number of "+b.Machine.Name+"s to reconcile in parallel.")
		if b.Cluster != nil {
			fs.IntVar(&own.clusterConcurrency, concurrencyFlag(b.Cluster.Name), 50, "Number of "+b.Cluster.Name+"s to reconcile in parallel.")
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
		require(slices.Contains(o.backendNames(), name), "--backends names %q, which is not a back end: choose from %s", name, known)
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
