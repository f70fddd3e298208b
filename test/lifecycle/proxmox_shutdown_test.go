package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// powerOffs lists the tasks that were to turn a VM off.
func powerOffs(p *world.Proxmox) string {
	var types []string
	p.Edit(func(site *pve.Site) {
		for _, task := range site.History {
			if slices.Contains([]string{pve.TaskShutdown, pve.TaskStop}, task.Type) {
				types = append(types, task.Type)
			}
		}
	})
	return strings.Join(types, " ")
}

func TestProxmoxADeletionShutsTheGuestDownFirstAndBriefly(t *testing.T) {
	hang := func(p *world.Proxmox, id string) { p.SetDead(id, true) }
	failWith := func(fault pve.Fault) func(*world.Proxmox, string) {
		fault.Task = pve.TaskShutdown
		return func(p *world.Proxmox, _ string) { p.AddFault(fault) }
	}
	for name, c := range map[string]struct {
		befall func(*world.Proxmox, string)
		tasks  string
		within time.Duration
	}{
		"a guest that obeys":    {func(*world.Proxmox, string) {}, "qmshutdown", 20 * time.Second},
		"a guest that hangs":    {hang, "qmshutdown", 45 * time.Second},
		"a VM under HA":         {func(p *world.Proxmox, id string) { p.SetHA(world.VMID(id), true) }, "qmshutdown", time.Minute},
		"a shutdown that fails": {failWith(pve.Fault{Exit: "VM quit/powerdown failed"}), "qmshutdown qmstop", 20 * time.Second},
		"a shutdown that dies":  {failWith(pve.Fault{Kill: true}), "qmshutdown qmstop", 20 * time.Second},
		"a shutdown that hangs": {failWith(pve.Fault{Hang: true}), "qmshutdown qmstop", 11 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
				machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
				c.befall(p, machine.ID())
				start := time.Now()
				machine.Delete().AwaitGone()
				wantWithin(w, "the deletion", start, c.within)
				want(w, "tasks", powerOffs(p), c.tasks)
				want(w, "what is left", len(p.Held()), 0)
			})
		})
	}
}

func TestProxmoxAShutdownFitsIntoAShortTimeOut(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Machine.Timeouts.Stop = &metav1.Duration{Duration: 10 * time.Second} }, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		p.SetDead(machine.ID(), true)
		machine.Delete().AwaitGone()
		want(w, "tasks", powerOffs(p), "qmshutdown")
	})
}

func TestProxmoxARebootShutsDownFirstUnlessItFences(t *testing.T) {
	for tasks, strategy := range map[string]infrav1.RemediationStrategy{"qmshutdown": {}, "qmstop": fencing} {
		t.Run(tasks, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				machine := linkedWorker(w)
				machine.Hang(strategy)
				machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
				wantReboots(w, machine, 1)
				want(w, "tasks", powerOffs(p), tasks)
			})
		})
	}
}
