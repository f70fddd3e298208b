package guest

import (
	"context"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nodeyard/nodeyard/internal/sandbox/managerpods"
)

// PodRuntime runs some of a guest's Pods for real. The others only look as if they ran.
type PodRuntime interface {
	Runs(*corev1.Pod) bool
	// Run serves one Node until ctx ends, and stops its Pods before it returns.
	Run(context.Context, managerpods.Node)
}

func (g *guest) runPods(ctx context.Context, kubelet kubernetes.Interface) {
	g.fleet.Pods.Run(ctx, managerpods.Node{
		Name: g.node.name, Address: g.address(), Kubelet: kubelet, Endpoint: g.cluster.ControlPlaneEndpoint, CA: g.disk.ClusterCA,
		Dir: filepath.Join(g.dir, "pods"), LogDir: filepath.Join(g.logDir, "pods"),
	})
}
