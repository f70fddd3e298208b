package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// requestTimeout keeps a management cluster that has stopped answering from holding the command in silence.
const requestTimeout = 30 * time.Second

// management is a connection to a management cluster.
type management struct {
	client.Client
	// backends are those whose kinds it serves.
	backends []string
	// examine is doctor, with files laid over the cluster.
	examine func(ctx context.Context, files []manifest.File, namespace string) (*doctor.Report, error)
}

func connect(env managerenv.Manager, config *rest.Config) (management, error) {
	config = rest.CopyConfig(config)
	// The API server has its own rate limits, and its warnings are about objects that are not there yet.
	config.QPS, config.WarningHandler, config.Timeout = -1, rest.NoWarnings{}, requestTimeout
	kube, served, err := managerenv.Connect(config)
	if err != nil {
		return management{}, err
	}
	m := management{Client: kube, examine: func(ctx context.Context, files []manifest.File, namespace string) (*doctor.Report, error) {
		own := env
		own.Reader, own.Management = kube, config
		return doctor.FilesOver(ctx, files, kube, served, &own, namespace)
	}}
	for _, backend := range served.Backends() {
		m.backends = append(m.backends, backend.Name)
	}
	return m, nil
}

// find returns nil if there is no such Cluster.
func (m management) find(ctx context.Context, key client.ObjectKey) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	if err := m.Get(ctx, key, cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}

// uid tells one cluster from another at the same URL. It is empty for a user who may not read it.
func (m management) uid(ctx context.Context) (string, error) {
	var system corev1.Namespace
	err := m.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	if apierrors.IsForbidden(err) {
		return "", nil
	}
	return string(system.UID), err
}

// address says how to reach the user's own management cluster again, and how to know it.
type address struct {
	Kubeconfigs []string `json:"kubeconfigs"`
	Context     string   `json:"context"`
	Server      string   `json:"server"`
	UID         string   `json:"uid,omitempty"`

	config    *rest.Config
	namespace string
}

func (a *address) String() string { return a.Context + " (" + a.Server + ")" }

func (a *address) isSame(other *address) bool {
	if a.UID != "" && other.UID != "" {
		return a.UID == other.UID
	}
	return a.Server == other.Server
}

// loadAddress reads kubeconfigs as kubectl does. It returns nil if they have no current context.
func loadAddress(paths []string, context string) (*address, error) {
	a := &address{}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		a.Kubeconfigs = append(a.Kubeconfigs, absolute)
	}
	raw, err := (&clientcmd.ClientConfigLoadingRules{Precedence: a.Kubeconfigs}).Load()
	if err != nil {
		return nil, err
	}
	if a.Context = cmp.Or(context, raw.CurrentContext); a.Context == "" {
		return nil, nil
	}
	loaded := clientcmd.NewNonInteractiveClientConfig(*raw, a.Context, &clientcmd.ConfigOverrides{}, nil)
	if a.config, err = loaded.ClientConfig(); err != nil {
		return nil, err
	}
	a.config.Timeout, a.Server = requestTimeout, a.config.Host
	a.namespace, _, err = loaded.Namespace()
	return a, err
}

// namesCluster is true if the user has said which management cluster is meant.
func (o Options) namesCluster() bool { return o.Kubeconfig != "" || o.Context != "" }

// currentAddress returns nil if the user has no current cluster.
func (o Options) currentAddress() (*address, error) {
	paths := clientcmd.NewDefaultClientConfigLoadingRules().Precedence
	if o.Kubeconfig != "" {
		paths = []string{o.Kubeconfig}
	}
	// A mistyped path must not be taken for having no cluster.
	if (o.Kubeconfig != "" || os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "") && !slices.ContainsFunc(paths, exists) {
		return nil, fmt.Errorf("the kubeconfig %s does not exist", paths[0])
	}
	a, err := loadAddress(paths, o.Context)
	if a == nil && err == nil && o.namesCluster() {
		err = errors.New("the kubeconfig has no current context")
	}
	return a, err
}

// chooseManagement returns nil if the cluster needs a bootstrap cluster. One that may have been meant is never passed over.
func (r *run) chooseManagement(ctx context.Context) (*address, error) {
	const instead = "or pass --bootstrap to use none of your clusters"
	if r.Bootstrap {
		return nil, nil
	}
	a, err := r.currentAddress()
	if err != nil {
		return nil, fmt.Errorf("%w: check KUBECONFIG, --kubeconfig and --context, %s", err, instead)
	} else if a == nil {
		return nil, nil
	}
	// It is removed when its own cluster moves, and all of its namespace moves along.
	if slices.ContainsFunc(a.Kubeconfigs, r.records.holds) {
		if r.namesCluster() {
			return nil, fmt.Errorf("%s is the bootstrap cluster of one cluster, and must manage no other: leave out --kubeconfig and --context", a)
		}
		return nil, nil
	}
	switch runs, err := r.outside.runsNodeyard(ctx, a.config); {
	case err != nil:
		return nil, fmt.Errorf("%w. That is your current cluster, %s: try again, %s", err, a.Context, instead)
	case !runs && r.namesCluster():
		return nil, fmt.Errorf("the cluster %s does not run Nodeyard: check --kubeconfig and --context, or leave them out to use a bootstrap cluster", a)
	case !runs:
		return nil, nil
	}
	return a, nil
}

func (r *run) reach(ctx context.Context, a *address) (m management, err error) {
	if m, err = r.outside.connect(r.Manager, a.config); err == nil {
		a.UID, err = m.uid(ctx)
	}
	return m, err
}

// reopenManagement reaches the cluster of the first run, by that run's kubeconfig or by this one's, and no other.
func (r *run) reopenManagement(ctx context.Context) (management, error) {
	recorded := r.record.Management
	ways := []func() (*address, error){func() (*address, error) { return loadAddress(recorded.Kubeconfigs, recorded.Context) }, r.currentAddress}
	if r.namesCluster() {
		ways = ways[1:]
	}
	var first error
	for _, load := range ways {
		var m management
		a, err := load()
		if a != nil && err == nil {
			m, err = r.reach(ctx, a)
		}
		switch {
		case err != nil:
		case a == nil:
			err = errors.New("no kubeconfig leads to it")
		case a.isSame(recorded):
			r.record.Management = a
			return m, r.save()
		default:
			err = fmt.Errorf("%s is another cluster", a)
		}
		first = cmp.Or(first, err)
	}
	return management{}, fmt.Errorf("the cluster %s was applied to the management cluster %s, which cannot be reached now (%w): try again, or point --kubeconfig and --context at it. "+
		"If that management cluster and the machines are gone for good, delete %s", r.Name, recorded, first, r.records.path(r.Name))
}
