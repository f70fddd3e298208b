package podrunner

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/fake"
)

func TestKubemarkDoesNotRunWhereNamespacesAreRefused(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hollow", UID: "1"}, Spec: corev1.PodSpec{
		NodeName: nodeName, RestartPolicy: corev1.RestartPolicyAlways,
		Volumes: []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "s"}}}},
		Containers: []corev1.Container{{
			Command: []string{"/kubemark", "--morph=kubelet", "--use-host-image-service=false"}, VolumeMounts: []corev1.VolumeMount{{Name: "v", MountPath: "/kubeconfig"}},
		}},
	}}
	client := fake.NewClientset(pod)
	runner, err := Start(t.Context(), Config{
		Client: client, Dir: t.TempDir(), LogDir: t.TempDir(), PodRange: netip.MustParsePrefix("198.19.64.0/18"),
		// It fails as the launcher does that may not set its namespaces up.
		Launcher: []string{"false"},
		Program: func() (string, error) {
			t.Error("kubemark was asked for")
			return "", errors.New("there is none")
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Stop()
	if err := wait.PollUntilContextCancel(t.Context(), 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		pod, err = client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		return err == nil && len(pod.Status.Conditions) > 0, err
	}); err != nil {
		t.Fatal(err)
	}
	if got := pod.Status.Conditions[0]; got.Reason != corev1.PodReasonUnschedulable || !strings.Contains(got.Message, "InProcess") {
		t.Errorf("the Pod has the status %+v", pod.Status)
	}
}
