package kubemark

import (
	"cmp"
	"context"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
)

// Nodes acts in a workload cluster as one of its Nodes, with no other rights.
type Nodes interface {
	// Run registers the Node, calls registered, and keeps the Node going until ctx ends.
	Run(ctx context.Context, identity hollow.Identity, config hollow.Config, registered func()) error
	MarkNotReady(ctx context.Context, identity hollow.Identity, name string) error
}

// InProcessNodes are those that the manager runs.
type InProcessNodes struct{}

// Run implements Nodes.
func (InProcessNodes) Run(ctx context.Context, identity hollow.Identity, config hollow.Config, registered func()) error {
	return as(identity, func(client kubernetes.Interface) error {
		node, err := hollow.Register(ctx, client, config)
		if err == nil {
			registered()
			node.Run(ctx)
		}
		return err
	})
}

// MarkNotReady implements Nodes.
func (InProcessNodes) MarkNotReady(ctx context.Context, identity hollow.Identity, name string) error {
	// It holds a turn that all tenants share.
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return as(identity, func(client kubernetes.Interface) error {
		return hollow.MarkNotReady(ctx, client, name, "The hollow node is unhealthy, as its KubemarkMachine asks")
	})
}

func as(identity hollow.Identity, use func(kubernetes.Interface) error) error {
	config := &rest.Config{
		Host: identity.Server, UserAgent: "nodeyard-hollow-node",
		TLSClientConfig: rest.TLSClientConfig{ServerName: identity.ServerName, CAData: identity.CA, CertData: identity.Certificate, KeyData: identity.Key},
		// With a proxy function of its own, the transport stays out of client-go's cache, and goes with the node.
		Proxy: utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment),
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	httpClient.CheckRedirect = httpkit.NoRedirect
	defer utilnet.CloseIdleConnectionsFor(httpClient.Transport)
	client, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return err
	}
	return use(client)
}

func nodeConfig(m machine) (hollow.Config, error) {
	capacity, err := capacityOf(m.Settings)
	if err != nil {
		return hollow.Config{}, err
	}
	if _, stated := capacity[corev1.ResourcePods]; !stated {
		capacity[corev1.ResourcePods] = resource.MustParse("110")
	}
	return hollow.Config{
		Name: m.Hostname, ProviderID: providerID(m.Hostname), KubeletVersion: cmp.Or(m.KubernetesVersion, "v0.0.0"),
		Labels: m.Settings.KubemarkOptions.NodeLabels, Taints: m.Settings.KubemarkOptions.RegisterWithTaints, Capacity: capacity,
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: m.Hostname}},
	}, nil
}

// providerID is the one that the kubemark binary gives itself.
func providerID(node string) string { return name + "://" + node }
