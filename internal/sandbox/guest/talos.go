package guest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
)

const talosBootstrappers = "system:bootstrappers:nodes"

// startTalos does what Talos would with a machine configuration. Unlike kubeadm, Talos never gives up.
func (g *guest) startTalos(ctx context.Context) error {
	config, err := readTalosConfig(g.boot.UserData)
	if err == nil {
		g.node, err = config.nodeSettings(g.boot)
	}
	if err != nil {
		return fmt.Errorf("the Talos machine configuration is invalid: %w", err)
	}
	g.cluster, g.disk.ClusterCA = config.clusterConfiguration(), config.Cluster.CA.Crt
	g.node.tokenServer = g.kubeletServer()
	g.console.Printf("Talos boots as %s, for the cluster at %s", g.node.name, g.cluster.ControlPlaneEndpoint)

	if g.node.controlPlane {
		err = g.startTalosControlPlane(ctx, config)
	} else {
		g.serveTalosAPI()
	}
	if err == nil && g.disk.Kubelet.Cert == nil {
		err = g.keepTrying(ctx, "requesting the kubelet's certificate", g.requestKubeletCertificate)
	}
	if err == nil {
		err = g.startKubelet(ctx, ctx)
	}
	if err != nil {
		return err
	}
	return g.labelTalosNode(ctx, config.Machine.NodeLabels)
}

func (g *guest) startTalosControlPlane(ctx context.Context, config *talosConfig) error {
	g.disk.Bootstrapped = g.disk.Bootstrapped || config.Machine.Type == talosInit
	if err := g.prepareControlPlane(); err != nil {
		return err
	}
	if err := g.awaitEtcd(ctx); err != nil {
		return err
	}
	if err := g.startEtcd(ctx, g.disk.Bootstrapped, etcdBesideAPIServers); err != nil {
		return err
	}
	if err := g.startKubernetes(ctx); err != nil {
		return err
	}
	admin, err := g.localAdminClient()
	if err != nil {
		return err
	}
	return g.keepTrying(ctx, "storing the bootstrap token", func(ctx context.Context) error { return admitTalosNodes(ctx, admin, g.node.token) })
}

// awaitEtcd returns once the machine has been told to found etcd, or has found one to join.
func (g *guest) awaitEtcd(ctx context.Context) error {
	if !g.hasEtcd() {
		g.console.Printf("etcd waits for a cluster to join. To found one here, run `nodeyard sandbox talos-bootstrap %s`", g.address())
	}
	api := g.serveTalosAPI()
	return g.keepTrying(ctx, "joining etcd", func(ctx context.Context) error {
		api.mu.Lock()
		defer api.mu.Unlock()
		if g.hasEtcd() {
			return nil
		}
		return g.withEtcd(etcdBesideAPIServers, g.addLearner)(ctx)
	})
}

func (g *guest) hasEtcd() bool { return g.disk.Bootstrapped || g.disk.EtcdMembers != "" }

// etcdBesideAPIServers finds the members as Talos does, whose etcd is no Pod.
func etcdBesideAPIServers(ctx context.Context, admin kubernetes.Interface) ([]string, error) {
	servers, err := admin.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var urls []string
	for _, server := range servers.Endpoints {
		for _, address := range server.Addresses {
			urls = append(urls, "https://"+net.JoinHostPort(address, strconv.Itoa(kube.EtcdPort)))
		}
	}
	return urls, nil
}

func (g *guest) localAdminClient() (kubernetes.Interface, error) {
	config, err := g.controlPlane.AdminConfig()
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(config)
}

// admitTalosNodes stores what kubelets need to join. Like foundCluster, it installs no add-ons.
func admitTalosNodes(ctx context.Context, admin kubernetes.Interface, token string) error {
	if err := grantAll(ctx, admin, []grant{
		{"system-bootstrap-node-bootstrapper", nodeBootstrapperRole, group(talosBootstrappers)},
		{"system-bootstrap-approve-node-client-csr", nodeClientRole, group(talosBootstrappers)},
		{"apiserver-kubelet-client", kubeletAPIRole, user("kube-apiserver-kubelet-client")},
	}); err != nil {
		return err
	}
	id, secret, _ := strings.Cut(token, ".")
	_, err := admin.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: bootstrapapi.BootstrapTokenSecretPrefix + id}, Type: bootstrapapi.SecretTypeBootstrapToken,
		StringData: map[string]string{
			bootstrapapi.BootstrapTokenIDKey: id, bootstrapapi.BootstrapTokenSecretKey: secret,
			bootstrapapi.BootstrapTokenUsageAuthentication: "true", bootstrapapi.BootstrapTokenExtraGroupsKey: talosBootstrappers,
		},
	}, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// labelTalosNode has only the kubelet's rights on a worker, so the API server refuses some labels there.
func (g *guest) labelTalosNode(ctx context.Context, configured map[string]string) error {
	labels, connect := map[string]string{}, g.kubeletClient
	maps.Copy(labels, configured)
	if g.node.controlPlane {
		labels[controlPlaneRole], connect = "", g.localAdminClient
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels}})
	if err != nil {
		return err
	}
	cluster, err := connect()
	if err != nil {
		return err
	}
	return g.keepTrying(ctx, "labelling the Node", func(ctx context.Context) error {
		_, err := cluster.CoreV1().Nodes().Patch(ctx, g.node.name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// keepTrying is persist for what has no time limit. So it tells the console of each new error at once.
func (g *guest) keepTrying(ctx context.Context, what string, try func(context.Context) error) error {
	var told string
	return persist(ctx, what, func(tryCtx context.Context) error {
		err := try(tryCtx)
		if err != nil && ctx.Err() == nil && err.Error() != told {
			told = err.Error()
			g.console.Printf("%s, and trying again: %s", what, told)
		}
		return err
	})
}
