package lifecycle_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// cloneAsStranger starts a clone of the template, outside any pool.
func cloneAsStranger(w *world.World, p *world.Proxmox, id string) {
	form := url.Values{"newid": {id}, "name": {"theirs"}, "full": {"1"}}
	request := httptest.NewRequest(http.MethodPost, "/api2/json/nodes/pve1/qemu/9000/clone", strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", pve.StrangerToken.Header())
	reply := httptest.NewRecorder()
	p.ServeHTTP(reply, request)
	want(w, "the answer to the stranger's clone", reply.Code, http.StatusOK)
}

func TestProxmoxADeletionThatIsReconciledAgainSparesTheVMIDsNextUser(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		id := machine.ID()
		machine.Delete()
		w.Await("the destruction to be recorded", func() bool {
			call := machine.Infra().GetClaim().CallInFlight
			if call != nil && call.Name == "shutdown" {
				p.AddFault(pve.Fault{Task: pve.TaskDestroy, Hang: true})
			}
			return call != nil && call.Name == "destroy" && call.Task != ""
		})
		w.StopManager()
		p.ResumeTasks()
		w.Await("the VM to go", func() bool { return held(w, id).ID == "" })
		// It is outside the pool, so that one of the tokens cannot even see it.
		p.CreateVM(pve.VMSpec{VMID: world.VMID(id), Name: "worker"})
		check := untouched(w)
		w.Restart()
		machine.AwaitGone()
		check()
		want(w, "the next user's VM", held(w, id).State, "running")
	})
}

func TestProxmoxTheLoserOfARaceForAVMIDTakesAnother(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		machine, contested := w.ReadyCluster().NewMachine("worker"), make(chan string, 1)
		// Neither task has begun when the other is accepted, so both get one.
		w.InjectOnce("clone", world.Fault{Before: func() {
			cloneAsStranger(w, p, machine.ID())
			contested <- machine.ID()
		}})
		machine.AwaitRunning()
		id := <-contested
		wantInstances(w, otherID(w, id))
		winner, _ := p.VM(world.VMID(id))
		want(w, "the winner", winner.Config["name"], "theirs")
		want(w, "attempts used", attemptsUsed(machine), 0)
	})
}

func TestProxmoxALostReplyToTheConfigurationMakesNoSecondDisk(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		struck := w.InjectOnce("POST qemu/config", world.Fault{LoseReply: true})
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", vmWith(func(s *vmSettings) {
			for _, slot := range []string{"scsi1", "scsi2"} {
				s.Disks.AdditionalVolumes = append(s.Disks.AdditionalVolumes, infrav1.ProxmoxDataDisk{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: slot, SizeGB: 5}})
			}
		})))
		disks := 0
		p.Edit(func(site *pve.Site) {
			for _, volume := range site.Volumes {
				if volume.Owner == world.VMID(machine.ID()) {
					disks++
				}
			}
		})
		want(w, "the reply was lost", struck(), true)
		want(w, "disks, with the boot disk", disks, 3)
		want(w, "an unused disk", p.VMOf(machine).Config["unused0"], "")
	})
}

func TestProxmoxAVMUnderHAIsStillDeleted(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		p.SetHA(world.VMID(machine.ID()), true)
		machine.Delete().AwaitGone()
		want(w, "what is left", len(p.Held()), 0)
		want(w, "shutdowns and stops", w.CallsLike("status/s")-w.CallsLike("start"), 1)
	})
}

func TestProxmoxTheFinalizerOutlastsASlowStopAndAFailedDestruction(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Stop = 5 * time.Second }, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		p.AddFault(pve.Fault{Task: pve.TaskDestroy, Exit: "storage is busy", Times: 3})
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "storage is busy")
		machine.AwaitGone()
		want(w, "what is left", len(p.Held()), 0)
	})
}

func TestProxmoxTenClonesComeUpAlthoughOneHitsTheStorageLock(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Allocate = 1500 * time.Millisecond }, func(w *world.World, p *world.Proxmox) {
		p.AddFault(pve.Fault{Task: pve.TaskClone, Exit: "clone failed: cfs-lock 'storage-shared' error: got lock request timeout"})
		for _, machine := range newMachines(w.ReadyCluster(), "worker", 10) {
			want(w, "attempts used", attemptsUsed(machine.AwaitRunning()), 0)
		}
		want(w, "clones, with the limit on those in flight", w.CallsLike("clone"), 11)
	})
}

func TestProxmoxASlowCloneWhoseTaskIDWasLostIsAwaited(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		p.Edit(func(site *pve.Site) { site.Delays.Copy = 2 * w.SettleTime() })
		w.InjectOnce("clone", world.Fault{Crash: true})
		machine := w.ReadyCluster().NewMachine("worker")
		w.Pass(w.SettleTime() + time.Minute)
		want(w, "the reason", machine.Ready().Reason, infrav1.VirtualMachineInitializingReason)
		wantInstances(w, machine.AwaitRunning().ID())
		want(w, "clones", w.CallsLike("clone"), 1)
	})
}

func TestProxmoxTheStubOfADeadCloneIsReportedAndNeverDestroyed(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		p.AddFault(pve.Fault{Task: pve.TaskClone, Kill: true})
		w.InjectOnce("clone", world.Fault{LoseReply: true})
		machine := w.ReadyCluster().NewMachine("worker")
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), machine.ID(), "may be")
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), machine.ID(), infrav1.AbandonAnnotation)
		w.Pass(20 * time.Minute)
		want(w, "writes", w.CallsLike(""), 1)
		p.DestroyVM(world.VMID(machine.ID()))
		machine.AwaitGone()
	})
}

func TestProxmoxAVMThatLeavesTheTokensSightIsNotTakenForGone(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		moveTo := func(pool string) { p.Edit(func(site *pve.Site) { site.VMs[world.VMID(machine.ID())].Pool = pool }) }
		moveTo("")
		wantText(w, machineCondition(w, machine, infrav1.BackendAvailableCondition, infrav1.MisconfiguredReason), "cannot see")
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		machine.Delete().AwaitReason(infrav1.DeletionBlockedReason)
		moveTo(pve.DefaultPool)
		machine.AwaitGone()
		wantInstances(w)
	})
}

func TestProxmoxHiddenGuestsInTheRangeAreSkipped(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Token, p.Machine.VMIDRange.End = pve.PoolToken, world.FirstVMID+9 }, func(w *world.World, p *world.Proxmox) {
		for id := range 9 {
			p.CreateVM(pve.VMSpec{VMID: world.FirstVMID + id, Name: fmt.Sprint("theirs-", id)})
		}
		cluster := w.ReadyCluster()
		want(w, "the VMID", cluster.NewMachine("last").AwaitRunning().ID(), fmt.Sprint(world.FirstVMID+9))
		wantText(w, cluster.NewMachine("none").AwaitReason(infrav1.NoCapacityReason), "vmIDRange")
		want(w, "clones", w.CallsLike("clone"), 1)
	})
}

func TestProxmoxACopyOfOurVMIsNotOurs(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		machine := awaitJoined(w, cluster.NewMachine("worker"))
		id := world.VMID(machine.ID())
		p.CloneVM(id, 100)
		p.Edit(func(site *pve.Site) { site.VMs[100].Config["name"] = "worker" })
		// The second copy has the mark, the name and the VMID. Only its UUID differs.
		p.DestroyVM(id)
		uuid := p.CloneVM(100, id)
		w.Excuse("default/worker is gone, was not abandoned, and has left proxmox/" + machine.ID() + " under its mark")
		machine.AwaitReason(infrav1.MachineLostReason)
		check := untouched(w)
		machine.Delete().AwaitGone()
		check()
		vm, _ := p.VM(id)
		want(w, "the second copy", vm.UUID(), uuid)

		// The first has the old machine's name, and does not block a new machine of that name.
		p.DestroyVM(id)
		machine.DeleteOwner()
		cluster.NewMachine("worker").AwaitRunning()
		want(w, "the first copy", held(w, "100").State, "stopped")
	})
}

func TestProxmoxAnISOOnTheFirstHostIsDeletedWhateverBecameOfTheVM(t *testing.T) {
	for name, befall := range map[string]func(*world.Proxmox, int){
		"it migrated": func(p *world.Proxmox, id int) { p.MigrateVM(id, "pve3") },
		"it vanished": func(p *world.Proxmox, id int) { p.DestroyVM(id) },
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Machine.ISOStorage = pve.LocalISOStorage }, func(w *world.World, p *world.Proxmox) {
				w.SetNodesJoin(false)
				machine := w.ReadyCluster().NewMachine("worker", onHosts("pve2")).AwaitRunning()
				befall(p, world.VMID(machine.ID()))
				want(w, "ISOs", isos(p), 1)
				machine.Delete().AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), "[]")
			})
		})
	}
}

func TestProxmoxABlockedDeletionNamesTheBlockerAndAbandonEndsIt(t *testing.T) {
	for blocker, block := range map[string]func(*pve.Site, int){
		"qm unlock": func(site *pve.Site, id int) { site.VMs[id].Config["lock"] = "backup" },
		"protected": func(site *pve.Site, id int) { site.VMs[id].Config["protection"] = "1" },
		"unused0": func(site *pve.Site, id int) {
			site.VMs[id].Config["unused0"] = site.AttachVolume(id, "unused0", pve.SharedStorage, id).ID
		},
		"virtio3": func(site *pve.Site, id int) {
			site.VMs[id].Pending = pve.Config{"virtio3": site.AttachVolume(id, "virtio3", pve.SharedStorage, id).ID}
			delete(site.VMs[id].Config, "virtio3")
		},
		"nodeyard-mark: ":      func(site *pve.Site, id int) { site.VMs[id].Config["description"] = "rack 4" },
		"would leave its disk": func(site *pve.Site, id int) { site.Storage(pve.SharedStorage).Offline = []string{site.VMs[id].Host} },
		"scsi5":                func(site *pve.Site, id int) { site.AttachVolume(id, "scsi5", pve.SharedStorage, id) },
	} {
		t.Run(blocker, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				machine := awaitJoined(w, cluster.NewMachine("worker"))
				id, address, check := machine.ID(), internalIPs(machine), untouched(w)
				p.Edit(func(site *pve.Site) { block(site, world.VMID(id)) })
				w.Pass(2 * time.Minute)
				wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), blocker, infrav1.AbandonAnnotation)
				w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
				machine.AwaitGone()
				check()
				want(w, "the VM", held(w, id).State, "running")
				p.Edit(func(site *pve.Site) { site.Storage(pve.SharedStorage).Offline = nil })
				w.Restart()
				want(w, "the next machine has the abandoned address", internalIPs(cluster.NewMachine("next").AwaitRunning()) == address, false)
			})
		})
	}
}

func TestProxmoxACSIVolumeSurvivesTheVM(t *testing.T) {
	for _, storage := range []string{pve.SharedStorage, pve.LocalDiskStorage} {
		t.Run(storage, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				var volume string
				p.Edit(func(site *pve.Site) { volume = site.AttachVolume(world.VMID(machine.ID()), "scsi5", storage, 9999).ID })
				machine.Delete().AwaitGone()
				want(w, "what is left", len(p.Held()), 1)
				wantText(w, fmt.Sprint(p.Held()), volume)
			})
		})
	}
}

func TestProxmoxAClaimFromBeforeTheStartNeverReconfiguresARunningVM(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		backup := *machine.Infra().Binding()
		awaitJoined(w, machine)
		check := untouched(w)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { *m.Binding() = backup })
		w.Restart()
		w.Await("the provider ID", func() bool { return machine.Infra().Binding().ProviderID != "" })
		awaitJoined(w, machine)
		check()
	})
}

func TestProxmoxAVMThatSomeoneStartsTooEarlyIsReplaced(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Upload = 2 * time.Minute }, func(w *world.World, p *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMark(w, machine)
		p.SetPower(machine.ID(), true)
		awaitJoined(w, machine)
		wantText(w, fmt.Sprint(machine.Infra().Binding().Claim.FailedAttempts), "before it had its bootstrap data")
	})
}

func TestProxmoxErasedNotesCanBeRestoredFromTheMessage(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		describe := func(text string) {
			p.Edit(func(site *pve.Site) { site.VMs[world.VMID(machine.ID())].Config["description"] = text })
		}
		describe("rack 4")
		w.Restart()
		message := machineCondition(w, machine, infrav1.BackendAvailableCondition, infrav1.MisconfiguredReason)
		want(w, "Ready", machine.Ready().Status, metav1.ConditionTrue)
		describe(strings.ReplaceAll(message, "`", "\n"))
		machine.Delete().AwaitGone()
		want(w, "what is left", len(p.Held()), 0)
	})
}

func TestProxmoxAVMThatVanishesDuringItsSetUpLeavesNoISO(t *testing.T) {
	for name, befall := range map[string]func(*world.Proxmox, string){"free": (*world.Proxmox).ReleaseAsAdmin, "taken": (*world.Proxmox).RunAsStranger} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Resize = 10 * time.Second }, func(w *world.World, p *world.Proxmox) {
				machine := w.ReadyCluster().NewMachine("worker")
				awaitTask(w, machine, "resize")
				w.StopManager()
				w.Pass(time.Minute)
				befall(p, machine.ID())
				w.Restart()
				wantInstances(w, awaitJoined(w, machine).ID())
				want(w, "ISOs", isos(p), 0)
			})
		})
	}
}

func TestProxmoxAClaimThatIsLostDuringTheCloneIsNoticed(t *testing.T) {
	onEachProxmox(t, 2, func(w *world.World, p *world.Proxmox) {
		p.Edit(func(site *pve.Site) { site.Delays.Copy = 2 * time.Minute })
		machine := w.ReadyCluster().NewMachine("worker")
		awaitTask(w, machine, "clone")
		id := machine.ID()
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().Claim = nil })
		wantText(w, machine.AwaitReason(infrav1.ClaimLostReason), id)
		w.Pass(10 * time.Minute)
		wantInstances(w, id)
		p.ReleaseAsAdmin(id)
		machine.AwaitRunning().Delete().AwaitGone()
		want(w, "reserved addresses, beside the endpoint", len(w.HeldAddresses())-1, 0)
	})
}

func TestProxmoxARefusedCloneLeavesNoDoubtAboutItsVMID(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		p.SetLock(pve.DefaultTemplateID, "backup")
		machine := w.ReadyCluster().NewMachine("worker")
		w.Pass(3 * time.Minute)
		wantText(w, machine.Ready().Message, "VM is locked (backup)")
		p.CreateVM(pve.VMSpec{VMID: world.VMID(machine.ID()), Name: "theirs"})
		p.SetLock(pve.DefaultTemplateID, "")
		machine.AwaitRunning()
	})
}

func TestProxmoxAnEarlierClaimsVMHoldsUpTheDeletionOfAFinishedMachine(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster(withoutRange).NewMachine("worker"))
		p.CreateVM(pve.VMSpec{VMID: 100, Name: "worker"})
		p.Edit(func(site *pve.Site) {
			site.VMs[100].Config["description"] = "nodeyard-mark: nodeyard-" + strings.Repeat("0", 24) + "\nnodeyard-holder: default/worker\nnodeyard-vmid: 100"
		})
		w.Pass(2 * time.Minute)
		wantText(w, machine.Delete().AwaitReason(infrav1.DeletionBlockedReason), "instance 100")
		p.DestroyVM(100)
		machine.AwaitGone()
	})
}

func TestAnUploadBehindAGatewayThatTimesOutLeavesNoISO(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		struck := w.InjectOnce("upload", world.Fault{LoseReply: true, Status: http.StatusGatewayTimeout})
		machine := cluster.NewMachine("worker")
		w.Await("the upload", struck)
		machine.Delete().AwaitGone()
		cluster.Delete()
		wantNothingLeft(w, cluster)
	})
}
