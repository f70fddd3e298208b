package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"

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

// managementAddress is the management cluster's place on the simulated network.
var managementAddress = netip.MustParseAddr("198.19.0.1")

// managementControllers are those that matter in a cluster with no nodes.
const managementControllers = "garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller,serviceaccount-controller"

// innerKubeconfig reaches the management cluster from inside the sandbox's network namespace.
func (f Folder) innerKubeconfig() string { return f.path("management", "admin.conf") }

func (s *server) startManagementCluster(ctx context.Context) error {
	s.progress("Starting the management cluster (Kubernetes %s)", s.programs.KubernetesVersion)
	plane := &kube.ControlPlane{
		Programs: s.programs, Dir: s.Folder.path("management"), LogDir: s.Folder.Logs(), GatewaySocket: s.gatewaySocket,
		Name: "management", Address: managementAddress, ServiceCIDR: "198.19.1.0/24", DNSDomain: "cluster.local",
	}
	s.management = plane
	// A first start that was cut short left nothing of the user's, and perhaps half an installation.
	if !s.settings.Installed {
		if err := errors.Join(os.RemoveAll(plane.Dir), plane.CreateAuthorities()); err != nil {
			return err
		}
	}
	if err := errors.Join(s.ports.Assign(&plane.Ports.API, &plane.Ports.Etcd, &plane.Ports.EtcdPeer), plane.IssueCertificates()); err != nil {
		return err
	}
	s.onStop(plane.Stop)
	plane.StartEtcd("")
	await, err := plane.StartAPIServer("--endpoint-reconciler-type=none")
	if err == nil {
		err = await(ctx)
	}
	if err != nil {
		return err
	}
	plane.StartControllerManager("--leader-elect=false", "--controllers="+managementControllers, "--kube-api-qps=200", "--kube-api-burst=400")

	inner, err := plane.AdminConfig()
	if err != nil {
		return err
	}
	if s.admin, err = newClient(inner); err != nil {
		return err
	}
	listener, err := outerListener(apiFD)
	if err != nil {
		return err
	}
	s.onStop(func() { listener.Close() })
	go network.Forward(listener, process.Loopback(plane.Ports.API))
	outer := rest.CopyConfig(inner)
	outer.Host = "https://" + process.Loopback(s.settings.APIPort)
	const name = "nodeyard-sandbox"
	return errors.Join(kube.WriteKubeconfig(s.Folder.innerKubeconfig(), name, inner), kube.WriteKubeconfig(s.Folder.Kubeconfig(), name, outer))
}

// Client returns an admin's client for the sandbox's management cluster.
func (f Folder) Client() (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", f.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return newClient(config)
}

func newClient(config *rest.Config) (client.Client, error) {
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme),
		infrav1.AddToScheme(scheme), poolv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}
