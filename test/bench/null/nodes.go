package null

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Guests powers on a guest with each Machine's bootstrap data.
func Guests(hardware sim.Hardware) Starter {
	var count atomic.Uint32
	return func(ctx context.Context, management client.Reader, machine *clusterv1.Machine, providerID string) error {
		data := &corev1.Secret{}
		if err := management.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: *machine.Spec.Bootstrap.DataSecretName}, data); err != nil {
			return err
		}
		nth := count.Add(1)
		hardware.PowerOn(sim.Boot{
			ID: machine.Name, Hostname: machine.Name, CPUs: 2, MemoryMiB: 4096, UserData: data.Data["value"],
			Addresses: []netip.Addr{netip.AddrFrom4([4]byte{198, 18, 128 + byte(nth>>8), byte(nth)})},
			MetaData:  map[string]string{"instance-id": machine.Name, "local-hostname": machine.Name, "provider_id": providerID},
		})
		return nil
	}
}

// Workload is a cluster that hollow nodes can join.
type Workload struct {
	Server string
	CA     pki.Pair
}

// HollowNodes starts an in-process node for each Machine. They run for as long as lifetime.
func HollowNodes(lifetime context.Context, cluster Workload) Starter {
	var started sync.Map
	return func(_ context.Context, _ client.Reader, machine *clusterv1.Machine, providerID string) error {
		if _, runs := started.LoadOrStore(machine.Name, true); !runs {
			go cluster.RunNode(lifetime, machine.Name, providerID)
		}
		return nil
	}
}

// RunNode signs a node's certificate, and runs it as the manager would until ctx ends.
func (w Workload) RunNode(ctx context.Context, name, providerID string) {
	pair, err := w.CA.Issue(pki.Identity{Name: "system:node:" + name, Groups: []string{"system:nodes"}})
	if err == nil {
		err = kubemark.InProcessNodes{}.Run(ctx, hollow.Identity{Server: w.Server, CA: w.CA.Cert, Certificate: pair.Cert, Key: pair.Key}, hollow.Config{
			Name: name, ProviderID: providerID, KubeletVersion: "v0.0.0", Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: name}},
			Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"), corev1.ResourcePods: resource.MustParse("110")},
		}, func() {})
	}
	if err != nil {
		klog.ErrorS(err, "A hollow node has ended", "node", name)
	}
}
