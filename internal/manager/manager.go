// Package manager wires the controllers of the chosen back ends into one process.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
	logsv1 "k8s.io/component-base/logs/api/v1"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util/flags"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/manager/version"
)

const userAgent = "nodeyard-manager"

// NewScheme returns a scheme with every kind that the manager reads.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	for _, b := range Backends {
		b.AddToScheme(scheme)
	}
	return scheme, errors.Join(corev1.AddToScheme(scheme), certificatesv1.AddToScheme(scheme), storagev1.AddToScheme(scheme),
		appsv1.AddToScheme(scheme), batchv1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme),
		clusterv1.AddToScheme(scheme), ipamv1.AddToScheme(scheme), infrav1.AddToScheme(scheme), poolv1.AddToScheme(scheme))
}

// Run runs the manager until ctx ends.
func Run(ctx context.Context, o *Options) error {
	if err := errors.Join(o.Validate(), logsv1.ValidateAndApply(o.Logs, nil)); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())
	// The heap is mostly caches that stay, and Go's default would let it grow to twice their size.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(75)
	}
	mgr, err := newManager(o)
	if err != nil {
		return err
	}
	if err := requireKinds(mgr, o); err != nil {
		return err
	}
	build := version.Get()
	mgr.GetLogger().Info("Starting Nodeyard", "version", build.Version, "backends", o.Backends)
	metrics.Built(build.Version)
	state := &metrics.State{Cache: mgr.GetCache(), Kinds: Kinds(o.enabled()), Pools: o.poolsEnabled(), WatchFilter: o.WatchFilter, Accounts: map[string]*account.Pool{}}
	if o.poolsEnabled() {
		stop, err := setUpPools(ctx, mgr, o)
		if err != nil {
			return fmt.Errorf("setting up %s: %w", PoolsName, err)
		}
		defer stop()
	}
	if len(o.enabled()) > 0 {
		controllers, err := setUpControllers(ctx, mgr, o)
		if err != nil {
			return err
		}
		defer controllers.Close()
		for _, b := range controllers.Backends {
			metrics.Expect(b.Name)
			state.Accounts[b.Name] = b.Accounts
		}
		if err := controllers.setUpOverview(mgr, o); err != nil {
			return err
		}
	}
	if err := state.SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(o *Options) (ctrl.Manager, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("found no management cluster (%w): set KUBECONFIG, or pass --kubeconfig", err)
	}
	config.QPS, config.Burst, config.UserAgent = o.QPS, o.Burst, userAgent
	ownNamespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	_, diagnostics, err := flags.GetManagerOptions(o.Diagnostics)
	if err != nil {
		return nil, err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Metrics: *diagnostics, Cache: cacheOptions(o),
		HealthProbeBindAddress: o.HealthAddress, PprofBindAddress: o.ProfilerAddress,
		LeaderElection: o.LeaderElect, LeaderElectionID: o.LeaderElectionID, LeaderElectionReleaseOnCancel: true,
		LeaderElectionNamespace: cmp.Or(o.LeaderElectionNamespace, os.Getenv("POD_NAMESPACE"), ownNamespace),
		LeaseDuration:           &o.LeaseDuration, RenewDeadline: &o.RenewDeadline, RetryPeriod: &o.RetryPeriod,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the manager for the cluster at %s: %w", config.Host, err)
	}
	return mgr, errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("caches", func(request *http.Request) error {
			if !mgr.GetCache().WaitForCacheSync(request.Context()) {
				return errors.New("the caches have not synced")
			}
			return nil
		}),
	)
}

// requireKinds says at once what a controller would only say after minutes of waiting for its cache.
func requireKinds(mgr ctrl.Manager, o *Options) error {
	require := func(kind schema.GroupVersionKind, remedy string) error {
		_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the management cluster does not serve %s at %s: %s", kind.Kind, kind.GroupVersion(), remedy)
		}
		return err
	}
	var problems []error
	if len(o.enabled()) > 0 {
		problems = append(problems, require(clusterv1.GroupVersion.WithKind("Machine"), "install Cluster API 1.11 or later, or run only pools with --backends="+PoolsName))
	}
	if o.poolsEnabled() {
		problems = append(problems, require(poolv1.GroupVersion.WithKind(poolv1.Kind), "install Nodeyard's CRDs, or leave "+PoolsName+" out of --backends"))
	}
	for _, b := range o.enabled() {
		names := []string{b.Machine.Name}
		if b.Cluster != nil {
			names = append(names, b.Cluster.Name)
		}
		if b.StaticAddresses() || b.ReservesInstances {
			names = append(names, "NodeyardReservation")
		}
		for _, kind := range names {
			problems = append(problems, require(infrav1.GroupVersion.WithKind(kind), "install Nodeyard's CRDs, or leave "+b.Name+" out of --backends"))
		}
	}
	return errors.Join(problems...)
}
