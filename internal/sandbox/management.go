package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// managementAddress is the first management cluster's place on the simulated network.
var managementAddress = netip.MustParseAddr("198.19.0.1")

// contextName is that in the first management cluster's kubeconfig.
const contextName = "nodeyard-sandbox"

// managementControllers are those that matter in a cluster with no nodes.
const managementControllers = "garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller,serviceaccount-controller"

// managementCluster is a control plane with Cluster API and Nodeyard. A sandbox has one or two.
type managementCluster struct {
	*kube.ControlPlane
	sandbox *server
	// repository is the folder from which clusterctl installs the providers.
	repository string
	// installed is true once Cluster API is in it. noteInstalled stores that.
	installed     bool
	noteInstalled func() error
	progress      func(format string, args ...any)
	// onStop takes what undoes a step of the start.
	onStop func(func())

	admin     client.WithWatch
	providers []*process.Process

	managerMu sync.Mutex
	manager   *process.Process
}

func (s *server) newControlPlane(name string, address netip.Addr, dir, logs string) *kube.ControlPlane {
	return &kube.ControlPlane{
		Programs: s.programs, Dir: dir, LogDir: logs, GatewaySocket: s.gatewaySocket,
		Name: name, Address: address, ServiceCIDR: "198.19.1.0/24", DNSDomain: "cluster.local",
	}
}

// openManagementCluster brings the first one as far as open does, and lets the user's tools reach it.
func (s *server) openManagementCluster(ctx context.Context) error {
	s.progress("Starting the management cluster (Kubernetes %s)", s.programs.KubernetesVersion)
	s.management = &managementCluster{
		ControlPlane: s.newControlPlane("management", managementAddress, s.Folder.path("management"), s.Folder.Logs()),
		sandbox:      s, repository: s.Folder.repository(), progress: s.progress, onStop: s.onStop,
		installed: s.settings.Installed,
		noteInstalled: func() error {
			s.settings.Installed = true
			return s.Folder.saveSettings(s.settings)
		},
	}
	if err := s.management.open(ctx); err != nil {
		return err
	}
	config, err := s.management.AdminConfig()
	if err != nil {
		return err
	}
	listener, err := outerListener(apiFD)
	if err != nil {
		return err
	}
	s.onStop(func() { listener.Close() })
	go network.Forward(listener, process.Loopback(s.management.Ports.API))
	config.Host = "https://" + process.Loopback(s.settings.APIPort)
	return kube.WriteKubeconfig(s.Folder.Kubeconfig(), contextName, config)
}

// open starts the control plane and installs the providers. Nothing acts on their objects yet.
func (m *managementCluster) open(ctx context.Context) error {
	return inOrder(ctx, m.startControlPlane, m.installProviders, m.sandbox.ifSimulating(m.createDefaultCredentials))
}

// innerKubeconfig reaches the cluster from inside the sandbox's network namespace.
func (m *managementCluster) innerKubeconfig() string { return filepath.Join(m.Dir, "admin.conf") }

func (m *managementCluster) startControlPlane(ctx context.Context) error {
	// A first start that was cut short left nothing of the user's, and perhaps half an installation.
	if !m.installed {
		if err := errors.Join(os.RemoveAll(m.Dir), m.CreateAuthorities()); err != nil {
			return err
		}
	}
	if err := errors.Join(m.sandbox.ports.Assign(&m.Ports.API, &m.Ports.Etcd, &m.Ports.EtcdPeer), m.IssueCertificates(), os.MkdirAll(m.LogDir, 0o700)); err != nil {
		return err
	}
	m.onStop(m.Stop)
	m.StartEtcd("")
	await, err := m.StartAPIServer("--endpoint-reconciler-type=none")
	if err == nil {
		err = await(ctx)
	}
	if err != nil {
		return err
	}
	m.StartControllerManager("--leader-elect=false", "--controllers="+managementControllers, "--kube-api-qps=200", "--kube-api-burst=400")

	inner, err := m.AdminConfig()
	if err != nil {
		return err
	}
	if m.admin, err = newClient(inner); err != nil {
		return err
	}
	return kube.WriteKubeconfig(m.innerKubeconfig(), m.Name, inner)
}

// processes returns all of its programs, once its managers have been started.
func (m *managementCluster) processes() []*process.Process {
	return append(slices.Concat(m.Processes(), m.providers), m.managerProcess())
}

// Client returns an admin's client for the sandbox's first management cluster.
func (f Folder) Client() (client.Client, error) { return clientOf(f.Kubeconfig()) }

func clientOf(kubeconfig string) (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return newClient(config)
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme),
		infrav1.AddToScheme(scheme), poolv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
