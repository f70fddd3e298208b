package kubemark

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const bindTime, startTime, stopTime = time.Second, 25 * time.Second, 3 * time.Second

// progress does what is due, and sets the timer for what is not yet.
func (s *Simulator) progress() {
	if s.timer != nil {
		s.timer.Stop()
	}
	var waits []time.Duration
	for id, pod := range s.cluster.Pods {
		if wait := s.advance(id, pod); wait > 0 {
			waits = append(waits, wait)
		}
	}
	if len(waits) > 0 && !s.closed {
		s.timer = time.AfterFunc(slices.Min(waits), func() { s.Edit(func(*Cluster) {}) })
	}
}

// advance returns the time until the Pod next changes by itself, or zero.
func (s *Simulator) advance(id string, pod *corev1.Pod) time.Duration {
	c := &s.cluster
	secret := c.Secrets[id]
	orphan := slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return secret == nil || owner.UID != secret.UID })
	if orphan && pod.DeletionTimestamp == nil {
		pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(stopTime)))
	}
	switch starts := time.Until(pod.CreationTimestamp.Add(startTime)); {
	case pod.DeletionTimestamp != nil && time.Now().Before(pod.DeletionTimestamp.Time):
		return time.Until(pod.DeletionTimestamp.Time)
	case pod.DeletionTimestamp != nil && !c.Unreachable:
		delete(c.Pods, id)
	case pod.DeletionTimestamp != nil, pod.Status.Phase != corev1.PodPending, secret == nil:
	case starts > startTime-bindTime:
		return starts - (startTime - bindTime)
	case starts > 0:
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}}}
		return starts
	case len(c.Evictions) > 0:
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: c.Evictions[0]}
		c.Evictions = c.Evictions[1:]
	case c.Waiting != nil:
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: c.Waiting}}}
	default:
		s.serial++
		pod.Status = corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: fmt.Sprintf("198.19.%d.%d", s.serial/250, 1+s.serial%250),
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		}
		s.started(pod.DeepCopy(), secret.DeepCopy())
	}
	return 0
}
