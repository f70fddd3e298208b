package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestATroubleIsAnnouncedOnceAlsoAcrossARestart(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		events := func(reason string) int {
			return len(slices.DeleteFunc(w.Events(), func(event string) bool { return !strings.HasPrefix(event, reason+": ") }))
		}
		cluster := w.ReadyCluster()
		first := cluster.NewMachine("first").AwaitRunning()
		want(w, "troubles of a good start", events(infrav1.NoCapacityReason)+events(infrav1.BackendUnreachableReason), 0)
		cluster.NewMachine("second").AwaitReason(infrav1.NoCapacityReason)
		w.Pass(10 * time.Minute)
		w.Restart()
		w.Pass(10 * time.Minute)
		want(w, "events of the lack", events(infrav1.NoCapacityReason), 1)

		w.CutOff(world.Server)
		first.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		w.Pass(10 * time.Minute)
		want(w, "events of the blocked deletion", events(infrav1.DeletionBlockedReason), 1)
	}, machinesCompete)
}
