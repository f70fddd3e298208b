package lifecycle_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// withISOsOnPve2 has each VM on pve2, and its ISO on a storage there.
func withISOsOnPve2(storage string, urls ...string) func(*world.Proxmox) {
	return func(p *world.Proxmox) {
		via(urls...)(p)
		p.Machine.ISOStorage, p.Machine.AllowedNodes = storage, []string{"pve2"}
	}
}

// leftoverCopies counts the refused uploads with bootstrap data that lie on the hosts.
func leftoverCopies(p *world.Proxmox) (count int) {
	p.Edit(func(site *pve.Site) {
		for _, stray := range site.StrayUploads {
			if bytes.Contains(stray.Data, []byte(world.JoinToken)) {
				count++
			}
		}
	})
	return count
}

func awaitMessage(w *world.World, m world.Machine, text string) string {
	w.T.Helper()
	w.Await(m.Key.Name+" to say "+text, func() bool { return strings.Contains(m.Ready().Message, text) })
	return m.Ready().Message
}

func wantFirstVM(w *world.World, m world.Machine) {
	w.T.Helper()
	want(w, "attempts used", attemptsUsed(awaitJoined(w, m)), 0)
	want(w, "clones", w.CallsLike("clone"), 1)
}

func TestProxmoxAnUploadNeedsNoSSHWhereAURLReachesTheStorage(t *testing.T) {
	for name, prepare := range map[string]func(*world.Proxmox){
		"shared storage": withISOsOnPve2(pve.SharedStorage, "pve1"),
		"the host's URL": withISOsOnPve2(pve.LocalISOStorage, "pve1", "pve2"),
		"shared storage that the first URL's host lacks": func(p *world.Proxmox) {
			withISOsOnPve2(pve.SharedStorage, "pve3", "pve1")(p)
			p.Site.Storage(pve.SharedStorage).Hosts = []string{"pve1", "pve2"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, prepare, func(w *world.World, p *world.Proxmox) {
				p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = true })
				wantFirstVM(w, w.ReadyCluster().NewMachine("worker"))
				want(w, "uploads", w.CallsLike("upload"), 1)
			})
		})
	}
}

func TestProxmoxBrokenSSHBetweenHostsKeepsTheVMAndStrewsNoKeys(t *testing.T) {
	for name, broken := range map[string]pve.Host{"down": {SSHDown: true}, "slow": {SSHDelay: 3 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withISOsOnPve2(pve.LocalISOStorage, "pve1"), func(w *world.World, p *world.Proxmox) {
				setSSH := func(to pve.Host) {
					p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown, site.Host("pve2").SSHDelay = to.SSHDown, to.SSHDelay })
				}
				setSSH(broken)
				machine := w.ReadyCluster().NewMachine("cp")
				wantText(w, awaitMessage(w, machine, "over SSH"), "add the URL of pve2")
				w.Pass(20 * time.Minute)
				setSSH(pve.Host{})
				mended := time.Now()
				wantFirstVM(w, machine)
				wantWithin(w, "going on", mended, 90*time.Second)
				want(w, "copies of the keys", leftoverCopies(p), 0)
			})
		})
	}
}

func TestProxmoxBrokenSSHBehindALoadBalancerStrewsNoKeys(t *testing.T) {
	onProxmox(t, withISOsOnPve2(pve.LocalISOStorage, world.Balancer), func(w *world.World, p *world.Proxmox) {
		p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = true })
		all := newMachines(w.ReadyCluster(), "cp", 8)
		w.Pass(20 * time.Minute)
		want(w, "copies of the keys", leftoverCopies(p), 0)
		p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = false })
		awaitAllRunning(all)
	})
}

func TestProxmoxARefusedUploadLeavesOneCopyAndSaysWhere(t *testing.T) {
	onProxmox(t, withISOsOnPve2(pve.LocalISOStorage, "pve1"), func(w *world.World, p *world.Proxmox) {
		// SSH fails between the probe and the upload.
		w.InjectAt(2, func(write world.Write) bool { return write.Is("upload") }, world.Fault{Before: func() {
			p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = true })
		}})
		machine := w.ReadyCluster().NewMachine("cp")
		w.Pass(20 * time.Minute)
		want(w, "copies of the keys", leftoverCopies(p), 1)
		want(w, "an event", w.HasEvent("https://pve1.proxmox.test:8006: delete /var/tmp/pveupload-*"), true)
		p.Edit(func(site *pve.Site) { site.Host("pve2").SSHDown = false })
		wantFirstVM(w, machine)
	})
}

func TestProxmoxAnUploadThatFailsKeepsTheVMAndNamesTheCause(t *testing.T) {
	for cause, set := range map[string]func(*pve.Site, bool){
		"No space left":                  func(site *pve.Site, on bool) { site.Storage(pve.LocalISOStorage).Full = on },
		"write to temporary file failed": func(site *pve.Site, on bool) { site.Host("pve2").TempFull = on },
	} {
		t.Run(cause, func(t *testing.T) {
			onProxmox(t, withISOsOnPve2(pve.LocalISOStorage, "pve2"), func(w *world.World, p *world.Proxmox) {
				w.InjectOnce("clone", world.Fault{Before: func() { p.Edit(func(site *pve.Site) { set(site, true) }) }})
				machine := w.ReadyCluster().NewMachine("worker")
				awaitMessage(w, machine, cause)
				w.Pass(20 * time.Minute)
				p.Edit(func(site *pve.Site) { set(site, false) })
				wantFirstVM(w, machine)
			})
		})
	}
}

func TestProxmoxAnUploadWithoutThePrivilegeIsNotBlamedOnTheURL(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		w.InjectOnce("upload", world.Fault{Before: func() {
			p.Edit(func(site *pve.Site) { site.Revoke(pve.PoolToken, "Datastore.AllocateTemplate") })
		}})
		wantText(w, w.ReadyCluster().NewMachine("worker").AwaitReason(infrav1.MisconfiguredReason), "Datastore.AllocateTemplate", "grant")
	})
}

// Deleting a storage's last ISO removes the folder into which an upload is about to be copied.
func TestProxmoxOurOwnDeletionOfAnISOCostsNoOtherMachineItsVM(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Upload = time.Minute }, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		first, second := cluster.NewMachine("first").AwaitRunning(), cluster.NewMachine("second")
		awaitTask(w, second, "upload-iso")
		addNode(w, "first", "")
		awaitJoined(w, first)
		want(w, "attempts used", attemptsUsed(second.AwaitRunning()), 0)
		want(w, "uploads", w.CallsLike("upload"), 3)
	})
}

func TestProxmoxAnUnansweredUploadIsSentAgainAtOnceAndOnlyTheRemovalWaits(t *testing.T) {
	for name, then := range map[string]func(*world.World, world.Machine){
		"the Node joins":         func(w *world.World, m world.Machine) { awaitJoined(w, m) },
		"the machine is deleted": func(_ *world.World, m world.Machine) { m.Delete().AwaitGone() },
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				cluster, start := w.ReadyCluster(), time.Now()
				w.InjectOnce("upload", world.Fault{Late: w.SettleTime() - 10*time.Second})
				machine := cluster.NewMachine("worker").AwaitRunning()
				wantWithin(w, "starting the VM", start, 30*time.Second)
				then(w, machine)
				w.Pass(w.SettleTime())
				want(w, fmt.Sprint("ISOs among ", p.Held()), isos(p), 0)
			})
		})
	}
}

func TestProxmoxTheISOGoesOnABusThatTheGuestReads(t *testing.T) {
	for name, c := range map[string]struct {
		template pve.Config
		slot     string
	}{
		"i440fx": {nil, "ide0"},
		"q35":    {pve.Config{"machine": "pc-q35-9.2,viommu=virtio"}, "scsi30"},
		"uefi":   {pve.Config{"bios": "ovmf", "scsihw": "virtio-scsi-pci"}, "scsi30"},
		"arm64":  {pve.Config{"arch": "aarch64", "bios": "ovmf"}, "scsi30"},
		"scsi":   {nil, "scsi30"},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				withPoolToken(p)
				template := editTemplate(p.Site, c.template)
				if name == "scsi" {
					template["scsi1"] = template["ide2"]
					delete(template, "ide2")
				}
			}, func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker")
				wantFirstVM(w, machine)
				wantText(w, p.VMOf(machine).Config[c.slot], "none,media=cdrom")
				machine.Delete().AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), "[]")
			})
		})
	}
}
