package world

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// SetNodesJoin says whether machines that boot from now on register a Node.
func (w *World) SetNodesJoin(join bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.nodesJoin = join
}

// SetJoinTime says how long a machine takes from its boot to its Node. At first it takes none.
func (w *World) SetJoinTime(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.joinTime = d
}

// SetWorkloadDown cuts the manager off from the workload cluster, or connects it again.
func (w *World) SetWorkloadDown(down bool) {
	w.mu.Lock()
	w.workloadDown = down
	w.mu.Unlock()
	w.notify(&corev1.Node{})
}

// UncachedWorkloadReads counts how often the manager has set out to read the workload cluster past its cache.
func (w *World) UncachedWorkloadReads() int { return int(w.uncached.Load()) }

// LastBoot returns what the machine that started last was given.
func (w *World) LastBoot() sim.Boot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lastBoot
}

// Starts counts how often the machine's instance has been started, as the simulator saw it.
func (m Machine) Starts() int { return m.world.StartsOf(m.Infra().SharedStatus().Instance.Hostname) }

// StartsOf counts the starts under a host name.
func (w *World) StartsOf(hostname string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.starts[firstLabel(hostname)]
}

func firstLabel(hostname string) string {
	label, _, _ := strings.Cut(strings.ToLower(hostname), ".")
	return label
}

// hardware registers a Node for each machine that boots with BootstrapData.
type hardware struct{ world *World }

func (h hardware) PowerOn(boot sim.Boot) {
	w := h.world
	w.mu.Lock()
	join, joinTime := w.nodesJoin, w.joinTime
	w.lastBoot = boot
	w.starts[firstLabel(boot.Hostname)]++
	w.mu.Unlock()
	data := string(boot.UserData)
	if join && (data == BootstrapData || (w.target.Traits().Text && strings.HasPrefix(data, "#cloud-config\n") && strings.HasSuffix(data, textBootstrapEnd))) {
		register := func() {
			_ = w.Workload.Create(w.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(boot.Hostname)}})
		}
		if joinTime == 0 {
			register()
		} else {
			time.AfterFunc(joinTime, register)
		}
	}
}

func (hardware) PowerOff(string) {}

func (hardware) Wipe(string) {}

type workloads struct{ world *World }

func (c workloads) Client(context.Context, client.ObjectKey) (client.Client, error) {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	if c.world.workloadDown {
		return nil, clustercache.ErrClusterNotConnected
	}
	return c.world.Workload, nil
}

func (c workloads) GetClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	return c.Client(ctx, cluster)
}

func (c workloads) GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	c.world.uncached.Add(1)
	return c.Client(ctx, cluster)
}

func (c workloads) Watched(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	return c.Client(ctx, cluster)
}
