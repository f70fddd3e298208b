package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/test/support/world"
)

var faults = map[string]world.Fault{
	"crash before": {Drop: true, Crash: true},
	"crash after":  {Crash: true},
	"lost request": {Drop: true},
	"lost reply":   {LoseReply: true},
	"late arrival": {Late: 4 * time.Minute},
}

// wholeLife has a cluster's only machine fail on one instance, run on a second, and go.
func wholeLife(w *world.World) {
	w.Rig.FailNext(1, "the disk is bad")
	cluster := w.ReadyCluster()
	machine := cluster.NewMachine("cp").AwaitRunning()
	w.Pass(w.SettleTime())
	wantInstances(w, machine.ID())
	if !w.Rig.Traits().OwnEndpoint && len(cluster.Infra().GetClaim().Addresses) == 0 {
		want(w, "attached machines", len(cluster.Infra().SharedStatus().Attached), 1)
	}
	w.Await("the bootstrap data to be removed", func() bool { return machine.Infra().Binding().Claim.BootstrapMedium == "" })
	machine.Delete().AwaitGone()
	cluster.Delete()
	wantNothingLeft(w, cluster)
}

func wantNothingLeft(w *world.World, cluster world.Cluster) {
	w.T.Helper()
	w.Pass(w.SettleTime())
	if left, addresses := w.Rig.Held(), w.HeldAddresses(); len(left)+len(addresses) > 0 {
		w.T.Errorf("leaked: %v %v", left, addresses)
	}
	want(w, "finalizers on the credentials", len(w.Secret(cluster.Key).Finalizers), 0)
}

// atEachWrite runs life once without faults, and then once for each of its writes and each fault.
// life is given a function that reports whether the fault has struck.
func atEachWrite(t *testing.T, rigs map[string]func(size int) world.Rig, life func(w *world.World, struck func() bool)) {
	t.Helper()
	for backend, rig := range rigs {
		var writes []world.Write
		world.Run(t, rig(3), func(w *world.World) {
			life(w, func() bool { return false })
			writes = w.Writes()
		})
		// Counting each kind of write apart keeps the place the same when controllers interleave differently.
		seen := map[world.Write]int{}
		for _, target := range writes {
			seen[target]++
			// A variant changes only what the back end says.
			if !target.Backend && backend != rig(1).Backend().Name {
				continue
			}
			for name, fault := range faults {
				// A status write changes nothing that a reconcile acts on, so one fault there is enough.
				if !target.Backend && (fault.Late > 0 || (target.IsStatus() && name != "crash before")) {
					continue
				}
				nth := seen[target]
				t.Run(fmt.Sprintf("%s/%s/%s#%d", backend, name, target.What, nth), func(t *testing.T) {
					t.Parallel()
					world.Run(t, rig(3), func(w *world.World) {
						struck := w.InjectAt(nth, func(write world.Write) bool { return write == target }, fault)
						life(w, struck)
						if target.Backend && !struck() {
							w.T.Error("the fault never struck")
						}
					})
				})
			}
		}
	}
}

func TestEveryStepSurvivesEveryFault(t *testing.T) {
	t.Parallel()
	atEachWrite(t, world.Rigs, func(w *world.World, _ func() bool) { wholeLife(w) })
}

func TestDeletionRightAfterAnyFaultLeavesNothing(t *testing.T) {
	t.Parallel()
	atEachWrite(t, world.Rigs, func(w *world.World, struck func() bool) {
		cluster := w.NewCluster("default", "test")
		w.Await("the cluster or the fault", func() bool { return struck() || !hasAClusterKind(w.Rig) || cluster.Infra().Endpoint().Host != "" })
		if !struck() {
			machine := cluster.AwaitProvisioned().NewMachine("cp")
			w.Await("the machine or the fault", func() bool { return struck() || machine.Infra().Binding().ProviderID != "" })
			machine.Delete().AwaitGone()
		}
		cluster.Delete()
		wantNothingLeft(w, cluster)
	})
}

func TestAWholeLifeWithAVeryStaleCache(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		w.SetCacheLag(20 * time.Second)
		wholeLife(w)
	})
}
