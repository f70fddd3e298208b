package bench_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/bench/report"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// withRealDelays runs a test with the manager's defaults, on each back end that has a budget for the
// measure. The test returns its figure.
func withRealDelays(t *testing.T, measure report.Measure, size int, test func(*world.World) float64) {
	t.Helper()
	t.Parallel()
	for subject, budget := range report.Budgets[measure] {
		t.Run(string(subject), func(t *testing.T) {
			t.Parallel()
			rig := world.Rigs[string(subject)](size)
			if proxmox, is := rig.(*world.Proxmox); is {
				proxmox.Site.Delays = simproxmox.NewSite(1).Delays
			}
			var figure float64
			world.Run(t, rig, func(w *world.World) { figure = test(w) })
			if figure <= 0 || figure > budget {
				t.Errorf("%s is %.2f, want above 0 and at most %v", measure, figure, budget)
			}
			record(t, report.Run{Subject: subject, Figures: figures{measure: figure}})
		})
	}
}

// until is Await to the instant: it looks after each of the manager's operations.
func until(w *world.World, what string, holds func() bool) {
	w.T.Helper()
	giveUp := time.After(patience)
	for synctest.Wait(); !holds(); synctest.Wait() {
		select {
		case <-w.Activity():
		case <-giveUp:
			w.T.Fatalf("waited in vain for %s\n%s", what, w.Describe())
		}
	}
}

func TestCallsForEachOfFiftyMachines(t *testing.T) {
	const machines = 50
	withRealDelays(t, report.CallsPerMachine, machines, func(w *world.World) float64 {
		cluster := w.ReadyCluster()
		before := w.Rig.Calls()
		var all []world.Machine
		for i := range machines {
			all = append(all, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		for _, machine := range all {
			machine.AwaitRunning()
			w.Await("the Node, and the removal of the bootstrap data", func() bool {
				infra := machine.Infra()
				return world.Condition(infra, infrav1.NodeJoinedCondition).Status == metav1.ConditionTrue && infra.Binding().Claim.BootstrapMedium == ""
			})
		}
		return float64(w.Rig.Calls()-before) / machines
	})
}

// The machines come one by one, and each meets the polls at another moment. The slowest counts.
func TestOwnDelayForOneMachine(t *testing.T) {
	const machines, shift = 12, 900 * time.Millisecond
	withRealDelays(t, report.DelaySeconds, machines, func(w *world.World) float64 {
		cluster := w.ReadyCluster()
		var longest time.Duration
		for i := range machines {
			w.Pass(time.Minute + time.Duration(i)*shift)
			criticalPath := lengthenAndTime(w.Rig, shift)
			start, machine := time.Now(), cluster.NewMachine(fmt.Sprint("worker-", i))
			until(w, "the machine", func() bool { return machine.Ready().Status == metav1.ConditionTrue })
			longest = max(longest, time.Since(start)-criticalPath())
		}
		return longest.Seconds()
	})
}

// lengthenAndTime adds to the back end's longest step. The function that it returns tells how long the
// back end has worked since, which is what a client that needs no time would take.
func lengthenAndTime(rig world.Rig, by time.Duration) (criticalPath func() time.Duration) {
	if maas, is := rig.(*world.Maas); is {
		var deploy time.Duration
		maas.Edit(func(site *simmaas.Site) {
			site.Delays.Deploy += by
			deploy = site.Delays.Deploy
		})
		return func() time.Duration { return deploy }
	}
	proxmox, earlier := rig.(*world.Proxmox), 0
	proxmox.Edit(func(site *simproxmox.Site) {
		site.Delays.Copy += by
		earlier = len(site.History)
	})
	return func() (worked time.Duration) {
		proxmox.Edit(func(site *simproxmox.Site) {
			for _, task := range site.History[earlier:] {
				worked += task.Ended.Sub(task.Started)
			}
		})
		return worked
	}
}

// Each removal comes a little later after the poll that showed the last. The slowest counts.
func TestTimeToNoticeARemoval(t *testing.T) {
	const machines, shift = 10, 7 * time.Second
	withRealDelays(t, report.NoticeSeconds, machines, func(w *world.World) float64 {
		cluster := w.ReadyCluster()
		var all []world.Machine
		for i := range machines {
			all = append(all, cluster.NewMachine(fmt.Sprint("worker-", i)))
		}
		for _, machine := range all {
			machine.AwaitRunning()
		}
		w.Pass(10 * time.Minute)
		var longest time.Duration
		for i, machine := range all {
			w.Pass(time.Millisecond + time.Duration(len(all)-1-i)*shift)
			start := time.Now()
			w.Rig.ReleaseAsAdmin(machine.ID())
			until(w, "the loss to show", func() bool { return machine.Infra().SharedStatus().Phase == infrav1.MachineLost })
			longest = max(longest, time.Since(start))
		}
		return longest.Seconds()
	})
}
