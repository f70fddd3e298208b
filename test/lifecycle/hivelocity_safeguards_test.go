package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// Machines keep these for years, so their names must not change.
const (
	preDrainHook     = "pre-drain.delete.hook.machine.cluster.x-k8s.io/nodeyard-endpoint"
	preTerminateHook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/nodeyard-endpoint"
	bothHooks        = preDrainHook + " " + preTerminateHook
)

func hooksOf(w *world.World, m world.Machine) string {
	w.T.Helper()
	var (
		owner clusterv1.Machine
		hooks []string
	)
	w.Must(w.Kube.Get(w.T.Context(), m.Key, &owner))
	for key := range owner.Annotations {
		if strings.Contains(key, ".delete.hook.") {
			hooks = append(hooks, key)
		}
	}
	slices.Sort(hooks)
	return strings.Join(hooks, " ")
}

func removeHooks(m world.Machine) {
	m.EditOwner(func(owner *clusterv1.Machine) { owner.Annotations = nil })
}

// startDeletingMachine and startDeletingCluster leave the object as it is while Cluster API works on its deletion.
func startDeletingMachine(w *world.World, m world.Machine) {
	w.T.Helper()
	m.EditOwner(func(owner *clusterv1.Machine) { owner.Finalizers = []string{clusterv1.MachineFinalizer} })
	w.Must(w.Kube.Delete(w.T.Context(), &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}}))
}

func startDeletingCluster(w *world.World, c world.Cluster) {
	w.T.Helper()
	c.EditCluster(func(cluster *clusterv1.Cluster) { cluster.Finalizers = []string{clusterv1.ClusterFinalizer} })
	w.Must(w.Kube.Delete(w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: c.Key.Namespace, Name: c.Key.Name}}))
}

// deviceAsEndpoint returns a cluster without an endpoint of the user's, and the machine that is its endpoint.
func deviceAsEndpoint(w *world.World) (world.Cluster, world.Machine) {
	w.T.Helper()
	addControlPlaneTemplate(w, "test")
	cluster := w.ReadyCluster(withoutEndpoint)
	machine := cluster.NewMachine("cp-1").AwaitRunning()
	w.Pass(time.Minute)
	return cluster, machine
}

func TestHivelocityTheEndpointsMachineIsHeldBeforeItsDrainUntilItsClusterGoes(t *testing.T) {
	onHivelocity(t, 3, func(w *world.World, h *world.Hivelocity) {
		cluster, first := deviceAsEndpoint(w)
		second, worker := cluster.NewMachine("cp-2").AwaitRunning(), cluster.NewMachine("worker").AwaitRunning()
		w.Pass(time.Minute)
		want(w, "its hooks", hooksOf(w, first), bothHooks)
		want(w, "the others' hooks", hooksOf(w, second)+hooksOf(w, worker), "")

		startDeletingMachine(w, first)
		w.WipeStatus()
		w.Restart()
		w.Pass(time.Hour)
		wantText(w, first.AwaitReason(infrav1.DeletionBlockedReason), h.Device(first.ID()).PrimaryIP.String(), "delete the Cluster", preDrainHook+"-", preTerminateHook+"-")
		want(w, "its hooks, later", hooksOf(w, first), bothHooks)

		// Letting go needs neither the back end nor the workload cluster.
		w.SetSecret(cluster.Key, map[string]string{})
		w.SetWorkloadDown(true)
		startDeletingCluster(w, cluster)
		w.Await("the hooks to go", func() bool { return hooksOf(w, first) == "" })
	})
}

func TestHivelocityTheEndpointsDeviceIsNotWipedByDeletingItsHivelocityMachine(t *testing.T) {
	for name, wayOut := range map[string]func(*world.World, world.Cluster, world.Machine){
		"the cluster is deleted": func(w *world.World, c world.Cluster, _ world.Machine) { startDeletingCluster(w, c) },
		"the hooks are removed":  func(_ *world.World, _ world.Cluster, m world.Machine) { removeHooks(m) },
		"the endpoint is moved": func(_ *world.World, c world.Cluster, _ world.Machine) {
			c.EditCluster(func(c *clusterv1.Cluster) { c.Spec.ControlPlaneEndpoint.Host = "api.example.test" })
		},
		"it is abandoned": func(w *world.World, _ world.Cluster, m world.Machine) {
			w.Annotate(m.Infra(), infrav1.AbandonAnnotation, "true")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
				cluster, machine := deviceAsEndpoint(w)
				id := machine.ID()
				wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "endpoint")
				w.Pass(time.Hour)
				want(w, "reloads", h.Reloads(id), 1)
				want(w, "power", h.Device(id).Power, simhivelocity.On)
				wayOut(w, cluster, machine)
				machine.AwaitGone()
				want(w, "hooks", hooksOf(w, machine), "")
			})
		})
	}
}

func TestHivelocityHooksThatAUserRemovesFromADeletingMachineStayAway(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, _ *world.Hivelocity) {
		_, machine := deviceAsEndpoint(w)
		removeHooks(machine)
		w.Await("the hooks to come back", func() bool { return hooksOf(w, machine) == bothHooks })
		startDeletingMachine(w, machine)
		machine.AwaitReason(infrav1.DeletionBlockedReason)
		removeHooks(machine)
		w.Pass(time.Hour)
		want(w, "hooks", hooksOf(w, machine), "")
		machine.Delete().AwaitGone()
	})
}

// The old provider wrote the device's address into the spec, and made no claim.
func TestHivelocityAnAdoptedMachineThatIsTheEndpointIsHeldToo(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		providerID := h.RunUnmarked(id)
		w.Pass(time.Minute)
		addNode(w, "theirs", providerID)
		machine := w.ReadyCluster(withEndpoint(h.Device(id).PrimaryIP.String())).NewMachine("cp", boundTo(providerID, id)).AwaitRunning()
		w.Pass(time.Minute)
		want(w, "its hooks", hooksOf(w, machine), bothHooks)
	})
}

func TestHivelocityAFirstMachineThatNeverJoinedCanBeReplaced(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, _ *world.Hivelocity) {
		w.SetNodesJoin(false)
		cluster, machine := deviceAsEndpoint(w)
		want(w, "hooks", hooksOf(w, machine), "")
		machine.Delete().AwaitGone()
		cluster.NewMachine("cp-2").AwaitRunning()
	})
}

func TestHivelocityAControlPlaneDeviceThatCannotBeWipedBlocksTheDeletion(t *testing.T) {
	for name, fault := range map[string]simhivelocity.Faults{
		"the reload never ends": {HangWipe: true}, "the reload fails": {FailWipe: "no disk"}, "it stays on": {IgnoreShutdown: true}, "only support can reload it": {NullStatus: true},
	} {
		t.Run(name, func(t *testing.T) {
			onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("cp").AwaitRunning()
				id := machine.ID()
				h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults = fault })
				machine.Delete()
				w.Pass(3 * time.Hour)
				want(w, "the machine is gone", machine.Infra() == nil, false)
				w.WipeStatus()
				w.Restart()
				wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), id, "keys", "caphv-permanent-error", infrav1.AbandonAnnotation)

				// The remedy: support mends and reloads the device, and the user removes the tag.
				h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults = simhivelocity.Faults{} })
				h.ReloadByHand(id)
				retag(w, h, id, slices.DeleteFunc(h.Device(id).Tags, func(tag string) bool { return strings.HasPrefix(tag, "caphv-permanent-error=") })...)
				machine.AwaitGone()
				wantNothingLeft(w, cluster)
			})
		})
	}
}

func TestHivelocityAnAbandonedDeviceThatCannotBeWipedIsListedAsAnOrphan(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		h.EditDevice(machine.ID(), func(d *simhivelocity.Device) { d.Faults.FailWipe = "no disk" })
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
		machine.AwaitGone()
		want(w, "orphans", len(findOrphans(w).of(orphans.Instance)), 1)
	})
}

func TestHivelocityAControlPlaneDeviceThatLostItsMarkBlocksTheDeletionUntilItIsReloaded(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		id := machine.ID()
		retag(w, h, id, "mine")
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), id, "keys", "reload it")
		want(w, "reloads", h.Reloads(id), 1)
		h.ReloadByHand(id)
		machine.AwaitGone()
	})
}

func TestHivelocityAUsersQuarantineTagLetsAControlPlaneMachineGoUnwiped(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitRunning()
		id := machine.ID()
		retag(w, h, id, append(h.Device(id).Tags, "caphv-permanent-error=look-into-this")...)
		machine.Delete().AwaitGone()
		wantQuarantined(w, h, id)
		want(w, "a warning", w.HasEvent("may still hold the cluster's keys"), true)
	})
}

func TestHivelocityAHeldMachineGetsItsPowerBack(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, _ *world.Hivelocity) {
		_, machine := deviceAsEndpoint(w)
		machine.AwaitLinked().Hang(fencing)
		w.Await("the power cut", func() bool { return rebootOf(machine).Stage == infrav1.RebootPoweringOff })
		startDeletingMachine(w, machine)
		w.Pass(6 * time.Hour)
		want(w, "the device", held(w, machine.ID()).State, "ON")
		machine.AwaitReason(infrav1.DeletionBlockedReason)
	})
}

func TestHivelocityTheEndpointsMachineIsNotHandedBack(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, _ *world.Hivelocity) {
		_, machine := deviceAsEndpoint(w)
		machine.AwaitLinked().Hang(infrav1.RemediationStrategy{})
		wantText(w, machine.AwaitRemediating(infrav1.NotReplaceableReason), "control-plane endpoint")
		want(w, "handed back", machine.HandedBack(), false)
	})
}
