// Package hollow is a Kubernetes node with no machine under it. It does on the API what a kubelet
// does, with a kubelet's rights, and runs nothing.
package hollow

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-helpers/apimachinery/lease"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

// The kubelet's own defaults.
const (
	leaseSeconds  = 40
	renewInterval = 10 * time.Second
	// KubeletPort is the port that the Node advertises.
	KubeletPort = 10250
)

const (
	retryInterval = 500 * time.Millisecond
	// recheckInterval is how soon a change in a static Pod's health shows.
	recheckInterval = 5 * time.Second
)

// Config describes a node.
type Config struct {
	Name           string
	ProviderID     string
	KubeletVersion string
	Labels         map[string]string
	Taints         []corev1.Taint
	Capacity       corev1.ResourceList
	Addresses      []corev1.NodeAddress
	StaticPods     []StaticPod
	// RunsElsewhere, if set, chooses Pods whose status and deletion someone else sees to.
	RunsElsewhere func(*corev1.Pod) bool
}

// Node is a registered hollow node.
type Node struct {
	config Config
	client kubernetes.Interface
	owner  metav1.OwnerReference

	nodes, pods cache.Store
	// queue holds the keys of Pods, and nodeKey.
	queue     workqueue.TypedRateLimitingInterface[string]
	lastPodIP netip.Addr
	// resumed is true while the Node's status is that of an earlier run.
	resumed bool
}

const nodeKey = ""

// Register creates the Node, or finds it from an earlier run. It tries until ctx ends, unless the
// API server refuses the Node for what it is.
func Register(ctx context.Context, client kubernetes.Interface, config Config) (*Node, error) {
	n := &Node{config: config, client: client}
	labels := map[string]string{corev1.LabelHostname: config.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH}
	maps.Copy(labels, config.Labels)
	wanted := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: config.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: config.ProviderID, Taints: config.Taints},
		Status:     n.status(),
	}
	var logged time.Time
	err := wait.PollUntilContextCancel(ctx, retryInterval, true, func(ctx context.Context) (bool, error) {
		node, err := client.CoreV1().Nodes().Create(ctx, wanted, metav1.CreateOptions{})
		if n.resumed = apierrors.IsAlreadyExists(err); n.resumed {
			node, err = client.CoreV1().Nodes().Get(ctx, config.Name, metav1.GetOptions{})
		}
		switch {
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err):
			return false, err
		case err != nil:
			if time.Since(logged) > time.Minute && ctx.Err() == nil {
				logged = time.Now()
				klog.FromContext(ctx).Info("Hollow node cannot register yet", "node", config.Name, "err", err)
			}
			return false, nil // The API server may not be up yet.
		}
		n.owner = metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}
		return true, nil
	})
	return n, err
}

// Run keeps the Node Ready and its Pods Running until ctx ends. The Node then stays, and falls silent.
func (n *Node) Run(ctx context.Context) {
	n.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, recheckInterval))
	var running sync.WaitGroup
	defer running.Wait()

	watch := func(resource string, object k8sruntime.Object, selector fields.Selector, key func(string) string) cache.Store {
		enqueue := func(changed any) {
			name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(changed)
			n.queue.Add(key(name))
		}
		store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, selector),
			ObjectType:    object, ResyncPeriod: recheckInterval,
			Handler: cache.ResourceEventHandlerFuncs{AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, changed any) { enqueue(changed) }},
		})
		running.Go(func() { informer.RunWithContext(ctx) })
		return store
	}
	n.nodes = watch("nodes", &corev1.Node{}, fields.OneTermEqualSelector("metadata.name", n.config.Name), func(string) string { return nodeKey })
	n.pods = watch("pods", &corev1.Pod{}, fields.OneTermEqualSelector("spec.nodeName", n.config.Name), func(key string) string { return key })
	for _, static := range n.config.StaticPods {
		n.queue.Add(n.mirrorKey(static))
	}
	// Nodes that register together would otherwise renew together for good. A new Node's status is a heartbeat too.
	firstRenewal := rand.N(renewInterval / 2)
	if n.resumed {
		firstRenewal = 0
	}
	running.Go(func() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(firstRenewal):
		}
		lease.NewController(clock.RealClock{}, n.client, n.config.Name, leaseSeconds, nil, renewInterval, n.config.Name, corev1.NamespaceNodeLease,
			func(l *coordinationv1.Lease) error {
				l.OwnerReferences = []metav1.OwnerReference{n.owner}
				return nil
			}).Run(ctx)
	})
	context.AfterFunc(ctx, n.queue.ShutDown)
	for n.work(ctx) {
	}
}

func (n *Node) work(ctx context.Context) bool {
	key, stopped := n.queue.Get()
	if stopped {
		return false
	}
	defer n.queue.Done(key)
	var err error
	if key == nodeKey {
		err = n.syncNode(ctx)
	} else {
		err = n.syncPod(ctx, key)
	}
	if err == nil || apierrors.IsNotFound(err) {
		n.queue.Forget(key)
		return true
	}
	klog.FromContext(ctx).V(2).Info("Hollow node will retry", "node", n.config.Name, "key", key, "err", err)
	n.queue.AddRateLimited(key)
	return true
}

// node returns nil if the Node is deleted. Like a kubelet, a hollow node does not register twice.
func (n *Node) node() *corev1.Node {
	item, _, _ := n.nodes.GetByKey(n.config.Name)
	node, _ := item.(*corev1.Node)
	return node
}

// syncNode reports the status again after the control plane has marked the Node silent. Like a
// kubelet's, a restart shows as a heartbeat even if nobody noticed the silence.
func (n *Node) syncNode(ctx context.Context) error {
	node := n.node()
	if node == nil {
		return nil
	}
	ready := slices.IndexFunc(node.Status.Conditions, isReady)
	current := ready >= 0 && slices.Equal(node.Status.Addresses, n.config.Addresses)
	if current && !n.resumed {
		return nil
	}
	if node = node.DeepCopy(); current {
		node.Status.Conditions[ready].LastHeartbeatTime = metav1.Now()
	} else {
		node.Status = n.status()
	}
	_, err := n.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	n.resumed = n.resumed && err != nil
	return err
}

func (n *Node) status() corev1.NodeStatus {
	now := metav1.Now()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now}
	}
	return corev1.NodeStatus{
		Capacity: n.config.Capacity, Allocatable: n.config.Capacity, Addresses: n.config.Addresses,
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: KubeletPort}},
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion: n.config.KubeletVersion, OperatingSystem: "linux", Architecture: runtime.GOARCH,
			OSImage: "Hollow node", ContainerRuntimeVersion: "hollow://0",
		},
		Conditions: []corev1.NodeCondition{
			condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
			condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
			condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
			condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
		},
	}
}

// MarkNotReady reports a Node whose kubelet has stopped, sooner than the control plane would notice.
func MarkNotReady(ctx context.Context, client kubernetes.Interface, name, message string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		i := slices.IndexFunc(node.Status.Conditions, isReady)
		if i < 0 {
			return nil
		}
		node.Status.Conditions[i] = corev1.NodeCondition{
			Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", Message: message,
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}
		_, err = client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func isReady(c corev1.NodeCondition) bool {
	return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
}
