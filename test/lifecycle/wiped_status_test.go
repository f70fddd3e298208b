package lifecycle_test

import (
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestAWipedStatusNeverHandsBackAMachineWhoseClaimIsLost(t *testing.T) {
	onAnyBackend(t, 2, func(w *world.World) {
		machine := linkedWorker(w)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) {
			m.Bind("", "")
			m.Binding().Claim = nil
		})
		machine.AwaitReason(infrav1.ClaimLostReason)
		machine.EditOwnerStatus(func(owner *clusterv1.Machine) { owner.Status.NodeRef.Name = "" })
		machine.FailHealthCheck(clusterv1.MachineHealthCheckNodeStartupTimeoutReason, byDefault)
		machine.AwaitRemediating(infrav1.NotReplaceableReason)
		wipeUnseen(w)
		w.Pass(10 * time.Minute)
		want(w, "handed back", machine.HandedBack(), false)
	})
}

// wipeUnseen wipes the status while the machines' controller, which goes by the cache, cannot know.
func wipeUnseen(w *world.World) {
	w.SetCacheLag(2 * time.Minute)
	w.WipeStatus()
	w.Restart()
	w.Pass(3 * time.Minute)
	w.SetCacheLag(world.CacheLag)
}

func TestAWipedStatusNeverHandsBackAMachineWhoseNodeMayBeItsSuccessors(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		giveToSuccessor(w, machine)
		machine.AwaitReason(infrav1.MachineLostReason)
		w.CutOff(world.Server)
		w.StopManager()
		w.WipeStatus()
		w.Restart()
		fillDisk(w, machine)
		machine.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, infrav1.RemediationStrategy{RetryLimit: new(int32(0))})
		w.Pass(time.Hour)
		want(w, "handed back", machine.HandedBack(), false)
	})
}

func TestAWipedStatusLiftsNoFence(t *testing.T) {
	onAnyBackend(t, 1, func(w *world.World) {
		machine := linkedWorker(w)
		addPod(w, machine, "db-0")
		machine.Hang(fencing)
		w.Await("the taint", func() bool { return fenced(machine) })
		version := machine.Node().ResourceVersion
		wipeUnseen(w)
		want(w, "the Node's version", machine.Node().ResourceVersion, version)
	})
}

func TestAWipedStatusGivesNoKubeletAnotherMachinesAddress(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster(func(c infrav1.Cluster) {
			spec := &c.(*infrav1.ProxmoxCluster).Spec
			spec.IPv4Config, spec.ControlPlaneEndpoint = nil, infrav1.APIEndpoint{Host: "198.18.64.2", Port: 6443}
		})
		annotateCluster(cluster, infrav1.KubeletAddressRangesAnnotation, "198.18.0.0/15")
		machine, other := cluster.NewMachine("a").AwaitLinked(), cluster.NewMachine("b").AwaitLinked()
		w.Await("the agents' answers", func() bool { return len(ipsOf(machine)) > 0 && len(ipsOf(other)) > 0 })
		theirs := ipsOf(other)

		// The pause keeps its status empty.
		w.Annotate(other.Infra(), clusterv1.PausedAnnotation, "")
		w.Pass(time.Second)
		w.WipeStatus()
		w.Await("the first's addresses", func() bool { return len(ipsOf(machine)) > 0 })
		stolen, own := requestCertificate(w, "a", theirs...), requestCertificate(w, "a", ipsOf(machine)...)
		wantText(w, stolen.state(), "Machine b")

		world.Edit(w, other.Infra(), func(m infrav1.Machine) { m.SetAnnotations(nil) })
		w.Pass(5 * time.Minute)
		wantText(w, stolen.state(), "belongs to another machine")
		want(w, "its own address", own.state(), "Approved")
	})
}
