// Package podrunner stands in for the management cluster's scheduler and kubelet, for one kind of
// Pod: a hollow node's, which it runs as a process of the real kubemark.
package podrunner

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// nodeName is what Pods are bound to, since the API server deletes an unbound Pod without waiting
// for its process. There is no such Node.
const nodeName = "sandbox"

// ErrBuilding is what Config.Program returns while there is nothing to do but wait.
var ErrBuilding = errors.New("compiling kubemark, which happens once and takes minutes; the sandbox's logs/sandbox.log shows the progress")

// Config is what a Runner needs of its sandbox.
type Config struct {
	Client kubernetes.Interface
	// Program returns kubemark's path. It is not called until a Pod lacks nothing else.
	Program func() (string, error)
	// Dir gets a folder for each Pod, and is emptied at the start. LogDir gets NAMESPACE/NAME/kubemark.log.
	Dir, LogDir string
	HostIP      netip.Addr
	PodRange    netip.Prefix

	// Gateway is served inside each Cell.
	Gateway http.Handler
	// Launcher is a command that reads a Cell as JSON, raises the loopback interface and calls Enter.
	Launcher []string
	// Isolation gives it a network namespace.
	Isolation syscall.SysProcAttr
}

// Runner runs the Pods.
type Runner struct {
	Config
	// checkCells fails unless this system lets a process be put into a Cell.
	checkCells func() error
	stop       context.CancelFunc
	running    sync.WaitGroup
	freezer    *freezer

	mu      sync.Mutex
	workers map[types.UID]*worker
}

// Start runs Pods until Stop is called. The context limits only the start.
func Start(ctx context.Context, config Config) (*Runner, error) {
	if err := os.RemoveAll(config.Dir); err != nil {
		return nil, err
	}
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	informer := coreinformers.NewPodInformer(config.Client, corev1.NamespaceAll, 0, nil)
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, pod any) { notify(pod) },
	}); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	r := &Runner{Config: config, stop: stop, freezer: newFreezer(), workers: map[types.UID]*worker{}}
	r.checkCells = sync.OnceValue(r.probeCells)
	r.running.Go(func() { informer.RunWithContext(life) })
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		r.Stop()
		return nil, ctx.Err()
	}
	r.running.Go(func() {
		for lister := corelisters.NewPodLister(informer.GetIndexer()); ; {
			select {
			case <-life.Done():
				return
			case <-changed:
				pods, _ := lister.List(labels.Everything()) // A cache cannot fail.
				r.sync(life, slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !isOurs(pod) }))
			}
		}
	})
	return r, nil
}

// Stop ends all processes as a power cut would, and waits for that. The Pods stay.
func (r *Runner) Stop() {
	r.stop()
	r.running.Wait()
}

func isOurs(pod *corev1.Pod) bool {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName == nodeName
	}
	return pod.Labels["app"] == "hollow-node" && len(pod.Spec.SchedulingGates) == 0
}

// sync gives each Pod a worker, and tells it when its Pod is to go. Workers are known by UID,
// because a Pod may be made again under its name.
func (r *Runner) sync(ctx context.Context, pods []*corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	present, taken := map[types.UID]bool{}, map[netip.Addr]bool{}
	for _, pod := range pods {
		address, _ := netip.ParseAddr(pod.Status.PodIP)
		present[pod.UID], taken[address] = true, true
	}
	for uid, w := range r.workers {
		if taken[w.address] = true; !present[uid] {
			w.end(deletion{})
			delete(r.workers, uid)
		}
	}
	for _, pod := range pods {
		w := r.workers[pod.UID]
		if w == nil {
			w = newWorker(ctx, r, pod, r.addressFor(pod, taken))
			r.workers[pod.UID], taken[w.address] = w, true
			// Deferred, so that it does not start a process for a Pod that is already being deleted.
			defer r.running.Go(func() { w.work(ctx) })
		}
		if pod.DeletionTimestamp != nil {
			w.end(deletion{deadline: pod.DeletionTimestamp.Time})
		}
	}
}

// addressFor keeps the address that a Pod had before the sandbox was stopped. The range holds more
// Pods than any machine's memory does.
func (r *Runner) addressFor(pod *corev1.Pod, taken map[netip.Addr]bool) netip.Addr {
	address, _ := netip.ParseAddr(pod.Status.PodIP)
	if r.PodRange.Contains(address) {
		return address
	}
	for address = r.PodRange.Addr().Next(); taken[address]; {
		address = address.Next()
	}
	return address
}

// Process describes a Pod's process.
type Process struct {
	Pod types.NamespacedName
	// PID is zero if it is not running.
	PID, Exits int
}

// Processes returns one for each Pod, in order.
func (r *Runner) Processes() []Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	var processes []Process
	for _, w := range r.workers {
		processes = append(processes, Process{
			Pod: w.name(), PID: int(w.pid.Load()), Exits: int(w.exits.Load()),
		})
	}
	slices.SortFunc(processes, func(a, b Process) int { return strings.Compare(a.Pod.String(), b.Pod.String()) })
	return processes
}
