package lifecycle_test

import (
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// These tests have no HostMaintenance.

// hangWithHost takes the machine's host down for as long as a health check waits.
func hangWithHost(w *world.World, p *world.Proxmox, machine world.Machine) (host string) {
	host = p.VMOf(machine).Host
	p.SetHostDown(host, true)
	w.Pass(5 * time.Minute)
	machine.Hang(byDefault)
	return host
}

func TestAVMOnAnOfflineHostIsNeitherRebootedNorHandedBack(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := linkedWorker(w)
		host := hangWithHost(w, p, machine)
		wantText(w, machine.AwaitRemediating(infrav1.WaitingForHostReason), "`nodeyard host dead "+host+"`")
		w.Pass(time.Hour)
		want(w, "the reboot", rebootOf(machine).Stage, "")
		want(w, "handed back", machine.HandedBack(), false)
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "`nodeyard host dead "+host+"`", infrav1.AbandonAnnotation)
	})
}

func TestAVMWhoseHostIsBackHasTimeToBootBeforeItIsRebooted(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := linkedWorker(w)
		host := hangWithHost(w, p, machine)
		w.Pass(time.Hour)
		p.SetHostDown(host, false)
		w.Pass(8 * time.Minute)
		want(w, "the reboot", rebootOf(machine).Stage, "")
		machine.AwaitRemediating(infrav1.WaitingForRecoveryReason)
		want(w, "reboots", rebootOf(machine).Attempts, 1)
	})
}

func TestARebootThatWasAskedForJustBeforeTheHostShowedOfflineIsTakenBack(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := linkedWorker(w)
		p.SetHostDown(p.VMOf(machine).Host, true)
		machine.Hang(byDefault)
		machine.AwaitRemediating(infrav1.WaitingForHostReason)
		w.Pass(time.Hour)
		want(w, "the reboot", rebootOf(machine).Stage, infrav1.RebootDone)
		want(w, "handed back", machine.HandedBack(), false)
	})
}

func addSecondTemplate(p *world.Proxmox, name string, tags ...string) {
	p.Edit(func(site *pve.Site) { site.AddTemplate(9100, "pve2", pve.SharedStorage, name, tags...) })
}

// likeTheFlavor names the template as the flavor proxmox does.
func likeTheFlavor(p *world.Proxmox) { p.Machine.SourceNode = "pve1" }

func TestAPendingMachineGoesOnOnceItsTemplateCanBeClonedElsewhere(t *testing.T) {
	t.Parallel()
	for name, remedy := range map[string]func(*world.Proxmox){
		"a copy is tagged":           func(p *world.Proxmox) { addSecondTemplate(p, "rebuilt", "copy-of-9000") },
		"its configuration is moved": func(p *world.Proxmox) { p.Edit(func(site *pve.Site) { site.VMs[pve.DefaultTemplateID].Host = "pve2" }) },
		"its host is removed, and a copy is tagged": func(p *world.Proxmox) {
			p.RemoveHost("pve1")
			addSecondTemplate(p, "rebuilt", "copy-of-9000")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, likeTheFlavor, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				p.SetHostDown("pve1", true)
				w.Pass(10 * time.Minute)
				w.Restart()
				pending := cluster.NewMachine("pending")
				wantText(w, pending.AwaitReason(infrav1.NoCapacityReason),
					"copy-of-9000", "`mv /etc/pve/nodes/pve1/qemu-server/9000.conf /etc/pve/nodes/pve2/qemu-server/`", "Do not edit the machine template")
				remedy(p)
				pending.AwaitRunning()
				p.SetHostDown("pve1", false)
				w.Pass(2 * time.Minute)
				cluster.NewMachine("later").AwaitRunning()
			})
		})
	}
}

func TestOnlyARealCopyTakesThePlaceOfATemplateWhoseHostIsDown(t *testing.T) {
	t.Parallel()
	byName := vmWith(func(s *vmSettings) { s.TemplateID, s.TemplateName = 0, pve.DefaultTemplateName })
	byID := vmWith(func(*vmSettings) {})
	for story, c := range map[string]struct {
		name    string
		tags    []string
		machine func(infrav1.Machine)
		restart bool
		// says is empty if the machine is to run.
		says string
	}{
		"same name and tags":                 {name: pve.DefaultTemplateName, tags: pve.DefaultTemplateTags, machine: byID},
		"the name is no longer known":        {name: pve.DefaultTemplateName, tags: pve.DefaultTemplateTags, machine: byID, restart: true, says: "copy-of-9000"},
		"only the same tags":                 {name: "older", tags: pve.DefaultTemplateTags, machine: byID, says: "copy-of-9000"},
		"only the same name":                 {name: pve.DefaultTemplateName, tags: []string{"older"}, machine: byID, says: "copy-of-9000"},
		"selected by name, with sourceNode":  {name: pve.DefaultTemplateName, tags: pve.DefaultTemplateTags, machine: byName, restart: true},
		"the one that sourceNode rules out":  {name: pve.DefaultTemplateName, tags: []string{"older"}, machine: byName, restart: true, says: "only an offline host (pve1)"},
		"selected by a name that is unknown": {name: "older", machine: byName, restart: true, says: "only an offline host (pve1)"},
	} {
		t.Run(story, func(t *testing.T) {
			onProxmox(t, likeTheFlavor, func(w *world.World, p *world.Proxmox) {
				addSecondTemplate(p, c.name, c.tags...)
				cluster := w.ReadyCluster()
				w.Pass(2 * time.Minute)
				p.SetHostDown("pve1", true)
				if w.Pass(10 * time.Minute); c.restart {
					w.Restart()
				}
				if machine := cluster.NewMachine("worker", c.machine); c.says == "" {
					machine.AwaitRunning()
				} else {
					wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), c.says)
				}
			})
		})
	}
}

func TestTwoTemplatesThatPassForCopiesOfOneAreNotChosenBetween(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		addSecondTemplate(p, "copy", "copy-of-9000")
		p.Edit(func(site *pve.Site) { site.AddTemplate(9101, "pve3", pve.SharedStorage, "newer", "copy-of-9000") })
		p.SetHostDown("pve1", true)
		w.Pass(time.Minute)
		wantText(w, w.ReadyCluster().NewMachine("worker").AwaitReason(infrav1.MisconfiguredReason), "9100", "9101")
	})
}
