package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestTheOnlyCandidateIsTriedAgainAfterAFailure(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		w.Rig.FailNext(1, "once")
		machine := cluster.NewMachine("worker")
		w.Await("the failure", func() bool { return w.HasEvent("once") })
		w.Rig.FailNext(0, "")
		machine.AwaitRunning()
		want(w, "attempts used", attemptsUsed(machine), 1)
		wantInstances(w, machine.ID())
	}, machinesCompete)
}

func TestTheOnlyCandidateIsNotTriedForEver(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		w.Rig.FailNext(10, "no disk in it")
		machine := cluster.NewMachine("worker")
		w.Await("the machine to fail", func() bool { return machine.Infra().SharedStatus().Phase == infrav1.MachineFailed })
		w.Pass(time.Hour)
		want(w, "attempts used", attemptsUsed(machine), 3)
		wantInstances(w)
	}, machinesCompete)
}

func TestProxmoxAPinnedVMIDIsTriedAgainAfterAFailedStart(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		p.FailNext(1, "start failed: QEMU exited with code 1")
		machine := cluster.NewMachine("worker", vmWith(func(s *vmSettings) { s.VirtualMachineID = 5835 }))
		w.Await("the machine to run, or to give up", func() bool {
			return machine.Infra().Binding().ProviderID != "" || strings.Contains(machine.Ready().Message, "is in use: remove")
		})
		want(w, "the VMID of a machine that says "+machine.Ready().Message, machine.ID(), "5835")
		want(w, "attempts used", attemptsUsed(machine), 1)
	})
}

// Its message advises abandoning the machine, which nobody should do on the strength of an outage that is over.
func TestADeletionIsNotShownAsBlockedOnceTheBackEndAnswersAgain(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		w.Options.Accounts.Concurrency = 1
		w.Restart()
		cluster := w.ReadyCluster()
		machines := []world.Machine{cluster.NewMachine("a").AwaitRunning(), cluster.NewMachine("b").AwaitRunning()}
		// One machine's call is lost, and then the other takes the only turn.
		fault := world.Fault{Drop: true}
		w.Inject(func(write world.Write) (next world.Fault) {
			if write.Backend {
				next, fault = fault, world.Fault{LateReply: 5 * time.Second}
			}
			return next
		})
		machines[0].Delete()
		machines[1].Delete()
		w.Await("both deletions", func() bool {
			for _, machine := range machines {
				infra := machine.Infra()
				if infra != nil && machine.Ready().Reason == infra.KnownReason(infrav1.DeletionBlockedReason) && conditions.IsTrue(infra, infrav1.BackendAvailableCondition) {
					w.T.Fatalf("the back end is available, and %s says: %s", infra.GetName(), machine.Ready().Message)
				}
			}
			return machines[0].Infra() == nil && machines[1].Infra() == nil
		})
	}, machinesAreReal)
}
