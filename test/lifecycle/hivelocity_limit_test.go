package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestHivelocityHundredMachinesStayWithinTheirCalls(t *testing.T) {
	const machines = 100
	t.Parallel()
	h := world.NewHivelocity(machines)
	world.Run(t, h, func(w *world.World) {
		cluster := w.ReadyCluster()
		var all []world.Machine
		for i := range machines {
			all = append(all, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		for _, machine := range all {
			machine.AwaitRunning()
		}
		created := h.Calls()
		w.Pass(time.Hour)
		atRest := h.Calls() - created
		want(w, "at most 15 calls for each machine", created <= 15*machines, true)
		want(w, "at most 120 calls in an hour at rest", atRest <= 120, true)
		want(w, "429s", h.RateLimited(), 0)
		want(w, "devices", len(w.Instances()), machines)
		for _, machine := range all {
			want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		}
	})
}

func TestHivelocityKeysShareOneLimiterThatStopsShortOfTheLimit(t *testing.T) {
	onHivelocity(t, 6, func(w *world.World, h *world.Hivelocity) {
		first := w.ReadyCluster()
		h.Key = simhivelocity.SecondKey
		second := w.NewCluster("other", "other").AwaitProvisioned()
		running := first.NewMachine("running").AwaitRunning()
		// Another client at the same address leaves less than the next machines need.
		h.LeaveOfRateLimit(45)
		w.Pass(time.Minute)
		var waiting []world.Machine
		for i, cluster := range []world.Cluster{first, second, first, second, first} {
			waiting = append(waiting, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		wantText(w, waiting[1].AwaitReason(infrav1.RateLimitedReason), "3600 requests", "until about")
		for _, machine := range waiting {
			machine.AwaitRunning()
		}
		want(w, "429s", h.RateLimited(), 0)
		want(w, "Ready", running.Ready().Status, metav1.ConditionTrue)
	})
}

func TestHivelocityAnHourOf429sShowsInItsOwnConditionAndMachinesStayReady(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		first := w.ReadyCluster()
		h.Key = simhivelocity.SecondKey
		machines := []world.Machine{first.NewMachine("one"), w.NewCluster("other", "other").AwaitProvisioned().NewMachine("two")}
		// The second window has just opened.
		w.Pass(62 * time.Minute)
		h.UseUpRateLimit()
		for _, machine := range machines {
			machineCondition(w, machine, infrav1.RateLimitExceededCondition, infrav1.RateLimitedReason)
		}
		writes, calls := len(w.Writes()), h.Calls()
		w.Pass(50 * time.Minute)
		want(w, "calls and writes while limited", fmt.Sprint(h.Calls()-calls, len(w.Writes())-writes), "0 0")
		want(w, "429s, for both keys", h.RateLimited(), 1)
		for _, machine := range machines {
			want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
			want(w, "BackendAvailable", world.Condition(machine.Infra(), infrav1.BackendAvailableCondition).Reason, infrav1.RateLimitedReason)
		}
		for _, machine := range machines {
			machineCondition(w, machine, infrav1.RateLimitExceededCondition, "")
		}
	})
}

func TestHivelocityWrongKeysDoNotUseUpTheLimitOfAGoodOne(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		cluster := w.ReadyCluster()
		for i := range 6 {
			h.Key = fmt.Sprint("wrong-key-", i)
			w.NewCluster("other", fmt.Sprint("wrong-", i))
		}
		w.Pass(40 * time.Minute)
		start := time.Now()
		cluster.NewMachine("worker").AwaitRunning()
		want(w, "no wait for the limit", time.Since(start) < simhivelocity.ReloadTime+4*time.Minute, true)
		want(w, "429s", h.RateLimited(), 0)
	})
}

func TestHivelocityAnotherAccountsKeyDoesNotUseUpTheSharedLimit(t *testing.T) {
	t.Parallel()
	const machines = 25
	withQuirks(t, machines+1, simhivelocity.Quirks{}, func(w *world.World, h *world.Hivelocity) {
		cluster, other := w.ReadyCluster(), w.NewCluster("other", "other").AwaitProvisioned()
		var all []world.Machine
		for i := range machines {
			all = append(all, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		for _, machine := range all {
			machine.AwaitRunning()
		}
		w.Pass(45 * time.Minute)
		h.Key = simhivelocity.StrangerKey
		w.SetSecret(cluster.Key, h.Credentials(world.Server))
		calls := h.Calls()
		w.Pass(45 * time.Minute)
		other.NewMachine("next").AwaitReason(infrav1.ProvisioningReason)
		want(w, "at most 240 calls for two keys", h.Calls()-calls <= 240, true)
	})
}

func TestHivelocityACorrectedKeyDoesNotWaitForTheLimitOfWrongOnes(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{}, func(w *world.World, h *world.Hivelocity) {
		for i := range 6 {
			h.Key = fmt.Sprint("wrong-key-", i)
			w.NewCluster("other", fmt.Sprint("wrong-", i))
		}
		w.Pass(35 * time.Minute)
		h.Key = simhivelocity.APIKey
		start := time.Now()
		w.ReadyCluster()
		want(w, "the wait", time.Since(start).Round(time.Minute), 0)
	})
}
