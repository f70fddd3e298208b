package hollow

import (
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// fallbackPodRange serves a Node that was given no range of its own.
var fallbackPodRange = netip.MustParsePrefix("198.19.128.0/24")

// StaticPod is something that runs beside the node, and shows as a mirror Pod in kube-system.
type StaticPod struct {
	// Name gets the node's name appended.
	Name        string
	Image       string
	Labels      map[string]string
	Annotations map[string]string
	// Healthy is asked every few seconds.
	Healthy func() bool
}

func (n *Node) mirrorKey(static StaticPod) string {
	return metav1.NamespaceSystem + "/" + static.Name + "-" + n.config.Name
}

func (n *Node) syncPod(ctx context.Context, key string) error {
	item, _, _ := n.pods.GetByKey(key)
	pod, exists := item.(*corev1.Pod)
	static := slices.IndexFunc(n.config.StaticPods, func(s StaticPod) bool { return n.mirrorKey(s) == key })
	switch {
	case !exists && static >= 0:
		return n.createMirror(ctx, n.config.StaticPods[static])
	case !exists, n.config.RunsElsewhere != nil && n.config.RunsElsewhere(pod):
		return nil
	case pod.DeletionTimestamp != nil:
		return n.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	healthy := static < 0 || n.config.StaticPods[static].Healthy()
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if phase := pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed || (phase == corev1.PodRunning && ready == healthy) {
		return nil
	}
	pod = pod.DeepCopy()
	n.setRunning(pod, healthy)
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func (n *Node) createMirror(ctx context.Context, static StaticPod) error {
	owner := n.owner
	owner.Controller = new(true)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: static.Name + "-" + n.config.Name, Labels: static.Labels, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec: corev1.PodSpec{
			NodeName: n.config.Name, HostNetwork: true,
			Containers:  []corev1.Container{{Name: static.Name, Image: static.Image}},
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}},
		},
	}
	for key, value := range static.Annotations {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.MirrorPodAnnotationKey, string(owner.UID))
	_, err := n.client.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, pod, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// setRunning has init containers complete at once, and the others run for ever.
func (n *Node) setRunning(pod *corev1.Pod, healthy bool) {
	now, status := metav1.Now(), &pod.Status
	status.Phase, status.ObservedGeneration = corev1.PodRunning, pod.Generation
	if status.StartTime == nil {
		status.StartTime, status.HostIP = &now, n.internalIP()
		if status.PodIP = status.HostIP; !pod.Spec.HostNetwork {
			status.PodIP = n.freePodIP()
		}
	}

	ready := corev1.ConditionFalse
	if healthy {
		ready = corev1.ConditionTrue
	}
	for _, condition := range []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue}, {Type: corev1.ContainersReady, Status: ready}, {Type: corev1.PodReady, Status: ready},
	} {
		condition.LastTransitionTime = now
		status.Conditions = append(slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type }), condition)
	}

	running := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: healthy, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}},
		}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		container := running(c)
		if sidecar := ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways; !sidecar {
			container.Started = new(false)
			container.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: *status.StartTime, FinishedAt: *status.StartTime}}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, container)
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, running(c))
	}
}

func (n *Node) internalIP() string {
	for _, address := range n.config.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// freePodIP goes round the range, so that an address is not given out again before the cache shows it in use.
func (n *Node) freePodIP() string {
	podRange := fallbackPodRange
	if node := n.node(); node != nil {
		if own, err := netip.ParsePrefix(node.Spec.PodCIDR); err == nil {
			podRange = own
		}
	}
	used := map[string]bool{}
	for _, item := range n.pods.List() {
		if pod, ok := item.(*corev1.Pod); ok {
			used[pod.Status.PodIP] = true
		}
	}
	for range len(used) + 1 {
		if n.lastPodIP = n.lastPodIP.Next(); !podRange.Contains(n.lastPodIP.Next()) {
			n.lastPodIP = podRange.Addr().Next()
		}
		if !used[n.lastPodIP.String()] {
			break
		}
	}
	return n.lastPodIP.String()
}
