package lifecycle_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var fencing = infrav1.RemediationStrategy{Fencing: true}

func fenced(m world.Machine) bool {
	return slices.ContainsFunc(m.Node().Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func addPod(w *world.World, m world.Machine, name string, tolerations ...corev1.Toleration) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PodSpec{NodeName: m.Node().Name, Tolerations: tolerations}}
	w.Must(w.Workload.Create(w.T.Context(), pod))
	return pod
}

func TestFencingTaintsOnlyOnceThePowerIsOffAndWaitsForPodsAndVolumes(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		pod := addPod(w, machine, "db-0")
		addPod(w, machine, "agent", corev1.Toleration{Operator: corev1.TolerationOpExists})
		volume := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "csi-1"}, Spec: storagev1.VolumeAttachmentSpec{NodeName: machine.Node().Name}}
		w.Must(w.Workload.Create(w.T.Context(), volume))

		w.InjectOnce("", world.Fault{Drop: true})
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		want(w, "the power when the taint is set", machine.Infra().SharedStatus().Instance.Power, infrav1.PowerOff)
		wantText(w, machine.AwaitRemediating(infrav1.FencingReason), "Pod default/db-0", "csi-1")
		w.Must(w.Workload.Delete(w.T.Context(), pod))
		w.Pass(3 * time.Minute)
		want(w, "starts while a volume is attached", machine.Starts(), 1)

		w.Must(w.Workload.Delete(w.T.Context(), volume))
		w.Pass(10 * time.Second)
		want(w, "fenced afterwards", fenced(machine), false)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		wantReboots(w, machine, 1)
	})
}

func TestFencingAlwaysEnds(t *testing.T) {
	for name, end := range map[string]func(*world.World, *world.Maas, world.Machine){
		"by the time-out": func(w *world.World, _ *world.Maas, _ world.Machine) { w.Pass(10 * time.Minute) },
		"by hand": func(_ *world.World, maas *world.Maas, m world.Machine) {
			maas.Do(simmaas.AdminKey, m.ID(), "power_on", nil)
		},
		"with its request": func(w *world.World, _ *world.Maas, m world.Machine) {
			w.Must(w.Kube.Delete(w.T.Context(), m.Remediation()))
		},
		"without the workload cluster": func(w *world.World, maas *world.Maas, m world.Machine) {
			w.SetWorkloadDown(true)
			w.Pass(2 * time.Minute)
			want(w, "on", maas.Host(m.ID()).On, true)
			w.Must(w.Kube.Delete(w.T.Context(), m.Remediation()))
			w.Pass(time.Hour)
			w.SetWorkloadDown(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				machine := linkedWorker(w)
				addPod(w, machine, "stuck")
				machine.Hang(fencing)
				w.Await("the taint", func() bool { return fenced(machine) })
				end(w, maas, machine)
				w.Pass(90 * time.Second)
				want(w, "on", maas.Host(machine.ID()).On, true)
				want(w, "fenced", fenced(machine), false)
			})
		})
	}
}

func TestAnAdminsOutOfServiceTaintIsLeftAlone(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		node := machine.Node()
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}}
		w.Must(w.Workload.Update(w.T.Context(), node))
		machine.Hang(fencing)
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		machine.Recover()
		want(w, "the taints are the admin's", slices.Equal(machine.Node().Spec.Taints, node.Spec.Taints), true)
	})
}

func TestFencingOutlastsAMomentWithoutTheWorkloadCluster(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		addPod(w, machine, "db-0")
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		w.Pass(2 * time.Minute)
		restartBeforeTheConnection(w)
		w.Pass(10 * time.Second)
		want(w, "fenced", fenced(machine), true)
	})
}

func TestAFenceInAnOldBackupTaintsNoRunningNode(t *testing.T) {
	for name, arrange := range map[string]func(*world.World, world.Machine){
		"while the back end is down": func(w *world.World, _ world.Machine) { w.CutOff(world.Server) },
		"whose host has a successor": giveToSuccessor,
	} {
		t.Run(name, func(t *testing.T) {
			onAnyBackend(t, 1, func(w *world.World) {
				machine := linkedWorker(w)
				w.StopManager()
				arrange(w, machine)
				world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
					m.Binding().Claim.Reboot = &infrav1.Reboot{Stage: infrav1.RebootFenced, Since: metav1.Now(), TimeoutSeconds: 600, Fencing: true}
				})
				machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, fencing)
				version := machine.Node().ResourceVersion
				w.Restart()
				w.Pass(time.Hour)
				want(w, "the Node's version", machine.Node().ResourceVersion, version)
			})
		})
	}
}
