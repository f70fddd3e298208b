package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestProxmoxASetUpTaskThatOverrunsIsCancelledAndAnotherVMTried(t *testing.T) {
	limit := &metav1.Duration{Duration: time.Minute}
	for task, c := range map[string]struct {
		field    string
		timeouts infrav1.ProxmoxTimeouts
		after    string
	}{
		pve.TaskClone:   {"clone", infrav1.ProxmoxTimeouts{}, "10m0s"},
		pve.TaskMigrate: {"migrate", infrav1.ProxmoxTimeouts{Migrate: limit}, "1m0s"},
		pve.TaskUpload:  {"configure", infrav1.ProxmoxTimeouts{Configure: limit}, "1m0s"},
		pve.TaskResize:  {"configure", infrav1.ProxmoxTimeouts{Configure: limit}, "1m0s"},
		pve.TaskStart:   {"start", infrav1.ProxmoxTimeouts{Start: limit}, "1m0s"},
	} {
		t.Run(task, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { withLocalStorageOnly(p); p.Via = []string{"pve2"} }, func(w *world.World, p *world.Proxmox) {
				p.AddFault(pve.Fault{Task: task, Hang: true})
				machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve2"), vmWith(func(s *vmSettings) { s.Timeouts = c.timeouts })))
				wantText(w, fmt.Sprint(machine.Infra().Binding().Claim.FailedAttempts), "spec.timeouts."+c.field, "after "+c.after)
				want(w, "all that is held", len(p.Held()), 1)
			})
		})
	}
}

func TestProxmoxAStopOrDestructionThatOverrunsIsReportedAndAwaited(t *testing.T) {
	for task, field := range map[string]string{pve.TaskStop: "stop", pve.TaskDestroy: "delete"} {
		t.Run(task, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				p.AddFault(pve.Fault{Task: pve.TaskShutdown, Exit: "VM quit/powerdown failed"})
				p.AddFault(pve.Fault{Task: task, Hang: true})
				wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "spec.timeouts."+field, "10m0s")
				p.ResumeTasks()
				machine.AwaitGone()
				want(w, "what is left", len(p.Held()), 0)
			})
		})
	}
}

func TestProxmoxATaskThatKeepsFailingUsesUpTheAttempts(t *testing.T) {
	for task, exit := range map[string]string{pve.TaskStart: "start failed: command 'kvm' failed: got timeout", pve.TaskClone: "clone failed: disk image 'x' already exists"} {
		t.Run(task, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				p.AddFault(pve.Fault{Task: task, Times: -1, Exit: exit})
				machine := w.ReadyCluster().NewMachine("worker")
				w.Pass(10 * time.Minute)
				want(w, "the phase", machine.Infra().SharedStatus().Phase, infrav1.MachineFailed)
				wantText(w, machine.Ready().Message, exit)
				want(w, "what is left", len(p.Held()), 0)
			})
		})
	}
}

func TestProxmoxADestructionThatKeepsFailingIsTriedLessAndLess(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		p.AddFault(pve.Fault{Task: pve.TaskDestroy, Times: -1, Exit: "storage is busy"})
		machine.Delete()
		w.Pass(10 * time.Minute)
		if tries := w.CallsLike("DELETE qemu"); tries < 5 || tries > 6+w.RestPollsIn(10*time.Minute) {
			w.T.Errorf("%d tries in ten minutes", tries)
		}
	})
}

func TestProxmoxADestructionWithWarningsIsReported(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		p.AddFault(pve.Fault{Task: pve.TaskDestroy, Exit: "WARNINGS: 1"})
		machine.Delete().AwaitGone()
		want(w, "an event", w.HasEvent("may have left a disk"), true)
	})
}

func TestProxmoxMachinesThatWaitForTheirTurnMakeNoCalls(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		old := awaitJoined(w, cluster.NewMachine("old"))
		p.Edit(func(site *pve.Site) { site.Delays.Copy = 5 * time.Minute })
		for _, machine := range newMachines(cluster, "first", 4) {
			awaitTask(w, machine, "clone")
		}
		late := cluster.NewMachine("late")
		old.Delete()
		w.Pass(time.Minute)
		before := len(w.Requests())
		w.Pass(time.Minute)
		for _, request := range w.Requests()[before:] {
			if what := p.Describe(request.Request); !slices.Contains([]string{"GET tasks", "GET /api2/json/cluster/resources", "GET /api2/json/cluster/ha/status/current"}, what) {
				w.T.Errorf("%s was sent", what)
			}
		}
		wantText(w, old.Ready().Message+late.Ready().Message, "its turn to be destroyed", "its turn to be cloned")
		old.AwaitGone()
		late.AwaitRunning()
	})
}

func TestProxmoxAHostThatDiesBeforeItGotAnythingHoldsNothingUp(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withLocalStorageOnly(p)
		withSlowClones(p)
		p.Site.Host("pve2").MemoryMiB *= 2
	}, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitTask(w, machine, "clone")
		want(w, "the chosen host", machine.Infra().Binding().Claim.Host, "pve2")
		p.SetHostDown("pve2", true)
		wantInstances(w, awaitJoined(w, machine).ID())
	})
}

func TestProxmoxTheISOStorageCanBeCorrectedUntilTheUpload(t *testing.T) {
	onProxmox(t, withSlowClones, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker", vmWith(func(s *vmSettings) { s.ISOStorage = pve.LocalISOStorage }))
		awaitTask(w, machine, "clone")
		p.Edit(func(site *pve.Site) { site.Storage(pve.LocalISOStorage).Disabled = true })
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), `"local"`)
		world.Edit(w, machine.Infra(), vmWith(func(s *vmSettings) { s.ISOStorage = pve.SharedStorage }))
		awaitJoined(w, machine)
	})
}
