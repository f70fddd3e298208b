package pivot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

const (
	requestTimeout = time.Minute
	// probeTimeout is for a cluster that may be long gone.
	probeTimeout = 20 * time.Second
)

func configOf(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, nil
}

func clientOf(kubeconfig string) (client.Client, error) {
	config, err := configOf(kubeconfig)
	if err != nil {
		return nil, err
	}
	return newClient(config)
}

var newScheme = sync.OnceValues(func() (*runtime.Scheme, error) {
	scheme, err := managerenv.NewScheme()
	if err != nil {
		return nil, err
	}
	return scheme, apiextensionsv1.AddToScheme(scheme)
})

func newClient(config *rest.Config) (client.Client, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	return client.New(config, client.Options{Scheme: scheme})
}

// servesNodeyard looks for a kind that no other provider has.
func servesNodeyard(ctx context.Context, config *rest.Config) (bool, error) {
	config = rest.CopyConfig(config)
	config.Timeout = probeTimeout
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return false, err
	}
	var served metav1.APIResourceList
	err = server.RESTClient().Get().AbsPath("/apis", infrav1.GroupVersion.String()).Do(ctx).Into(&served)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("cannot tell whether the cluster at %s runs Nodeyard: %w", config.Host, err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == "NodeyardReservation" }), nil
}

// findCluster returns nil if that management cluster does not have the Cluster.
func (p *Pivot) findCluster(ctx context.Context, in client.Reader) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	switch err := in.Get(ctx, p.Cluster, cluster); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return cluster, nil
}

// refusal is a problem that waiting does not solve.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// pollInterval is a variable for the tests' sake.
var pollInterval = time.Second

// await tries until done returns nil or a refusal. Any other error is a reason to wait, and is
// shown once it has lasted a while.
func (p *Pivot) await(ctx context.Context, limit time.Duration, what string, done func(context.Context) error) error {
	const patience = 10 * time.Second
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var reason error
	shown, shownAt := "", time.Now()
	for {
		err := done(limited)
		if _, refused := errors.AsType[refusal](err); err == nil || refused {
			return err
		}
		if limited.Err() == nil || reason == nil {
			reason = err
		}
		if reason.Error() != shown && time.Since(shownAt) > patience {
			shown, shownAt = reason.Error(), time.Now()
			p.say("Waiting for %s: %s", what, shown)
		}
		select {
		case <-limited.Done():
			return errors.Join(ctx.Err(), fmt.Errorf("stopped waiting for %s: %w", what, reason))
		case <-time.After(pollInterval):
		}
	}
}
