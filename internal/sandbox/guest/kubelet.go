package guest

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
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

func (g *guest) kubeletIdentity() pki.Identity {
	return pki.Identity{Name: "system:node:" + g.node.name, Groups: []string{"system:nodes"}}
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
	client, err := g.kubeletClient()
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
	if g.fleet.Pods != nil {
		running.Go(func() { g.runPods(ctx, client) })
	}
	g.onShutDown(running.Wait)
	return nil
}

// kubeletServer is the API server that the kubelet talks to. A control-plane machine's is its own.
func (g *guest) kubeletServer() string {
	if g.node.controlPlane {
		return netip.AddrPortFrom(g.address(), g.node.apiPort).String()
	}
	return g.cluster.ControlPlaneEndpoint
}

func (g *guest) kubeletClient() (kubernetes.Interface, error) {
	return kubernetes.NewForConfig(g.reach(g.kubeletServer(), rest.TLSClientConfig{CAData: g.disk.ClusterCA, CertData: g.disk.Kubelet.Cert, KeyData: g.disk.Kubelet.Key}))
}

func (g *guest) nodeConfig() (hollow.Config, error) {
	nodeLabels, err := labels.ConvertSelectorToLabelsMap(g.node.kubeletArgs.get("node-labels"))
	if err != nil {
		return hollow.Config{}, fmt.Errorf("the kubelet's --node-labels: %w", err)
	}
	config := hollow.Config{
		Name: g.node.name, ProviderID: g.node.kubeletArgs.get("provider-id"), KubeletVersion: g.cluster.KubernetesVersion,
		Labels: nodeLabels, Taints: g.taints(), StaticPods: g.staticPods(),
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: g.address().String()}, {Type: corev1.NodeHostName, Address: g.node.name}},
		Capacity: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewQuantity(int64(g.boot.CPUs), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(int64(g.boot.MemoryMiB)<<20, resource.BinarySI),
			corev1.ResourcePods:   *resource.NewQuantity(maxPods, resource.DecimalSI),
		},
	}
	if g.fleet.Pods != nil {
		config.RunsElsewhere = g.fleet.Pods.Runs
	}
	return config, nil
}

func (g *guest) taints() []corev1.Taint {
	taints := slices.Clone(g.node.taints)
	for spec := range strings.FieldsFuncSeq(g.node.kubeletArgs.get("register-with-taints"), func(r rune) bool { return r == ',' }) {
		pair, effect, _ := strings.Cut(spec, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	if g.node.kubeletArgs.get("cloud-provider") == "external" {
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
		if program.Name == programs.Etcd && !g.node.etcdIsPod {
			continue
		}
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
