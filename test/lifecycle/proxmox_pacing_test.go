package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func withRealDelays(p *world.Proxmox) { p.Site.Delays = pve.NewSite(1).Delays }

func awaitAllRunning(machines []world.Machine) []world.Machine {
	for _, machine := range machines {
		machine.AwaitRunning()
	}
	return machines
}

func wantWithin(w *world.World, what string, start time.Time, limit time.Duration) {
	w.T.Helper()
	if took := time.Since(start); took > limit {
		w.T.Errorf("%s took %s, want at most %s", what, took, limit)
	}
}

func TestProxmoxACrowdOfShortTasksDoesNotWaitForSlowLooks(t *testing.T) {
	const machines = 40
	onProxmox(t, withRealDelays, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster, start := w.ReadyCluster(), time.Now()
		all := awaitAllRunning(newMachines(cluster, "worker", machines, vmWith(func(s *vmSettings) { s.Full = new(false) })))
		wantWithin(w, "making linked clones", start, 20*time.Second+machines*time.Second)

		start = time.Now()
		for _, machine := range all {
			machine.Delete()
		}
		for _, machine := range all {
			machine.AwaitGone()
		}
		wantWithin(w, "destroying them", start, machines*2500*time.Millisecond)
	})
}

func TestProxmoxVMsOnAHostThatDiesDoNotHoldUpTheQueue(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays = pve.Delays{Free: 2 * time.Second} }, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		healthy := awaitAllRunning(newMachines(cluster, "healthy", 10, onHosts("pve1")))
		stranded := awaitAllRunning(newMachines(cluster, "stranded", 10, onHosts("pve3")))
		for _, machine := range stranded {
			machine.Delete()
		}
		// The first is gone, and the others queue.
		w.Await("the second VM's disks to be freed", func() bool { return w.CallsLike("POST qemu/config") == 2 })
		p.SetHostDown("pve3", true)
		for _, machine := range healthy {
			machine.Delete()
		}
		start := time.Now()
		for _, machine := range healthy {
			machine.AwaitGone()
		}
		wantWithin(w, "destroying the others", start, 2*time.Minute)
	})
}

func TestProxmoxATaskThatEndsJustInTimeIsNotOverdue(t *testing.T) {
	const timeout = 10 * time.Minute
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays = pve.Delays{Copy: timeout - time.Second} }, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitTask(w, machine, "clone")
		w.Pass(timeout - 5*time.Second)
		// Each change wakes the machine between two looks.
		for i := range 20 {
			w.Annotate(machine.Infra(), "example.com/touched", fmt.Sprint(i))
			w.Pass(500 * time.Millisecond)
		}
		machine.AwaitRunning()
		want(w, "clones", w.CallsLike("clone"), 1)
	})
}

func TestProxmoxAVMThatIsDestroyedRightAfterItsStartIsMadeAgain(t *testing.T) {
	onProxmox(t, withRealDelays, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitTask(w, machine, "start")
		runs := func() bool {
			return slices.ContainsFunc(p.Held(), func(i sim.Instance) bool { return i.State == "running" })
		}
		for i := 0; i < 1000 && !runs(); i++ {
			w.Pass(10 * time.Millisecond)
		}
		want(w, "the provider ID, before the next look", machine.Infra().Binding().ProviderID, "")
		p.ReleaseAsAdmin(machine.ID())
		w.Pass(10 * time.Minute)
		want(w, "the phase", machine.Infra().SharedStatus().Phase, infrav1.MachineRunning)
		want(w, "clones", w.CallsLike("clone"), 2)
	})
}
