package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func addControlPlaneTemplate(w *world.World, cluster string, edit ...func(*infrav1.HivelocityMachineSettings)) {
	w.T.Helper()
	template := &infrav1.HivelocityMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: cluster + "-control-plane"}}
	template.Spec.Template.Spec.ImageName = simhivelocity.DefaultImage
	for _, apply := range edit {
		apply(&template.Spec.Template.Spec)
	}
	w.Must(w.Kube.Create(w.T.Context(), template))
}

func withoutEndpoint(c infrav1.Cluster) { *c.Endpoint() = infrav1.APIEndpoint{} }

func TestHivelocityAClusterWithoutAnEndpointKeepsADeviceForItsControlPlaneAndWarns(t *testing.T) {
	onHivelocity(t, 4, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[1]
		retag(w, h, id, "caphv-use=allow", "caphvlabel:role=control")
		retag(w, h, h.IDs()[3], "caphv-use=allow", "caphvlabel:role=control")
		cluster := w.NewCluster("default", "test", withoutEndpoint)
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.EndpointFailedReason), "test-control-plane", "controlPlaneEndpoint.host")
		addControlPlaneTemplate(w, "test", func(s *infrav1.HivelocityMachineSettings) {
			s.DeviceSelector.MatchLabels = map[string]string{"role": "control"}
		})
		want(w, "the endpoint", cluster.AwaitProvisioned().Infra().Endpoint().String(), h.Device(id).PrimaryIP.String()+":6443")
		warning := world.Condition(cluster.Infra(), infrav1.EndpointHighlyAvailableCondition)
		want(w, "the warning's status, before there is a machine", warning.Status, metav1.ConditionFalse)
		wantText(w, warning.Message, "not highly available", "replacement", "controlPlaneEndpoint.host")
		want(w, "an event", w.HasEvent("SingleMachineEndpoint: "), true)

		// Workers come first, also after a move has left the reservations behind.
		w.StopManager()
		w.DeleteReservations()
		workers := []world.Machine{cluster.NewMachine("worker-1"), cluster.NewMachine("worker-2")}
		w.Restart()
		for _, worker := range workers {
			want(w, "a worker has the endpoint's device", worker.AwaitRunning().ID() == id, false)
		}
		first := cluster.NewMachine("cp-1").AwaitRunning()
		want(w, "the first control-plane machine's device", first.ID(), id)
		second := cluster.NewMachine("cp-2").AwaitRunning()

		// A replacement waits for that device, although another is free.
		workers[0].Delete().AwaitGone()
		first.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		removeHooks(first)
		third := cluster.NewMachine("cp-3")
		wantText(w, third.AwaitReason(infrav1.NoCapacityReason), id, "endpoint")
		want(w, "the replacement's device", third.AwaitRunning().ID(), id)

		w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
		w.Pass(time.Hour)
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.DeletingReason), "cp-3")
		startDeletingCluster(w, cluster)
		for _, machine := range []world.Machine{workers[1], second, third} {
			machine.Delete().AwaitGone()
		}
		w.Await("the cluster to go", func() bool { return cluster.Infra() == nil })
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityClustersAndMachinesThatPickFromAStaleCacheNeverShareADevice(t *testing.T) {
	onHivelocity(t, 4, func(w *world.World, h *world.Hivelocity) {
		h.Key = simhivelocity.SecondKey
		other := w.NewCluster("other", "other").AwaitProvisioned()
		h.Key = simhivelocity.APIKey
		w.SetCacheLag(20 * time.Second)
		var clusters []world.Cluster
		for i := range 3 {
			addControlPlaneTemplate(w, fmt.Sprint("c", i))
			clusters = append(clusters, w.NewCluster("default", fmt.Sprint("c", i), withoutEndpoint))
		}
		ids := []string{other.NewMachine("worker").AwaitRunning().ID()}
		for i, cluster := range clusters {
			id := cluster.AwaitProvisioned().NewMachine(fmt.Sprint("cp-", i)).AwaitRunning().ID()
			want(w, "the endpoint", cluster.Infra().Endpoint().Host, h.Device(id).PrimaryIP.String())
			ids = append(ids, id)
		}
		want(w, "devices", fmt.Sprint(slices.Sorted(slices.Values(ids))), fmt.Sprint(h.IDs()))
	})
}

func TestHivelocityAReservationKeepsTwoManagersOffOneDevice(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		cluster, id := w.ReadyCluster(), h.IDs()[0]
		w.InjectAt(1, func(write world.Write) bool { return write.What == "create NodeyardReservation hivelocity-"+id }, world.Fault{Before: func() {
			w.Must(w.Kube.Create(w.T.Context(), &infrav1.NodeyardReservation{
				ObjectMeta: metav1.ObjectMeta{Name: "hivelocity-" + id},
				Spec:       infrav1.NodeyardReservationSpec{ID: id, HolderKind: "HivelocityMachine", Holder: "else/where", Mark: "theirs"},
			}))
		}})
		machine := cluster.NewMachine("worker").AwaitRunning()
		wantInstances(w, otherID(w, id))
		want(w, "claims made", strings.Count(fmt.Sprint(w.Events()), "Claimed: "), 2)
		w.DeleteReservations()
		w.Pass(time.Second)
		w.Restart()
		w.Await("the reservation to be made again", func() bool { return slices.Equal(w.HeldAddresses(), []string{machine.ID()}) })
	})
}

func TestHivelocityAClusterGivesItsDeviceBackWhenTheUserBringsAnEndpoint(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		addControlPlaneTemplate(w, "test")
		cluster := w.ReadyCluster(withoutEndpoint)
		worker := cluster.NewMachine("worker")
		worker.AwaitReason(infrav1.NoCapacityReason)
		cluster.EditCluster(func(c *clusterv1.Cluster) { c.Spec.ControlPlaneEndpoint.Host = "api.example.test" })
		clusterCondition(w, cluster, infrav1.EndpointHighlyAvailableCondition, "")
		want(w, "the device", worker.AwaitRunning().ID(), h.IDs()[0])
	})
}

func TestHivelocityNoOtherDeviceStartsAControlPlaneWhoseEndpointIsStuck(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
		addControlPlaneTemplate(w, "test")
		cluster := w.ReadyCluster(withoutEndpoint)
		first := cluster.NewMachine("cp-1")
		awaitFailed(w, first)
		first.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		w.Annotate(first.Infra(), infrav1.AbandonAnnotation, "true")
		first.AwaitGone()
		second := cluster.NewMachine("cp-2")
		w.Pass(time.Hour)
		wantText(w, second.AwaitReason(infrav1.NoCapacityReason), id, "quarantined")
		wantInstances(w, id)
	})
}

func TestHivelocityTheHandOverOfTheEndpointSurvivesEveryFault(t *testing.T) {
	t.Parallel()
	atEachWrite(t, map[string]func(int) world.Rig{simhivelocity.Name: world.Rigs[simhivelocity.Name]}, func(w *world.World, _ func() bool) {
		addControlPlaneTemplate(w, "test")
		cluster := w.ReadyCluster(withoutEndpoint)
		machine := cluster.NewMachine("cp")
		w.Await("the mark", func() bool { return len(w.Instances()) > 0 })
		want(w, "the endpoint", cluster.Infra().Endpoint().Host, w.Rig.(*world.Hivelocity).Device(machine.ID()).PrimaryIP.String())
		want(w, "what is reserved", fmt.Sprint(w.HeldAddresses()), fmt.Sprint([]string{machine.ID(), machine.ID()}))
		machine.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityAnEndpointWhoseDeviceChangedItsAddressSaysSo(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{ReloadChangesAddress: true}, func(w *world.World, h *world.Hivelocity) {
		addControlPlaneTemplate(w, "test")
		cluster := w.ReadyCluster(withoutEndpoint)
		machine := cluster.NewMachine("cp").AwaitRunning()
		w.Pass(time.Hour)
		wantText(w, clusterCondition(w, cluster, infrav1.EndpointReadyCondition, infrav1.EndpointFailedReason), h.Device(machine.ID()).PrimaryIP.String())
	})
}

func TestHivelocityAClusterThatLostItsEndpointInstanceLeaksNoReservation(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{}, func(w *world.World, _ *world.Hivelocity) {
		addControlPlaneTemplate(w, "test")
		cluster := w.ReadyCluster(withoutEndpoint)
		world.Edit(w, cluster.Infra(), func(c infrav1.Cluster) { c.Binding().Claim = nil })
		machine := cluster.NewMachine("cp")
		w.Pass(time.Hour)
		want(w, machine.Ready().Message, machine.Ready().Reason, infrav1.ReadyReason)
		startDeletingCluster(w, cluster)
		machine.Delete().AwaitGone()
		cluster.Delete()
		want(w, "reservations", fmt.Sprint(w.HeldAddresses()), "[]")
	})
}
