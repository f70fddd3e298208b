package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	"github.com/nodeyard/nodeyard/test/support/world"
)

type hollowSettings = infrav1.KubemarkMachineSettings

// onKubemark runs a test with each runtime.
func onKubemark(t *testing.T, test func(*world.World, *world.Kubemark), premises ...premise) {
	t.Helper()
	onEachBackend(t, 0, func(w *world.World) { test(w, w.Rig.(*world.Kubemark)) }, append(premises, func(r world.Rig) bool { return r.Backend().Name == "kubemark" })...)
}

func inPods(r world.Rig) bool    { return !r.Traits().Instant }
func inProcess(r world.Rig) bool { return r.Traits().Instant }

func hollow(edit func(*hollowSettings)) func(infrav1.Machine) {
	return func(m infrav1.Machine) { edit(&m.(*infrav1.KubemarkMachine).Spec.KubemarkMachineSettings) }
}

func nodeNamed(w *world.World, name string) *corev1.Node {
	w.T.Helper()
	node := &corev1.Node{}
	w.Must(w.Workload.Get(w.T.Context(), client.ObjectKey{Name: name}, node))
	return node
}

func joined(w *world.World, m world.Machine) world.Machine {
	w.T.Helper()
	machineCondition(w, m, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
	return m
}

func shaped(s *hollowSettings) {
	s.NumCores, s.MemoryCapacity = 8, new(resource.MustParse("16Gi"))
	s.KubemarkOptions = infrav1.KubemarkOptions{
		ExtendedResources:  map[corev1.ResourceName]resource.Quantity{"example.com/gpu": resource.MustParse("2")},
		NodeLabels:         map[string]string{"pool": "b", "node.kubernetes.io/instance-type": "a"},
		RegisterWithTaints: []corev1.Taint{{Key: "hollow", Value: "yes", Effect: corev1.TaintEffectNoSchedule}, {Key: "bare", Effect: corev1.TaintEffectNoExecute}},
	}
}

func TestKubemarkAPodMountsNothingFromItsHostAndGetsTheNodesShape(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		machine := joined(w, w.ReadyCluster().NewMachine("worker", hollow(shaped)))
		pod := k.Pod(machine)
		want(w, "the arguments", strings.Join(pod.Spec.Containers[0].Args, " "), "--morph=kubelet --name=worker --kubeconfig=/kubeconfig/kubeconfig --use-host-image-service=false "+
			"--extended-resources=cpu=8,example.com/gpu=2,memory=16Gi --node-labels=node.kubernetes.io/instance-type=a,pool=b --register-with-taints=hollow=yes:NoSchedule,bare:NoExecute")
		want(w, "the image", pod.Spec.Containers[0].Image, w.KubemarkOptions().Repository+":v1.34.3")
		for _, volume := range pod.Spec.Volumes {
			want(w, "volume "+volume.Name+" is the host's", volume.HostPath != nil, false)
		}
		want(w, "a service account's token", *pod.Spec.AutomountServiceAccountToken, false)
		want(w, "the admin's token in the node's kubeconfig", strings.Contains(string(k.Identity(machine).Data["kubeconfig"]), "the-admins"), false)
		want(w, "the address", machine.Infra().SharedStatus().Addresses[1].Address, pod.Status.PodIP)
		want(w, "the provider ID", machine.Infra().Binding().ProviderID, "kubemark://worker")
		machineCondition(w, machine, infrav1.MachineCreationCondition, infrav1.MachineCreationSucceededReason)
	}, inPods)
}

func TestKubemarkANodeInProcessGetsItsShapeAndResumesAfterARestart(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		machine := joined(w, w.ReadyCluster().NewMachine("worker", hollow(shaped)))
		node := nodeNamed(w, "worker")
		capacity := node.Status.Capacity
		want(w, "the capacity", fmt.Sprint(capacity.Cpu(), capacity.Memory(), capacity.Pods(), capacity.Name("example.com/gpu", "")), "8 16Gi 110 2")
		want(w, "a label and the taints", fmt.Sprint(node.Labels["pool"], len(node.Spec.Taints)), "b2")
		want(w, "the identity's owner, which a move follows", k.Identity(machine).OwnerReferences[0].Name, "worker")

		w.StopManager()
		w.Pass(time.Minute)
		want(w, "nodes without a manager", len(w.NodesInProcess()), 0)
		writes := len(w.Writes())
		w.Restart()
		w.Pass(time.Second)
		want(w, "nodes after the restart", fmt.Sprint(w.NodesInProcess()), "[worker]")
		want(w, "writes", len(w.Writes())-writes, 0)
	}, inProcess)
}

func TestKubemarkANodeInProcessStopsWhenItsMachineIsMovedOrItsIdentityIsGone(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		cluster := w.ReadyCluster()
		moved, robbed, kept := joined(w, cluster.NewMachine("moved")), joined(w, cluster.NewMachine("robbed")), joined(w, cluster.NewMachine("kept"))
		w.Annotate(moved.Infra(), clusterctlv1.DeleteForMoveAnnotation, "")
		k.ReleaseAsAdmin(robbed.ID())
		robbed.AwaitReason(infrav1.MachineNotFoundReason)
		w.Pass(2 * time.Minute)
		want(w, "nodes", fmt.Sprint(w.NodesInProcess()), "[kept]")

		robbed.Delete().AwaitGone()
		w.Annotate(kept.Infra(), clusterctlv1.DeleteForMoveAnnotation, "")
		w.Pass(2 * time.Minute)
		want(w, "nodes once the account has no machine", len(w.NodesInProcess()), 0)
	}, inProcess)
}

func TestKubemarkAMachineFollowsItsPod(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		waiting := func(state *corev1.ContainerStateWaiting) { k.Edit(func(c *simkubemark.Cluster) { c.Waiting = state }) }
		waiting(&corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "no such tag"})
		machine := w.ReadyCluster().NewMachine("worker")
		wantText(w, machineCondition(w, machine, infrav1.MachineCreationCondition, infrav1.MachineCreationFailedReason), "ImagePullBackOff", "no such tag")
		want(w, "the provider ID", machine.Infra().Binding().ProviderID, "")
		waiting(nil)
		id := machine.AwaitRunning().ID()

		k.Edit(func(c *simkubemark.Cluster) {
			c.Pods[id].Status.Conditions = nil
			c.Pods[id].Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}}
		})
		wantText(w, machine.AwaitReason(infrav1.MachineNotRunningReason), "CrashLoopBackOff")

		for _, end := range []func(*simkubemark.Cluster){
			func(c *simkubemark.Cluster) { delete(c.Pods, id) },
			func(c *simkubemark.Cluster) {
				c.Pods[id].Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted"}
			},
		} {
			before := k.Pod(machine).UID
			k.Edit(end)
			w.Await("a new Pod", func() bool { return k.Pod(machine) != nil && k.Pod(machine).UID != before })
			want(w, "Ready while it starts", machine.Ready().Status, metav1.ConditionFalse)
			want(w, "the instance", machine.AwaitRunning().ID(), id)
		}
		machineCondition(w, machine, infrav1.MachineCreationCondition, infrav1.MachineCreationSucceededReason)
	}, inPods)
}

func TestKubemarkANodeTurnsUnhealthyForGoodOrByTurnsAndARestartChangesNeither(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		minutes := func(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Minute} }
		cluster := w.ReadyCluster()
		once := cluster.NewMachine("once", hollow(func(s *hollowSettings) {
			s.TurnUnhealthyAfter, s.TurnUnhealthyPeriodically, s.HealthyDuration, s.UnhealthyDuration = true, true, minutes(4), minutes(2)
		}))
		turns := cluster.NewMachine("turns", hollow(func(s *hollowSettings) {
			s.TurnUnhealthyPeriodically, s.HealthyDuration, s.UnhealthyDuration = true, minutes(4), minutes(2)
		}))
		joined(w, once)
		joined(w, turns)
		w.Pass(time.Until(nodeNamed(w, "turns").CreationTimestamp.Add(50 * time.Second)))
		history := map[string]string{}
		for minute := range 14 {
			for _, name := range []string{"once", "turns"} {
				history[name] += map[bool]string{true: "+", false: "-"}[util.IsNodeReady(nodeNamed(w, name))]
			}
			if minute%5 == 4 {
				w.WipeStatus()
				w.Restart()
			}
			w.Pass(time.Minute)
		}
		want(w, "each minute of the first", history["once"], "++++----------")
		want(w, "each minute of the second", history["turns"], "++++--++++--++")
		want(w, "the first's reason", once.Ready().Reason, infrav1.MachinePoweredOffReason)
		once.Delete().AwaitGone()
		turns.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestKubemarkDeletionWaitsForItsDelayThroughARestart(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		machine := joined(w, w.ReadyCluster().NewMachine("worker", hollow(func(s *hollowSettings) { s.DeletionTimeout = &metav1.Duration{Duration: 10 * time.Minute} })))
		check, start := untouched(w), time.Now()
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletingReason), "deletionTimeout")
		w.Pass(6 * time.Minute)
		w.Restart()
		w.Pass(3 * time.Minute)
		check()
		machine.AwaitGone()
		want(w, "the delay", time.Since(start).Round(time.Minute), 10*time.Minute)
	})
}

func TestKubemarkACertificateIsRenewedBeforeItExpires(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		machine := joined(w, w.ReadyCluster().NewMachine("worker"))
		before := string(k.Identity(machine).Data["cert.pem"])
		w.StopManager()
		w.Pass(275*24*time.Hour - time.Hour)
		w.Restart()
		w.Pass(50 * time.Minute)
		want(w, "renewed too soon", string(k.Identity(machine).Data["cert.pem"]) != before, false)
		w.Pass(20 * time.Minute)
		want(w, "renewed", string(k.Identity(machine).Data["cert.pem"]) != before, true)
		want(w, "renewals", w.CallsLike("PUT secrets"), 1)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		want(w, "it runs in the manager", len(w.NodesInProcess()) == 1, inProcess(k))
	})
}

func TestKubemarkMachinesOfOneNameShareABackingNamespace(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		first, second := w.ReadyCluster().NewMachine("worker").AwaitRunning(), w.NewCluster("other", "other").AwaitProvisioned().NewMachine("worker").AwaitRunning()
		wantInstances(w, first.ID(), second.ID())
		first.Delete().AwaitGone()
		wantInstances(w, second.ID())
	}, inPods)
}

func TestKubemarkAPodThatDoesNotEndBlocksTheDeletionAndSaysSo(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		k.Edit(func(c *simkubemark.Cluster) { c.Unreachable = true })
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), machine.ID(), "--force")
		k.Edit(func(c *simkubemark.Cluster) { c.Unreachable = false })
		machine.AwaitGone()
		wantInstances(w)
	}, inPods)
}

func TestKubemarkANodeStartsAlthoughItsCertificateCannotBeRenewedYet(t *testing.T) {
	t.Parallel()
	world.Run(t, world.NewKubemark(infrav1.KubemarkInProcess), func(w *world.World) {
		cluster := w.ReadyCluster()
		machine := joined(w, cluster.NewMachine("worker"))
		w.StopManager()
		world.Edit(w, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "test-ca"}}, func(s *corev1.Secret) { delete(s.Data, "tls.key") })
		w.Pass(280 * 24 * time.Hour)
		w.Restart()
		w.Pass(10 * time.Minute)
		want(w, machine.Ready().Message, fmt.Sprint(w.NodesInProcess()), "[worker]")
	})
}
