package managerpods

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// status is all that is reported of a Pod. It runs if there is no reason to wait.
type status struct {
	reason, message string
	ready           bool
	// ended is empty until a Pod that is never restarted has run.
	ended corev1.PodPhase
}

func statusOf(startErr error) status {
	if startErr == nil {
		return status{}
	}
	if why, known := errors.AsType[waiting](startErr); known {
		return status{reason: why.reason, message: why.Error()}
	}
	return status{reason: "ContainerCreating", message: startErr.Error()}
}

func (p *pod) report(ctx context.Context, now status) error {
	pods := p.node.Kubelet.CoreV1().Pods(p.spec.Namespace)
	stored, err := pods.Get(ctx, p.spec.Name, metav1.GetOptions{})
	if err != nil || stored.UID != p.spec.UID {
		return err
	}
	next := stored.DeepCopy()
	now.writeTo(&next.Status, p.spec.Spec.Containers[0])
	next.Status.HostIP = p.node.Address.String()
	if !equality.Semantic.DeepEqual(stored.Status, next.Status) {
		_, err = pods.UpdateStatus(ctx, next, metav1.UpdateOptions{})
	}
	return err
}

func (s status) writeTo(pod *corev1.PodStatus, container corev1.Container) {
	if pod.StartTime == nil {
		pod.StartTime = new(metav1.Now())
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *pod.StartTime}}
	if pod.Phase = corev1.PodRunning; s.reason != "" {
		pod.Phase, state = corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: s.reason, Message: s.message}}
	}
	if s.ended != "" {
		pod.Phase, state = s.ended, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: s.message}}
		if s.ended == corev1.PodFailed {
			state.Terminated.ExitCode = 1
		}
	}
	pod.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, Ready: s.ready, Started: new(state.Running != nil), State: state}}

	ready := corev1.ConditionFalse
	if s.ready {
		ready = corev1.ConditionTrue
	}
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		if !slices.ContainsFunc(pod.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == ready }) {
			pod.Conditions = append(slices.DeleteFunc(pod.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }),
				corev1.PodCondition{Type: kind, Status: ready, LastTransitionTime: metav1.Now()})
		}
	}
}
