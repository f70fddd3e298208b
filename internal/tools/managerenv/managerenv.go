// Package managerenv gives a command the manager's environment: the same options, the same
// credentials, and the same connections.
package managerenv

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// ArgsVariable holds flags of the manager, with spaces between, that commands take into account.
const ArgsVariable = "NODEYARD_MANAGER_ARGS"

const usualNamespace = "nodeyard-system"

// Manager represents all managers of one management cluster.
type Manager struct {
	// Reader has the Secrets.
	Reader client.Reader
	// Management is nil if there is no management cluster.
	Management *rest.Config
	// Args are flags that override those of the Deployments.
	Args        []string
	Environment driver.Secret
	// Transport is nil but in tests.
	Transport func(*tls.Config) http.RoundTripper
	// Resolve looks a host name up. It is nil but in tests.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)

	// Deployments are those that FindDeployments found.
	Deployments []Deployment
}

// Deployment runs a manager.
type Deployment struct {
	*appsv1.Deployment
	// Options are nil if this version cannot read the arguments.
	Options *manager.Options
	args    []string
	// ownEnvironment is true if someone has added to the variables that the shipped one has.
	ownEnvironment bool
}

// FindDeployments reads the managers' flags from the management cluster.
func (m *Manager) FindDeployments(ctx context.Context) error {
	var list appsv1.DeploymentList
	if err := m.Reader.List(ctx, &list, client.MatchingLabels{"app.kubernetes.io/name": "nodeyard"}); err != nil {
		return fmt.Errorf("looking for Nodeyard's Deployments: %w", err)
	}
	for i := range list.Items {
		d := Deployment{Deployment: &list.Items[i]}
		for _, container := range d.Spec.Template.Spec.Containers {
			if container.Name == "manager" {
				d.args = append([]string{"--credentials-namespace=" + d.Namespace}, container.Args...)
				d.Options, _ = manager.ParseOptions(d.args)
				d.ownEnvironment = len(container.EnvFrom) > 0 || slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return !strings.HasPrefix(v.Name, "POD_") })
			}
		}
		m.Deployments = append(m.Deployments, d)
	}
	return nil
}

// Runs reports whether the Deployment's manager runs a back end.
func (d Deployment) Runs(backendName string) bool {
	return d.Options != nil && slices.Contains(d.Options.Backends, backendName)
}

// Options returns those of the manager that runs a back end.
func (m *Manager) Options(entry manager.Backend) (*manager.Options, error) {
	args := []string{"--credentials-namespace=" + usualNamespace}
	if i := slices.IndexFunc(m.Deployments, func(d Deployment) bool { return d.Runs(entry.Name) }); i >= 0 {
		// Its proxy is for its own place in the network.
		args = append(slices.Clone(m.Deployments[i].args), "--backend-proxy=")
	}
	options, err := manager.ParseOptions(append(args, m.Args...), entry)
	if err != nil {
		return nil, fmt.Errorf("%w: correct --manager-arg or %s", err, ArgsVariable)
	}
	return options, nil
}

// Backend is one back end as its manager runs it.
type Backend struct {
	driver.Backend
	Machine  kinds.Kind[infrav1.Machine]
	Template kinds.Kind[infrav1.MachineTemplate]
	// Cluster and Image are nil if it has no such kind.
	Cluster *kinds.Kind[infrav1.Cluster]
	Image   *kinds.Kind[infrav1.Image]
	Options *manager.Options
	owner   *Manager
}

// Backend shapes an entry of manager.Backends. namespace, if set, is the only one in which hollow nodes are listed.
func (m *Manager) Backend(entry manager.Backend, namespace string) (Backend, error) {
	options, err := m.Options(entry)
	if err != nil {
		return Backend{}, err
	}
	management := cmp.Or(m.Management, &rest.Config{Host: "https://management-cluster.invalid", Transport: nowhere{}})
	return Backend{entry.Driver(options, management, namespace), entry.Machine, entry.Template, entry.Cluster, entry.Image, options, m}, nil
}

// Resolve looks a host name up, from this machine. Behind a proxy it finds nothing: names there are the proxy's to resolve.
func (b Backend) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	switch {
	case b.owner.Resolve != nil:
		return b.owner.Resolve(ctx, name)
	case b.Options.BackendProxy != "":
		return nil, errors.New("names are looked up by the proxy")
	default:
		return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	}
}

// Open makes a connection that lasts as long as ctx, without calling anyone. watch, if not nil,
// stands between it and the network.
func (b Backend) Open(ctx context.Context, credentials driver.Credentials, watch func(*tls.Config, http.RoundTripper) http.RoundTripper) driver.Driver {
	transports := b.owner.Transport
	if transports == nil {
		transports = manager.Transports(b.Options.BackendProxy)
	}
	return credentials.Open(driver.Environment{
		Random: manager.SecureRandom{}, CacheFor: b.Options.Accounts.BusyInterval, SettleTime: b.Options.SettleTime(b.Name), Quotas: &driver.Quotas{}, Lifetime: ctx,
		Transport: func(config *tls.Config) http.RoundTripper {
			if watch == nil {
				return transports(config)
			}
			return watch(config, transports(config))
		},
	})
}

type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("there is no management cluster")
}
