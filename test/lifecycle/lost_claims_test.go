package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// loseClaim does what restoring a backup from before the pick does, and returns what it took.
func loseClaim(w *world.World, machine world.Machine) infrav1.MachineBinding {
	w.T.Helper()
	w.Pass(w.SettleTime())
	binding := *machine.Infra().Binding()
	world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().Claim, m.Binding().ProviderID = nil, "" })
	w.DeleteReservations()
	return binding
}

func TestASightingOfALostClaimHoldsUpADeletionWhateverBecomesOfTheStatus(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		id := loseClaim(w, machine).Claim.ID
		machine.AwaitReason(infrav1.ClaimLostReason)
		restore := w.CutOff(world.Server)
		machine.AwaitReason(infrav1.BackendUnreachableReason)
		w.WipeStatus()
		w.Restart()
		machine.Delete()
		w.Pass(time.Hour)
		if machine.Infra() == nil {
			w.T.Fatal("the machine has gone")
		}
		machine.AwaitReason(infrav1.DeletionBlockedReason)

		restore()
		w.Pass(time.Hour)
		wantText(w, machine.AwaitReason(infrav1.DeletionBlockedReason), id)
		w.Rig.ReleaseAsAdmin(id)
		machine.AwaitGone()
	}, machinesAreReal)
}

func TestAProviderIDOnTheMachineIsASignOfALostClaim(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitLinked()
		w.Pass(w.SettleTime())
		w.CutOff(world.Server)
		w.Restart()
		loseClaim(w, machine)
		machine.Delete()
		w.Pass(time.Hour)
		want(w, "the machine remains", machine.Infra() != nil, true)
	}, machinesAreReal)
}

func TestASightingEndsWithTheRestoredClaim(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		binding := loseClaim(w, machine)
		machine.AwaitReason(infrav1.ClaimLostReason)
		wantText(w, machine.Infra().GetAnnotations()[infrav1.LostClaimAnnotation], binding.Claim.ID)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { *m.Binding() = binding })
		want(w, "annotations", len(machine.AwaitRunning().Infra().GetAnnotations()), 0)
		machine.Delete().AwaitGone()
	}, machinesAreReal)
}

// That is the limit: nothing in the management cluster tells this machine from one that never had credentials.
func TestTheWitnessSeesTheLeakOfAnInstanceThatNothingPointedTo(t *testing.T) {
	t.Parallel()
	violations := world.Try(t, world.NewMaas(1), func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.CutOff(world.Server)
		w.Restart()
		loseClaim(w, machine)
		machine.Delete().AwaitGone()
	})
	if len(violations) != 1 || !strings.Contains(violations[0], "default/worker is gone, was not abandoned") {
		t.Errorf("the violations are %q", violations)
	}
}

func TestARestartOfTheManagerWritesNothing(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("cp").AwaitLinked()
		w.Pass(w.SettleTime())
		writes := len(w.Writes())
		// A new manager takes a moment to connect to the workload cluster.
		w.StopManager()
		w.SetWorkloadDown(true)
		w.Restart()
		w.Pass(20 * time.Second)
		w.SetWorkloadDown(false)
		w.Pass(time.Hour)
		if since := w.Writes()[writes:]; len(since) > 0 {
			w.T.Errorf("it wrote %v", since)
		}

		w.SetWorkloadDown(true)
		machineCondition(w, machine, infrav1.NodeJoinedCondition, infrav1.WorkloadClusterUnreachableReason)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
	}, machinesAreReal)
}
