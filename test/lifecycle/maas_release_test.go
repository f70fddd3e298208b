package lifecycle_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestMaasAForcedEraseOfTwoHoursIsShownAndAwaitedByAClustersDeletion(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.ForceErase, m.Site.Delays.Erase = true, 2*time.Hour }, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitRunning()
		startDeletingCluster(w, cluster)
		machine.Delete()
		for _, also := range []func(){func() {}, w.Restart} {
			also()
			w.Pass(55 * time.Minute)
			want(w, "the reason", machine.Ready().Reason, infrav1.DeletingReason)
			wantText(w, machine.Ready().Message, "Disk erasing")
		}
		machine.AwaitGone()
		want(w, "releases", w.CallsLike("release"), 1)
		wantInstances(w)
	})
}

func TestMaasTheAnnotationProvesOwnershipAfterAFailedRelease(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		setRack(maas, false)
		machine.Delete()
		w.Pass(9 * time.Second)
		want(w, "releases within MAAS's Retry-After", w.CallsLike("release"), 1)
		want(w, "agent_name", maas.Host("h00001").AgentName, "")
		w.Restart()
		w.Pass(10 * time.Minute)
		want(w, "releases, with back-off, are few", w.CallsLike("release") < 6+w.RestPollsIn(10*time.Minute), true)
		setRack(maas, true)
		machine.AwaitGone()
		wantInstances(w)
	})
}

func TestMaasABlockedDeletionNamesTheBlockerAndAbandonEndsIt(t *testing.T) {
	for blocker, block := range map[string]func(*simmaas.Host){
		"unlock it":           func(h *simmaas.Host) { h.Locked = true },
		"Failed disk erasing": func(h *simmaas.Host) { h.Faults.Erase = true },
		"BMC":                 func(h *simmaas.Host) { h.Faults.DeadBMC = true },
		"Rescue mode":         func(h *simmaas.Host) { h.Status = simmaas.RescueMode },
	} {
		t.Run(blocker, func(t *testing.T) {
			onMaas(t, 1, func(m *world.Maas) { m.Site.ForceErase = true }, func(w *world.World, maas *world.Maas) {
				cluster := w.ReadyCluster()
				machine := cluster.NewMachine("worker").AwaitRunning()
				maas.EditHost("h00001", block)
				// While the cluster lives, such a host is quarantined instead.
				if maas.Host("h00001").Faults.Erase {
					startDeletingCluster(w, cluster)
				}
				wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), blocker, infrav1.AbandonAnnotation)
				w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "")
				machine.AwaitGone()
				wantInstances(w, "h00001")
			})
		})
	}
}

func TestMaasDeletionGoesOnOnceAHostIsUnlocked(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		maas.Do(simmaas.AdminKey, "h00001", "lock", nil)
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		maas.Do(simmaas.AdminKey, "h00001", "unlock", nil)
		machine.AwaitGone()
		wantInstances(w)
	})
}

func TestMaasABrokenHostIsNotReturnedToThePool(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		maas.Do(simmaas.AdminKey, "h00001", "mark_broken", url.Values{"comment": {"bad DIMM"}})
		wantText(w, machine.AwaitReason(infrav1.MachineNotRunningReason), "Broken", "bad DIMM")
		machine.Delete().AwaitGone()
		want(w, "the host", maas.Host("h00001").Status, simmaas.Broken)
		want(w, "an event", w.HasEvent("Quarantined"), true)
	})
}

func TestMaasAMarkThatOutlivesBrokenAndFixedOwnsNothing(t *testing.T) {
	for name, then := range map[string]func(*world.World, *world.Maas, world.Cluster, world.Machine){
		"the old machine is deleted": func(_ *world.World, _ *world.Maas, _ world.Cluster, old world.Machine) { old.Delete().AwaitGone() },
		"a stranger takes the host": func(w *world.World, maas *world.Maas, _ world.Cluster, old world.Machine) {
			maas.RunAsStranger("h00001")
			w.Pass(time.Hour)
			want(w, "the old machine's phase", old.Infra().SharedStatus().Phase, infrav1.MachineLost)
			old.Delete().AwaitGone()
			want(w, "the stranger's host", maas.Host("h00001").Status, simmaas.Deployed)
		},
		"a new machine takes the host": func(w *world.World, _ *world.Maas, cluster world.Cluster, old world.Machine) {
			old.Delete().AwaitGone()
			w.InjectOnce("allocate", world.Fault{Crash: true})
			cluster.NewMachine("new").AwaitRunning().Delete().AwaitGone()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				cluster := w.ReadyCluster()
				old := cluster.NewMachine("old").AwaitRunning()
				// From any state but Deployed, a host that is fixed becomes Ready.
				maas.EditHost("h00001", func(h *simmaas.Host) { h.Status = simmaas.RescueMode })
				breakAndFix(maas, simmaas.AdminKey)
				then(w, maas, cluster, old)
				wantInstances(w)
			})
		})
	}
}

// breakAndFix has the first host's owner mark it broken, and an admin mark it fixed.
func breakAndFix(maas *world.Maas, ownersKey string) {
	maas.Do(ownersKey, "h00001", "mark_broken", nil)
	maas.Do(simmaas.AdminKey, "h00001", "mark_fixed", nil)
}

func TestMaasADeployedHostThatWasBrokenAndFixedIsStillReleased(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker", erasing(infrav1.MaasDiskEraseQuick)).AwaitRunning()
		breakAndFix(maas, simmaas.AdminKey)
		want(w, "the host once fixed", maas.Host("h00001").Status, simmaas.Deployed)
		wantText(w, machine.AwaitReason(infrav1.MachineNotRunningReason), "marked broken and then fixed")
		w.Restart()
		machine.Delete().AwaitGone()
		want(w, "the host", fmt.Sprint(maas.Host("h00001").Status, " ", maas.Host("h00001").Erased), "Ready quick")
	})
}

func TestMaasABrokenHostThatIsFixedAfterItsMachineHasGoneIsAnOrphan(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		maas.Do(simmaas.AdminKey, "h00001", "mark_broken", nil)
		machine.Delete().AwaitGone()
		maas.Do(simmaas.AdminKey, "h00001", "mark_fixed", nil)
		want(w, "failures", findOrphans(w).release("maas/h00001"), "")
		wantInstances(w)
	})
}

func TestMaasAnOldMarkOnAStrangersFixedHostOwnsNothing(t *testing.T) {
	onEachMaas(t, 1, func(w *world.World, maas *world.Maas) {
		old := w.ReadyCluster().NewMachine("old").AwaitRunning()
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Status = simmaas.RescueMode })
		breakAndFix(maas, simmaas.AdminKey)
		maas.RunAsStranger("h00001")
		w.Await("the stranger's host", func() bool { return maas.Host("h00001").Status == simmaas.Deployed })
		breakAndFix(maas, simmaas.StrangerKey)
		check := untouched(w)
		old.Delete().AwaitGone()
		check()
	})
}

func TestMaasNoOtherHostIsTriedWhileABrokenOneMayStillBoot(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		machine := w.ReadyCluster().NewMachine("cp")
		machine.AwaitReason(infrav1.ProvisioningReason)
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults.PowerReading = "error" })
		maas.Do(simmaas.AdminKey, "h00001", "mark_broken", nil)
		w.Pass(time.Hour)
		wantText(w, machine.Ready().Message, "powered off")
		want(w, "deployments", w.CallsLike("op=deploy"), 1)
		maas.EditHost("h00001", func(h *simmaas.Host) { h.Faults.PowerReading = "" })
		want(w, "the host", machine.AwaitRunning().ID(), "h00002")
	})
}

func TestMaasAForbiddenHostIsGoneOnlyIfNoRightCanBeMissing(t *testing.T) {
	t.Run("another user has it", func(t *testing.T) {
		onMaas(t, 1, asOperator, func(w *world.World, maas *world.Maas) {
			machine := w.ReadyCluster(withEndpoint("198.18.0.10")).NewMachine("worker").AwaitRunning()
			maas.ReleaseAsAdmin("h00001")
			maas.RunAsStranger("h00001")
			machine.AwaitReason(infrav1.MachineLostReason)
			machine.Delete().AwaitGone()
		})
	})
	t.Run("the user lost the pool", func(t *testing.T) {
		onMaas(t, 1, func(m *world.Maas) { m.Key, m.Site.Users[1].External = simmaas.OperatorKey, true }, func(w *world.World, maas *world.Maas) {
			machine := w.ReadyCluster(withEndpoint("198.18.0.10")).NewMachine("worker").AwaitRunning()
			maas.Edit(func(site *simmaas.Site) { site.Users[1].DeniedPools = []string{simmaas.DefaultPool} })
			w.Pass(time.Hour)
			want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
			wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "resource pool")
			maas.Edit(func(site *simmaas.Site) { site.Users[1].DeniedPools = nil })
			machine.AwaitGone()
			wantInstances(w)
		})
	})
}

func TestMaasAProxysAnswerNeverMeansGone(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"404":         http.NotFound,
		"403":         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"login page":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in</html>") },
		"empty JSON":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		"204":         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
		"bad gateway": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		for scope, hits := range map[string]func(*http.Request) bool{
			"the host":      func(r *http.Request) bool { return strings.Contains(r.URL.Path, "h00001") },
			"host's writes": func(r *http.Request) bool { return r.Method == http.MethodPost },
			"everything":    func(*http.Request) bool { return true },
		} {
			t.Run(name+" for "+scope, func(t *testing.T) {
				onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
					machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
					w.AddServer(world.Server, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
						if hits(r) {
							answer(rw, r)
						} else {
							maas.ServeHTTP(rw, r)
						}
					}))
					machine.Delete()
					w.Pass(20 * time.Minute)
					want(w, "the machine remains", machine.Infra() != nil, true)
					w.AddServer(world.Server, maas)
					machine.AwaitGone()
					wantInstances(w)
				})
			})
		}
	}
}
