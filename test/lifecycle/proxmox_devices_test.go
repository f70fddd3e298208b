package lifecycle_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// The simulator's witness fails each of these tests if a device is promised twice.

var oneGPU = []infrav1.ProxmoxPCIDevice{{Mapping: pve.GPUMapping}}

// withGPUs has each machine ask for one of the devices, of which a host has one each time it is listed.
func withGPUs(hosts ...string) func(*world.Proxmox) {
	return func(p *world.Proxmox) { p.Site.Mappings["pci/gpu"], p.Machine.PCIDevices = hosts, oneGPU }
}

// theirVM is someone else's, outside the pool.
func theirVM(p *world.Proxmox, vmid int, edit func(*pve.VM)) {
	p.CreateVM(pve.VMSpec{VMID: vmid, Host: "pve2", Name: "theirs"})
	p.Edit(func(site *pve.Site) { edit(site.VMs[vmid]) })
}

func having(device string) func(*pve.VM) { return func(vm *pve.VM) { vm.Config["hostpci0"] = device } }

// awaitAllButOne returns the machine that waits, and those that run.
func awaitAllButOne(w *world.World, machines []world.Machine) (waiting world.Machine, running []world.Machine) {
	w.T.Helper()
	w.Await("all machines but one to run", func() bool {
		running = slices.DeleteFunc(slices.Clone(machines), func(m world.Machine) bool { return m.Infra().Binding().ProviderID == "" })
		return len(running) == len(machines)-1
	})
	w.Pass(3 * time.Minute)
	want(w, "clones", w.CallsLike("clone"), len(running))
	return machines[slices.IndexFunc(machines, func(m world.Machine) bool { return m.ID() == "" })], running
}

func readsOfDevices(w *world.World) (count int) {
	for _, request := range w.Requests() {
		if strings.HasSuffix(request.URL.Path, "/pending") {
			count++
		}
	}
	return count
}

func TestProxmoxTheMachineWithoutAGPUWaitsAndSaysForWhat(t *testing.T) {
	for name, prepare := range map[string]func(*world.Proxmox){
		"in the spec":     func(p *world.Proxmox) { p.Machine.PCIDevices = oneGPU },
		"in the template": func(p *world.Proxmox) { editTemplate(p.Site, pve.Config{"hostpci3": "mapping=gpu"}) },
		"in place of one that only the template's host has": func(p *world.Proxmox) {
			withLocalStorageOnly(p)
			p.Site.Mappings["pci/nic"], p.Machine.PCIDevices = []string{"pve1"}, oneGPU
			editTemplate(p.Site, pve.Config{"hostpci0": "mapping=nic", "hostpci1": "mapping=nic"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, prepare, func(w *world.World, p *world.Proxmox) {
				wantText(w, newDraft(w, 5).told(doctor.Fault), "room for 4 of 5", "pve2 has 2, promised to 2 new machines")
				cluster := w.ReadyCluster()
				w.SetCacheLag(10 * time.Second)
				waiting, running := awaitAllButOne(w, newMachines(cluster, "worker", 5))
				want(w, "hosts", hostsOf(p, running), "pve2 pve2 pve3 pve3")
				wantText(w, waiting.AwaitReason(infrav1.NoCapacityReason), `a free device in the PCI mapping "gpu"`, "pve2 has 2, used by the VMs", running[0].ID())
				reads := readsOfDevices(w)
				w.Pass(10 * time.Minute)
				want(w, "reads while the claims alone fill the hosts", readsOfDevices(w), reads)

				freed := p.VMOf(running[0]).Host
				running[0].Delete()
				want(w, "the host", p.VMOf(waiting.AwaitRunning()).Host, freed)
				want(w, "attempts used", attemptsUsed(waiting), 0)
			})
		})
	}
}

func TestProxmoxOtherVMsUseOfADeviceCounts(t *testing.T) {
	for name, edit := range map[string]func(*pve.VM){
		"by the mapping":     having("mapping=gpu"),
		"by its address":     having("01:00,pcie=1"),
		"while stopped":      func(vm *pve.VM) { having("host=0000:01:00.0")(vm); vm.Running = false },
		"at its next start":  func(vm *pve.VM) { vm.Pending = pve.Config{"hostpci0": "mapping=gpu"} },
		"until its own stop": func(vm *pve.VM) { having("mapping=gpu")(vm); vm.PendingDeletes = map[string]bool{"hostpci0": false} },
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withGPUs("pve2"), func(w *world.World, p *world.Proxmox) {
				for vmid := 100; vmid < 110; vmid++ {
					theirVM(p, vmid, having("0000:7f:00.0"))
					theirVM(p, vmid+100, func(*pve.VM) {})
				}
				theirVM(p, 300, edit)
				machine := w.ReadyCluster().NewMachine("worker")
				wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), "(pve2 has 1, used by VM 300)")
				since := len(w.Requests())
				w.Pass(5 * time.Minute)
				for _, request := range w.Requests()[since:] {
					want(w, "a VM without devices is read again", strings.Contains(request.URL.Path, "/qemu/20"), false)
				}
				p.Edit(func(site *pve.Site) { vm := site.VMs[300]; delete(vm.Config, "hostpci0"); vm.Pending = nil })
				wantFirstVM(w, machine)
			})
		})
	}
}

func TestProxmoxADeviceThatWasAddedToAMachineByHandCounts(t *testing.T) {
	onProxmox(t, withGPUs("pve2", "pve2"), func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		first := awaitJoined(w, cluster.NewMachine("first"))
		p.Edit(func(site *pve.Site) { site.VMs[world.VMID(first.ID())].Config["hostpci1"] = "mapping=gpu" })
		wantText(w, cluster.NewMachine("second").AwaitReason(infrav1.NoCapacityReason), "pve2 has 2, used by VM "+first.ID())
	})
}

func TestProxmoxADeviceOfAHiddenVMCostsOneVMAndThenIsWaitedFor(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withGPUs("pve2")(p)
		withPoolToken(p)
		p.Site.Grant(pve.PoolToken, pve.GPUACLs()[:2]...)
	}, func(w *world.World, p *world.Proxmox) {
		theirVM(p, 100, having("mapping=gpu"))
		wantText(w, newDraft(w, 1).told(doctor.Warning), "cannot see all", "VM.Audit on /vms and Mapping.Audit on /mapping/pci")
		machine := w.ReadyCluster().NewMachine("worker")
		awaitMessage(w, machine, "pve2 has just refused to start a VM")
		wantText(w, machine.Infra().Binding().Claim.FailedAttempts[0].Reason, "already in use by VMID '100'", "cannot see")
		awaitMessage(w, machine, `waits for a device of the PCI mapping "gpu"`)
		starts := w.CallsLike("start")
		w.Pass(time.Hour)
		if more := w.CallsLike("start") - starts; more < 6 || more > 12 {
			w.T.Errorf("%d starts in an hour", more)
		}
		p.DestroyVM(100)
		want(w, "attempts used", attemptsUsed(awaitJoined(w, machine)), 1)
		want(w, "clones", w.CallsLike("clone"), 2)
	})
}

func TestProxmoxSharesOfADeviceAreCounted(t *testing.T) {
	share := func(mdev string) func(infrav1.Machine) {
		return vmWith(func(s *vmSettings) { s.PCIDevices = []infrav1.ProxmoxPCIDevice{{Mapping: "gpu", MDev: mdev}} })
	}
	onProxmox(t, func(p *world.Proxmox) {
		withGPUs("pve2", "pve2")(p)
		p.Site.MediatedTypes = map[string]map[string]int{"pci/gpu": {"nvidia-1": 2, "nvidia-2": 1}}
	}, func(w *world.World, p *world.Proxmox) {
		theirVM(p, 100, having("mapping=gpu,mdev=nvidia-1"))
		cluster := w.ReadyCluster()
		waiting, running := awaitAllButOne(w, newMachines(cluster, "worker", 4, share("nvidia-1")))
		want(w, "the device", p.VMOf(running[0]).Config["hostpci0"], "mapping=gpu,mdev=nvidia-1")
		wantText(w, waiting.AwaitReason(infrav1.NoCapacityReason), "of the type nvidia-1", "pve2 has too few left")
		wantText(w, cluster.NewMachine("typo", share("nvidia-3")).AwaitReason(infrav1.NoCapacityReason), "it offers nvidia-1, nvidia-2")

		// A VM that is off keeps its share, although Proxmox offers that.
		p.SetPower("100", false)
		w.Pass(5 * time.Minute)
		want(w, "the waiting machine's VM", waiting.ID(), "")
		p.DestroyVM(100)
		want(w, "attempts used", attemptsUsed(waiting.AwaitRunning()), 0)
	})
}

func TestProxmoxTheShareOfAVMThatHasJustStoppedIsNotFree(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withGPUs("pve2")(p)
		p.Site.MediatedTypes, p.Site.Delays.Push = map[string]map[string]int{"pci/gpu": {"all": 1}}, time.Minute
		p.Machine.PCIDevices = []infrav1.ProxmoxPCIDevice{{Mapping: "gpu", MDev: "all"}}
	}, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		first := awaitJoined(w, cluster.NewMachine("first"))
		w.Pass(3 * time.Minute)
		// Lists go on showing it as running.
		p.Edit(func(site *pve.Site) { site.Pushed = time.Now() })
		p.SetPower(first.ID(), false)
		wantText(w, cluster.NewMachine("second").AwaitReason(infrav1.NoCapacityReason), "used by VM "+first.ID())
		want(w, "clones", w.CallsLike("clone"), 1)
	})
}

func TestProxmoxTheStoppedSourceOfASnapshotHoldsNoDevice(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Site.Mappings["pci/gpu"] = []string{"pve1"}
		delete(editTemplate(p.Site, pve.Config{"hostpci0": "mapping=gpu"}), "template")
		withSnapshot(p.Site, &p.Machine, nil)
	}, func(w *world.World, _ *world.Proxmox) { wantFirstVM(w, w.ReadyCluster().NewMachine("worker")) })
}

func TestProxmoxARefusedMachineHoldsUpNoneThatWantsFewerDevices(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		withGPUs("pve2", "pve2", "pve2", "pve2")(p)
		withPoolToken(p)
		p.Site.Grant(pve.PoolToken, pve.GPUACLs()[:2]...)
	}, func(w *world.World, p *world.Proxmox) {
		theirVM(p, 100, func(vm *pve.VM) { vm.Config["hostpci0"], vm.Config["hostpci1"] = "mapping=gpu", "mapping=gpu" })
		cluster := w.ReadyCluster()
		awaitMessage(w, cluster.NewMachine("large", vmWith(func(s *vmSettings) { s.PCIDevices = slices.Repeat(oneGPU, 3) })), "waits for a device")
		since := time.Now()
		want(w, "attempts used", attemptsUsed(cluster.NewMachine("small").AwaitRunning()), 0)
		want(w, "it has waited", time.Since(since) > 2*time.Minute, false)
	})
}

func TestProxmoxPicksOfDevicesDoNotEachReadEveryVM(t *testing.T) {
	onProxmox(t, withGPUs("pve2", "pve2"), func(w *world.World, p *world.Proxmox) {
		for vmid := 100; vmid < 110; vmid++ {
			theirVM(p, vmid, func(*pve.VM) {})
		}
		cluster := w.ReadyCluster()
		w.Pass(time.Minute)
		cluster.NewMachine("first").AwaitRunning()
		w.Pass(20 * time.Second)
		cluster.NewMachine("second").AwaitRunning()
		want(w, "reads of the ten VMs and the first machine's", readsOfDevices(w), 11)
	})
}

func TestProxmoxTwoAccountsDoNotPickOneDevice(t *testing.T) {
	for _, seed := range []uint64{1, 2, 3} {
		t.Run("", func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				withGPUs("pve2")(p)
				p.Site.Grant(pve.PoolToken, pve.GPUACLs()...)
			}, func(w *world.World, p *world.Proxmox) {
				w.Shuffle(seed)
				cluster, other := w.ReadyCluster(), p.Credentials(world.Server)
				other["token"], other["secret"] = pve.PoolToken.ID, pve.PoolToken.Secret
				w.SetSecret(client.ObjectKey{Namespace: cluster.Key.Namespace, Name: "other"}, other)
				ofOther := func(m infrav1.Machine) { world.SetCredentialsRef(m, "other") }
				// Both accounts are connected before the race.
				cluster.NewMachine("warm", ofOther, onHosts("pve1")).AwaitReason(infrav1.MisconfiguredReason)
				awaitAllButOne(w, []world.Machine{cluster.NewMachine("one"), cluster.NewMachine("two", ofOther)})
			})
		})
	}
}

func TestProxmoxAClaimWhoseWriteGotNoAnswerKeepsItsDevice(t *testing.T) {
	onProxmox(t, withGPUs("pve2"), func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		w.SetCacheLag(20 * time.Second)
		machines := newMachines(cluster, "worker", 2)
		var picked, struck atomic.Bool
		w.Supervise(func(op world.Operation) world.Fault {
			// Each pick asks for the bridges.
			picked.CompareAndSwap(false, op.What == "GET network")
			return world.Fault{LoseReply: picked.Load() && strings.HasPrefix(op.What, "patch ProxmoxMachine") && !struck.Swap(true)}
		})
		awaitAllButOne(w, machines)
		want(w, "the fault has struck", struck.Load(), true)
	})
}

func TestProxmoxADeviceThatIsAskedForLateIsCountedFirst(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Mappings["pci/gpu"] = []string{"pve3"} }, func(w *world.World, p *world.Proxmox) {
		machine := editDuring(w, p, func(s *vmSettings) { s.PCIDevices = oneGPU })
		want(w, "the host", p.VMOf(machine).Host, "pve3")
		wantText(w, machine.Infra().Binding().Claim.FailedAttempts[0].Reason, "spec.pciDevices has changed")
	})
}

func TestProxmoxAStoppedVMSurvivesARestoredClaimThatNamesNoDevices(t *testing.T) {
	onProxmox(t, withGPUs("pve2"), func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		serial := p.VMOf(machine).Serial
		w.StopManager()
		p.SetPower(machine.ID(), false)
		world.Edit(w, machine.Infra(), func(m infrav1.Machine) { m.Binding().ProviderID, m.Binding().Claim.Devices = "", nil })
		w.Restart()
		w.Await("the provider ID", func() bool { return machine.Infra().Binding().ProviderID != "" })
		want(w, "the VM", p.VMOf(machine).Serial, serial)
	})
}

func TestProxmoxAMachineWaitsForTheHostThatHasItsDevice(t *testing.T) {
	onProxmox(t, withGPUs("pve3"), func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		p.SetHostDown("pve3", true)
		awaitFailureDomains(w, cluster, "pve1 pve2")
		machine := cluster.NewMachine("worker")
		wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), "PCI devices", "pve3 is offline")
		p.SetHostDown("pve3", false)
		wantFirstVM(w, machine)
	})
}

func TestTheDoctorGivesAnOldProxmoxMachinesGPUToTheNext(t *testing.T) {
	onProxmox(t, withGPUs("pve2", "pve3"), func(w *world.World, _ *world.Proxmox) {
		a := newApplied(w, 2)
		wantText(w, a.edited("v1.34.3", "v1.35.0"), "the rollout would never start", `PCI mapping "gpu"`, "set maxUnavailable to 1")
		want(w, "deleting first", a.edited("v1.34.3", "v1.35.0", "  replicas: 2\n", deleteFirst), upgraded)
		wantText(w, a.edited(append(renamed, "  replicas: 2\n", deleteFirst, "      - mapping: gpu\n", "      - mapping: gpu\n      - mapping: gpu\n")...), "Fault", "2 free devices")
	})
}

func TestAProxmoxTemplateReportsItsGPUs(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Site.Mappings["pci/nic"] = []string{"pve2"}
		p.Site.AddTemplate(9100, "pve1", pve.SharedStorage, "with-gpu").Config["hostpci0"] = "mapping=gpu"
	}, func(w *world.World, p *world.Proxmox) {
		const size = "linux/amd64 cpu=2 ephemeral-storage=40Gi memory=4Gi"
		add := func(name string, id, sockets int32, mappings ...string) *infrav1.ProxmoxMachineTemplate {
			template := &infrav1.ProxmoxMachineTemplate{}
			s := &template.Spec.Template.Spec
			*s = *p.Machine.DeepCopy()
			s.TemplateID, s.NumSockets = id, sockets
			for _, mapping := range mappings {
				s.PCIDevices = append(s.PCIDevices, infrav1.ProxmoxPCIDevice{Mapping: mapping})
			}
			addTemplate(w, name, template)
			return template
		}
		w.ReadyCluster()
		wantShape(w, add("two", pve.DefaultTemplateID, 1, "gpu", "nic", "gpu"), infrav1.FromBackendReason, size+" nvidia.com/gpu=2")
		wantShape(w, add("inherited", 9100, 0), infrav1.FromBackendReason, size+" nvidia.com/gpu=1")
		wantShape(w, add("replaced", 9100, 1, "nic"), infrav1.FromBackendReason, size)
		wantShape(w, add("typo", 9100, 1, "gpus"), infrav1.EstimatedReason, size)
	})
}
