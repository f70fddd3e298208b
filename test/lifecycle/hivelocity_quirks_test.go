package lifecycle_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// withQuirks runs a test on one behaviour of the vendor.
func withQuirks(t *testing.T, devices int, quirks simhivelocity.Quirks, test func(*world.World, *world.Hivelocity)) {
	t.Helper()
	h := world.NewHivelocity(devices)
	h.Site.Quirks = quirks
	world.Run(t, h, func(w *world.World) { test(w, h) })
}

func TestHivelocityDeletionEndsUnderEachRefusalStatus(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 403, 409, 422, 500} {
		t.Run(fmt.Sprint("reload-", status), func(t *testing.T) {
			withQuirks(t, 1, simhivelocity.Quirks{RefusalStatus: status}, func(w *world.World, h *world.Hivelocity) {
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				h.EditDevice(machine.ID(), func(d *simhivelocity.Device) { d.Faults.NullStatus = true })
				machine.Delete().AwaitGone()
				wantQuarantined(w, h, h.IDs()[0])
			})
		})
		t.Run(fmt.Sprint("shutdown-", status), func(t *testing.T) {
			withQuirks(t, 1, simhivelocity.Quirks{RefusalStatus: status, ShutdownDuringReloadRefused: true}, func(w *world.World, h *world.Hivelocity) {
				h.EditDevice(h.IDs()[0], func(d *simhivelocity.Device) { d.Faults.HangInstall = true })
				machine := w.ReadyCluster().NewMachine("worker")
				w.Pass(90 * time.Minute)
				want(w, "the phase", machine.Infra().SharedStatus().Phase, infrav1.MachineFailed)
				machine.Delete().AwaitGone()
				wantQuarantined(w, h, h.IDs()[0])
			})
		})
	}
}

func TestHivelocityARefusedInstallMovesOnUnder409(t *testing.T) {
	t.Parallel()
	withQuirks(t, 2, simhivelocity.Quirks{RefusalStatus: 409, ReloadInVLANRefused: true}, func(w *world.World, h *world.Hivelocity) {
		h.EditDevice(h.IDs()[0], func(d *simhivelocity.Device) { d.VLANID = 7 })
		machine := w.ReadyCluster().NewMachine("worker")
		w.Pass(3 * time.Hour)
		want(w, fmt.Sprint(h.Calls(), " calls, ", machine.Ready().Message), machine.Ready().Reason, infrav1.ReadyReason)
	})
}

func TestHivelocityADeviceThatWronglyReadsOffIsShutDownOrQuarantined(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{}, func(w *world.World, h *world.Hivelocity) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		next := w.Handler(world.Server)
		w.AddServer(world.Server, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "bare-metal") {
				http.Error(out, `{"code":400,"message":"Please Power Off device before reloading."}`, http.StatusBadRequest)
				return
			}
			next.ServeHTTP(out, r)
		}))
		machine.Delete().AwaitGone()
		wantQuarantined(w, h, h.IDs()[0])
	})
}

func TestHivelocityOneDeviceWithTooManyTagsDoesNotBlockThePool(t *testing.T) {
	t.Parallel()
	withQuirks(t, 3, simhivelocity.Quirks{MaxTags: 10}, func(w *world.World, h *world.Hivelocity) {
		retag(w, h, h.IDs()[0], "caphv-use=allow", "a", "b", "c", "d", "e", "f", "g")
		machine := w.ReadyCluster().NewMachine("worker")
		w.Pass(time.Hour)
		want(w, fmt.Sprint(h.Calls(), " calls, ", len(w.Writes()), " writes, ", machine.Ready().Message), machine.Ready().Reason, infrav1.ReadyReason)
	})
}

func TestHivelocityQuarantineFitsTheTagCount(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{MaxTags: 4}, func(w *world.World, h *world.Hivelocity) {
		retag(w, h, h.IDs()[0], "caphv-use=allow")
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		h.EditDevice(machine.ID(), func(d *simhivelocity.Device) { d.Faults.HangWipe = true })
		machine.Delete().AwaitGone()
		wantQuarantined(w, h, h.IDs()[0])
	})
}

func TestHivelocityAStaleListLeavesANewMachineReady(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{ListLag: 2 * time.Minute}, func(w *world.World, h *world.Hivelocity) {
		machine, id := w.ReadyCluster().NewMachine("worker"), h.IDs()[0]
		w.Await("the reload", func() bool { return h.Reloads(id) == 1 })
		w.Pass(simhivelocity.ReloadTime + 10*time.Second)
		w.Restart()
		machine.AwaitRunning()
		for range 30 {
			if w.Pass(10 * time.Second); machine.Ready().Status != metav1.ConditionTrue {
				t.Fatal(machine.Ready().Reason, ": ", machine.Ready().Message)
			}
		}
	})
}

func TestHivelocityAWipeWhoseAnswerIsLostGetsItsOwnTimeOut(t *testing.T) {
	t.Parallel()
	withQuirks(t, 1, simhivelocity.Quirks{ScriptShownLate: true}, func(w *world.World, h *world.Hivelocity) {
		id := h.IDs()[0]
		machine := w.ReadyCluster().NewMachine("worker", onDevice(func(s *infrav1.HivelocityMachineSettings) {
			s.ReloadTimeout = &metav1.Duration{Duration: 30 * time.Minute}
		}))
		w.Await("the reload", func() bool { return h.Reloads(id) == 1 })
		w.Pass(time.Minute)
		w.InjectOnce("PUT bare-metal-devices", world.Fault{LoseReply: true})
		machine.Delete().AwaitGone()
		want(w, "the state, with "+tagsOf(h, id), held(w, id).State, "")
	})
}
