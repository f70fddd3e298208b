package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/controller/cluster"
	"github.com/nodeyard/nodeyard/internal/controller/csr"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/controller/remediation"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/controller/template"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// shared is what the controllers of all back ends have in common.
type shared struct {
	kinds     kinds.All
	addresses *address.Allocator
	clusters  clustercache.ClusterCache
}

func setUpBackends(ctx context.Context, mgr ctrl.Manager, o *Options, accounts map[string]*account.Pool) error {
	if len(o.enabled()) == 0 {
		return nil
	}
	read, err := visible(mgr, o)
	if err != nil {
		return err
	}
	clusters, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: mgr.GetAPIReader(), WatchFilterValue: o.WatchFilter,
		Cache:  workloadCacheOptions(),
		Client: clustercache.ClientOptions{QPS: o.ClusterCacheQPS, Burst: o.ClusterCacheBurst, UserAgent: userAgent},
	}, controller.Options{MaxConcurrentReconciles: o.ClusterCacheConcurrency})
	if err != nil {
		return fmt.Errorf("setting up the connections to workload clusters: %w", err)
	}
	common := shared{Kinds(read), &address.Allocator{}, clusters}
	for _, b := range o.enabled() {
		management := rest.CopyConfig(mgr.GetConfig())
		management.Wrap(func(next http.RoundTripper) http.RoundTripper { return metrics.Measured(b.Name, next) })
		b.Backend = b.Driver(o, management, o.Namespace)
		if err := setUpBackend(ctx, mgr, o, b, accounts[b.Name], common); err != nil {
			return fmt.Errorf("setting up %s: %w", b.Name, err)
		}
	}
	return errors.Join(setUpRemediation(mgr, o, clusters), setUpCertificates(mgr, o, clusters))
}

func setUpBackend(ctx context.Context, mgr ctrl.Manager, o *Options, b Backend, accounts *account.Pool, common shared) error {
	own := o.perBackend[b.Name]
	environment := scope.Environment{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Everywhere: everywhere(mgr, o),
		Events: mgr.GetEventRecorder("nodeyard"), Random: SecureRandom{}, Kinds: common.kinds, WatchFilter: o.WatchFilter,
		Backend: b.Backend, Accounts: accounts, SettleTime: own.settleTime,
	}
	templates, err := installed(mgr, b.Template.Name)
	if err != nil {
		return err
	}
	if !templates {
		environment.Kinds.Templates = nil
	}
	environment.Credentials = credentials.NewStore(credentials.Options{
		Client: environment.Client, Live: environment.Live, Backend: b.Backend, Kinds: environment.Kinds,
		DefaultNamespace: o.CredentialsNamespace, Environment: os.Getenv, Namespace: o.Namespace,
	})

	results := []error{
		environment.Credentials.SetupWithManager(mgr),
		b.NewMachineReconciler(scope.NewController(environment), common.addresses, o.Machines).
			SetupWithManager(ctx, mgr, common.clusters, controller.Options{MaxConcurrentReconciles: own.machineConcurrency}),
	}
	if templates {
		// More than may call one back end, so that a slow one holds up no other's templates.
		results = append(results, (&template.Reconciler{Controller: scope.NewController(environment), Kind: b.Template}).
			SetupWithManager(mgr, controller.Options{MaxConcurrentReconciles: 2 * o.Accounts.Concurrency}))
	}
	if b.StartsWithHost {
		results = append(results, (&abandoned.Reconciler{Controller: scope.NewController(environment), Kind: b.Machine, Workloads: common.clusters}).SetupWithManager(mgr))
	}
	if b.Cluster != nil {
		prober := cluster.Prober{Secrets: environment.Live, Transport: Transports("")}
		results = append(results, (&cluster.Reconciler{Controller: scope.NewController(environment), Kind: *b.Cluster, Addresses: common.addresses, Probe: prober.Probe}).
			SetupWithManager(mgr, controller.Options{MaxConcurrentReconciles: own.clusterConcurrency}))
	}
	return errors.Join(results...)
}

func setUpRemediation(mgr ctrl.Manager, o *Options, clusters clustercache.ClusterCache) error {
	elsewhere := slices.DeleteFunc(slices.Clone(Backends), func(b Backend) bool { return slices.Contains(o.Backends, b.Name) })
	reconciler := &remediation.Reconciler{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Events: mgr.GetEventRecorder("nodeyard"), Workloads: clusters,
		Machines: Kinds(o.enabled()).Machines, Elsewhere: Kinds(elsewhere).Machines, WatchFilter: o.WatchFilter,
	}
	all := []kinds.Kind[infrav1.Remediation]{RebootRemediation}
	for _, b := range Backends {
		if b.Remediation != nil {
			all = append(all, *b.Remediation)
		}
	}
	for _, kind := range all {
		served, err := installed(mgr, kind.Name)
		if served {
			err = reconciler.SetupWithManager(mgr, kind, controller.Options{MaxConcurrentReconciles: o.RemediationConcurrency})
		}
		if err != nil {
			return fmt.Errorf("setting up %s: %w", kind.Name, err)
		}
	}
	return nil
}

func setUpCertificates(mgr ctrl.Manager, o *Options, clusters clustercache.ClusterCache) error {
	reconciler := &csr.Reconciler{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Everywhere: everywhere(mgr, o), Events: mgr.GetEventRecorder("nodeyard"),
		Machines: Kinds(o.enabled()).Machines, WatchFilter: o.WatchFilter,
	}
	if err := reconciler.SetupWithManager(mgr, clusters, controller.Options{MaxConcurrentReconciles: o.CertificateConcurrency}); err != nil {
		return fmt.Errorf("setting up the approval of certificates: %w", err)
	}
	return nil
}

// everywhere reads from all namespaces, past a cache that has only one.
func everywhere(mgr ctrl.Manager, o *Options) client.Reader {
	if o.Namespace != "" {
		return mgr.GetAPIReader()
	}
	return mgr.GetClient()
}

// installed is for the kinds that machines can do without.
func installed(mgr ctrl.Manager, kind string) (bool, error) {
	_, err := mgr.GetRESTMapper().RESTMapping(infrav1.GroupVersion.WithKind(kind).GroupKind(), infrav1.GroupVersion.Version)
	if meta.IsNoMatchError(err) {
		mgr.GetLogger().Info("A kind is not served: to use it, install its CRD and restart the manager", "kind", kind)
		return false, nil
	}
	return err == nil, err
}
