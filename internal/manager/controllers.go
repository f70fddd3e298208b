package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/cluster"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
)

// setUpControllers builds the controllers of the enabled back ends, and registers them. The caller
// closes them once the manager has stopped.
func setUpControllers(ctx context.Context, mgr ctrl.Manager, o *Options) (*Controllers, error) {
	clusters, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: mgr.GetAPIReader(), WatchFilterValue: o.WatchFilter,
		Cache:  workloadCacheOptions(),
		Client: clustercache.ClientOptions{QPS: o.ClusterCacheQPS, Burst: o.ClusterCacheBurst, UserAgent: userAgent},
	}, workers(o.ClusterCacheConcurrency))
	if err != nil {
		return nil, fmt.Errorf("setting up the connections to workload clusters: %w", err)
	}
	d, err := dependencies(mgr, o, clusters)
	if err != nil {
		return nil, err
	}
	c := NewControllers(o, d)
	if err := c.register(ctx, mgr, o, clusters); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func dependencies(mgr ctrl.Manager, o *Options, workloads Workloads) (Dependencies, error) {
	others, err := beside(mgr, o)
	if err != nil {
		return Dependencies{}, err
	}
	var missing []string
	for _, b := range o.enabled() {
		for _, kind := range append(b.laterKinds(), b.Template.Name) {
			served, err := installed(mgr, kind)
			if err != nil {
				return Dependencies{}, fmt.Errorf("setting up %s: %w", b.Name, err)
			}
			if !served {
				missing = append(missing, kind)
			}
		}
	}
	if err := awaitLaterKinds(mgr, o, missing); err != nil {
		return Dependencies{}, err
	}
	return Dependencies{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Everywhere: everywhere(mgr, o),
		Events: mgr.GetEventRecorder("nodeyard"), Random: SecureRandom{}, Getenv: os.Getenv,
		Transport: func(backendName string, config *tls.Config) http.RoundTripper {
			return metrics.Measured(backendName, Transports(o.BackendProxy)(config))
		},
		Management: func(backendName string) *rest.Config {
			config := rest.CopyConfig(mgr.GetConfig())
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return metrics.Measured(backendName, next) })
			return config
		},
		Workloads: workloads, Probe: cluster.Prober{Secrets: mgr.GetAPIReader(), Transport: Transports("")}.Probe,
		Beside: others, MissingKinds: missing,
	}, nil
}

func (c *Controllers) register(ctx context.Context, mgr ctrl.Manager, o *Options, clusters clustercache.ClusterCache) error {
	for _, b := range c.Backends {
		if err := b.register(ctx, mgr, o, clusters); err != nil {
			return fmt.Errorf("setting up %s: %w", b.Name, err)
		}
	}
	for _, kind := range remediationKinds(o.known) {
		served, err := installed(mgr, kind.Name)
		if served {
			err = c.Remediations.SetupWithManager(mgr, kind, workers(o.RemediationConcurrency))
		}
		if err != nil {
			return fmt.Errorf("setting up %s: %w", kind.Name, err)
		}
	}
	if err := c.Certificates.SetupWithManager(mgr, clusters, workers(o.CertificateConcurrency)); err != nil {
		return fmt.Errorf("setting up the approval of certificates: %w", err)
	}
	return nil
}

func (b BackendControllers) register(ctx context.Context, mgr ctrl.Manager, o *Options, clusters clustercache.ClusterCache) error {
	own := o.perBackend[b.Name]
	results := []error{b.Credentials.SetupWithManager(mgr), b.Machines.SetupWithManager(ctx, mgr, clusters, workers(own.machineConcurrency))}
	if b.Templates != nil {
		// More than may call one back end, so that a slow one holds up no other's templates.
		results = append(results, b.Templates.SetupWithManager(mgr, workers(2*o.Accounts.Concurrency)))
	}
	if b.Images != nil {
		results = append(results, b.Images.SetupWithManager(mgr, workers(2*o.Accounts.Concurrency)))
	}
	if b.Abandoned != nil {
		results = append(results, b.Abandoned.SetupWithManager(mgr))
	}
	if b.Hosts != nil {
		results = append(results, b.Hosts.SetupWithManager(mgr))
	}
	if b.KeptHosts != nil {
		results = append(results, b.KeptHosts.SetupWithManager(mgr, workers(o.Accounts.Concurrency)))
	}
	if b.Clusters != nil {
		results = append(results, b.Clusters.SetupWithManager(mgr, workers(own.clusterConcurrency)))
	}
	return errors.Join(results...)
}

func workers(n int) controller.Options { return controller.Options{MaxConcurrentReconciles: n} }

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
		mgr.GetLogger().Info("The CRD of this kind is not installed: to use the kind, install its CRD and restart the manager", "kind", kind)
		return false, nil
	}
	return err == nil, err
}
