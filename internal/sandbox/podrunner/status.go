package podrunner

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// inheritedStatus carries a container's history over a restart of the sandbox.
func inheritedStatus(pod *corev1.Pod) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image}
	if len(pod.Status.ContainerStatuses) == 0 {
		return status
	}
	earlier := pod.Status.ContainerStatuses[0]
	status.RestartCount, status.LastTerminationState = earlier.RestartCount, earlier.LastTerminationState
	if running := earlier.State.Running; running != nil {
		// The code and the reason are a kubelet's after a reboot.
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: 255, Reason: "Unknown", Message: "the sandbox was stopped", StartedAt: running.StartedAt, FinishedAt: metav1.Now(),
		}
	}
	return status
}

func unschedulable(refusal error) corev1.PodStatus {
	return corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: refusal.Error(),
	}}}
}

func (w *worker) reportWaiting(reason, message string) {
	w.reportState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// reportState reports the Pod whose container is in a state.
func (w *worker) reportState(state corev1.ContainerState) {
	running := state.Running != nil
	container := w.container
	container.State, container.Ready, container.Started = state, running, &running
	host := w.runner.HostIP.String()
	status := corev1.PodStatus{
		Phase: corev1.PodPending, StartTime: cmp.Or(w.reported.StartTime, new(metav1.Now())),
		HostIP: host, HostIPs: []corev1.HostIP{{IP: host}}, ContainerStatuses: []corev1.ContainerStatus{container},
		Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodInitialized, Status: corev1.ConditionTrue}},
	}
	// As under a kubelet, a Pod that has once run stays Running, and only its readiness changes.
	if running || container.LastTerminationState.Terminated != nil {
		status.Phase, status.PodIP, status.PodIPs = corev1.PodRunning, w.address.String(), []corev1.PodIP{{IP: w.address.String()}}
	}
	for _, conditionType := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue}
		if !running {
			condition.Status, condition.Reason = corev1.ConditionFalse, "ContainersNotReady"
		}
		status.Conditions = append(status.Conditions, condition)
	}
	w.report(status)
}

// report writes a status, if it is new.
func (w *worker) report(status corev1.PodStatus) {
	status.QOSClass = w.pod.Status.QOSClass
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		condition.LastTransitionTime = metav1.Now()
		for _, earlier := range w.reported.Conditions {
			if earlier.Type == condition.Type && earlier.Status == condition.Status {
				condition.LastTransitionTime = earlier.LastTransitionTime
			}
		}
	}
	if equality.Semantic.DeepEqual(status, w.reported) {
		return
	}
	w.reported = status
	w.persist(w.life, func() error {
		pod, err := w.pods.Get(w.life, w.pod.Name, metav1.GetOptions{})
		if err != nil || pod.UID != w.pod.UID {
			return err
		}
		// Without a version, the only conflict is with a new Pod of the same name.
		pod.Status, pod.ResourceVersion = status, ""
		_, err = w.pods.UpdateStatus(w.life, pod, metav1.UpdateOptions{})
		return err
	})
}
