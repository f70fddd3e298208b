package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func awaitFailed(w *world.World, m world.Machine) string {
	w.T.Helper()
	w.Await("the machine to fail", func() bool { return m.Infra().SharedStatus().Phase == infrav1.MachineFailed })
	return m.Ready().Message
}

// wantQuarantined checks that removing the one tag is all that a person must do.
func wantQuarantined(w *world.World, h *world.Hivelocity, id string) {
	w.T.Helper()
	want(w, "the device's state", held(w, id).State, "Quarantined")
	want(w, "tags of ours", strings.Contains(tagsOf(h, id), "nodeyard-") || strings.Contains(tagsOf(h, id), "caphv-machine-name"), false)
	want(w, "it is still reserved", slices.Contains(w.HeldAddresses(), id), false)
}

func TestHivelocityAReloadThatNeverEndsFailsTheMachineAndQuarantinesTheDevice(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
		cluster, start := w.ReadyCluster(), time.Now()
		machine := cluster.NewMachine("worker", onDevice(func(s *infrav1.HivelocityMachineSettings) {
			s.ReloadTimeout = &metav1.Duration{Duration: 30 * time.Minute}
		}))
		w.Pass(20 * time.Minute)
		w.Restart()
		wantText(w, awaitFailed(w, machine), id, "reloadTimeout", "caphv-permanent-error", "delete the Machine")
		want(w, "the time-out, through a restart", time.Since(start).Round(10*time.Minute), 30*time.Minute)
		want(w, "failureReason", machine.Infra().(*infrav1.HivelocityMachine).Status.FailureReason, infrav1.CreateMachineError)

		w.Pass(10 * time.Minute)
		writes, calls := len(w.Writes()), h.Calls()
		w.Pass(time.Hour)
		want(w, "writes while it is failed", len(w.Writes())-writes, 0)
		want(w, "only polls", h.Calls()-calls <= 1+w.RestPollsIn(time.Hour), true)

		machine.Delete().AwaitGone()
		wantQuarantined(w, h, id)
		want(w, "events", w.HasEvent("Quarantined: ") && w.HasEvent("may still hold the cluster's keys"), true)
		want(w, "the replacement's device", cluster.NewMachine("next").AwaitRunning().ID(), otherID(w, id))
		want(w, "reloads", h.Reloads(id), 1)
	})
}

func TestHivelocityAReloadThatIsJudgedStuckAndLaterEndsGivesNoSecondNode(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
		machine := w.ReadyCluster().NewMachine("cp")
		awaitFailed(w, machine)
		w.Pass(time.Hour)
		want(w, "power in quarantine", h.Device(id).Power, simhivelocity.Off)

		h.FinishReload(id)
		w.WipeStatus()
		w.Restart()
		w.Pass(2 * time.Hour)
		awaitFailed(w, machine)
		want(w, "power after the late end", h.Device(id).Power, simhivelocity.Off)
		want(w, "reloads of the other device", h.Reloads(otherID(w, id)), 0)
		want(w, "the provider ID", machine.Infra().Binding().ProviderID, "")
	})
}

func TestHivelocityDeletionFinishesWhateverKeepsADeviceFromBeingWiped(t *testing.T) {
	for name, fault := range map[string]simhivelocity.Faults{
		"the reload never ends": {HangWipe: true}, "the reload fails": {FailWipe: "no disk"}, "it stays on": {IgnoreShutdown: true}, "only support can reload it": {NullStatus: true},
	} {
		t.Run(name, func(t *testing.T) {
			onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				id := machine.ID()
				h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults = fault })
				machine.Delete().AwaitGone()
				wantQuarantined(w, h, id)
				want(w, "an event", w.HasEvent("Quarantined: "), true)
				want(w, "at most one reload to wipe it", h.Reloads(id) <= 2, true)
			})
		})
	}
}

func TestHivelocityDeletionDuringAReloadThatNeverEndsFinishes(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
		machine := w.ReadyCluster().NewMachine("worker")
		w.Await("the reload", func() bool { return h.Reloads(id) == 1 })
		machine.Delete().AwaitGone()
		wantQuarantined(w, h, id)
	})
}

func TestHivelocityADeviceThatStaysOnIsQuarantinedAndAnotherIsTried(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.IgnoreShutdown = true })
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		want(w, "the device", machine.ID(), otherID(w, id))
		wantQuarantined(w, h, id)
		wantText(w, machine.Infra().Binding().Claim.FailedAttempts[0].Reason, "does not power off")
		want(w, "reloads", h.Reloads(id), 0)
	})
}

func TestHivelocityAFailedDeviceThatCannotBeWipedEndsTheAttempts(t *testing.T) {
	onHivelocity(t, 2, func(w *world.World, h *world.Hivelocity) {
		h.Edit(func(site *simhivelocity.Site) { site.Quirks.ReloadOfFailedRefused = true })
		h.FailNext(1, "no disk")
		machine := w.ReadyCluster().NewMachine("worker")
		wantText(w, awaitFailed(w, machine), "no disk")
		want(w, "a warning", w.HasEvent("could not be wiped"), true)
		wantInstances(w, h.IDs()[0])
	})
}

func TestHivelocityAQuarantineTagAloneLeavesAMachineReadyAndItsDiskUntouched(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		id := machine.ID()
		retag(w, h, id, append(h.Device(id).Tags, "caphv-permanent-error=look-into-this")...)
		w.Pass(time.Hour)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitGone()
		wantQuarantined(w, h, id)
		want(w, "reloads", h.Reloads(id), 1)
	})
}

func TestHivelocityAReloadWhoseAnswerIsLostIsNotRepeatedAfterALongOutage(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, h *world.Hivelocity) {
		cluster := w.ReadyCluster()
		for i, act := range []func() world.Machine{
			func() world.Machine { return cluster.NewMachine("worker") },
			func() world.Machine { return cluster.Machine("worker").Delete() },
		} {
			struck := w.InjectOnce("PUT bare-metal-devices", world.Fault{LoseReply: true})
			machine := act()
			w.Await("the reload", struck)
			w.StopManager()
			w.Pass(3 * time.Hour)
			w.Restart()
			w.Await("the end", func() bool {
				return machine.Infra() == nil || (i == 0 && machine.Ready().Status == metav1.ConditionTrue)
			})
			want(w, "reloads", h.Reloads(h.IDs()[0]), i+1)
		}
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityAStuckReloadSurvivesEveryFault(t *testing.T) {
	t.Parallel()
	atEachWrite(t, map[string]func(int) world.Rig{"stuck": world.Rigs[simhivelocity.Name]}, func(w *world.World, _ func() bool) {
		h := w.Rig.(*world.Hivelocity)
		id := h.IDs()[0]
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
		machine := w.ReadyCluster().NewMachine("worker", onDevice(func(s *infrav1.HivelocityMachineSettings) {
			s.ReloadTimeout = &metav1.Duration{Duration: 10 * time.Minute}
		}))
		awaitFailed(w, machine)
		machine.Delete().AwaitGone()
		w.Pass(w.SettleTime())
		wantQuarantined(w, h, id)
		want(w, "devices that are not free", len(h.Held()), 1)
	})
}
