package guest

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

const maxPods = 110

func (g *guest) nodeName() string {
	return strings.ToLower(cmp.Or(g.kubeadm.NodeRegistration.Name, g.boot.Hostname))
}

func (g *guest) kubeletIdentity() pki.Identity {
	return pki.Identity{Name: "system:node:" + g.nodeName(), Groups: []string{"system:nodes"}}
}

// startKubelet registers the Node within setup, and keeps it alive within ctx.
func (g *guest) startKubelet(ctx, setup context.Context) error {
	config, err := g.nodeConfig()
	if err != nil {
		return err
	}
	if g.disk.Kubelet.Cert == nil {
		if err := persist(setup, "requesting the kubelet's certificate", g.requestKubeletCertificate); err != nil {
			return err
		}
	}
	server := g.cluster.ControlPlaneEndpoint
	if g.controlPlane != nil {
		// A control-plane machine's kubelet talks to its own API server.
		server = netip.AddrPortFrom(g.address(), g.kubeadm.apiPort()).String()
	}
	client, err := kubernetes.NewForConfig(g.reach(server, rest.TLSClientConfig{CAData: g.disk.ClusterCA, CertData: g.disk.Kubelet.Cert, KeyData: g.disk.Kubelet.Key}))
	if err != nil {
		return err
	}
	serving, err := g.servingCertificate(ctx, client, config.Addresses)
	if err == nil && g.controlPlane != nil {
		err = g.servePortForward(serving)
	}
	if err != nil {
		return err
	}
	g.console.Printf("the kubelet registers as %s, with the provider ID %q", config.Name, config.ProviderID)
	node, err := hollow.Register(setup, client, config)
	if err != nil {
		return fmt.Errorf("registering the Node: %w", err)
	}
	serving.start()
	var running sync.WaitGroup
	running.Go(func() { node.Run(ctx) })
	g.onShutDown(running.Wait)
	return nil
}

func (g *guest) nodeConfig() (hollow.Config, error) {
	registration := g.kubeadm.NodeRegistration
	nodeLabels, err := labels.ConvertSelectorToLabelsMap(registration.KubeletExtraArgs.get("node-labels"))
	if err != nil {
		return hollow.Config{}, fmt.Errorf("the kubelet's --node-labels: %w", err)
	}
	config := hollow.Config{
		Name: g.nodeName(), ProviderID: registration.KubeletExtraArgs.get("provider-id"), KubeletVersion: g.cluster.KubernetesVersion,
		Labels: nodeLabels, Taints: g.taints(), StaticPods: g.staticPods(),
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: g.address().String()}, {Type: corev1.NodeHostName, Address: g.nodeName()}},
		Capacity: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewQuantity(int64(g.boot.CPUs), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(int64(g.boot.MemoryMiB)<<20, resource.BinarySI),
			corev1.ResourcePods:   *resource.NewQuantity(maxPods, resource.DecimalSI),
		},
	}
	return config, nil
}

func (g *guest) taints() []corev1.Taint {
	registration := g.kubeadm.NodeRegistration
	var taints []corev1.Taint
	switch {
	case registration.Taints != nil:
		taints = *registration.Taints
	case g.kubeadm.isControlPlane():
		taints = []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
	}
	for spec := range strings.FieldsFuncSeq(registration.KubeletExtraArgs.get("register-with-taints"), func(r rune) bool { return r == ',' }) {
		pair, effect, _ := strings.Cut(spec, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	if registration.KubeletExtraArgs.get("cloud-provider") == "external" {
		taints = append(taints, corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule})
	}
	return taints
}

// staticPods mirror the real programs, and are as healthy as those are alive.
func (g *guest) staticPods() []hollow.StaticPod {
	if g.controlPlane == nil {
		return nil
	}
	var pods []hollow.StaticPod
	for _, program := range g.controlPlane.Processes() {
		pod := hollow.StaticPod{
			Name: program.Name, Image: "sandbox.invalid/" + program.Name + ":" + g.fleet.Programs.KubernetesVersion,
			Labels: map[string]string{"component": program.Name, "tier": "control-plane"},
			Healthy: func() bool {
				pid, _ := program.State()
				return pid != 0
			},
		}
		if program.Name == programs.Etcd {
			pod.Image = "sandbox.invalid/etcd"
			pod.Annotations = map[string]string{etcdURLAnnotation: "https://" + netip.AddrPortFrom(g.address(), kube.EtcdPort).String()}
		}
		pods = append(pods, pod)
	}
	return pods
}
