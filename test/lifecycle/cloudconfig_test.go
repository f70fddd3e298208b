package lifecycle_test

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestAdditionsToTheCloudConfigReachTheGuest(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		additions := &infrav1.CloudConfig{Users: []infrav1.CloudConfigUser{{Name: "operator"}}, PreCommands: []string{"prepare"}}
		machine := w.ReadyCluster().NewMachine("worker", func(m infrav1.Machine) {
			reflect.ValueOf(m).Elem().FieldByName("Spec").FieldByName("CloudConfig").Set(reflect.ValueOf(additions))
		})
		world.Edit(w, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "worker-bootstrap"}}, func(secret *corev1.Secret) {
			secret.Data["value"] = []byte("#cloud-config\nruncmd:\n  - kubeadm join\n")
		})
		machine.AwaitRunning()
		wantText(w, string(w.LastBoot().UserData), "operator", "prepare", "  - kubeadm join\n")
	}, machinesAreReal)
}
