// Package managerpods lets a simulated cluster manage itself. It does for the Pods of Cluster API,
// Nodeyard and cert-manager what a kubelet, a container runtime and kube-proxy would: their
// programs run as processes, for as long as their Pod exists and their machine is on.
package managerpods

import (
	"context"
	"crypto/x509"
	"net/netip"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// Registry is the only one from which Pods can pull.
const Registry = "registry.sandbox.invalid"

const (
	nodeyardCommand = "/nodeyard-manager"
	retryInterval   = time.Second
)

// Runtime serves the guests of one sandbox.
type Runtime struct {
	Programs programs.Set
	Network  *network.Network
	Ports    *process.Ports
	// Proxy leads programs into Network.
	Proxy         string
	RegistryRoots *x509.CertPool
	// ImageDir keeps the programs of pulled images.
	ImageDir string
	// NodeyardArgs and NodeyardEnv fit Nodeyard's manager to the simulators.
	NodeyardArgs, NodeyardEnv []string
	// Observe is called for each of Nodeyard's managers, with that manager's access to its cluster.
	Observe func(*rest.Config) (stop func(), _ error)
}

// Node is one guest.
type Node struct {
	Name    string
	Address netip.Addr
	Kubelet kubernetes.Interface
	// Endpoint is the host and port of the cluster's API.
	Endpoint    string
	CA          []byte
	Dir, LogDir string
}

// Runs reports whether a Pod is one of the managers.
func (r *Runtime) Runs(pod *corev1.Pod) bool {
	container := pod.Spec.Containers[0]
	_, isProvider := r.provider(container.Image)
	return isProvider || container.Image == certManagerImage || isNodeyard(container)
}

func isNodeyard(container corev1.Container) bool {
	return len(container.Command) > 0 && container.Command[0] == nodeyardCommand
}

// provider finds the part of Cluster API whose published image this is, in any version.
func (r *Runtime) provider(image string) (programs.Provider, bool) {
	for _, p := range programs.Providers {
		if strings.HasPrefix(image, p.Image+":") {
			return p, true
		}
	}
	return programs.Provider{}, false
}

// Run serves one Node until ctx ends, and stops its Pods before it returns.
func (r *Runtime) Run(ctx context.Context, node Node) {
	var running sync.WaitGroup
	defer running.Wait()
	// The informer calls its handlers one at a time.
	stops := map[types.UID]context.CancelFunc{}
	changed := func(object any) {
		spec, is := object.(*corev1.Pod)
		if !is || !r.Runs(spec) {
			return
		}
		if stops[spec.UID] == nil {
			wanted, stop := context.WithCancel(ctx)
			stops[spec.UID] = stop
			running.Go(func() { (&pod{Runtime: r, node: node, spec: spec}).live(ctx, wanted) })
		}
		if spec.DeletionTimestamp != nil {
			stops[spec.UID]()
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(node.Kubelet.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.OneTermEqualSelector("spec.nodeName", node.Name)),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: func(object any) {
			if missed, is := object.(cache.DeletedFinalStateUnknown); is {
				object = missed.Obj
			}
			if spec, is := object.(*corev1.Pod); is && stops[spec.UID] != nil {
				stops[spec.UID]()
				delete(stops, spec.UID)
			}
		}},
	})
	informer.RunWithContext(ctx)
}
